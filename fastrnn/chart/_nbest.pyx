"""N-best lists: the best labellings of several binary trees, without repeats.

Two readings often share a binary tree, and differ only in whether a node is a phrase. So each tree
offers its own best labelling, and every other one that some changes of chains lead to, best first.
"""

cimport cython
from libc.math cimport INFINITY
from libc.stdint cimport uint64_t
from libc.stdlib cimport qsort
from libc.string cimport memcpy

from fastrnn._nodes cimport COLUMNS, END, START
from fastrnn.chart._agreement cimport CANDIDATES, Candidates, Labelling
from fastrnn.chart._labels cimport BinaryTrees, Labeller
from fastrnn.nn._buffer cimport Buffer


cdef enum:
    TRIES = 40  # for each tree that is wanted, since many offers are repeats or are ill-formed


cdef struct Change:  # of one node's chain
    float gain  # in log-probability
    int node, chain


cdef struct Source:  # a binary tree with its best labelling
    float score, cost  # the score has the cost taken off already
    int changes  # their number, or -1 until they are listed


cdef struct Offer:  # a labelling: that of an earlier offer or of the source, with one more change
    int tree, earlier, change  # the last two are -1 for none
    float gain  # of all its changes
    bint is_scored  # until it is, its score is an upper bound that leaves out its cost


cdef int best_first(const void *a, const void *b) noexcept nogil:
    cdef const Change *x = <const Change *>a
    cdef const Change *y = <const Change *>b
    if x.gain != y.gain:
        return -1 if x.gain > y.gain else 1
    return x.node - y.node if x.node != y.node else x.chain - y.chain


cdef uint64_t hash_of(const Labelling *tree) noexcept nogil:
    """A hash of a labelling's phrases, which does not depend on how they were binarized."""
    cdef uint64_t total = 0, state
    cdef const int *node
    cdef int row
    for row in range(tree.size):
        if tree.chains[row]:
            node = tree.nodes + COLUMNS * row
            state = <uint64_t>tree.chains[row] << 32 | <uint64_t>node[START] << 16 | node[END]
            state = (state ^ state >> 30) * 0xBF58476D1CE4E5B9ULL
            state = (state ^ state >> 27) * 0x94D049BB133111EBULL
            total += state ^ state >> 31
    return total


