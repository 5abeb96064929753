"""Bracket notation: what it escapes, and what it refuses."""

import re
from collections.abc import Iterable
from unicodedata import category

from fastrnn.base.escaping import printable
from fastrnn.errors import InputError

MAX_NESTING = 10_000
ESCAPES = {"(": "-LRB-", ")": "-RRB-", "[": "-LSB-", "]": "-RSB-", "{": "-LCB-", "}": "-RCB-"}

_UNSAFE_IN_WORD = re.compile(r"[][(){}\s]")
_UNSAFE_IN_LABEL = re.compile(r"[()\s]")


class BracketError(InputError):
    """Brackets that make no tree. `place` is the offset of the fault in the text that was given."""

    def __init__(self, cause: str, place: int = 0) -> None:
        super().__init__(cause)
        self.place = place


def _escape(match: re.Match[str]) -> str:
    return ESCAPES.get(match[0], "_")


def escape_label(label: str) -> str:
    """A label or tag with no round bracket or white space."""
    return _UNSAFE_IN_LABEL.sub(_escape, label)


def escape_word(word: str) -> str:
    """A word as it is printed: brackets by name, white space as `_`. Twice is as once."""
    return word if word.isalnum() else _UNSAFE_IN_WORD.sub(_escape, word) or "_"


def escape_words(words: Iterable[str]) -> list[str]:
    return list(map(escape_word, words))


def visible_form(word: str) -> str:
    """What is left of a word that is printed and read again: its escapes, and nothing invisible."""
    word = escape_word(word)
    if word.isprintable():
        return word
    return printable("".join(sign for sign in word if category(sign) != "Cf")) or "_"


def quote(text: str) -> str:
    """The start of some input, short and on one line, for a message."""
    text = " ".join(text[:200].split())
    return repr(text if len(text) <= 40 else text[:40] + "...")
