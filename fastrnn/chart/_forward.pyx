"""The chart parser's forward pass in one compiled call, from tokens to labelled trees.

A segment is a sentence, or a part of one that is too long for a chart. Segments of about one
length go through every stage together, in groups that fit the cache:

    look-up -> encoder -> tags -> span scores and pruning -> context -> chart -> labels

`float_engine.py` takes the same steps in floats, one NumPy array at a time.
"""

cimport cython
from cpython.time cimport perf_counter
from libc.stdint cimport uint8_t
from libc.stdlib cimport qsort
from libc.string cimport memcpy, memset

from fastrnn._cky cimport Chart, Sentences
from fastrnn.chart._labels cimport BinaryTrees, Labeller
from fastrnn._nodes cimport COLUMNS, UP
from fastrnn.chart._results cimport Results
from fastrnn._layers cimport AFTER, BEFORE, BLOCK, Scorer
from fastrnn.chart._spans cimport prune, rule_out_crossing
from fastrnn.encoders._compiled cimport GROUP_SENTENCES, CompiledEncoder, Group, Tokens
from fastrnn.kernels._kernels cimport BYTE_UNIT, RULED_OUT, TANH_TO_BYTE, Kernels, kernels, padded
from fastrnn.nn._buffer cimport Buffer
from fastrnn.nn._products cimport Matrix
from fastrnn.text._words cimport text_of


cdef enum:
    TILE = 6  # a group holds a multiple of this many segments if it can, to fill a product's tiles
    LISTED_TOKENS = 8192  # the most in a group, times the trees that each segment gets


cdef enum Stage:
    LOOK_UP, ENCODER, TAGS, PRUNING, CONTEXT, CHART, LABELS, STAGES

STAGE_NAMES = ("look-up", "encoder", "tags", "pruning", "context", "chart", "labels")


cdef struct Run:
    int segment, start, length


cdef int longest_first(const void *a, const void *b) noexcept nogil:
    cdef const Run *x = <const Run *>a
    cdef const Run *y = <const Run *>b
    return y.length - x.length if x.length != y.length else x.segment - y.segment


@cython.final
cdef class Weights:
    """The layers above the encoder, as `packing.py` lays them out. They are read-only.

    A sentence's edge is a leaf of zeros here, and what the model's own edge adds to a product is
    given apart: `key_edges` is added to the keys of a first and of a last boundary, and
    `context_edges` stands in for the biases of W3 at a first boundary and of W4 at a last.
    """

    cdef const Kernels *k
    cdef Scorer scorer
    cdef Matrix tag, keys, chain
    cdef const float[:, ::1] key_edges, context_edges
    cdef bint wide_context, label_context

    def __init__(self, architecture, *, scorer, tag, keys, chain, key_edges, context_edges):
        self.k, self.scorer = kernels(), scorer
        self.tag, self.keys, self.chain = tag, keys, chain
        self.key_edges, self.context_edges = key_edges, context_edges
        self.wide_context = architecture.wide_context
        self.label_context = architecture.label_context