@cython.final
cdef class ListLabeller(Labeller):
    """Adds up to `wanted` distinct trees of each segment to one request's `results`."""

    cdef int wanted, offer_count
    cdef Source *sources
    cdef Change *changes  # for each tree, room for every candidate of every node
    cdef Offer *offers
    cdef float *scores  # of the offers; -INFINITY once one has been taken
    cdef Buffer source_buffer, change_buffer, offer_buffer, score_buffer, seen_buffer, trial_buffer

    def __init__(self, chains, results, score_labels, int wanted):
        super().__init__(chains, results, score_labels)
        self.wanted = wanted
        self.source_buffer, self.change_buffer, self.offer_buffer = Buffer(), Buffer(), Buffer()
        self.score_buffer, self.seen_buffer, self.trial_buffer = Buffer(), Buffer(), Buffer()

    cdef inline Change *changes_of(self, int tree) noexcept nogil:
        return self.changes + <size_t>tree * self.size * CANDIDATES

    cdef void list_changes(self, int tree) noexcept nogil:
        """Every change to a tree's best labelling, best first. None counts as a gain."""
        cdef Change *changes = self.changes_of(tree)
        cdef Py_ssize_t first = <Py_ssize_t>tree * self.size
        cdef Candidates candidates
        cdef int count = 0, node, i
        cdef float own
        for node in range(self.size):
            self.chain_candidates(first + node, &candidates)
            own = 0
            for i in range(candidates.count):
                if candidates.ids[i] == self.chosen[first + node]:
                    own = candidates.scores[i]
            for i in range(candidates.count):
                if candidates.ids[i] != self.chosen[first + node]:
                    changes[count] = Change(
                        min(candidates.scores[i] - own, <float>-1e-3), node, candidates.ids[i]
                    )
                    count += 1
        qsort(changes, count, sizeof(Change), best_first)
        self.sources[tree].changes = count

    cdef void propose(self, int tree, int earlier, int change) noexcept nogil:
        """Offer a labelling with one more change, if there is such a change."""
        if change >= self.sources[tree].changes:
            return
        cdef float gain = self.offers[earlier].gain + self.changes_of(tree)[change].gain
        self.offers[self.offer_count] = Offer(tree, earlier, change, gain, False)
        self.scores[self.offer_count] = self.sources[tree].score + gain
        self.offer_count += 1

    cdef void propose_next(self, int index) noexcept nogil:
        """Each set of changes follows from one other, by adding the next change or moving on."""
        cdef Offer offer = self.offers[index]
        if self.sources[offer.tree].changes < 0:
            self.list_changes(offer.tree)
        self.propose(offer.tree, index, offer.change + 1)
        if offer.earlier >= 0:
            self.propose(offer.tree, offer.earlier, offer.change + 1)

    cdef bint apply(self, int index, int *chains) noexcept nogil:
        """Write an offer's chains. Returns False if it changes one node twice."""
        cdef int tree = self.offers[index].tree
        cdef const int *own = self.chosen + <size_t>tree * self.size
        cdef const Change *change
        memcpy(chains, own, self.size * sizeof(int))
        while self.offers[index].change >= 0:
            change = self.changes_of(tree) + self.offers[index].change
            if chains[change.node] != own[change.node]:
                return False
            chains[change.node], index = change.chain, self.offers[index].earlier
        return True

    cdef float cost_of(self, const Labelling *labelling) except -1 nogil:
        return 0 if self.joint is None else self.joint.cost(labelling)

    cdef int offer_sources(self, int most_offers) except -1 nogil:
        cdef int count = self.trees.count, tree
        cdef Labelling labelling
        self.sources = <Source *>self.source_buffer.reserve(count * sizeof(Source))
        self.changes = <Change *>self.change_buffer.reserve(
            <size_t>count * self.size * CANDIDATES * sizeof(Change)
        )
        self.offers = <Offer *>self.offer_buffer.reserve(most_offers * sizeof(Offer))
        self.scores = <float *>self.score_buffer.reserve(most_offers * sizeof(float))
        for tree in range(count):
            self.choose(tree, self.scores + tree)
            labelling = self.labelling(tree)
            self.sources[tree] = Source(self.scores[tree], self.cost_of(&labelling), -1)
            self.offers[tree] = Offer(tree, -1, -1, 0, False)
        self.offer_count = count
        return 0

    cdef int add(self, const BinaryTrees *trees) except -1 nogil:
        cdef int tries = trees.count + TRIES * self.wanted, kept = 0, seen_count = 0, index, i
        cdef uint64_t *seen = <uint64_t *>self.seen_buffer.reserve(3 * tries * sizeof(uint64_t))
        cdef Labelling trial
        cdef Offer *offer
        cdef float score, extra_cost
        self.begin(trees)
        self.offer_sources(trees.count + 2 * tries)
        cdef int *chains = <int *>self.trial_buffer.reserve(self.size * sizeof(int))
        while kept < self.wanted:
            index = self.chains.k.argmax(self.scores, self.offer_count)
            offer, score = self.offers + index, self.scores[index]
            if kept and not score > -INFINITY:
                break
            self.scores[index] = -INFINITY
            if tries and not offer.is_scored:
                tries -= 1
                self.propose_next(index)
            if not self.apply(index, chains):
                continue
            trial = self.labelling(offer.tree)
            trial.chains = chains
            if not offer.is_scored:
                offer.is_scored = True
                extra_cost = self.cost_of(&trial) - self.sources[offer.tree].cost
                if extra_cost > 0:  # It waits for its turn again.
                    self.scores[index] = score - extra_cost
                    continue
            seen[seen_count] = hash_of(&trial)
            for i in range(seen_count):
                if seen[i] == seen[seen_count]:
                    break
            else:
                seen_count += 1
                kept += self.write(offer.tree, chains, score)
        return 0
