"""Writes the lines of CoNLL-U from the columns of a forest."""

from libc.stdint cimport int64_t, uint32_t
from libc.string cimport memcpy, strlen

from fastrnn.forest._columns cimport Letters, is_blank, letter_at, letters_of

import numpy as np


cdef enum:
    # The most bytes that a word's line, or a sentence's comments, take besides words and names.
    LINE_BYTES = 64


cdef struct Strings:
    const char *letters
    const int *bounds


cdef inline char *put(char *out, const char *text) noexcept nogil:
    cdef size_t size = strlen(text)
    memcpy(out, text, size)
    return out + size


cdef inline char *put_string(char *out, Strings strings, int index) noexcept nogil:
    cdef int i
    for i in range(strings.bounds[index], strings.bounds[index + 1]):
        out[0] = strings.letters[i]
        out += 1
    return out


cdef inline char *put_number(char *out, unsigned int number) noexcept nogil:
    if number >= 10:
        out = put_number(out, number // 10)
    out[0] = c"0" + number % 10
    return out + 1


cdef char *put_word(char *out, Letters text, int start, int end) noexcept nogil:
    cdef uint32_t letter
    cdef int place, tail, i
    for place in range(start, end):
        letter = letter_at(text, place)
        if is_blank(letter):
            letter = c" " if start < place < end - 1 and (out - 1)[0] != c" " else c"_"
        elif 0xD800 <= letter < 0xE000:  # half a surrogate pair has no UTF-8
            letter = 0xFFFD
        if letter < 0x80:
            out[0] = letter
            out += 1
        else:
            tail = 1 if letter < 0x800 else 2 if letter < 0x10000 else 3
            out[0] = <char>(0xFF80 >> tail | letter >> 6 * tail)
            for i in range(1, tail + 1):
                out[i] = <char>(0x80 | letter >> 6 * (tail - i) & 0x3F)
            out += tail + 1
    return out


cdef touches_next(forest):
    """For each tree, whether the next one of its document starts right where it ends."""
    result = np.zeros(len(forest), np.uint8)
    if forest.bases is not None:
        starts, ends = forest.ranges.T
        result[: len(forest) - 1] = (starts[1:] == ends[: len(forest) - 1]) & (
            np.diff(forest.bases) == np.diff(starts)
        )
    return result


def write_sentences(
    forest, bytes name_letters, const int[::1] name_bounds, bytes id_letters,
    const int[::1] id_bounds,
):
    """The forest's names and its trees' ids come as UTF-8, each with its bounds."""
    cdef Strings names = Strings(name_letters, &name_bounds[0])
    cdef Strings ids = Strings(id_letters, &id_bounds[0])
    cdef const int[::1] bounds = forest.token_bounds, heads = forest.heads, tags = forest.tags
    cdef const int[::1] relations = forest.relations, universal_tags = forest.universal_tags
    cdef const int[:, ::1] offsets = forest.offsets
    cdef const unsigned char[::1] joined = touches_next(forest)
    cdef str source = forest.text
    cdef int tree, first, last, word
    cdef Letters text = letters_of(<void *>source)
    cdef int64_t size = len(id_letters) + LINE_BYTES * bounds.shape[0]
    for word in range(offsets.shape[0]):
        # A word is written twice, in up to four bytes a letter.
        size += LINE_BYTES + 8 * <int64_t>(offsets[word, 1] - offsets[word, 0])
        size += name_bounds[tags[word] + 1] - name_bounds[tags[word]]
        size += name_bounds[relations[word] + 1] - name_bounds[relations[word]]
        size += name_bounds[universal_tags[word] + 1] - name_bounds[universal_tags[word]]
    cdef unsigned char[::1] buffer = np.empty(size, np.uint8)
    cdef char *begin = <char *>&buffer[0]
    cdef char *out = begin
    cdef bint touches
    with nogil:
        for tree in range(bounds.shape[0] - 1):
            first, last = bounds[tree], bounds[tree + 1]
            if first == last:
                continue
            out = put(put_string(put(out, b"# sent_id = "), ids, tree), b"\n# text =")
            for word in range(first, last):
                if word == first or offsets[word - 1, 1] != offsets[word, 0]:
                    out = put(out, b" ")
                out = put_word(out, text, offsets[word, 0], offsets[word, 1])
            out = put(out, b"\n")
            for word in range(first, last):
                out = put(put_number(out, word - first + 1), b"\t")
                out = put(put_word(out, text, offsets[word, 0], offsets[word, 1]), b"\t_\t")
                out = put(put_string(out, names, universal_tags[word]), b"\t")
                out = put(put_string(out, names, tags[word]), b"\t_\t")
                out = put(put_number(out, heads[word] + 1), b"\t")
                out = put_string(out, names, relations[word])
                touches = word + 1 < offsets.shape[0] and offsets[word, 1] == offsets[word + 1, 0]
                if touches and (word + 1 < last or joined[tree]):
                    out = put(out, b"\t_\tSpaceAfter=No\n")
                else:
                    out = put(out, b"\t_\t_\n")
            out = put(out, b"\n")
    return begin[: out - begin]
