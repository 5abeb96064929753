from libc.stdint cimport int16_t

from fastrnn.kernels._kernels cimport Kernels
from fastrnn.nn._products cimport Matrix


cdef enum:
    BLOCK = 96  # the most parents that one call takes; at most MOST_ROWS


cdef enum:  # the kinds of part
    LEFT, RIGHT, BEFORE, AFTER


cdef class Scorer:
    cdef const Kernels *k
    cdef tuple matrices
    cdef void *matrix[4]  # the same, for use without the GIL
    cdef Matrix rbm
    cdef const float[::1] weights, shift
    cdef const int16_t[::1] fixed_weights
    cdef bint squash, fixed
    cdef float weight, rbm_weight, rbm_bias, fixed_scale
    cdef int width, vector_bytes, part_bytes, work_bytes

    cdef int project(self, int kind, const void **vectors, void **parts, int count) except -1 nogil
    cdef void compose(self, const void **parts, void *parent) noexcept nogil
    cdef int score(self, const void **parts, int count, float *scores, char *work) except -1 nogil
    cdef void squashed(self, float *x, int count) noexcept nogil
    cdef void finish(self, float *scores, const float *hidden, int count) noexcept nogil
    cdef void from_floats(self, void *vector, const float *x) noexcept nogil
    cdef void to_floats(self, float *x, const void *vector) noexcept nogil
    cdef object context_parts(self, int kind, inputs)
