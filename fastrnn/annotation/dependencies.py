"""The dependency layer: heads, relations and universal tags, from the encoder and the tree.

Arcs are scored as in Dozat and Manning (2017), by the product of a vector for the dependent and
one for the head. Features of the phrase-structure tree are added to that score, to the hidden
layer and to the input of the relation classifier.
"""

from __future__ import annotations

from typing import NamedTuple

import numpy as np

from fastrnn.annotation._arcs import ArcInputs, ArcScorer
from fastrnn.annotation._classifier import aligned, aligned_copy, classify
from fastrnn.annotation._linked import LinkedTrees
from fastrnn.base.arrays import Floats, Ints, Tensors
from fastrnn.encoders.interface import TokenStates
from fastrnn.nn import _operations
from fastrnn.nn._products import Matrix
from fastrnn.text.request import LONGEST_SENTENCE


class Dependencies(NamedTuple):
    """Each has shape (words,). Heads index the same words, and a root is its own head."""

    heads: Ints
    relations: Ints
    universal_tags: Ints


def arc_scorer(tensors: Tensors, parts: Floats, linked: LinkedTrees) -> tuple[ArcScorer, Ints]:
    """The scorer of arcs, and the rows of `dependency.branches` that it used."""
    ids, branches = linked.branches(), np.zeros((linked.size, 4), np.float32)
    _operations.add_rows(tensors["dependency.branches"], ids, branches)
    distance, root, siblings = (
        tensors[f"dependency.{name}"] for name in ("distance", "root", "siblings")
    )
    return ArcScorer(
        linked, LONGEST_SENTENCE, ArcInputs(parts, distance, root, siblings, branches)
    ), ids


def pair_ids(heads: Ints) -> Ints:
    """The two vectors from which each relation is classified, shape (words, 2).

    A word has four vectors. These are its own third and its head's fourth, or -1 for a root.
    """
    words = np.arange(len(heads), dtype=np.int32)
    return np.stack([4 * words + 2, np.where(heads == words, -1, 4 * heads + 3)], axis=1)


class DependencyLayer:
    """The layer in int8. `root` is the index of the relation `root`."""

    def __init__(self, tensors: Tensors, root: int) -> None:
        self._tensors, self._root = tensors, root
        self._context = aligned_copy(tensors["dependency.context"])
        self._joints = aligned_copy(tensors["dependency.joints"])
        self._hidden, self._parts, self._tag = (
            Matrix(tensors[f"dependency.{name}"], tensors[f"dependency.{name}.bias"], "int8")
            for name in ("hidden", "parts", "tag")
        )
        bias = tensors["dependency.relation.bias"].copy()
        bias[root] = -1e30  # Only the root has this relation, and it is set afterwards.
        self._relation = Matrix(tensors["dependency.relation"], bias, "int8")

    def __call__(self, states: TokenStates, linked: LinkedTrees) -> Dependencies:
        """The best head, relation and universal tag of each word."""
        parts = aligned(linked.words, self._parts.outputs)
        tags = classify(
            [(self._context, linked.contexts(False))],
            self._tag,
            first=self._hidden,
            states=states.rows,
            unit=states.unit,
            second=self._parts,
            out=parts,
        )
        heads = arc_scorer(self._tensors, parts, linked)[0].best_heads()
        pairs = parts.reshape(4 * len(parts), -1), pair_ids(heads)
        relations = classify([pairs, (self._joints, linked.joints(heads))], self._relation)
        relations[pairs[1][:, 1] < 0] = self._root
        return Dependencies(heads, relations, tags)
