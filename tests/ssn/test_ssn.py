"""The SSN as its users meet it: recipes, parsing, reranking and files."""

import copy
import json
import pickle
import subprocess
import sys
from collections import Counter
from dataclasses import replace

import nltk
import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from support.cli import invoke
from support.paths import STORED
from support.sentences import ENGLISH

import fastrnn
from fastrnn import InputError, Tree
from fastrnn.chart.engine import ChartEngine
from fastrnn.chart.search import Search
from fastrnn.modelfile import read_model, write_model
from fastrnn.parser import Parser
from fastrnn.pipeline import Options, Pipeline
from fastrnn.ssn.engine import SsnEngine
from fastrnn.ssn.model import Architecture, SsnModel
from fastrnn.text.request import Request
from fastrnn.training.learner import request_of
from fastrnn.training.ssn.initial import known_pairs
from fastrnn.tree import forest_of, trees_of

TINY = [STORED / "gssn-1.safetensors", STORED / "dssn-1.safetensors"]
SENTENCE = "The keeper of the light saw a ship near the rocks."
FOREIGN = [
    Tree.from_string(f"(TOP (IP (PP (N {noun}) (P が)) (VB {verb}) (PU 。)))")
    for noun in "梟猫鳥"
    for verb in ("鳴く", "眠る", "来る")
]
QUICK = {"passes": 2, "threads": 1}


@pytest.fixture(scope="module")
def file(tmp_path_factory):
    path = tmp_path_factory.mktemp("ssn") / "sample.safetensors"
    fastrnn.train(recipe="gssn", passes=6, threads=1, settings={"word_count": 3}).save(path)
    return path


@pytest.fixture(scope="module")
def ssn(file):
    return fastrnn.load(file)


@pytest.fixture(scope="module")
def reranked():
    return fastrnn.load(reranker=True)


def spans_of(tree):
    return {(node.start, node.end) for node in tree.subtrees() if node.word is None}


def ssn_score(model, tree):
    forest = replace(forest_of([tree]), owners=np.zeros(1, np.int32))
    return SsnEngine(SsnModel(read_model(model)), 5, False).scores(request_of(forest), forest)[0]


@pytest.mark.slow
def test_the_three_recipes_learn_from_the_sample(tmp_path, sample):
    def train(recipe, *more):
        path, log = tmp_path / recipe, tmp_path / f"{recipe}.log"
        result = invoke("train", "--recipe", recipe, "--passes", 4, "-o", path, "--log", log, *more)
        assert result.exit_code == 0, result.output
        losses = [json.loads(line)["loss"] for line in log.read_text().splitlines()]
        assert losses[-1] < losses[0]
        parses = fastrnn.load(path).parse_many(tree.leaves() for tree in sample[:100])
        assert fastrnn.evaluate(sample[:100], parses).f1 > 40
        return path

    train("dssn")
    train("dgssn", "--from", train("gssn"), "--set", "parses=5")


def test_a_treebank_that_en_cannot_tag_gets_its_own_tagger(file):
    parser = fastrnn.train(FOREIGN, recipe="gssn", passes=60, patience=0, threads=1)
    assert list(parser.parse_many(tree.leaves() for tree in FOREIGN)) == FOREIGN
    assert parser._pipeline.model.settings["tagger"] == "own"
    assert read_model(file).settings["tagger"] == "en"


def test_a_treebank_without_phrases():
    flat = [Tree.from_string("(TOP (A a) (B b))")]
    parser = fastrnn.train(flat, recipe="dssn", passes=60, patience=0, threads=1)
    assert parser.parse("a b").leaves() == ["a", "b"]


@pytest.mark.parametrize("recipe", ["gssn", "dgssn"])
def test_a_resumed_run_ends_the_same(tmp_path, sample, file, recipe):
    start = file if recipe == "dgssn" else None
    options = {"recipe": recipe, "start": start, "dev": sample[:5], "threads": 1}
    options["settings"] = {"parses": 4} if start else {}
    fastrnn.train(sample[:30], passes=2, output=tmp_path / "whole", **options)
    fastrnn.train(sample[:30], passes=1, output=tmp_path / "parts", **options)
    fastrnn.train(sample[:30], passes=2, output=tmp_path / "parts", resume=True, **options)
    whole, parts = (tmp_path / f"{name}.checkpoint" for name in ("whole", "parts"))
    assert whole.read_bytes() == parts.read_bytes()


