cimport cython
from libc.stdint cimport uint64_t

from fastrnn.chart._results cimport Results
from fastrnn.kernels._kernels cimport Kernels
from fastrnn.nn._buffer cimport Buffer


cdef struct BinaryTrees:  # of one segment, best first
    int segment, count
    const int *nodes
    const float *scores  # for each tree
    float *chain_scores  # a row for each node; they become probabilities
    const float *span_probabilities  # the segment's cells, or NULL


cdef struct Choice:  # for one node
    int chain, runner_up  # 0 for no phrase
    int depth  # the labels over it and its own
    bint required


@cython.final
cdef class Chains:
    cdef const Kernels *k
    cdef int count, first_phrase, longest
    cdef float phrase_lead, no_phrase_lead
    cdef const int[::1] bounds, names, shortened
    cdef const float[:, ::1] membership


@cython.final
cdef class Labeller:
    cdef Chains chains
    cdef Results results
    cdef int wanted
    cdef bint score_labels, with_probabilities
    cdef BinaryTrees trees
    cdef int size  # the nodes of one tree
    cdef Choice *choices
    cdef Buffer choice_buffer, change_buffer, offer_buffer, tree_buffer, seen_buffer

    cdef int add(self, const BinaryTrees *trees) except -1 nogil
    cdef float choose(self, int tree) noexcept nogil
    cdef int likeliest(self, Py_ssize_t node, bint required) noexcept nogil
    cdef float weigh_runner_up(self, Py_ssize_t node) noexcept nogil
    cdef int add_list(self) except -1 nogil
    cdef int write(self, int tree, int changed, float score) except -1 nogil
    cdef inline float no_phrase(self, Py_ssize_t node) noexcept nogil
    cdef inline uint64_t hash_of(self, Py_ssize_t node, int chain) noexcept nogil
