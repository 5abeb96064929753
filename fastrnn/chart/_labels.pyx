"""From a binary tree to phrases: each node gets a chain of labels.

Chain 0 is the empty one. Those below `first_phrase` mark nodes made by binarizing, which a root
cannot be. Alone, a node is a phrase if P(phrase) >= 1/2 or if its span is required. Where those
choices disagree with each other or with the tags, `_agreement.pyx` chooses them all together.
"""

cimport cython
from libc.math cimport logf

from fastrnn._nodes cimport COLUMNS, END, START, UP
from fastrnn.chart._agreement cimport CANDIDATES
from fastrnn.chart._phrase cimport Phrase
from fastrnn.kernels._kernels cimport kernels


cdef enum:
    DEEPEST_CHAIN = 90  # below this a node gets one label, so that 400 words nest under 500 levels

# In joint decoding, tags give way sooner than chains do: the tagger has not seen the tree.
cdef float TAG_WEIGHT = 0.5


@cython.final
cdef class Chains:
    """An `Inventory`'s arrays, and any costs of joint decoding. It is thread-safe."""

    def __init__(self, inventory, AgreementCosts costs=None):
        self.k, self.count, self.tags = kernels(), len(inventory.chains), len(inventory.tags)
        self.first_phrase, self.longest = inventory.first_phrase, inventory.chain_sizes.max()
        self.bounds, self.names = inventory.chain_bounds, inventory.chain_names
        self.shortened, self.membership = inventory.shortened, inventory.membership
        self.costs = costs
        # By such a lead, one chain outweighs all those of the other kind together.
        self.phrase_lead = logf(self.first_phrase)
        self.no_phrase_lead = logf(max(self.count - self.first_phrase, 1))


cdef inline int size_of(Chains chains, int chain) noexcept nogil:
    return chains.bounds[chain + 1] - chains.bounds[chain]


cdef inline float safe_log(float probability) noexcept nogil:
    return logf(min(max(probability, <float>1e-30), <float>1))


cdef void keep_largest(
    const float *values, int first, int last, int most, Candidates *out
) noexcept nogil:
    """Set `out` to the places and values of the `most` largest of values[first:last], in order."""
    cdef int i, at
    out.count = 0
    for i in range(first, last):
        if out.count == most and not values[i] > out.scores[most - 1]:
            continue
        out.count = min(out.count + 1, most)
        at = out.count - 1
        while at and values[i] > out.scores[at - 1]:
            out.ids[at], out.scores[at] = out.ids[at - 1], out.scores[at - 1]
            at -= 1
        out.ids[at], out.scores[at] = i, values[i]


cdef void drop_below(Candidates *candidates, float floor) noexcept nogil:
    """Keep the candidates whose scores reach the floor. One always stays."""
    cdef int kept = 0, i
    for i in range(candidates.count):
        if not candidates.scores[i] < floor:
            candidates.ids[kept], candidates.scores[kept] = candidates.ids[i], candidates.scores[i]
            kept += 1
    candidates.count = max(kept, 1)


