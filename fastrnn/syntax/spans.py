"""`Spans`: the parts of a forest that a measure counts."""

from __future__ import annotations

from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from fastrnn.base.arrays import Mask
from fastrnn.forest.forest import Forest

Indices = NDArray[np.signedinteger[Any]]


class Spans(NamedTuple):
    """Phrases, words or sentences, in the order of the text. Each array has shape (spans,).

    Phrases and tokens are counted from the first in the whole forest.
    """

    trees: Indices
    phrases: Indices  # -1 for a span that is not a phrase
    starts: Indices
    ends: Indices

    def take(self, which: Indices | Mask | slice) -> Spans:
        return Spans(*(column[which] for column in self))


def phrase_spans(forest: Forest, phrases: Indices) -> Spans:
    """The spans of some phrases."""
    trees = forest.phrase_bounds.searchsorted(phrases, "right") - 1
    firsts = forest.token_bounds[trees]
    return Spans(trees, phrases, firsts + forest.starts[phrases], firsts + forest.ends[phrases])


def token_spans(forest: Forest, starts: Indices, ends: Indices) -> Spans:
    """The spans of some runs of tokens."""
    trees = forest.token_bounds.searchsorted(starts, "right") - 1
    return Spans(trees, np.full(len(trees), -1), starts, ends)
