"""Joins training sentences into run-on sentences, whose main clauses stand side by side."""

from __future__ import annotations

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from fastrnn.base.arrays import Ints, bounds_of
from fastrnn.chart.network import END, START
from fastrnn.encoders.interface import Words
from fastrnn.training.chart.batch import TrainingBatch, linked_nodes


class Sentence(NamedTuple):
    """One sentence of a batch, or any subtree. Spans count from its first word."""

    tokens: Ints  # shape (words, 3 + features): a word's id, its tag, its hint and its features
    nodes: Ints  # shape (2 * words - 1, 3): a node's start, end and chain, in preorder


def sentences_of(batch: TrainingBatch) -> list[Sentence]:
    """The sentences of a batch, in its order."""
    words = batch.words
    hints = np.full_like(batch.tags, -1) if words.hints is None else words.hints
    tokens = np.column_stack([batch.word_ids, batch.tags, hints, words.features])
    nodes = np.column_stack([batch.nodes[:, START], batch.nodes[:, END], batch.chains])
    node_bounds = bounds_of(2 * np.diff(words.bounds) - 1)
    return list(
        map(Sentence, np.split(tokens, words.bounds[1:-1]), np.split(nodes, node_bounds[1:-1]))
    )


def batch_of(sentences: Sequence[Sentence], with_hints: bool) -> TrainingBatch:
    """The batch of some sentences, longest first."""
    ordered = sorted(sentences, key=lambda sentence: -len(sentence.tokens))
    lengths = np.array([len(sentence.tokens) for sentence in ordered], np.int32)
    tokens, nodes = (np.concatenate(parts) for parts in zip(*ordered, strict=True))
    word_ids, tags, hints = np.ascontiguousarray(tokens[:, :3].T)
    starts, ends, chains = np.ascontiguousarray(nodes.T)
    words = Words(bounds_of(lengths), tokens[:, 3:].copy(), hints if with_hints else None)
    return TrainingBatch(words, word_ids, tags, linked_nodes(starts, ends, lengths), chains)


def single_word(word_id: int, tag: int, features: Ints) -> Sentence:
    """A word that is no phrase, such as a comma."""
    tokens = np.array([[word_id, tag, -1, *features]], np.int32)
    return Sentence(tokens, np.array([[0, 1, 0]], np.int32))


def parent_of(left: Sentence, right: Sentence, chain: int) -> Sentence:
    """A node with this chain over two subtrees."""
    split, tokens = len(left.tokens), np.concatenate([left.tokens, right.tokens])
    root = np.array([[0, len(tokens), chain]], np.int32)
    shifted = right.nodes + np.array([split, split, 0], np.int32)
    return Sentence(tokens, np.concatenate([root, left.nodes, shifted]))


def joined(parts: Sequence[Sentence], stop: Sentence | None, root: int, inner: int) -> Sentence:
    """Two or more subtrees as the children of a node with the chain `root`, binarized.

    `inner` is the chain of the nodes that binarizing adds. A final stop attaches at the top.
    """
    result = parts[-1]
    for part in reversed(parts[:-1]):
        result = parent_of(part, result, inner)
    if stop is not None:
        result = parent_of(result, stop, inner)
    result.nodes[0, 2] = root
    return result
