"""The loops that divide lines into sentences, and that join those sentences' trees again."""

from libc.string cimport memcmp

from fastrnn.text._skeleton cimport DASH, ELLIPSIS, byte, total_length

import numpy as np


cdef bint is_doubtful(const byte *skeleton, int end, int next_start) noexcept nogil:
    """Whether a line's writer probably meant two sentences as one.

    No sentence of a line ends with an ellipsis, or before a dash, which often gives a source.
    """
    return (
        skeleton[next_start] == c"-" or skeleton[next_start] == DASH
        or end >= 1 and skeleton[end - 1] == ELLIPSIS
        or end >= 3 and memcmp(skeleton + end - 3, b"...", 3) == 0
    )


def divide_lines(
    bytes skeleton not None, const int[:, ::1] lines not None, const int[:, ::1] found not None
):
    """Divide each line's range where one of the sentences that were `found` in it ends.

    Returns the parts' ranges, shape (parts, 2); the first of `found` in each part, shape
    (parts + 1,); and the first part of each line, shape (lines + 1,). A blank line has one part.
    """
    total_length(skeleton, found)
    cdef Py_ssize_t most = lines.shape[0] + found.shape[0]
    range_array, first_array = np.empty((most, 2), np.int32), np.empty(most + 1, np.int32)
    bound_array = np.empty(lines.shape[0] + 1, np.int32)
    cdef int[:, ::1] ranges = range_array
    cdef int[::1] firsts = first_array, bounds = bound_array
    cdef const byte *text = skeleton
    cdef int line, sentence = 0, part = 0
    with nogil:
        for line in range(lines.shape[0]):
            bounds[line], firsts[part], ranges[part, 0] = part, sentence, lines[line, 0]
            while sentence < found.shape[0] and found[sentence, 0] <= lines[line, 1]:
                if sentence > firsts[part] and (
                    not is_doubtful(text, found[sentence - 1, 1], found[sentence, 0])
                ):
                    ranges[part, 1] = found[sentence - 1, 1]
                    part += 1
                    firsts[part], ranges[part, 0] = sentence, found[sentence, 0]
                sentence += 1
            ranges[part, 1] = lines[line, 1]
            part += 1
        bounds[lines.shape[0]], firsts[part] = part, sentence
    return range_array[:part], first_array[:part + 1], bound_array


def join_phrases(forest, const int[::1] bounds not None):
    """The phrases of each run of trees under the root of its first tree. Other roots are dropped.

    Returns the new `phrase_bounds`, and an array of shape (4, phrases), whose rows are each
    phrase's index in `forest` and its new `starts`, `ends` and `parents`.
    """
    cdef const int[::1] tokens = forest.token_bounds, phrases = forest.phrase_bounds
    cdef const int[::1] starts = forest.starts, ends = forest.ends, parents = forest.parents
    cdef int runs = bounds.shape[0] - 1, run, tree, phrase, root, words_before, shift, row = 0
    if runs < 0 or (bounds[0], bounds[runs]) != (0, len(forest)) or any_empty(bounds):
        raise ValueError("the bounds do not divide the trees into runs")
    if any_empty(phrases):
        raise ValueError("a tree has no root")
    bound_array = np.empty(runs + 1, np.int32)
    table_array = np.empty((4, starts.shape[0] - len(forest) + runs), np.int32)
    cdef int[::1] new_bounds = bound_array
    cdef int[:, ::1] table = table_array
    with nogil:
        for run in range(runs):
            root = new_bounds[run] = row
            table[0, row], table[1, row], table[3, row] = phrases[bounds[run]], 0, -1
            table[2, row] = tokens[bounds[run + 1]] - tokens[bounds[run]]
            row += 1
            for tree in range(bounds[run], bounds[run + 1]):
                words_before, shift = tokens[tree] - tokens[bounds[run]], row - root - 1
                for phrase in range(phrases[tree] + 1, phrases[tree + 1]):
                    table[0, row] = phrase
                    table[1, row] = starts[phrase] + words_before
                    table[2, row] = ends[phrase] + words_before
                    table[3, row] = parents[phrase] + shift if parents[phrase] else 0
                    row += 1
        new_bounds[runs] = row
    return bound_array, table_array


cdef bint any_empty(const int[::1] bounds) noexcept:
    cdef Py_ssize_t i
    for i in range(1, bounds.shape[0]):
        if bounds[i] <= bounds[i - 1]:
            return True
    return False
