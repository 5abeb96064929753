from libc.stdint cimport uint64_t

from fastrnn.text._skeleton cimport byte, lower

# The roles of a word, as bits. Each is named after a list in `words`, which explains it.
cdef enum:
    TITLE = 1 << 0
    ABBREVIATION = 1 << 1
    NUMBERING = 1 << 2
    PREFIX = 1 << 3
    CLITIC = 1 << 4
    HOST = 1 << 5
    NEGATED = 1 << 6
    ELIDED = 1 << 7
    CLIPPED = 1 << 8
    DOMAIN = 1 << 9
    UNIT = 1 << 10
    OPENER = 1 << 11
    STARTER = 1 << 12
    SHORT_FORM = 1 << 13
    LINK = 1 << 14
    LABELLED = 1 << 15
    REPORTING_VERB = 1 << 16
    EXCLAIMED_NAME = 1 << 17
    COMMON = 1 << 18  # in the vocabulary
    COMMON_OPENER = 1 << 19  # among the vocabulary's openers
    FUSED = 1 << 20  # two words; the role is this times the length of the first


cdef struct Slot:
    uint64_t key  # a hash of the word, which is long enough to stand for it; 0 if the slot is free
    int roles


cdef class WordTable:
    cdef Slot* slots
    cdef int bits, count

    cdef Slot* claim(self, const byte* word, int length) except NULL
    cdef int add_vocabulary(self) except -1
    cdef int add(self, int role, words) except -1


cdef inline Slot* find_slot(
    WordTable table, const byte* word, int length, uint64_t* key
) noexcept nogil:
    cdef int i
    key[0] = 0xCBF29CE484222325ULL  # FNV-1a
    for i in range(length):
        key[0] = (key[0] ^ lower(word[i])) * 0x100000001B3ULL
    i = (key[0] * 0x9E3779B97F4A7C15ULL) >> (64 - table.bits)
    while table.slots[i].key != 0 and table.slots[i].key != key[0]:
        i = (i + 1) & ((1 << table.bits) - 1)
    return table.slots + i


cdef inline int roles_in(WordTable table, const byte* word, int length) noexcept nogil:
    """The roles of a word, whatever its case."""
    cdef uint64_t key
    return find_slot(table, word, length, &key).roles


cdef WordTable listed_words(int bits)
