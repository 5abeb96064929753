"""The English sentence splitter's inner loop."""

from libc.stdint cimport INT32_MAX

from fastrnn.languages.english._shortcuts cimport (
    GOES_ON, UNSURE, WAIT, judge_line_end, judge_stop, may_end_item,
)
from fastrnn.text._skeleton cimport (
    BULLET, ELLIPSIS, JOINER, MARK, SYMBOL, WIDE_STOP, byte, is_digit, is_space, is_upper,
)

import numpy as np


cdef enum:
    LONGEST_ADDRESS = 402


cdef inline bint word_follows(const byte* text) noexcept nogil:
    return text[0] == c' ' and (is_upper(text[1]) or text[1] == c'h')


cdef inline int judge_quickly(const byte* text, int start, int at, int ready) noexcept nogil:
    """What `places.judge` says of any character, or UNSURE."""
    cdef byte c = text[at], before = text[at - 1] if at else 0, after = text[at + 1]
    cdef bint is_place = False
    cdef int end = at
    if c in b".!?" or c == ELLIPSIS:
        if after in b".!?" or c == c'.' and is_digit(before) and is_digit(after):
            return GOES_ON
        return judge_stop(text, start, at, ready)
    if c in b"\r\n":
        return GOES_ON if c == c'\n' and before == c'\r' else judge_line_end(text, at, ready)
    if c == c')':
        is_place = after == c' ' and not is_upper(before) and may_end_item(text, start, at)
    elif c == c':' and after == c'/':  # an address
        while text[end] > c' ' and end <= at + LONGEST_ADDRESS:
            end += 1
        is_place = word_follows(text + end)
    elif c in b":;":  # a face, or a time after a date
        is_place = before == c' ' and after in b"-()DP" or (
            at >= 8 and text[at - 8] == c'/' and text[at - 3] == c' ' and is_digit(before)
        )
    elif c == SYMBOL:
        is_place = word_follows(text + at + 1 + (after == MARK))
    elif c == BULLET:
        is_place = at > start and text[start] == BULLET
    return UNSURE if is_place or c == WIDE_STOP else GOES_ON


# Whether a byte of a skeleton can be a place where a sentence ends.
cdef bint may_be_place[256]
for code in [*b".!?\r\n):;", ELLIPSIS, SYMBOL, BULLET, WIDE_STOP]:
    may_be_place[code] = True


def find(bytes skeleton not None, int start, int scanned, int ready, int longest, judge):
    """The loop of `Language.find_sentences`. It calls `judge` where the shortcuts are unsure.

    Places from `ready` on must wait for more text. A sentence is cut at `longest` characters.
    """
    if not (0 <= start and 0 <= ready <= len(skeleton) < INT32_MAX - longest and longest > 0):
        raise ValueError("the offsets are not within the text, or it is too long for 32 bits")
    cdef const byte* text = skeleton
    cdef int length = len(skeleton), count = 0, at, end, last
    range_array = np.empty((length, 2), np.int32)
    cdef int[:, ::1] ranges = range_array
    with nogil:
        while count < length:
            while start < length and (is_space(text[start]) or text[start] == JOINER):
                start += 1
            scanned, last, end = max(scanned, start), min(start + longest, ready), GOES_ON
            for at in range(scanned, last):
                if may_be_place[text[at]]:
                    end = judge_quickly(text, start, at, ready)
                    if end == UNSURE:
                        with gil:
                            end = judge(skeleton, start, at)
                    if end != GOES_ON:
                        break
            if end == GOES_ON and last == start + longest:
                end = last - 1
                while end > start and not is_space(text[end]):
                    end -= 1
                end = end if end > start else last
            elif end < 0:
                scanned = at if end == WAIT else max(scanned, ready)
                break
            ranges[count, 0], ranges[count, 1], count = start, end, count + 1
            start = scanned = end
    return range_array[:count].copy(), start, scanned
