"""Hashed features of words and their dependents, from which lemmas and features are predicted."""

cimport cython
from libc.stdint cimport uint32_t, uint64_t

from fastrnn.annotation._labeller cimport AUXILIARY, CONJUNCT, EXPRESSION, FIXED, MARKER, SUBJECT
from fastrnn.annotation._linked cimport LinkedTrees, bucket
from fastrnn.forest._columns cimport Letters, letter_at, letters_of

import numpy as np


cdef extern from "Python.h" nogil:
    uint32_t Py_UNICODE_TOLOWER(uint32_t letter)


cdef enum:
    LONGEST_ENDING = 5
    MORPHOLOGY_ROWS = 9
    LEMMA_KEYS = 10


cdef struct Spelling:
    uint32_t endings[LONGEST_ENDING]  # the hash of the last letter, of the last two, and so on
    uint32_t whole
    uint32_t capital  # 0 if the first letter is none, 1 if it is and starts the sentence, or 2


# The dependents of a word that bear on its features, or -1.
cdef struct Neighbours:
    int subject, auxiliary, marker
    int roles


# How many final letters each of `lemma_keys` depends on, or None for the whole word.
ENDING_LENGTHS = (None, None, None, 5, 4, 3, 2, 1, 0, 0)


cdef inline uint32_t lowered(uint32_t letter) noexcept nogil:
    if letter < 128:
        return letter + (c"a" - c"A") * (c"A" <= letter <= c"Z")
    return c"'" if letter == 0x2019 else Py_UNICODE_TOLOWER(letter)


cdef inline uint64_t key_of(uint64_t level, uint64_t category, uint64_t letters) noexcept nogil:
    return (level + 1) << 52 | category << 32 | letters