def test_a_second_network_is_retrained_unless_a_copy_is_wanted(tmp_path, sample):
    def model(name, recipe, settings, **options):
        options |= {"dev": sample[:5], "output": tmp_path / name, "recipe": recipe}
        return fastrnn.train(sample[:30], settings=settings, **QUICK | options)._pipeline.model

    small = {"width": 8, "word_width": 8, "rate": 0.01}
    first = model("first", "gssn", small)
    other = model("other", "gssn", small, seed=1, passes=first.provenance["pass"])
    for name, settings, wanted in (("new", {}, other), ("copy", {"second_network": False}, first)):
        unmoved = model(name, "dgssn", settings | {"rate": 0}, start=tmp_path / "first")
        np.testing.assert_equal(unmoved.tensors, wanted.tensors)
    assert (tmp_path / "new.second").read_bytes() == (tmp_path / "other").read_bytes()


def test_retraining_on_a_chart_parser_s_lists_mends_its_errors(tmp_path, sample, file):
    settings = {"word_width": 16, "buckets": 64, "layers": 1, "lstm_width": 16, "width": 16}
    weak, trees = tmp_path / "weak", sample[:80]
    fastrnn.train(sample[80:], settings=settings | {"rate": 0.02}, passes=8, threads=1).save(weak)
    settings = {"lists_from": str(weak), "loss": "margin", "parses": 8, "rerank_list": 8}
    options = {"recipe": "dgssn", "start": file, "dev": trees, "passes": 5, "threads": 1}
    fastrnn.train(trees, settings=settings | {"rate": 0.01}, output=tmp_path / "ssn", **options)

    def f1(reranker):
        parses = fastrnn.load(weak, reranker=reranker).parse_many(t.leaves() for t in trees)
        return fastrnn.evaluate(trees, parses).f1

    provenance = read_model(tmp_path / "ssn").provenance
    assert provenance["settings"]["lists_from"] == "weak"
    assert f1(tmp_path / "ssn") == provenance["dev_reranked_f1"]
    assert f1(tmp_path / "ssn") > max(f1(file), f1(None)) + 1


def test_a_tag_s_rarest_words_join_an_unknown_word_that_is_too_rare():
    counts = {("N", "owl"): 30, ("N", "bat"): 5, ("V", "is"): 40, ("V", "was"): 20, ("V", "am"): 4}
    known = known_pairs(Counter(counts | {(",", ","): 90}), Architecture())
    assert known == [("V", "is"), ("N", "owl")]
    assert len(known_pairs(Counter(counts), Architecture(unknown_count=0))) == 3


def test_retraining_needs_a_generative_model_of_the_same_treebank(file, sample):
    with pytest.raises(InputError, match="its kind is dssn"):
        fastrnn.train(recipe="dgssn", start=TINY[1], **QUICK)
    with pytest.raises(InputError, match="label sets do not match"):
        fastrnn.train(FOREIGN, recipe="dgssn", start=file, dev=sample[:3], **QUICK)
    with pytest.warns(UserWarning, match="2 trees have labels that .* lacks, such as IP"):
        fastrnn.train(sample[:9] + FOREIGN[:2], recipe="dgssn", start=file, dev=sample[:3], **QUICK)


@pytest.mark.parametrize("path", TINY)
def test_files_of_format_1_open_and_parse(path):
    wanted = "(TOP (S (NP (DT the) (NN owl)) (VP (VBZ sees) (NP (DT a) (NN moth))) (. .)))"
    for exact in (False, True):
        assert str(fastrnn.load(path, exact=exact).parse("the owl sees a moth.")) == wanted
    assert "tagger=own" in invoke("info", path).stdout


def test_nbest_is_distinct_ordered_and_scored_as_each_tree_is_alone(ssn, file):
    trees = ssn.nbest(SENTENCE, 12)
    scores = [tree.score for tree in trees]
    assert len(set(trees)) == 12 and scores == sorted(scores, reverse=True)
    assert scores == pytest.approx([ssn_score(file, tree) for tree in trees], abs=0.3)


