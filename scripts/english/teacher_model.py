"""The teacher: the lower layers of roberta-base under a tree CRF over labelled spans."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from functools import cache
from typing import NamedTuple

import numpy as np
import torch
import torch.nn.functional as F
from torch import Tensor, nn
from transformers import AutoModel, AutoTokenizer

ENCODER = "FacebookAI/roberta-base"
LAYERS, FROZEN_LAYERS, HEADS, WIDTH, SPAN_WIDTH = 10, 2, 12, 768, 256
START, PAD, END = 0, 1, 2
# A phrase is worth bracketing when its probability exceeds half of the F1 that we expect.
KEEP_ABOVE = 0.45
PLAIN = {"-LRB-": "(", "-RRB-": ")", "-LSB-": "[", "-RSB-": "]", "-LCB-": "{", "-RCB-": "}"}
PLAIN |= {"``": '"', "''": '"'}
JOINS_LEFT = {*".,;:?!)]}%-/", "'s", "n't", "'re", "'ve", "'m", "'ll", "'d"}
JOINS_RIGHT = set("([{$-/")


class Batch(NamedTuple):
    """Padded word pieces, and each word's first and last piece (sentence marks included)."""

    pieces: Tensor
    first: Tensor
    last: Tensor
    lengths: Tensor


@cache
def _piece_splitter() -> Callable[[str], list[int]]:
    tokenizer = AutoTokenizer.from_pretrained(ENCODER)
    return cache(lambda text: tokenizer.encode(text, add_special_tokens=False) or [PAD])


def word_pieces(words: Sequence[str]) -> list[list[int]]:
    """At most three pieces a word, spaced as running text would be."""
    split, pieces, before = _piece_splitter(), [], ""
    for escaped in words:
        word = PLAIN.get(escaped, escaped)
        ids = split(word if word in JOINS_LEFT or before in JOINS_RIGHT else " " + word)
        pieces.append(ids if len(ids) <= 3 else [*ids[:2], ids[-1]])
        before = word
    return pieces


def make_batch(sentences: Sequence[list[list[int]]]) -> Batch:
    """Pad the word pieces of some sentences into one batch."""
    lengths = [len(sentence) for sentence in sentences]
    longest = max(sum(map(len, sentence)) for sentence in sentences) + 2
    pieces = np.full((len(sentences), longest), PAD)
    first, last = np.zeros((2, len(sentences), max(lengths) + 2), np.int64)
    for row, sentence in enumerate(sentences):
        words = [[START], *sentence, [END]]
        sizes = np.array([len(word) for word in words])
        ends = sizes.cumsum()
        pieces[row, : ends[-1]] = [piece for word in words for piece in word]
        first[row, : len(words)] = row * longest + ends - sizes
        last[row, : len(words)] = row * longest + ends - 1
    return Batch(*map(torch.as_tensor, (pieces, first, last, lengths)))


def _dropout(x: Tensor, rate: float, training: bool) -> Tensor:
    """Dropout cut from one stored mask: drawing a fresh one costs as much as a product."""
    if not training:
        return x
    mask = _mask(rate, x.dtype)
    start = int(torch.randint(len(mask) - x.numel(), ()))
    return x * mask[start : start + x.numel()].view_as(x)


@cache
def _mask(rate: float, dtype: torch.dtype) -> Tensor:
    return ((torch.rand(1 << 23) >= rate) / (1 - rate)).to(dtype)


class Layer(nn.Module):
    """One transformer layer, with the three attention projections as one product."""

    def __init__(self, source: nn.Module) -> None:
        super().__init__()
        attention = source.attention.self
        parts = (attention.query, attention.key, attention.value)
        self.project = nn.Linear(WIDTH, 3 * WIDTH)
        self.project.weight.data = torch.cat([part.weight.data for part in parts])
        self.project.bias.data = torch.cat([part.bias.data for part in parts])
        self.mix, self.mix_norm = source.attention.output.dense, source.attention.output.LayerNorm
        self.widen = source.intermediate.dense
        self.narrow, self.norm = source.output.dense, source.output.LayerNorm

    def forward(self, x: Tensor, visible: Tensor) -> Tensor:
        heads = self.project(x).unflatten(-1, (3, HEADS, -1)).permute(2, 0, 3, 1, 4)
        query, key, value = heads.float()
        mixed = F.scaled_dot_product_attention(query, key, value, visible).to(x.dtype)
        mixed = self.mix(mixed.transpose(1, 2).flatten(2))
        x = self.mix_norm(x + _dropout(mixed, 0.1, self.training))
        return self.norm(x + _dropout(self.narrow(F.gelu(self.widen(x))), 0.1, self.training))


def log_partition(scores: Tensor, lengths: Tensor) -> Tensor:
    """The inside algorithm over `scores[sentence, width - 1, start]`, summed over sentences."""
    words = scores.shape[1]
    by_start = by_end = scores[:, :1]
    totals = [scores[:, 0, 0]]
    for width in range(2, words + 1):
        by_start, by_end = by_start[:, :, :-1], by_end[:, :, 1:]
        row = (by_start + by_end).logsumexp(1, True) + scores[:, width - 1 : width, : 1 - width]
        by_start, by_end = torch.cat([by_start, row], 1), torch.cat([row, by_end], 1)
        totals.append(row[:, 0, 0])
    return torch.stack(totals, 1).gather(1, lengths[:, None] - 1).sum()


