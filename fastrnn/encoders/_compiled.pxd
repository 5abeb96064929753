from libc.stdint cimport uint8_t

from fastrnn.nn._buffer cimport Buffer
from fastrnn.text._words cimport Text


cdef enum:
    GROUP_SENTENCES = 48  # the most sentences in a group


cdef struct Tokens:  # all the tokens of a request
    Text text
    const int *offsets  # a start and an end for each token
    const int *hints  # a given tag or -1 for each token; NULL if no token has one


cdef struct Group:  # sentences that go through the network together, longest first
    int count
    int bounds[GROUP_SENTENCES + 1]  # of the sentences' tokens, laid end to end
    int starts[GROUP_SENTENCES]  # each sentence's first token in the request


cdef class CompiledEncoder:
    # The result of `encode`, which lasts until the next call. There is a row of zeros before each
    # sentence and after the last, so that rows r and r + 1 are the two sides of a boundary.
    cdef uint8_t *leaves
    cdef int leaf_width  # in bytes, with padding
    cdef readonly int state_width  # without padding
    cdef readonly float state_unit  # a state's byte b stands for (b - BYTE_ZERO) times this
    cdef Buffer leaf_buffer

    cdef int reserve_leaves(self, const Group *group) except -1 nogil
    cdef int look_up(self, const Tokens *tokens, const Group *group) except -1 nogil
    cdef int encode(self, const Group *group) except -1 nogil
    cdef void copy_state(
        self, const Group *group, int sentence, int word, uint8_t *out
    ) noexcept nogil
