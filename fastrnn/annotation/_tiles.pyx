"""The layers' products in int8, a few rows at a time so that each step finds them in the cache."""

from libc.stdint cimport int8_t, uint8_t
from libc.string cimport memset

import numpy as np

from fastrnn.kernels._kernels cimport MOST_ROWS, Kernels, kernels, prefetch
from fastrnn.nn._products cimport Matrix


cdef enum:
    TILE = 24
    MOST_TABLES = 3


cdef struct Lookup:
    const float *floats
    const int8_t *whole  # in place of floats, for a large table: its rows are fetched a tile early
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
    """The same, filled from a matrix."""
    copy = aligned(*table.shape, table.dtype)
    copy[:] = table
    return copy


cdef int describe(Lookup *lookup, table, const int[:, ::1] ids, int width) except -1:
    cdef const float[:, ::1] floats
    cdef const int8_t[:, ::1] whole
    cdef const float[::1] scales
    lookup[0] = Lookup(NULL, NULL, NULL, &ids[0, 0], 0, ids.shape[1])
    if isinstance(table, tuple):
        whole, scales = table
        lookup.whole, lookup.scales = &whole[0, 0], &scales[0]
        lookup.rows, columns = min(whole.shape[0], scales.shape[0]), whole.shape[1]
    else:
        floats = table
        lookup.floats, lookup.rows, columns = &floats[0, 0], floats.shape[0], floats.shape[1]
    if columns != width:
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
            if lookup.whole and first + i + TILE < total:
                row = ids[(i + TILE) * lookup.columns + j]
                if 0 <= row < lookup.rows:
                    prefetch(<const float *>(lookup.whole + row * width), width // 4)
                    prefetch(lookup.scales + row, 1)
            row = ids[i * lookup.columns + j]
            if row >= lookup.rows:
                with gil:
                    raise IndexError(f"row {row} of a table of {lookup.rows}")
            if row < 0:
                continue
            if lookup.whole:
                k.add_scaled_int8(
                    sums + i * width, lookup.whole + row * width, lookup.scales[row], width
                )
            else:
                k.add_scaled(sums + i * width, lookup.floats + row * width, 1, width)
    return 0


def classify(
    lookups, Matrix classifier not None, *, Matrix first=None, const uint8_t[:, ::1] states=None,
    float unit=0, Matrix second=None, float[:, ::1] out=None,
):
    """The best class of each row of a hidden layer, which is never held whole.

    Row i is the tanh of the sum of table[j], for each (table, ids) of `lookups` and each j in
    ids[i] but -1. A table is floats, or what `Model.int8_table` gives. The map `first` of row i of
    `states`, in this `unit`, is in the sum if it is given. The map `second` of the hidden layer is
    written to `out`.
    """
    cdef const Kernels *k = kernels()
    cdef Lookup parts[MOST_TABLES]
    cdef int tables = len(lookups), width = classifier.inputs, classes = classifier.outputs
    cdef Py_ssize_t total = len(lookups[0][1]), row = 0
    cdef int t, i, count
    if tables > MOST_TABLES or first is not None and not (
        first.int8 != NULL and (states.shape[0], first.outputs) == (total, width)
        and first.inputs <= states.shape[1] and states.shape[1] % 32 == 0
    ) or second is not None and (
        (second.inputs, out.shape[0], out.shape[1]) != (width, total, second.outputs)
    ):
        raise ValueError("the arrays do not fit the matrices")
    for t, (table, ids) in enumerate(lookups):
        if len(ids) != total:
            raise ValueError("the look-ups differ in length")
        if total:
            describe(&parts[t], table, ids, width)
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
            classifier.apply(hidden, width, count, scores, classes, False)
            for i in range(count):
                best[row + i] = k.argmax(scores + i * classes, classes)
            row += count
    return result


def project(
    matrices, const uint8_t[:, ::1] states, float unit, const int[:, ::1] ids, float[:, ::1] out
):
    """Write to out[i], for each i = roles * word + role in `ids`, that role's map of that word.

    There is an int8 matrix for each role, which is a column of `ids`. An id of -1 is passed over.
    About half of the rows of `out` are asked for, and the others are left as they were.
    """
    cdef Py_ssize_t roles = len(matrices), role, phrase
    cdef uint8_t[::1] done = np.zeros(out.shape[0], np.uint8)
    cdef const uint8_t *inputs[MOST_ROWS]
    cdef void *outputs[MOST_ROWS]
    cdef Matrix matrix
    cdef int count, row
    for role, matrix in enumerate(matrices):
        if not matrix.int8 or matrix.inputs > states.shape[1] or states.shape[1] % 32 or (
            (ids.shape[1], out.shape[0], out.shape[1])
            != (roles, roles * states.shape[0], matrix.outputs)
        ):
            raise ValueError("the arrays do not fit the matrices")
        count = 0
        with nogil:
            for phrase in range(ids.shape[0]):
                row = ids[phrase, role]
                if 0 <= row < out.shape[0] and not done[row]:
                    done[row] = True
                    inputs[count], outputs[count] = &states[row // roles, 0], &out[row, 0]
                    count += 1
                if count == MOST_ROWS or count and phrase + 1 == ids.shape[0]:
                    matrix.bytes_to_floats(inputs, unit, outputs, count)
                    count = 0
