"""The layers of the networks, forward and backward, and Adam. Arrays are changed in place."""

from libc.math cimport logf
from libc.string cimport memcpy, memset

import numpy as np

from fastrnn._kernels cimport AdamStep, Kernels, kernels
from fastrnn._products cimport Matrix


cdef int require(bint condition) except -1:
    if not condition:
        raise ValueError("the arrays do not fit each other")
    return 0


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
    require(out.shape[0] == ids.shape[0] and out.shape[1] == table.shape[1])
    check_ids(ids, table.shape[0])
    with nogil:
        for i in range(ids.shape[0]):
            for j in range(ids.shape[1]):
                if ids[i, j] >= 0:
                    k.add_scaled(&out[i, 0], &table[ids[i, j], 0], 1, table.shape[1])


def scatter_rows(float[:, ::1] table, const int[:, :] ids, const float[:, ::1] values):
    """table[j] += values[i] for each j in ids[i] but -1: the backward pass of a look-up."""
    cdef const Kernels *k = kernels()
    cdef Py_ssize_t i, j
    require(values.shape[0] == ids.shape[0] and values.shape[1] == table.shape[1])
    check_ids(ids, table.shape[0])
    with nogil:
        for i in range(ids.shape[0]):
            for j in range(ids.shape[1]):
                if ids[i, j] >= 0:
                    k.add_scaled(&table[ids[i, j], 0], &values[i, 0], 1, table.shape[1])


def tanh(float[:, ::1] x):
    """x = tanh(x), to within 1e-4."""
    cdef const Kernels *k = kernels()
    with nogil:
        k.tanh(&x[0, 0], x.shape[0] * x.shape[1])


def tanh_backward(float[:, ::1] gradient, const float[:, ::1] y):
    """Turn the gradient of y = tanh(x) into that of x."""
    cdef const Kernels *k = kernels()
    require(gradient.shape[0] == y.shape[0] and gradient.shape[1] == y.shape[1])
    with nogil:
        k.tanh_backward(&gradient[0, 0], &y[0, 0], y.shape[0] * y.shape[1])


def dropout(float[:, ::1] x, float rate, unsigned int seed):
    """Zero a share of x and scale up the rest. The same seed drops the same places."""
    cdef const Kernels *k = kernels()
    if rate > 0:
        with nogil:
            k.dropout(&x[0, 0], x.shape[0] * x.shape[1], rate, seed)


def cross_entropy(float[:, ::1] scores, const int[:] gold):
    """The summed softmax loss. `scores` becomes its gradient."""
    cdef const Kernels *k = kernels()
    cdef Py_ssize_t i
    cdef double loss = 0
    require(gold.shape[0] == scores.shape[0])
    for i in range(gold.shape[0]):
        require(0 <= gold[i] < scores.shape[1])
    with nogil:
        for i in range(scores.shape[0]):
            k.softmax(&scores[i, 0], scores.shape[1])
            loss -= logf(scores[i, gold[i]])
            scores[i, gold[i]] -= 1
    return loss


cdef int check_sorted(const int[::1] bounds, Py_ssize_t tokens) except -1:
    cdef Py_ssize_t s, longest = tokens
    require(bounds.shape[0] > 1 and bounds[0] == 0 and bounds[bounds.shape[0] - 1] == tokens)
    for s in range(bounds.shape[0] - 1):
        require(0 < bounds[s + 1] - bounds[s] <= longest)
        longest = bounds[s + 1] - bounds[s]
    return 0


cdef inline int token_at(const int *bounds, int step, bint reverse) noexcept nogil:
    return bounds[1] - 1 - step if reverse else bounds[0] + step


