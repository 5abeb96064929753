"""Converting trees to and from NLTK's. Importing this module needs NLTK."""

from __future__ import annotations

from typing import Any

from fastrnn.base.extras import require
from fastrnn.errors import InputError
from fastrnn.forest._columns import Columns
from fastrnn.forest.brackets import escape_label, escape_word
from fastrnn.forest.building import Phrase, make_columns
from fastrnn.forest.labels import TOP

_Plain = require("nltk", "nltk").Tree


def _printed(word: str) -> str:
    # NLTK takes a backslash before a bracket for an escape.
    return escape_word(word) + " " * word.endswith("\\")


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


def to_nltk(tree: Columns) -> Any:
    """A plain `nltk.Tree`, unless one with these words would not read back once printed."""
    words = tree.words(0, tree.tokens)
    make = _Plain if all(word.isalnum() or _printed(word) == word for word in words) else Tree
    built = {~at: make(tree.label(~at), [word]) for at, word in enumerate(words)}
    for phrase in reversed(range(tree.phrases)):
        built[phrase] = make(tree.label(phrase), list(map(built.pop, tree.children(phrase))))
    return built.popitem()[1]


def from_nltk(tree: Any) -> Columns:
    """The columns of an `nltk.Tree` in which each word stands alone under its tag."""
    if not isinstance(tree, _Plain):
        raise InputError(f"expected an nltk.Tree, found {type(tree).__name__}")
    words: list[str] = []
    tags: list[str] = []
    phrases: list[Phrase] = []
    # Each entry is a node to enter, or None and the phrase to close.
    pending: list[tuple[Any, int]] = [(tree, 0)]
    while pending:
        node, phrase = pending.pop()
        if node is None:
            phrases[phrase] = (*phrases[phrase][:2], len(words))
        elif len(node) == 1 and isinstance(node[0], str):
            words.append(node[0])
            tags.append(str(node.label()))
        elif (node or node is tree) and all(isinstance(child, _Plain) for child in node):
            if phrases and not str(node.label()):
                raise InputError("a bracket inside the tree has no label")
            pending.append((None, len(phrases)))
            pending.extend((child, 0) for child in reversed(node))
            phrases.append((escape_label(str(node.label())) or TOP, len(words), 0))
        else:
            raise InputError(f"{node.label()!r} must hold either one word or only subtrees")
    return make_columns(words, tags, phrases)
