"""The teacher: RoBERTa under layers for tags, phrases, function tags and dependencies."""

from __future__ import annotations

from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import Executor, ThreadPoolExecutor
from functools import cache
from typing import NamedTuple

import charts
import numpy as np
import torch
import torch.nn.functional as F
from dependencies import DependencyLayer, summed_loss
from encoder import PAD, Encoder
from numpy.typing import NDArray
from records import RECORD, UNKNOWN, Names, Records
from torch import Tensor, nn
from transformers import AutoTokenizer

from fastrnn.text.spelling import plain_form

SPAN_WIDTH, ARC_WIDTH, MOST_PIECES = 256, 128, 4
START, END = 0, 2
BATCH_PIECES = 448  # what one thread takes at a time
# A phrase is worth bracketing when its probability exceeds half of the F1 that we expect.
KEEP_ABOVE = 0.45
JOINS_LEFT = {*".,;:?!)]}%-/", "'s", "n't", "'re", "'ve", "'m", "'ll", "'d"}
JOINS_RIGHT = set("([{$-/")


class Pieces(NamedTuple):
    """A text as RoBERTa's word pieces, with sentences end to end."""

    ids: NDArray[np.int64]  # shape (pieces,), with each sentence between START and END
    bounds: NDArray[np.int64]  # shape (sentences + 1,), into `ids`
    firsts: NDArray[np.int64]  # shape (words,): each word's first piece within its sentence
    lasts: NDArray[np.int64]
    word_bounds: NDArray[np.int64]  # shape (sentences + 1,)


class Batch(NamedTuple):
    """Some sentences, padded."""

    pieces: Tensor  # shape (sentences, pieces)
    firsts: Tensor  # shape (sentences, words)
    lasts: Tensor
    lengths: Tensor  # shape (sentences,)
    tokens: NDArray[np.int64]  # shape (sentences, words): each word's place in the text, or -1


@cache
def _splitter(encoder: str) -> Callable[[str, bool], list[int]]:
    tokenizer = AutoTokenizer.from_pretrained(encoder)

    @cache
    def split(word: str, spaced: bool) -> list[int]:
        ids = tokenizer.encode(" " * spaced + word, add_special_tokens=False) or [END]
        return ids if len(ids) <= MOST_PIECES else [*ids[: MOST_PIECES - 1], ids[-1]]

    return split


def word_pieces(sentences: Sequence[Sequence[str]], encoder: str) -> Pieces:
    """Words are spaced as running text would be, and a long one loses its middle."""
    split, plain = _splitter(encoder), cache(plain_form)
    ids: list[int] = []
    bounds, firsts, lasts, word_bounds = [0], [], [], [0]
    for words in sentences:
        ids.append(START)
        before = ""
        for word in map(plain, words):
            firsts.append(len(ids) - bounds[-1])
            ids += split(word, word not in JOINS_LEFT and before not in JOINS_RIGHT)
            lasts.append(len(ids) - bounds[-1] - 1)
            before = word
        ids.append(END)
        bounds.append(len(ids))
        word_bounds.append(len(firsts))
    return Pieces(*map(np.array, (ids, bounds, firsts, lasts, word_bounds)))


def _padded(bounds: NDArray[np.int64], sentences: NDArray[np.int64]) -> NDArray[np.int64]:
    lengths = bounds[sentences + 1] - bounds[sentences]
    steps = np.arange(max(2, lengths.max()))
    return np.where(steps < lengths[:, None], bounds[sentences, None] + steps, -1)


def batch_of(text: Pieces, sentences: NDArray[np.int64]) -> Batch:
    pieces, tokens = _padded(text.bounds, sentences), _padded(text.word_bounds, sentences)
    columns = (
        np.where(pieces < 0, PAD, text.ids[pieces]),
        np.where(tokens < 0, 0, text.firsts[tokens]),
        np.where(tokens < 0, 0, text.lasts[tokens]),
        (tokens >= 0).sum(1),
    )
    return Batch(*map(torch.from_numpy, columns), tokens)


