"""Looking up the tokens of a text in a model's lexicon."""

from cpython.unicode cimport PyUnicode_FromKindAndData
from libc.stdint cimport uint32_t
from libc.string cimport memcmp

import numpy as np

from fastrnn.text.spelling import plain_form


cdef extern from "Python.h" nogil:
    uint32_t Py_UNICODE_TOLOWER(uint32_t character)
    bint Py_UNICODE_ISUPPER(uint32_t character)
    bint Py_UNICODE_ISLOWER(uint32_t character)


FEATURES = 1 + HASHED


cdef inline uint32_t mix(uint32_t state, uint32_t letter) noexcept nogil:
    """A step of FNV-1a, over code points."""
    return (state ^ letter) * <uint32_t>16777619


cdef inline uint32_t finished(uint32_t state) noexcept nogil:
    return state ^ (state >> 15)


cdef inline uint32_t hash_of(const uint32_t *letters, int size, uint32_t salt) noexcept nogil:
    cdef uint32_t state = mix(2166136261U, salt)
    cdef int i
    for i in range(size):
        state = mix(state, letters[i])
    return finished(state)


cdef int check_offsets(str text, const int[:, ::1] offsets) except -1:
    cdef Py_ssize_t i, size = len(text)
    for i in range(offsets.shape[0]):
        if not 0 <= offsets[i, 0] <= offsets[i, 1] <= size:
            raise ValueError(f"token {i} lies outside the text")
    return 0