cdef class Labeller:
    """Adds the best labelling of each segment's best binary tree to one request's `results`.

    With `score_labels`, a tree's score counts the log-probabilities of its nodes' chains too.
    """

    def __init__(
        self, Chains chains not None, Results results not None, bint score_labels,
        bint with_probabilities=False,
    ):
        self.chains, self.results = chains, results
        self.score_labels, self.with_probabilities = score_labels, with_probabilities
        self.joint = None if chains.costs is None else JointDecoder(chains.costs)
        self.chosen_buffer, self.tag_buffer, self.state_buffer = Buffer(), Buffer(), Buffer()
        self.candidate_buffer, self.depth_buffer = Buffer(), Buffer()

    def add_segment(
        self, int segment, const int[:, ::1] nodes, const float[::1] scores,
        float[:, ::1] chain_scores, float[:, ::1] tag_scores, const int[::1] hints=None,
        const float[::1] span_probabilities=None,
    ):
        """Add the binary trees of one segment. The arrays are as in `BinaryTrees`."""
        if not 0 <= segment < self.results.segment_bounds.shape[0] - 1:
            raise IndexError(f"there is no segment {segment}")
        cdef int n = self.results.segment_bounds[segment + 1] - self.results.segment_bounds[segment]
        cdef BinaryTrees trees = BinaryTrees(
            segment, scores.shape[0], &nodes[0, 0], &scores[0], &chain_scores[0, 0],
            &tag_scores[0, 0], NULL, NULL,
        )
        if (
            not 0 < nodes.shape[0] == chain_scores.shape[0] == trees.count * (2 * n - 1)
            or chain_scores.shape[1] != self.chains.count
            or (tag_scores.shape[0], tag_scores.shape[1]) != (n, self.chains.tags)
            or (hints is not None and hints.shape[0] != n)
            or (span_probabilities is not None and span_probabilities.shape[0] != n * n)
        ):
            raise ValueError("the arrays do not fit each other")
        if hints is not None:
            trees.hints = &hints[0]
        if span_probabilities is not None:
            trees.span_probabilities = &span_probabilities[0]
        self.add(&trees)

    cdef int begin(self, const BinaryTrees *trees) except -1 nogil:
        """Make room for a segment. Each word starts with its given tag, or else its likeliest."""
        cdef int n = trees.nodes[END], first = self.results.segment_bounds[trees.segment], word
        self.trees, self.size = trees[0], 2 * n - 1
        cdef size_t nodes = trees.count * self.size
        self.chosen = <int *>self.chosen_buffer.reserve(nodes * sizeof(int))
        self.states = <NodeState *>self.state_buffer.reserve(nodes * sizeof(NodeState))
        self.tags = <int *>self.tag_buffer.reserve(n * sizeof(int))
        for word in range(n):
            self.tags[word] = self.results.tag_view[first + word]
            if trees.hints and trees.hints[word] >= 0:
                self.tags[word] = trees.hints[word]
        return 0

    cdef int add(self, const BinaryTrees *trees) except -1 nogil:
        cdef float score
        self.begin(trees)
        self.choose(0, &score)
        return self.write(0, self.chosen, score)

    cdef Labelling labelling(self, int tree) noexcept nogil:
        cdef Py_ssize_t first = <Py_ssize_t>tree * self.size
        return Labelling(
            self.size, self.trees.nodes + COLUMNS * first, self.chosen + first, self.tags
        )

    cdef float *probabilities(self, Py_ssize_t node) noexcept nogil:
        """The probability of each of a node's chains."""
        cdef float *row = self.trees.chain_scores + node * self.chains.count
        if not self.states[node].normalized:
            self.states[node].normalized = True
            self.chains.k.softmax(row, self.chains.count)
        return row

    cdef float no_phrase(self, Py_ssize_t node) noexcept nogil:
        """The probability that a node is no phrase."""
        cdef const float *probabilities = self.probabilities(node)
        cdef float total = probabilities[0]
        cdef bint is_root = not self.trees.nodes[COLUMNS * node + UP]
        cdef int chain
        for chain in range(1, 1 if is_root else self.chains.first_phrase):
            total += probabilities[chain]
        return total

    cdef int likeliest(self, Py_ssize_t node) noexcept nogil:
        """A node's chain, if it is chosen alone. Only a close choice needs probabilities."""
        cdef int count = self.chains.count, first = self.chains.first_phrase, chain = 0
        cdef float *scores = self.trees.chain_scores + node * count
        cdef float lead
        if first < count:
            chain = first + self.chains.k.argmax(scores + first, count - first)
        if not chain or self.states[node].required:
            return chain
        lead = scores[chain] - scores[0]
        if first > 1 and self.trees.nodes[COLUMNS * node + UP]:
            lead = scores[chain] - scores[self.chains.k.argmax(scores, first)]
        if lead < -self.chains.no_phrase_lead:
            return 0
        return 0 if lead < self.chains.phrase_lead and self.no_phrase(node) > 0.5 else chain

    cdef void chain_candidates(self, Py_ssize_t node, Candidates *out) noexcept nogil:
        """A node's likeliest chains. The best of them stands for the probability of any phrase."""
        cdef float none = 0 if self.states[node].required else self.no_phrase(node)
        cdef float top = safe_log(max(none, 1 - none)), shift
        cdef int i
        keep_largest(
            self.probabilities(node), self.chains.first_phrase, self.chains.count, CANDIDATES - 1,
            out,
        )
        cdef float phrase = 1 - none
        if none > 0.999:  # The difference would have lost its digits.
            phrase = 0
            for i in range(out.count):
                phrase += out.scores[i]
        shift = safe_log(phrase) - safe_log(out.scores[0]) - top if out.count else 0
        for i in range(out.count):
            out.scores[i] = min(safe_log(out.scores[i]) + shift, <float>0)
        if none > 0 or not out.count:
            out.ids[out.count], out.scores[out.count] = 0, safe_log(none) - top if out.count else 0
            out.count += 1

    cdef bint is_settled(self, float *scores, int count, int chosen, float lead) noexcept nogil:
        """Whether one of some scores leads all the others by this much."""
        cdef float own = scores[chosen]
        scores[chosen] = -1e30
        cdef bint settled = own - scores[self.chains.k.argmax(scores, count)] > lead
        scores[chosen] = own
        return settled

    cdef int decode_jointly(self, int tree, float cost, float *score) except -1 nogil:
        """Choose a tree's chains again, and for the first tree its tags, given what they cost.

        A candidate that falls behind by more than that whole cost cannot win, and is left out.
        """
        cdef int n = self.trees.nodes[END], tags = self.chains.tags, count = self.chains.count, i
        cdef int start = self.results.segment_bounds[self.trees.segment]
        cdef Candidates *candidates = <Candidates *>self.candidate_buffer.reserve(
            (self.size + n) * sizeof(Candidates)
        )
        cdef Candidates *out = candidates
        cdef Labelling labelling = self.labelling(tree)
        cdef Py_ssize_t row
        cdef float *scores
        cdef float lead = cost + logf(count)
        for row in range(<Py_ssize_t>tree * self.size, <Py_ssize_t>(tree + 1) * self.size):
            out.count, out.ids[0], out.scores[0] = 1, self.chosen[row], 0
            scores = self.trees.chain_scores + row * count
            if self.states[row].normalized or not self.is_settled(scores, count, out.ids[0], lead):
                self.chain_candidates(row, out)
                drop_below(out, -cost)
            out += 1
        for i in range(n):
            out.count, out.ids[0], out.scores[0] = 1, self.tags[i], 0
            scores = self.trees.tag_scores + i * tags
            if tree == 0 and not (self.trees.hints and self.trees.hints[i] >= 0) and (
                not self.is_settled(scores, tags, self.tags[i], cost / TAG_WEIGHT)
            ):
                keep_largest(scores, 0, tags, CANDIDATES, out)
                for row in reversed(range(out.count)):
                    out.scores[row] = TAG_WEIGHT * (out.scores[row] - out.scores[0])
                drop_below(out, -cost)
            out += 1
        self.joint.decode(&labelling, candidates, candidates + self.size, score)
        for i in range(n):
            self.results.tag_view[start + i] = self.tags[i]
        return 0

    cdef int choose(self, int tree, float *score) except -1 nogil:
        """Choose the chains of a tree's nodes, and write its score. The first chooses the tags."""
        cdef int start = self.results.segment_bounds[self.trees.segment], n = self.trees.nodes[END]
        cdef Py_ssize_t first_required = self.results.first_required(start), row, i
        cdef Py_ssize_t last_required = self.results.first_required(start + n)
        cdef Py_ssize_t first = <Py_ssize_t>tree * self.size
        cdef Labelling labelling = self.labelling(tree)
        cdef const int *node
        cdef float probability, cost
        for row in range(first, first + self.size):
            node = self.trees.nodes + COLUMNS * row
            self.states[row] = NodeState(False, False)
            for i in range(first_required, last_required):
                self.states[row].required |= (
                    self.results.required[i, 0] == start + node[START]
                    and self.results.required[i, 1] == start + node[END]
                )
            self.chosen[row] = self.likeliest(row)
        score[0] = 0
        if self.joint is not None and (cost := self.joint.cost(&labelling)) > 0:
            self.decode_jointly(tree, cost, score)
            if self.score_labels:  # The chains' own probabilities are counted below.
                score[0] = -self.joint.cost(&labelling)
        score[0] += self.trees.scores[tree]
        for row in range(first, first + self.size * self.score_labels):
            probability = self.probabilities(row)[self.chosen[row]]
            if not self.chosen[row]:
                probability = self.no_phrase(row)
            score[0] += safe_log(max(probability, <float>1e-6))
        return 0

    cdef int write(self, int tree, const int *chains, float score) except -1 nogil:
        """Offer the results one tree with these chains. Returns 1 if it is kept."""
        cdef Phrase *phrases = self.results.reserve_phrases(self.size * self.chains.longest)
        cdef int *depths = <int *>self.depth_buffer.reserve(self.size * sizeof(int))
        cdef int first = self.results.segment_bounds[self.trees.segment], n = self.trees.nodes[END]
        cdef int count = 0, chain, place, depth, i
        cdef Py_ssize_t row
        cdef const int *node
        cdef Phrase *phrase
        for place in range(self.size):
            row = <Py_ssize_t>tree * self.size + place
            node, chain = self.trees.nodes + COLUMNS * row, chains[place]
            depth = depths[place - node[UP]] if place else 0
            if depth + size_of(self.chains, chain) > DEEPEST_CHAIN:
                chain = self.chains.shortened[chain]
            depths[place] = depth + size_of(self.chains, chain)
            for i in range(self.chains.bounds[chain], self.chains.bounds[chain + 1]):
                phrase = phrases + count
                count += 1
                phrase[0] = Phrase(
                    self.chains.names[i], first + node[START], first + node[END],
                    self.states[row].required, False, 1, 1,
                )
                if not self.with_probabilities:
                    continue
                phrase.label_probability = self.chains.k.dot(
                    self.probabilities(row), &self.chains.membership[phrase.name, 0],
                    self.chains.count,
                )
                if self.trees.span_probabilities:
                    phrase.span_probability = self.trees.span_probabilities[
                        (node[END] - node[START] - 1) * n + node[START]
                    ]
        return self.results.keep(self.trees.segment, count, score)
