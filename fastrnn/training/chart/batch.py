"""One batch of training trees, as arrays."""

from __future__ import annotations

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from fastrnn.base.arrays import Floats, Ints
from fastrnn.chart._trees import link
from fastrnn.chart.network import END, SENTENCE, START
from fastrnn.encoders.interface import Words


class SoftTargets(NamedTuple):
    """A teacher's probabilities, and the share of each target that they take from the gold tree."""

    share: float
    spans: Floats | None  # shape (cells,); None if the teacher has no span scores
    chains: Floats  # shape (nodes, chains)
    tags: Floats  # shape (tokens, tags)


class TrainingBatch(NamedTuple):
    """Gold trees, binarized, longest first."""

    words: Words  # as the model is shown them
    word_ids: Ints  # shape (tokens,): among the corpus's distinct words
    tags: Ints  # shape (tokens,)
    nodes: Ints  # shape (nodes, 4)
    chains: Ints  # shape (nodes,)
    soft_targets: SoftTargets | None = None


def linked_nodes(starts: NDArray[np.integer], ends: NDArray[np.integer], lengths: Ints) -> Ints:
    """The nodes of binary trees, from their spans in preorder and their numbers of words."""
    nodes = np.empty((len(starts), 4), np.int32)
    nodes[:, START], nodes[:, END] = starts, ends
    nodes[:, SENTENCE] = np.repeat(np.arange(len(lengths)), 2 * lengths - 1)
    link(nodes)
    return nodes
