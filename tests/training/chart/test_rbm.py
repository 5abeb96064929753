"""The RBM: its score in the chart, its gradient, its start and its recipe."""

import json

import numpy as np
import pytest
from support.chart_checks import (
    check_gradient,
    context_of,
    setting_for,
    trees_in,
    twins_of,
    with_rbm,
)

import fastrnn
from fastrnn import InputError
from fastrnn.chart.network import Network, State, search
from fastrnn.chart.scores import rbm_odds
from fastrnn.nn.workspace import Workspace
from fastrnn.training.chart import rbm
from fastrnn.training.chart.rivals import pair_with_rivals, rival_trees

recipes = pytest.mark.parametrize("recipe", ["default", "paper"])


@recipes
def test_the_chart_scores_by_the_rbm(recipe, sample):
    model, batch, _ = setting_for(recipe, sample, [6])
    model = with_rbm(model, 0.4, 0.7)
    (twin,) = twins_of(model.architecture, model.tensors, batch)
    network = Network(model, "float32")
    c = context_of(network, batch)
    found = search(network.scorer(rbm=True), c, c.span_scores, State(), 42, 42)
    expected = [twin.score(tree, rbm=True) for tree in trees_in(found.nodes, 0)]
    np.testing.assert_allclose(found.scores, expected, atol=5e-3)
    odds = rbm_odds(model.tensors, found.vectors[:5] @ model.tensors["rbm"]).odds
    np.testing.assert_allclose(odds, [*map(twin.rbm_odds, found.vectors[:5])], atol=1e-5)


@recipes
@pytest.mark.parametrize("margin", [None, 2.0])
def test_the_gradient(recipe, sample, margin):
    model, batch, _ = setting_for(recipe, sample, [8, 6])
    model = with_rbm(model, 0, 1)
    network = Network(model, "float32")
    c, scorer = context_of(network, batch), network.scorer(rbm=True)
    rivals = rival_trees(scorer, c, batch.nodes, c.span_scores, State(), margin=2, beam=1)
    paired = pair_with_rivals(c, batch.nodes, rivals)
    vectors = network.compose(c, paired.nodes, Workspace()).vectors.astype(float)
    rest = paired, vectors, c.span_scores, margin, model.architecture.squash
    _, gradient = rbm.loss_and_gradient(model.tensors, *rest)
    if margin and not model.architecture.squash:  # both trees have as many parents
        assert gradient.pop("rbm.prior") == 0
    check_gradient(
        lambda t: rbm.loss_and_gradient(t, *rest)[0], model.tensors, gradient, 1e-6, 1e-4
    )


@pytest.mark.parametrize("pretraining", [0, 1])
def test_it_starts_as_the_networks_own_score(pretraining):
    rng = np.random.default_rng(0)
    score, parents = rng.standard_normal(30, "f"), rng.uniform(-1, 1, (50, 30)).astype("f")
    parents[:2] = np.sign(score), -np.sign(score)
    tensors = rbm.initial_rbm(score, parents, rbm.RbmSettings(units=5, pretraining=pretraining), 0)
    np.testing.assert_allclose(
        rbm_odds(tensors, parents @ tensors["rbm"]).odds, parents @ score, atol=1e-4
    )


@pytest.fixture(scope="module")
def base(sample):
    settings = {"word_width": 24, "width": 24, "rate": 0.02, "warm_up": 5}
    return fastrnn.train(sample[60:], recipe="paper", settings=settings, passes=4, threads=1)


def test_it_is_added_to_a_frozen_network_and_scores_alone(base, sample, tmp_path):
    base.save(tmp_path / "base")
    with pytest.raises(InputError, match=r"has no RBM.*--recipe rbm --from"):
        fastrnn.load(tmp_path / "base", rbm=True)
    options = {"output": tmp_path / "rbm", "log": tmp_path / "log", "threads": 1, "passes": 4}
    settings = {"warm_up": 0, "units": 16, "rate": 0.01}
    fastrnn.train(sample, dev=sample, recipe="rbm", start=base, settings=settings, **options)
    added = fastrnn.load(tmp_path / "rbm", rbm=True)
    for name, tensor in base._pipeline.model.tensors.items():
        np.testing.assert_array_equal(added._pipeline.model.tensors[name], tensor)
    before, after = (
        fastrnn.evaluate(sample, parser.parse_many(t.leaves() for t in sample), binarized=True).f1
        for parser in (base, added)
    )
    alone = [
        json.loads(line)["dev_binarized_f1"] for line in (tmp_path / "log").read_text().splitlines()
    ]
    assert after >= max(alone) > before + 0.5


def test_an_rbm_that_does_harm_gets_the_least_weight(base, sample):
    settings = {"criterion": "likelihood", "own_rivals": False, "rate": 30, "warm_up": 0}
    added = fastrnn.train(sample, dev=sample, recipe="rbm", start=base, settings=settings, passes=1)
    assert added._pipeline.model.settings["rbm_weight"] == 0.1


def test_trees_of_one_word_are_refused(base):
    with pytest.raises(InputError, match="two words or more"):
        fastrnn.train([fastrnn.Tree.from_string("(UH Hi)")], recipe="rbm", start=base)
