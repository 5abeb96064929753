"""The mapping between trees and left-corner derivations (Henderson 2004, section 2)."""

from __future__ import annotations

from collections import Counter
from collections.abc import Sequence
from itertools import chain
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from fastrnn.base.arrays import Ints, bounds_of, runs
from fastrnn.forest.forest import Forest
from fastrnn.ssn._ssn_rules import DECISIONS, TransitionSystem

SHIFT, ATTACH, MODIFY, FINISH, PROJECT = DECISIONS
KINDS = len(DECISIONS)
LONGEST_CHAIN = 8
Chain = tuple[str, ...]  # labels, top down


class Phrases(NamedTuple):
    """Some trees' phrases in preorder, without roots. Each array has shape (phrases,)."""

    trees: Ints
    labels: Ints
    starts: Ints
    ends: Ints


class Derivations(NamedTuple):
    """Sequences of decisions d_1, ..., d_m, concatenated, and the sentence that each parses."""

    decisions: Ints
    bounds: Ints  # shape (derivations + 1,)
    owners: Ints  # shape (derivations,)

    @classmethod
    def from_lists(cls, lists: Sequence[Sequence[Sequence[int]]]) -> Derivations:
        """Build from one list of derivations for each sentence."""
        every = list(chain.from_iterable(lists))
        return cls(
            np.fromiter(chain.from_iterable(every), np.int32),
            bounds_of([len(decisions) for decisions in every]),
            np.repeat(np.arange(len(lists), dtype=np.int32), [len(own) for own in lists]),
        )

    def take(self, rows: NDArray[np.intp]) -> Derivations:
        """Some of the derivations, with the same owners."""
        sizes = self.bounds[rows + 1] - self.bounds[rows]
        decisions = self.decisions[runs(self.bounds[rows], sizes)]
        return Derivations(decisions, bounds_of(sizes), self.owners[rows])

    @classmethod
    def concatenate(cls, parts: Sequence[Derivations]) -> Derivations:
        """Join several batches, keeping their owners."""
        return cls(
            np.concatenate([part.decisions for part in parts]),
            bounds_of(np.concatenate([np.diff(part.bounds) for part in parts])),
            np.concatenate([part.owners for part in parts]),
        )

    def select(self, sentences: NDArray[np.intp]) -> tuple[Derivations, NDArray[np.intp]]:
        """The derivations of some sentences, renumbered, and their rows. `owners` is sorted."""
        wanted = sentences.astype(np.int32)
        firsts = self.owners.searchsorted(wanted)
        counts = self.owners.searchsorted(wanted, "right") - firsts
        rows = runs(firsts, counts)
        owners = np.repeat(np.arange(len(sentences), dtype=np.int32), counts)
        return self.take(rows)._replace(owners=owners), rows


class Trie(NamedTuple):
    """Derivations with each common prefix held once. An edge is one decision in one state."""

    links: Ints  # shape (states, 4), as in `State`
    inputs: Ints  # shape (states, 4)
    next_words: Ints  # each state's next token, or -1 at the end of its sentence
    legal: Ints  # a bit for each kind of decision
    levels: Ints  # bounds of the states that have the same number of decisions behind them
    sources: Ints  # each edge's state
    decisions: Ints  # each edge's decision
    paths: Ints  # the edge of each decision of the derivations


def frequent_chains(trees: Forest, least: int) -> list[Chain]:
    """Every label, commonest first, and then the unary chains that occur `least` times."""
    ids, firsts, counts = np.unique(
        trees.labels[trees.parents >= 0], return_index=True, return_counts=True
    )
    labels = [trees.names[label] for label in ids[np.lexsort((firsts, -counts))]]
    # A phrase is an only child if it has the span of the one before it, and that is no root.
    only = trees.parents > 0
    only[1:] &= (trees.starts[1:] == trees.starts[:-1]) & (trees.ends[1:] == trees.ends[:-1])
    chains: Counter[Chain] = Counter()
    for top, last in np.flatnonzero(np.diff(only, append=False)).reshape(-1, 2).tolist():
        run = tuple(trees.names[x] for x in trees.labels[top : last + 1][-LONGEST_CHAIN:].tolist())
        chains.update(run[j:] for j in range(len(run) - 1))
    # A label straight over itself could not be told from the start of an adjunction.
    fused = [c for c, count in chains.most_common() if count >= least and c[-1] != c[-2]]
    return [(label,) for label in labels or ["X"]] + fused


class LabelSet:
    """The labels Y of project(Y): the plain ones, and then fused unary chains of them.

    A chain without its top label must be in the list as well.
    """

    def __init__(self, chains: Sequence[Chain], conditional: bool) -> None:
        self.chains = list(chains)
        ids = {names: i for i, names in enumerate(chains)}
        self.plain = {names[0]: i for names, i in ids.items() if len(names) == 1}
        fused = np.full((len(self.plain), len(chains)), -1, np.int32)
        for names in chains[len(self.plain) :]:
            fused[self.plain[names[0]], ids[names[1:]]] = ids[names]
        lowest = np.array([self.plain[names[-1]] for names in chains], np.int32)
        self.rules = TransitionSystem(lowest, fused, conditional)
        self._chain_bounds = bounds_of([len(names) for names in chains])
        self._chain_labels = np.array([self.plain[x] for names in chains for x in names], np.int32)

    def derive(self, trees: Forest) -> Derivations:
        """One derivation for each tree, which has a root and words.

        An unknown label counts as the rarest one.
        """
        rarest, below = len(self.plain) - 1, trees.parents >= 0
        known = np.array([self.plain.get(name, rarest) for name in trees.names], np.int32)
        decisions, bounds = self.rules.derive(
            np.stack([known[trees.labels[below]], trees.starts[below], trees.ends[below]], axis=1),
            bounds_of(np.diff(trees.phrase_bounds) - 1),
            trees.lengths,
        )
        return Derivations(decisions, bounds, np.arange(len(trees), dtype=np.int32))

    def phrases(self, derivations: Derivations) -> Phrases:
        """The derivations' trees, with chains and adjunctions undone. Labels index `plain`."""
        closed = self.rules.phrases(*derivations[:2], self._chain_bounds, self._chain_labels)
        # Of the phrases with one start, the outer ones closed last.
        found = Phrases(*closed[::-1].T)
        order = np.lexsort((found.starts, found.trees))
        return Phrases(*(column[order] for column in found))
