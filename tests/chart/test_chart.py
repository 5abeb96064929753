"""The chart's search against the NumPy twin."""

import numpy as np
import pytest
from support.chart_checks import (
    context_of,
    setting_for,
    trees_in,
)
from support.chart_twin import all_trees

from fastrnn.chart.network import SENTENCE, Network, State, search

pytestmark = pytest.mark.parametrize("recipe", ["default", "paper"])


def best_trees(model, batch, beam, trees):
    network = Network(model, "float32")
    c = context_of(network, batch)
    return search(network.scorer(), c, c.span_scores, State(), beam, trees)


def test_a_beam_that_holds_every_tree_equals_brute_force(recipe, sample, isa):
    model, batch, twins = setting_for(recipe, sample, [7, 5, 3])
    nodes, _, scores = best_trees(model, batch, 132, 132)
    found = [(twin, tree) for s, twin in enumerate(twins) for tree in trees_in(nodes, s)]
    np.testing.assert_allclose(scores, [twin.score(tree) for twin, tree in found], atol=3e-3)
    for s, twin in enumerate(twins):
        trees = trees_in(nodes, s)
        assert sorted(trees) == sorted(all_trees(0, twin.n))
        assert trees[0] == max(all_trees(0, twin.n), key=twin.score)
    assert (np.diff(scores[:132]) <= 0).all()


def test_a_beam_of_one_equals_greedy_cky(recipe, sample, isa):
    model, batch, twins = setting_for(recipe, sample, [9, 6, 4])
    nodes, vectors, _ = best_trees(model, batch, 1, 1)
    for s, twin in enumerate(twins):
        best = {(i, i + 1): ((i, i + 1),) for i in range(twin.n)}
        for width in range(2, twin.n + 1):
            for i, j in zip(range(twin.n), range(width, twin.n + 1), strict=False):
                options = [((i, j), *best[i, k], *best[k, j]) for k in range(i + 1, j)]
                best[i, j] = max(options, key=twin.score)
        assert trees_in(nodes, s) == [best[0, twin.n]]
        expected, _ = twin.vectors(best[0, twin.n])
        np.testing.assert_allclose(
            vectors[nodes[:, SENTENCE] == s],
            [expected[span] for span in best[0, twin.n]],
            atol=1e-3,
        )


def test_a_search_in_int8_is_near_the_twin(recipe, sample, isa):
    model, batch, twins = setting_for(recipe, sample, [6, 4])
    network = Network(model, "float32")
    c = context_of(network, batch)
    nodes, _, scores = search(network.scorer(precision="int8"), c, c.span_scores, State(), 42, 42)
    expected = [twin.score(tree) for s, twin in enumerate(twins) for tree in trees_in(nodes, s)]
    assert len(expected) == 42 + 5
    np.testing.assert_allclose(scores, expected, atol=0.15)


def test_int8_leaves_are_near_the_twin(recipe, sample, isa):
    model, batch, twins = setting_for(recipe, sample, [9, 4])
    leaves = context_of(Network(model, "int8"), batch).leaves
    assert np.abs(leaves - np.vstack([twin.leaves for twin in twins])).mean() < 0.02
