"""From binary trees to phrases: each node's chain of labels, and lists of distinct trees.

Chain 0 is the empty one. Those below `first_phrase` mark nodes made by binarizing, which a root
cannot be. A node is a phrase if P(phrase) >= 1/2, or if its span is required.
"""

cimport cython
from libc.math cimport INFINITY, logf

from fastrnn._nodes cimport COLUMNS, END, START, UP
from fastrnn.chart._phrase cimport Phrase
from fastrnn.kernels._kernels cimport kernels


cdef enum:
    DEEPEST_CHAIN = 90  # below this a node gets one label, so that 400 words nest under 500 levels
    TRIES = 4  # for each tree of a list, since two may become one when their marks are paired


cdef struct Listed:  # a binary tree, while a list is made
    float score
    uint64_t hash  # of its phrases
    int changed  # the node at which its next offer differs from it, or -1


@cython.final
cdef class Chains:
    """An `Inventory`'s arrays. It is thread-safe."""

    def __init__(self, inventory):
        self.k, self.count = kernels(), len(inventory.chains)
        self.first_phrase, self.longest = inventory.first_phrase, inventory.chain_sizes.max()
        self.bounds, self.names = inventory.chain_bounds, inventory.chain_names
        self.shortened, self.membership = inventory.shortened, inventory.membership
        # By such a lead, one chain outweighs all those of the other kind together.
        self.phrase_lead = logf(self.first_phrase)
        self.no_phrase_lead = logf(max(self.count - self.first_phrase, 1))


cdef inline int size_of(Chains chains, int chain) noexcept nogil:
    return chains.bounds[chain + 1] - chains.bounds[chain]