@cython.final
cdef class Spellings:
    """The FNV-1a hashes of the words of some trees, read backwards and in lower case."""

    cdef LinkedTrees linked
    cdef unsigned char[::1] memory
    cdef Spelling *spellings
    cdef int words

    def __init__(self, LinkedTrees linked not None):
        self.linked, self.words = linked, linked.words
        self.memory = np.empty(self.words * sizeof(Spelling) + 1, np.uint8)
        self.spellings = <Spelling *>&self.memory[0]
        cdef Letters text = letters_of(<void *>linked.text)
        cdef Spelling *spelling
        cdef int word, start, end, i, tree
        cdef uint32_t state, letter
        with nogil:
            for word in range(self.words):
                spelling, state, letter = &self.spellings[word], 2166136261U, 0
                start, end = linked.offsets[word, 0], linked.offsets[word, 1]
                for i in range(LONGEST_ENDING):
                    # Before its start, a word is padded with zeros.
                    letter = letter_at(text, end - 1 - i) if i < end - start else 0
                    spelling.endings[i] = state = (state ^ lowered(letter)) * 16777619U
                for i in range(end - 1 - LONGEST_ENDING, start - 1, -1):
                    state = (state ^ lowered(letter_at(text, i))) * 16777619U
                letter = letter_at(text, start) if start < end else 0
                spelling.whole, spelling.capital = state, 2 * (lowered(letter) != letter != 0x2019)
            for tree in range(linked.trees):
                if linked.bounds[tree] < linked.bounds[tree + 1]:
                    self.spellings[linked.bounds[tree] - linked.bounds[0]].capital //= 2

    def word_rows(self):
        """A hashed row for each word, shape (words, 1)."""
        result = np.empty((self.words, 1), np.intc)
        cdef int[:, ::1] rows = result
        cdef int word
        for word in range(self.words):
            rows[word, 0] = bucket(0, self.spellings[word].whole, 0, 0, 0)
        return result

    def morphology_rows(
        self, const int[::1] heads, const int[::1] relations, const int[::1] tags,
        const int[::1] roles,
    ):
        """Hashed rows that describe each word, shape (words, 9), and its kind of expression.

        The rows are for its spelling, tags and relation, and for its subject, its last auxiliary,
        and its marker or the next word of its fixed expression. A row is -1 if there is no such
        word. An auxiliary or a conjunct with no subject has that of its head. `roles` has the
        `Role` bits of each relation, and a root is its own head.
        """
        if not heads.shape[0] == relations.shape[0] == tags.shape[0] == self.words:
            raise ValueError("there must be a head, a relation and a tag for each word")
        result = np.full((self.words, MORPHOLOGY_ROWS), -1, np.intc), np.empty(self.words, np.intc)
        cdef int[:, ::1] rows = result[0]
        cdef int[::1] expressions = result[1]
        cdef unsigned char[::1] memory = np.empty(self.words * sizeof(Neighbours) + 1, np.uint8)
        cdef Neighbours *neighbours = <Neighbours *>&memory[0]
        cdef const Spelling *spellings = self.spellings
        cdef Neighbours *own
        cdef int word, role, tag, symbol, other, holder
        with nogil:
            for word in range(self.words):
                neighbours[word] = Neighbours(-1, -1, -1, 0)
            for word in range(self.words):
                own, role = &neighbours[heads[word]], roles[relations[word]]
                own.roles |= role
                if role & SUBJECT:
                    own.subject = word
                elif role & AUXILIARY:
                    own.auxiliary = word
                elif role & (MARKER | FIXED):
                    own.marker = word
            for word in range(self.words):
                own, tag, symbol = &neighbours[word], tags[word], self.linked.nodes[word].symbol
                expressions[word] = own.roles & EXPRESSION
                rows[word, 0] = bucket(0, spellings[word].whole, tag, 0, 0)
                rows[word, 1] = bucket(1, spellings[word].endings[1], tag, 0, 0)
                rows[word, 2] = bucket(2, spellings[word].endings[2], tag, 0, 0)
                rows[word, 3] = bucket(3, symbol, tag, spellings[word].capital, 0)
                rows[word, 4] = bucket(4, relations[word], tag, expressions[word], 0)
                holder = word
                for _ in range(2):  # as from the auxiliary of a conjunct
                    if neighbours[holder].subject < 0 and (
                        roles[relations[holder]] & (AUXILIARY | CONJUNCT)
                    ):
                        holder = heads[holder]
                other = neighbours[holder].subject
                if other >= 0:
                    role = neighbours[other].roles & CONJUNCT
                    rows[word, 5] = bucket(5, spellings[other].whole, 0, 0, 0)
                    rows[word, 6] = bucket(6, self.linked.nodes[other].symbol, role, 0, 0)
                other = own.auxiliary
                if other >= 0:
                    rows[word, 7] = bucket(7, spellings[other].whole, relations[other], 0, 0)
                other = own.marker
                if other >= 0:
                    rows[word, 8] = bucket(8, spellings[other].whole, tag, expressions[word], 0)
        return result

    def lemma_keys(self, const int[::1] tags, const int[::1] analyses):
        """The keys under which each word's lemma rule is looked up, shape (words, 10).

        They run from the most specific, which is the whole word with its analysis, through ever
        shorter endings, to the universal tag alone. No key is 0.
        """
        if not tags.shape[0] == analyses.shape[0] == self.words:
            raise ValueError("there must be a tag and an analysis for each word")
        result = np.empty((self.words, LEMMA_KEYS), np.uint64)
        cdef uint64_t[:, ::1] keys = result
        cdef const Spelling *spelling
        cdef int word, i, tag, analysis
        with nogil:
            for word in range(self.words):
                spelling, tag, analysis = &self.spellings[word], tags[word], analyses[word]
                keys[word, 0] = key_of(0, 3 * analysis + spelling.capital, spelling.whole)
                keys[word, 1] = key_of(1, 3 * tag + spelling.capital, spelling.whole)
                keys[word, 2] = key_of(2, tag, spelling.whole)
                for i in range(LONGEST_ENDING):
                    keys[word, 7 - i] = key_of(7 - i, tag, spelling.endings[i])
                keys[word, 8] = key_of(8, analysis, 0)
                keys[word, 9] = key_of(9, tag, 0)
        return result


@cython.final
cdef class KeyTable:
    """A read-only hash table from keys, which are not 0, to integers."""

    cdef uint64_t[::1] keys
    cdef int[::1] values
    cdef int bits

    def __init__(self, entries):
        self.bits = len(entries).bit_length() + 3  # Most look-ups fail, so it is kept sparse.
        self.keys = np.zeros(1 << self.bits, np.uint64)
        self.values = np.zeros(1 << self.bits, np.intc)
        cdef Py_ssize_t slot
        for key, value in entries.items():
            slot = self.slot_of(key)
            self.keys[slot], self.values[slot] = key, value

    cdef inline Py_ssize_t slot_of(self, uint64_t key) noexcept nogil:
        cdef Py_ssize_t slot = key * 0x9E3779B97F4A7C15ULL >> (64 - self.bits)
        while self.keys[slot] and self.keys[slot] != key:
            slot = (slot + 1) & (self.keys.shape[0] - 1)
        return slot

    def first_found(self, const uint64_t[:, ::1] keys, int default):
        """For each row of keys, the value of the first that is in the table, or else `default`."""
        result = np.full(keys.shape[0], default, np.intc)
        cdef int[::1] found = result
        cdef Py_ssize_t row, column, slot
        with nogil:
            for row in range(keys.shape[0]):
                for column in range(keys.shape[1]):
                    slot = self.slot_of(keys[row, column])
                    if self.keys[slot]:
                        found[row] = self.values[slot]
                        break
        return result
