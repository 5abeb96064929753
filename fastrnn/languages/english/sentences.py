"""The sentences of English running text.

This module finds the places where a sentence may end, and `boundaries` judges them. Both read the
tokenizer's skeleton, where curly quotes and accents are already plain. Each rule looks a bounded
distance behind and ahead, never past a blank line, and waits until what it needs has arrived. So
memory is bounded, and the sentences do not depend on how the text is cut into chunks.
"""

import re
from collections.abc import Iterable, Iterator

import numpy as np

from fastrnn.base.arrays import Ints
from fastrnn.languages.english import boundaries
from fastrnn.languages.english import words as english
from fastrnn.languages.english.boundaries import NEAR, pattern
from fastrnn.languages.english.tokenizer import tokenize
from fastrnn.text.sentences import LONGEST_SENTENCE, LOOK_BEHIND, SentenceStream, next_line
from fastrnn.text.tokenizer import Class, Tokens

_AHEAD = 256
_LONGEST_TAIL = 512  # of what belongs to a stop
# The results of judging a place, besides the offset where the sentence ends.
_GOES_ON, _WAIT = -1, -2

_WIDE_STOP, _BULLET = int(Class.WIDE_STOP), int(Class.BULLET)
_INVISIBLE = bytes([Class.MARK, Class.JOINER])
_VISIBLE = pattern(rb"[^ \r\n{JOINER}]")
_FACE = rb"""(?: [{SYMBOL}{FLAG_HALF}] [{SYMBOL}{FLAG_HALF}{MARK}{JOINER}]{0,24}+
    | >?[:;=][-'^]?(?:\){1,8}|\({1,8}|[DPpO/|*\]]) | <3 | \^_?\^ | -_- | [xX]D )"""
# A place to look at. The commonest kinds have groups, which let them pass most of the rules.
_PLACE = pattern(
    rb"""[.!?\r\n):;{ELLIPSIS}{WIDE_STOP}{BULLET}{SYMBOL}] (?:
        (?<=[.!?\n]) (?P<last> (?= (?<=\n)\n | \n\n | \r\n\r\n ) )
        | (?<=[^.\ ][.!?]) (?P<usual> (?=\ [A-Z](?![A-Za-z]{0,5}\.)) )
        | (?<=[.!?{ELLIPSIS}]) (?! [a-z.!?] | (?<=\d\.)\d )
        | (?<=[\r\n{WIDE_STOP}]) | (?<=\ {BULLET})
        | (?: (?<=[\ (][\da-z]\)) | (?<=[\ (][\div]{2}\)) | (?<=iii\)) ) (?=\ ) (?P<item>)
        | (?<=[:;{SYMBOL}]) (?P<unpunctuated>
            (?<=:)//[^ \r\n]{1,400}+ (?<![.!?,;:)"'])
            | (?<=\ [:;])-?[()DP]{1,8} | (?<={SYMBOL}){MARK}?
            | (?<=/\d{4}\ \d\d:)\d\d(?::\d\d)?\ [AP]M
          ) (?=\ [A-Zh])
    )"""
)
# What follows a stop and belongs to its sentence: closing marks, citations and faces.
_TAIL = pattern(
    rb"""(?P<closers> (?: \]\([^\r\n()]{1,200}\) | </[a-z]{1,6}> | ["')\]}*_`~] | \ (?:''|[)\]])
        | \ "(?=[\r\n]) ){0,6} )
    (?: (?: \[[^][\r\n]{1,24}\] (?::\ ?\d{1,4}(?:-\d{1,4})?)? ){1,12}
          (?: (?: \ \[\d{1,3}\] ){1,12} (?=\ [A-Z]|[\r\n]) )?
        | {RAISED}{1,3} (?: [-,{SIGN}]?{RAISED}{1,3} ){0,6} | {SIGN}{1,2} (?=\ [A-Z]|[\r\n])
        | (?<![A-Z]\.) (?: [({] \d[\d,\ -]{0,12} [)}] ){1,12}
        | (?<=") \ \( [^()\r\n]{0,50} \d\) (?=\ [A-Z]|[\r\n])
        | (?: \ ?\[\d[\d,\ -]{0,12}\] ){1,12} (?=\ [A-Z]|[\r\n])
        | (?: (?<=[a-z]{3}\.) | (?<=\.") ) \d\d?(?:[,-]\d\d?){0,6} )?
    (?P<faces> (?: \ ?%s ){0,6} ) (?=[ \r\n])"""
    % _FACE
)
_WIDE_TAIL = pattern(rb"""{WIDE_STOP}{0,6}["')]{0,6}""")
_NAME = re.compile(rb"(?:[A-Z]\w*\b *){1,3}")


def split_sentences(chunks: Iterable[str]) -> Iterator[tuple[Tokens, int]]:
    """Batches of tokenized sentences, each with the offset of its text in the document."""
    return SentenceStream(find_sentences, tokenize).split(chunks)