cdef void copy_key(Text text, Py_ssize_t start, Py_ssize_t end, Key *key) noexcept nogil:
    cdef int i
    key.size = min(end - start, LONGEST)
    for i in range(key.size):
        key.letters[i] = at(text, start + i if i < LONGEST // 2 else end - key.size + i)


cdef int read_key(Text text, Py_ssize_t start, Py_ssize_t end, Key *key) except -1 nogil:
    """The word's plain form, with every digit as 2. Only unusual words take the GIL."""
    cdef bint unusual = False
    cdef uint32_t letter, previous = 0
    cdef int i
    copy_key(text, start, end, key)
    for i in range(key.size):
        letter = key.letters[i]
        unusual |= not 32 < letter < 127 or letter == c"`" or letter == previous == c"'"
        unusual |= letter == c"-" and previous == c"B"
        previous = letter
    if unusual:
        with gil:
            plain = plain_form(
                PyUnicode_FromKindAndData(
                    text.kind, <const char *>text.data + start * text.kind, end - start
                )
            )
            copy_key(text_of(plain), 0, len(plain), key)
    for i in range(key.size):
        if c"0" <= key.letters[i] <= c"9":
            key.letters[i] = c"2"
    return 0


cdef void lower(Key *key) noexcept nogil:
    cdef int i
    for i in range(key.size):
        key.letters[i] = Py_UNICODE_TOLOWER(key.letters[i])


cdef uint32_t shape_of(const Key *key) noexcept nogil:
    """A hash of the word's first runs of capitals, small letters, scripts and signs."""
    cdef uint32_t kinds[6]
    cdef uint32_t letter, kind, previous = 0
    cdef int i, size = 0, run = 0
    for i in range(key.size):
        letter = kind = key.letters[i]
        if Py_UNICODE_ISUPPER(letter):
            kind = c"A"
        elif Py_UNICODE_ISLOWER(letter):
            kind = c"a"
        elif letter > 127:
            kind = 128 + (letter >> (5 if letter < 0x3100 else 14))
        run = run + 1 if kind == previous else 1
        previous = kind
        if run <= (2 if kind == c"A" else 1) and size < 6:
            kinds[size] = kind
            size += 1
    return hash_of(kinds, size, 0)


def keys_of(words, bint cased):
    """The key of each word in a lexicon."""
    cdef Key key
    keys = []
    for word in words:
        text = str(word)
        read_key(text_of(text), 0, len(text), &key)
        if not cased:
            lower(&key)
        keys.append(PyUnicode_FromKindAndData(4, key.letters, key.size))
    return keys


cdef inline Py_ssize_t table_size(Py_ssize_t items) noexcept:
    cdef Py_ssize_t size = 2
    while size < 2 * items:
        size *= 2
    return size


cdef class Lexicon:
    """Maps words to rows: key i to row i + 1 and any other word to row 0, and affixes to buckets.

    A `cased` lexicon tries a word as written before it tries it in lower case.
    """

    def __init__(self, keys, buckets, cased):
        cdef int i, count = len(keys)
        cdef Py_ssize_t slot
        self.buckets, self.cased = buckets, cased
        joined = "".join(keys) + " "
        self.letters = np.frombuffer(joined.encode("utf-32-le", "surrogatepass"), np.uint32)
        cdef int[::1] bounds = np.zeros(count + 1, np.intc)
        self.bounds = bounds
        self.slots = np.zeros(table_size(count), np.intc)
        for i in range(count):
            bounds[i + 1] = bounds[i] + len(keys[i])
            slot = self.slot(&self.letters[bounds[i]], bounds[i + 1] - bounds[i])
            self.slots[slot] = i + 1

    cdef Py_ssize_t slot(self, const uint32_t *letters, int size) noexcept nogil:
        cdef Py_ssize_t mask = self.slots.shape[0] - 1, slot = hash_of(letters, size, 0) & mask
        cdef int row
        while self.slots[slot]:
            row = self.slots[slot]
            if self.bounds[row] - self.bounds[row - 1] == size and not memcmp(
                &self.letters[self.bounds[row - 1]], letters, size * sizeof(uint32_t)
            ):
                break
            slot = (slot + 1) & mask
        return slot

    cdef int describe(self, Text text, int start, int end, int *features) except -1 nogil:
        """Write a word's FEATURES rows: its own, then its buckets, which are -1 without any."""
        cdef Key key
        cdef uint32_t hashes[HASHED]
        cdef int i, size
        read_key(text, start, end, &key)
        hashes[0] = shape_of(&key)
        features[0] = self.slots[self.slot(key.letters, key.size)] if self.cased else 0
        lower(&key)
        if not features[0]:
            features[0] = self.slots[self.slot(key.letters, key.size)]
        for i in range(1, 5):
            size = min(i, key.size)
            hashes[i] = hash_of(key.letters + key.size - size, size, i)
        hashes[5] = hash_of(key.letters, min(1, key.size), 5)
        hashes[6] = hash_of(key.letters, min(3, key.size), 6)
        for i in range(HASHED):
            features[1 + i] = <int>(hashes[i] % self.buckets) if self.buckets else -1
        return 0

    def look_up(self, str text not None, const int[:, ::1] offsets):
        """Each token's index among the distinct words, and each of those words' FEATURES rows."""
        cdef Py_ssize_t tokens = offsets.shape[0], mask = table_size(tokens) - 1, token, slot, i
        check_offsets(text, offsets)
        word_array, feature_array = np.empty(tokens, np.intc), np.empty((tokens, FEATURES), np.intc)
        cdef int[::1] words = word_array, seen = np.full(mask + 1, -1, np.intc)
        cdef int[:, ::1] features = feature_array
        cdef Text source = text_of(text)
        cdef const char *data = <const char *>source.data
        cdef int distinct = 0, start, end, other
        cdef uint32_t state
        with nogil:
            for token in range(tokens):
                start, end, state = offsets[token, 0], offsets[token, 1], 2166136261U
                for i in range(start, end):
                    state = mix(state, at(source, i))
                slot = finished(state) & mask
                while seen[slot] >= 0:
                    other = seen[slot]
                    if offsets[other, 1] - offsets[other, 0] == end - start and not memcmp(
                        data + <size_t>offsets[other, 0] * source.kind,
                        data + <size_t>start * source.kind,
                        <size_t>(end - start) * source.kind,
                    ):
                        words[token] = words[other]
                        break
                    slot = (slot + 1) & mask
                else:
                    seen[slot], words[token] = token, distinct
                    self.describe(source, start, end, &features[distinct, 0])
                    distinct += 1
        return word_array, feature_array[:distinct]
