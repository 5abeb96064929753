"""`Pattern` and `Match`: searching `Tree`s."""

from __future__ import annotations

from collections.abc import Iterable, Iterator
from itertools import islice
from typing import Any

from fastrnn.errors import InputError
from fastrnn.syntax.query import Query
from fastrnn.tree.tree import Tree, forest_of, node_within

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


class Pattern(Query):
    """A compiled Tregex pattern. Threads may share it.

    >>> tree = Tree.from_string("(TOP (S (NP (NNS Owls)) (VP (VBP hoot))))")
    >>> [match["subject"].text for match in Pattern("VP $- NP=subject").finditer(tree)]
    ['Owls']
    """

    def finditer(self, trees: Tree | Iterable[Tree]) -> Iterator[Match]:
        """Each way of matching, tree by tree and in preorder. A subtree is searched on its own."""
        return self._matches(batches_of(trees))

    def _matches(self, batches: Iterable[list[Tree]]) -> Iterator[Match]:
        names, before = self._searcher.programs[0].names, 0
        for trees in batches:
            for tree, places in self._places(forest_of(trees), unique=False, before=before):
                node, *named = (place and node_within(trees[tree], *place) for place in places)
                assert node is not None
                yield Match(node, dict(zip(names, named, strict=True)))
            before += len(trees)

    def __reduce__(self) -> tuple[Any, ...]:
        return Pattern, (self._source,)

    def __repr__(self) -> str:
        return f"Pattern({self._source!r})"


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
