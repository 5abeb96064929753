"""`Pattern` and `Match`: searching `Tree`s."""

from __future__ import annotations

from collections.abc import Iterable, Iterator
from functools import lru_cache
from itertools import islice, pairwise
from typing import Any

from fastrnn.errors import InputError
from fastrnn.forest.forest import Forest
from fastrnn.syntax.search import TOO_MUCH_WORK, Matches, Searcher, too_many_ways
from fastrnn.syntax.symbols import Symbols, Vocabulary
from fastrnn.tree.tree import Tree, node_within

_TREES_AT_ONCE = 512


class Match:
    """One way in which a pattern matches. A word matches as its tagged word.

    `node` is the pattern's first node. `match["name"]` is a named one, or None if the name is in
    an alternative or an optional part that this match does without.
    """

    __slots__ = ("_named", "node")

    def __init__(self, node: Tree, named: dict[str, Tree | None]) -> None:
        self.node = node
        self._named = named

    def __getitem__(self, name: str) -> Tree | None:
        return self._named[name]

    def __repr__(self) -> str:
        return f"<Match {self.node}>"


class Pattern:
    """A compiled Tregex pattern. Threads may share it.

    >>> tree = Tree.from_string("(TOP (S (NP (NNS Owls)) (VP (VBP hoot))))")
    >>> [match["subject"].text for match in Pattern("VP $- NP=subject").finditer(tree)]
    ['Owls']
    """

    def __init__(self, pattern: str) -> None:
        if not isinstance(pattern, str):
            raise InputError(f"expected a pattern as a string, found {type(pattern).__name__}")
        self._source = pattern
        self._searcher, self._vocabulary = _compiled(pattern)

    def finditer(self, trees: Tree | Iterable[Tree]) -> Iterator[Match]:
        """Each way of matching, tree by tree and in preorder. A subtree is searched on its own."""
        return self._matches(batches_of(trees), unique=False)

    def _matches(self, batches: Iterable[list[Tree]], *, unique: bool) -> Iterator[Match]:
        names, before = self._searcher.program.names, 0
        for trees in batches:
            symbols = Symbols(Forest.from_trees(trees), self._vocabulary)
            search = self._searcher.search(symbols, unique=unique)
            refused = next(iter(search.too_many), search.too_slow)
            if refused is not None:
                search.counts[refused:] = 0
            for matches in search.matches():
                for node, *named in _nodes(trees, matches):
                    assert node is not None
                    yield Match(node, dict(zip(names, named, strict=True)))
            if refused is not None:
                cause = too_many_ways("Tree.find") if search.too_many else TOO_MUCH_WORK
                raise InputError(f"tree {before + refused + 1}: {cause}")
            before += len(trees)

    def __reduce__(self) -> tuple[Any, ...]:
        return Pattern, (self._source,)

    def __repr__(self) -> str:
        return f"Pattern({self._source!r})"


@lru_cache(maxsize=32)
def _compiled(pattern: str) -> tuple[Searcher, Vocabulary]:
    return Searcher(pattern), Vocabulary()


def _nodes(trees: list[Tree], matches: Matches) -> Iterator[list[Tree | None]]:
    """For each match, its node and then the named ones."""
    columns = matches.trees, matches.numbers, matches.phrases, matches.starts
    for tree, *row in zip(*(column.tolist() for column in columns), strict=True):
        yield [
            node_within(trees[tree], phrase, start) if number >= 0 else None
            for number, phrase, start in zip(*row, strict=True)
        ]


def find(pattern: str | Pattern, tree: Tree) -> list[Tree]:
    """`Tree.find`. A word and its tag are one `Tree`, which is given once."""
    compiled = pattern if isinstance(pattern, Pattern) else Pattern(pattern)
    nodes = [match.node for match in compiled._matches([[tree]], unique=True)]
    return nodes[:1] + [
        node
        for before, node in pairwise(nodes)
        if before.word is None or before.start != node.start
    ]


def batches_of(trees: Tree | Iterable[Tree]) -> Iterator[list[Tree]]:
    """One tree or many, as lists that are read as they are needed."""
    if isinstance(trees, str | bytes) or not isinstance(trees, Tree | Iterable):
        raise InputError(f"expected a Tree or an iterable of them, found {type(trees).__name__}")
    return _batches(iter([trees] if isinstance(trees, Tree) else trees))


def _batches(trees: Iterator[Tree]) -> Iterator[list[Tree]]:
    while batch := list(islice(trees, _TREES_AT_ONCE)):
        for tree in batch:
            if not isinstance(tree, Tree):
                raise InputError(f"expected a fastrnn.Tree, found {type(tree).__name__}")
        yield batch
