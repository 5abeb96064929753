"""Matches a compiled pattern against the trees of a forest.

Each step of the program is an iterator over the ways in which it holds of a node, and keeps its
place in a `State`. To count, a step whose bindings nobody reads later is run to its end at once
and gives its total as one weighted way. So the ways of a conjunction are multiplied, not gone
through. If such a step reads no earlier binding either, its total is kept for each node.
"""

cimport cython
from cpython.exc cimport PyErr_CheckSignals
from libc.stdint cimport INT64_MAX, int64_t

import numpy as np

from fastrnn.syntax._relations cimport Cursor, Node, NodeTable, Relation, next_related

cpdef enum Kind:
    RELATED
    ALL
    EITHER
    NOT
    MAYBE_FIRST
    MAYBE_ALL

# `program.py` has these three as named tuples, and describes their fields.
cdef struct Step:
    int kind, child, earlier, later
    int relation, number, chain, test, name
    int sealed, once, memo, marks, independent

cdef struct Test:
    int column, needs_label, negated, same_node, same_label, first_capture, last_capture

cdef struct Capture:
    int column, slot

cdef struct State:
    Cursor cursor
    int part  # the current child step, or FRESH or FINISHED
    int height  # of the trail, when the step was entered
    bint begun  # whether a sealed step has been asked for a way
    int64_t product  # in a conjunction, the weight of the way so far
    int64_t listed  # how many matches had been listed when this step last gave a way
    int64_t limit_stamp  # `..` and `,,`: the stamp of the tree that `limit` is for
    int limit  # the last start (`..`) or the first end (`,,`) of a node that satisfies it

cdef enum:
    FRESH = -1
    FINISHED = -2
    WORK_OF_A_STEP = 4  # a node that is looked at is 1
    WORK_BETWEEN_SIGNALS = 1 << 24

PLACE_FIELDS = 5  # the arrays of `search.Matches` that have an entry for each node


def enlarged(rows, Py_ssize_t size):
    larger = np.empty((size, rows.shape[1]), np.int32)
    larger[:len(rows)] = rows
    return larger


