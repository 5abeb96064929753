"""The Python API, with the shipped model."""

import itertools
import multiprocessing
import pickle
import subprocess
import sys
import unicodedata
from concurrent.futures import ThreadPoolExecutor

import nltk
import pytest
import threadpoolctl
from hypothesis import given
from hypothesis import strategies as st

import fastrnn
from fastrnn import InputError
from fastrnn.base import threads


@pytest.fixture(scope="module")
def sentences(sample):
    return [tree.leaves() for tree in sample]


def phrases(tree):
    return {(node.start, node.end) for node in tree.subtrees() if node.children and node.parent}


def test_a_first_tree(en):
    tree = en.parse("The cat sat.")
    assert str(tree) == "(TOP (S (NP (DT The) (NN cat)) (VP (VBD sat)) (. .)))"
    assert [(p.text, p.start_char, p.end_char) for p in tree.subtrees("VP")] == [("sat", 8, 11)]
    assert isinstance(tree.score, float) and tree.confidence is None


@pytest.mark.parametrize(
    ("text", "top"),
    [
        ("Who knocked", "SBARQ"),
        ("what went wrong", "SBARQ"),
        ("Where are my keys", "SBARQ"),
        ("Did the parcel come", "SQ"),
        ("The parcel came", "S"),
    ],
)
def test_a_sentence_needs_no_final_mark(en, text, top):
    assert en.parse(text).children[0].label == top


def test_the_shipped_model_parses_trees_it_never_saw(isa, sample, sentences):
    score = fastrnn.evaluate(sample, fastrnn.load().parse_many(sentences))
    assert score.f1 > 90 and score.tag_accuracy > 95


@pytest.mark.parametrize("option", [{"exact": True}, {"beam": 8}, {"rbm": True}, {"nudge": True}])
def test_search_options_stay_near_the_default(en, sentences, option):
    trees = fastrnn.load(**option).parse_many(sentences)
    assert fastrnn.evaluate(en.parse_many(sentences), trees).f1 > 97


@pytest.mark.parametrize(
    "options", [{}, {"beam": 4, "rbm": True, "nudge": True, "confidence": True}]
)
def test_a_tree_does_not_depend_on_its_neighbours(sentences, options):
    parser = fastrnn.load(**options)
    alone = [parser.parse(words).to_dict() for words in sentences]
    assert [tree.to_dict() for tree in parser.parse_many(sentences[::-1])] == alone[::-1]


def test_parse_many_is_lazy_ordered_and_takes_both_kinds(en):
    endless = (f"Box {i} is full." if i % 3 else ["Box", str(i)] for i in itertools.count())
    trees = itertools.islice(en.parse_many(endless, threads=3), 5000)
    assert [tree.leaves()[1] for tree in trees] == [str(i) for i in range(5000)]


def test_empty_sentences_keep_their_places(en):
    trees = list(en.parse_many(["", [], "Go.", " \n", ["Go"], []]))
    assert [tree.end for tree in trees] == [0, 0, 2, 0, 1, 0]
    assert str(en.parse("")) == str(en.parse([])) == str(en.nbest([], 3)[0]) == "(TOP)"
    assert list(en.parse_many([])) == list(en.parse_text("")) == []


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (lambda p: p.parse_many("One string."), "iterable of sentences"),
        (lambda p: list(p.parse_many(["Fine.", None])), "sentence 1: expected a list"),
        (lambda p: p.parse(b"bytes"), "not bytes"),
        (lambda p: p.parse(["a", "", "b"]), "token 1"),
        (lambda p: p.parse(["a", 7]), "token 1"),
        (lambda p: p.parse(["a", "b"], tags=["DT"]), "2 tokens but 1 tags"),
        (lambda p: p.parse(list("abcd"), spans=[(0, 2), (1, 3)]), r"\(0, 2\) and \(1, 3\) cross"),
        (lambda p: p.parse(list("ab"), spans=[(1, 3)]), "outside"),
        (lambda p: p.parse(list("ab"), spans=(0, 2)), "pairs"),
        (lambda p: p.nbest("Go.", 101), "from 1 to 100"),
        (lambda p: p.parse_many([], threads=0), "threads"),
        (lambda p: p.parse_text(["a"]), "takes a string"),
        (lambda p: fastrnn.load(beam=257), "from 1 to 256"),
        (lambda p: fastrnn.load(beam=1.5), "whole number"),
    ],
)
def test_wrong_calls_are_named(en, call, message):
    with pytest.raises(InputError, match=message):
        call(en)


