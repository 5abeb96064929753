cimport cython
from libc.stdint cimport int16_t, uint16_t, uint32_t

from fastrnn.encoders._compiled cimport CompiledEncoder, Group, Tokens
from fastrnn.kernels._kernels cimport Kernels
from fastrnn.nn._buffer cimport Buffer
from fastrnn.nn._products cimport Matrix
from fastrnn.text._words cimport HASHED, Lexicon


cdef enum:
    LETTERS = 12  # a longer word is not cached
    AHEAD = 16  # words whose slots are fetched together
    WAITING = 24  # words whose products are taken together


cdef struct Slot:
    uint16_t letters[LETTERS]
    uint32_t size_and_hint  # 0 while the slot is empty
    uint32_t group  # the last that used it


cdef struct Miss:
    int features[1 + HASHED]
    int hint
    int16_t *row


@cython.final
cdef class Table:
    cdef const signed char[:, ::1] values
    cdef const float[::1] scales


@cython.final
cdef class WordWeights:
    cdef const Kernels *k
    cdef Lexicon lexicon
    cdef Table words, affixes, hints
    cdef Matrix first
    cdef size_t cache_bytes


@cython.final
cdef class WordCache:
    cdef readonly long long misses
    cdef WordWeights weights
    cdef int row_size
    cdef uint32_t sets, group
    cdef Slot *slots
    cdef int16_t *rows
    cdef int16_t *spare  # the next free row for a word that has no slot
    cdef Miss waiting[WAITING]
    cdef int waiting_count
    cdef Buffer slot_buffer, row_buffer, spare_buffer, work_buffer

    cdef int begin_group(self, int tokens) except -1 nogil
    cdef int find_rows(
        self, const Tokens *tokens, Py_ssize_t first, int count, const int16_t **rows
    ) except -1 nogil
    cdef int compute_waiting(self) except -1 nogil
    cdef inline int16_t *find(self, const Slot *word, size_t first, bint *found) noexcept nogil
    cdef int wait(self, const Tokens *tokens, Py_ssize_t token, int16_t *row) except -1 nogil


cdef class CompiledLexicalEncoder(CompiledEncoder):
    cdef const Kernels *k
    cdef readonly WordCache cache
    cdef const int16_t **words  # the first product of each token of the group
    cdef Buffer word_buffer