@cython.final
cdef class Matcher:
    """One thread's state for one pattern and one forest. `columns` has a row for each symbol."""

    cdef NodeTable tree
    cdef object memory
    cdef const Step *steps
    cdef const Test *tests
    cdef const Capture *captures
    cdef const int *columns
    cdef const int[::1] required
    cdef Py_ssize_t width
    cdef State *states
    cdef int *bound  # for each name its node, then for each variable its value; or -1
    cdef int *trail  # the slots of `bound` that are set, in the order in which they were
    cdef int height
    cdef int64_t *memo  # shape (rows, nodes): `stamp` in the high half, a total in the low
    cdef int64_t stamp, max_ways, max_work, work_since_signals, listed
    cdef bint listing
    cdef bint has_names  # without any, matches are only counted and never listed
    # Where a listing stands: the tree's place in the list, the node, and whether it has matched.
    cdef Py_ssize_t place
    cdef int root
    cdef bint resuming

    def __init__(self, program, NodeTable tree not None, const int[:, ::1] columns not None):
        cdef const int[:, ::1] steps = program.steps, tests = program.tests
        cdef const int[:, ::1] captures = program.captures
        assert steps.shape[1] * sizeof(int) == sizeof(Step)
        assert tests.shape[1] * sizeof(int) == sizeof(Test)
        cdef int64_t[::1] states = np.zeros(steps.shape[0] * sizeof(State) // 8 + 1, np.int64)
        cdef int64_t[::1] memo = np.zeros(program.memos * tree.max_nodes + 1, np.int64)
        cdef int64_t[:, ::1] marks = np.zeros((program.marks, tree.max_tokens + 1), np.int64)
        cdef int[:, ::1] slots = np.full((2, program.slots + 1), -1, np.int32)
        self.memory = steps, tests, captures, columns, states, memo, marks, slots
        self.tree, self.width, self.required = tree, columns.shape[1], program.required
        self.steps, self.tests = <const Step *>&steps[0, 0], <const Test *>&tests[0, 0]
        self.captures = <const Capture *>&captures[0, 0] if captures.shape[0] else NULL
        self.columns = &columns[0, 0] if columns.shape[0] else NULL
        self.states, self.memo = <State *>&states[0], &memo[0]
        self.bound, self.trail = &slots[0, 0], &slots[1, 0]
        for step in range(steps.shape[0]):
            if self.steps[step].marks >= 0:
                self.states[step].cursor.reached = &marks[self.steps[step].marks, 0]
        self.root, self.has_names = -1, bool(program.names)

    def count(self, Py_ssize_t trees, bint unique, int max_ways, int64_t max_work):
        """The ways that each tree matches, up to `max_ways`; or, if `unique`, its nodes that do.

        Also returns a row for each node that matches: its tree, its ways and its PLACE_FIELDS;
        and the first tree that takes more than `max_work`, or None. From there on, counts are 0.
        """
        # Growing this takes the GIL, so it starts large enough for most patterns.
        cdef Py_ssize_t capacity = 8 * trees + self.tree.max_nodes
        cdef int[:, ::1] roots = np.empty((capacity, 2 + PLACE_FIELDS), np.int32)
        cdef int64_t[::1] counts = np.zeros(trees, np.int64)
        cdef Py_ssize_t t, found = 0
        cdef int64_t total, ways
        cdef int node
        cdef bint too_slow = False
        self.max_ways, self.max_work = 1 if unique else max_ways, max_work
        with nogil:
            for t in range(trees):
                if not self.has_required(t):
                    continue
                self.load(t)
                if found + self.tree.size > roots.shape[0]:
                    with gil:
                        roots = enlarged(roots[:found], 4 * found + 2 * self.tree.size)
                total, node = 0, self.next_root(0)
                while node < self.tree.size and (unique or total < max_ways):
                    ways = self.total(0, node)
                    if ways:
                        roots[found, 0], roots[found, 1] = t, ways
                        self.describe(node, &roots[found, 2])
                        found, total = found + 1, total + ways
                    node = self.next_root(node + 1)
                counts[t] = total if unique else min(total, max_ways)
                too_slow = self.tree.work > max_work
                if too_slow:
                    break
        if too_slow:
            counts[t] = 0
        return counts.base, roots.base[:found], t if too_slow else None

    def list_matches(
        self, const int[::1] trees, bint unique, int[::1] owners, int[:, :, ::1] places
    ):
        """Go on listing the matches in `trees`, which `count` has accepted. Returns how many.

        owners: shape (matches,), gets each match's tree.
        places: shape (matches, 1 + names, PLACE_FIELDS), gets its node and then the named ones.
        """
        assert self.has_names
        cdef Py_ssize_t found = 0, name
        self.max_ways, self.max_work, self.listing = 1, INT64_MAX, True
        with nogil:
            while found < owners.shape[0] and self.place < trees.shape[0]:
                if self.root < 0:
                    self.load(trees[self.place])
                    self.root = self.next_root(0)
                if not self.resuming:
                    self.undo(0)
                    self.enter(0, self.root)
                self.resuming = self.root < self.tree.size and self.next_way(0) != 0
                if self.resuming:
                    owners[found] = trees[self.place]
                    self.describe(self.root, &places[found, 0, 0])
                    for name in range(1, places.shape[1]):
                        self.describe(self.bound[name - 1], &places[found, name, 0])
                    found, self.listed = found + 1, self.listed + 1
                if unique or not self.resuming:
                    self.root, self.resuming = self.next_root(self.root + 1), False
                    if self.root >= self.tree.size:
                        self.root, self.place = -1, self.place + 1
        return found

    cdef int load(self, Py_ssize_t tree) except -1 nogil:
        self.work_since_signals += self.tree.work
        if self.work_since_signals > WORK_BETWEEN_SIGNALS:
            self.work_since_signals = 0
            with gil:
                PyErr_CheckSignals()
        self.tree.load(tree)
        self.stamp += 1
        return 0

    cdef void describe(self, int number, int *place) noexcept nogil:
        cdef const Node *node = &self.tree.nodes[max(number, 0)]
        place[0], place[1], place[2], place[3] = number, node.phrase, node.start, node.end
        place[4] = max(0, node.after - max(number, 0) - 2 * (node.end - node.start))

    cdef inline bint has_required(self, Py_ssize_t tree) noexcept nogil:
        cdef Py_ssize_t i
        for i in range(self.required.shape[0]):
            if not self.tree.has_any(tree, self.columns + self.required[i], self.width):
                return False
        return True

    cdef inline int next_root(self, int node) noexcept nogil:
        """The first node from this one on that may match, or one past the tree's last."""
        if self.steps[0].kind != RELATED:
            return node
        return self.skip_unfit(&self.tests[self.steps[0].test], node, self.tree.size)

    cdef inline int skip_unfit(self, const Test *test, int node, int end) noexcept nogil:
        while node < end and not self.may_fit(test, node):
            node += 1
        return node

    cdef inline bint may_fit(self, const Test *test, int node) noexcept nogil:
        """Test only the label of a description, which rules out most nodes."""
        return not test.needs_label or self.label_fits(test, node)

    cdef inline int value(self, int node, int column) noexcept nogil:
        return self.columns[self.tree.nodes[node].symbol * self.width + column]

    cdef inline bint label_fits(self, const Test *test, int node) noexcept nogil:
        return (self.value(node, test.column) >> (node == 0)) & 1

    cdef inline void bind(self, int slot, int value) noexcept nogil:
        self.bound[slot], self.trail[self.height] = value, slot
        self.height += 1

    cdef inline void undo(self, int height) noexcept nogil:
        while self.height > height:
            self.height -= 1
            self.bound[self.trail[self.height]] = -1

    cdef inline bint fits(self, const Test *test, int node) noexcept nogil:
        """Whether a node fits a description. If so, its variables are bound."""
        cdef int other, capture, slot, value, height = self.height
        cdef bint fits
        if test.same_node >= 0 or test.same_label >= 0:
            other = self.bound[max(test.same_node, test.same_label)]
            if other < 0:
                return False
            if test.same_node >= 0:
                return (other == node) != test.negated
            return (self.value(other, test.column) == self.value(node, test.column)) != test.negated
        if not self.label_fits(test, node):
            return test.negated
        fits = True
        for capture in range(test.first_capture, test.last_capture):
            slot = self.captures[capture].slot
            value = self.value(node, self.captures[capture].column)
            if self.bound[slot] < 0:
                self.bind(slot, value)
            fits = fits and self.bound[slot] == value
        if test.negated or not fits:
            self.undo(height)
        return fits != test.negated

    cdef inline void enter(self, int step, int node) noexcept nogil:
        """Set a step to give the ways in which it holds of a node."""
        cdef State *state = &self.states[step]
        state.cursor.origin, state.cursor.node = node, -1
        state.part, state.height, state.begun = FRESH, self.height, False

    cdef inline bint has_failed(self, int step, int node) noexcept nogil:
        """Whether the total that is kept for a step at a node is 0."""
        cdef int row = self.steps[step].memo
        return row >= 0 and self.memo[row * self.tree.max_nodes + node] == self.stamp << 32

    cdef int64_t total(self, int step, int node) noexcept nogil:
        """The ways in which a step holds of a node, as far as they matter. Binds nothing."""
        cdef int64_t *memo = NULL
        if self.steps[step].memo >= 0:
            memo = &self.memo[self.steps[step].memo * self.tree.max_nodes + node]
            if memo[0] >> 32 == self.stamp:
                return <int>memo[0]
        cdef int64_t total = 0, weight = 1, most = 1 if self.steps[step].once else self.max_ways
        cdef bint listing = self.listing
        self.listing = False
        self.enter(step, node)
        while weight and total < most:
            weight = self.advance(step)
            total = min(total + weight, most)
        self.undo(self.states[step].height)
        self.listing = listing
        if memo:
            memo[0] = self.stamp << 32 | total
        return total

    cdef int64_t next_way(self, int step) noexcept nogil:
        """The weight of an entered step's next way, or 0 when there is none."""
        cdef State *state = &self.states[step]
        cdef int64_t total
        if not self.steps[step].sealed:
            return self.advance(step)
        if not state.begun and self.listing and self.steps[step].memo < 0:
            state.begun = True
        elif not state.begun:
            total = self.total(step, state.cursor.origin)
            self.enter(step, state.cursor.origin)
            state.begun = True
            if not (total and self.listing):
                return total
        elif not self.listing or state.listed == self.listed:
            # What follows a sealed step has failed, and would fail again for its other ways.
            self.undo(state.height)
            return 0
        state.listed = self.listed
        return self.advance(step)

    cdef int64_t advance(self, int number) noexcept nogil:
        cdef const Step *step = &self.steps[number]
        cdef State *state = &self.states[number]
        cdef int64_t weight
        self.tree.work += WORK_OF_A_STEP
        if self.tree.work > self.max_work or state.part == FINISHED:
            self.undo(state.height)
            return 0
        if step.kind == RELATED:
            return self.advance_related(step, state)
        if step.kind == NOT:
            state.part = FINISHED
            return self.total(step.child, state.cursor.origin) == 0
        cdef bint fresh = state.part == FRESH
        if fresh:
            state.part = step.child
            self.enter(step.child, state.cursor.origin)
        if step.kind == ALL:
            return self.advance_all(state)
        weight = self.next_way(state.part)
        if step.kind == EITHER:
            while not weight and self.steps[state.part].later >= 0:
                state.part = self.steps[state.part].later
                self.enter(state.part, state.cursor.origin)
                weight = self.next_way(state.part)
        elif step.kind == MAYBE_FIRST or (fresh and not weight):
            state.part, weight = FINISHED, 1
        return weight

    cdef inline int64_t advance_related(self, const Step *step, State *state) noexcept nogil:
        cdef Cursor *at = &state.cursor
        cdef const Test *test = &self.tests[step.test]
        cdef int64_t weight = self.next_way(step.child) if at.node >= 0 and step.child >= 0 else 0
        if at.node < 0 and step.independent and step.relation in (Relation.LATER, Relation.EARLIER):
            if self.has_no_candidate(step, state):
                return 0
            # A listing would have to find the node, so counting must take as long to bound it.
            if step.sealed and (step.once or self.max_ways == 1) and not self.has_names:
                state.part = FINISHED
                return 1
        while not weight:
            self.undo(state.height)
            self.tree.work += 1
            if step.relation == Relation.DESCENDANT:
                at.node = self.next_descendant(test, at)
            else:
                at.node = next_related(self.tree, <Relation>step.relation, step.number, at)
            if at.node < 0 or self.tree.work > self.max_work:
                return 0
            if step.chain >= 0:
                at.passable = self.fits(&self.tests[step.chain], at.node)
            if not (self.may_fit(test, at.node) and self.fits(test, at.node)):
                continue
            if step.name >= 0:
                self.bind(step.name, at.node)
            if step.child < 0:
                return 1
            if self.has_failed(step.child, at.node):
                continue
            self.tree.work += WORK_OF_A_STEP
            self.enter(step.child, at.node)
            weight = self.next_way(step.child)
        return weight

    cdef inline int next_descendant(self, const Test *test, Cursor *at) noexcept nogil:
        """The next node below the origin that may fit, or -1."""
        cdef int first = max(at.origin, at.node) + 1, end = self.tree.nodes[at.origin].after
        cdef int node = self.skip_unfit(test, first, end)
        self.tree.work += node - first
        return node if node < end else -1

    cdef bint has_no_candidate(self, const Step *step, State *state) noexcept nogil:
        """Whether `..` or `,,` fails. One look through the tree settles it for every node."""
        cdef const Node *nodes = self.tree.nodes
        cdef bint later = step.relation == Relation.LATER
        cdef int i, node
        if self.tree.size == 1:  # A root with no words is not before or after itself.
            return True
        if state.limit_stamp != self.stamp:
            state.limit_stamp, state.limit = self.stamp, 0 if later else nodes[0].end
            self.tree.work += self.tree.size
            for i in range(self.tree.size):
                node = self.tree.size - 1 - i if later else i
                if later and nodes[node].start > state.limit and self.satisfies(step, node):
                    state.limit = nodes[node].start
                elif not later and nodes[node].end < state.limit and self.satisfies(step, node):
                    state.limit = nodes[node].end
        node = state.cursor.origin
        return nodes[node].end > state.limit if later else nodes[node].start < state.limit

    cdef bint satisfies(self, const Step *step, int node) noexcept nogil:
        """Whether a node fits a step's description and condition. Binds nothing."""
        cdef int height = self.height
        cdef bint found = self.fits(&self.tests[step.test], node)
        if found and step.child >= 0:
            if step.name >= 0:
                self.bind(step.name, node)
            found = self.total(step.child, node) != 0
        self.undo(height)
        return found

    cdef inline int64_t advance_all(self, State *state) noexcept nogil:
        """Move the last part on; when a part has no more ways, move on the one before it."""
        cdef const Step *part
        cdef int64_t weight
        while True:
            part = &self.steps[state.part]
            weight = self.next_way(state.part)
            self.tree.work += 1
            if not weight:
                if part.earlier < 0:
                    return 0
                state.part = part.earlier
                continue
            if part.earlier >= 0:
                weight = min(weight * self.states[part.earlier].product, self.max_ways)
            if part.later < 0:
                return weight
            self.states[state.part].product = weight
            state.part = part.later
            self.enter(state.part, state.cursor.origin)
