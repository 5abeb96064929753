"""Searching a whole forest with a compiled pattern."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from typing import NamedTuple

import numpy as np

from fastrnn.base.arrays import Ints
from fastrnn.forest.forest import Forest
from fastrnn.languages import language_named
from fastrnn.syntax._matcher import PLACE_FIELDS, Matcher
from fastrnn.syntax._relations import NodeTable
from fastrnn.syntax.grammar import parse_pattern
from fastrnn.syntax.program import compile_program
from fastrnn.syntax.symbols import Column, Observer, SymbolTable

MAX_WAYS = 1_000_000  # that one tree may match
MAX_WORK = 500_000_000  # nodes looked at in one tree: a few seconds


class Matches(NamedTuple):
    """Some matches. All arrays but `trees` have shape (matches, 1 + names): the pattern's first
    node, and then the named ones. Each node is counted within its tree.
    """

    trees: Ints
    numbers: Ints  # in preorder, with words as nodes; -1 for a name that is not bound
    phrases: Ints  # among the phrases; -1 for a tag or a word
    starts: Ints
    ends: Ints
    sizes: Ints  # the phrases in its subtree, itself included


class Searcher:
    """Compiled patterns that share a symbol table. It is thread-safe.

    With `lemmas`, a word is matched by its lemma. The table starts with `first_columns`.
    """

    def __init__(
        self, *patterns: str, lemmas: bool = False, first_columns: Sequence[Column] = ()
    ) -> None:
        columns = {column: number for number, column in enumerate(first_columns)}
        self.programs = [compile_program(parse_pattern(pattern), columns) for pattern in patterns]
        self.needs_heads = any(program.needs_heads for program in self.programs)
        self.columns = list(columns)
        self.symbols = SymbolTable(self.columns, lemmas)
        # If set, this is called with the labels or words that a thread meets for the first time.
        self.on_new_symbols: Observer | None = None

    def search(self, forest: Forest, *, unique: bool) -> list[SearchResult]:
        """The result of each pattern. With `unique`, a node matches in its first way only."""
        forest = forest.with_full_labels()
        rows = self.symbols.rows(forest, self.on_new_symbols)
        return self.search_rows(forest, rows, unique=unique)

    def search_rows(self, forest: Forest, rows: Ints, *, unique: bool) -> list[SearchResult]:
        """As `search`, for a forest without functions whose symbols have been looked up."""
        head_rules = language_named(forest.language).head_rules() if self.needs_heads else None
        nodes, trees = NodeTable(forest, head_rules), len(forest)
        return [
            SearchResult(Matcher(program, nodes, rows), trees, len(program.names), unique)
            for program in self.programs
        ]


class SearchResult:
    """The matches of one pattern in one forest.

    counts: shape (trees,). It is 0 for a tree that is refused, and from `too_slow` on.
    roots: shape (nodes, 7). For each node that matches, its tree, its number of ways, and its
        number, phrase, start, end and size as `Matches` has them.
    too_many: the trees that match in more than MAX_WAYS ways.
    too_slow: the tree at which the search gave up, if it did.
    """

    def __init__(self, matcher: Matcher, trees: int, names: int, unique: bool) -> None:
        self._matcher, self._names, self._unique = matcher, names, unique
        self.counts, self.roots, self.too_slow = matcher.count(
            trees, unique, MAX_WAYS + 1, MAX_WORK
        )
        self.too_many: list[int] = []
        if not unique:
            self.too_many = np.flatnonzero(self.counts > MAX_WAYS).tolist()
            self.counts[self.too_many] = 0

    def matches(self, at_once: int = 4096) -> Iterator[Matches]:
        """The matches in Tregex's order, up to so many at a time. Call it once."""
        return self._with_names(at_once) if self._names else self._without_names(at_once)

    def _without_names(self, at_once: int) -> Iterator[Matches]:
        """With no names, the ways of one node are alike, so each node is simply repeated."""
        roots = self.roots[self.counts[self.roots[:, 0]] > 0]
        ends, total = roots[:, 1].cumsum(dtype=np.int64), int(self.counts.sum())
        for first in range(0, total, at_once):
            numbers = np.arange(first, min(first + at_once, total))
            trees, _, *places = roots.take(ends.searchsorted(numbers, "right"), axis=0).T
            yield Matches(trees, *(field[:, None] for field in places))

    def _with_names(self, at_once: int) -> Iterator[Matches]:
        trees: Ints = np.flatnonzero(self.counts).astype(np.int32)
        left = int(self.counts.sum())
        while size := min(left, at_once):
            owners = np.empty(size, np.int32)
            places = np.empty((size, 1 + self._names, PLACE_FIELDS), np.int32)
            found = self._matcher.list_matches(trees, self._unique, owners, places)
            assert found == size  # Listing finds what counting did.
            yield Matches(owners, *places.transpose(2, 0, 1))
            left -= size


def too_many_ways(remedy: str) -> str:
    return f"it matches in more than {MAX_WAYS:,} ways; {remedy} takes each node once"


TOO_MUCH_WORK = "the pattern takes too long on it; narrow its descriptions, or use fewer links"