def lstm(
    Matrix recurrent not None,
    float[:, :] gates,
    const int[::1] gate_rows,
    const int[::1] bounds,
    bint reverse,
    float[:, :] out,
    float[:, :] cells=None,
):
    """One direction of an LSTM over sentences sorted longest first, one product a step.

    `gates` (rows x 3 width) is the input's share of the gates: token t's is row `gate_rows[t]`, or
    row t without them. `out` is (tokens x width). To train, pass `cells` of that shape and no
    `gate_rows`: `gates` is then left activated, as `lstm_backward` needs it.
    """
    cdef const Kernels *k = kernels()
    cdef int width = recurrent.inputs, active = bounds.shape[0] - 1, step, s, token
    cdef bint training = cells is not None, shared = gate_rows is not None
    check_sorted(bounds, out.shape[0])
    require(gates.shape[1] == recurrent.outputs == 3 * width and out.shape[1] == width)
    require((gate_rows.shape[0] if shared else gates.shape[0]) == out.shape[0])
    cdef float[:, ::1] hidden = np.zeros((active, width), np.float32)
    cdef float[:, ::1] cell = np.zeros((active, width), np.float32)
    cdef float[:, ::1] step_gates = np.zeros((active, 3 * width), np.float32)
    cdef float *input_gates
    with nogil:
        for step in range(bounds[1]):
            while bounds[active] - bounds[active - 1] <= step:
                active -= 1
            if step:
                recurrent.apply(&hidden[0, 0], width, active, &step_gates[0, 0], 3 * width, False)
            for s in range(active):
                token = token_at(&bounds[s], step, reverse)
                input_gates = &gates[gate_rows[token] if shared else token, 0]
                k.lstm_step(&step_gates[s, 0], input_gates, &cell[s, 0], &hidden[s, 0], width)
                memcpy(&out[token, 0], &hidden[s, 0], width * sizeof(float))
                if training:
                    memcpy(input_gates, &step_gates[s, 0], 3 * width * sizeof(float))
                    memcpy(&cells[token, 0], &cell[s, 0], width * sizeof(float))


def lstm_backward(
    Matrix transposed not None,
    float[:, :] gates,
    const int[::1] bounds,
    bint reverse,
    const float[:, :] out,
    float[:, :] cells,
    const float[:, :] d_out,
):
    """The backward pass of `lstm`, with the transpose of its matrix.

    `gates` becomes its own gradient and `cells` becomes each step's previous output, so the
    gradient of the recurrent matrix is cells^T gates.
    """
    cdef const Kernels *k = kernels()
    cdef int width = transposed.outputs, sentences = bounds.shape[0] - 1, active = 0
    cdef int step, s, token, previous
    check_sorted(bounds, out.shape[0])
    require(gates.shape[0] == cells.shape[0] == d_out.shape[0] == out.shape[0])
    require(gates.shape[1] == 3 * width and cells.shape[1] == d_out.shape[1] == width)
    cdef float[:, ::1] d_hidden = np.zeros((sentences, width), np.float32)
    cdef float[:, ::1] d_cell = np.zeros((sentences, width), np.float32)
    cdef float[:, ::1] d_gates = np.empty((sentences, 3 * width), np.float32)
    cdef float[::1] zeros = np.zeros(width, np.float32)
    with nogil:
        for step in reversed(range(bounds[1])):
            while active < sentences and bounds[active + 1] - bounds[active] > step:
                active += 1
            for s in range(active):
                token = token_at(&bounds[s], step, reverse)
                previous = token_at(&bounds[s], step - 1, reverse)
                k.add_scaled(&d_hidden[s, 0], &d_out[token, 0], 1, width)
                k.lstm_step_backward(
                    &gates[token, 0], &cells[token, 0], &cells[previous, 0] if step else &zeros[0],
                    &d_hidden[s, 0], &d_cell[s, 0], width,
                )
                memcpy(&d_gates[s, 0], &gates[token, 0], 3 * width * sizeof(float))
                if step:
                    memcpy(&cells[token, 0], &out[previous, 0], width * sizeof(float))
                else:
                    memset(&cells[token, 0], 0, width * sizeof(float))
            if step:
                transposed.apply(&d_gates[0, 0], 3 * width, active, &d_hidden[0, 0], width, False)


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
    require(gradient.shape[0] == (rows.shape[0] if sparse else weights.shape[0]))
    require(weights.shape[0] == mean.shape[0] == square.shape[0])
    require(weights.shape[1] == mean.shape[1] == square.shape[1] == gradient.shape[1])
    with nogil:
        for i in range(gradient.shape[0]):
            row = rows[i] if sparse else i
            k.adam(
                &weights[row, 0], &mean[row, 0], &square[row, 0], &gradient[i, 0],
                weights.shape[1], &step,
            )
