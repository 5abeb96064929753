"""Tokens between Unicode's word boundaries. WB5 and the like are the rules of UAX 29."""

from enum import IntEnum

import numpy as np
from numpy.typing import NDArray

from fastrnn.base.arrays import Ints, bounds_of, runs
from fastrnn.languages.generic.properties import property_map
from fastrnn.text._skeleton import total_length
from fastrnn.text.tokenizer import Class, Tokens


class Break(IntEnum):
    """The values of the Word_Break property, and three more that the rules need."""

    SPACE = 1
    LETTER = 2
    HEBREW_LETTER = 3
    NUMERIC = 4
    KATAKANA = 5
    CONNECTOR = 6
    MID_LETTER = 7
    MID_NUMBER = 8
    MID_BOTH = 9
    SINGLE_QUOTE = 10
    DOUBLE_QUOTE = 11
    FLAG_HALF = 12
    EXTEND = 13
    PICTURE = 14
    CODE = 15
    OTHER = 16


_to_breaks = property_map(
    {
        Break.LETTER: r"\p{WB=ALetter}",
        Break.HEBREW_LETTER: r"\p{WB=Hebrew_Letter}",
        Break.NUMERIC: r"\p{WB=Numeric}",
        Break.KATAKANA: r"\p{WB=Katakana}",
        Break.CONNECTOR: r"\p{WB=ExtendNumLet}",
        Break.MID_LETTER: r"\p{WB=MidLetter}",
        Break.MID_NUMBER: r"\p{WB=MidNum}",
        Break.MID_BOTH: r"\p{WB=MidNumLet}",
        Break.SINGLE_QUOTE: "'",
        Break.DOUBLE_QUOTE: '"',
        Break.FLAG_HALF: r"\p{WB=Regional_Indicator}",
        Break.EXTEND: r"\p{WB=Extend}|\p{WB=Format}",
        Break.PICTURE: r"\p{Extended_Pictographic}",
        Break.OTHER: ".",
    }
)

_LETTERS = [Break.LETTER, Break.HEBREW_LETTER]
_ALPHANUMERIC = [*_LETTERS, Break.NUMERIC]
_CONNECTED = [*_ALPHANUMERIC, Break.KATAKANA, Break.CONNECTOR]
_MIDDLE = [Break.MID_BOTH, Break.SINGLE_QUOTE]

# The pairs of characters that have no boundary between them.
_PAIRS = np.zeros((Break.OTHER + 1,) * 2, bool)
_PAIRS[np.ix_(_ALPHANUMERIC, _ALPHANUMERIC)] = True  # WB5, WB8, WB9, WB10
_PAIRS[Break.HEBREW_LETTER, Break.SINGLE_QUOTE] = True  # WB7a
_PAIRS[Break.KATAKANA, Break.KATAKANA] = True  # WB13
_PAIRS[_CONNECTED, Break.CONNECTOR] = _PAIRS[Break.CONNECTOR, _CONNECTED] = True  # WB13a, WB13b
_PAIRS[Break.CODE, Break.CODE] = True

# The triples that have no boundary inside them.
_TRIPLES = np.zeros((Break.OTHER + 1,) * 3, bool)
_TRIPLES[np.ix_(_LETTERS, [Break.MID_LETTER, *_MIDDLE], _LETTERS)] = True  # WB6, WB7
_TRIPLES[Break.HEBREW_LETTER, Break.DOUBLE_QUOTE, Break.HEBREW_LETTER] = True  # WB7b, WB7c
_TRIPLES[Break.NUMERIC, [Break.MID_NUMBER, *_MIDDLE], Break.NUMERIC] = True  # WB11, WB12

# For each byte of a skeleton, the class that overrules the character's own, or 0.
_MARKED = np.zeros(256, np.uint8)
_MARKED[: ord(" ") + 1] = Break.SPACE
_MARKED[[Class.CODE, Class.RAISED]] = Break.CODE, Break.OTHER


def _joins(classes: NDArray[np.uint8]) -> NDArray[np.bool_]:
    """Shape (characters,): whether each stays with the one before it. None is an EXTEND."""
    joins = np.zeros(len(classes), bool)
    triples = _TRIPLES[classes[:-2], classes[1:-1], classes[2:]]
    joins[1:] = _PAIRS[classes[:-1], classes[1:]]
    joins[1:-1] |= triples
    joins[2:] |= triples
    # WB15, WB16: every second regional indicator of a run completes a flag.
    halves = np.flatnonzero(classes == Break.FLAG_HALF)
    run_starts = np.maximum.accumulate(halves * (np.diff(halves, prepend=-2) > 1))
    joins[halves] = (halves - run_starts) % 2
    return joins


def tokenize(text: str, ranges: Ints, skeleton: bytes) -> Tokens:
    """The tokens of each range. White space, as the skeleton has it, is in no token."""
    total_length(skeleton, ranges)
    # The ranges' characters are gathered in one array, with a space after each range.
    lengths = ranges[:, 1] - ranges[:, 0] + 1
    places, range_bounds = runs(ranges[:, 0], lengths), bounds_of(lengths)
    marks = np.frombuffer(skeleton + b" ", np.uint8)[places]
    marks[range_bounds[1:] - 1] = ord(" ")
    classes = _MARKED[marks]
    np.copyto(classes, np.frombuffer(_to_breaks(text + " "), np.uint8)[places], where=classes == 0)

    # WB4: the rules pass over joiners and extending marks. A mark after a space starts a token.
    kept = np.flatnonzero(marks != Class.JOINER)
    classes = classes[kept]
    is_space = classes == Break.SPACE
    bases = np.flatnonzero((classes != Break.EXTEND) | np.roll(is_space, 1))
    joins = np.ones(len(kept), bool)
    joins[bases] = _joins(classes[bases])
    # WB3c: a picture stays with a zero-width joiner.
    for picture in np.flatnonzero((classes == Break.PICTURE) & ~np.roll(is_space, 1)).tolist():
        joins[picture] = text[places[kept[picture]] - 1] == "\u200d"

    firsts, lasts = kept[~joins & ~is_space], kept[~np.roll(joins, -1) & ~is_space]
    offsets = np.stack([places[firsts], places[lasts] + 1], axis=1).astype(np.int32)
    return Tokens(text, offsets, firsts.searchsorted(range_bounds).astype(np.int32), ranges)
