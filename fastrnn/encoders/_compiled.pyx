"""The interface between an encoder and the chart parser's compiled forward pass."""

from libc.string cimport memset

from fastrnn.kernels._kernels cimport BYTE_ZERO, padded


cdef class CompiledEncoder:
    """An encoder's weights in int8, with the memory in which one thread runs them.

    The forward pass calls `begin` once for a request. Then, without the GIL, it calls `look_up` and
    `encode` for each group of sentences, and `copy_state` for each word if states are wanted.
    """

    def __init__(self, int leaf_width, int state_width, float state_unit):
        self.leaf_width, self.leaf_buffer = padded(leaf_width), Buffer()
        self.state_width, self.state_unit = state_width, state_unit

    def begin(self, tokens, hints, bounds):
        """Prepare for a request whose sentences have these token bounds."""

    cdef int reserve_leaves(self, const Group *group) except -1 nogil:
        """Make room for a group's leaves, and write the rows of zeros between its sentences."""
        cdef size_t width = self.leaf_width
        cdef int s
        self.leaves = <uint8_t *>self.leaf_buffer.reserve(
            (group.bounds[group.count] + group.count + 1) * width
        )
        for s in range(group.count + 1):
            memset(self.leaves + (group.bounds[s] + s) * width, BYTE_ZERO, width)
        return 0

    cdef int look_up(self, const Tokens *tokens, const Group *group) except -1 nogil:
        """Do the part of the encoding that depends on each word alone, if there is one."""
        return 0

    cdef int encode(self, const Group *group) except -1 nogil:
        """Fill `leaves`."""
        with gil:
            raise NotImplementedError

    cdef void copy_state(
        self, const Group *group, int sentence, int word, uint8_t *out
    ) noexcept nogil:
        """Write the `state_width` bytes of one word of the group that was encoded last."""
