"""Scores every pair of words as dependent and head, to find the best heads or a gradient."""

from libc.stdint cimport uint8_t

import numpy as np

from fastrnn.annotation._linked cimport BUCKETS, Node, LinkedTrees, bucket
from fastrnn.annotation._punctuation cimport Punctuation
from fastrnn.annotation._spanning cimport SpanningTree
from fastrnn.kernels._kernels cimport Kernels, kernels


cdef enum:
    MAX_DISTANCE = 16


# What the branch from a node to its parent adds to the score of an arc whose path has it.
cdef struct Branch:
    float climbed, descended  # on the way up from the dependent, and down to the head
    float left, entered  # the last one up, and the first one down


cdef struct Pointers:
    float *parts
    float *distance
    float *root
    float *siblings
    Branch *branches


cdef class ArcInputs:
    """The arrays from which arcs are scored, or their gradients.

    parts, shape (words, 4 * width): each word as dependent and as head, then two unused parts.
    distance, shape (33,); root, shape (width,); siblings, shape (BUCKETS, 1): the model's.
    branches, shape (nodes, 4): a `Branch` for each node of the trees.
    """

    cdef Pointers pointers
    cdef object arrays
    cdef int words, nodes, width

    def __init__(
        self, const float[:, ::1] parts, const float[::1] distance, const float[::1] root,
        const float[:, ::1] siblings, float[:, ::1] branches,
    ):
        self.words, self.nodes, self.width = parts.shape[0], branches.shape[0], root.shape[0]
        if not self.words or (parts.shape[1], distance.shape[0], branches.shape[1]) != (
            4 * self.width, 2 * MAX_DISTANCE + 1, 4
        ) or siblings.shape[0] != BUCKETS:
            raise ValueError("the arrays do not fit each other")
        self.arrays = parts, distance, root, siblings, branches
        self.pointers = Pointers(
            <float *>&parts[0, 0], <float *>&distance[0], <float *>&root[0],
            <float *>&siblings[0, 0], <Branch *>&branches[0, 0],
        )


cdef inline void add_path(Branch *to, const Branch *branch) noexcept nogil:
    to.climbed += branch.climbed
    to.descended += branch.descended


def branch_scores(const float[:, ::1] table, const int[:, ::1] ids):
    """The `Branch` of each node, shape (nodes, 4): the sum of its rows of a hashed table."""
    if (table.shape[0], table.shape[1]) != (BUCKETS, 4):
        raise ValueError("the table has the wrong shape")
    result = np.zeros((ids.shape[0], 4), np.float32)
    cdef float[:, ::1] sums = result
    cdef const float *row
    cdef int node, i, j
    with nogil:
        for node in range(ids.shape[0]):
            for i in range(ids.shape[1]):
                row = &table[ids[node, i] & (BUCKETS - 1), 0]
                for j in range(4):
                    sums[node, j] += row[j]
    return result


cdef inline int distance_index(int word, int head) noexcept nogil:
    return MAX_DISTANCE + max(-MAX_DISTANCE, min(MAX_DISTANCE, head - word))


