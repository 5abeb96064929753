from libc.stdint cimport uint32_t


cdef enum:
    BUCKETS = 1 << 14


cdef struct Node:
    int symbol, start, end
    int parent, previous, next, first_child, last_child


cdef class LinkedTrees:
    cdef readonly int words, size
    cdef int symbols, trees
    cdef object memory
    cdef Node *nodes
    cdef const int[::1] bounds
    cdef str text
    cdef const int[:, ::1] offsets

    cdef void add_child(self, int parent, int child) noexcept nogil
    cdef spellings(self)


cdef inline int bucket(
    uint32_t kind, uint32_t a, uint32_t b, uint32_t c, uint32_t d
) noexcept nogil:
    """The row of a hashed table for a kind of feature and its four values."""
    cdef uint32_t key = (
        kind * 0x27D4EB2FU + a * 0x9E3779B1U + b * 0x85EBCA77U + c * 0xC2B2AE3DU + d * 0x165667B1U
    )
    return ((key ^ key >> 15) * 0x2C1B3C6DU >> 16) % BUCKETS
