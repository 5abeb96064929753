"""The places where an English sentence may end, and what belongs to the stop there.

`boundaries` judges each place. Both read the skeleton, where curly quotes and accents are already
plain. Each rule looks a bounded distance behind and ahead, never past a blank line, and waits until
what it needs has arrived. So the sentences do not depend on how the text is cut into chunks.
"""

import re

from fastrnn.languages.english import boundaries
from fastrnn.languages.english.boundaries import NEAR, pattern
from fastrnn.text.sentences import LOOK_BEHIND, next_line
from fastrnn.text.tokenizer import Class

_LONGEST_TAIL = 512  # of what belongs to a stop
GOES_ON, WAIT = -1, -2

_WIDE_STOP, _BULLET = int(Class.WIDE_STOP), int(Class.BULLET)
_INVISIBLE = bytes([Class.MARK, Class.JOINER])
_FACE = rb"""(?: [{SYMBOL}{FLAG_HALF}] [{SYMBOL}{FLAG_HALF}{MARK}{JOINER}]{0,24}+
    | >?[:;=][-'^]?(?:\){1,8}|\({1,8}|[DPpO/|*\]]) | <3 | \^_?\^ | -_- | [xX]D )"""
# A stop, a line end, a bullet, the bracket of an item, or something that may stand for a stop.
_PLACE = pattern(
    rb"""[.!?\r\n):;{ELLIPSIS}{WIDE_STOP}{BULLET}{SYMBOL}] (?:
        (?<=[.!?{ELLIPSIS}]) (?! [.!?] | (?<=\d\.)\d )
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


def judge(text: bytes, start: int, at: int) -> int:
    """Where the sentence from `start` ends, if the character at `at` ends it.

    Otherwise the result is `GOES_ON`, or `WAIT` if that depends on text that has not arrived.
    """
    if not (place := _PLACE.match(text, at)):
        return GOES_ON
    if text[at] in b"\r\n":
        return _judge_line_end(text, start, at)
    if text[at] == _WIDE_STOP:
        tail = _WIDE_TAIL.match(text, at + 1)
        assert tail is not None
        return tail.end()
    if text[at] == _BULLET:
        return at - 1 if at > start and text[start] == _BULLET else GOES_ON
    if place.lastgroup == "unpunctuated":
        ends = at > start + 1 and boundaries.starts_anew(text, place.end())
        return place.end() if ends else GOES_ON
    if text[at] in b".)" and (item := boundaries.next_item(text, start, at)):
        return item
    return GOES_ON if place.lastgroup == "item" else _judge_stop(text, start, at)


def _judge_line_end(text: bytes, start: int, at: int) -> int:
    if text.startswith(b"\r\n", at - 1):
        return GOES_ON
    line_ends, ahead, after = _following(text, at)
    if line_ends > 1:
        return at
    if after == len(text):
        return WAIT
    lines = text[max(at - LOOK_BEHIND, 0) : at].translate(None, _INVISIBLE).splitlines()
    opening = text[start : min(at, start + NEAR)]
    return at if boundaries.ends_at_line_end(lines, ahead.rstrip(), opening) else GOES_ON


def _judge_stop(text: bytes, start: int, at: int) -> int:
    behind = text[max(at - NEAR, start) : at].translate(None, _INVISIBLE)
    tail = _TAIL.match(text, at + 1, at + _LONGEST_TAIL)
    if tail is None:
        length = boundaries.end_without_space(behind, text[at : at + NEAR])
        return at + length if length else GOES_ON
    if tail["faces"] and behind.count(b" ") and boundaries.is_plain_stop(behind):
        return tail.end()
    line_ends, ahead, after = _following(text, tail.end())
    closers = tail["closers"]
    if line_ends > 1 or (line_ends and text[at] == ord(".") and boundaries.is_plain_stop(behind)):
        return tail.end()
    if after == len(text):
        return WAIT
    if closers and _NAME.fullmatch(ahead):  # The verb of "Why?" Ann asked is on the next line.
        line_ends, more, after = _following(text, after)
        if line_ends < 2:
            if after == len(text):
                return WAIT
            ahead = ahead.rstrip() + b" " + more
    return tail.end() if boundaries.ends_at_stop(behind, text[at], closers, ahead) else GOES_ON


def _following(text: bytes, at: int) -> tuple[int, bytes, int]:
    """The same as `next_line`, without the characters that have no width."""
    line_ends, ahead, after = next_line(text, at)
    return line_ends, ahead.translate(None, _INVISIBLE), after
