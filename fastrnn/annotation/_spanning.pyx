"""The best dependency tree with one root: Chu, Liu and Edmonds's algorithm, in O(n^2)."""

import numpy as np

from fastrnn.kernels._kernels cimport kernels


cdef class SpanningTree:
    """Buffers for the search, for sentences of up to `longest` words. It is not thread-safe.

    A node is a word, or a cycle of nodes that has been contracted. For each:

    container: the cycle that it became part of.
    row: its row of the scores, which is that of one of its words.
    head, dependent, entering: the two words and the score of the best arc into it.

    `group` is the outermost node of each word.
    """

    def __init__(self, int longest):
        self.longest, self.kernels = longest, kernels()
        self.group, self.container, self.row, self.path, self.on_path, self.head, self.dependent = (
            np.empty((7, 2 * longest), np.intc)
        )
        self.entering = np.empty(2 * longest, np.float32)
        self.dependents = np.empty(longest * longest, np.short)

    def __call__(self, scores):
        """The head of each word, where scores[i, j] is for j as the head of i.

        The root is its own head, and scores[i, i] is for i as the root.
        """
        cdef float[:, ::1] copy = np.array(scores, np.float32, order="C")
        if not 0 < copy.shape[0] == copy.shape[1] <= self.longest:
            raise ValueError("the scores are not a square that fits")
        result = np.empty(copy.shape[0], np.intc)
        cdef int[::1] heads = result
        self.find(&copy[0, 0], copy.shape[0], &heads[0])
        return result

    cdef void find(self, float *scores, int n, int *heads) noexcept nogil:
        """Like `__call__`, but it overwrites the scores."""
        cdef int word, node, inner
        for word in range(n):
            heads[word] = self.kernels.argmax(scores + word * n, n)
        if self.is_tree(heads, n):
            return
        # From the outside in, each node keeps its arc unless one from further out ends inside it.
        for node in range(self.contract(scores, n), -1, -1):
            inner = self.dependent[node]
            if inner >= 0:
                heads[inner] = self.head[node]
                while inner != node:
                    self.dependent[inner] = -1
                    inner = self.container[inner]

    cdef bint is_tree(self, const int *heads, int n) noexcept nogil:
        cdef int roots = 0, word, above
        cdef int *reached_from = &self.path[0]
        for word in range(n):
            reached_from[word] = -1
            roots += heads[word] == word
        for word in range(n):
            above = word
            while reached_from[above] < 0:
                reached_from[above] = word
                above = heads[above]
            if reached_from[above] == word and heads[above] != above:
                return False
        return roots == 1

    cdef int contract(self, float *scores, int n) noexcept nogil:
        """Follow best arcs and contract each cycle, until one node is left. Returns that node.

        The root's arc is chosen only then, so that there is exactly one. A node's row keeps its
        score as the root on the diagonal, and `dependents` says which word each score is for.
        """
        cdef int node = 0, nodes = n, depth = 0, word, best, member, target
        cdef float *row
        for word in range(n):
            self.group[word] = self.row[word] = word
            self.on_path[word], self.container[word] = False, -1
            for best in range(n):
                self.dependents[word * n + best] = word
        while True:
            row, best = scores + self.row[node] * n, -1
            for word in range(n):
                if self.group[word] != node and (best < 0 or row[word] > row[best]):
                    best = word
            if best < 0:
                word = self.dependents[self.row[node] * (n + 1)]
                self.head[node] = self.dependent[node] = word
                return node
            self.head[node], self.entering[node] = best, row[best]
            self.dependent[node] = self.dependents[self.row[node] * n + best]
            self.path[depth], self.on_path[node] = node, True
            depth += 1
            target = self.group[best]
            if not self.on_path[target]:
                node = target
                continue
            self.row[nodes], self.container[nodes] = self.row[node], -1
            for word in range(n):
                row[word] -= self.entering[node]
            member = -1
            while member != target:
                depth -= 1
                member = self.path[depth]
                self.container[member] = nodes
                if member != node:
                    self.merge(scores, n, self.row[nodes], member)
            for word in range(n):
                if self.container[self.group[word]] == nodes:
                    self.group[word] = nodes
            node = nodes
            nodes += 1

    cdef void merge(self, float *scores, int n, int into, int member) noexcept nogil:
        """Copy to a cycle's row each arc into `member` that is the best so far from its head."""
        cdef int source = self.row[member], word, to, origin
        cdef float gain
        for word in range(n):
            to, origin = into * n + word, source * n + (source if word == into else word)
            gain = scores[origin] - self.entering[member]
            if gain > scores[to]:
                scores[to], self.dependents[to] = gain, self.dependents[origin]
