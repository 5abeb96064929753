"""From a token to the encoder's first product, which depends on the word and its given tag alone.

Each thread caches that product for the words that it has met lately. A cached row holds the very
integers that would be computed again, so no tree depends on what was parsed before.
"""

cimport cython
from libc.stdint cimport uint64_t
from libc.string cimport memcpy, memset

from fastrnn.kernels._kernels cimport FIXED_LANES, kernels, padded, prefetch_bytes
from fastrnn.text._words cimport at


cdef enum:
    WAYS = 4  # the slots that a word may take; the one unused for longest gives way
    MOST_SETS = 2048  # more words than these hold are too rare to be worth their room


@cython.final
cdef class Table:
    """Vectors in int8, shape (rows, width), and a scale for each row."""

    def __init__(self, values, scales):
        if len(values) != len(scales):
            raise ValueError("the scales do not fit the table")
        self.values, self.scales = values, scales


cdef inline void fetch(Table table, int row) noexcept nogil:
    if row >= 0:
        prefetch_bytes(&table.values[row, 0], table.values.shape[1] + 63)
        prefetch_bytes(&table.scales[row], 1)


cdef inline void add_row(const Kernels *k, float *vector, Table table, int row) noexcept nogil:
    if row >= 0:
        k.add_scaled_int8(vector, &table.values[row, 0], table.scales[row], table.values.shape[1])


@cython.final
cdef class WordWeights:
    """A word's vector is a sum of rows of three tables, and `first` multiplies it.

    `affixes` is None if the lexicon has no buckets. Each thread's cache takes `cache_bytes`.
    """

    def __init__(
        self, Lexicon lexicon not None, Table words not None, Table affixes, Table hints not None,
        Matrix first not None, size_t cache_bytes,
    ):
        self.k, self.lexicon, self.first = kernels(), lexicon, first
        self.words, self.affixes, self.hints = words, affixes, hints
        self.cache_bytes = cache_bytes


cdef inline void read_word(const Tokens *tokens, Py_ssize_t token, Slot *word) noexcept nogil:
    """Fill in a slot of zeros, unless the word does not fit in one."""
    cdef int start = tokens.offsets[2 * token], size = tokens.offsets[2 * token + 1] - start, i
    cdef uint32_t letter, bits = 0
    for i in range(min(size, LETTERS)):
        letter = at(tokens.text, start + i)
        word.letters[i] = <uint16_t>letter
        bits |= letter
    if size <= LETTERS and bits < 0x10000:
        word.size_and_hint = 1 + size + 16 * (tokens.hints[token] + 1 if tokens.hints else 0)


cdef inline bint same_word(const Slot *a, const Slot *b) noexcept nogil:
    cdef uint64_t x[3]
    cdef uint64_t y[3]
    memcpy(x, a.letters, sizeof(x))
    memcpy(y, b.letters, sizeof(y))
    return not (x[0] ^ y[0] | x[1] ^ y[1] | x[2] ^ y[2] | a.size_and_hint ^ b.size_and_hint)


cdef inline uint32_t hash_of(const Slot *word) noexcept nogil:
    cdef uint64_t parts[4]
    cdef uint64_t state = 0
    cdef int i
    memcpy(parts, word, sizeof(Slot))
    for i in range(4):
        state = (state ^ parts[i] ^ state >> 32) * 0x9E3779B97F4A7C15ULL
    return state >> 32


