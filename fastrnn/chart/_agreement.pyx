"""Joint decoding chooses the labels and tags of one binary tree so that they agree.

The network scores each node's chain and each word's tag alone. A labelling also pays a cost for
each child that its parent almost never has in that place, and for each phrase with no child that
could head it. `training/chart/agreement.py` learns those costs from a treebank. Dynamic programming
over the tree then finds the labelling with the best sum.
"""

cimport cython
from libc.math cimport INFINITY

import numpy as np

from fastrnn._nodes cimport COLUMNS, END, START, UP


cdef enum:  # A child's place is a sum of these. One in the middle has neither.
    FIRST = 1
    LAST = 2
    ONLY = FIRST | LAST


@cython.final
cdef class AgreementCosts:
    """A model's costs. A parent is one of the inventory's labels, or the root after the last.

    `children` has the shape (parents, names, 4), for each place of the child. `heads`, of shape
    (parents, names), is 1 for a child that can head the parent. `headless` has a cost for each
    parent.
    """

    def __init__(self, inventory, children, heads, headless):
        self.tags, self.top = len(inventory.tags), len(inventory.labels)
        shape = self.top + 1, len(inventory.names)
        if (children.shape, heads.shape, headless.shape) != ((*shape, 4), shape, shape[:1]):
            raise ValueError("the costs do not fit the inventory")
        self.children, self.heads, self.headless = children, heads, headless
        # Each chain's highest label as a child, and its lowest one as a parent.
        names, bounds = np.append(inventory.chain_names, np.int32(0)), inventory.chain_bounds
        self.upper, self.lower = names[bounds[:-1]], names[bounds[1:] - 1] - np.int32(self.tags)


cdef inline bint is_word(const int *node) noexcept nogil:
    return node[END] - node[START] == 1


cdef inline int right_child(const int *nodes, int row) noexcept nogil:
    cdef const int *left = nodes + COLUMNS * (row + 1)
    return row + 2 * (left[END] - left[START])


cdef inline void offer(Sequence *best, int head, float score, int chain, int detail) noexcept nogil:
    if score > best.scores[head]:
        best.scores[head], best.chains[head], best.details[head] = score, chain, detail