def find_sentences(_: str, text: bytes, start: int, scanned: int) -> tuple[Ints, int, int]:
    """See `Language.find_sentences`. English reads only the skeleton."""
    words = english.vocabulary().words
    found: list[int] = []
    # The places before this one have the rest of their line, or as much as any rule reads.
    ready = max(text.rfind(b"\n"), text.rfind(b"\r"), len(text) - _LONGEST_TAIL - _AHEAD) + 1
    place = _PLACE.search(text, scanned)
    while visible := _VISIBLE.search(text, start):
        start = visible.start()
        limit, end = start + LONGEST_SENTENCE, _GOES_ON
        scanned = max(scanned, start)
        while end == _GOES_ON:
            if place and place.start() < scanned:
                place = _PLACE.search(text, scanned)
            at = place.start() if place else ready
            if limit <= at and limit <= ready:
                space = max(text.rfind(blank, start, limit) for blank in b" \r\n")
                end = space if space > 0 else limit
            elif not place or ready <= at:
                scanned, end = max(scanned, ready), _WAIT
            elif place.lastgroup == "last":
                end = at + (text[at] != 10)
            elif place.lastgroup == "usual" and _is_usual_end(text, start, at, words):
                end = at + 1
            else:
                end = _judge(text, start, place)
                scanned = at + (end == _GOES_ON)
        if end == _WAIT:
            break
        found += start, end
        start = scanned = end
    else:
        start = scanned = len(text)
    return np.array(found, np.int32).reshape(-1, 2), start, scanned


def _is_usual_end(text: bytes, start: int, at: int, words: frozenset[bytes]) -> bool:
    """A short cut to what the rules would say of most stops before a space and a capital."""
    start = max(start, at - NEAR)
    space = text.rfind(b" ", start, at)
    word = text[space + 1 : at]
    if space < 0 or text.rfind(b"(", start, at) > text.rfind(b")", start, at):
        return False
    if text[at] != ord("."):
        return not word.endswith(tuple(english.EXCLAIMED_NAMES))
    return word.lower() in words or (len(word) > english.LONGEST_SHORTENED and word.isalpha())


def _judge(text: bytes, start: int, place: re.Match[bytes]) -> int:
    """Where the sentence from `start` ends, if it does so at a place; or `_GOES_ON` or `_WAIT`."""
    at = place.start()
    if text[at] in b"\r\n":
        return _judge_line_end(text, start, at)
    if text[at] == _WIDE_STOP:
        tail = _WIDE_TAIL.match(text, at + 1)
        assert tail is not None
        return tail.end()
    if text[at] == _BULLET:
        return at - 1 if at > start and text[start] == _BULLET else _GOES_ON
    if place.lastgroup == "unpunctuated":
        ends = at > start + 1 and boundaries.starts_anew(text, place.end())
        return place.end() if ends else _GOES_ON
    if text[at] in b".)" and (item := boundaries.next_item(text, start, at)):
        return item
    return _GOES_ON if place.lastgroup == "item" else _judge_stop(text, start, at)


def _judge_line_end(text: bytes, start: int, at: int) -> int:
    if text.startswith(b"\r\n", at - 1):
        return _GOES_ON
    line_ends, ahead, after = _following(text, at)
    if line_ends > 1:
        return at
    if after == len(text):
        return _WAIT
    lines = text[max(at - LOOK_BEHIND, 0) : at].translate(None, _INVISIBLE).splitlines()
    opening = text[start : min(at, start + NEAR)]
    return at if boundaries.ends_at_line_end(lines, ahead.rstrip(), opening) else _GOES_ON


def _judge_stop(text: bytes, start: int, at: int) -> int:
    behind = text[max(at - NEAR, start) : at].translate(None, _INVISIBLE)
    tail = _TAIL.match(text, at + 1, at + _LONGEST_TAIL)
    if tail is None:
        length = boundaries.end_without_space(behind, text[at : at + NEAR])
        return at + length if length else _GOES_ON
    if tail["faces"] and behind.count(b" ") and boundaries.is_plain_stop(behind):
        return tail.end()
    line_ends, ahead, after = _following(text, tail.end())
    closers = tail["closers"]
    if line_ends > 1 or (line_ends and text[at] == ord(".") and boundaries.is_plain_stop(behind)):
        return tail.end()
    if after == len(text):
        return _WAIT
    if closers and _NAME.fullmatch(ahead):  # The verb of "Why?" Ann asked is on the next line.
        line_ends, more, after = _following(text, after)
        if line_ends < 2:
            if after == len(text):
                return _WAIT
            ahead = ahead.rstrip() + b" " + more
    return tail.end() if boundaries.ends_at_stop(behind, text[at], closers, ahead) else _GOES_ON


def _following(text: bytes, at: int) -> tuple[int, bytes, int]:
    """The same as `next_line`, without the characters that have no width."""
    line_ends, ahead, after = next_line(text, at)
    return line_ends, ahead.translate(None, _INVISIBLE), after