def test_tokens_come_back_as_they_were_given(en):
    words = ["won't", "(so)", "iced tea", "1\u00a01/2", " ", "a\\", "\ud800"]
    tree = en.parse(words)
    assert tree.leaves() == words and tree.text == " ".join(words)
    assert len(nltk.Tree.fromstring(str(tree)).leaves()) == len(words)


def test_typed_forms_parse_as_plain_ones(en):
    plain = en.parse('"The café isn\'t open -- yet," said Zoë.')
    text = "“The cafe\u0301\u00a0isn’t\u200b open — yet,” said Zoe\u0308."
    typed = en.parse(text)
    assert typed.to_dict()["spans"] == plain.to_dict()["spans"] and typed.text == text
    assert en.parse(["Figs", "-LRB-", "dry", "-RRB-"]).score == en.parse("Figs (dry)").score


def test_given_tags_come_back_and_steer(en):
    words = ["I", "saw", "her", "duck"]
    verb, noun = (en.parse(words, tags=f"PRP VBD {tags}".split()) for tags in ("PRP VB", "PRP$ NN"))
    assert [p.text for p in verb.subtrees("NP")] == ["I", "her"]
    assert [p.text for p in noun.subtrees("NP")] == ["I", "her duck"]
    assert [tag for _, tag in en.parse(words[:3], tags=["A", "(", "C"]).pos()] == [
        "A",
        "-LRB-",
        "C",
    ]


@given(st.data())
def test_each_required_span_is_a_phrase(en, sentences, data):
    words, spans = data.draw(st.sampled_from(sentences)), []
    places = st.lists(st.integers(0, len(words)), min_size=2, max_size=2, unique=True)
    for start, end in map(sorted, data.draw(st.lists(places, max_size=5))):
        if not any(a < start < b < end or start < a < end < b for a, b in spans):
            spans.append((start, end))
    for tree in [en.parse(words, spans=spans), *en.nbest(words, 4, spans=spans)]:
        assert set(spans) <= phrases(tree)


def test_nbest_lists_are_distinct_and_best_first(en, sentences):
    for words in sentences[:40]:
        trees = en.nbest(words, 20)
        scores = [tree.score for tree in trees]
        assert len(set(trees)) == len(trees) > 3 and scores == sorted(scores, reverse=True)
        assert en.parse(words) in trees and all(tree.leaves() == words for tree in trees)


def test_confidence_is_higher_for_phrases_that_are_right(sample, sentences):
    sure = {True: [], False: []}
    for gold, tree in zip(sample, fastrnn.load(confidence=True).parse_many(sentences), strict=True):
        assert 0 <= tree.confidence <= 1
        for node in list(tree.subtrees())[1:]:
            if node.children:
                sure[(node.start, node.end) in phrases(gold)].append(node.confidence)
    assert sum(sure[True]) / len(sure[True]) > 0.15 + sum(sure[False]) / len(sure[False])


def test_parse_text_indexes_the_document(en):
    document = "Dr. Lee left\r\nearly.  Nobody minded.\n\nThe end"
    trees = en.parse_text(document)
    assert [document[t.start_char : t.end_char] for t in trees] == [t.text for t in trees]
    assert [tree.end for tree in trees] == [5, 3, 2]


