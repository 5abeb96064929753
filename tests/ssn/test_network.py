import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from support import ssn_twin

from fastrnn.base.arrays import Rows, bounds_of
from fastrnn.ssn import criteria
from fastrnn.ssn.model import Terminals
from fastrnn.ssn.network import Dropout, ForwardPass, Network
from fastrnn.ssn.tagger import Tagger, TaggerFeatures
from fastrnn.ssn.transitions import FINISH, PROJECT, SHIFT, Derivations
from fastrnn.text.request import from_words

KINDS = pytest.mark.parametrize("kind", ["gssn", "dssn"])
SENTENCES = [["owl", "sees", "Moth", "."], ["bat", "owl"], ["moth"]]
TAGS = np.array([0, 1, 0, 2, 0, 1, 0], np.int32)


def network_of(kind, precision="float32", seed=0):
    model = ssn_twin.random_model(kind, seed)
    return Network(model, model.file.tensors, precision)


def terminals_of(model, sentences=SENTENCES, tags=TAGS):
    tokens = from_words(sentences)
    rows, features = model.lexicon.look_up(*tokens[:2])
    return model.terminals(features[rows], np.asarray(tags, np.int32), tokens.bounds)


def listed(network, terminals, count):
    return [[own for _, own in found] for found in network.search(terminals, count, count)]


def widened(network):
    return {name: tensor.astype(float) for name, tensor in network.tensors.items()}


def twin_scores(network, tensors, terminals, lists):
    return [
        [ssn_twin.step_scores(network.model, tensors, terminals, i, own) for own in derivations]
        for i, derivations in enumerate(lists)
    ]


def assert_gradient(gradient, tensors, loss, step=1e-5, tolerance=3e-3):
    """Compare each tensor's gradient with a central difference in a random direction."""
    rng = np.random.default_rng(1)
    for name, part in gradient.items():
        dense = part
        if isinstance(part, Rows):
            dense = np.zeros_like(tensors[name])
            np.add.at(dense, part.ids, part.values[:, None])
        direction = rng.normal(size=dense.shape).astype(tensors[name].dtype)
        up, down = (loss(tensors | {name: tensors[name] + s * direction}) for s in (step, -step))
        wanted = pytest.approx((up - down) / (2 * step), rel=tolerance, abs=tolerance)
        assert (dense * direction).sum() == wanted, name


def test_words_are_found_under_their_own_tags():
    assert terminals_of(ssn_twin.random_model("gssn")).options.tolist() == [1, 1, 2, 0, 0, 2, 2]


@KINDS
def test_each_step_matches_the_twin(kind):
    network = network_of(kind)
    terminals = terminals_of(network.model)
    lists = listed(network, terminals, 12)
    forward = ForwardPass(network, terminals, Derivations.from_lists(lists))
    found = np.stack([forward.structure, forward.prediction], axis=1)[forward.trie.paths]
    wanted = [x for own in twin_scores(network, widened(network), terminals, lists) for x in own]
    assert np.allclose(found, np.concatenate(wanted), atol=2e-3)


@KINDS
def test_the_gradient_of_the_likelihood(kind):
    network = network_of(kind)
    terminals = terminals_of(network.model)
    lists = [own[-2:] for own in listed(network, terminals, 30)]

    def loss(tensors):
        return -sum(x.sum() for own in twin_scores(network, tensors, terminals, lists) for x in own)

    value, gradient = criteria.likelihood(
        ForwardPass(network, terminals, Derivations.from_lists(lists))
    )
    assert value == pytest.approx(loss(widened(network)), abs=5e-3)
    assert set(gradient) == {name for name in network.tensors if not name.startswith("tagger")}
    assert_gradient(gradient, widened(network), loss)


@pytest.mark.parametrize("whole", [True, False])
def test_the_gradient_of_discriminative_retraining(whole):
    network, rivals = network_of("gssn"), 3
    terminals = terminals_of(network.model)
    # The right derivation is the worst, and the best rivals come last.
    lists = [own[::-1] for own in listed(network, terminals, 7)]
    kept = [own[:1] + own[-rivals:] for own in lists]
    fixed = twin_scores(network, widened(network), terminals, kept)

    def loss(tensors):
        total = 0
        for i, scores in enumerate(twin_scores(network, tensors, terminals, kept)):
            total -= scores[0].sum()
            for new, old in zip(scores, fixed[i], strict=True):
                new[:, 0] = new[:, 0] if whole else old[:, 0]
            total += ssn_twin.sentence_estimate(kept[i], scores)
        return total

    forward = ForwardPass(network, terminals, Derivations.from_lists(lists))
    value, gradient = criteria.conditional(forward, rivals, whole)
    assert value == pytest.approx(loss(widened(network)), abs=5e-3)
    assert_gradient(gradient, widened(network), loss)


def test_the_gradient_of_the_margin():
    network, rng = network_of("gssn"), np.random.default_rng(0)
    terminals = terminals_of(network.model)
    lists = listed(network, terminals, 5)
    # The second list lacks its right tree, and has two best ones.
    first, costs = rng.normal(size=(3, 5)), np.array([[0, 1, 4, 2, 0], [0, 3, 2, 2, 5], range(5)])
    first[1, 0] = -np.inf

    def loss(tensors):
        total = 0
        for i, steps in enumerate(twin_scores(network, tensors, terminals, lists)):
            scores = np.array([x.sum() for x in steps])
            odds, extra = np.exp(first[i] + 0.7 * scores), costs[i] - (0, 2, 0)[i]
            total += np.log(odds @ np.exp(extra) / odds[extra == 0].sum()) - 0.2 * scores[0]
        return total

    forward = ForwardPass(network, terminals, Derivations.from_lists(lists))
    value, gradient = criteria.margin(forward, first.ravel(), costs.ravel(), 0.7, 0.2)
    assert value == pytest.approx(loss(widened(network)), abs=5e-3)
    assert_gradient(gradient, widened(network), loss)


