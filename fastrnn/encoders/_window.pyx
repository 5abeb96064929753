"""The window encoder for parsing, in fixed point. `window.py` has the same layer in floats."""

cimport cython
from libc.stdint cimport int16_t, uint8_t
from libc.string cimport memcpy

import numpy as np

from fastrnn.encoders._compiled cimport Group
from fastrnn.encoders._lookup cimport CompiledLexicalEncoder, WordWeights
from fastrnn.kernels._kernels cimport BYTE_UNIT, TANH_TO_BYTE


@cython.final
cdef class CompiledWindow(CompiledLexicalEncoder):
    """A word's first product is its share as the previous word, as itself and as the next word.

    `edges`, of shape (2, leaf width), stands in for the words beyond the ends of a sentence.
    """

    cdef int16_t[:, ::1] constants  # the two edges in fixed point, and a row of zeros

    def __init__(self, WordWeights words not None, const float[:, ::1] edges):
        cdef int width = edges.shape[1], row
        super().__init__(words, width, width, BYTE_UNIT(TANH_TO_BYTE))
        self.constants = np.zeros((3, self.leaf_width), np.int16)
        for row in range(2):
            self.k.to_fixed(&self.constants[row, 0], &edges[row, 0], width)

    cdef int encode(self, const Group *group) except -1 nogil:
        cdef int width = self.leaf_width, s, token
        cdef const void *parts[4]
        self.reserve_leaves(group)
        parts[3] = &self.constants[2, 0]
        for s in range(group.count):
            for token in range(group.bounds[s], group.bounds[s + 1]):
                parts[0], parts[2] = &self.constants[0, 0], &self.constants[1, 0]
                parts[1] = self.words[token] + width
                if token > group.bounds[s]:
                    parts[0] = self.words[token - 1]
                if token + 1 < group.bounds[s + 1]:
                    parts[2] = self.words[token + 1] + 2 * width
                self.k.fixed_compose(parts, self.leaves + (token + s + 1) * width, width)
        return 0

    cdef void copy_state(
        self, const Group *group, int sentence, int word, uint8_t *out
    ) noexcept nogil:
        cdef size_t row = group.bounds[sentence] + sentence + 1 + word
        memcpy(out, self.leaves + row * self.leaf_width, self.state_width)