def groups(text: Pieces, sentences: NDArray[np.int64], pieces: int) -> Iterator[NDArray[np.int64]]:
    """Sentences of about one length, in groups of at most so many pieces once they are padded."""
    sizes = np.diff(text.bounds)
    order = sentences[np.argsort(-sizes[sentences], kind="stable")]
    while len(order):
        group, order = np.split(order, [max(1, pieces // sizes[order[0]])])
        yield group


def thread_pool(threads: int) -> Executor:
    """Each thread takes whole batches, which is faster than sharing each of PyTorch's steps."""
    torch.set_num_threads(1)
    return ThreadPoolExecutor(threads, initializer=torch.set_num_threads, initargs=(1,))


class Teacher(nn.Module):
    """A tree CRF over labelled spans, in which the empty chain always scores zero."""

    def __init__(self, encoder: str, layers: int, names: Names) -> None:
        super().__init__()
        self.encoder = Encoder(encoder, layers)
        width = self.encoder.width
        self.tag = nn.Linear(width, len(names.tags))
        self.edges = nn.Linear(2 * width, 6 * SPAN_WIDTH)
        self.chain = nn.Linear(SPAN_WIDTH, len(names.chains) - 1)
        self.function_chain = nn.Embedding(UNKNOWN + 1, SPAN_WIDTH)
        self.function = nn.Linear(SPAN_WIDTH, len(names.functions))
        self.dependencies = DependencyLayer(width, width, ARC_WIDTH, names)
        nn.init.constant_(self.chain.bias, -6.0)

    def _encode(self, batch: Batch) -> tuple[Tensor, tuple[Tensor, ...]]:
        """A vector for each word, and six for each boundary: three as a start, three as an end."""
        pieces = self.encoder(batch.pieces)
        rows = torch.arange(len(pieces))[:, None]
        # Padding reads the first piece, which so stands beyond both ends of each sentence.
        words = (pieces[rows, batch.firsts] + pieces[rows, batch.lasts]) / 2
        words, outside = F.dropout(words, 0.1, self.training), pieces[:, :1]
        pairs = torch.cat([torch.cat([outside, words], 1), torch.cat([words, outside], 1)], 2)
        return words, self.edges(pairs).chunk(6, -1)

    def _chain_scores(self, edges: tuple[Tensor, ...]) -> Tensor:
        """Shape (sentences, words, words, chains), indexed by start and end - 1."""
        opens, closes, open_keys, close_keys = edges[:4]
        chains = self.chain(F.relu(opens[:, :-1, None] + closes[:, None, 1:]))
        affinity = (open_keys[:, :-1] @ close_keys[:, 1:].mT) / SPAN_WIDTH**0.5
        return F.pad(chains + affinity[..., None], (1, 0))

    @staticmethod
    def _nodes(parents: charts.Parents) -> tuple[Tensor, Tensor, Tensor]:
        """The sentence, start and end - 1 of the words and then of the parents."""
        size, gaps = parents.starts.shape
        words = torch.arange(gaps + 1).expand(size, -1)
        rows = torch.arange(size)[:, None]
        lasts = (parents.ends - 1).clamp(min=0)
        return rows, torch.cat([words, parents.starts], 1), torch.cat([words, lasts], 1)

    def _function_scores(
        self, edges: tuple[Tensor, ...], nodes: tuple[Tensor, Tensor, Tensor], chains: Tensor
    ) -> Tensor:
        rows, starts, lasts = nodes
        hidden = edges[4][rows, starts] + edges[5][rows, lasts + 1] + self.function_chain(chains)
        return self.function(F.relu(hidden))

    def loss(self, batch: Batch, gold: dict[str, Tensor]) -> Tensor:
        """The negative log-likelihood of each field of the records that is known."""
        words, edges = self._encode(batch)
        scores = self._chain_scores(edges)
        spans = charts.by_width(scores.logsumexp(3))
        totals, marginals = charts.inside_outside(spans, batch.lengths)
        nodes = self._nodes(charts.parents_of(gold["depth"]))
        chains = torch.cat([gold["word_chain"], gold["chain"][:, :-1]], 1)
        functions = torch.cat([gold["word_functions"], gold["functions"][:, :-1]], 1)
        known = chains.masked_fill(chains == UNKNOWN, 0)
        trees = charts.log_partition(spans, totals, marginals) - scores[*nodes, known].sum(1)
        return (
            (trees * (chains[:, 0] != UNKNOWN)).sum()
            + summed_loss(self.tag(words), gold["tag"])
            + summed_loss(
                self._function_scores(edges, nodes, chains),
                functions.masked_fill(known == 0, UNKNOWN),
            )
            + self.dependencies.loss(words, batch.lengths, gold)
        )

    @torch.no_grad()
    def label(self, batch: Batch) -> Tensor:
        """Records, of shape (sentences, words, fields), with the most expected correct phrases."""
        words, edges = self._encode(batch)
        scores = self._chain_scores(edges)
        total, (best, chain) = scores.logsumexp(3), scores[..., 1:].max(3)
        marginals = charts.inside_outside(charts.by_width(total), batch.lengths)[1]
        # The mean of the chances that the span is a phrase, and that it has its best chain.
        right = charts.by_width(1 - (-total).exp() + (best - total).exp()) / 2
        gains = (marginals * right - KEEP_ABOVE).clamp(min=0)
        parents, depths = charts.descend(charts.best_splits(gains), batch.lengths)
        nodes = rows, starts, lasts = self._nodes(parents)
        is_root = lasts - starts + 1 == batch.lengths[:, None]
        chains = (chain[nodes] + 1) * ((gains[rows, lasts - starts, starts] > 0) | is_root)
        functions = self._function_scores(edges, nodes, chains).argmax(2) * (chains > 0)
        arcs, relations, universal_tags = self.dependencies(words, batch.lengths)
        size = words.shape[1]
        columns = {
            "tag": self.tag(words).argmax(2),
            "word_chain": chains[:, :size],
            "word_functions": functions[:, :size],
            "depth": F.pad(depths, (0, 1)),
            "chain": F.pad(chains[:, size:] * (depths > 0), (0, 1)),
            "functions": F.pad(functions[:, size:] * (depths > 0), (0, 1)),
            "universal_tag": universal_tags.argmax(2),
            "relation": relations.argmax(2),
            "head": arcs.argmax(2) - torch.arange(size),
        }
        return torch.stack([columns[name] for name in RECORD.names], 2).to(torch.int8)

    def label_text(self, text: Pieces, pool: Executor) -> Records:
        """The records of a whole text."""
        sentences = np.arange(len(text.bounds) - 1)
        batches = [batch_of(text, group) for group in groups(text, sentences, BATCH_PIECES)]
        records = np.empty(len(text.firsts), RECORD)
        for batch, labels in zip(batches, pool.map(self.label, batches), strict=True):
            real = batch.tokens >= 0
            records[batch.tokens[real]] = labels.numpy().view(RECORD)[real, 0]
        return records
