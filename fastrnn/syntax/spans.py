"""`Spans`: the parts of a forest that a measure counts."""

from __future__ import annotations

from collections.abc import Mapping
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from fastrnn.errors import InputError
from fastrnn.forest.forest import Forest
from fastrnn.syntax.search import TOO_MUCH_WORK, Searcher

Indices = NDArray[np.signedinteger[Any]]
Mask = NDArray[np.bool_]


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


class TooSlow(InputError):
    """A tree on which a search gave up. `tree` is its index in its forest."""

    def __init__(self, tree: int, name: str) -> None:
        super().__init__(f"cannot count {name.strip()}: {TOO_MUCH_WORK}")
        self.tree = tree


class SpanFinder:
    """Finds the distinct matches of several named patterns. It is thread-safe."""

    def __init__(self, patterns: Mapping[str, str]) -> None:
        self._names, self._searcher = list(patterns), Searcher(*patterns.values())

    def find(self, forest: Forest) -> dict[str, Spans]:
        """The nodes that match each pattern."""
        results = self._searcher.search(forest, unique=True) if self._names else []
        found = {}
        for name, result in zip(self._names, results, strict=True):
            if result.too_slow is not None:
                raise TooSlow(result.too_slow, name)
            trees, phrases, starts, ends = result.roots()
            np.add(phrases, forest.phrase_bounds[trees], phrases, where=phrases >= 0)
            firsts = forest.token_bounds[trees]
            found[name] = Spans(trees, phrases, starts + firsts, ends + firsts)
        return found


def phrase_spans(forest: Forest, phrases: Indices) -> Spans:
    """The spans of some phrases."""
    trees = forest.phrase_bounds.searchsorted(phrases, "right") - 1
    firsts = forest.token_bounds[trees]
    return Spans(trees, phrases, firsts + forest.starts[phrases], firsts + forest.ends[phrases])


def token_spans(forest: Forest, starts: Indices, ends: Indices) -> Spans:
    """The spans of some runs of tokens."""
    trees = forest.token_bounds.searchsorted(starts, "right") - 1
    return Spans(trees, np.full(len(trees), -1), starts, ends)