def best_spans(gain: np.ndarray, length: int) -> list[tuple[int, int]]:
    """The (start, width) pairs of the binary tree with the most `gain[width - 1, start]`."""
    by_start, by_end = np.zeros((2, length, length), np.float32)
    split = np.zeros((length, length), np.int64)
    for row in range(1, length):
        options = by_start[:row, : length - row] + by_end[row - 1 :: -1, row:]
        split[row, : length - row] = options.argmax(0) + 1
        by_start[row, : length - row] = options.max(0) + gain[row, : length - row]
        by_end[row, row:] = by_start[row, : length - row]
    spans, stack = [], [(0, length)]
    while stack:
        start, width = stack.pop()
        spans.append((start, width))
        if width > 1:
            left = int(split[width - 1, start])
            stack += [(start + left, width - left), (start, left)]
    return spans


class Teacher(nn.Module):
    """Scores tags and label chains. Chain 0 is "no phrase here" and always scores zero."""

    def __init__(self, tags: list[str], chains: list[tuple[str, ...]]) -> None:
        super().__init__()
        self.tags, self.chains = tags, chains
        source = AutoModel.from_pretrained(ENCODER, add_pooling_layer=False)
        self.embeddings = source.embeddings.requires_grad_(False)
        self.layers = nn.ModuleList(Layer(layer) for layer in source.encoder.layer[:LAYERS])
        self.layers[:FROZEN_LAYERS].requires_grad_(False)
        self.head = nn.ModuleDict(
            {
                "tag": nn.Linear(WIDTH, len(tags)),
                "boundary": nn.Linear(2 * WIDTH, 4 * SPAN_WIDTH),
                "chain": nn.Linear(SPAN_WIDTH, len(chains) - 1),
            }
        )
        nn.init.constant_(self.head["chain"].bias, -4.0)

    def encode(self, batch: Batch) -> Tensor:
        """One vector for each word and sentence mark."""
        x = self.embeddings.eval()(input_ids=batch.pieces)
        visible = (batch.pieces != PAD)[:, None, None, :]
        for layer in self.layers:
            x = layer(x, visible)
        x = x.flatten(0, 1)
        return _dropout((x[batch.first] + x[batch.last]) / 2, 0.1, self.training)

    def forward(self, batch: Batch, words: Tensor) -> tuple[Tensor, Tensor, Tensor]:
        """Tag scores; chain scores, a row a span; and `rows[sentence, width - 1, start]`."""
        boundaries = self.head["boundary"](torch.cat([words[:, :-1], words[:, 1:]], -1))
        opens, closes, open_keys, close_keys = boundaries.chunk(4, -1)
        steps = torch.arange(words.shape[1] - 2)
        inside = steps[:, None] + steps < batch.lengths[:, None, None]
        sentence, row, start = inside.nonzero(as_tuple=True)
        end, base = start + row + 1, sentence * boundaries.shape[1]
        hidden = opens.flatten(0, 1).index_select(0, base + start)
        hidden = hidden + closes.flatten(0, 1).index_select(0, base + end)
        affinity = (open_keys.float() @ close_keys.float().mT)[sentence, start, end] / 16
        chains = self.head["chain"](F.relu(hidden)).float() + affinity[:, None]
        rows = torch.zeros(inside.shape, dtype=torch.long).masked_scatter(
            inside, torch.arange(len(chains))
        )
        return self.head["tag"](words[:, 1:-1]).float(), F.pad(chains, (1, 0)), rows

    def loss(self, batch: Batch, tags: Tensor, phrases: Tensor) -> Tensor:
        """Negative log-likelihood. A row of `phrases` is (sentence, width - 1, start, chain)."""
        tag_scores, chains, rows = self(batch, self.encode(batch))
        sentence, row, start, chain = phrases.T
        gold = chains[rows[sentence, row, start], chain].sum()
        tagging = F.cross_entropy(tag_scores.flatten(0, 1), tags.flatten(), reduction="sum")
        return log_partition(chains.logsumexp(1)[rows], batch.lengths) - gold + tagging

    def parse(self, batch: Batch, vectors: Tensor, sentences: Sequence[Sequence[str]]) -> list[str]:
        """Bracket strings with the most expected correct phrases."""
        with torch.no_grad():
            tag_scores, chains, rows = self(batch, vectors)
            total = chains.logsumexp(1)
            best, chain = chains[:, 1:].max(1)
        scores = total[rows].requires_grad_()
        with torch.enable_grad():
            (marginal,) = torch.autograd.grad(log_partition(scores, batch.lengths), scores)
        phrase = marginal * (1 - (-total).exp())[rows]
        gains = ((phrase + marginal * (best - total).exp()[rows]) / 2 - KEEP_ABOVE).clamp(min=0)
        labels = ((chain[rows] + 1) * (gains > 0)).numpy()
        labels[:, :, 0][np.arange(len(labels)), batch.lengths - 1] = (
            chain[rows[torch.arange(len(rows)), batch.lengths - 1, 0]] + 1
        ).numpy()
        trees = []
        for words, tags, gain, label in zip(
            sentences, tag_scores.argmax(-1).tolist(), gains.numpy(), labels, strict=True
        ):
            parts = [f"({self.tags[tag]} {word})" for tag, word in zip(tags, words, strict=False)]
            for start, width in reversed(best_spans(gain, len(words))):
                for name in reversed(self.chains[label[width - 1, start]]):
                    parts[start] = f"({name} {parts[start]}"
                    parts[start + width - 1] += ")"
            trees.append(f"(TOP {' '.join(parts)})")
        return trees
