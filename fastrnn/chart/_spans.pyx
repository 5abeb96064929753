"""Cheap span scores, their probabilities under a tree CRF, and pruning by max-marginals.

A batch's cells are one flat array: for each sentence of n words, (n x n) floats indexed
[width - 1, start]. Sentence s has n + 1 boundaries, from row `bounds[s] + s` on. `space` is the
Workspace that holds a result.
"""

from libc.math cimport INFINITY, fabsf, logf
from libc.string cimport memcpy, memset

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


cdef void keep_best_tree(
    const float *scores, const float *inside, int n, int start, int width, float *kept
) noexcept nogil:
    """Copy to `kept` the scores of one best subtree over a span."""
    cdef int cell = (width - 1) * n + start, split, best_split = 1
    cdef float children, best = -INFINITY
    kept[cell] = scores[cell]
    for split in range(1, width):
        children = inside[(split - 1) * n + start] + inside[cell - split * (n - 1)]
        if children > best:
            best, best_split = children, split
    if width > 1:
        keep_best_tree(scores, inside, n, start, best_split, kept)
        keep_best_tree(scores, inside, n, start + best_split, width - best_split, kept)


cdef void prune(
    const Kernels *k, const float *scores, int n, float floor, float *work, float *kept
) noexcept nogil:
    """Copy one sentence's scores to `kept`, and rule out the unlikely spans there.

    A span stays if the best tree that has it is over `floor` times as likely as the best tree of
    all. Where the scores are so flat that n / `floor` spans pass, only one best tree stays, which
    bounds the work of the chart. `work` is room for 2 n^2 floats.
    """
    cdef int width, cell, left, right, count = 0, _
    cdef float lead, own_lead, score, best
    memcpy(kept, scores, n * n * sizeof(float))
    if floor <= 0:
        return
    cdef float *inside = work
    cdef float *leads = work + n * n  # how far each span's best tree is above the floor, or 0
    k.viterbi(scores, inside, n)
    memset(leads, 0, n * n * sizeof(float))
    leads[(n - 1) * n] = -logf(floor)
    for width in range(n, 1, -1):
        for cell in range((width - 1) * n, width * n - width + 1):
            if not leads[cell] > 0:
                kept[cell] = RULED_OUT
                continue
            own_lead, score, best = leads[cell], scores[cell], inside[cell]
            left, right = cell - (width - 1) * n, cell - n + 1
            count += 1
            for _ in range(1, width):
                # The sum is in the kernel's order, so the best children get exactly `own_lead`.
                lead = own_lead + (inside[left] + inside[right] + score - best)
                leads[left], leads[right] = max(lead, leads[left]), max(lead, leads[right])
                left += n
                right -= n - 1
    if count * floor >= n:
        for cell in range(n, n * n):
            kept[cell] = RULED_OUT
        keep_best_tree(scores, inside, n, 0, n, kept)


def prune_spans(const float[::1] scores, const int[::1] bounds, float floor, space):
    """The scores, with the spans that `prune` leaves out ruled out. A floor of zero keeps all."""
    cdef const Kernels *k = kernels()
    if scores.shape[0] != count_cells(bounds):
        raise ValueError("the scores do not fit the sentences")
    result = space.take(1, scores.shape[0])[0]
    cdef float[::1] kept = result, work = space.take(1, 2 * np.diff(bounds).max() ** 2)[0]
    cdef Py_ssize_t at = 0
    cdef int s, n
    with nogil:
        for s in range(bounds.shape[0] - 1):
            n = bounds[s + 1] - bounds[s]
            prune(k, &scores[at], n, floor, &work[0], &kept[at])
            at += n * n
    return result


def weigh_spans(const float[::1] scores, const int[::1] bounds, space):
    """Inside-outside over binary trees: O(n^3) a sentence, on vectors of scalars.

    Returns each span's probability, and the sum of the log partition functions.
    """
    cdef const Kernels *k = kernels()
    arrays = space.take(2, scores.shape[0])
    cdef float[:, ::1] out = arrays
    cdef Py_ssize_t at = 0
    cdef int s, n
    cdef double log_partition = 0
    if scores.shape[0] != count_cells(bounds):
        raise ValueError("the scores do not fit the sentences")
    with nogil:
        for s in range(bounds.shape[0] - 1):
            n = bounds[s + 1] - bounds[s]
            log_partition += k.inside_outside(&scores[at], &out[1, 0], &out[0, at], n)
            at += n * n
    return arrays[0], log_partition
