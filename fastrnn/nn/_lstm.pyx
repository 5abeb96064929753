"""One direction of an LSTM layer, over sentences that lie end to end, longest first.

The sentences advance together, so a step is one product. Gates are (forget, output, candidate).
"""

from libc.string cimport memcpy, memset

import numpy as np

from fastrnn.base._checks cimport check_shapes
from fastrnn.kernels._kernels cimport Kernels, kernels, prefetch
from fastrnn.nn._products cimport Matrix


cdef int check_sorted(const int[::1] bounds, Py_ssize_t tokens) except -1:
    cdef Py_ssize_t s, longest = tokens
    check_shapes(bounds.shape[0] > 1 and bounds[0] == 0 and bounds[bounds.shape[0] - 1] == tokens)
    for s in range(bounds.shape[0] - 1):
        check_shapes(0 < bounds[s + 1] - bounds[s] <= longest)
        longest = bounds[s + 1] - bounds[s]
    return 0


cdef inline int token_at(const int *bounds, int step, bint reverse) noexcept nogil:
    return bounds[1] - 1 - step if reverse else bounds[0] + step


def forward(
    Matrix recurrent not None, float[:, :] gates, const int[::1] bounds, bint reverse,
    float[:, :] out, float[:, :] cells,
):
    """Each array has a row for each token.

    `gates` arrives as the input's share, and is left activated, as `backward` needs it.
    """
    cdef const Kernels *k = kernels()
    cdef int width = recurrent.inputs, active = bounds.shape[0] - 1, step, s, token, following
    check_sorted(bounds, out.shape[0])
    check_shapes(gates.shape[1] == recurrent.outputs == 3 * width)
    check_shapes(gates.shape[0] == cells.shape[0] == out.shape[0])
    check_shapes(out.shape[1] == cells.shape[1] == width)
    cdef float[:, ::1] hidden = np.zeros((active, width), np.float32)
    cdef float[:, ::1] cell = np.zeros((active, width), np.float32)
    cdef float[:, ::1] step_gates = np.zeros((active, 3 * width), np.float32)
    with nogil:
        for step in range(bounds[1]):
            while bounds[active] - bounds[active - 1] <= step:
                active -= 1
            if step:
                recurrent.apply(&hidden[0, 0], width, active, &step_gates[0, 0], 3 * width, False)
            for s in range(active):
                token = token_at(&bounds[s], step, reverse)
                if step + 1 < bounds[s + 1] - bounds[s]:
                    following = token_at(&bounds[s], step + 1, reverse)
                    prefetch(&gates[following, 0], 3 * width)
                    prefetch(&out[following, 0], width)
                    prefetch(&cells[following, 0], width)
                k.lstm_step(&gates[token, 0], &step_gates[s, 0], &cell[s, 0], &hidden[s, 0], width)
                memcpy(&out[token, 0], &hidden[s, 0], width * sizeof(float))
                memcpy(&cells[token, 0], &cell[s, 0], width * sizeof(float))


def backward(
    Matrix transposed not None,
    float[:, :] gates,
    const int[::1] bounds,
    bint reverse,
    const float[:, :] out,
    float[:, :] cells,
    const float[:, :] d_out,
):
    """The backward pass of `forward`, with the transpose of its matrix.

    `gates` becomes its own gradient and `cells` becomes each step's previous output, so the
    gradient of the recurrent matrix is cells^T gates.
    """
    cdef const Kernels *k = kernels()
    cdef int width = transposed.outputs, sentences = bounds.shape[0] - 1, active = 0
    cdef int step, s, token, previous, earlier
    check_sorted(bounds, out.shape[0])
    check_shapes(gates.shape[0] == cells.shape[0] == d_out.shape[0] == out.shape[0])
    check_shapes(gates.shape[1] == 3 * width and cells.shape[1] == d_out.shape[1] == width)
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
                if step:
                    prefetch(&gates[previous, 0], 3 * width)
                    prefetch(&d_out[previous, 0], width)
                if step > 1:
                    earlier = token_at(&bounds[s], step - 2, reverse)
                    prefetch(&cells[earlier, 0], width)
                    prefetch(&out[earlier, 0], width)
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
