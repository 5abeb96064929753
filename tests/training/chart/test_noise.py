"""Sentences with words dropped must equal the batch of the trees that lack those words."""

from itertools import pairwise

import numpy as np
import pytest
from support.chart_twin import random_model

from fastrnn import Tree
from fastrnn.chart.network import END, SENTENCE, START, UP
from fastrnn.training.chart.corpus import Case, word_features
from fastrnn.training.chart.noise import Noise, NoisyExamples, without_words

QUIET = {"word_dropout": 0, "recase": 0, "hints": 0}
PAIRS = [
    (
        "(S (NP (DT The) (JJ old) (NN mill)) (VP (VBZ gets) (NP (DT a) (NN roof))) (. .))",
        "(S (NP (JJ old) (NN mill)) (VP (VBZ gets) (NP (NN roof))))",
    ),
    ("(S (VP (VB Stir) (NP (DT the) (NN pot))) (. !))", "(S (VP (VB Stir) (NP (NN pot))))"),
    ("(NP (NP (DT An) (NN end)) (. ?))", "(NP (NN end))"),
    ("(NP (PDT all) (DT the) (NNS men))", "(NP (PDT all) (NNS men))"),
    ("(VP (VB Pick) (NP (DT a)))", "(VP (VB Pick) (NP (DT a)))"),
    ("(. ?)", "(. ?)"),
]


def spelled(examples, batch):
    words = [examples.corpus.words[i] for i in batch.word_ids]
    return words, batch.tags.tolist(), batch.nodes.tolist(), batch.chains.tolist()


@pytest.mark.parametrize(("written", "shown"), PAIRS)
def test_a_headline_has_the_tree_without_its_articles_and_stop(written, shown):
    _, examples = random_model(
        "default", [Tree.from_string(f"(TOP {x})") for x in (written, shown)]
    )
    noisy = NoisyExamples(examples, Noise(headlines=1, **QUIET))
    found = noisy.batch(np.array([0]), np.random.default_rng(0))
    assert spelled(examples, found) == spelled(examples, examples.batch(np.array([1])))


def test_a_stop_stays_if_the_model_lacks_the_chain_that_would_be_left():
    _, examples = random_model("default", [Tree.from_string("(TOP (S (VP (VB Go)) (. .)))")])
    noisy = NoisyExamples(examples, Noise(drop_stops=1, **QUIET))
    assert len(noisy.batch(np.array([0]), np.random.default_rng(0)).tags) == 2


@pytest.mark.parametrize("seed", range(5))
def test_dropping_any_words_leaves_binary_trees(sample, seed):
    _, examples = random_model("default", sorted(sample[:40], key=lambda tree: -tree.end))
    batch, rng = examples.batch(np.arange(40)), np.random.default_rng(seed)
    batch = batch._replace(word_ids=np.arange(len(batch.tags)))
    unwanted = rng.random(len(batch.tags)) < (seed + 1) / 5
    left = without_words(batch, unwanted, examples.inventory)
    assert {*np.flatnonzero(~unwanted)} <= {*left.word_ids} and len(left.tags) < len(batch.tags)
    np.testing.assert_array_equal(left.words.features, batch.words.features[left.word_ids])
    nodes, lengths = left.nodes, np.diff(left.words.bounds)
    assert lengths.min() > 0
    np.testing.assert_array_equal(nodes[nodes[:, UP] == 0, END], lengths)
    for row, (start, end) in enumerate(nodes[:, [START, END]].tolist()):
        if end - start > 1:
            split = nodes[row + 1, END]
            right = nodes[row + 2 * (split - start)]
            assert (nodes[row + 1, START], right[START], right[END]) == (start, split, end)
            assert right[SENTENCE] == nodes[row, SENTENCE]


def test_each_setting_varies_its_share_of_sentences():
    tree = Tree.from_string("(TOP (S (NP (DT The) (NN cat)) (VP (VBD sat)) (. .)))")
    _, examples = random_model("default", [tree, Tree.from_string("(TOP (NP (NNS cats)))")])

    def batch(**noise):
        noisy = NoisyExamples(examples, Noise(**QUIET | noise))
        return noisy.batch(np.zeros(2000, int), np.random.default_rng(0))

    def share_in(case, shown):
        cat = examples.corpus.words.index("cat")
        return (shown.words.features == examples.features[case, cat]).all(axis=1).sum() / 2000

    assert 4 - len(batch(drop_stops=0.3).tags) / 2000 == pytest.approx(0.3, abs=0.04)
    assert 4 - len(batch(headlines=0.4).tags) / 2000 == pytest.approx(0.8, abs=0.08)
    assert share_in(Case.TITLE, batch(headlines=0.4)) == pytest.approx(0.1, abs=0.03)
    assert share_in(Case.CAPITALS, batch(recase=0.4)) == pytest.approx(0.2, abs=0.03)