@cython.final
cdef class State:
    """All that one thread writes to while it parses. Its memory is reused from call to call.

    A group has about `group_tokens` tokens. For benchmarks, `seconds` sums the time of each of
    STAGE_NAMES.
    """

    cdef readonly CompiledEncoder encoder
    cdef readonly Chart chart
    cdef readonly double seconds[<int>STAGES]
    cdef readonly long long context_parts
    cdef double lap_started
    cdef Weights weights
    cdef int group_tokens
    cdef Group group
    cdef const Run *runs  # where each sentence of the group lies in the request
    cdef const int *hints  # for each token of the request, or NULL
    cdef float *tag_scores  # a row for each token of the group
    cdef float *span_scores  # for each cell of the group; NULL if no span has one
    cdef float *probabilities  # likewise, and NULL if they are not wanted
    cdef Buffer run_buffer, row_buffer, key_buffer, score_buffer, probability_buffer, sum_buffer
    cdef Buffer touched_buffer, before_buffer, after_buffer, input_buffer, tag_buffer

    def __init__(self, Weights weights not None, CompiledEncoder encoder not None, group_tokens):
        self.weights, self.encoder, self.group_tokens = weights, encoder, group_tokens
        self.chart = Chart()
        self.chart.scorer = weights.scorer
        self.run_buffer, self.row_buffer = Buffer(), Buffer()
        self.key_buffer, self.score_buffer, self.probability_buffer = Buffer(), Buffer(), Buffer()
        self.sum_buffer, self.touched_buffer, self.before_buffer = Buffer(), Buffer(), Buffer()
        self.after_buffer, self.input_buffer, self.tag_buffer = Buffer(), Buffer(), Buffer()

    def parse(
        self, tokens, const int[::1] hints, Results results not None, Labeller labeller,
        int beam, int trees, float floor, uint8_t[:, ::1] states=None,
    ):
        """Write each token's tag to `results`, and give `labeller` each segment's binary trees.

        `hints` is None, or each token's given tag or -1. `floor` is that of `_spans.prune`.
        Without a labeller, only the encoder and the tags are run. `states` is None, or receives the
        encoder's state for each token, in padded rows of bytes.
        """
        cdef const int[:, ::1] offsets = tokens[1]
        cdef Py_ssize_t count = offsets.shape[0]
        if (
            count != results.tag_view.shape[0] or not 0 < trees <= beam < 32768
            or (hints is not None and hints.shape[0] != count)
            or not fits(states, count, padded(self.encoder.state_width))
        ):
            raise ValueError("the arrays do not fit each other")
        if not count:
            return
        cdef Tokens source = Tokens(text_of(tokens[0]), &offsets[0, 0], NULL)
        if hints is not None:
            source.hints = &hints[0]
        self.hints = source.hints
        cdef const int[::1] bounds = results.segment_bounds
        self.encoder.begin(tokens, None if hints is None else hints.base, bounds.base)
        cdef int left
        with nogil:
            self.lap_started = perf_counter()
            left = self.sort_segments(bounds)
            while left:
                self.take_group(left, trees)
                self.encoder.look_up(&source, &self.group)
                self.lap(LOOK_UP)
                self.encoder.encode(&self.group)
                if states is not None:
                    self.copy_states(states)
                self.lap(ENCODER)
                self.tag(results)
                self.lap(TAGS)
                if labeller is not None:
                    self.weigh_spans(results, floor, labeller.with_probabilities)
                    self.lap(PRUNING)
                    self.search(beam, trees)
                    self.label(labeller)
                    self.lap(LABELS)
                self.runs += self.group.count
                left -= self.group.count

    cdef inline void lap(self, Stage stage) noexcept nogil:
        cdef double now = perf_counter()
        self.seconds[<int>stage] += now - self.lap_started
        self.lap_started = now

    cdef inline const uint8_t *left_of(self, Py_ssize_t boundary) noexcept nogil:
        """The leaf before one of the group's boundaries. The leaf after it follows."""
        return self.encoder.leaves + boundary * self.encoder.leaf_width

    cdef int sort_segments(self, const int[::1] bounds) except -1 nogil:
        """Point `runs` at the segments that have words, longest first, and return their number."""
        cdef Run *runs = <Run *>self.run_buffer.reserve(bounds.shape[0] * sizeof(Run))
        cdef int count = 0, segment
        for segment in range(bounds.shape[0] - 1):
            runs[count] = Run(segment, bounds[segment], bounds[segment + 1] - bounds[segment])
            count += runs[count].length > 0
        qsort(runs, count, sizeof(Run), longest_first)
        self.runs = runs
        return count

    cdef void take_group(self, int left, int trees) noexcept nogil:
        cdef int count = 0, tokens = 0
        self.group.bounds[0] = 0
        while count < min(left, GROUP_SENTENCES) and tokens * trees < LISTED_TOKENS and (
            tokens < self.group_tokens or count % TILE
        ):
            self.group.starts[count] = self.runs[count].start
            tokens += self.runs[count].length
            count += 1
            self.group.bounds[count] = tokens
        self.group.count = count

    cdef void copy_states(self, uint8_t[:, ::1] states) noexcept nogil:
        cdef int s, word
        for s in range(self.group.count):
            for word in range(self.runs[s].length):
                self.encoder.copy_state(&self.group, s, word, &states[self.runs[s].start + word, 0])

    cdef void multiply_leaves(
        self, Matrix matrix, int first, int count, float *rows
    ) noexcept nogil:
        """Write the product of the leaves, or of pairs of them, from row `first` on."""
        cdef const uint8_t *x[BLOCK]
        cdef void *y[BLOCK]
        cdef int size = 0, row
        for row in range(count):
            x[size], y[size] = self.left_of(first + row), rows + row * matrix.outputs
            size += 1
            if size == BLOCK or row + 1 == count:
                matrix.bytes_to_floats(x, BYTE_UNIT(TANH_TO_BYTE), y, size)
                size = 0

    cdef int tag(self, Results results) except -1 nogil:
        cdef int tags = self.weights.tag.outputs, s, i
        cdef size_t tokens = self.group.bounds[self.group.count]
        cdef float *scores
        self.tag_scores = <float *>self.tag_buffer.reserve(tokens * tags * sizeof(float))
        for s in range(self.group.count):
            scores = self.tag_scores + self.group.bounds[s] * tags
            self.multiply_leaves(
                self.weights.tag, self.group.bounds[s] + s + 1, self.runs[s].length, scores
            )
            for i in range(self.runs[s].length):
                results.tag_view[self.runs[s].start + i] = self.weights.k.argmax(
                    scores + i * tags, tags
                )
        return 0

    cdef int weigh_spans(
        self, Results results, float floor, bint with_probabilities
    ) except -1 nogil:
        """Score the spans, and rule out the unlikely ones and those that cross a required one."""
        cdef const Kernels *k = self.weights.k
        cdef size_t cells = 0, longest = self.runs.length
        cdef int s, n, size, start
        cdef Py_ssize_t i
        cdef float *keys
        cdef float *scores
        self.span_scores = self.probabilities = NULL
        if self.weights.keys is None and results.required is None:
            return 0
        for s in range(self.group.count):
            cells += self.runs[s].length * self.runs[s].length
        self.span_scores = <float *>self.score_buffer.reserve(cells * sizeof(float))
        if self.weights.keys is not None and with_probabilities:
            self.probabilities = <float *>self.probability_buffer.reserve(cells * sizeof(float))
        cdef float *work = <float *>self.sum_buffer.reserve(3 * longest * longest * sizeof(float))
        cells = 0
        for s in range(self.group.count):
            n, start = self.runs[s].length, self.runs[s].start
            if self.weights.keys is not None:
                size, scores = self.weights.keys.outputs, work + 2 * n * n
                keys = <float *>self.row_buffer.reserve((n + 1) * size * sizeof(float))
                self.multiply_leaves(self.weights.keys, self.group.bounds[s] + s, n + 1, keys)
                k.add_scaled(keys, &self.weights.key_edges[0, 0], 1, size)
                k.add_scaled(keys + n * size, &self.weights.key_edges[1, 0], 1, size)
                k.span_scores(keys, size // 2, scores, n)
            else:
                scores = self.span_scores + cells
                memset(scores, 0, n * n * sizeof(float))
            for i in range(results.first_required(start), results.first_required(start + n)):
                rule_out_crossing(
                    scores, n, results.required[i, 0] - start,
                    min(results.required[i, 1] - start, n),
                )
            if self.probabilities:
                k.inside_outside(scores, work, self.probabilities + cells, n)
            if self.weights.keys is not None:
                prune(k, scores, n, floor, work, self.span_scores + cells)
            cells += n * n
        return 0

    cdef uint8_t *touched_boundaries(self) except NULL nogil:
        """For each boundary, bit BEFORE if a span may start there, and bit AFTER if one may end."""
        cdef int boundaries = self.group.bounds[self.group.count] + self.group.count
        cdef uint8_t *result = <uint8_t *>self.touched_buffer.reserve(boundaries)
        cdef uint8_t *touched = result
        cdef const float *row = self.span_scores
        cdef int s, n, width, start, is_kept
        memset(touched, 0 if row else 1 << BEFORE | 1 << AFTER, boundaries)
        for s in range(self.group.count if row else 0):
            n = self.runs[s].length
            for width in range(2, n + 1):
                row += n
                for start in range(n - width + 1):
                    is_kept = row[start] > RULED_OUT
                    touched[start] |= is_kept << BEFORE
                    touched[start + width] |= is_kept << AFTER
            row += n
            touched += n + 1
        return result

    cdef char *project_context(
        self, int kind, const uint8_t *touched, Buffer room
    ) except NULL nogil:
        """W3 v or W4 v, at the boundaries that need it."""
        cdef const void *x[BLOCK]
        cdef void *y[BLOCK]
        cdef const int *bounds = self.group.bounds
        cdef size_t size = self.weights.scorer.part_bytes
        cdef int sentences = self.group.count, count = 0, s, boundary
        cdef int side = kind == AFTER and not self.weights.wide_context
        cdef char *parts = <char *>room.reserve((bounds[sentences] + sentences) * size)
        for s in range(sentences):
            boundary = bounds[s + (kind == AFTER)] + s
            x[s], y[s] = self.left_of(boundary + side), parts + boundary * size
        (<Matrix>self.weights.scorer.matrix[kind]).bytes_to_fixed(
            <const uint8_t **>x, BYTE_UNIT(TANH_TO_BYTE), y, sentences,
            &self.weights.context_edges[kind - BEFORE, 0],
        )
        self.context_parts += sentences
        for s in range(sentences):
            for boundary in range(bounds[s] + s + 1, bounds[s + 1] + s):
                x[count], y[count] = self.left_of(boundary + side), parts + boundary * size
                count += touched[boundary] >> kind & 1
                if count == BLOCK:
                    self.weights.scorer.project(kind, x, y, count)
                    self.context_parts += count
                    count = 0
        self.weights.scorer.project(kind, x, y, count)
        self.context_parts += count
        return parts

    cdef int search(self, int beam, int trees) except -1 nogil:
        cdef const uint8_t *touched = self.touched_boundaries()
        cdef Sentences sentences
        sentences.count, sentences.bounds = self.group.count, self.group.bounds
        sentences.words = <const char *>self.left_of(1)
        sentences.word_stride = self.encoder.leaf_width
        sentences.before = self.project_context(BEFORE, touched, self.before_buffer)
        sentences.after = self.project_context(AFTER, touched, self.after_buffer)
        sentences.span_scores = self.span_scores
        self.lap(CONTEXT)
        self.chart.run(&sentences, beam, trees)
        self.lap(CHART)
        return 0

    cdef float *chain_scores(self, Py_ssize_t first, int count) except NULL nogil:
        """A row for each of some of the chart's nodes, from its vector and perhaps its parent's."""
        cdef const uint8_t *x[BLOCK]
        cdef void *y[BLOCK]
        cdef size_t width = self.weights.scorer.vector_bytes, chains = self.weights.chain.outputs
        cdef float *rows = <float *>self.row_buffer.reserve(count * chains * sizeof(float))
        cdef uint8_t *pairs = <uint8_t *>self.input_buffer.reserve(BLOCK * 2 * width)
        cdef int size = 0, node, up
        for node in range(count):
            x[size] = <const uint8_t *>self.chart.vectors + (first + node) * width
            y[size] = rows + node * chains
            if self.weights.label_context:
                up = self.chart.nodes[COLUMNS * (first + node) + UP]
                memcpy(pairs + 2 * size * width, x[size], width)
                memcpy(pairs + (2 * size + 1) * width, x[size] - up * width, width)
                x[size] = pairs + 2 * size * width
            size += 1
            if size == BLOCK or node + 1 == count:
                self.weights.chain.bytes_to_floats(x, BYTE_UNIT(TANH_TO_BYTE), y, size)
                size = 0
        return rows

    cdef int label(self, Labeller labeller) except -1 nogil:
        cdef BinaryTrees trees
        cdef Py_ssize_t first = 0
        cdef int s, n
        trees.scores, trees.span_probabilities = self.chart.tree_scores, self.probabilities
        for s in range(self.group.count):
            n = self.runs[s].length
            trees.segment, trees.count = self.runs[s].segment, self.chart.tree_counts[s]
            trees.nodes = self.chart.nodes + COLUMNS * first
            trees.chain_scores = self.chain_scores(first, trees.count * (2 * n - 1))
            trees.tag_scores = self.tag_scores + self.group.bounds[s] * self.weights.tag.outputs
            trees.hints = self.hints + self.runs[s].start if self.hints else NULL
            labeller.add(&trees)
            first += trees.count * (2 * n - 1)
            trees.scores += trees.count
            if self.probabilities:
                trees.span_probabilities += n * n
        return 0


cdef bint fits(uint8_t[:, ::1] x, Py_ssize_t rows, Py_ssize_t columns) noexcept:
    return x is None or (x.shape[0] == rows and x.shape[1] == columns)
