"""The chart model's whole loss and its gradient, for one batch."""

from __future__ import annotations

from dataclasses import dataclass

import numpy as np

from fastrnn._layers import Scorer
from fastrnn.base.arrays import Floats, Gradient, Ints
from fastrnn.base.settings import setting
from fastrnn.chart._spans import prune_spans, score_spans_backward, weigh_spans
from fastrnn.chart.network import Context, Network, State
from fastrnn.chart.scores import sigmoid
from fastrnn.nn.workspace import Workspace
from fastrnn.training.chart.batch import TrainingBatch
from fastrnn.training.chart.losses import label_loss, span_loss, tag_loss
from fastrnn.training.chart.rivals import (
    SPAN_THRESHOLD,
    RivalTrees,
    margin_loss,
    pair_with_rivals,
    rival_trees,
)


@dataclass(frozen=True)
class Objective:
    """The settings of the loss."""

    margin: float = setting(1.0, "gold must beat its rival by this for each wrong span", 0, 100)
    rival_beam: int = setting(1, "the beam of the search for rivals", 1, 64)
    every_node: bool = setting(False, "spans that gold and its rival share also count in the loss")
    hinge: bool = setting(True, "a gold tree that wins by the margin adds nothing to the loss")
    tree_weight: float = setting(0.2, "weight of the loss against rivals", 0, 100)
    dropout: float = setting(0.3, "share of each encoder layer's input that is dropped", 0, 0.9)
    activation_decay: float = setting(
        0.0, "weight of a penalty on large activations, which keeps a long run stable"
    )


def _margin(network: Network, objective: Objective) -> float:
    """A sigmoid's whole range is 1, so a loss on sigmoids takes a tenth of the margin."""
    return objective.margin * (0.1 if network.architecture.squash and objective.every_node else 1)


def _tree_loss(
    network: Network,
    objective: Objective,
    context: Context,
    paired: RivalTrees,
    vectors: Floats,
    d_span_scores: Floats | None,
) -> tuple[float, Floats]:
    """The loss against rivals, and its gradient for each node's r. It adds to `d_span_scores`."""
    scores, slopes = vectors @ network.tensors["score"], np.ones(len(vectors), np.float32)
    # Equation 9 is a gradient on r, even where the search sums sigmoid(r).
    if network.architecture.squash and objective.every_node:
        scores = sigmoid(scores)
        slopes *= scores * (1 - scores)
    if context.span_scores is not None:
        scores += context.span_scores[paired.cells]
    loss, d_scores = margin_loss(
        paired,
        scores,
        _margin(network, objective),
        every_node=objective.every_node,
        hinge=objective.hinge,
    )
    d_scores *= objective.tree_weight
    if d_span_scores is not None:
        np.add.at(d_span_scores, paired.cells, d_scores)
    return objective.tree_weight * loss, d_scores * slopes


def _activation_loss(values: Floats, d_values: Floats, weight: float) -> float:
    """Activation regularization (Merity et al., 2017): `weight` times half the sum of squares.

    Every tree has the same number of spans, so no other loss resists an offset in the keys. Over a
    long run that offset grows, until the span scores lose their precision and the leaves saturate.
    """
    if not weight:
        return 0.0
    d_values += np.float32(weight) * values
    return weight / 2 * float(np.vdot(values, values))


def loss_and_gradient(
    network: Network,
    batch: TrainingBatch,
    objective: Objective,
    seed: int,
    state: State,
    rivals: Scorer | Ints,
    gradient_space: Workspace | None = None,
) -> tuple[float, Gradient]:
    """The sum of the losses on spans, against rivals, on labels, on tags and on activations.

    `rivals` is the scorer with which to search for them, or their nodes. The matrices'
    gradients lie in `gradient_space`, if it is given.
    """
    space, gold, gradient = state.space, batch.nodes, Gradient()
    if gradient_space is not None:
        gradient = {x.name: gradient_space.zeros(*x.weights.shape) for x in network.layers}
    leaves, backward = network.encoder.forward(batch.words, space, objective.dropout, seed)
    context = network.context(leaves, batch.words.bounds, space)

    loss, d_span_scores, pruned = 0.0, None, None
    if (span_scores := context.span_scores) is not None:
        d_span_scores, log_partition = weigh_spans(span_scores, context.bounds, space)
        pruned = prune_spans(span_scores, context.bounds, SPAN_THRESHOLD, space)
        loss += span_loss(batch, context.cells(gold), span_scores, log_partition, d_span_scores)

    if isinstance(rivals, Scorer):
        rivals = rival_trees(
            rivals,
            context,
            gold,
            pruned,
            state,
            margin=_margin(network, objective),
            beam=objective.rival_beam,
        )
    paired = pair_with_rivals(context, gold, rivals)
    composition = network.compose(context, paired.nodes, space)
    vectors = composition.vectors
    tree_loss, d_r = _tree_loss(network, objective, context, paired, vectors, d_span_scores)
    gradient["score"] = d_r @ vectors
    d_vectors = np.outer(d_r, network.tensors["score"], space.take(*vectors.shape))

    loss += tree_loss + label_loss(network, batch, vectors, d_vectors, gradient, space)
    decay, d_keys = objective.activation_decay, None
    loss += _activation_loss(vectors[: len(gold)], d_vectors[: len(gold)], decay)
    if context.keys is not None and d_span_scores is not None:
        d_keys = score_spans_backward(context.keys, context.bounds, d_span_scores)
        loss += _activation_loss(context.keys, d_keys, decay)
    d_leaves = network.backward_to_leaves(context, composition, d_vectors, d_keys, gradient, space)
    loss += _activation_loss(context.leaves, d_leaves, decay)
    loss += tag_loss(network, batch, context.leaves, d_leaves, gradient, space)
    backward(d_leaves, gradient)
    return loss, gradient