@cython.final
cdef class Labeller:
    """Adds up to `wanted` distinct trees of each segment to one request's `results`.

    With `score_labels`, a tree's score counts the log-probabilities of its nodes' chains too.
    """

    def __init__(
        self, Chains chains not None, Results results not None, int wanted, bint score_labels,
        bint with_probabilities,
    ):
        self.chains, self.results, self.wanted = chains, results, wanted
        self.score_labels, self.with_probabilities = score_labels, with_probabilities
        self.choice_buffer, self.change_buffer, self.offer_buffer = Buffer(), Buffer(), Buffer()
        self.tree_buffer, self.seen_buffer = Buffer(), Buffer()

    def add_segment(
        self, int segment, const int[:, ::1] nodes, const float[::1] scores,
        float[:, ::1] chain_scores, const float[::1] span_probabilities,
    ):
        """Add the binary trees of one segment. The arrays are as in `BinaryTrees`."""
        if not 0 <= segment < self.results.segment_bounds.shape[0] - 1:
            raise IndexError(f"there is no segment {segment}")
        cdef int n = self.results.segment_bounds[segment + 1] - self.results.segment_bounds[segment]
        cdef BinaryTrees trees = BinaryTrees(
            segment, scores.shape[0], &nodes[0, 0], &scores[0], &chain_scores[0, 0], NULL
        )
        if (
            not 0 < nodes.shape[0] == chain_scores.shape[0] == trees.count * (2 * n - 1)
            or chain_scores.shape[1] != self.chains.count
            or (span_probabilities is not None and span_probabilities.shape[0] != n * n)
        ):
            raise ValueError("the arrays do not fit each other")
        if span_probabilities is not None:
            trees.span_probabilities = &span_probabilities[0]
        self.add(&trees)

    cdef int add(self, const BinaryTrees *trees) except -1 nogil:
        self.trees, self.size = trees[0], 2 * trees.nodes[END] - 1
        cdef size_t nodes = trees.count * self.size
        self.choices = <Choice *>self.choice_buffer.reserve(nodes * sizeof(Choice))
        if trees.count > 1 or self.wanted > 1:
            return self.add_list()
        return self.write(0, -1, self.choose(0))

    cdef inline float no_phrase(self, Py_ssize_t node) noexcept nogil:
        cdef const float *probabilities = self.trees.chain_scores + node * self.chains.count
        cdef float total = probabilities[0]
        cdef bint is_root = not self.trees.nodes[COLUMNS * node + UP]
        cdef int chain
        for chain in range(1, 1 if is_root else self.chains.first_phrase):
            total += probabilities[chain]
        return total

    cdef int likeliest(self, Py_ssize_t node, bint required) noexcept nogil:
        """A node's chain. Its scores become probabilities if it is in doubt or they are wanted."""
        cdef int count = self.chains.count, first = self.chains.first_phrase, chain = 0
        cdef float *scores = self.trees.chain_scores + node * count
        cdef float lead
        cdef bint in_doubt = False
        if first < count:
            chain = first + self.chains.k.argmax(scores + first, count - first)
        if chain and not required:
            lead = scores[chain] - scores[0]
            if first > 1 and self.trees.nodes[COLUMNS * node + UP]:
                lead = scores[chain] - scores[self.chains.k.argmax(scores, first)]
            in_doubt = -self.chains.no_phrase_lead <= lead < self.chains.phrase_lead
            chain *= lead >= -self.chains.no_phrase_lead
        if in_doubt or self.score_labels or self.wanted > 1 or self.trees.count > 1 or (
            chain and self.with_probabilities
        ):
            self.chains.k.softmax(scores, count)
        return 0 if in_doubt and self.no_phrase(node) > 0.5 else chain

    cdef float choose(self, int tree) noexcept nogil:
        """Choose the chains of one tree's nodes, and return its score."""
        cdef int chain, depth
        cdef int start = self.results.segment_bounds[self.trees.segment]
        cdef Py_ssize_t first_required = self.results.first_required(start), row, i
        cdef Py_ssize_t last_required = self.results.first_required(start + self.trees.nodes[END])
        cdef float score = self.trees.scores[tree], probability
        cdef const int *node
        cdef bint required
        for row in range(tree * self.size, (tree + 1) * self.size):
            node = self.trees.nodes + COLUMNS * row
            required = False
            for i in range(first_required, last_required):
                required |= self.results.required[i, 0] == start + node[START] and (
                    self.results.required[i, 1] == start + node[END]
                )
            chain = self.likeliest(row, required)
            depth = self.choices[row - node[UP]].depth if node[UP] else 0
            if depth + size_of(self.chains, chain) > DEEPEST_CHAIN:
                chain = self.chains.shortened[chain]
            self.choices[row] = Choice(chain, 0, depth + size_of(self.chains, chain), required)
            if self.score_labels:
                probability = self.trees.chain_scores[row * self.chains.count + chain]
                probability = probability if chain else self.no_phrase(row)
                score += logf(min(max(probability, <float>1e-6), <float>1))
        return score

    cdef float weigh_runner_up(self, Py_ssize_t node) noexcept nogil:
        """Find a node's next most likely chain, and return what taking it adds to the score."""
        cdef int count = self.chains.count, first = self.chains.first_phrase, other
        cdef float *probabilities = self.trees.chain_scores + node * count
        cdef Choice *choice = self.choices + node
        cdef float none = 0 if choice.required else self.no_phrase(node)
        cdef float chosen = probabilities[choice.chain] if choice.chain else none
        cdef float next_best = none if choice.chain else 0
        if first < count:
            probabilities[choice.chain] = 0
            other = first + self.chains.k.argmax(probabilities + first, count - first)
            if probabilities[other] > next_best:
                choice.runner_up, next_best = other, probabilities[other]
        if not (next_best > 0 and chosen > 0):
            return -INFINITY
        return min(logf(next_best / chosen), <float>-1e-3)

    cdef inline uint64_t hash_of(self, Py_ssize_t node, int chain) noexcept nogil:
        cdef const int *span = self.trees.nodes + COLUMNS * node
        cdef uint64_t state = <uint64_t>chain << 32 | <uint64_t>span[START] << 16 | span[END]
        state = (state ^ state >> 30) * 0xBF58476D1CE4E5B9ULL
        state = (state ^ state >> 27) * 0x94D049BB133111EBULL
        return state ^ state >> 31 if chain else 0

    cdef int add_list(self) except -1 nogil:
        """A binary tree offers itself, then each tree that differs from it in one node's chain."""
        cdef int count = self.trees.count, size = self.size, most = TRIES * self.wanted
        cdef float *changes = <float *>self.change_buffer.reserve(count * size * sizeof(float))
        cdef float *offers = <float *>self.offer_buffer.reserve(count * sizeof(float))
        cdef Listed *listed = <Listed *>self.tree_buffer.reserve(count * sizeof(Listed))
        cdef uint64_t *seen = <uint64_t *>self.seen_buffer.reserve(most * sizeof(uint64_t))
        cdef int kept = 0, tried = 0, tree, node, i
        cdef uint64_t phrases
        for tree in range(count):
            offers[tree] = self.choose(tree)
            listed[tree] = Listed(offers[tree], 0, -1)
            for node in range(tree * size, (tree + 1) * size):
                changes[node] = self.weigh_runner_up(node)
                listed[tree].hash += self.hash_of(node, self.choices[node].chain)
        while kept < self.wanted and tried < most:
            tree = self.chains.k.argmax(offers, count)
            if kept and not offers[tree] > -INFINITY:
                break
            node, phrases = listed[tree].changed, listed[tree].hash
            if node >= 0:
                phrases += self.hash_of(node, self.choices[node].runner_up)
                phrases -= self.hash_of(node, self.choices[node].chain)
            for i in range(tried):
                if seen[i] == phrases:
                    break
            else:
                seen[tried] = phrases
                tried += 1
                kept += self.write(tree, node, offers[tree])
            node = tree * size + self.chains.k.argmax(changes + tree * size, size)
            listed[tree].changed, offers[tree] = node, listed[tree].score + changes[node]
            changes[node] = -INFINITY
        return 0

    cdef int write(self, int tree, int changed, float score) except -1 nogil:
        """Offer the results a tree in which node `changed` takes its runner-up. 1 if it is kept."""
        cdef Phrase *phrases = self.results.reserve_phrases(self.size * self.chains.longest)
        cdef int first = self.results.segment_bounds[self.trees.segment], n = self.trees.nodes[END]
        cdef int count = 0, chain, row, i
        cdef const int *node
        cdef Phrase *phrase
        for row in range(tree * self.size, (tree + 1) * self.size):
            node = self.trees.nodes + COLUMNS * row
            chain = self.choices[row].runner_up if row == changed else self.choices[row].chain
            for i in range(self.chains.bounds[chain], self.chains.bounds[chain + 1]):
                phrase = phrases + count
                count += 1
                phrase[0] = Phrase(
                    self.chains.names[i], first + node[START], first + node[END],
                    self.choices[row].required, False, 1, 1,
                )
                if not self.with_probabilities:
                    continue
                phrase.label_probability = self.chains.k.dot(
                    self.trees.chain_scores + <size_t>row * self.chains.count,
                    &self.chains.membership[phrase.name, 0], self.chains.count,
                )
                if self.trees.span_probabilities:
                    phrase.span_probability = self.trees.span_probabilities[
                        (node[END] - node[START] - 1) * n + node[START]
                    ]
        return self.results.keep(self.trees.segment, count, score)
