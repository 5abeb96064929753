"""Counts characters with vector instructions, which `str.count` does not use."""

from cpython.unicode cimport PyUnicode_DATA, PyUnicode_KIND
from libc.stdint cimport uint8_t, uint16_t, uint32_t

ctypedef fused letter_t:
    uint8_t
    uint16_t
    uint32_t


cdef Py_ssize_t count_letters(
    const letter_t *text, Py_ssize_t size, letter_t first, letter_t others
) noexcept:
    cdef Py_ssize_t i, block, total = 0
    cdef letter_t found
    for block in range(size // 128):
        found = 0
        for i in range(128):
            found += <letter_t>(text[128 * block + i] - first) <= others
        total += found
    for i in range(size // 128 * 128, size):
        total += <letter_t>(text[i] - first) <= others
    return total


def count_between(str text not None, Py_UCS4 first, Py_UCS4 last):
    """How many characters of a text lie from `first` to `last`."""
    cdef int kind = PyUnicode_KIND(text)
    cdef const void *data = PyUnicode_DATA(text)
    cdef uint32_t low = first, high = min(<uint32_t>last, 0xFFFFFFFFU >> 32 - 8 * kind)
    if low > high:
        return 0
    if kind == 1:
        return count_letters(<const uint8_t *>data, len(text), <uint8_t>low, <uint8_t>(high - low))
    if kind == 2:
        return count_letters(
            <const uint16_t *>data, len(text), <uint16_t>low, <uint16_t>(high - low)
        )
    return count_letters(<const uint32_t *>data, len(text), low, high - low)