@cython.final
cdef class WordCache:
    """One thread's rows of fixed point.

    Call `begin_group`, `find_rows` for its tokens, and `compute_waiting`. The rows are then whole,
    and stay so until the next group.
    """

    def __init__(self, WordWeights weights not None):
        # The LSTM's step may read a vector past the end of a row.
        self.weights, self.row_size = weights, padded(weights.first.outputs) + FIXED_LANES
        self.slot_buffer, self.row_buffer = Buffer(), Buffer()
        self.spare_buffer, self.work_buffer = Buffer(), Buffer()
        cdef size_t row_bytes = self.row_size * sizeof(int16_t)
        self.sets = min(max(<long long>(weights.cache_bytes // (WAYS * row_bytes)), 1), MOST_SETS)
        self.slots = <Slot *>self.slot_buffer.reserve(self.sets * WAYS * sizeof(Slot))
        self.rows = <int16_t *>self.row_buffer.reserve(self.sets * WAYS * row_bytes)
        memset(self.slots, 0, self.sets * WAYS * sizeof(Slot))

    cdef int begin_group(self, int tokens) except -1 nogil:
        self.group += 1
        self.spare = <int16_t *>self.spare_buffer.reserve(tokens * self.row_size * sizeof(int16_t))
        return 0

    cdef inline int16_t *find(self, const Slot *word, size_t first, bint *found) noexcept nogil:
        """The word's row, or one that it may fill; NULL if this group needs all those slots."""
        cdef size_t chosen = first, slot
        for slot in range(first, first + WAYS):
            if same_word(self.slots + slot, word):
                found[0], chosen = True, slot
        if not found[0]:
            for slot in range(first, first + WAYS):
                if self.group - self.slots[slot].group > self.group - self.slots[chosen].group:
                    chosen = slot
            if self.slots[chosen].group == self.group:
                return NULL
            self.slots[chosen] = word[0]
        self.slots[chosen].group = self.group
        return self.rows + chosen * self.row_size

    cdef int find_rows(
        self, const Tokens *tokens, Py_ssize_t first, int count, const int16_t **rows
    ) except -1 nogil:
        """Where the product of each of some tokens is, or will be."""
        cdef Slot words[AHEAD]
        cdef size_t slots[AHEAD]
        cdef int16_t *row
        cdef bint found
        cdef int size, i
        while count:
            size = min(count, AHEAD)
            memset(words, 0, sizeof(words))
            for i in range(size):
                read_word(tokens, first + i, words + i)
            for i in range(size):
                slots[i] = (<uint64_t>hash_of(words + i) * self.sets >> 32) * WAYS
                prefetch_bytes(self.slots + slots[i], WAYS * sizeof(Slot))
            for i in range(size):
                found, row = False, NULL
                if words[i].size_and_hint:
                    row = self.find(words + i, slots[i], &found)
                if not row:
                    row = self.spare
                    self.spare += self.row_size
                if not found:
                    self.wait(tokens, first + i, row)
                rows[i] = row
            first += size
            rows += size
            count -= size
        return 0

    cdef int wait(self, const Tokens *tokens, Py_ssize_t token, int16_t *row) except -1 nogil:
        """Put a word among those whose rows are due, and start to fetch what it is made of."""
        if self.waiting_count == WAITING:
            self.compute_waiting()
        cdef Miss *miss = &self.waiting[self.waiting_count]
        cdef int i
        self.waiting_count += 1
        miss.hint, miss.row = tokens.hints[token] if tokens.hints else -1, row
        self.weights.lexicon.describe(
            tokens.text, tokens.offsets[2 * token], tokens.offsets[2 * token + 1], miss.features
        )
        fetch(self.weights.words, miss.features[0])
        for i in range(1, 1 + HASHED):
            fetch(self.weights.affixes, miss.features[i])
        prefetch_bytes(row, self.row_size * sizeof(int16_t))
        return 0

    cdef int compute_waiting(self) except -1 nogil:
        cdef const Kernels *k = self.weights.k
        cdef int width = self.weights.first.inputs, outputs = self.weights.first.outputs, i, j
        cdef int count = self.waiting_count
        cdef float *products = <float *>self.work_buffer.reserve(
            WAITING * (outputs + width) * sizeof(float)
        )
        cdef float *vectors = products + WAITING * outputs
        memset(vectors, 0, count * width * sizeof(float))
        for i in range(count):
            add_row(k, vectors + i * width, self.weights.words, self.waiting[i].features[0])
            for j in range(1, 1 + HASHED):
                add_row(k, vectors + i * width, self.weights.affixes, self.waiting[i].features[j])
            add_row(k, vectors + i * width, self.weights.hints, self.waiting[i].hint)
        self.weights.first.apply(vectors, width, count, products, outputs, False)
        for i in range(count):
            k.to_fixed(self.waiting[i].row, products + i * outputs, outputs)
        self.misses += count
        self.waiting_count = 0
        return 0


cdef class CompiledLexicalEncoder(CompiledEncoder):
    """The base of the window and the BiLSTM, which both start from each word's first product."""

    def __init__(self, WordWeights words not None, leaf_width, state_width, state_unit):
        super().__init__(leaf_width, state_width, state_unit)
        self.k, self.cache, self.word_buffer = kernels(), WordCache(words), Buffer()

    cdef int look_up(self, const Tokens *tokens, const Group *group) except -1 nogil:
        cdef int count = group.bounds[group.count], s
        self.words = <const int16_t **>self.word_buffer.reserve(count * sizeof(void *))
        self.cache.begin_group(count)
        for s in range(group.count):
            self.cache.find_rows(
                tokens, group.starts[s], group.bounds[s + 1] - group.bounds[s],
                self.words + group.bounds[s],
            )
        return self.cache.compute_waiting()
