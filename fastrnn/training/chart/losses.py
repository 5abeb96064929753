"""The cross-entropy losses on tags, labels and spans, against gold or partly a teacher's targets.

Each returns its sum over the batch, and adds to the gradients that it is given.
"""

from __future__ import annotations

import numpy as np
from numpy.typing import NDArray

from fastrnn.base.arrays import Floats, Gradient, Ints
from fastrnn.chart.network import Network
from fastrnn.nn import _operations
from fastrnn.nn.workspace import Workspace
from fastrnn.training.chart.batch import TrainingBatch


def _softening(gold: NDArray[np.integer], teacher: Floats, share: float) -> Floats:
    """What soft targets add to the gradient of some scores. `gold` indexes them as one row."""
    change = np.float32(-share) * teacher
    change.reshape(-1)[gold] += share
    return change


def _cross_entropy(scores: Floats, gold: Ints, teacher: Floats | None, share: float) -> float:
    """The softmax loss of scores of shape (rows, classes), which become their own gradient."""
    if teacher is None:
        return _operations.cross_entropy(scores, gold)
    change = _softening(np.arange(0, scores.size, scores.shape[1]) + gold, teacher, share)
    loss = float(np.vdot(change, scores)) + _operations.cross_entropy(scores, gold)
    scores += change
    return loss


def tag_loss(
    network: Network,
    batch: TrainingBatch,
    leaves: Floats,
    d_leaves: Floats,
    gradient: Gradient,
    space: Workspace,
) -> float:
    """Each word's tag, from its leaf."""
    scores, soft = network.tag(leaves, space), batch.soft_targets
    loss = _cross_entropy(scores, batch.tags, *((soft.tags, soft.share) if soft else (None, 0)))
    network.tag.backward(leaves, scores, gradient, d_leaves)
    return loss


def label_loss(
    network: Network,
    batch: TrainingBatch,
    vectors: Floats,
    d_vectors: Floats,
    gradient: Gradient,
    space: Workspace,
) -> float:
    """Each gold node's chain of labels. `vectors` starts with those of the gold nodes."""
    rows, soft = network.label_rows(batch.nodes), batch.soft_targets
    gathered = vectors.take(rows.ravel(), 0, space.take(rows.size, vectors.shape[1]), "clip")
    inputs = gathered.reshape(len(rows), -1)
    scores = network.chain(inputs, space)
    loss = _cross_entropy(scores, batch.chains, *((soft.chains, soft.share) if soft else (None, 0)))
    network.chain.learn(inputs, scores, gradient)
    network.chain.transposed(scores, inputs)
    _operations.scatter_rows(d_vectors, rows.reshape(-1, 1), gathered)
    return loss


def span_loss(
    batch: TrainingBatch,
    gold_cells: Ints,
    scores: Floats,
    log_partition: float,
    probabilities: Floats,
) -> float:
    """The gold tree under the CRF of the span scores. `probabilities` becomes their gradient."""
    loss, soft = log_partition - float(scores[gold_cells].sum()), batch.soft_targets
    probabilities[gold_cells] -= 1
    if soft and soft.spans is not None:
        change = _softening(gold_cells, soft.spans, soft.share)
        loss += float(change @ scores)
        probabilities += change
    return loss
