"""The chart's arithmetic: from children to a parent, and from a parent to its score.

A parent is the tanh of four parts: W1 left, W2 right, W3 before and W4 after. Parts and vectors are
floats or, when the products are in int8, fixed point and bytes, which kernels.h describes. A part
takes `part_bytes`, and a vector `vector_bytes`.
"""

from libc.stdint cimport uint8_t
from libc.string cimport memcpy

import numpy as np

from fastrnn.kernels._kernels cimport (
    BYTE_UNIT, BYTE_ZERO, TANH_TO_BYTE, TANH_UNITS, Row, kernels, padded,
)


cdef class Scorer:
    """How a parent p is scored: `weight` f(R p), plus `rbm_weight` f(the RBM's log odds).

    f is the sigmoid of equation 8 with `squash`, and otherwise the identity. `matrices` is W1
    to W4. `rbm` gives the hidden units' input when s = 0, and `shift` is what s = 1 adds.
    It is read-only and thread-safe: each brings `work_bytes` of its own to work in.
    """

    def __init__(
        self, matrices, weights, *, squash, weight=1, Matrix rbm=None, shift=None, rbm_bias=0,
        rbm_weight=0,
    ):
        cdef Matrix left, right, before, after
        left, right, before, after = self.matrices = tuple(matrices)
        if {left.inputs, right.inputs, *[x.outputs for x in self.matrices]} != {len(weights)} or (
            rbm is not None and (rbm.inputs, rbm.outputs) != (len(weights), len(shift))
        ):
            raise ValueError("the weights do not fit each other")
        self.matrix[:] = [<void *>left, <void *>right, <void *>before, <void *>after]
        self.weights, self.squash, self.weight = weights, squash, weight
        self.rbm, self.shift, self.rbm_bias, self.rbm_weight = rbm, shift, rbm_bias, rbm_weight
        self.k, self.width, self.fixed = kernels(), left.inputs, left.int8 != NULL
        self.vector_bytes = self.part_bytes = self.width * sizeof(float)
        if self.fixed:
            sizes = np.abs(weights, dtype=float)
            # Each weight fits in 16 bits, and any sum of products in 32.
            unit = max(sizes.max() / 2**14, sizes.sum() * TANH_UNITS / 2**30, 1e-30)
            whole = np.zeros(padded(self.width), np.int16)
            whole[:self.width] = np.rint(weights / unit)
            self.fixed_weights, self.fixed_scale = whole, unit / TANH_UNITS
            self.vector_bytes, self.part_bytes = len(whole), whole.nbytes
        self.work_bytes = BLOCK * (self.vector_bytes + (rbm.outputs if rbm else 0) * sizeof(float))

    cdef int project(self, int kind, const void **vectors, void **parts, int count) except -1 nogil:
        """The part of this kind for each of up to BLOCK vectors."""
        cdef Row rows[BLOCK]
        cdef int i
        if self.fixed:
            (<Matrix>self.matrix[kind]).bytes_to_fixed(
                <const uint8_t **>vectors, BYTE_UNIT(TANH_TO_BYTE), parts, count
            )
            return 0
        for i in range(count):
            rows[i] = Row(
                <const float *>vectors[i], NULL, (<Matrix>self.matrix[kind]).bias, <float *>parts[i]
            )
        return (<Matrix>self.matrix[kind]).apply_rows(rows, count, self.width)

    cdef void compose(self, const void **parts, void *parent) noexcept nogil:
        if self.fixed:
            self.k.fixed_compose(parts, <uint8_t *>parent, self.vector_bytes)
        else:
            self.k.compose(parts, <float *>parent, self.width)

    cdef int score(self, const void **parts, int count, float *scores, char *work) except -1 nogil:
        """The scores of up to BLOCK parents, from four parts each."""
        cdef float *hidden = <float *>(work + BLOCK * self.vector_bytes)
        cdef const uint8_t *parents[BLOCK]
        cdef void *targets[BLOCK]
        cdef int i
        if self.fixed:
            self.k.fixed_scores(
                parts, count, &self.fixed_weights[0], self.fixed_scale, self.vector_bytes, scores
            )
        else:
            self.k.compose_scores(parts, count, &self.weights[0], self.width, scores)
        if self.rbm is not None:
            for i in range(count):
                self.compose(parts + 4 * i, work + i * self.vector_bytes)
                parents[i] = <uint8_t *>work + i * self.vector_bytes
                targets[i] = hidden + i * self.rbm.outputs
            if self.fixed:
                self.rbm.bytes_to_floats(parents, BYTE_UNIT(TANH_TO_BYTE), targets, count)
            else:
                self.rbm.apply(<float *>work, self.width, count, hidden, self.rbm.outputs, False)
        self.finish(scores, hidden, count)
        return 0

    cdef void squashed(self, float *x, int count) noexcept nogil:
        if self.squash:
            self.k.sigmoid(x, count)

    cdef void finish(self, float *scores, const float *hidden, int count) noexcept nogil:
        """Turn up to BLOCK values of R p into scores. `hidden` is the input of an RBM's units."""
        cdef float odds[BLOCK]
        cdef int i, units
        self.squashed(scores, count)
        if self.rbm is not None:
            units = self.rbm.outputs
            for i in range(count):
                odds[i] = self.rbm_bias + self.k.softplus_gain(
                    hidden + i * units, &self.shift[0], units
                )
            self.squashed(odds, count)
            for i in range(count):
                scores[i] = self.weight * scores[i] + self.rbm_weight * odds[i]

    cdef void from_floats(self, void *vector, const float *x) noexcept nogil:
        if self.fixed:
            self.k.to_bytes(<uint8_t *>vector, x, self.width, BYTE_UNIT(TANH_TO_BYTE))
        else:
            memcpy(vector, x, self.vector_bytes)

    cdef void to_floats(self, float *x, const void *vector) noexcept nogil:
        cdef int i
        if self.fixed:
            for i in range(self.width):
                x[i] = ((<const uint8_t *>vector)[i] - BYTE_ZERO) * BYTE_UNIT(TANH_TO_BYTE)
        else:
            memcpy(x, vector, self.vector_bytes)

    cdef object context_parts(self, int kind, inputs):
        """W3 v or W4 v for each row of floats: uint8, of shape (rows, part_bytes)."""
        result = self.matrices[kind](inputs)
        if not self.fixed:
            return result.view(np.uint8)
        cdef const float[:, ::1] products = result
        result = np.empty((len(inputs), self.part_bytes), np.uint8)
        cdef uint8_t[:, ::1] parts = result
        cdef Py_ssize_t row
        with nogil:
            for row in range(parts.shape[0]):
                self.k.to_fixed(<int16_t *>&parts[row, 0], &products[row, 0], self.width)
        return result

    def __call__(self, const float[:, ::1] parents):
        """The score that the chart gives each of these parent vectors."""
        cdef int i, count = parents.shape[0]
        if parents.shape[1] != self.width:
            raise ValueError("the vectors do not fit the scorer")
        result = np.empty(count, np.float32)
        cdef float[::1] scores = result
        cdef const float[:, ::1] hidden = parents
        if self.rbm is not None:
            hidden = self.rbm(parents)
        for i in range(count):
            scores[i] = self.k.dot(&parents[i, 0], &self.weights[0], self.width)
        for i in range(0, count, BLOCK):
            self.finish(&scores[i], &hidden[i, 0], min(BLOCK, count - i))
        return result
