"""Finding the line ends of a text, without the GIL."""

from libc.stdint cimport uint32_t

from fastrnn.text._words cimport Text, at, check_offsets, text_of

import numpy as np


def count_line_feeds(str text not None):
    """The same as `text.count("\\n")`."""
    cdef Py_ssize_t length = len(text), count = 0, i
    cdef Text source = text_of(text)
    with nogil:
        for i in range(length):
            count += at(source, i) == c"\n"
    return count


def line_ranges(str text not None):
    """The range of each line without its line feed, shape (lines, 2). Every line ends in one."""
    cdef int length = len(text), start = 0, count = 0, i
    cdef Text source = text_of(text)
    result = np.empty((length, 2), np.int32)
    cdef int[:, ::1] ranges = result
    with nogil:
        for i in range(length):
            if at(source, i) == c"\n":
                ranges[count, 0], ranges[count, 1] = start, i
                start, count = i + 1, count + 1
    return result[:count].copy()


def line_breaks_before(str text not None, const int[:, ::1] ranges not None):
    """The number of line breaks between each range and the one before it, shape (ranges,).

    A line break is LF, CR or CRLF.
    """
    check_offsets(text, ranges)
    cdef Text source = text_of(text)
    result = np.empty(ranges.shape[0], np.intp)
    cdef Py_ssize_t[::1] counts = result
    cdef int row, i, feeds, returns
    cdef uint32_t letter
    with nogil:
        for row in range(ranges.shape[0]):
            feeds = returns = 0
            for i in range(ranges[row - 1, 1] if row else 0, ranges[row, 0]):
                letter = at(source, i)
                feeds += letter == c"\n"
                returns += letter == c"\r"
            counts[row] = max(feeds, returns)
    return result
