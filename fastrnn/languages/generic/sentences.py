"""Sentences between Unicode's sentence boundaries. SB6 and the like are the rules of UAX 29.

There are two changes to those rules. A line end that only wraps a paragraph is a space. An opening
bracket after a stop starts the next sentence, where UAX 29 would leave it with the stop.
"""

import re

import numpy as np

from fastrnn.base.arrays import Ints
from fastrnn.languages.generic.properties import property_map
from fastrnn.text.sentences import (
    LONGEST_SENTENCE,
    LOOK_AHEAD,
    LOOK_BEHIND,
    WIDEST_WRAP,
    next_line,
    ready_length,
)
from fastrnn.text.tokenizer import Class

# Each value of the Sentence_Break property is written as a character that is typical of it.
_to_breaks = property_map(
    {
        ord("."): r"\p{SB=ATerm}",
        ord("!"): r"\p{SB=STerm}",
        ord(","): r"\p{SB=SContinue}",
        ord(")"): r"(?!\p{Ps})\p{SB=Close}",
        ord("a"): r"\p{SB=Lower}",
        ord("A"): r"\p{SB=Upper}",
        ord("o"): r"\p{SB=OLetter}",
        ord("0"): r"\p{SB=Numeric}",
        ord("^"): r"\p{SB=Extend}|\p{SB=Format}",
        ord("#"): ".",
    }
)
_PLACE = re.compile(
    rb"""[.!\r\n] (?: (?<=\r) | (?<=\n) (?<!\r\n) | (?P<stop>
        (?: (?<=!) | (?<=\.)
            (?! \^{0,64} 0 )                        # SB6: 3.14
            (?! (?<=[aA^]\.) \^{0,64} A )           # SB7: U.S
            (?! [\^),\#0\ ]{0,256} a )              # SB8: etc. and
        )
        [\^)]{0,64}+                                # SB9
        (?! \ {0,256} [,.!] )                       # SB8a
    ) )""",
    re.VERBOSE,
)
_VISIBLE = re.compile(rb"[^ \r\n%c]" % Class.JOINER)
_LONGEST_WORD = 20  # In a script without spaces, a line may be wrapped anywhere.


def _classes(text: str, skeleton: bytes) -> bytes:
    """Each character's class. The skeleton says which are white space, and which are code."""
    marks = np.frombuffer(skeleton, np.uint8)
    own = np.frombuffer(_to_breaks(text).ljust(len(skeleton)), np.uint8)
    own = np.where(marks == Class.CODE, np.uint8(ord("o")), own)
    return np.where(marks <= ord(" "), marks, own).tobytes()


def _is_wrapped(classes: bytes, at: int, ahead: bytes) -> bool:
    """Whether the line that ends at `at` goes on in the next one, `ahead`."""
    lines = [b"", b"", *classes[max(at - LOOK_BEHIND, 0) : at].splitlines()]
    previous, line = (len(each.strip()) for each in lines[-2:])
    needed = line + 1 + min(len(ahead.partition(b" ")[0]), _LONGEST_WORD)
    is_full = needed >= 0.75 * max(previous, len(ahead.rstrip()))
    return line <= WIDEST_WRAP and (is_full or ahead.startswith(b"a"))


def find_sentences(text: str, skeleton: bytes, start: int, scanned: int) -> tuple[Ints, int, int]:
    """See `Language.find_sentences`."""
    classes, ready = _classes(text, skeleton), ready_length(skeleton)
    found: list[int] = []
    while visible := _VISIBLE.search(skeleton, start):
        start = visible.start()
        limit = start + LONGEST_SENTENCE
        place = _PLACE.search(classes, max(start, scanned), limit + LOOK_AHEAD)
        at = place.start() if place else len(classes)
        if limit <= min(at, ready):
            space = max(classes.rfind(blank, start, limit) for blank in b" \r\n")
            end = space if space > 0 else limit
        elif not place or ready <= at:
            scanned = max(scanned, ready)
            break
        elif place["stop"] is not None:
            end = place.end()
        else:
            line_ends, ahead, after = next_line(classes, at)
            if line_ends < 2 and after == len(classes):
                scanned = at
                break
            if line_ends < 2 and _is_wrapped(classes, at, ahead):
                scanned = at + 1
                continue
            end = at
        found += start, end
        start = scanned = end
    else:
        start = scanned = len(classes)
    return np.array(found, np.int32).reshape(-1, 2), start, scanned
