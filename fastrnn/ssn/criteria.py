"""The optimization criteria of Henderson (2004), section 4, and a margin loss.

Each returns the loss of a batch and its gradient.
"""

from __future__ import annotations

import numpy as np

from fastrnn.base.arrays import Floats, Gradient
from fastrnn.ssn.network import Doubles, ForwardPass


def _rounded(gradient: Doubles) -> Floats:
    """Round away values too small to matter, which would become slow denormals."""
    return np.round(gradient, 6).astype(np.float32)


def likelihood(forward: ForwardPass) -> tuple[float, Gradient]:
    """Cross-entropy error: -log P(tree, words) for the GSSN, -log P(tree | words) for the DSSN."""
    d_scores = -np.bincount(forward.trie.paths).astype(np.float32)
    return -float(forward.scores().sum()), forward.backward(d_scores, d_scores)


def conditional(forward: ForwardPass, rivals: int, whole_gradient: bool) -> tuple[float, Gradient]:
    """The DGSSN's criterion, -log (P(tree, words) / P(words)).

    A sentence's first derivation is the gold one. P(words) is estimated from it and the best
    `rivals` others. A decision that none of them takes is pruned, and is assumed to generate the
    rest of the sentence as well as the unpruned ones do on average. That is the same as sharing
    its probability among them, which is done here.

    The paper drops the gradient that P(words) has through decisions other than word predictions
    (its footnote 4). `whole_gradient` keeps it.
    """
    trie, owners, scores = forward.trie, forward.derivations.owners, forward.scores()
    is_gold = np.diff(owners, prepend=-1) > 0
    firsts = np.flatnonzero(is_gold)
    ranks = np.argsort(np.lexsort((-scores, ~is_gold, owners))) - firsts[owners]
    kept = ranks <= rivals

    def in_state(values: Doubles) -> Doubles:
        return np.asarray(np.bincount(trie.sources, values)[trie.sources], float)

    unpruned = np.exp(forward.structure) * (forward.through_edges(kept) > 0)
    mass = np.maximum(in_state(unpruned), 1e-300)
    estimates = np.where(kept, scores - forward.totals(np.log(mass)), -np.inf)
    sentences = np.logaddexp.reduceat(estimates, firsts)
    expected = forward.through_edges(np.exp(estimates - sentences[owners]))
    observed = forward.through_edges(is_gold)
    d_structure = whole_gradient * (expected - unpruned / mass * in_state(expected)) - observed
    gradient = forward.backward(_rounded(d_structure), _rounded(expected - observed))
    return float((sentences - scores[firsts]).sum()), gradient


def margin(
    forward: ForwardPass,
    first_scores: Doubles,
    costs: Doubles,
    weight: float,
    likelihood_weight: float,
) -> tuple[float, Gradient]:
    """A softmax margin: a list's best trees should lead each other tree by its extra cost.

    Both arrays have shape (derivations,). A tree scores its `first_scores` plus `weight` times
    the network's score, as it will in reranking, and those with a list's least cost are its best.
    A sentence's first derivation is the gold one; if it is not in the list, its first score is
    -inf. Its -log P(tree, words) is added `likelihood_weight` times, so that the network remains
    a parser.
    """
    scores, owners = forward.scores(), forward.derivations.owners
    is_gold = np.diff(owners, prepend=-1) > 0
    firsts, totals = np.flatnonzero(is_gold), first_scores + weight * scores
    extra = costs - np.minimum.reduceat(np.where(totals > -np.inf, costs, np.inf), firsts)[owners]
    loss, d_scores = -likelihood_weight * scores[firsts].sum(), -likelihood_weight * is_gold
    for sign, logits in ((1, totals + extra), (-1, np.where(extra == 0, totals, -np.inf))):
        normalisers = np.logaddexp.reduceat(logits, firsts)
        loss += sign * normalisers.sum()
        d_scores = d_scores + sign * weight * np.exp(logits - normalisers[owners])
    d_edges = _rounded(forward.through_edges(d_scores))
    return float(loss), forward.backward(d_edges, d_edges)
