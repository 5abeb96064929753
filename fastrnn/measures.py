"""`complexity`: the syntactic measures of a text, from its `Tree`s."""

from __future__ import annotations

from collections.abc import Iterable

import numpy as np

from fastrnn.errors import InputError
from fastrnn.forest.cleaning import clean
from fastrnn.patterns import batches_of
from fastrnn.syntax.measures import STRUCTURES, TooLarge, count_structures, with_indices
from fastrnn.tree import Tree, forest_of


def complexity(trees: Tree | Iterable[Tree]) -> dict[str, float]:
    """The nine counts and 14 indices of one text. Traces and function tags are ignored.

    >>> measures = complexity(Tree.from_string("(TOP (S (NP (NNS Owls)) (VP (VBP hoot))))"))
    >>> measures["T"], measures["MLT"]
    (1, 2.0)
    """
    totals, before = np.zeros(len(STRUCTURES), np.int64), 0
    for batch in batches_of(trees):
        forest, kept = clean(forest_of(batch))
        try:
            totals += count_structures(forest).sum(axis=0)
        except TooLarge as error:
            raise InputError(f"tree {before + kept[error.tree] + 1}: {error}") from None
        before += len(batch)
    return with_indices(totals.tolist())
