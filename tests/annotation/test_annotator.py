"""The layers through `fastrnn.load`: after every kind of search, and whatever the batch."""

import pickle
import re
from dataclasses import replace

import pytest
from hypothesis import given
from hypothesis import strategies as st
from support.dependency_trees import is_tree
from support.tiny_layers import layered_model

import fastrnn
from fastrnn.modelfile import read_model, write_model

WORDS = st.sampled_from(["We", "Ann", "saw", "left", "today", "them", ".", "(", "梟", "a b"])
BOTH = {"function_tags": True, "dependencies": True}


def analysis(tree):
    return str(tree), tree.dependencies()


def check(tree, plain):
    assert re.sub("-SBJ|-TMP", "", str(tree)) == str(plain)
    assert (tree.score, tree.confidence, tree.label) == (plain.score, plain.confidence, "TOP")
    heads = [head for head, _ in tree.dependencies()]
    assert len(heads) == tree.end and (is_tree(heads) or not heads)
    assert all((head is None) == (relation == "root") for head, relation in tree.dependencies())


@pytest.fixture(scope="module")
def parser():
    return fastrnn.load(layered_model(), **BOTH)


@pytest.fixture(scope="module")
def plain():
    return fastrnn.load(layered_model())


@given(st.lists(st.lists(WORDS, max_size=30), max_size=5))
def test_each_sentence_is_a_tree_with_its_brackets_unchanged(parser, plain, sentences):
    trees = list(parser.parse_many(sentences * 20, threads=1))
    for words, tree in zip(sentences, trees, strict=False):
        check(tree, plain.parse(words))
    assert list(map(analysis, trees)) == [analysis(parser.parse(words)) for words in sentences] * 20


@pytest.mark.parametrize("option", ["beam", "nudge", "exact", "confidence", "reranker"])
def test_any_search_is_annotated(option, tmp_path):
    value = {"beam": 4}.get(option, True)
    if option == "reranker":
        value, treebank = tmp_path / "ssn", layered_model().with_name("a.mrg")
        fastrnn.train(treebank, recipe="gssn", passes=1, threads=1).save(value)
    parser, plain = (fastrnn.load(layered_model(), **{option: value}, **x) for x in (BOTH, {}))
    sentences = ["", "We met today.", "Ann saw them saw them."]
    trees = list(parser.parse_many(sentences))
    for tree, sentence in zip(trees, sentences, strict=True):
        check(tree, plain.parse(sentence))
    assert trees[1].dependencies() == [(1, "nsubj"), (None, "root"), (1, "obl:tmod"), (1, "punct")]


def test_lists_given_tags_and_long_sentences_are_annotated(parser, plain):
    words = ["We", "met", "them", "today", "."]
    trees = parser.nbest(words, 5)
    assert len(trees) > 1
    for tree, bare in zip(trees, plain.nbest(words, 5), strict=True):
        check(tree, bare)
    check(parser.parse(words, tags=["root"] * 5), plain.parse(words, tags=["root"] * 5))
    with pytest.warns(UserWarning, match="in pieces"):
        check(parser.parse(words * 170), plain.parse(words * 170))


def test_a_parser_and_its_trees_keep_the_layers_when_pickled(parser):
    tree = parser.parse("She left yesterday.")
    assert [phrase.functions for phrase in tree.find("@NP")] == [("SBJ",), ("TMP",)]
    again = pickle.loads(pickle.dumps(parser)).parse("She left yesterday.")
    assert analysis(pickle.loads(pickle.dumps(tree))) == analysis(again) == analysis(tree)


@pytest.mark.parametrize(
    ("name", "values", "cause"),
    [
        ("relations", ["a", "b", "c", "d", "e"], "`root` and another"),
        ("relations", ["root", "b", "c", "d", "e\t"], "has white space"),
        ("universal_tags", ["NOUN"], "'dependency.tag' is of shape"),
        ("functions", ["-SBJ", "-T)"], "has a bracket"),
        ("analyses", ["NOUN _"], "'morphology.analysis' is of shape"),
        ("lemmas", ["0123456789abcd l:-1:"], "not a key and a rule"),
        ("relations", ["root", "b", "c", "d", "e", "f"], "needs universal relations"),
        ("functions", None, "not a list of strings"),
    ],
)
def test_a_layer_whose_parts_do_not_fit_is_refused(tmp_path, name, values, cause):
    model = read_model(layered_model())
    write_model(replace(model, vocabularies=model.vocabularies | {name: values}), tmp_path / "m")
    with pytest.raises(fastrnn.InputError, match=cause):
        fastrnn.load(tmp_path / "m", **BOTH)
