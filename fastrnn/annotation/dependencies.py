"""The dependency layer: heads, relations and universal tags, from the encoder and the tree.

Arcs are scored as in Dozat and Manning (2017), by the product of a vector for the dependent and
one for the head. The tree adds to that score, to the hidden layer and to the relation's.
"""

from __future__ import annotations

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from fastrnn.annotation._arcs import Arcs, Arrays
from fastrnn.annotation._outline import Outline
from fastrnn.annotation._tiles import aligned, aligned_copy, classify
from fastrnn.base.arrays import Floats, Ints, Tensors
from fastrnn.nn import _operations
from fastrnn.nn._products import Matrix
from fastrnn.text.request import LONGEST_SENTENCE


class Dependencies(NamedTuple):
    """Each has shape (words,). Heads count from the outline's start; a root is its own head."""

    heads: Ints
    relations: Ints
    universal_tags: Ints


def arcs_of(tensors: Tensors, parts: Floats, outline: Outline) -> tuple[Arcs, Ints]:
    """The scorer of arcs, and the rows of `dependency.branches` that it used."""
    ids, branches = outline.branches(), np.zeros((outline.size, 4), np.float32)
    _operations.add_rows(tensors["dependency.branches"], ids, branches)
    distance, root, siblings = (
        tensors[f"dependency.{name}"] for name in ("distance", "root", "siblings")
    )
    return Arcs(outline, LONGEST_SENTENCE, Arrays(parts, distance, root, siblings, branches)), ids


def pair_ids(heads: Ints) -> Ints:
    """Each word's third part and its head's fourth, or -1, among (4 * words) rows of parts."""
    words = np.arange(len(heads), dtype=np.int32)
    return np.stack([4 * words + 2, np.where(heads == words, -1, 4 * heads + 3)], axis=1)


class DependencyLayer:
    """The layer in int8. `root` is the number of that relation."""

    def __init__(self, tensors: Tensors, root: int) -> None:
        self._tensors, self._root = tensors, root
        self._context = aligned_copy(tensors["dependency.context"])
        self._joints = aligned_copy(tensors["dependency.joints"])
        self._hidden, self._parts, self._tag = (
            Matrix(tensors[f"dependency.{name}"], tensors[f"dependency.{name}.bias"], "int8")
            for name in ("hidden", "parts", "tag")
        )
        bias = tensors["dependency.relation.bias"].copy()
        bias[root] = -1e30  # It goes to the root, and to no other word.
        self._relation = Matrix(tensors["dependency.relation"], bias, "int8")

    def __call__(self, states: NDArray[np.uint8], unit: float, outline: Outline) -> Dependencies:
        """The best analysis, from rows of `TokenStates`."""
        parts = aligned(len(states), self._parts.outputs)
        tags = classify(
            [(self._context, outline.contexts(False))],
            self._tag,
            first=self._hidden,
            states=states,
            unit=unit,
            second=self._parts,
            out=parts,
        )
        heads = arcs_of(self._tensors, parts, outline)[0].best_heads()
        pairs = parts.reshape(4 * len(parts), -1), pair_ids(heads)
        relations = classify([pairs, (self._joints, outline.joints(heads))], self._relation)
        relations[pairs[1][:, 1] < 0] = self._root
        return Dependencies(heads, relations, tags)
