"""NLTK's trees, for words that its printing would spoil. Importing this needs NLTK."""

from __future__ import annotations

from typing import Any

from fastrnn.base.extras import require
from fastrnn.forest.brackets import escape_words

_Plain = require("nltk", "nltk").Tree


def _printed(word: str) -> str:
    # NLTK takes a backslash before a bracket for an escape.
    return escape_words([word])[0] + " " * word.endswith("\\")


def _escaped(node: Any) -> Any:
    if isinstance(node, _Plain):
        return _Plain(node.label(), list(map(_escaped, node)))
    return _printed(node) if isinstance(node, str) else node


class Tree(_Plain):  # type: ignore[misc, valid-type]
    """An `nltk.Tree` that escapes its leaves when it is printed. It compares as a plain one."""

    def pformat(self, *args: Any, **kwargs: Any) -> Any:
        return _escaped(self).pformat(*args, **kwargs)

    def __eq__(self, other: Any) -> bool:
        return type(other) in (Tree, _Plain) and _parts(self) == _parts(other)

    def __lt__(self, other: Any) -> Any:
        if type(other) in (Tree, _Plain):
            return _parts(self) < _parts(other)
        return super().__lt__(other)

    def __gt__(self, other: Any) -> Any:
        return not (self < other or self == other)


def _parts(tree: Any) -> tuple[Any, list[Any]]:
    return tree.label(), list(tree)


def class_for(words: list[str]) -> Any:
    """`nltk.Tree` itself, unless a tree with these words would not read back once printed."""
    return _Plain if all(word.isalnum() or _printed(word) == word for word in words) else Tree