@pytest.mark.filterwarnings("ignore:a sentence of")
@pytest.mark.parametrize("length", [399, 400, 401, 1535, 1536, 1537, 12289])
def test_long_sentences_lose_nothing(en, length):
    words = (["of", "the", "lid"] * length)[:length]
    tree = en.parse(words, spans=[(390, min(length, 410))])
    assert nltk.Tree.fromstring(str(tree)).leaves() == words
    assert (390, min(length, 410)) in phrases(tree) and pickle.loads(pickle.dumps(tree)) == tree


def test_pieces_end_at_punctuation_with_a_warning(en):
    words = ["The", "tide", "turned", "at", "six", "again", "."] * 100
    with pytest.warns(UserWarning, match="700 tokens"):
        assert [child.end for child in en.parse(words).children].count(399) == 1
        (only,) = en.nbest(words, 5)
    assert [child.end for child in only.children].count(399) == 1 and only.leaves() == words


def test_unary_chains_cannot_nest_too_deeply_for_nltk(en):
    words = ["to", "try"] * 200
    tree = en.parse(words, spans=[(i, 400) for i in range(400)])
    assert len(nltk.Tree.fromstring(str(tree)).leaves()) == 400


@given(st.text())
def test_any_text_gives_a_tree_that_covers_it(en, text):
    tree = en.parse(text)
    found = tree.to_dict()
    assert len(nltk.Tree.fromstring(str(tree)).leaves()) == len(found["tokens"])
    assert [text[a:b] for a, b in found["offsets"]] == found["tokens"]
    flat = [offset for pair in found["offsets"] for offset in pair]
    covered = {i for a, b in found["offsets"] for i in range(a, b)}
    assert flat == sorted(flat)
    assert all(i in covered for i, c in enumerate(text) if unicodedata.category(c)[0] in "LNPS")


def parse_all(parser, sentences, results):
    results.put(list(parser.parse_many(sentences, threads=2)))


@pytest.mark.parametrize("exact", [False, True])
def test_threads_forks_and_pickles_give_the_same_trees(sentences, exact):
    parser = fastrnn.load(exact=exact)
    expected = list(parser.parse_many(sentences, threads=1))
    with ThreadPoolExecutor(8) as pool:
        assert (
            list(pool.map(lambda _: list(parser.parse_many(sentences)), range(8))) == [expected] * 8
        )
    assert list(pickle.loads(pickle.dumps(parser)).parse_many(sentences)) == expected
    if "fork" in multiprocessing.get_all_start_methods():
        context = multiprocessing.get_context("fork")
        results = context.Queue()
        context.Process(target=parse_all, args=(parser, sentences, results)).start()
        assert results.get(timeout=120) == expected


def test_the_host_gets_its_blas_threads_back():
    def limits():
        return {
            p["num_threads"] for p in threadpoolctl.threadpool_info() if p["user_api"] == "blas"
        }

    fastrnn.load(exact=True)
    with threadpoolctl.threadpool_limits(2):
        with threads.one_blas_thread():
            with threads.one_blas_thread():
                assert limits() == {1}
            assert limits() == {1}
        assert limits() == {2}


def test_a_container_quota_limits_the_threads(tmp_path):
    (tmp_path / "a" / "b").mkdir(parents=True)
    for name, text in {
        "groups": "0::/a/b\n",
        "a/cpu.max": "250000 100000",
        "a/b/cpu.max": "max 100000",
    }.items():
        (tmp_path / name).write_text(text)
    assert list(threads._quotas(str(tmp_path), str(tmp_path / "groups"))) == [3]


def test_parsing_imports_nothing_heavy():
    program = "import fastrnn, sys; fastrnn.load().parse('Go.'); print(*sys.modules)"
    loaded = subprocess.check_output([sys.executable, "-c", program], text=True).split()
    assert not {"scipy", "sklearn", "rich", "nltk", "threadpoolctl"} & set(loaded)