@cython.final
cdef class JointDecoder:
    """One thread's memory for joint decoding."""

    def __init__(self, AgreementCosts costs not None):
        self.costs, self.score_buffer, self.owner_buffer = costs, Buffer(), Buffer()

    cdef inline float child_cost(self, int parent, int child, int place) noexcept nogil:
        return self.costs.children[parent, child, place]

    cdef float cost(self, const Labelling *tree) except -1 nogil:
        """The sum of a labelling's costs."""
        # For each node, the nearest phrase over it or at it, or -1; and whether it has a head.
        cdef int *owners = <int *>self.owner_buffer.reserve(2 * (tree.size + 1) * sizeof(int)) + 1
        cdef int *has_head = owners + tree.size + 1
        cdef int row, chain, owner, parent, child, place
        cdef const int *node
        cdef const int *above
        cdef float total = 0
        has_head[-1] = False
        for row in range(tree.size):
            node, chain = tree.nodes + COLUMNS * row, tree.chains[row]
            owner = owners[row - node[UP]] if row else -1
            owners[row], has_head[row] = row if chain else owner, False
            if not chain and not is_word(node):
                continue
            above = tree.nodes + COLUMNS * max(owner, 0)
            parent = self.costs.lower[tree.chains[owner]] if owner >= 0 else self.costs.top
            child = self.costs.upper[chain] if chain else tree.tags[node[START]]
            place = FIRST * (node[START] == above[START]) + LAST * (node[END] == above[END])
            total += self.child_cost(parent, child, place)
            has_head[owner] |= self.costs.heads[parent, child]
            if chain and is_word(node):
                parent, child = self.costs.lower[chain], tree.tags[node[START]]
                total += self.child_cost(parent, child, ONLY)
                has_head[row] = self.costs.heads[parent, child]
        for row in range(tree.size):
            if tree.chains[row] and not has_head[row]:
                total += self.costs.headless[self.costs.lower[tree.chains[row]]]
        return total if has_head[-1] else total + self.costs.headless[self.costs.top]

    cdef inline float finished(
        self, const Sequence *children, int parent, int *head
    ) noexcept nogil:
        """The score of all the children of a phrase, and whether they had best hold a head."""
        cdef float headless = children.scores[0] - self.costs.headless[parent]
        head[0] = children.scores[1] >= headless
        return max(children.scores[1], headless)

    cdef void below(self, int row, int parent, int place, Sequence *best) noexcept nogil:
        """The best ways for what lies just below a node to be children of `parent`."""
        cdef const int *node = self.tree.nodes + COLUMNS * row
        cdef const Candidates *tags = self.tags + node[START]
        cdef Sequence left, right
        cdef int i, tag
        best.scores[0] = best.scores[1] = -INFINITY
        best.details[0] = best.details[1] = 0
        if is_word(node):
            for i in range(tags.count):
                tag = tags.ids[i]
                offer(
                    best, self.costs.heads[parent, tag],
                    tags.scores[i] - self.child_cost(parent, tag, place), 0, i,
                )
            return
        self.as_children(row + 1, parent, place & FIRST, &left)
        self.as_children(right_child(self.tree.nodes, row), parent, place & LAST, &right)
        for i in range(4):
            offer(best, i > 0, left.scores[i & 1] + right.scores[i >> 1], 0, i)

    cdef void as_children(self, int row, int parent, int place, Sequence *best) noexcept nogil:
        """The best ways for a node to be a child of `parent`, or to hand it its own children."""
        cdef const Candidates *chains = self.chains + row
        cdef Sequence inner
        cdef int i, head, label
        cdef float score
        best.scores[0] = best.scores[1] = -INFINITY
        best.chains[0] = best.chains[1] = 0
        for i in range(chains.count):
            if chains.ids[i]:
                label = self.costs.upper[chains.ids[i]]
                score = self.phrase_scores[CANDIDATES * row + i]
                score -= self.child_cost(parent, label, place)
                offer(best, self.costs.heads[parent, label], score, i, 0)
            else:
                self.below(row, parent, place, &inner)
                for head in range(2):
                    offer(best, head, chains.scores[i] + inner.scores[head], i, 0)

    cdef void assign(self, int row, int parent, int place, int head) noexcept nogil:
        """Write the choices that gave `as_children` its score."""
        cdef Sequence best
        self.as_children(row, parent, place, &best)
        cdef int chain = self.chains[row].ids[best.chains[head]]
        self.tree.chains[row] = chain
        if chain:
            parent, place = self.costs.lower[chain], ONLY
            self.below(row, parent, place, &best)
            self.finished(&best, parent, &head)
        self.assign_below(row, parent, place, head)

    cdef void assign_below(self, int row, int parent, int place, int head) noexcept nogil:
        """Write the choices that gave `below` its score."""
        cdef const int *node = self.tree.nodes + COLUMNS * row
        cdef Sequence best
        self.below(row, parent, place, &best)
        cdef int detail = best.details[head]
        if is_word(node):
            self.tree.tags[node[START]] = self.tags[node[START]].ids[detail]
        else:
            self.assign(row + 1, parent, place & FIRST, detail & 1)
            self.assign(right_child(self.tree.nodes, row), parent, place & LAST, detail >> 1)

    cdef int decode(
        self, const Labelling *tree, const Candidates *chains, const Candidates *tags, float *score
    ) except -1 nogil:
        """Write the best labelling to `tree`, and its candidates' scores less its costs to `score`.

        `chains` has the candidates of each node, and `tags` those of each word.
        """
        cdef Sequence best
        cdef int row, i, parent, head
        self.tree, self.chains, self.tags = tree[0], chains, tags
        self.phrase_scores = <float *>self.score_buffer.reserve(
            tree.size * CANDIDATES * sizeof(float)
        )
        for row in reversed(range(tree.size)):
            for i in range(chains[row].count):
                if chains[row].ids[i]:
                    parent = self.costs.lower[chains[row].ids[i]]
                    self.below(row, parent, ONLY, &best)
                    self.phrase_scores[CANDIDATES * row + i] = (
                        chains[row].scores[i] + self.finished(&best, parent, &head)
                    )
        self.as_children(0, self.costs.top, ONLY, &best)
        score[0] = self.finished(&best, self.costs.top, &head)
        self.assign(0, self.costs.top, ONLY, head)
        return 0