def test_words_are_swapped_only_where_tags_are_given(sample):
    _, examples = random_model("default", sorted(sample[:40], key=lambda tree: -tree.end))
    noise, plain = Noise(**QUIET | {"hints": 0.5, "swaps": 0.5}), examples.batch(np.arange(40))
    noisy = NoisyExamples(examples, noise).batch(np.arange(40), np.random.default_rng(0))
    changed, given = (noisy.words.features != plain.words.features).any(1), noisy.words.hints >= 0
    assert not changed[~given].any() and 0.3 < changed[given].mean() < 0.6
    np.testing.assert_array_equal(noisy.words.hints[given], plain.tags[given])


def shown_trees(examples, batch):
    """Each sentence of a batch as its words and its set of labelled spans."""
    words, result = [examples.corpus.words[i] for i in batch.word_ids], []
    for sentence, (first, last) in enumerate(pairwise(batch.words.bounds)):
        own = batch.nodes[:, SENTENCE] == sentence
        spans = zip(batch.chains[own], batch.nodes[own, START], batch.nodes[own, END], strict=True)
        phrases = {(examples.inventory.chains[chain], a, b) for chain, a, b in spans}
        result.append((words[first:last], phrases))
    return result


def test_a_run_on_is_the_treebank_tree_of_its_clauses_side_by_side():
    clause, comma, stop = "(S (NP (NNS Owls)) (VP (VBP hoot)))", "(, ,)", "(. .)"
    wanted = [
        f"(TOP (S {between.join([clause] * count)} {end}))"
        for count in (2, 3, 4)
        for between in (" ", f" {comma} ")
        for end in ("", stop)
    ]
    trees = [f"(TOP {clause[:-1]} {stop}))", f"(TOP (NP {'(NNS owls) ' * 50}))"]
    _, examples = random_model("default", list(map(Tree.from_string, trees + wanted)))
    noisy = NoisyExamples(examples, Noise(run_ons=1, **QUIET))
    noisy.run_ons.clauses = np.array([0])
    batch = noisy.batch(np.zeros(300, int), np.random.default_rng(0))
    found = shown_trees(examples, batch)
    expected = shown_trees(examples, examples.batch(np.arange(2, 2 + len(wanted))))
    assert all(x in expected for x in found) and all(x in found for x in expected)
    assert (np.diff(batch.words.bounds, 2) <= 0).all()
    is_owls = batch.word_ids == 0
    is_lower = (batch.words.features[is_owls] == examples.features[Case.LOWER, 0]).all(axis=1)
    assert 0.5 < is_lower.mean() < 0.85


def test_nothing_is_joined_in_a_treebank_without_stops():
    _, examples = random_model("default", [Tree.from_string("(TOP (S (A a) (B b) (C c)))")])
    noisy = NoisyExamples(examples, Noise(run_ons=1, **QUIET))
    found = noisy.batch(np.array([0]), np.random.default_rng(0))
    assert spelled(examples, found) == spelled(examples, examples.batch(np.array([0])))


def test_misspelled_words_keep_their_tags_and_their_tree():
    tree = Tree.from_string("(TOP (S (VBP do) (RB n’t) (VB wander) (POS ')))")
    model, examples = random_model("default", [tree], buckets=5000)
    rng, clean = np.random.default_rng(0), examples.batch(np.array([0]))
    hasty = NoisyExamples(examples, Noise(drop_apostrophes=1, **QUIET)).batch(np.array([0]), rng)
    assert spelled(examples, hasty) == spelled(examples, clean)
    expected = word_features(["do", "nt", "wander", "'"], model.encoder)
    np.testing.assert_array_equal(hasty.words.features, expected)
    typed = NoisyExamples(examples, Noise(typos=0.5, **QUIET)).batch(np.zeros(400, int), rng)
    changed = (typed.words.features.reshape(400, 4, -1) != clean.words.features).any(axis=2)
    assert not changed[:, [0, 1, 3]].any() and 0.35 < changed[:, 2].mean() < 0.55
