"""Cheap span scores, their probabilities under a tree CRF, and pruning by those.

A batch's cells are one flat array: for each sentence of n words, (n x n) floats indexed
[width - 1, start]. Sentence s has n + 1 boundaries, from row `bounds[s] + s` on. `space` is the
Workspace that holds a result.
"""

from libc.math cimport fabsf
from libc.string cimport memcpy

import numpy as np

from fastrnn.kernels._kernels cimport RULED_OUT, Kernels, kernels
from fastrnn._nodes cimport END, SENTENCE, START

NEVER = RULED_OUT


cdef Py_ssize_t count_cells(const int[::1] bounds) noexcept:
    cdef Py_ssize_t s, n, cells = 0
    for s in range(bounds.shape[0] - 1):
        n = bounds[s + 1] - bounds[s]
        cells += n * n
    return cells


def pair_leaves(
    const float[:, ::1] leaves, const float[:, ::1] edges, const int[::1] bounds,
    float[:, ::1] pairs,
):
    """Write each boundary's two leaves side by side. The two `edges` stand outside a sentence."""
    cdef int width = leaves.shape[1], sentences = bounds.shape[0] - 1, s, word
    cdef size_t size = width * sizeof(float)
    if (leaves.shape[0], edges.shape[0], edges.shape[1], pairs.shape[0], pairs.shape[1]) != (
        bounds[sentences], 2, width, bounds[sentences] + sentences, 2 * width
    ):
        raise ValueError("the arrays do not fit each other")
    with nogil:
        for s in range(sentences):
            memcpy(&pairs[bounds[s] + s, 0], &edges[0, 0], size)
            for word in range(bounds[s], bounds[s + 1]):
                memcpy(&pairs[word + s, width], &leaves[word, 0], size)
                memcpy(&pairs[word + s + 1, 0], &leaves[word, 0], size)
            memcpy(&pairs[bounds[s + 1] + s, width], &edges[1, 0], size)


def cells_of(const int[:, ::1] nodes, const int[::1] bounds):
    """Each node's place among the cells."""
    result = np.empty(nodes.shape[0], np.intc)
    cdef int[::1] cells = result, firsts = np.zeros(bounds.shape[0], np.intc)
    cdef int s, n, row
    for s in range(bounds.shape[0] - 1):
        n = bounds[s + 1] - bounds[s]
        firsts[s + 1] = firsts[s] + n * n
    for row in range(nodes.shape[0]):
        s = nodes[row, SENTENCE]
        n = bounds[s + 1] - bounds[s]
        cells[row] = firsts[s] + (nodes[row, END] - nodes[row, START] - 1) * n + nodes[row, START]
    return result


def score_spans(const float[:, ::1] keys, const int[::1] bounds, space):
    """Each span's opening key (the first half of a row) times its closing key (the second)."""
    cdef const Kernels *k = kernels()
    result = space.take(1, count_cells(bounds))[0]
    cdef float[::1] scores = result
    cdef float *cells = &scores[0]
    cdef int s, n
    with nogil:
        for s in range(bounds.shape[0] - 1):
            n = bounds[s + 1] - bounds[s]
            k.span_scores(&keys[bounds[s] + s, 0], keys.shape[1] // 2, cells, n)
            cells += n * n
    return result


def score_spans_backward(const float[:, ::1] keys, const int[::1] bounds, const float[::1] d_cells):
    """The gradient of the keys. Cells whose own gradient is negligible are passed over."""
    cdef const Kernels *k = kernels()
    result = np.zeros((keys.shape[0], keys.shape[1]), np.float32)
    cdef float[:, ::1] d_keys = result
    cdef const float *cells = &d_cells[0]
    cdef int size = keys.shape[1] // 2, s, n, start, width, left, right
    cdef float gradient
    with nogil:
        for s in range(bounds.shape[0] - 1):
            n = bounds[s + 1] - bounds[s]
            for width in range(2, n + 1):
                for start in range(n - width + 1):
                    gradient = cells[(width - 1) * n + start]
                    if fabsf(gradient) > 1e-6:
                        left = bounds[s] + s + start
                        right = left + width
                        k.add_scaled(&d_keys[left, 0], &keys[right, size], gradient, size)
                        k.add_scaled(&d_keys[right, size], &keys[left, 0], gradient, size)
            cells += n * n
    return result


cdef void rule_out_crossing(float *scores, int n, int start, int end) noexcept nogil:
    """Rule out the spans of one sentence that overlap this one without either holding the other."""
    cdef int inside, outside
    for inside in range(start + 1, end):
        for outside in range(start):
            scores[(inside - outside - 1) * n + outside] = RULED_OUT
        for outside in range(end + 1, n + 1):
            scores[(outside - inside - 1) * n + inside] = RULED_OUT


def require_span(float[::1] scores, int n, int start, int end):
    """Leave only the trees that have this span. `scores` is one sentence's cells."""
    if scores.shape[0] != n * n or not 0 <= start < end <= n:
        raise ValueError("the span does not fit the sentence")
    rule_out_crossing(&scores[0], n, start, end)


cdef void prune(
    const float *scores, const float *inside, const float *marginals, int n, float floor,
    float *kept,
) noexcept nogil:
    """Keep the likely spans, and for each of those at least one pair of children."""
    cdef int width, start, split, cell, left, right, best_left, best_right = 0
    cdef float best = 0
    for cell in range(n * n):
        kept[cell] = scores[cell] if cell < n or marginals[cell] > floor else RULED_OUT
    for width in range(n, 1, -1):
        for start in range(n - width + 1):
            if kept[(width - 1) * n + start] <= RULED_OUT:
                continue
            best_left = -1
            for split in range(1, width):
                left = (split - 1) * n + start
                right = (width - split - 1) * n + start + split
                if kept[left] > RULED_OUT and kept[right] > RULED_OUT:
                    break
                if best_left < 0 or inside[left] + inside[right] > best:
                    best, best_left, best_right = inside[left] + inside[right], left, right
            else:
                kept[best_left], kept[best_right] = scores[best_left], scores[best_right]


def weigh_spans(const float[::1] scores, const int[::1] bounds, float floor, space):
    """Inside-outside over binary trees: O(n^3) a sentence, on vectors of scalars.

    Returns each span's probability; the scores with the spans less likely than `floor` ruled out
    (a floor of zero keeps them all); and the sum of the log partition functions.
    """
    cdef const Kernels *k = kernels()
    arrays = space.take(3, scores.shape[0])
    cdef float[:, ::1] out = arrays
    cdef Py_ssize_t at = 0
    cdef int s, n
    cdef double log_partition = 0
    if scores.shape[0] != count_cells(bounds):
        raise ValueError("the scores do not fit the sentences")
    with nogil:
        for s in range(bounds.shape[0] - 1):
            n = bounds[s + 1] - bounds[s]
            log_partition += k.inside_outside(&scores[at], &out[2, 0], &out[0, at], n)
            prune(&scores[at], &out[2, 0], &out[0, at], n, floor if floor else -1, &out[1, at])
            at += n * n
    return arrays[0], arrays[1], log_partition
