"""The SSN's recurrent layer and softmax (Henderson 2004, section 3), with their gradients."""

from libc.math cimport INFINITY

import numpy as np

from fastrnn.kernels._kernels cimport Kernels, kernels
from fastrnn.nn._products cimport Matrix


cdef class Links:
    """A recurrent layer in which each step sums the messages of some earlier steps.

    `links[i, j]` is the step that step i reads through matrix j, or -1. `levels` has the bounds of
    steps that can be computed together, because each links only to earlier levels. A message is a
    step's vector times a matrix. It is computed once, and only if some step reads it.
    """

    cdef readonly object sources  # shape (messages,): each one's step, sorted by matrix
    cdef readonly object bounds  # shape (matrices, levels + 1): where each level's messages start
    cdef const int[::1] levels
    cdef int[:, ::1] reads  # shape (steps, matrices): the message that each link reads, or -1
    cdef int widest

    def __init__(self, const int[:, :] links, const int[::1] levels):
        cdef int steps = links.shape[0], count = links.shape[1], size = 0, level, i, j
        require(levels.shape[0] > 0 and levels[0] == 0 and levels[levels.shape[0] - 1] == steps)
        cdef int[:, ::1] messages = np.zeros((count, steps), np.intc)
        for level in range(levels.shape[0] - 1):
            require(levels[level] < levels[level + 1] <= steps)
            self.widest = max(self.widest, levels[level + 1] - levels[level])
            for i in range(levels[level], levels[level + 1]):
                for j in range(count):
                    require(-1 <= links[i, j] < levels[level])
                    if links[i, j] >= 0:
                        messages[j, links[i, j]] = True
        self.sources = np.nonzero(messages)[1].astype(np.intc)
        self.bounds = np.empty((count, levels.shape[0]), np.intc)
        cdef int[:, ::1] bounds = self.bounds
        for j in range(count):
            bounds[j, 0] = size
            for level in range(levels.shape[0] - 1):
                for i in range(levels[level], levels[level + 1]):
                    messages[j, i], size = size, size + messages[j, i]
                bounds[j, level + 1] = size
        self.levels, self.reads = np.array(levels), np.empty((steps, count), np.intc)
        for i in range(steps):
            for j in range(count):
                self.reads[i, j] = messages[j, links[i, j]] if links[i, j] >= 0 else -1

    cdef size_t[::1] addresses(self, tuple matrices, const float[:, ::1] vectors):
        """Check the matrices, and return their addresses for a loop without the GIL."""
        cdef Matrix matrix
        require(len(matrices) == self.reads.shape[1] and vectors.shape[0] == self.reads.shape[0])
        for matrix in matrices:
            require(matrix is not None and matrix.inputs == matrix.outputs == vectors.shape[1])
        return np.array([<size_t><void *>matrix for matrix in matrices], np.uintp)

    def forward(self, tuple matrices, float[:, ::1] vectors):
        """vectors[i] = tanh(vectors[i] + the sum over j of vectors[links[i, j]] matrices[j])."""
        cdef const Kernels *k = kernels()
        cdef size_t[::1] weights = self.addresses(matrices, vectors)
        cdef const int[::1] sources = self.sources
        cdef const int[:, ::1] bounds = self.bounds
        cdef int width = vectors.shape[1], level, first, rows, i, j
        cdef float[:, ::1] messages = np.empty((sources.shape[0], width), np.float32)
        cdef float[:, ::1] senders = np.empty((self.widest, width), np.float32)
        with nogil:
            for level in range(self.levels.shape[0] - 1):
                for i in range(self.levels[level], self.levels[level + 1]):
                    for j in range(weights.shape[0]):
                        if self.reads[i, j] >= 0:
                            k.add_scaled(&vectors[i, 0], &messages[self.reads[i, j], 0], 1, width)
                    k.tanh(&vectors[i, 0], width)
                for j in range(weights.shape[0]):
                    first, rows = bounds[j, level], bounds[j, level + 1] - bounds[j, level]
                    for i in range(rows):
                        copy_row(&senders[i, 0], &vectors[0, 0], sources[first + i], width)
                    if rows:
                        (<Matrix><void *>weights[j]).apply(
                            &senders[0, 0], width, rows, &messages[first, 0], width, False
                        )

    def backward(self, tuple transposed, const float[:, ::1] vectors, float[:, ::1] gradient):
        """Turn the gradient of `forward`'s vectors into that of the sums under each tanh.

        Returns the gradient of the messages, shape (messages, width).
        """
        cdef const Kernels *k = kernels()
        cdef size_t[::1] weights = self.addresses(transposed, vectors)
        cdef const int[::1] sources = self.sources
        cdef const int[:, ::1] bounds = self.bounds
        cdef int width = vectors.shape[1], level, first, rows, i, j
        require(gradient.shape[0] == vectors.shape[0] and gradient.shape[1] == width)
        result = np.zeros((sources.shape[0], width), np.float32)
        cdef float[:, ::1] messages = result, senders = np.empty((self.widest, width), np.float32)
        with nogil:
            for level in reversed(range(self.levels.shape[0] - 1)):
                for j in range(weights.shape[0]):
                    first, rows = bounds[j, level], bounds[j, level + 1] - bounds[j, level]
                    if rows:
                        (<Matrix><void *>weights[j]).apply(
                            &messages[first, 0], width, rows, &senders[0, 0], width, False
                        )
                    for i in range(rows):
                        k.add_scaled(&gradient[sources[first + i], 0], &senders[i, 0], 1, width)
                for i in range(self.levels[level], self.levels[level + 1]):
                    k.tanh_backward(&gradient[i, 0], &vectors[i, 0], width)
                    for j in range(weights.shape[0]):
                        if self.reads[i, j] >= 0:
                            k.add_scaled(&messages[self.reads[i, j], 0], &gradient[i, 0], 1, width)
        return result