@KINDS
def test_the_gradient_under_dropout(kind):
    network = network_of(kind)
    terminals = terminals_of(network.model)
    derivations = Derivations.from_lists(listed(network, terminals, 1))

    def run(tensors):
        changed = Network(network.model, tensors, "float32")
        return criteria.likelihood(ForwardPass(changed, terminals, derivations, Dropout(0.3, 5)))

    assert_gradient(run(network.tensors)[1], network.tensors, lambda t: run(t)[0], 2e-3, 2e-2)


def test_the_gradient_of_the_tagger():
    model, tokens = ssn_twin.random_model("gssn"), from_words(SENTENCES)
    features, tensors = TaggerFeatures(model)(*tokens[:2]), model.file.tensors

    def run(tensors):
        return Tagger(tensors, "float32").learn(features, tokens.bounds, TAGS, Dropout(0.3, 5))

    assert len(run(tensors)[1]) == 5
    assert_gradient(run(tensors)[1], tensors, lambda t: run(t)[0], 2e-3, 2e-2)


def completed(decisions, words):
    """The decisions, and then the shortest way to finish with at least so many words."""
    while decisions[-1] != FINISH:
        kinds = ssn_twin.legal(ssn_twin.stack_of(decisions))
        closing = [kind for kind in kinds if kind not in (SHIFT, PROJECT)]
        more = SHIFT in kinds and (decisions.count(SHIFT) < words or not closing)
        decisions = [*decisions, SHIFT if more else closing[0]]
    return decisions


@KINDS
def test_the_probabilities_at_each_step_sum_to_one(kind):
    network = network_of(kind)
    model, words = network.model, 5 * (kind == "dssn")
    sizes = np.diff(model.word_bounds)
    every_word = [(tag, option) for tag, size in enumerate(sizes) for option in range(size)]
    path = [SHIFT, PROJECT, PROJECT, SHIFT, PROJECT + 1, PROJECT + 2, SHIFT]
    path = completed(path, 0)[:-1]
    for step in range(len(path) + 1):
        total, position = 0, path[:step].count(SHIFT)
        for decision in ssn_twin.decisions_from(ssn_twin.stack_of(path[:step])):
            if decision == FINISH and words:
                continue
            decisions = completed([*path[:step], decision], words)
            length = decisions.count(SHIFT)
            for word in every_word if decision == SHIFT and not words else [(0, 0)]:
                pairs = np.zeros((2, length + 1), np.int32)
                pairs[:, position] = word
                features = np.zeros((length, 1), np.int32)
                terminals = Terminals(bounds_of([length]), *pairs[:, :length], features)
                forward = ForwardPass(network, terminals, Derivations.from_lists([[decisions]]))
                total += np.exp(forward.structure + forward.prediction)[forward.trie.paths[step]]
        assert total == pytest.approx(1, abs=1e-4)


@given(
    st.sampled_from(["gssn", "dssn"]),
    st.sampled_from(["float32", "int8"]),
    st.integers(0, 99),
    st.sampled_from([1, 2, 5, 20]),
    st.sampled_from([1, 2, 3, 8, 150]),
)
def test_search_gives_trees_the_scores_that_they_have_alone(kind, precision, seed, beam, length):
    network, rng = network_of(kind, precision, seed), np.random.default_rng(seed)
    words = rng.choice(["owl", "sees", "bat"], length).tolist()
    terminals = terminals_of(network.model, [words], rng.integers(3, size=length))
    (found,) = network.search(terminals, beam, min(beam, 3))
    assert found == sorted(found, key=lambda pair: -pair[0])
    assert len({tuple(decisions) for _, decisions in found}) == min(beam, 3)
    for score, decisions in found:
        alone = ForwardPass(network, terminals, Derivations.from_lists([[decisions]])).scores()
        # In int8 the two round differently: the search gives a step's four links one scale.
        error = 1e-5 if precision == "float32" else 0.05
        assert score == pytest.approx(alone[0], abs=error * len(decisions))


@KINDS
def test_a_wide_beam_finds_the_best_derivations(kind):
    network = network_of(kind)
    terminals = terminals_of(network.model, [["owl", "sees"]], [0, 1])
    every = list(ssn_twin.all_derivations(2, 4))
    scores = np.sort(ForwardPass(network, terminals, Derivations.from_lists([every])).scores())[
        ::-1
    ]
    (found,) = network.search(terminals, 256, 5)
    assert [score for score, _ in found] == pytest.approx(scores[:5], abs=1e-4)


@KINDS
@pytest.mark.parametrize("favourite", range(PROJECT + 1))
def test_search_ends_in_a_tree_whatever_the_model_prefers(kind, favourite):
    network = network_of(kind)
    network.tensors["output.bias"][favourite] = 9000
    network.tensors["output.bias"][PROJECT + 2 : PROJECT + 4] = 9000
    for (found,) in network.search(terminals_of(network.model), 1, 1):
        assert np.isfinite(found[0]) and found[1][-1] == FINISH
