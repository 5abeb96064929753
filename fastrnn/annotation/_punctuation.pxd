from libc.stdint cimport uint8_t


cdef class Punctuation:
    cdef int[::1] leftmost, rightmost
    cdef int *heads
    cdef const uint8_t *is_punctuation
    cdef int words

    cdef void start(self, int *heads, const uint8_t *is_punctuation, int words) noexcept nogil
    cdef int next_crossing(self, int first) noexcept nogil
    cdef void reattach(self, int mark, const float *scores) noexcept nogil
    cdef bint is_mark(self, int word) noexcept nogil
    cdef void accept(self, int word) noexcept nogil
    cdef bint crosses(self, int mark, int head) noexcept nogil
