"""Tokens with offsets, a text's skeleton, and splitting at spaces.

A skeleton has one byte for each character of a text: the ASCII character that it resembles (a
straight quote for a curly one, "e" for "é", a space for anything invisible), or else its `Class`.
Tokenizers and sentence splitters read the skeleton, so that their rules need to know only these.
"""

import re
import unicodedata
from itertools import pairwise
from typing import NamedTuple

import numpy as np

from fastrnn.base.arrays import Ints
from fastrnn.errors import InputError
from fastrnn.text._lines import line_ranges
from fastrnn.text._skeleton import CharacterMap, split_at_spaces
from fastrnn.text._skeleton import Class as Class

_STAND_INS = {
    character: stand_in
    for characters, stand_in in [
        ("\n\x85\u2028\u2029", ord("\n")),
        ("\r", ord("\r")),
        ("‘’‚‛ʼ′´‹›", ord("'")),
        ("“”„‟″«»", ord('"')),
        ("‐‑‒–−", ord("-")),
        ("—―⸺⸻", Class.DASH),
        ("…", Class.ELLIPSIS),
        ("°", Class.DEGREE),
        ("⁰¹²³⁴⁵⁶⁷⁸⁹", Class.RAISED),
        ("•‣⁃∙■□▪▫●○◦◆◇►▸➢➤", Class.BULLET),
        ("。！？｡", Class.WIDE_STOP),
        ("\xad\u200c\u200d", Class.JOINER),
        # The format characters that can be seen.
        ("\u0600\u0601\u0602\u0603\u0604\u0605\u06dd\u070f\u0890\u0891\u08e2", Class.SIGN),
        ("\U000110bd\U000110cd", Class.SIGN),
    ]
    for character in characters
}
_CATEGORY_STAND_INS = {
    **dict.fromkeys(["Cc", "Cf", "Zs"], ord(" ")),
    **dict.fromkeys(["Mn", "Mc", "Me"], Class.MARK),
    **dict.fromkeys(["Lo", "Lm", "Nl"], Class.LETTER),
    **dict.fromkeys(["Lu", "Lt"], ord("Q")),
    "Ll": ord("q"),
    "Nd": ord("0"),
    "Ps": ord("("),
    "Pe": ord(")"),
}

# A terminal's codes: for colour and the cursor, for a title or a link, and for a character set.
_TERMINAL_CODE = re.compile(
    r"(?:\x1b\[|\x9b)[0-?]{0,64}[@-~]|\x1b\][^\x07\x1b\x9b\r\n]{0,2000}(?:\x07|\x1b\\)|\x1b\(B"
)
_CODE_START = re.compile(r"[\x1b\x9b]")
_LONGEST_TERMINAL_CODE = 2004
_NO_WIDTH = re.compile("[\u061c\u180e\u200b\u200e\u200f\u202a-\u202e\u2060-\u206f\ufeff]")


class Tokens(NamedTuple):
    """A batch of tokenized sentences. Ranges are half-open, and count code points of `text`."""

    text: str
    offsets: Ints  # shape (tokens, 2)
    bounds: Ints  # shape (sentences + 1,): the first token of each sentence
    ranges: Ints  # shape (sentences, 2)


class UntaggedError(InputError):
    """A token that is not word/TAG. `sentence` is the index of its sentence in the batch."""

    sentence: int


def _stand_in(character: str) -> int:
    """The ASCII byte or the `Class` that a character is tokenized as."""
    if character in _STAND_INS:
        return _STAND_INS[character]
    if " " < character <= "~":
        return ord(character)
    if "\U0001f1e6" <= character <= "\U0001f1ff":
        return Class.FLAG_HALF
    # Skin tones, and the tags that spell a region's flag.
    if "\U0001f3fb" <= character <= "\U0001f3ff" or "\U000e0020" <= character <= "\U000e007f":
        return Class.MARK
    base, *accents = list(unicodedata.normalize("NFKD", character))
    if " " < base <= "~" and all(map(unicodedata.combining, accents)):
        return ord(base)
    # Pictures, from the arrows on. Those newer than Python's tables have no category yet.
    is_picture = "\u2190" <= character < "\u2c00" or "\U0001f000" <= character < "\U00020000"
    other = Class.SYMBOL if is_picture else Class.SIGN
    return _CATEGORY_STAND_INS.get(unicodedata.category(character), other)


_to_skeleton = CharacterMap(_stand_in)


def skeleton(text: str) -> bytes:
    """The skeleton of a text. A terminal's escape codes count as white space."""
    if "\x1b" in text or "\x9b" in text:
        text = _TERMINAL_CODE.sub(lambda code: " " * len(code[0]), text)
    return _to_skeleton(text)


def settled_length(text: str) -> int:
    """The length of a text without any unfinished terminal code at its end."""
    first = max(len(text) - _LONGEST_TERMINAL_CODE, text.rfind("\n"), text.rfind("\r"), 0)
    if not _CODE_START.search(text, first):
        return len(text)
    for code in _TERMINAL_CODE.finditer(text):
        first = max(first, code.end())
    unfinished = _CODE_START.search(text, first)
    return unfinished.start() if unfinished else len(text)


def split_spaces(text: str, ranges: Ints) -> Tokens:
    """The tokens of each range as white space and control characters divide them.

    A character with no width is read as a joiner, and so stays inside a token as in a treebank.
    """
    joined = text if text.isascii() else _NO_WIDTH.sub("\u200d", text)
    return Tokens(text, *split_at_spaces(skeleton(joined), ranges), ranges)


def split_tagged(text: str, ranges: Ints) -> tuple[Tokens, list[str]]:
    """The words and tags of word/TAG tokens, each divided at its last slash.

    The result's text is the words joined by single spaces, one sentence a line.
    """
    tagged = split_spaces(text, ranges)
    words: list[str] = []
    tags: list[str] = []
    for start, end in tagged.offsets.tolist():
        word, _, tag = text[start:end].rpartition("/")
        if not word or not tag:
            error = UntaggedError(f"{text[start : min(end, start + 40)]!r} is not word/TAG")
            error.sentence = int(np.searchsorted(tagged.bounds, len(words), "right")) - 1
            raise error
        words.append(word)
        tags.append(tag)
    lines = "".join(" ".join(words[a:b]) + "\n" for a, b in pairwise(tagged.bounds.tolist()))
    # Offsets come from the lengths: scanning again would trim a word that ends in a joiner.
    lengths = np.array([len(word) for word in words], np.int32)
    sizes = np.diff(tagged.bounds)
    ends = np.cumsum(lengths + 1) - 1 + np.repeat(np.cumsum(sizes == 0), sizes)
    offsets = np.stack([ends - lengths, ends], axis=1).astype(np.int32)
    return Tokens(lines, offsets, tagged.bounds, line_ranges(lines)), tags
