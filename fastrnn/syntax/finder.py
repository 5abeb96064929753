"""Finding the words of a forest and the matches of several patterns, in one pass over its text."""

from __future__ import annotations

from collections.abc import Mapping

import numpy as np

from fastrnn.errors import InputError
from fastrnn.forest.forest import Forest
from fastrnn.syntax.search import TOO_MUCH_WORK, Searcher
from fastrnn.syntax.spans import Spans
from fastrnn.syntax.words import KindColumn, Words


class TooSlow(InputError):
    """A tree on which a search gave up. `tree` is its index in its forest."""

    def __init__(self, tree: int, name: str) -> None:
        super().__init__(f"cannot count {name.strip()}: {TOO_MUCH_WORK}")
        self.tree = tree


class SpanFinder:
    """Some named patterns. It is thread-safe."""

    def __init__(self, patterns: Mapping[str, str]) -> None:
        self._names = list(patterns)
        self._searcher = Searcher(*patterns.values(), first_columns=[KindColumn()])

    def find(self, forest: Forest) -> tuple[Words, dict[str, Spans]]:
        """The words of a cleaned forest, and the distinct nodes that match each pattern."""
        rows, found = self._searcher.symbols.rows(forest), {}
        results = self._searcher.search_rows(forest, rows, unique=True)
        for name, result in zip(self._names, results, strict=True):
            if result.too_slow is not None:
                raise TooSlow(result.too_slow, name)
            trees, _, _, phrases, starts, ends, _ = result.roots.T
            phrases = np.where(phrases < 0, phrases, phrases + forest.phrase_bounds[trees])
            firsts = forest.token_bounds[trees]
            found[name] = Spans(trees, phrases, starts + firsts, ends + firsts)
        return Words(forest, rows[len(forest.names) :, 0]), found
