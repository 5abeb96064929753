"""The loss on the recursive score: a gold tree must beat its rival, the best tree of a search."""

from __future__ import annotations

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from fastrnn._layers import Scorer
from fastrnn.base.arrays import Floats, Ints
from fastrnn.chart.network import END, SENTENCE, Context, State, is_parent, search

# The search for rivals prunes spans with this floor, which `_spans.prune` describes.
SPAN_THRESHOLD = 0.01


class RivalTrees(NamedTuple):
    """A batch's gold trees, followed by their rivals. Arrays have a row for each node."""

    nodes: Ints
    cells: Ints
    is_rival: NDArray[np.bool_]
    differs: NDArray[np.bool_]  # the sentence has a rival, and its other tree lacks this span


def rival_trees(
    scorer: Scorer,
    context: Context,
    gold: Ints,
    span_scores: Floats | None,
    state: State,
    *,
    margin: float,
    beam: int,
) -> Ints:
    """The nodes of each best tree that is not gold, where a wrong span scores `margin` more."""
    if margin:
        augmented = np.full(context.count_cells(), margin, np.float32)
        if span_scores is not None:
            augmented += span_scores
        augmented[context.cells(gold)] -= margin
        span_scores = augmented
    nodes = search(scorer, context, span_scores, state, beam).nodes
    wrong = np.zeros(len(context.bounds) - 1, bool)
    wrong[gold[nodes[:, END] != gold[:, END], SENTENCE]] = True
    return nodes[wrong[nodes[:, SENTENCE]]]


def pair_with_rivals(context: Context, gold: Ints, rivals: Ints) -> RivalTrees:
    """Set each gold tree against its rival, if it has one."""
    nodes = np.concatenate([gold, rivals])
    cells = context.cells(nodes)
    contested = np.zeros(len(context.bounds) - 1, bool)
    contested[rivals[:, SENTENCE]] = True
    differs = (np.bincount(cells)[cells] == 1) & contested[nodes[:, SENTENCE]]
    return RivalTrees(nodes, cells, np.arange(len(nodes)) >= len(gold), differs)


def margin_loss(
    paired: RivalTrees,
    scores: Floats,
    margin: float,
    *,
    every_node: bool = True,
    hinge: bool = True,
) -> tuple[float, Floats]:
    """The rivals' scores less the gold trees', plus `margin` for each wrong span; and its gradient.

    A span that is in both trees has another vector in each, unless all below it agrees too, and
    the search sums the scores of those vectors. Without `every_node` it counts for nothing, as in
    Billingsley and Curran (2012), equation 9. With `hinge`, a sentence's loss stops at zero.
    """
    sentence = paired.nodes[:, SENTENCE]
    errors = np.bincount(sentence, paired.differs & paired.is_rival)
    counted = is_parent(paired.nodes) & (errors > 0)[sentence] if every_node else paired.differs
    d_scores = np.where(paired.is_rival, np.float32(1), np.float32(-1)) * counted
    losses = np.bincount(sentence, d_scores * scores) + margin * errors
    if hinge:
        d_scores *= (losses > 0)[sentence]
        losses = losses.clip(0)
    return float(losses.sum()), d_scores
