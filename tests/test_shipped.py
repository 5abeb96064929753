"""The shipped models do what the manual says."""

import re

import pytest
from support.paths import ROOT

import fastrnn
from fastrnn.chart.model import ChartModel
from fastrnn.modelfile import read_model

GLOSSARY = (ROOT / "docs" / "models.md").read_text("utf-8")
RESULTS = (ROOT / "docs" / "results.md").read_text("utf-8")


@pytest.fixture(scope="module", params=["en", "en-large"])
def model(request):
    return request.param


@pytest.fixture(scope="module")
def parser(model):
    return fastrnn.load(model)


@pytest.mark.parametrize(("corpus", "folder"), [("MASC", "masc-2"), ("CRAFT", "craft")])
def test_the_published_dev_scores_hold(model, parser, shared, corpus, folder):
    row = re.search(rf"^\| `{model}` \| {corpus} dev \| (\S+) \| \S+ \| (\S+) \|$", RESULTS, re.M)
    gold = fastrnn.read_trees(shared / "data" / folder / "dev.mrg")
    score = fastrnn.evaluate(gold, parser.parse_many(tree.leaves() for tree in gold))
    # Rounding differs a little between instruction sets.
    assert [score.f1, score.tag_accuracy] == pytest.approx(list(map(float, row.groups())), abs=0.05)


def test_the_glossary_has_every_label_and_tag(model):
    names = ChartModel(read_model(model)).inventory.names
    assert [name for name in names if not re.search(rf"`\s?{re.escape(name)}\s?`", GLOSSARY)] == []


def test_given_tags_outweigh_the_words(parser):
    words = ["the", "water", "runs"]
    assert parser.parse(words, tags=["DT", "NN", "VBZ"])[0].label == "S"
    assert parser.parse(words, tags=["DT", "NN", "NNS"])[0].label == "NP"


def test_brackets_stay_together_and_conventions_hold(parser):
    tree = parser.parse("The survey, which Okafor (2019) ran, found nothing.")
    assert all(node.text.count("(") == node.text.count(")") for node in tree.subtrees("NP"))
    assert {("2019", "CD"), ("which", "WDT")} <= set(tree.pos())


@pytest.mark.parametrize(
    "options",
    [{"beam": 8}, {"rbm": True}, {"nudge": True}, {"exact": True}, {"reranker": True}],
    ids=str,
)
def test_every_search_option_works_with_both_layers(model, options):
    parser = fastrnn.load(model, function_tags=True, dependencies=True, **options)
    tree = parser.parse("She sold the boat yesterday.")
    assert [node.label for node in tree.subtrees() if node.functions] == ["NP-SBJ", "NP-TMP"]
    assert tree.dependencies()[:4] == [(1, "nsubj"), (None, "root"), (3, "det"), (1, "obj")]


@pytest.mark.parametrize(
    ("sentence", "verb_phrase"),
    [
        ("Season steaks with salt.", "Season steaks with salt"),
        ("The kite dips and spins.", "dips and spins"),
    ],
)
def test_a_verb_that_could_be_a_noun_heads_a_verb_phrase(parser, sentence, verb_phrase):
    assert [node.text for node in parser.parse(sentence).subtrees("VP")] == [verb_phrase]


def test_a_run_on_is_its_clauses_side_by_side(parser):
    tree = parser.parse("the shop was closed we went home my brother cooked dinner")
    clauses = ["the shop was closed", "we went home", "my brother cooked dinner"]
    assert [unit.text for unit in tree.t_units()] == clauses


@pytest.mark.parametrize(
    ("question", "verb_phrase"),
    [
        ("Who wrote this letter?", "wrote this letter"),
        ("Which train stops at the harbour?", "stops at the harbour"),
    ],
)
def test_a_question_about_the_subject_has_a_clause(parser, question, verb_phrase):
    tree = parser.parse(question)
    assert [(node[0].label, node.text) for node in tree.subtrees("SQ")] == [("VP", verb_phrase)]


def test_a_small_clause_is_not_inverted(parser):
    tree = parser.parse("Make sure the oven is hot.")
    assert tree[0].label == "S"
    assert list(tree.subtrees("SINV")) == []


def test_a_missing_apostrophe_changes_no_label(parser):
    with_one, without = (
        [node.label for node in parser.parse(text).subtrees()]
        for text in ["We think they're late again.", "We think theyre late again."]
    )
    assert without == with_one


def test_the_best_trees_hold_both_attachments(parser):
    trees = parser.nbest("She watched the boy with the camera.", 10)
    shapes = {
        tuple(child.label for child in node) for tree in trees for node in tree.subtrees("VP")
    }
    assert {("VBD", "NP"), ("VBD", "NP", "PP")} <= shapes
