from libc.stdint cimport int16_t

from fastrnn._kernels cimport Kernels
from fastrnn._products cimport Matrix


cdef enum:
    BLOCK = 96  # the most parents that one call takes; at most MOST_ROWS


cdef class Scorer:
    cdef const Kernels *k
    cdef Matrix left, right, rbm
    cdef const float[::1] weights, shift
    cdef const int16_t[::1] fixed_weights
    cdef bint squash, fixed
    cdef float weight, rbm_weight, rbm_bias, fixed_scale
    cdef int width, part_bytes, work_floats

    cdef void store(self, const float *product, char *part) noexcept nogil
    cdef int project(
        self, bint right, const float **vectors, char **parts, int count, float *work
    ) except -1 nogil
    cdef void compose(self, const void **parts, float *parent) noexcept nogil
    cdef int score(self, const void **parts, int count, float *scores, float *work) except -1 nogil
    cdef void squashed(self, float *x, int count) noexcept nogil
    cdef int finish(
        self, float *scores, const float *parents, int count, float *hidden
    ) except -1 nogil
