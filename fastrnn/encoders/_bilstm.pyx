"""The BiLSTM for parsing, in bytes and fixed point. `bilstm.py` has the same layers in floats.

Every value here has a fixed scale, which it is given where it is made, so a sentence's leaves do
not depend on the rest of its group.
"""

cimport cython
from libc.stdint cimport int16_t, uint8_t
from libc.string cimport memcpy, memset

import numpy as np

from fastrnn.encoders._compiled cimport GROUP_SENTENCES, Group
from fastrnn.encoders._lookup cimport CompiledLexicalEncoder, WordWeights
from fastrnn.kernels._kernels cimport BYTE_UNIT, LSTM_TO_BYTE, LstmStep, padded, prefetch_bytes
from fastrnn.nn._buffer cimport Buffer
from fastrnn.nn._products cimport Matrix


cdef enum:
    MOST_LAYERS = 8
    ROWS = GROUP_SENTENCES  # the most rows in one product


cdef inline int token_at(const Group *group, int sentence, int step, bint reverse) noexcept nogil:
    return group.bounds[sentence + 1] - 1 - step if reverse else group.bounds[sentence] + step


cdef inline int active_at(const Group *group, int step) noexcept nogil:
    """How many of the sentences are long enough to take this step."""
    cdef int active = group.count
    while active and group.bounds[active] - group.bounds[active - 1] <= step:
        active -= 1
    return active


