"""Beam CKY over the recursive network: Billingsley and Curran (2012), section 3.3.

W1 c is computed once for a kept entry, when a split first has it on the left, and W2 c when one
first has it on the right: two products for each width. W3 v and W4 v are given for each boundary.
What remains for a split is three additions, a tanh and a dot product. `_spans` describes the layout
of cells.
"""

cimport cython
from cpython.exc cimport PyErr_CheckSignals
from libc.stdlib cimport qsort
from libc.string cimport memcpy, memset

import numpy as np

from fastrnn.kernels._kernels cimport RULED_OUT
from fastrnn._nodes cimport COLUMNS, END, SENTENCE, START, UP
from fastrnn._layers cimport AFTER, BEFORE, BLOCK, LEFT, RIGHT, Scorer


cdef enum:
    GROUP_ENTRIES = 2048  # sentences share a chart of about this size, which stays in the cache
    SENTENCE_ENTRIES = 131072  # a long sentence's beam narrows to stay under this
    SPLITS_BETWEEN_SIGNALS = 200000


cdef int best_first(const void *a, const void *b) noexcept nogil:
    cdef const Entry *x = <const Entry *>a
    cdef const Entry *y = <const Entry *>b
    if x.score != y.score:
        return -1 if x.score > y.score else 1
    return x.left - y.left if x.left != y.left else x.right - y.right


cdef inline int best_of(const Entry *entries, int count) noexcept nogil:
    cdef int i, best = 0
    cdef float top = entries.score
    for i in range(1, count):
        best = i if entries[i].score > top else best
        top = max(top, entries[i].score)
    return best


