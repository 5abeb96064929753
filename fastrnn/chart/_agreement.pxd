cimport cython

from fastrnn.nn._buffer cimport Buffer


cdef enum:
    CANDIDATES = 4  # the most chains, and the most tags, that a node may choose among


cdef struct Candidates:
    int count
    int ids[CANDIDATES]  # chains or tags; the chain 0 stands for no phrase
    float scores[CANDIDATES]  # log-probabilities, less that of the likeliest


cdef struct Labelling:  # of one binary tree
    int size  # of nodes
    const int *nodes  # as `_nodes.pxd` describes
    int *chains  # for each node
    int *tags  # for each word


cdef struct Sequence:  # the best ways to make part of a phrase's children, without and with a head
    float scores[2]
    int chains[2]  # the candidate that the node takes
    int details[2]  # a word's candidate tag; or else which of the two children hold a head


@cython.final
cdef class AgreementCosts:
    cdef int tags, top
    cdef const float[:, :, ::1] children
    cdef const unsigned char[:, ::1] heads
    cdef const float[::1] headless
    cdef const int[::1] upper, lower


@cython.final
cdef class JointDecoder:
    cdef AgreementCosts costs
    cdef Labelling tree
    cdef const Candidates *chains
    cdef const Candidates *tags
    cdef float *phrase_scores  # for each node and candidate chain, the best score of its subtree
    cdef Buffer score_buffer, owner_buffer

    cdef float cost(self, const Labelling *tree) except -1 nogil
    cdef int decode(
        self, const Labelling *tree, const Candidates *chains, const Candidates *tags, float *score
    ) except -1 nogil
    cdef inline float child_cost(self, int parent, int child, int place) noexcept nogil
    cdef inline float finished(self, const Sequence *children, int parent, int *head) noexcept nogil
    cdef void as_children(self, int row, int parent, int place, Sequence *best) noexcept nogil
    cdef void below(self, int row, int parent, int place, Sequence *best) noexcept nogil
    cdef void assign(self, int row, int parent, int place, int head) noexcept nogil
    cdef void assign_below(self, int row, int parent, int place, int head) noexcept nogil
