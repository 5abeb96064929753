"""Left-corner derivations (Henderson 2004, section 2): parser states, and trees as decisions."""

import numpy as np

DECISIONS = SHIFT, ATTACH, MODIFY, FINISH, PROJECT


cdef int require(bint condition, str cause) except -1:
    if not condition:
        raise ValueError(cause)
    return 0


cdef inline Py_ssize_t write_phrase(
    int[:, ::1] out, Py_ssize_t row, int tree, int label, int start, int end
) noexcept:
    out[row, 0], out[row, 1], out[row, 2], out[row, 3] = tree, label, start, end
    return row + 1


cdef class TransitionSystem:
    """Which decisions are legal, and what they do. Each tree has exactly one legal derivation.

    A label may be a fused unary chain. `lowest[Y]` is the plain label at the bottom of Y, and
    `fused[A, X]` is the chain of plain label A over X, or -1. A `conditional` model sees where the
    sentence ends, so it has no choice between shifting and finishing.
    """

    def __init__(self, const int[::1] lowest, const int[:, ::1] fused, bint conditional):
        self.lowest, self.fused, self.conditional = lowest, fused, conditional
        self.labels = lowest.shape[0]
        self.symbols = KINDS - ROOT + self.labels
        require(
            0 < fused.shape[0] <= fused.shape[1] == self.labels
            and 0 <= np.min(lowest) <= np.max(lowest) < fused.shape[0]
            and np.max(fused) < self.labels,
            "the label tables do not fit each other",
        )

    cdef bint must_branch(self, int label, int only_child) noexcept nogil:
        """Whether a node needs a second child, because this unary chain has a fused label."""
        return only_child >= 0 and self.fused[self.lowest[label], only_child] >= 0

    cdef void start(self, State *state, int position) noexcept nogil:
        cdef int i
        for i in range(LINKS):
            state.links[i] = -1
        state.inputs[LAST_KIND], state.inputs[TOP_LABEL] = FINISH, KINDS
        state.inputs[LAST_WORD] = state.inputs[FIRST_WORD] = -1
        state.position, state.legal, state.label = position, 1 << SHIFT, ROOT
        state.only_child = state.previous = state.decision = -1

    cdef void advance(
        self, State *states, int index, int previous, int decision, int end
    ) noexcept nogil:
        """Write `states[index]`, after a legal decision other than FINISH. Words end at `end`."""
        cdef const State *old = states + previous
        cdef State *new = states + index
        cdef const State *below
        if decision == SHIFT:
            self.start(new, old.position + 1)
            new.label, new.links[BELOW] = WORD, previous
            new.inputs[LAST_WORD] = self.symbols + 2 * old.position
            new.inputs[FIRST_WORD] = new.inputs[LAST_WORD] + 1
        elif decision >= PROJECT:
            new[0] = old[0]
            new.label, new.only_child = decision - PROJECT, old.label
            new.links[OWN] = -1
            new.links[FIRST_CHILD] = new.links[LAST_CHILD] = previous
        else:
            new[0] = states[old.links[BELOW]]
            new.position, new.only_child = old.position, -1
            new.inputs[LAST_WORD] = old.inputs[LAST_WORD]
            new.links[OWN], new.links[LAST_CHILD] = old.links[BELOW], previous
            if new.links[FIRST_CHILD] < 0:
                new.links[FIRST_CHILD], new.inputs[FIRST_WORD] = previous, old.inputs[FIRST_WORD]
        new.previous, new.decision = previous, decision
        new.inputs[LAST_KIND] = min(decision, <int>PROJECT)
        new.inputs[TOP_LABEL] = KINDS - ROOT + new.label

        new.legal = (new.label != WORD) << SHIFT | (new.label == ROOT) << FINISH
        if new.label != ROOT and not self.must_branch(new.label, new.only_child):
            below = states + new.links[BELOW]
            new.legal |= 1 << PROJECT
            # A phrase that starts with one of its own label and goes on is derived by MODIFY.
            if below.only_child < 0 or below.only_child != self.lowest[below.label]:
                new.legal |= 1 << ATTACH
            if below.label != ROOT and not self.must_branch(below.label, below.only_child):
                new.legal |= 1 << MODIFY
        if self.conditional:
            new.legal &= ~(1 << SHIFT if new.position == end else 1 << FINISH)

    def derive(self, const int[:, ::1] phrases, const int[::1] bounds, const int[::1] lengths):
        """The concatenated decisions of some trees, and their bounds, in linear time.

        Tree t has `lengths[t]` words, and the rows of `phrases` from `bounds[t]` on: each
        (plain label, start, end), in preorder, without the root.
        """
        cdef Py_ssize_t trees = lengths.shape[0], t, row
        require(bounds.shape[0] == trees + 1 and phrases.shape[1] == 3, "the shapes do not fit")
        require(bounds[0] == 0 and bounds[trees] == phrases.shape[0], "the bounds do not fit")
        for t in range(trees):
            require(bounds[t] <= bounds[t + 1] and lengths[t] > 0, "a tree is empty")
        for row in range(phrases.shape[0]):
            require(0 <= phrases[row, 0] < self.fused.shape[0], "a label is unknown")
        result = np.empty(2 * int(np.sum(lengths)) + phrases.shape[0] + trees, np.intc)
        result_bounds = np.zeros(trees + 1, np.intc)
        cdef int[::1] out = result, out_bounds = result_bounds
        cdef int[:, ::1] buffer = np.empty((1 + np.diff(bounds).max(initial=0), 5), np.intc)
        cdef OpenPhrase *stack = <OpenPhrase *>&buffer[0, 0]
        cdef int size = 0, depth, position
        for t in range(trees):
            stack[0] = OpenPhrase(ROOT, -1, -1, -1, ATTACH)
            depth, row = 0, bounds[t]
            for position in range(lengths[t]):
                while row < bounds[t + 1] and phrases[row, 1] == position:
                    depth += 1
                    stack[depth] = OpenPhrase(
                        phrases[row, 0], position, phrases[row, 2], -1, ATTACH
                    )
                    row += 1
                out[size] = SHIFT
                size += 1
                depth = self.reduce(stack, depth, position, &out[0], &size)
            require(depth == 0 and row == bounds[t + 1], "the phrases are not a tree in preorder")
            out[size] = FINISH
            size += 1
            out_bounds[t + 1] = size
        return result[:size], result_bounds

    cdef int reduce(
        self, OpenPhrase *stack, int depth, int position, int *out, int *size
    ) noexcept:
        """Write the decisions between one shift and the next. Returns the stack's new depth."""
        cdef OpenPhrase child = OpenPhrase(WORD, position, position + 1, -1, ATTACH)
        cdef OpenPhrase *parent
        while True:
            parent = stack + depth
            if parent.start != child.start:
                out[size[0]], parent.next_kind = parent.next_kind, ATTACH
                size[0] += 1
            elif parent.end == child.end and self.must_branch(parent.label, child.label):
                parent.label, parent.slot = self.fused[parent.label, child.label], child.slot
                out[parent.slot] = PROJECT + parent.label
            elif parent.end != child.end and parent.label == child.label:
                parent.slot, parent.next_kind = child.slot, MODIFY
            else:
                parent.slot, out[size[0]] = size[0], PROJECT + parent.label
                size[0] += 1
            if parent.end != child.end:
                return depth
            child, depth = parent[0], depth - 1

    def phrases(
        self, const int[::1] decisions, const int[::1] bounds, const int[::1] chain_bounds,
        const int[::1] chain_labels,
    ):
        """The phrases of some legal derivations, without roots, in the order in which they close.

        The result has shape (phrases, 4): derivation, plain label, start, end. Label Y stands for
        `chain_labels[chain_bounds[Y] : chain_bounds[Y + 1]]`, top down. FINISH is passed over, so
        the derivations of a sentence's pieces may be joined into one.
        """
        cdef Py_ssize_t count = bounds.shape[0] - 1, total = decisions.shape[0], d, step, size = 0
        cdef int depth, position, decision, label, start, i
        require(chain_bounds.shape[0] == self.labels + 1, "the chains do not fit")
        for i in range(self.labels):
            require(
                0 <= chain_bounds[i] < chain_bounds[i + 1] <= chain_labels.shape[0],
                "the chains do not fit",
            )
        for d in range(count):
            require(0 <= bounds[d] <= bounds[d + 1] <= total, "the bounds do not fit")
        for step in range(total):
            label = decisions[step] - PROJECT
            require(-PROJECT <= label < self.labels, "a decision is not legal")
            if label >= 0:
                size += chain_bounds[label + 1] - chain_bounds[label]
            size += decisions[step] == MODIFY
        result = np.empty((size, 4), np.intc)
        cdef int[:, ::1] out = result
        cdef int[::1] labels = np.empty(total, np.intc), starts = np.empty(total, np.intc)
        size = 0
        for d in range(count):
            depth = position = 0
            for step in range(bounds[d], bounds[d + 1]):
                decision = decisions[step]
                if decision == SHIFT:
                    labels[depth], starts[depth] = WORD, position
                    depth, position = depth + 1, position + 1
                if decision == SHIFT or decision == FINISH:
                    continue
                require(depth > 0, "a decision is not legal")
                depth -= 1
                label, start = labels[depth], starts[depth]
                if label != WORD:
                    for i in reversed(range(chain_bounds[label], chain_bounds[label + 1])):
                        size = write_phrase(out, size, d, chain_labels[i], start, position)
                if decision >= PROJECT:
                    labels[depth] = decision - PROJECT
                    depth += 1
                elif decision == MODIFY:
                    require(depth > 0 and labels[depth - 1] != WORD, "a decision is not legal")
                    label = self.lowest[labels[depth - 1]]
                    size = write_phrase(out, size, d, label, starts[depth - 1], start)
        return result[:size]

    def merge(
        self, const int[::1] decisions, const int[::1] bounds, const int[::1] owners,
        const int[::1] sentences,
    ):
        """Merge common prefixes, in linear time. Returns the fields of `transitions.Trie`.

        Derivation d is of the sentence `owners[d]`, and `sentences` has the bounds of the tokens.
        """
        cdef Py_ssize_t count = owners.shape[0], total = decisions.shape[0], d
        cdef int roots = sentences.shape[0] - 1, size = roots, edges = 0, level = 0, edge, step
        cdef int source, decision, end, active = count, kept, i
        require(bounds.shape[0] == count + 1 and roots > 0, "the shapes do not fit")
        for d in range(count):
            require(0 <= bounds[d] < bounds[d + 1] <= total, "a derivation is empty")
            require(0 <= owners[d] < roots, "a derivation has no sentence")
        state_array = np.empty((roots + total, sizeof(State) // sizeof(int)), np.intc)
        edge_array, path_array = np.empty((4, total), np.intc), np.zeros(total, np.intc)
        cdef int[:, ::1] buffer = state_array
        cdef State *states = <State *>&buffer[0, 0]
        cdef int[::1] sources = edge_array[0], choices = edge_array[1], targets = edge_array[2]
        cdef int[::1] siblings = edge_array[3], newest = np.full(roots + total, -1, np.intc)
        cdef int[::1] paths = path_array, reached = np.array(owners)
        cdef int[::1] unfinished = np.arange(count, dtype=np.intc)
        cdef int[::1] next_words = np.full(roots + total, -1, np.intc)
        for i in range(roots):
            self.start(states + i, sentences[i])
        levels = [0]
        while active:
            levels.append(size)
            kept = 0
            for i in range(active):
                d = unfinished[i]
                step, source, end = bounds[d] + level, reached[d], sentences[owners[d] + 1]
                decision = decisions[step]
                require(
                    0 <= decision < PROJECT + self.labels
                    and states[source].legal >> min(decision, <int>PROJECT) & 1
                    and (decision == FINISH) == (step + 1 == bounds[d + 1])
                    and decision != (SHIFT if states[source].position >= end else FINISH),
                    "a decision is not legal",
                )
                if states[source].position < end:
                    next_words[source] = states[source].position
                edge = newest[source]
                while edge >= 0 and choices[edge] != decision:
                    edge = siblings[edge]
                if edge < 0:
                    edge, edges = edges, edges + 1
                    sources[edge], choices[edge], targets[edge] = source, decision, size
                    siblings[edge], newest[source] = newest[source], edge
                    if decision != FINISH:
                        self.advance(states, size, source, decision, end)
                        size += 1
                paths[step], reached[d] = edge, targets[edge]
                if decision != FINISH:
                    unfinished[kept] = d
                    kept += 1
            active, level = kept, level + 1
        links, inputs, rest = np.split(state_array[:size], [LINKS, LINKS + INPUTS], axis=1)
        return (
            links, inputs, np.asarray(next_words[:size]), rest[:, 0], np.array(levels, np.intc),
            edge_array[0, :edges], edge_array[1, :edges], path_array,
        )
