"""The compiled parts of the transformer, other than its matrix products. None holds the GIL."""

cimport cython
from libc.stdint cimport uint8_t
from libc.string cimport memcpy

import numpy as np

from fastrnn.base._checks cimport check_shapes
from fastrnn.encoders._compiled cimport CompiledEncoder, Group
from fastrnn.kernels._kernels cimport ATTENTION_ROWS, BYTE_UNIT, TANH_TO_BYTE, Kernels, kernels

# A state has a standard deviation near 1, and its byte covers four of those to each side.
STATE_UNIT = 4.0 / 127


def gelu(float[:, ::1] x):
    """Apply the Gaussian error linear unit in place."""
    cdef const Kernels *k = kernels()
    cdef Py_ssize_t row
    with nogil:
        for row in range(x.shape[0]):
            k.gelu(&x[row, 0], x.shape[1])


def add_and_normalize(
    float[:, ::1] x, const float[:, ::1] addend, const float[:, ::1] norm, float epsilon
):
    """Replace each row of x by the layer normalization of its sum with that row of `addend`.

    `norm` has the shape (2, width): the gain, and then the bias.
    """
    cdef const Kernels *k = kernels()
    cdef Py_ssize_t row
    check_shapes(x.shape[0] == addend.shape[0] and norm.shape[0] == 2)
    check_shapes(x.shape[1] == addend.shape[1] == norm.shape[1])
    with nogil:
        for row in range(x.shape[0]):
            k.add_and_normalize(
                &x[row, 0], &addend[row, 0], &norm[0, 0], &norm[1, 0], epsilon, x.shape[1]
            )


def attend(const float[:, ::1] qkv, const int[::1] bounds, int heads, float[:, ::1] out):
    """Write multi-head self-attention within each sequence to `out`, of shape (pieces, width).

    A row of `qkv` has a piece's query, key and value side by side. The query is already divided by
    the square root of a head's width. `bounds` says where each sequence starts.
    """
    cdef const Kernels *k = kernels()
    cdef int width = out.shape[1], sequences = bounds.shape[0] - 1, s, head, first
    check_shapes(qkv.shape[0] == out.shape[0] and qkv.shape[1] == 3 * width)
    check_shapes(heads > 0 and width % heads == 0)
    check_shapes(sequences >= 0 and bounds[0] == 0 and bounds[sequences] == out.shape[0])
    for s in range(sequences):
        check_shapes(bounds[s] <= bounds[s + 1])
    cdef int size = width // heads, count
    cdef float[::1] room = np.empty(out.shape[0] * (3 * size + ATTENTION_ROWS), np.float32)
    with nogil:
        for s in range(sequences):
            first, count = bounds[s], bounds[s + 1] - bounds[s]
            for head in range(heads if count else 0):
                k.attend(
                    &qkv[first, head * size], width, count, size, &room[0], &out[first, head * size]
                )


cdef uint8_t[:, ::1] as_bytes(const float[:, ::1] x, float unit):
    cdef const Kernels *k = kernels()
    # The kernel may write a vector past the end of a row.
    cdef uint8_t[:, ::1] rows = np.empty((x.shape[0], x.shape[1] + 64), np.uint8)
    cdef Py_ssize_t row
    with nogil:
        for row in range(x.shape[0]):
            k.to_bytes(&rows[row, 0], &x[row, 0], x.shape[1], unit)
    return rows


@cython.final
cdef class CompiledTransformer(CompiledEncoder):
    """Encodes a whole request at its start, and hands the leaves to the chart group by group.

    `run(tokens, hints, bounds)` returns every token's state and leaf, as two arrays of floats.
    """

    cdef object run
    cdef uint8_t[:, ::1] all_states, all_leaves

    def __init__(self, run, int leaf_width, int state_width):
        super().__init__(leaf_width, state_width, STATE_UNIT)
        self.run = run

    def begin(self, tokens, hints, bounds):
        states, leaves = self.run(tokens, hints, bounds)
        self.all_states = as_bytes(states, self.state_unit)
        self.all_leaves = as_bytes(leaves, BYTE_UNIT(TANH_TO_BYTE))
        check_shapes(self.all_states.shape[0] == self.all_leaves.shape[0] == len(tokens.offsets))
        check_shapes(self.all_states.shape[1] >= self.state_width)
        check_shapes(self.all_leaves.shape[1] >= self.leaf_width)

    cdef int encode(self, const Group *group) except -1 nogil:
        cdef size_t width = self.leaf_width
        cdef int s, word
        self.reserve_leaves(group)
        for s in range(group.count):
            for word in range(group.bounds[s + 1] - group.bounds[s]):
                memcpy(
                    self.leaves + (group.bounds[s] + s + 1 + word) * width,
                    &self.all_leaves[group.starts[s] + word, 0], width,
                )
        return 0

    cdef void copy_state(
        self, const Group *group, int sentence, int word, uint8_t *out
    ) noexcept nogil:
        memcpy(out, &self.all_states[group.starts[sentence] + word, 0], self.state_width)
