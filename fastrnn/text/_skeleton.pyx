"""The loops that every language uses: making a skeleton, and splitting it at white space."""

from cpython.bytes cimport PyBytes_AS_STRING, PyBytes_FromStringAndSize
from libc.stdint cimport INT32_MAX

from fastrnn.text._words cimport Text, at, text_of

import numpy as np


cdef class CharacterMap:
    """Translates each character of a text to one byte, without the GIL. It is thread-safe.

    `classify` gives a character's byte, which is never 0. It is called once for each character.
    """

    cdef object classify
    cdef byte[::1] table

    def __init__(self, classify):
        self.classify, self.table = classify, np.zeros(0x110000, np.uint8)

    def __call__(self, str text not None):
        cdef Py_ssize_t i, length = len(text)
        cdef bytes result = PyBytes_FromStringAndSize(NULL, length)
        cdef byte* out = <byte*>PyBytes_AS_STRING(result)
        cdef byte* table = &self.table[0]
        cdef Text source = text_of(text)
        with nogil:
            for i in range(length):
                out[i] = table[at(source, i)]
                if not out[i]:
                    with gil:
                        out[i] = table[at(source, i)] = self.classify(text[i])
        return result


cpdef Py_ssize_t total_length(bytes skeleton, const int[:, ::1] ranges) except -1:
    """The summed length of some ranges, which are checked to lie within the skeleton."""
    cdef Py_ssize_t i, total = 0, length = len(skeleton)
    if ranges.shape[1] != 2:
        raise ValueError("ranges must have two columns")
    for i in range(ranges.shape[0]):
        if not 0 <= ranges[i, 0] <= ranges[i, 1] <= length:
            raise ValueError(f"range {i} is not within the text")
        total += ranges[i, 1] - ranges[i, 0]
    if total > INT32_MAX - 1024:
        raise ValueError("too much text for 32-bit offsets")
    return total


def split_at_spaces(bytes skeleton not None, const int[:, ::1] ranges not None):
    """Token offsets (tokens, 2) and bounds (ranges + 1,). No token starts or ends in a joiner."""
    offset_array = np.empty((total_length(skeleton, ranges), 2), np.int32)
    bound_array = np.zeros(ranges.shape[0] + 1, np.int32)
    cdef int[:, ::1] offsets = offset_array
    cdef int[::1] bounds = bound_array
    cdef const byte* text = skeleton
    cdef int sentence, i, count = 0
    cdef bint in_token
    with nogil:
        for sentence in range(ranges.shape[0]):
            in_token = False
            for i in range(ranges[sentence, 0], ranges[sentence, 1]):
                if is_space(text[i]):
                    in_token = False
                elif text[i] != JOINER:
                    if not in_token:
                        offsets[count, 0], count, in_token = i, count + 1, True
                    offsets[count - 1, 1] = i + 1
            bounds[sentence + 1] = count
    return offset_array[:count].copy(), bound_array
