cimport cython

from fastrnn.chart._agreement cimport AgreementCosts, Candidates, JointDecoder, Labelling
from fastrnn.chart._results cimport Results
from fastrnn.kernels._kernels cimport Kernels
from fastrnn.nn._buffer cimport Buffer


cdef struct BinaryTrees:  # of one segment, best first
    int segment, count
    const int *nodes
    const float *scores  # for each tree
    float *chain_scores  # a row for each node; they may become probabilities
    float *tag_scores  # a row for each word
    const int *hints  # each word's given tag or -1; NULL if no word has one
    const float *span_probabilities  # the segment's cells, or NULL


cdef struct NodeState:
    bint required  # the caller asked for this span
    bint normalized  # its chain scores have become probabilities


@cython.final
cdef class Chains:
    cdef const Kernels *k
    cdef int count, first_phrase, longest, tags
    cdef float phrase_lead, no_phrase_lead
    cdef const int[::1] bounds, names, shortened
    cdef const float[:, ::1] membership
    cdef AgreementCosts costs


cdef class Labeller:
    cdef Chains chains
    cdef Results results
    cdef JointDecoder joint  # None if the model has no costs
    cdef bint score_labels, with_probabilities
    cdef BinaryTrees trees
    cdef int size  # the nodes of one tree
    cdef int *chosen  # the chain of each node of each tree
    cdef int *tags  # of each word
    cdef NodeState *states
    cdef Buffer chosen_buffer, tag_buffer, state_buffer, candidate_buffer, depth_buffer

    cdef int begin(self, const BinaryTrees *trees) except -1 nogil
    cdef int add(self, const BinaryTrees *trees) except -1 nogil
    cdef Labelling labelling(self, int tree) noexcept nogil
    cdef int choose(self, int tree, float *score) except -1 nogil
    cdef int likeliest(self, Py_ssize_t node) noexcept nogil
    cdef float *probabilities(self, Py_ssize_t node) noexcept nogil
    cdef float no_phrase(self, Py_ssize_t node) noexcept nogil
    cdef void chain_candidates(self, Py_ssize_t node, Candidates *out) noexcept nogil
    cdef bint is_settled(self, float *scores, int count, int chosen, float lead) noexcept nogil
    cdef int decode_jointly(self, int tree, float cost, float *score) except -1 nogil
    cdef int write(self, int tree, const int *chains, float score) except -1 nogil
