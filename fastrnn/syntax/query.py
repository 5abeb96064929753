"""A compiled pattern that searches whole forests and names each match by its place."""

from __future__ import annotations

from collections.abc import Iterator
from functools import lru_cache
from itertools import pairwise

from fastrnn.errors import InputError
from fastrnn.forest.forest import Forest
from fastrnn.syntax.search import TOO_MUCH_WORK, Searcher, too_many_ways

# A node of a tree: its phrase, or -1 for a tagged word; and its first token.
Place = tuple[int, int]

_cached_searcher = lru_cache(maxsize=32)(Searcher)


class Query:
    """The part of `fastrnn.Pattern` that needs no `Tree`. It is thread-safe."""

    def __init__(self, pattern: str) -> None:
        if not isinstance(pattern, str):
            raise InputError(f"expected a pattern as a string, found {type(pattern).__name__}")
        self._source, self._searcher = pattern, _cached_searcher(pattern)

    def _places(
        self, forest: Forest, *, unique: bool, before: int = 0
    ) -> Iterator[tuple[int, list[Place | None]]]:
        """For each match, its tree and the places of its node and of the named nodes.

        `before` counts the trees of earlier forests, for messages.
        """
        (result,) = self._searcher.search(forest, unique=unique)
        refused = next(iter(result.too_many), result.too_slow)
        if refused is not None:
            result.counts[refused:] = 0
        for matches in result.matches():
            columns = matches.trees, matches.numbers, matches.phrases, matches.starts
            for tree, *row in zip(*(column.tolist() for column in columns), strict=True):
                nodes = zip(*row, strict=True)
                yield tree, [(phrase, at) if number >= 0 else None for number, phrase, at in nodes]
        if refused is not None:
            cause = too_many_ways("Tree.find") if result.too_many else TOO_MUCH_WORK
            raise InputError(f"tree {before + refused + 1}: {cause}")


def distinct_places(query: Query, forest: Forest) -> list[Place]:
    """The nodes that match in a forest of one tree. A word and its tag count as one node."""
    places = [row[0] for _, row in query._places(forest, unique=True) if row[0] is not None]
    return places[:1] + [place for before, place in pairwise(places) if place != before]