@cython.final
cdef class Chart:
    """One thread's chart. Its memory is reused from one search to the next.

    For benchmarks, it counts the splits that it scores and the parts that it computes.
    """

    def __init__(self):
        self.node_buffer, self.vector_buffer, self.score_buffer = Buffer(), Buffer(), Buffer()
        self.count_buffer, self.plan_buffer, self.cell_buffer = Buffer(), Buffer(), Buffer()
        self.entry_buffer, self.candidate_buffer = Buffer(), Buffer()
        self.frontier_buffer = Buffer()
        self.projected_buffer, self.waiting_buffer, self.work_buffer = Buffer(), Buffer(), Buffer()

    cdef inline int length(self, int sentence) noexcept nogil:
        return self.sentences.bounds[sentence + 1] - self.sentences.bounds[sentence]

    cdef inline Cell *cell(self, int sentence, int start, int width) noexcept nogil:
        cdef Cell *cells = self.cells + (self.plans[sentence].first_cell - self.first_cell)
        return cells + (width - 1) * self.length(sentence) + start

    cdef inline char *projected_at(self, Py_ssize_t entry) noexcept nogil:
        return self.projected + 2 * entry * self.scorer.part_bytes

    cdef inline const char *word(self, const Entry *entry) noexcept nogil:
        cdef Py_ssize_t row = self.sentences.bounds[entry.sentence] + entry.sentence + entry.start
        return self.sentences.words + row * self.sentences.word_stride

    cdef inline void parts(self, const Entry *entry, const void **parts) noexcept nogil:
        cdef Py_ssize_t size = self.scorer.part_bytes, sentence = entry.sentence
        cdef Py_ssize_t boundary = self.sentences.bounds[sentence] + sentence
        parts[0], parts[1] = self.projected_at(entry.left), self.projected_at(entry.right) + size
        parts[2] = self.sentences.before + size * (boundary + entry.start)
        parts[3] = self.sentences.after + size * (boundary + entry.end)

    cdef int score(self, Entry *candidates, int count) except -1 nogil:
        """Add each candidate's own score to the sum of its children's, which it arrives with."""
        cdef const void *parts[4 * BLOCK]
        cdef float own[BLOCK]
        cdef int first = 0, i, size
        while first < count:
            size = min(BLOCK, count - first)
            for i in range(size):
                self.parts(candidates + first + i, parts + 4 * i)
            self.scorer.score(parts, size, own, self.work)
            for i in range(size):
                candidates[first + i].score += own[i] + candidates[first + i].span_score
            first += size
        self.splits += count
        if self.splits > self.splits_at_signal + SPLITS_BETWEEN_SIGNALS:
            self.splits_at_signal = self.splits
            with gil:
                PyErr_CheckSignals()
        return 0

    cdef inline void want(self, Cell *cell, int side) noexcept nogil:
        cdef int entry
        if not cell.wanted[side]:
            cell.wanted[side] = True
            for entry in range(cell.first, cell.first + cell.count):
                self.waiting[side][self.waiting_count[side]] = entry
                self.waiting_count[side] += 1

    cdef int list_splits(self, int sentence, int width, Entry *out) noexcept nogil:
        """A candidate from the best children at each split of each span of this width."""
        cdef int n = self.length(sentence), start, split, count = 0
        cdef Py_ssize_t row = self.plans[sentence].first_cell + (width - 1) * n
        cdef const float *span_scores = self.sentences.span_scores
        cdef Cell *cells = self.cell(sentence, 0, 1)
        cdef Cell *left
        cdef Cell *right
        cdef float span_score
        for start in range(n - width + 1):
            span_score = span_scores[row + start] if span_scores else 0
            if span_score <= RULED_OUT:
                continue
            for split in range(1, width):
                left = cells + (split - 1) * n + start
                right = cells + (width - split - 1) * n + start + split
                if left.count and right.count:
                    self.want(left, LEFT)
                    self.want(right, RIGHT)
                    out[count] = Entry(
                        left.best + right.best, span_score, left.first, right.first,
                        sentence, start, start + width, 0, 1,
                    )
                    count += 1
        return count

    cdef int keep_best(self, const Entry *splits, int count) except -1 nogil:
        """Fill one cell by cube pruning: taking a candidate offers those with its next children."""
        cdef Entry *kept = self.entries + self.used
        cdef Entry *frontier = self.frontier
        cdef Cell *cell
        cdef int beam = self.plans[splits.sentence].beam, size = 0, best, offered
        if beam == 1:
            kept[0], size = splits[best_of(splits, count)], 1
        else:
            memcpy(frontier, splits, count * sizeof(Entry))
        while size < beam and count:
            best = best_of(frontier, count)
            count -= 1
            kept[size], frontier[best] = frontier[best], frontier[count]
            offered = count
            if self.entries[kept[size].right].rank + 1 < self.entries[kept[size].right].rivals:
                frontier[count] = kept[size]
                frontier[count].right += 1
                count += 1
            # Only the best right child moves on to the next left one, so no pair comes twice.
            if self.entries[kept[size].right].rank == 0 and (
                self.entries[kept[size].left].rank + 1 < self.entries[kept[size].left].rivals
            ):
                frontier[count] = kept[size]
                frontier[count].left += 1
                count += 1
            for best in range(offered, count):
                frontier[best].score = (
                    self.entries[frontier[best].left].score
                    + self.entries[frontier[best].right].score
                )
            self.score(frontier + offered, count - offered)
            size += 1
        if size > 1:
            qsort(kept, size, sizeof(Entry), best_first)
        for best in range(size):
            kept[best].rank, kept[best].rivals = best, size
        cell = self.cell(kept.sentence, kept.start, kept.end - kept.start)
        cell.first, cell.count, cell.best = self.used, size, kept.score
        self.used += size
        return 0

    cdef int project(self, int side) except -1 nogil:
        """Compute the parts that are due on one side."""
        cdef const void *parts[4]
        cdef const void *vectors[BLOCK]
        cdef void *targets[BLOCK]
        cdef const Entry *entry
        cdef int i, size, index
        self.child_parts += self.waiting_count[side]
        while self.waiting_count[side]:
            size = min(BLOCK, self.waiting_count[side])
            self.waiting_count[side] -= size
            for i in range(size):
                index = self.waiting[side][self.waiting_count[side] + i]
                entry = self.entries + index
                targets[i] = self.projected_at(index) + side * self.scorer.part_bytes
                if entry.left < 0:
                    vectors[i] = self.word(entry)
                else:
                    self.parts(entry, parts)
                    self.scorer.compose(parts, self.work + i * self.scorer.vector_bytes)
                    vectors[i] = self.work + i * self.scorer.vector_bytes
            self.scorer.project(side, vectors, targets, size)
        return 0

    cdef int fill(self, int first, int last) except -1 nogil:
        """Fill the chart for a run of sentences, one width at a time."""
        cdef int s, i, run, width, count, longest = 0
        self.used = self.waiting_count[LEFT] = self.waiting_count[RIGHT] = 0
        memset(self.cells, 0, (self.plans[last].first_cell - self.first_cell) * sizeof(Cell))
        for s in range(first, last):
            longest = max(longest, self.length(s))
            for i in range(self.length(s)):
                self.entries[self.used] = Entry(0, 0, -1, -1, s, i, i + 1, 0, 1)
                self.cell(s, i, 1).first, self.cell(s, i, 1).count = self.used, 1
                self.used += 1
        for width in range(2, longest + 1):
            count = i = 0
            for s in range(first, last):
                count += self.list_splits(s, width, self.candidates + count)
            self.project(LEFT)
            self.project(RIGHT)
            self.score(self.candidates, count)
            while i < count:
                run = i + 1
                while run < count and self.candidates[run].start == self.candidates[i].start and (
                    self.candidates[run].sentence == self.candidates[i].sentence
                ):
                    run += 1
                self.keep_best(self.candidates + i, run - i)
                i = run
        return 0

    cdef void write_tree(self, int root) noexcept nogil:
        """Append one tree's nodes. Until its turn comes, a row's START holds its entry."""
        cdef const void *parts[4]
        cdef const Entry *entry = self.entries + root
        cdef int size = self.scorer.vector_bytes, count = 2 * entry.end - 1, right, _
        cdef int *node = self.nodes + COLUMNS * self.nodes_written
        cdef char *vector = self.vectors + size * self.nodes_written
        self.tree_scores[self.trees_written] = entry.score
        self.trees_written += 1
        self.nodes_written += count
        node[START], node[UP] = root, 0
        for _ in range(count):
            entry = self.entries + node[START]
            node[START], node[END], node[SENTENCE] = entry.start, entry.end, entry.sentence
            if entry.left < 0:
                memcpy(vector, self.word(entry), size)
            else:
                self.parts(entry, parts)
                self.scorer.compose(parts, vector)
                right = 2 * (self.entries[entry.left].end - entry.start)
                node[COLUMNS + START], node[COLUMNS + UP] = entry.left, 1
                node[COLUMNS * right + START], node[COLUMNS * right + UP] = entry.right, right
            node += COLUMNS
            vector += size

    cdef Py_ssize_t plan(self, int sentence, int beam) noexcept nogil:
        """Place a sentence's cells, set its beam, and return the most entries that it can need."""
        cdef Py_ssize_t n = self.length(sentence), spans = n * (n - 1) // 2, width, start
        cdef Plan *plan = self.plans + sentence
        cdef const float *row
        plan[1].first_cell = plan.first_cell + n * n
        for width in range(2, n + 1 if self.sentences.span_scores else 0):
            row = self.sentences.span_scores + plan.first_cell + (width - 1) * n
            for start in range(n - width + 1):
                spans -= row[start] <= RULED_OUT
        plan.beam = max(1, min(beam, SENTENCE_ENTRIES // (spans + 1)))
        return n + spans * plan.beam

    cdef int search_group(self, int first, int last, Py_ssize_t entries, int trees) except -1 nogil:
        self.first_cell = self.plans[first].first_cell
        cdef Py_ssize_t cells = self.plans[last].first_cell - self.first_cell
        cdef Cell root
        cdef int s, rank
        self.cells = <Cell *>self.cell_buffer.reserve(cells * sizeof(Cell))
        self.candidates = <Entry *>self.candidate_buffer.reserve((cells // 2 + 1) * sizeof(Entry))
        self.entries = <Entry *>self.entry_buffer.reserve(entries * sizeof(Entry))
        self.projected = <char *>self.projected_buffer.reserve(entries * 2 * self.scorer.part_bytes)
        self.waiting[LEFT] = <int *>self.waiting_buffer.reserve(2 * entries * sizeof(int))
        self.waiting[RIGHT] = self.waiting[LEFT] + entries
        self.fill(first, last)
        for s in range(first, last):
            root = self.cell(s, 0, self.length(s))[0]
            if root.count == 0:
                with gil:
                    raise FloatingPointError("the span scores rule out every tree")
            self.tree_counts[s] = min(trees, root.count)
            for rank in range(self.tree_counts[s]):
                self.write_tree(root.first + rank)
        return 0

    cdef int run(self, const Sentences *sentences, int beam, int trees) except -1 nogil:
        """Find up to `trees` trees for each sentence, best first, with `self.scorer`."""
        cdef Py_ssize_t count = sentences.count, words = sentences.bounds[count]
        cdef Py_ssize_t nodes = 2 * words * trees, entries = 0, needed
        cdef int s, first = 0
        self.sentences = sentences[0]
        self.plans = <Plan *>self.plan_buffer.reserve((count + 1) * sizeof(Plan))
        self.frontier = <Entry *>self.frontier_buffer.reserve((words + beam + 2) * sizeof(Entry))
        self.work = <char *>self.work_buffer.reserve(self.scorer.work_bytes)
        self.nodes = <int *>self.node_buffer.reserve(nodes * COLUMNS * sizeof(int))
        self.vectors = <char *>self.vector_buffer.reserve(nodes * self.scorer.vector_bytes)
        self.tree_scores = <float *>self.score_buffer.reserve(count * trees * sizeof(float))
        self.tree_counts = <int *>self.count_buffer.reserve(count * sizeof(int))
        self.plans.first_cell = self.nodes_written = self.trees_written = 0
        for s in range(count):
            needed = self.plan(s, beam)
            if entries and entries + needed > GROUP_ENTRIES:
                self.search_group(first, s, entries, trees)
                first, entries = s, 0
            entries += needed
        return self.search_group(first, count, entries, trees)

    def search(
        self, Scorer scorer not None, const float[:, ::1] words, before, after,
        const int[::1] bounds, const float[::1] span_scores=None, int beam=1, int trees=1,
        vectors=None,
    ):
        """Up to `trees` trees for each sentence, best first: nodes, node vectors and tree scores.

        `words` has a row for each word; `before` and `after`, which W3 and W4 multiply, have one
        for each boundary. `vectors`, if given, is the room for that result: two rows a word for
        each tree.
        """
        cdef int count = bounds.shape[0] - 1, tokens = words.shape[0], s
        cdef Py_ssize_t cells = 0, row
        for s in range(count):
            if bounds[s + 1] <= bounds[s]:
                raise ValueError("a sentence is empty")
            cells += (bounds[s + 1] - bounds[s]) * (bounds[s + 1] - bounds[s])
        if vectors is None:
            vectors = np.empty((2 * tokens * trees, scorer.width), np.float32)
        if (
            (bounds[0], bounds[count], words.shape[1]) != (0, tokens, scorer.width)
            or not 0 < trees <= beam < 32768
            or not len(before) == len(after) == tokens + count
            or (span_scores is not None and span_scores.shape[0] != cells)
            or vectors.shape != (2 * tokens * trees, scorer.width)
        ):
            raise ValueError("the arrays do not fit each other")
        cdef unsigned char[:, ::1] rows = np.empty((tokens + count, scorer.vector_bytes), np.uint8)
        cdef const unsigned char[:, ::1] w3 = scorer.context_parts(BEFORE, before)
        cdef const unsigned char[:, ::1] w4 = scorer.context_parts(AFTER, after)
        cdef float[:, ::1] floats = vectors
        cdef Sentences sentences = Sentences(
            count, &bounds[0], <char *>&rows[0, 0], scorer.vector_bytes, <const char *>&w3[0, 0],
            <const char *>&w4[0, 0], NULL,
        )
        if span_scores is not None:
            sentences.span_scores = &span_scores[0]
        self.scorer = scorer
        with nogil:
            for s in range(count):
                for row in range(bounds[s], bounds[s + 1]):
                    scorer.from_floats(&rows[row + s, 0], &words[row, 0])
            self.run(&sentences, beam, trees)
            for row in range(self.nodes_written):
                scorer.to_floats(&floats[row, 0], self.vectors + row * scorer.vector_bytes)
        return (
            np.array(<int[:self.nodes_written, :COLUMNS]>self.nodes),
            vectors[:self.nodes_written],
            np.array(<float[:self.trees_written]>self.tree_scores),
        )