@pytest.mark.parametrize("name", ["ssn", "reranked"])
def test_a_sentence_is_parsed_the_same_in_any_company(request, name, sample):
    parser = request.getfixturevalue(name)
    sentences = [[], *(tree.leaves() for tree in sample[:20]), []]
    together = list(parser.parse_many(sentences, threads=2))
    alone = [parser.parse(words) for words in sentences]
    assert [(tree, tree.score) for tree in together] == [(tree, tree.score) for tree in alone]
    assert str(alone[0]) == "(TOP)" and parser.nbest("", 3) == alone[:1]


@pytest.mark.parametrize("name", ["ssn", "reranked"])
def test_offsets_tags_and_long_sentences(request, name):
    parser = request.getfixturevalue(name)
    document = f"Night fell.  {SENTENCE}"
    second = parser.parse_text(document)[1]
    assert document[second.start_char : second.end_char] == SENTENCE

    words = ["They", "watch", "the", "ships"]
    plain = parser.parse(words)
    strange = parser.parse(words, tags=["a", "b", "c", "d"])
    assert [tag for _, tag in strange.pos()] == ["a", "b", "c", "d"]
    assert spans_of(strange) == spans_of(plain)
    assert parser.parse(words, tags=["NN"] * 4).score != plain.score

    with pytest.warns(UserWarning, match="in pieces"):
        (long,) = parser.nbest(words * 110, 3)
    assert long.leaves() == words * 110 and not {(0, 440)} & spans_of(long.children[0])


def test_the_deepest_tree_stays_within_what_nltk_reads():
    model = read_model(TINY[1])
    # Every word opens a chain of two labels, and no phrase closes while it can shift.
    model.tensors["output.bias"][[0, 4, 5 + model.strings("chains").index("S VP")]] = 900, 600, 900
    tree = Parser(Pipeline(model, Options(beam=1))).parse(["owl"] * 400)
    assert 400 < len(list(tree.subtrees("VP"))) + len(list(tree.subtrees("S"))) < 2000
    assert nltk.Tree.fromstring(str(tree)).label() == "TOP"


def test_what_an_ssn_cannot_do_is_refused_by_name(file, ssn):
    for option in ("rbm", "nudge", "confidence"):
        with pytest.raises(InputError, match=f"^{option} is for a chart model"):
            fastrnn.load(file, **{option: True})
    with pytest.raises(InputError, match="required spans"):
        ssn.parse(SENTENCE, spans=[(0, 2)])
    with pytest.raises(InputError, match=r"^confidence"):
        fastrnn.load(reranker=True, confidence=True)
    with pytest.raises(InputError, match="a reranker is an SSN"):
        fastrnn.load(reranker="en")


@pytest.mark.parametrize("gap", [0, 1e-6, 3])
def test_reranking_adds_the_weighted_score_to_the_unpruned_trees(en, file, gap):
    ssn, request = read_model(file), Request(ENGLISH.tokenize_strings([SENTENCE]))
    ssn.settings |= {"rerank_weight": 2.0, "rerank_list": 12, "rerank_gap": gap}
    reranked = Parser(Pipeline(read_model("en"), Options(reranker=ssn)))
    first = ChartEngine(read_model("en"), Search(score_labels=True))
    assert trees_of(first.parse(request))[0].score < en.parse(SENTENCE).score
    listed = trees_of(first.parse_nbest(request, 12))
    for count in (1, 5):
        wanted = {
            tree: tree.score + 2 * ssn_score(file, tree)
            for rank, tree in enumerate(listed)
            if not gap or rank < count or listed[0].score - tree.score <= gap
        }
        found = reranked.nbest(SENTENCE, count)
        assert found == sorted(wanted, key=wanted.get, reverse=True)[:count]
        assert [tree.score for tree in found] == pytest.approx([wanted[tree] for tree in found])
    assert [reranked.parse(SENTENCE)] == reranked.nbest(SENTENCE, 1)


