cimport cython

from fastrnn._layers cimport Scorer
from fastrnn.nn._buffer cimport Buffer


# What a chart is filled from. Boundary b of sentence s has the row bounds[s] + s + b of `before`,
# `after` and `words`. In `words` that row holds the word which follows the boundary.
cdef struct Sentences:
    int count
    const int *bounds  # count + 1 of them, from 0
    const char *words  # vectors, in the scorer's form
    Py_ssize_t word_stride  # in bytes
    const char *before  # the part W3 v; only read where a span that is not ruled out starts
    const char *after  # the part W4 v; only read where one ends
    const float *span_scores  # a float for each cell, or NULL


cdef struct Entry:
    float score  # of the whole subtree
    float span_score
    int left, right  # entries; -1 under a word
    int sentence, start, end
    short rank, rivals  # its place among its cell's entries, and their number


cdef struct Cell:
    int first
    short count
    char wanted[2]  # whether a split has had it on the left, and on the right
    float best  # the score of its first entry


cdef struct Plan:  # for one sentence
    Py_ssize_t first_cell
    int beam


@cython.final
cdef class Chart:
    # The result of `run`, which lasts until the next: rows of nodes, a vector for each node, a
    # score for each tree, and the number of trees of each sentence.
    cdef int *nodes
    cdef char *vectors
    cdef float *tree_scores
    cdef int *tree_counts
    cdef Py_ssize_t nodes_written, trees_written

    cdef readonly long long splits, child_parts
    cdef long long splits_at_signal
    cdef Sentences sentences
    cdef Scorer scorer
    cdef Plan *plans
    cdef Cell *cells  # of the sentences in the chart
    cdef Py_ssize_t first_cell
    cdef Entry *entries
    cdef int used
    cdef Entry *candidates
    cdef Entry *frontier
    cdef char *projected  # the parts W1 c and W2 c, for each entry
    cdef int *waiting[2]  # the entries whose W1 c is due, and those whose W2 c is
    cdef int waiting_count[2]
    cdef char *work
    cdef Buffer node_buffer, vector_buffer, score_buffer, count_buffer, plan_buffer, cell_buffer
    cdef Buffer entry_buffer, candidate_buffer, frontier_buffer, projected_buffer, waiting_buffer
    cdef Buffer work_buffer

    cdef int run(self, const Sentences *sentences, int beam, int trees) except -1 nogil
    cdef Py_ssize_t plan(self, int sentence, int beam) noexcept nogil
    cdef int search_group(self, int first, int last, Py_ssize_t entries, int trees) except -1 nogil
    cdef int fill(self, int first, int last) except -1 nogil
    cdef int list_splits(self, int sentence, int width, Entry *out) noexcept nogil
    cdef int project(self, int side) except -1 nogil
    cdef int score(self, Entry *candidates, int count) except -1 nogil
    cdef int keep_best(self, const Entry *splits, int count) except -1 nogil
    cdef void write_tree(self, int root) noexcept nogil
    cdef inline int length(self, int sentence) noexcept nogil
    cdef inline Cell *cell(self, int sentence, int start, int width) noexcept nogil
    cdef inline char *projected_at(self, Py_ssize_t entry) noexcept nogil
    cdef inline const char *word(self, const Entry *entry) noexcept nogil
    cdef inline void parts(self, const Entry *entry, const void **parts) noexcept nogil
    cdef inline void want(self, Cell *cell, int side) noexcept nogil
