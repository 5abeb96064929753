"""Beam search over left-corner derivations, scored by the Simple Synchrony Network."""

from cpython.exc cimport PyErr_CheckSignals
from libc.math cimport INFINITY
from libc.string cimport memcpy, memmove, memset

import numpy as np

from fastrnn.kernels._kernels cimport RULED_OUT, Kernels, kernels
from fastrnn.nn._products cimport Matrix
from fastrnn.ssn._ssn cimport copy_row, require
from fastrnn.ssn._ssn_rules cimport (
    ATTACH, FINISH, INPUTS, KINDS, LINKS, MODIFY, PROJECT, SHIFT, TransitionSystem, State,
)


cdef enum:
    BRANCHING = 10  # the most decisions that are tried from one state, besides shifting
    ROUND_FACTOR = 2  # a round holds this many times the beam's states
    MOST_UNARIES = 3  # the search stacks no more one-child phrases than this on a phrase
    WORK_BETWEEN_SIGNALS = 1 << 28  # multiplications


cdef struct Move:
    double score
    int state, decision


# The best `capacity` moves that were pushed, best first.
cdef struct TopMoves:
    Move *moves
    int size, capacity


cdef inline double threshold(const TopMoves *best) noexcept nogil:
    return best.moves[best.size - 1].score if best.size == best.capacity else -INFINITY


cdef void push(TopMoves *best, double score, int state, int decision) noexcept nogil:
    if not score > threshold(best):
        return
    best.size = min(best.size + 1, best.capacity)
    cdef int place = best.size - 1
    while place and best.moves[place - 1].score < score:
        best.moves[place] = best.moves[place - 1]
        place -= 1
    best.moves[place] = Move(score, state, decision)


