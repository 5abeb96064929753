"""The recursive network over given binary trees: composing them, and the backward pass.

`_nodes.pxd` describes the rows of nodes.
"""

from libc.string cimport memcpy

import numpy as np

from fastrnn.kernels._kernels cimport Kernels, kernels
from fastrnn._nodes cimport END, SENTENCE, START, UP
from fastrnn.nn._products cimport Matrix


def link(int[:, ::1] nodes):
    """Fill in UP from START and END."""
    cdef Py_ssize_t row
    cdef int right
    with nogil:
        nodes[:, UP] = 0
        for row in range(nodes.shape[0]):
            if nodes[row, END] - nodes[row, START] > 1:
                right = 2 * (nodes[row + 1, END] - nodes[row + 1, START])
                nodes[row + 1, UP], nodes[row + right, UP] = 1, right


cdef class Composition:
    """Equation 6 of Billingsley and Curran (2012) up some trees, one product for each height.

    `vectors` has a row for each node. `children` has [left | right] for each parent, lowest first.
    Both lie in the Workspace `space`.
    """

    cdef readonly object vectors, children
    cdef const int[:, ::1] nodes
    cdef const int[::1] bounds
    cdef Py_ssize_t[::1] order, levels

    def __init__(
        self, Matrix weights not None, const int[:, ::1] nodes, const int[::1] bounds,
        const float[:, ::1] leaves, const float[:, ::1] before, const float[:, ::1] after,
        space,
    ):
        cdef const Kernels *k = kernels()
        cdef int width = weights.outputs
        cdef size_t size = width * sizeof(float)
        cdef Py_ssize_t level, i, row, first, last
        self.nodes, self.bounds = nodes, bounds
        self.sort_by_height()
        cdef Py_ssize_t words = self.levels[0], parents = nodes.shape[0] - words
        self.vectors = space.take(nodes.shape[0], width)
        self.children = space.take(parents, 2 * width)
        cdef float[:, ::1] vectors = self.vectors, children = self.children
        cdef float[:, ::1] sums = space.take(parents, width)
        with nogil:
            for i in range(words):
                memcpy(&vectors[self.order[i], 0], &leaves[self.word(self.order[i]), 0], size)
            for level in range(self.levels.shape[0] - 1):
                first, last = self.levels[level] - words, self.levels[level + 1] - words
                for i in range(first, last):
                    row = self.order[words + i]
                    memcpy(&children[i, 0], &vectors[row + 1, 0], size)
                    memcpy(&children[i, width], &vectors[self.right(row), 0], size)
                    memcpy(&sums[i, 0], &before[self.boundary(row, START), 0], size)
                    k.add_scaled(&sums[i, 0], &after[self.boundary(row, END), 0], 1, width)
                weights.apply(
                    &children[first, 0], 2 * width, last - first, &sums[first, 0], width, True
                )
                k.tanh(&sums[first, 0], (last - first) * width)
                for i in range(first, last):
                    memcpy(&vectors[self.order[words + i], 0], &sums[i, 0], size)

    cdef int sort_by_height(self) except -1:
        result = np.zeros(self.nodes.shape[0], np.int16)
        cdef short[::1] heights = result
        cdef Py_ssize_t row, parent
        for row in reversed(range(self.nodes.shape[0])):
            parent = row - self.nodes[row, UP]
            if parent != row:
                heights[parent] = max(heights[parent], heights[row] + 1)
        self.order = np.argsort(result, kind="stable")
        self.levels = np.bincount(result).cumsum()
        return 0

    cdef inline Py_ssize_t right(self, Py_ssize_t row) noexcept nogil:
        return row + 2 * (self.nodes[row + 1, END] - self.nodes[row + 1, START])

    cdef inline Py_ssize_t word(self, Py_ssize_t row) noexcept nogil:
        return self.bounds[self.nodes[row, SENTENCE]] + self.nodes[row, START]

    cdef inline Py_ssize_t boundary(self, Py_ssize_t row, int side) noexcept nogil:
        cdef int sentence = self.nodes[row, SENTENCE]
        return self.bounds[sentence] + sentence + self.nodes[row, side]

    def backward(
        self, Matrix transposed not None, float[:, ::1] d_vectors, float[:, ::1] d_leaves,
        float[:, ::1] d_before, float[:, ::1] d_after, space,
    ):
        """Add the gradients of the inputs, using up `d_vectors`.

        Returns the gradient of each parent's sum: that of the weights is children^T times it.
        """
        cdef const Kernels *k = kernels()
        cdef int width = transposed.inputs
        cdef Py_ssize_t words = self.levels[0], level, i, row, first, last
        cdef const float[:, ::1] vectors = self.vectors
        result = space.take(len(self.children), width)
        cdef float[:, ::1] d_sums = result, d_children = space.take(*self.children.shape)
        with nogil:
            for level in reversed(range(self.levels.shape[0] - 1)):
                first, last = self.levels[level] - words, self.levels[level + 1] - words
                for i in range(first, last):
                    row = self.order[words + i]
                    memcpy(&d_sums[i, 0], &d_vectors[row, 0], width * sizeof(float))
                    k.tanh_backward(&d_sums[i, 0], &vectors[row, 0], width)
                    k.add_scaled(&d_before[self.boundary(row, START), 0], &d_sums[i, 0], 1, width)
                    k.add_scaled(&d_after[self.boundary(row, END), 0], &d_sums[i, 0], 1, width)
                transposed.apply(
                    &d_sums[first, 0], width, last - first, &d_children[0, 0], 2 * width, False
                )
                for i in range(last - first):
                    row = self.order[words + first + i]
                    k.add_scaled(&d_vectors[row + 1, 0], &d_children[i, 0], 1, width)
                    k.add_scaled(&d_vectors[self.right(row), 0], &d_children[i, width], 1, width)
            for i in range(words):
                row = self.order[i]
                k.add_scaled(&d_leaves[self.word(row), 0], &d_vectors[row, 0], 1, width)
        return result
