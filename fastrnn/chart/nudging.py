"""Leaf nudging: Billingsley and Curran (2012), section 4.3.2."""

from __future__ import annotations

import numpy as np
from numpy.typing import NDArray

from fastrnn._layers import Scorer
from fastrnn.base.arrays import Floats, Ints
from fastrnn.chart._spans import score_spans_backward
from fastrnn.chart.network import SENTENCE, Context, Network, is_parent
from fastrnn.chart.scores import rbm_odds, sigmoid
from fastrnn.nn.workspace import Workspace


def _per_sentence(values: NDArray[np.floating], nodes: Ints) -> Floats:
    return np.bincount(nodes[:, SENTENCE], values).astype(np.float32)


def tree_scores(
    network: Network, scorer: Scorer, context: Context, nodes: Ints, space: Workspace
) -> tuple[Floats, Floats]:
    """The chart's score for one given tree a sentence, and the vectors of its nodes."""
    vectors = network.compose(context, nodes, space).vectors
    scores = scorer(vectors)
    if context.span_scores is not None:
        scores += context.span_scores[context.cells(nodes)]
    return _per_sentence(scores * is_parent(nodes), nodes), vectors


def _log_odds(network: Network, vectors: Floats, rbm: bool) -> tuple[Floats, Floats]:
    """Each vector's r, as the search mixes it, and the gradient of that r for the vector.

    These are sums, not BLAS's products, whose last bits depend on the rest of the batch.
    """
    a, weights = network.architecture, network.tensors["score"]
    r = (vectors * weights).sum(axis=1)
    if not rbm:
        return r, weights
    machine = rbm_odds(network.tensors, np.einsum("nw,wu->nu", vectors, network.tensors["rbm"]))
    slopes = np.einsum("nu,wu->nw", machine.by_input, network.tensors["rbm"])
    return (
        a.network_weight * r + a.rbm_weight * machine.odds,
        a.network_weight * weights + a.rbm_weight * slopes,
    )


def nudged_leaves(
    network: Network, context: Context, nodes: Ints, space: Workspace, rbm: bool = False
) -> Floats:
    """New leaves, moved up the gradient of the decisions that scored above their tree's mean.

    The step is k times the gradient of the sum of g r, where r is a parent's score before the
    sigmoid (section 3.4), g = max(0, s - mean s) for s = sigmoid(r) is held fixed, and
    k = `nudge_step` / (10 + words). A span's cheap score is part of r, and so is the RBM's with
    `rbm`.
    """
    composition, cells = network.compose(context, nodes, space), context.cells(nodes)
    parents, sentence, lengths = is_parent(nodes), nodes[:, SENTENCE], np.diff(context.bounds)
    r, slopes = _log_odds(network, composition.vectors, rbm)
    if context.span_scores is not None:
        r += context.span_scores[cells]
    s = sigmoid(r)
    means = _per_sentence(s * parents, nodes) / np.maximum(lengths - 1, 1)
    steps = network.architecture.nudge_step / (10 + lengths)
    d_r = (steps[sentence] * np.maximum(s - means[sentence], 0) * parents).astype(np.float32)
    d_keys = None
    if context.keys is not None:
        d_span_scores = np.zeros(context.count_cells(), np.float32)
        d_span_scores[cells] = d_r
        d_keys = score_spans_backward(context.keys, context.bounds, d_span_scores)
    return context.leaves + network.backward_to_leaves(
        context, composition, d_r[:, None] * slopes, d_keys, None, space
    )
