"""The compiled forward pass against the network in floats, and what must not affect its trees."""

from dataclasses import replace

import numpy as np
import pytest
from support.chart_twin import Sentence, random_model

from fastrnn.chart import int8_engine
from fastrnn.chart.engine import ChartEngine
from fastrnn.chart.search import Search
from fastrnn.encoders import lexical
from fastrnn.modelfile import read_model
from fastrnn.text.request import Request, from_words

SHAPES = [
    ("default", {}),
    ("default", {"leaf_width": 40, "width": 33, "layers": 3, "lstm_width": 48}),
    ("default", {"wide_context": False, "label_context": False, "layers": 1, "lstm_width": 100}),
    ("paper", {}),
]


def request_of(trees, tagged=False):
    tags = [tag for tree in trees for _, tag in tree.pos()] if tagged else None
    return Request(from_words([tree.leaves() for tree in trees]), tags)


def whole(forest):
    return list(zip(forest.strings(), forest.scores.tolist(), strict=True))


@pytest.mark.parametrize(("recipe", "shape"), SHAPES)
def test_token_vectors_are_near_the_twin(isa, sample, recipe, shape):
    model, _ = random_model(recipe, sample[:9], **shape)
    request, engine = request_of(sample[:9], tagged=True), ChartEngine(model.file, Search())
    features = model.encoder.features(*request.tokens[:2])
    hints = np.array([model.inventory.tag_ids[tag] for tag in request.tags])
    cuts = request.tokens.bounds[1:-1]
    expected = np.vstack(
        [
            Sentence(model.architecture, model.tensors, own, given).leaves
            for own, given in zip(np.split(features, cuts), np.split(hints, cuts), strict=True)
        ]
    )
    vectors = engine.encode(request)
    leaves = vectors.floats()
    if recipe == "default":
        leaves = np.tanh(leaves @ model.tensors["leaf"] + model.tensors["leaf.bias"])
    assert np.abs(leaves - expected).mean() < 0.025
    forest, again = engine.parse_with_vectors(request)
    assert np.array_equal(again.floats(), vectors.floats())
    assert whole(forest) == whole(engine.parse(request))


@pytest.mark.parametrize(("recipe", "shape"), SHAPES)
def test_trees_and_scores_are_near_the_exact_ones(isa, sample, recipe, shape):
    model, _ = random_model(recipe, sample[:60], **shape)
    # An edge is not bounded by 1, as a leaf is.
    file = replace(model.file, tensors=model.tensors | {"edges": 5 * model.tensors["edges"]})
    words = [tree.leaves()[: 1 + i % 5] for i, tree in enumerate(sample[:60])]
    fast, exact = (
        ChartEngine(file, Search(beam=14, exact=exact)).parse(Request(from_words(words)))
        for exact in (False, True)
    )
    assert np.abs(fast.scores - exact.scores).mean() < 0.05 * exact.scores.std()
    assert np.mean(fast.tags == exact.tags) > 0.85
    assert np.mean(np.array(fast.strings()) == exact.strings()) > 0.5


@pytest.mark.parametrize("tagged", [False, True])
def test_a_tree_depends_on_neither_its_group_nor_the_cache(sample, monkeypatch, tagged):
    file, trees = read_model("en", widen=False), sample[:120]
    engine = ChartEngine(file, Search())
    expected = whole(engine.parse(request_of(trees, tagged)))
    engine.parse(request_of(trees, not tagged))
    assert [whole(engine.parse(request_of([tree], tagged)))[0] for tree in trees] == expected
    # So small a cache evicts all the time, and has no slot for most of a group's words.
    monkeypatch.setattr(lexical, "CACHE_BYTES", 30000)
    monkeypatch.setattr(int8_engine, "GROUP_TOKENS", 50)
    assert whole(ChartEngine(file, Search()).parse(request_of(trees, tagged))) == expected


def test_words_that_look_alike_to_the_cache_stay_apart(sample):
    model, _ = random_model("default", sample[:9])
    words = ["\u0041", "\U00010041", "a", "a\0", "abcdefghijkl", "abcdefghijklm", "abcdefghijkln"]

    def leaves(engine, word):
        return engine.encode(Request(from_words([[word]]))).floats().tolist()

    shared = ChartEngine(model.file, Search())
    for word in words:
        assert leaves(shared, word) == leaves(ChartEngine(model.file, Search()), word)


@pytest.mark.parametrize("exact", [False, True])
def test_empty_and_long_sentences_keep_their_places(sample, exact):
    model, _ = random_model("default", sample[:9])
    lengths = [0, 3, 0, 0, 9 if exact else 410, 1, 0]
    request = Request(from_words([["a"] * n for n in lengths]))
    engine = ChartEngine(model.file, Search(exact=exact))
    forest = engine.parse(request)
    assert forest.ends[forest.phrase_bounds[:-1]].tolist() == lengths
    assert forest.scores[[0, 2, 3, 6]].tolist() == [0] * 4
    if not exact:
        lists = engine.parse_nbest(request, 2)
        assert lists.owners.tolist() == [0, 1, 1, 2, 3, 4, 5, 5, 6]
    assert len(engine.parse(Request(from_words([])))) == 0