cdef class Softmax:
    """A softmax over the columns `first` to `last` of `logits`, which it overwrites.

    `scores[i]` is the log-probability that row `rows[i]` chooses its option `options[i]`.
    """

    cdef readonly object scores
    cdef float[:, ::1] logits
    cdef const int[:] rows, options
    cdef int first, size

    def __init__(
        self, float[:, ::1] logits, int first, int last, const int[:] rows, const int[:] options
    ):
        cdef const Kernels *k = kernels()
        cdef Py_ssize_t i
        require(0 <= first < last <= logits.shape[1] and rows.shape[0] == options.shape[0])
        self.logits, self.rows, self.options = logits, rows, options
        self.first, self.size = first, last - first
        self.scores = np.empty(rows.shape[0], np.float32)
        cdef float[::1] scores = self.scores
        cdef float[::1] normalisers = np.full(logits.shape[0], INFINITY, np.float32)
        for i in range(rows.shape[0]):
            require(0 <= rows[i] < logits.shape[0] and 0 <= options[i] < self.size)
            scores[i] = logits[rows[i], first + options[i]]
        with nogil:
            for i in range(rows.shape[0]):
                if normalisers[rows[i]] == INFINITY:
                    normalisers[rows[i]] = k.softmax(&logits[rows[i], first], self.size)
                scores[i] -= normalisers[rows[i]]

    def backward(self, const float[:] d_scores):
        """Overwrite the same columns of `logits` with their gradient."""
        cdef Py_ssize_t i, j
        cdef float *row
        cdef float total
        require(d_scores.shape[0] == self.rows.shape[0])
        cdef float[::1] totals = np.zeros(self.logits.shape[0], np.float32)
        with nogil:
            for i in range(d_scores.shape[0]):
                totals[self.rows[i]] -= d_scores[i]
            for i in range(totals.shape[0]):
                row, total = &self.logits[i, self.first], totals[i]
                for j in range(self.size):
                    row[j] *= total
            for i in range(d_scores.shape[0]):
                self.logits[self.rows[i], self.first + self.options[i]] += d_scores[i]