@cython.final
cdef class CompiledBiLstm(CompiledLexicalEncoder):
    """`inputs` (without the first layer's) and `recurrent` have two matrices for each layer.

    Those are the forward one and the backward one. Their widths are padded, as `nn/packing.py`
    describes, and `lstm_width` is that of one direction without the padding.
    """

    cdef int layers, width  # the width of one direction, with padding
    cdef int gate_stride, sum_stride  # with room for what the LSTM's step touches past the end
    cdef tuple matrices
    cdef void *inputs[MOST_LAYERS][2]  # the same matrices, for use without the GIL
    cdef void *recurrent[MOST_LAYERS][2]
    cdef Matrix leaf
    cdef const int16_t[::1] zeros

    cdef uint8_t *sums  # for each token, the sum of the layers' outputs so far
    cdef int16_t *totals  # the same sums in fixed point
    cdef int16_t *input_gates
    cdef int16_t *recurrent_gates
    cdef int16_t *cells
    cdef uint8_t *hidden
    cdef Buffer sum_buffer, total_buffer, input_buffer, recurrent_buffer, cell_buffer, hidden_buffer

    def __init__(
        self, WordWeights words not None, inputs, recurrent, Matrix leaf not None, int lstm_width
    ):
        cdef int layer, way
        self.layers, self.leaf, self.width = len(recurrent), leaf, leaf.inputs // 2
        if not len(inputs) + 1 == self.layers <= MOST_LAYERS or lstm_width > self.width:
            raise ValueError("the layers do not fit each other")
        super().__init__(
            words, leaf.outputs, 2 * lstm_width, BYTE_UNIT(LSTM_TO_BYTE // self.layers)
        )
        self.matrices = tuple(map(tuple, inputs)), tuple(map(tuple, recurrent))
        for layer in range(self.layers):
            for way in range(2):
                self.recurrent[layer][way] = <void *><Matrix?>recurrent[layer][way]
                if layer:
                    self.inputs[layer][way] = <void *><Matrix?>inputs[layer - 1][way]
        self.gate_stride = padded(2 * self.width + padded(self.width))
        self.sum_stride = padded(self.width + padded(self.width))
        self.zeros = np.zeros(max(self.gate_stride, self.leaf_width), np.int16)
        self.sum_buffer, self.total_buffer, self.input_buffer = Buffer(), Buffer(), Buffer()
        self.recurrent_buffer, self.cell_buffer, self.hidden_buffer = Buffer(), Buffer(), Buffer()

    cdef int encode(self, const Group *group) except -1 nogil:
        self.reserve_leaves(group)
        self.lstm(group)
        self.leaf_layer(group)
        return 0

    cdef void copy_state(
        self, const Group *group, int sentence, int word, uint8_t *out
    ) noexcept nogil:
        cdef const uint8_t *row = self.sums + <size_t>self.sum_stride * (
            group.bounds[sentence] + word
        )
        cdef int half = self.state_width // 2
        memcpy(out, row, half)
        memcpy(out + half, row + self.width, half)

    cdef int lstm(self, const Group *group) except -1 nogil:
        cdef size_t width = padded(self.width), tokens = group.bounds[group.count]
        cdef size_t size = tokens * self.sum_stride
        cdef size_t gates = max(self.gate_stride, self.leaf_width)
        cdef uint8_t *both = <uint8_t *>self.sum_buffer.reserve(2 * size)
        cdef int layer
        self.totals = <int16_t *>self.total_buffer.reserve(2 * tokens * 2 * width)
        self.input_gates = <int16_t *>self.input_buffer.reserve(2 * ROWS * gates)
        self.recurrent_gates = <int16_t *>self.recurrent_buffer.reserve(2 * ROWS * gates)
        self.cells = <int16_t *>self.cell_buffer.reserve(2 * ROWS * width)
        self.hidden = <uint8_t *>self.hidden_buffer.reserve(ROWS * width)
        for layer in range(self.layers):
            # Forward first, as it may write into the start of the other half.
            self.direction(group, layer, False, both + layer % 2 * size)
            self.direction(group, layer, True, both + layer % 2 * size)
            self.sums = both + layer % 2 * size
        return 0

    cdef int input_share(
        self, const Group *group, int layer, bint reverse, int step
    ) noexcept nogil:
        """An upper layer's product of its input, for as many steps as fit. Returns the next."""
        cdef const uint8_t *x[ROWS]
        cdef void *y[ROWS]
        cdef int active = active_at(group, step), count = 0, s
        while active and count + active <= ROWS:
            for s in range(active):
                x[count] = self.sums + token_at(group, s, step, reverse) * self.sum_stride
                y[count] = self.input_gates + count * self.gate_stride
                count += 1
            step += 1
            active = active_at(group, step)
        (<Matrix>self.inputs[layer][reverse]).bytes_to_fixed(
            x, BYTE_UNIT(LSTM_TO_BYTE // layer), y, count
        )
        return step

    cdef void direction(
        self, const Group *group, int layer, bint reverse, uint8_t *out
    ) noexcept nogil:
        """Add one direction's outputs to its half of `totals`, and write that half to `out`."""
        cdef const uint8_t *x[ROWS]
        cdef void *y[ROWS]
        cdef const int16_t *zeros = &self.zeros[0]
        cdef const int16_t *shares = NULL
        cdef int width = self.width, room = padded(width), stride = self.gate_stride
        cdef int scale = LSTM_TO_BYTE // (layer + 1), shared_until = 0, step, active, s, token
        cdef LstmStep row
        memset(self.cells, 0, group.count * room * sizeof(int16_t))
        for s in range(group.count):
            x[s], y[s] = self.hidden + s * room, self.recurrent_gates + s * stride
        for step in range(group.bounds[1]):
            active = active_at(group, step)
            if layer and step == shared_until:
                shared_until = self.input_share(group, layer, reverse, step)
                shares = self.input_gates
            if step:
                (<Matrix>self.recurrent[layer][reverse]).bytes_to_fixed(
                    x, BYTE_UNIT(LSTM_TO_BYTE), y, active
                )
            for s in range(active):
                token = token_at(group, s, step, reverse)
                row.sum = self.totals + (2 * token + reverse) * room
                row.sum_bytes = out + token * self.sum_stride + reverse * width
                if layer:
                    row.input, row.below = shares, row.sum
                    shares += stride
                else:
                    row.input, row.below = self.words[token] + reverse * 3 * width, zeros
                    if step + 1 < group.bounds[s + 1] - group.bounds[s]:
                        token = token_at(group, s, step + 1, reverse)
                        prefetch_bytes(self.words[token] + reverse * 3 * width, 6 * width)
                row.recurrent = <const int16_t *>y[s] if step else zeros
                row.cell, row.hidden = self.cells + s * room, self.hidden + s * room
                self.k.fixed_lstm_step(&row, scale, width)

    cdef void leaf_layer(self, const Group *group) noexcept nogil:
        cdef const uint8_t *x[ROWS]
        cdef void *y[ROWS]
        cdef const void *parts[4]
        cdef int width = self.leaf_width, tokens = group.bounds[group.count]
        cdef int first = 0, s = 0, count, i
        parts[1] = parts[2] = parts[3] = &self.zeros[0]
        while first < tokens:
            count = min(ROWS, tokens - first)
            for i in range(count):
                x[i] = self.sums + (first + i) * self.sum_stride
                y[i] = self.input_gates + i * width
            self.leaf.bytes_to_fixed(x, self.state_unit, y, count)
            for i in range(count):
                s += first + i == group.bounds[s + 1]
                parts[0] = y[i]
                self.k.fixed_compose(
                    parts, self.leaves + (first + i + s + 1) * width, width
                )
            first += count