cdef class BeamSearch:
    """The search of Henderson (2004), section 5. `beam` is its post-word beam width.

    Between two words the search goes in rounds. A round's states share one matrix product, and
    their best successors make the next round, until none could enter the beam. It is not
    thread-safe.

    `table` has the rows that `State.inputs` names. A generative model needs each token's tag, its
    index among that tag's words (`options`), and each tag's output matrix (`words`). A conditional
    one needs `ahead`, of shape (tokens, outputs), which the lookahead adds to the logits.
    """

    cdef const Kernels *k
    cdef TransitionSystem rules
    cdef Matrix recurrent, output
    cdef list words
    cdef const float[:, ::1] table, ahead
    cdef const int[:] tags, options
    cdef float[:, ::1] vectors, linked, logits, softmax_buffer
    cdef int[:, ::1] state_buffer
    cdef double[:, :, ::1] move_buffer
    cdef State *states
    # This round's states, the moves that make the next round, and those that shift the next word.
    cdef TopMoves current, next_round, post_word
    cdef int width, beam, size, end

    def __init__(
        self, TransitionSystem rules not None, Matrix recurrent not None, Matrix output not None,
        list words, const float[:, ::1] table, const float[:, ::1] ahead, const int[:] tags,
        const int[:] options, int beam,
    ):
        cdef Py_ssize_t tokens = tags.shape[0], token
        cdef int capacity = ROUND_FACTOR * beam, widest = output.outputs
        cdef Matrix matrix
        self.k, self.rules, self.recurrent, self.output = kernels(), rules, recurrent, output
        self.words, self.table, self.ahead = list(words), table, ahead
        self.tags, self.options, self.width, self.beam = tags, options, recurrent.outputs, beam
        require(beam > 0 and recurrent.inputs == LINKS * self.width)
        require(table.shape[0] == rules.symbols + 2 * tokens and options.shape[0] == tokens)
        require(table.shape[1] == output.inputs == self.width)
        require(output.outputs == KINDS + rules.labels + len(words))
        if rules.conditional:
            require(ahead is not None and (ahead.shape[0], ahead.shape[1]) == (tokens, widest))
        for token in range(0 if rules.conditional else tokens):
            require(0 <= tags[token] < len(words))
            matrix = words[tags[token]]
            require(matrix is not None and matrix.inputs == self.width)
            require(0 <= options[token] < matrix.outputs)
            widest = max(widest, matrix.outputs)
        self.linked = np.empty((capacity, recurrent.inputs), np.float32)
        self.logits = np.empty((capacity, output.outputs), np.float32)
        self.softmax_buffer = np.empty((capacity, widest), np.float32)
        self.move_buffer = np.empty((3, capacity, sizeof(Move) // sizeof(double)))
        self.current = TopMoves(<Move *>&self.move_buffer[0, 0, 0], 0, capacity)
        self.next_round = TopMoves(<Move *>&self.move_buffer[1, 0, 0], 0, capacity)
        self.post_word = TopMoves(<Move *>&self.move_buffer[2, 0, 0], 0, beam)
        self.allocate(1024 + 8 * capacity)

    cdef int allocate(self, int capacity) except -1:
        vectors = np.empty((capacity, self.width), np.float32)
        states = np.empty((capacity, sizeof(State) // sizeof(int)), np.intc)
        if self.size:
            vectors[: self.size] = self.vectors[: self.size]
            states[: self.size] = self.state_buffer[: self.size]
        self.vectors, self.state_buffer = vectors, states
        self.states = <State *>&self.state_buffer[0, 0]
        return 0

    cdef int collect_garbage(self) except -1:
        """Drop the states that no pending move descends from, so that memory stays bounded."""
        cdef int[::1] places = np.zeros(self.size, np.intc)
        cdef TopMoves *pending[2]
        cdef State *state
        cdef int kept = 0, i, j
        pending[0], pending[1] = &self.current, &self.post_word
        for j in range(2):
            for i in range(pending[j].size):
                places[pending[j].moves[i].state] = True
        for i in range(self.size - 1, 0, -1):
            places[self.states[i].previous] |= places[i]
        for i in range(self.size):
            if places[i]:
                places[i], state = kept, self.states + kept
                state[0] = self.states[i]
                memmove(&self.vectors[kept, 0], &self.vectors[i, 0], self.width * sizeof(float))
                state.previous = places[state.previous] if i else -1
                for j in range(LINKS):
                    state.links[j] = places[state.links[j]] if state.links[j] >= 0 else -1
                kept += 1
        for j in range(2):
            for i in range(pending[j].size):
                pending[j].moves[i].state = places[pending[j].moves[i].state]
        self.size = kept
        if 2 * kept > self.vectors.shape[0]:
            self.allocate(2 * self.vectors.shape[0])
        return 0

    cdef int apply_moves(self, TopMoves *moves) except -1 nogil:
        """Apply these moves and empty their list. The new states become the current round."""
        cdef int i
        cdef Move *move
        memcpy(self.current.moves, moves.moves, moves.size * sizeof(Move))
        self.current.size, moves.size = moves.size, 0
        if self.size + self.current.size > self.vectors.shape[0]:
            with gil:
                self.collect_garbage()
        for i in range(self.current.size):
            move = self.current.moves + i
            self.rules.advance(self.states, self.size, move.state, move.decision, self.end)
            move.state = self.size
            self.size += 1
        return 0

    cdef inline float normaliser(self, const float *logits, int size) noexcept nogil:
        memcpy(&self.softmax_buffer[0, 0], logits, size * sizeof(float))
        return self.k.softmax(&self.softmax_buffer[0, 0], size)

    cdef int step(self, int position) except -1 nogil:
        """Compute this round's history vectors and logits. Those of the kinds are normalised."""
        cdef int rows = self.current.size, width = self.width, outputs = self.output.outputs, i, j
        cdef const State *states = self.states + self.size - rows
        cdef float *vectors = &self.vectors[self.size - rows, 0]
        cdef float *logits
        cdef float normaliser
        memset(vectors, 0, rows * width * sizeof(float))
        for i in range(rows):
            for j in range(INPUTS):
                if states[i].inputs[j] >= 0:
                    self.k.add_scaled(
                        vectors + i * width, &self.table[states[i].inputs[j], 0], 1, width
                    )
            for j in range(LINKS):
                copy_row(&self.linked[i, j * width], &self.vectors[0, 0], states[i].links[j], width)
        self.recurrent.apply(&self.linked[0, 0], LINKS * width, rows, vectors, width, True)
        self.k.tanh(vectors, rows * width)
        self.output.apply(vectors, width, rows, &self.logits[0, 0], outputs, False)
        for i in range(rows):
            logits = &self.logits[i, 0]
            if self.rules.conditional and position < self.end:
                self.k.add_scaled(logits, &self.ahead[position, 0], 1, outputs)
            for j in range(KINDS):
                if not states[i].legal >> j & 1:
                    logits[j] = RULED_OUT
            normaliser = self.normaliser(logits, KINDS)
            for j in range(KINDS):
                logits[j] -= normaliser
        return 0

    cdef int shift_word(self, int position, Matrix words) except -1 nogil:
        """Push each current state's shift, or its finish after the last word, onto the beam."""
        cdef int kind = SHIFT if position < self.end else FINISH, count = 0, i
        cdef int first_tag = KINDS + self.rules.labels, tags = self.output.outputs - first_tag
        cdef Move *candidates = self.next_round.moves
        cdef Move move
        cdef float *logits
        for i in range(self.current.size):
            move, logits = self.current.moves[i], &self.logits[i, first_tag - 1] + 1
            if not self.states[move.state].legal >> kind & 1:
                continue
            move.score += self.logits[i, kind]
            if words is None:
                push(&self.post_word, move.score, move.state, kind)
                continue
            move.score += logits[self.tags[position]] - self.normaliser(logits, tags)
            if move.score > threshold(&self.post_word):
                copy_row(&self.linked[count, 0], &self.vectors[0, 0], move.state, self.width)
                candidates[count] = move
                count += 1
        if count:
            words.apply(
                &self.linked[0, 0], self.linked.shape[1], count, &self.softmax_buffer[0, 0],
                self.softmax_buffer.shape[1], False,
            )
        for i in range(count):
            logits = &self.softmax_buffer[i, 0]
            candidates[i].score += logits[self.options[position]]
            candidates[i].score -= self.k.softmax(logits, words.outputs)
            push(&self.post_word, candidates[i].score, candidates[i].state, SHIFT)
        return 0

    cdef bint may_project(self, const State *state) noexcept nogil:
        cdef int unaries = 0
        if not state.legal >> PROJECT & 1:
            return False
        while state.only_child >= 0:
            state, unaries = self.states + state.previous, unaries + 1
        return unaries < MOST_UNARIES

    cdef void expand(self, int row) noexcept nogil:
        """Push a current state's other decisions onto the next round, except for dead ends."""
        cdef Move move = self.current.moves[row]
        cdef const State *state = self.states + move.state
        cdef float *logits = &self.logits[row, 0]
        cdef double floor = threshold(&self.post_word), score, base = move.score + logits[PROJECT]
        cdef int labels = self.rules.labels, tried = 0, kind, label
        for kind in range(ATTACH, MODIFY + 1):
            if state.legal >> kind & 1 and move.score + logits[kind] > floor:
                push(&self.next_round, move.score + logits[kind], move.state, kind)
                tried += 1
        if not self.may_project(state) or base <= max(floor, threshold(&self.next_round)):
            return
        logits += KINDS
        base -= self.normaliser(logits, labels)
        for _ in range(min(labels, BRANCHING - tried)):
            label = self.k.argmax(logits, labels)
            score, logits[label] = base + logits[label], RULED_OUT
            if score <= max(floor, threshold(&self.next_round)):
                break
            if state.position < self.end or not self.rules.must_branch(label, state.label):
                push(&self.next_round, score, move.state, PROJECT + label)

    cdef list decisions(self, int state):
        decisions = [FINISH]
        while state:
            decisions.append(self.states[state].decision)
            state = self.states[state].previous
        return decisions[::-1]

    def __call__(self, int start, int end, int count):
        """Up to `count` derivations of these tokens, each (log-probability, decisions)."""
        cdef int position, i
        cdef Matrix words
        cdef long long work = 0
        require(0 <= start < end <= self.tags.shape[0] and 0 < count <= self.beam)
        self.rules.start(self.states, start)
        self.size, self.end, self.current.moves[0] = 1, end, Move(0, 0, -1)
        self.current.size, self.next_round.size, self.post_word.size = 1, 0, 0
        # A list of pointers needs no lock, and `self.words` keeps the matrices alive.
        cdef size_t[::1] matrices = np.full(end - start + 1, <size_t><void *>None, np.uintp)
        for i in range(0 if self.rules.conditional else end - start):
            words = self.words[self.tags[start + i]]
            matrices[i] = <size_t><void *>words
        with nogil:
            for position in range(start, end + 1):
                self.post_word.capacity = self.beam if position < end else count
                while self.current.size:
                    work += <long long>self.current.size * self.width * (LINKS * self.width + 4096)
                    if work > WORK_BETWEEN_SIGNALS:
                        work = 0
                        with gil:
                            PyErr_CheckSignals()
                    self.step(position)
                    self.shift_word(position, <Matrix><void *>matrices[position - start])
                    for i in range(self.current.size):
                        self.expand(i)
                    self.apply_moves(&self.next_round)
                if position < end:
                    self.apply_moves(&self.post_word)
        return [
            (self.post_word.moves[i].score, self.decisions(self.post_word.moves[i].state))
            for i in range(self.post_word.size)
        ]