def test_reranking_keeps_required_spans_and_the_nudged_tree(reranked):
    assert all((1, 3) in spans_of(tree) for tree in reranked.nbest(SENTENCE, 5, spans=[(1, 3)]))
    both = fastrnn.load(nudge=True, reranker=True).nbest(SENTENCE, 100)
    assert fastrnn.load(nudge=True).parse(SENTENCE) in both and len(set(both)) == len(both)


@pytest.mark.parametrize("weight", [0, 1.5])
def test_an_ssn_s_own_score_counts_as_much_as_its_reranker_says(file, ssn, weight):
    reranker = read_model("en-ssn")
    reranker.settings |= {"rerank_ssn_weight": weight, "rerank_list": 8}
    wanted = {
        tree: weight * tree.score + ssn_score("en-ssn", tree) for tree in ssn.nbest(SENTENCE, 8)
    }
    found = Parser(Pipeline(read_model(file), Options(reranker=reranker))).parse(SENTENCE)
    assert (found, found.score) == (max(wanted, key=wanted.get), pytest.approx(wanted[found]))


def test_a_reranker_for_another_treebank_is_refused_before_parsing(tmp_path):
    fastrnn.train(FOREIGN, recipe="gssn", **QUICK).save(tmp_path / "foreign")
    result = invoke("parse", "--reranker", tmp_path / "foreign", stdin=SENTENCE)
    assert (result.exit_code, result.stdout) == (1, "")
    assert "label sets do not match" in result.stderr
    with pytest.raises(InputError, match="label sets do not match"):
        fastrnn.load(tmp_path / "foreign", reranker=True)


def test_a_pickle_outlives_the_reranker_s_file(tmp_path, ssn, reranked):
    ssn.save(tmp_path / "gone")
    parser = fastrnn.load(reranker=tmp_path / "gone")
    (tmp_path / "gone").unlink()
    assert pickle.loads(pickle.dumps(parser)).parse(SENTENCE).score == parser.parse(SENTENCE).score
    assert len(pickle.dumps(reranked)) < 1000


def test_the_command_line(file, ssn, reranked):
    text = f"{SENTENCE}\n\n"
    assert invoke("parse", "--model", file, stdin=text).stdout == f"{ssn.parse(SENTENCE)}\n\n"
    assert invoke("parse", "--rerank", stdin=text).stdout == f"{reranked.parse(SENTENCE)}\n\n"
    tagged = invoke("parse", "--model", file, "--input", "tagged", stdin="the/NN of/VBZ").stdout
    assert Tree.from_string(tagged).pos() == [("the", "NN"), ("of", "VBZ")]


def test_the_chart_parser_does_not_import_the_ssn():
    code = "import sys, fastrnn; fastrnn.load().parse('Hi'); print(*sys.modules)"
    assert "ssn" not in subprocess.check_output([sys.executable, "-c", code], text=True)


ODD = st.sampled_from(
    [None, -1, 3, 1e30, "", "auto", "NP", "S S", "VP S", "a(", "\ud800", [], "NN x"]
)


@given(st.sampled_from(TINY), st.data())
def test_a_file_with_wrong_contents_is_refused_or_parses(tmp_path_factory, path, data):
    model = copy.deepcopy(read_model(path))
    model.compact = []
    part = getattr(model, data.draw(st.sampled_from(["settings", "vocabularies", "tensors"])))
    name = data.draw(st.sampled_from(sorted(part)))
    if data.draw(st.integers(0, 4)) == 4:
        del part[name]
    elif part is model.tensors:
        tensor = part[name]
        part[name] = data.draw(
            st.sampled_from([tensor[1:], tensor * np.nan, np.sign(tensor) * 9e3])
        )
    elif part is model.vocabularies:
        part[name][data.draw(st.integers(0, len(part[name]) - 1))] = data.draw(ODD)
    else:
        part[name] = data.draw(ODD)
    changed = tmp_path_factory.getbasetemp() / "changed"
    write_model(model, changed)
    try:
        tree = fastrnn.load(changed).parse("the owl sees a bat")
    except InputError as error:
        assert "not a valid model" in str(error)
    else:
        assert Tree.from_string(str(tree)) == tree and np.isfinite(tree.score)