cdef class ArcScorer:
    """Scores the arcs within each piece of some trees. It overwrites the input `branches`.

    An arc's path climbs from the dependent to a node, crosses to a sibling of that node, and
    descends to the head. Each step has a score, so the layer learns its own head rules. Branches
    are summed from the root down, which makes any stretch of a path one subtraction. The sum down
    to the dependent is the same for all of its heads, and is left out.
    """

    cdef const Kernels *kernels
    cdef LinkedTrees linked
    cdef ArcInputs arrays
    cdef const int[::1] pieces
    cdef int longest

    def __init__(self, LinkedTrees linked not None, int longest, ArcInputs arrays not None):
        if (arrays.words, arrays.nodes) != (linked.words, linked.size):
            raise ValueError("the arrays do not fit the trees")
        self.kernels, self.linked, self.arrays = kernels(), linked, arrays
        self.pieces = linked.pieces(longest)
        cdef int i, node, parent
        for i in range(self.pieces.shape[0] - 1):
            self.longest = max(self.longest, self.pieces[i + 1] - self.pieces[i])
        for i in range(linked.size):
            node = i + linked.words  # phrases, then words: a parent comes before its children
            node -= linked.size * (node >= linked.size)
            parent = linked.nodes[node].parent
            if parent != linked.size:
                add_path(&arrays.pointers.branches[node], &arrays.pointers.branches[parent])

    cdef void add_path_scores(
        self, int word, int first, int last, float *row, Pointers *gradient
    ) noexcept nogil:
        """Add the tree's terms to a word's row, which is indexed by the heads `first` to `last`.

        With a `gradient`, the row holds the gradient of the scores, and is only read.
        """
        cdef const Node *nodes = self.linked.nodes
        cdef const Branch *branches = self.arrays.pointers.branches
        cdef const float *siblings = self.arrays.pointers.siblings
        cdef int own = word, none = self.linked.size, rightward, other, steps, above, head
        cdef int start, end, by_pair, by_neighbour
        cdef float total
        while nodes[own].start > first or nodes[own].end < last:
            above = nodes[nodes[own].parent].symbol
            for rightward in range(2):
                other, steps = nodes[own].next if rightward else nodes[own].previous, 0
                while other != none:
                    start, end = max(first, nodes[other].start), min(last, nodes[other].end)
                    if start >= end:
                        break
                    by_pair = bucket(
                        rightward, above, nodes[own].symbol, nodes[other].symbol, min(steps, 2)
                    )
                    by_neighbour = bucket(
                        2 + rightward, above, nodes[own].symbol, nodes[other].symbol,
                        nodes[nodes[other].next if rightward else nodes[other].previous].symbol,
                    )
                    if gradient:
                        total = 0
                        for head in range(start, end):
                            total += row[head - first]
                            gradient.branches[head].descended += row[head - first]
                        gradient.siblings[by_pair] += total
                        gradient.siblings[by_neighbour] += total
                        gradient.branches[own].left += total
                        gradient.branches[own].climbed -= total
                        gradient.branches[other].entered += total
                        gradient.branches[other].descended -= total
                    else:
                        total = siblings[by_pair] + siblings[by_neighbour]
                        total += branches[own].left - branches[own].climbed
                        total += branches[other].entered - branches[other].descended
                        for head in range(start, end):
                            row[head - first] += total + branches[head].descended
                    other = nodes[other].next if rightward else nodes[other].previous
                    steps += 1
            own = nodes[own].parent

    cdef void score(self, int word, int first, int last, float *row) noexcept nogil:
        """The scores of the heads `first` to `last` for a word. Its own place is for the root."""
        cdef const Pointers *terms = &self.arrays.pointers
        cdef Py_ssize_t width = self.arrays.width
        cdef const float *dependent = terms.parts + 4 * width * word
        cdef int head
        for head in range(first, last):
            row[head - first] = terms.distance[distance_index(word, head)] + self.kernels.dot(
                dependent, terms.parts + 4 * width * head + width, width
            )
        row[word - first] = self.kernels.dot(dependent, terms.root, width)
        self.add_path_scores(word, first, last, row, NULL)

    def best_heads(self, const uint8_t[::1] is_punctuation=None):
        """The head of each word in the best tree of its piece. A root is its own head.

        In a sentence of several pieces, the first one's root is the head of the others'. Words
        that are marked in `is_punctuation` are made leaves, whose arcs cross no other.
        """
        result = np.empty(self.linked.words, np.intc)
        cdef int[::1] heads = result
        cdef float[::1] scores = np.empty(self.longest * self.longest, np.float32)
        cdef SpanningTree search = SpanningTree(self.longest)
        cdef int piece, first, last, word, root = 0, tree = 0
        cdef const int[::1] trees = self.linked.bounds
        cdef Punctuation marks = None
        if is_punctuation is not None:
            if is_punctuation.shape[0] != self.linked.words:
                raise ValueError("the marks do not fit the trees")
            marks = Punctuation(self.longest)
        with nogil:
            for piece in range(self.pieces.shape[0] - 1):
                first, last = self.pieces[piece], self.pieces[piece + 1]
                while trees[tree + 1] - trees[0] <= first:
                    tree += 1
                for word in range(first, last):
                    self.score(word, first, last, &scores[(word - first) * (last - first)])
                search.find(&scores[0], last - first, &heads[first])
                if marks is not None:
                    marks.start(&heads[first], &is_punctuation[first], last - first)
                    word = marks.next_crossing(0)
                    while word >= 0:
                        self.score(first + word, first, last, &scores[0])
                        marks.reattach(word, &scores[0])
                        word = marks.next_crossing(word + 1)
                for word in range(first, last):
                    heads[word] += first
                    if heads[word] == word:
                        if first == trees[tree] - trees[0]:
                            root = word
                        heads[word] = root
        return result

    def loss(self, const int[::1] heads, ArcInputs gradients not None):
        """The summed softmax loss of some heads. Its gradient is added to `gradients`.

        Their `branches` must arrive as zeros.
        """
        cdef LinkedTrees linked = self.linked
        cdef Py_ssize_t width = self.arrays.width
        if (heads.shape[0], gradients.words, gradients.nodes, gradients.width) != (
            linked.words, linked.words, linked.size, width
        ):
            raise ValueError("the arrays do not fit the trees")
        cdef float[::1] row = np.empty(self.longest, np.float32)
        cdef Pointers *gradient = &gradients.pointers
        cdef int piece, first, last, word, i, node, parent
        cdef double loss = 0
        with nogil:
            for piece in range(self.pieces.shape[0] - 1):
                first, last = self.pieces[piece], self.pieces[piece + 1]
                for word in range(first, last):
                    if not first <= heads[word] < last:
                        with gil:
                            raise ValueError(f"the head of word {word} is outside its piece")
                    self.score(word, first, last, &row[0])
                    loss -= row[heads[word] - first]
                    loss += self.kernels.softmax(&row[0], last - first)
                    row[heads[word] - first] -= 1
                    self.backward(word, first, last, &row[0], gradient)
            for i in range(linked.size - 1, -1, -1):
                node = i + linked.words
                node -= linked.size * (node >= linked.size)
                parent = linked.nodes[node].parent
                if parent != linked.size:
                    add_path(&gradient.branches[parent], &gradient.branches[node])
        return loss

    cdef void backward(
        self, int word, int first, int last, float *row, Pointers *gradient
    ) noexcept nogil:
        """The backward pass of `score`."""
        cdef const Pointers *terms = &self.arrays.pointers
        cdef Py_ssize_t width = self.arrays.width, own = 4 * width * word, other
        cdef int head
        cdef float share
        for head in range(first, last):
            share, other = row[head - first], 4 * width * head + width
            if -1e-7 < share < 1e-7:  # also keeps denormals out of the sums
                row[head - first] = 0
            elif head == word:
                self.kernels.add_scaled(gradient.parts + own, terms.root, share, width)
                self.kernels.add_scaled(gradient.root, terms.parts + own, share, width)
            else:
                self.kernels.add_scaled(gradient.parts + own, terms.parts + other, share, width)
                self.kernels.add_scaled(gradient.parts + other, terms.parts + own, share, width)
                gradient.distance[distance_index(word, head)] += share
        self.add_path_scores(word, first, last, row, gradient)
