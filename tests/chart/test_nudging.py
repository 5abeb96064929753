"""Leaf nudging against the NumPy twin."""

import numpy as np
import pytest
from support.chart_checks import (
    context_of,
    setting_for,
    trees_in,
    twins_of,
    with_rbm,
)
from support.chart_twin import random_model, sigmoid

from fastrnn.chart.float_engine import FloatEngine, Search
from fastrnn.chart.network import Network, State
from fastrnn.chart.nudging import nudged_leaves
from fastrnn.nn.workspace import Workspace

pytestmark = pytest.mark.parametrize("recipe", ["default", "paper"])


@pytest.mark.parametrize("rbm", [False, True])
def test_the_nudge_is_the_gradient_on_r_of_the_confident_nodes(recipe, sample, rbm):
    model, batch, _ = setting_for(recipe, sample, [8])
    model = with_rbm(model, 0.25, 0.75)
    (twin,) = twins_of(model.architecture, model.tensors, batch)
    network = Network(model, "float32")
    context, (tree,) = context_of(network, batch), trees_in(batch.nodes, 0)
    found = nudged_leaves(network, context, batch.nodes, Workspace(), rbm) - context.leaves
    original = twin.leaves

    def scores(leaves):
        twin.leaves = leaves
        return np.array([*twin.node_scores(tree, rbm=rbm).values()])

    s = sigmoid(scores(original))
    reliability = np.maximum(s - s.mean(), 0)
    expected = np.zeros_like(original)
    for place in np.ndindex(original.shape):
        step = np.zeros_like(original)
        step[place] = 1e-5
        expected[place] = reliability @ (scores(original + step) - scores(original - step)) / 2e-5
    assert np.abs(found).max() > 5e-4
    np.testing.assert_allclose(
        found, model.architecture.nudge_step / (10 + 8) * expected, atol=2e-5
    )


def test_nudging_never_returns_a_tree_that_scores_worse(recipe, sample):
    trees = sorted(sample[:120], key=lambda tree: -tree.end)
    model, corpus = random_model(recipe, trees, nudge_step=200)
    before, batch = {n: x.copy() for n, x in model.tensors.items()}, corpus.batch(np.arange(120))
    found = []
    for nudge in (False, True):
        decoder = FloatEngine(model, Search(nudge=nudge, exact=True))
        context = context_of(decoder.network, batch)
        found.append(decoder.decode(context, [], 1, State())[0])
    twins = twins_of(model.architecture, model.tensors, batch)
    plain, nudged = (
        np.array([twin.score(trees_in(each.nodes, s)[0]) for s, twin in enumerate(twins)])
        for each in found
    )
    assert (nudged >= plain - 1e-4).all() and (nudged > plain + 1e-3).any()
    np.testing.assert_allclose(found[1].scores, nudged, atol=5e-3)
    assert all(np.array_equal(before[name], model.tensors[name]) for name in before)
