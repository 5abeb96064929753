"""The chart model's loss against the NumPy twin, and its gradient against finite differences."""

import numpy as np
import pytest
from support.chart_checks import (
    check_gradient,
    context_of,
    dense,
    setting_for,
    trees_in,
    twins_of,
)
from support.chart_twin import all_trees, log_softmax

from fastrnn.chart import _spans
from fastrnn.chart.network import SENTENCE, Network, State
from fastrnn.nn.workspace import Workspace
from fastrnn.training.chart.batch import SoftTargets
from fastrnn.training.chart.objective import Objective, loss_and_gradient
from fastrnn.training.chart.rivals import rival_trees

pytestmark = pytest.mark.parametrize("recipe", ["default", "paper"])


def test_every_gradient_against_finite_differences(recipe, sample, isa):
    check_objective(recipe, sample, Objective(dropout=0, every_node=True))


def test_the_penalty_on_activations(recipe, sample):
    check_objective(recipe, sample, Objective(dropout=0, activation_decay=0.5))


@pytest.mark.parametrize("hinge", [True, False])
def test_equation_9(recipe, sample, hinge):
    check_objective(recipe, sample, Objective(dropout=0, margin=float(hinge), hinge=hinge))


def check_objective(recipe, sample, objective):
    model, batch, _ = setting_for(recipe, sample, [6, 5, 4])
    hints = np.where(batch.tags % 2, batch.tags, -1).astype(np.int32)
    batch = batch._replace(words=batch.words._replace(hints=hints))
    network = Network(model, "float32")
    context = context_of(network, batch)
    rivals = rival_trees(
        network.scorer(), context, batch.nodes, context.span_scores, State(), margin=1, beam=4
    )
    assert len(rivals)

    def twin_loss(tensors):
        total = 0
        for s, twin in enumerate(twins_of(model.architecture, tensors, batch)):
            (gold,) = trees_in(batch.nodes, s)
            tags = batch.tags[batch.words.bounds[s] : batch.words.bounds[s + 1]]
            chains = batch.chains[batch.nodes[:, SENTENCE] == s]
            total += twin.loss(objective, tags, gold, chains, (trees_in(rivals, s) or [gold])[0])
        return total

    loss, gradient = loss_and_gradient(network, batch, objective, 0, State(), rivals)
    assert loss == pytest.approx(twin_loss(model.tensors), rel=1e-4)
    # The costs of joint decoding are counted from the treebank, and have no gradient.
    assert gradient.keys() == {name for name in model.tensors if not name.startswith("agreement.")}
    check_gradient(twin_loss, model.tensors, gradient, 1e-5, 3e-3)


def test_gradients_under_dropout(recipe, sample):
    model, batch, _ = setting_for(recipe, sample, [6, 4])

    def run(tensors):
        tensors = {name: x.astype("f") for name, x in tensors.items()}
        network = Network(model, "float32", tensors)
        return loss_and_gradient(
            network, batch, Objective(dropout=0.4), 7, State(), batch.nodes[:0]
        )

    gradient = run(model.tensors)[1]
    del gradient["score"]
    check_gradient(lambda tensors: run(tensors)[0], model.tensors, gradient, 5e-3, 2e-2)


def test_the_gradient_in_int8_is_close_to_the_exact_one(recipe, sample, isa):
    model, batch, _ = setting_for(recipe, sample, [9, 8, 6, 4])

    def gradient_in(precision):
        network = Network(model, precision)
        return loss_and_gradient(network, batch, Objective(), 7, State(), batch.nodes[:0])[1]

    exact, rounded = gradient_in("float32"), gradient_in("int8")
    for name in exact.keys() - {"score"}:
        wanted, found = (dense(x[name], model.tensors[name]) for x in (exact, rounded))
        assert 0 < np.linalg.norm(found - wanted) < 0.08 * np.linalg.norm(wanted), name


def targets_of(model, batch, share):
    """A model's own probabilities."""
    network, space = Network(model, "float32"), Workspace()
    c = context_of(network, batch)
    chains = network.label_scores(
        network.compose(c, batch.nodes, space).vectors, batch.nodes, space
    )
    spans = None if c.keys is None else _spans.weigh_spans(c.span_scores, c.bounds, space)[0]
    tags = network.tag(c.leaves, space)
    return SoftTargets(share, spans, np.exp(log_softmax(chains)), np.exp(log_softmax(tags)))


def test_a_teacher_takes_its_share_of_each_target(recipe, sample):
    model, batch, _ = setting_for(recipe, sample, [6, 4])

    def run(tensors, share):
        network = Network(model, "float32", {n: x.astype("f") for n, x in tensors.items()})
        taught = batch._replace(soft_targets=targets_of(model, batch, share) if share else None)
        return loss_and_gradient(network, taught, Objective(dropout=0), 0, State(), batch.nodes[:0])

    # A model has nothing to learn from itself, so only the gold trees' share is left.
    plain, softened = (run(model.tensors, share)[1] for share in (0, 0.75))
    for name in plain:
        tensor = model.tensors[name]
        expected = dense(plain[name], tensor) / 4
        np.testing.assert_allclose(dense(softened[name], tensor), expected, atol=1e-3)
    del softened["score"]
    check_gradient(lambda tensors: run(tensors, 0.75)[0], model.tensors, softened, 5e-3, 2e-2)


def test_a_wide_beam_finds_the_tree_that_most_breaks_the_margin(recipe, sample):
    model, batch, (twin,) = setting_for(recipe, sample, [7])
    network = Network(model, "float32")
    c, (gold,) = context_of(network, batch), trees_in(batch.nodes, 0)
    rivals = rival_trees(
        network.scorer(), c, batch.nodes, c.span_scores, State(), margin=0.2, beam=132
    )
    worst = max(all_trees(0, 7), key=lambda tree: twin.score(tree) + 0.2 * len({*tree} - {*gold}))
    assert trees_in(rivals, 0) == [worst]
