"""Finds where each tree of a file starts, from its layout as well as its brackets.

So a bracket too many or too few spoils one block of lines, and no part of that block passes for a
tree.
"""

from cpython.unicode cimport PyUnicode_FindChar

from fastrnn.forest._columns cimport (
    BYTE_ORDER_MARK, Letters, count_in, is_blank, letter_at, letters_of,
)

import re

import numpy as np

from fastrnn.forest.labels import WRAPPERS

# Comments in several styles, Penn's *x* headers and ==== rules, and the SGML of others.
COMMENTS = ("#", ";", "%", "//", "/*", "*", "==", "<")
OPENS_SENTENCE = re.compile(rf"\(\s*(\(|$|({'|'.join(sorted(WRAPPERS - {''}))})(?![^\s()]))")


def find_blocks(str text not None):
    """Cut some whole lines into blocks.

    Returns the offset of each line, the offset of each block, how many brackets the last block
    leaves open, and the (start, end) of each comment.
    """
    if not text.endswith("\n") or len(text) >> 31:
        raise ValueError("expected whole lines, of less than 2 ** 31 characters")
    cdef Letters letters = letters_of(<void *>text)
    cdef int line, start, end = -1, first, last, margin, depth = 0, indent = 0
    cdef bint awaits_word = False, ended
    line_starts = np.empty(count_in(letters, 0, len(text), c"\n"), np.intc)
    blocks, comments = [], []
    cdef int[::1] starts = line_starts
    for line in range(starts.shape[0]):
        starts[line] = start = end + 1
        end = PyUnicode_FindChar(text, "\n", start, letters.size, 1)
        first = start = start + (letter_at(letters, start) == BYTE_ORDER_MARK)
        while first < end and is_blank(letter_at(letters, first)):
            first += 1
        if first == end:
            continue
        sign, margin = letter_at(letters, first), first - start
        if sign != c"(" and not awaits_word and text.startswith(COMMENTS, first):
            comments.append((first, end))
            continue
        if not blocks or sign == c")":
            ended = not blocks
        elif depth <= 0:
            ended = margin <= indent or sign != c"(" or OPENS_SENTENCE.match(text, first, end)
        else:
            just_opened = depth == 1 and awaits_word
            ended = margin <= indent and not just_opened and OPENS_SENTENCE.match(text, first, end)
        if ended:
            blocks.append(starts[line])
            depth, indent = 0, margin
        depth += count_in(letters, first, end, c"(") - count_in(letters, first, end, c")")
        last = end - 1
        while is_blank(letter_at(letters, last)):
            last -= 1
        awaits_word = depth > 0 and letter_at(letters, last) != c")"
    return line_starts, blocks, depth, comments
