"""A classifier with one hidden layer, in int8. It takes a few rows at a time, to stay in cache."""

from libc.stdint cimport int8_t, uint8_t
from libc.string cimport memset

import numpy as np

from fastrnn.kernels._kernels cimport Kernels, kernels, prefetch
from fastrnn.nn._products cimport Matrix


cdef enum:
    TILE = 24
    MAX_TABLES = 3


cdef struct Lookup:
    const float *floats
    const int8_t *quantized  # replaces floats in a large table, whose rows are prefetched
    const float *scales
    const int *ids
    int rows, columns


def aligned(Py_ssize_t rows, Py_ssize_t columns, dtype=np.float32):
    """An empty matrix that starts at a cache line, so that no vector straddles two."""
    cdef Py_ssize_t size = rows * columns * np.dtype(dtype).itemsize
    memory = np.empty(size + 64, np.uint8)
    cdef uint8_t[::1] view = memory
    cdef Py_ssize_t first = (64 - <size_t>&view[0] % 64) % 64
    return memory[first : first + size].view(dtype).reshape(rows, columns)


def aligned_copy(table):
    """A copy of a matrix that starts at a cache line."""
    copy = aligned(*table.shape, table.dtype)
    copy[:] = table
    return copy


cdef int set_up_lookup(
    Lookup *lookup, table, const int[:, ::1] ids, Py_ssize_t total, int width
) except -1:
    cdef const float[:, ::1] floats
    cdef const int8_t[:, ::1] quantized
    cdef const float[::1] scales
    lookup[0] = Lookup(NULL, NULL, NULL, NULL, 0, ids.shape[1])
    if ids.shape[0]:
        lookup.ids = &ids[0, 0]
    if isinstance(table, tuple):
        quantized, scales = table
        lookup.quantized, lookup.scales = &quantized[0, 0], &scales[0]
        lookup.rows, columns = min(quantized.shape[0], scales.shape[0]), quantized.shape[1]
    else:
        floats = table
        lookup.floats, lookup.rows, columns = &floats[0, 0], floats.shape[0], floats.shape[1]
    if (columns, ids.shape[0]) != (width, total):
        raise ValueError("a table does not fit the matrices")
    return 0


cdef int add_lookups(
    const Kernels *k, const Lookup *lookup, Py_ssize_t first, int count, Py_ssize_t total,
    Py_ssize_t width, float *sums,
) except -1 nogil:
    cdef const int *ids = lookup.ids + first * lookup.columns
    cdef int i, j, row
    for j in range(lookup.columns):
        for i in range(count):
            if lookup.quantized and first + i + TILE < total:
                row = ids[(i + TILE) * lookup.columns + j]
                if 0 <= row < lookup.rows:
                    prefetch(<const float *>(lookup.quantized + row * width), width // 4)
                    prefetch(lookup.scales + row, 1)
            row = ids[i * lookup.columns + j]
            if row >= lookup.rows:
                with gil:
                    raise IndexError(f"row {row} of a table of {lookup.rows}")
            if row < 0:
                continue
            if lookup.quantized:
                k.add_scaled_int8(
                    sums + i * width, lookup.quantized + row * width, lookup.scales[row], width
                )
            else:
                k.add_scaled(sums + i * width, lookup.floats + row * width, 1, width)
    return 0


def classify(
    lookups, Matrix classifier not None, *, Matrix first=None, const uint8_t[:, ::1] states=None,
    float unit=0, Matrix second=None, float[:, ::1] out=None, masks=None,
    float[:, ::1] scores_out=None,
):
    """The best class for each row of a hidden layer, shape (rows,).

    Hidden row i is the tanh of a sum. For each (table, ids) in `lookups`, the sum has table[j] for
    each j in ids[i] except -1. A table is an array of floats or the result of `Model.int8_table`.
    If `first` is given, the sum also has its product with row i of `states`, whose bytes are in
    this `unit`. If `second` is given, its product with the hidden layer is written to `out`.
    `masks` is one more (table, ids), whose rows are added to the scores of the classes. Those
    scores are written to `scores_out` if it is given.
    """
    cdef const Kernels *k = kernels()
    cdef Lookup parts[MAX_TABLES]
    cdef Lookup mask
    cdef bint masked = masks is not None, keeps_scores = scores_out is not None
    cdef int tables = len(lookups), width = classifier.inputs, classes = classifier.outputs
    cdef Py_ssize_t total = len(lookups[0][1]), row = 0
    cdef int t, i, count
    if tables > MAX_TABLES or first is not None and not (
        first.int8 != NULL and (states.shape[0], first.outputs) == (total, width)
        and first.inputs <= states.shape[1] and states.shape[1] % 32 == 0
    ) or second is not None and (
        (second.inputs, out.shape[0], out.shape[1]) != (width, total, second.outputs)
    ) or keeps_scores and (scores_out.shape[0], scores_out.shape[1]) != (total, classes):
        raise ValueError("the arrays do not fit the matrices")
    for t, (table, ids) in enumerate(lookups):
        set_up_lookup(&parts[t], table, ids, total, width)
    if masked:
        set_up_lookup(&mask, masks[0], masks[1], total, classes)
    result = np.empty(total, np.intc)
    cdef int[::1] best = result
    cdef float[:, ::1] scratch = aligned(TILE, width + classes)
    cdef float *hidden = &scratch[0, 0]
    cdef float *scores = hidden + TILE * width
    cdef const uint8_t *inputs[TILE]
    cdef void *outputs[TILE]
    with nogil:
        while row < total:
            count = min(TILE, total - row)
            if first is None:
                memset(hidden, 0, count * width * sizeof(float))
            else:
                for i in range(count):
                    inputs[i], outputs[i] = &states[row + i, 0], hidden + i * width
                first.bytes_to_floats(inputs, unit, outputs, count)
            for t in range(tables):
                add_lookups(k, &parts[t], row, count, total, width, hidden)
            k.tanh(hidden, count * width)
            if second is not None:
                second.apply(hidden, width, count, &out[row, 0], second.outputs, False)
            if keeps_scores:
                scores = &scores_out[row, 0]
            classifier.apply(hidden, width, count, scores, classes, False)
            if masked:
                add_lookups(k, &mask, row, count, total, classes, scores)
            for i in range(count):
                best[row + i] = k.argmax(scores + i * classes, classes)
            row += count
    return result
