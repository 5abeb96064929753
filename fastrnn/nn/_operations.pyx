"""Look-ups, tanh, dropout and softmax, forward and backward, and Adam. Arrays change in place."""

from libc.math cimport logf

import numpy as np

from fastrnn.base._checks cimport check_shapes
from fastrnn.kernels._kernels cimport AdamStep, Kernels, kernels, prefetch


cdef enum:
    AHEAD = 4  # a large table's rows are fetched so many look-ups early


cdef int check_ids(const int[:, :] ids, Py_ssize_t rows) except -1:
    cdef Py_ssize_t i, j
    for i in range(ids.shape[0]):
        for j in range(ids.shape[1]):
            if not -1 <= ids[i, j] < rows:
                raise IndexError(f"row {ids[i, j]} of a table of {rows}")
    return 0


def add_rows(const float[:, ::1] table, const int[:, :] ids, float[:, ::1] out):
    """out[i] += table[j] for each j in ids[i] but -1."""
    cdef const Kernels *k = kernels()
    cdef Py_ssize_t i, j
    check_shapes(out.shape[0] == ids.shape[0] and out.shape[1] == table.shape[1])
    check_ids(ids, table.shape[0])
    with nogil:
        for i in range(ids.shape[0]):
            for j in range(ids.shape[1]):
                if i + AHEAD < ids.shape[0] and ids[i + AHEAD, j] >= 0:
                    prefetch(&table[ids[i + AHEAD, j], 0], table.shape[1])
                if ids[i, j] >= 0:
                    k.add_scaled(&out[i, 0], &table[ids[i, j], 0], 1, table.shape[1])


def scatter_rows(float[:, ::1] table, const int[:, :] ids, const float[:, ::1] values):
    """table[j] += values[i] for each j in ids[i] but -1: the backward pass of a look-up."""
    cdef const Kernels *k = kernels()
    cdef Py_ssize_t i, j
    check_shapes(values.shape[0] == ids.shape[0] and values.shape[1] == table.shape[1])
    check_ids(ids, table.shape[0])
    with nogil:
        for i in range(ids.shape[0]):
            for j in range(ids.shape[1]):
                if ids[i, j] >= 0:
                    k.add_scaled(&table[ids[i, j], 0], &values[i, 0], 1, table.shape[1])


def tanh(float[:, ::1] x):
    """x = tanh(x), to within 5e-5."""
    cdef const Kernels *k = kernels()
    with nogil:
        k.tanh(&x[0, 0], x.shape[0] * x.shape[1])


def tanh_backward(float[:, ::1] gradient, const float[:, ::1] y):
    """Turn the gradient of y = tanh(x) into that of x."""
    cdef const Kernels *k = kernels()
    check_shapes(gradient.shape[0] == y.shape[0] and gradient.shape[1] == y.shape[1])
    with nogil:
        k.tanh_backward(&gradient[0, 0], &y[0, 0], y.shape[0] * y.shape[1])


def dropout(float[:, ::1] x, float rate, unsigned int seed):
    """Zero a share of x and scale up the rest. The same seed drops the same places."""
    cdef const Kernels *k = kernels()
    if rate > 0:
        with nogil:
            k.dropout(&x[0, 0], x.shape[0] * x.shape[1], rate, seed)


def argmax(const float[:, ::1] scores):
    """The first place of each row's largest score."""
    cdef const Kernels *k = kernels()
    result = np.empty(scores.shape[0], np.intc)
    cdef int[::1] places = result
    cdef Py_ssize_t i
    check_shapes(scores.shape[1] > 0)
    with nogil:
        for i in range(scores.shape[0]):
            places[i] = k.argmax(&scores[i, 0], scores.shape[1])
    return result


def cross_entropy(float[:, ::1] scores, const int[:] gold):
    """The summed softmax loss. `scores` becomes its gradient."""
    cdef const Kernels *k = kernels()
    cdef Py_ssize_t i
    cdef double loss = 0
    check_shapes(gold.shape[0] == scores.shape[0])
    for i in range(gold.shape[0]):
        check_shapes(0 <= gold[i] < scores.shape[1])
    with nogil:
        for i in range(scores.shape[0]):
            k.softmax(&scores[i, 0], scores.shape[1])
            loss -= logf(scores[i, gold[i]])
            scores[i, gold[i]] -= 1
    return loss


def adam(
    float[:, ::1] weights,
    float[:, ::1] mean,
    float[:, ::1] square,
    const float[:, ::1] gradient,
    const int[::1] rows,
    AdamStep step,
):
    """One Adam update. Gradient row i belongs to weight row `rows[i]`, or to row i without them."""
    cdef const Kernels *k = kernels()
    cdef Py_ssize_t i, row
    cdef bint sparse = rows is not None
    check_shapes(gradient.shape[0] == (rows.shape[0] if sparse else weights.shape[0]))
    check_shapes(weights.shape[0] == mean.shape[0] == square.shape[0])
    check_shapes(weights.shape[1] == mean.shape[1] == square.shape[1] == gradient.shape[1])
    with nogil:
        for i in range(gradient.shape[0]):
            row = rows[i] if sparse else i
            k.adam(
                &weights[row, 0], &mean[row, 0], &square[row, 0], &gradient[i, 0],
                weights.shape[1], &step,
            )
