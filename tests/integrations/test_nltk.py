"""The NLTK and benepar interfaces against real NLTK."""

import importlib
import pickle
import sys
from itertools import islice, repeat

import nltk
import pytest

import fastrnn
from fastrnn.integrations import benepar
from fastrnn.integrations.benepar import InputSentence
from fastrnn.integrations.nltk import Parser

WORDS = ["She", "said", '"', "wait", "(", "please", ")", '"', "."]
ESCAPED = ["She", "said", "``", "wait", "-LRB-", "please", "-RRB-", "''", "."]


@pytest.fixture(scope="module")
def plain():
    return fastrnn.load()


@pytest.fixture(scope="module")
def parser():
    return benepar.Parser("benepar_en3", batch_size=8)


def shape(tree):
    return [(node.label(), len(node)) for node in tree.subtrees(lambda node: node.height() > 2)]


def test_the_parser_follows_nltks_interface(plain):
    parser, expected = Parser(plain), plain.parse(WORDS).to_nltk()
    assert isinstance(parser, nltk.parse.ParserI)
    assert next(parser.parse(WORDS)) == parser.parse_one(WORDS) == expected
    assert Parser().parse_all(WORDS) == [expected]
    assert [list(each) for each in parser.parse_sents([WORDS, []])] == [
        [expected],
        [nltk.Tree("TOP", [])],
    ]
    assert fastrnn.Tree.from_nltk(expected) == plain.parse(WORDS)


@pytest.mark.parametrize("words", [WORDS, ["f(x)", "is", "New York", "or", "C:\\"], [")"]])
@pytest.mark.parametrize("margin", [10, 1000])
def test_printing_reads_back_and_the_leaves_stay_as_written(plain, words, margin):
    tree, expected = Parser(plain).parse_one(words), nltk.Tree.fromstring(str(plain.parse(words)))
    assert tree.leaves() == words
    for same in (tree, tree.copy(deep=True), pickle.loads(pickle.dumps(tree))):
        assert nltk.Tree.fromstring(same.pformat(margin=margin)) == expected
    assert nltk.Tree.fromstring(str(tree[0])) == expected[0]
    ordinary = nltk.Tree.convert(tree)
    assert ordinary == tree == ordinary != expected
    assert nltk.Tree("A", []) < tree < nltk.Tree("Z", [])


@pytest.mark.parametrize(
    "arguments", [{"url": "http://localhost:9000", "tagtype": "pos"}, {"model": "http://localhost"}]
)
def test_a_script_for_corenlp_runs(plain, arguments):
    parser, text = Parser(encoding="utf8", **arguments), "It froze.\nWe can't\nleave."
    first, second = plain.parse_text(text)
    trees = [first.to_nltk(), second.to_nltk()]
    assert list(parser.parse_text(text, timeout=5)) == trees
    assert list(parser.raw_parse("It froze.", properties={"outputFormat": "json"})) == trees[:1]
    for parses in (
        parser.raw_parse_sents([first.text, second.text], verbose=True),
        parser.parse_sents(sentences=[first.leaves(), second.leaves()], properties={}),
    ):
        assert list(map(next, parses)) == trees
    assert list(parser.tokenize(text)) == ["It", "froze", ".", "We", "ca", "n't", "leave", "."]
    assert parser.tag(first.leaves()) == [("It", "PRP"), ("froze", "VBD"), (".", ".")]
    assert parser.tag_sents([second.leaves()]) == [second.pos()]
    assert list(parser.raw_tag_sents([second.text])) == [[second.pos()]]


@pytest.mark.parametrize(
    ("names", "sentences"),
    [
        (["ssplit.eolonly"], ["It froze . We", "ca n't ."]),
        (["ssplit.isOneSentence"], ["It froze . We ca n't ."]),
        (["tokenize.whitespace"], ["It froze.", "We can't."]),
        (["tokenize.whitespace", "ssplit.eolonly"], ["It froze. We", "can't."]),
    ],
)
def test_corenlps_properties_for_splitting_take_effect(plain, names, sentences):
    trees = Parser(plain).parse_text("It froze. We\ncan't.\n", dict.fromkeys(names, "true"))
    assert [" ".join(tree.leaves()) for tree in trees] == sentences


def test_corenlps_arguments_can_be_given_as_it_takes_them(plain):
    parser, expected = (
        Parser("http://localhost", "utf8", "pos", False),
        plain.parse(WORDS).to_nltk(),
    )
    text, properties = " ".join(WORDS), {"tokenize.whitespace": "true"}
    for trees in (
        parser.raw_parse(text, properties, timeout=5, verbose=True),
        parser.parse(WORDS, False, None, 5, timeout=5),
        next(parser.raw_parse_sents([text], False, properties, 5, timeout=5)),
        next(parser.raw_parse_sents(sentences=[text], properties=properties)),
        parser.parse_text(text, properties | {"ssplit.isOneSentence": True}, 5),
        [parser.parse_one(WORDS, timeout=5)],
    ):
        assert list(trees) == [expected]


def test_benepars_smaller_parts(parser):
    assert benepar.download() and benepar.download(["benepar_en3"]) and parser.batch_size == 8
    sentence = InputSentence(["(", "a"])
    assert (sentence.leaves(), sentence.tree) == (["-LRB-", "a"], None)
    assert sentence.pos() == [("-LRB-", "UNK"), ("a", "UNK")]
    assert InputSentence(['"'], tags=["X"], escaped_words=["``"]).pos() == [("``", "X")]


def test_named_entities_are_refused():
    with pytest.raises(fastrnn.InputError, match="tagtype is 'pos', not 'ner'"):
        Parser(tagtype="ner")


def test_benepar_escapes_brackets_when_given_only_words(plain, parser):
    expected = nltk.Tree.fromstring(str(plain.parse(WORDS)))
    assert parser.parse(InputSentence(words=WORDS)) == parser.parse(WORDS) == expected
    assert parser.parse('She said "wait (please)".') == expected


def test_benepar_copies_tags_and_escaped_words_without_parsing_them(parser):
    tags, leaves = ["VB"] * len(WORDS), [word[::-1] for word in ESCAPED]
    tree = parser.parse(InputSentence(WORDS, [True] * len(WORDS), tags, leaves))
    assert tree.pos() == list(zip(leaves, tags, strict=True))
    assert shape(tree) == shape(parser.parse(WORDS))


def test_benepar_parses_escaped_words_alone(parser):
    tree = parser.parse(InputSentence(escaped_words=ESCAPED))
    assert tree.leaves() == ESCAPED
    assert shape(tree) == shape(parser.parse(WORDS))


def test_benepar_parses_many_lazily_and_in_order(parser):
    sentences = [InputSentence(escaped_words=ESCAPED), "It froze.", [], WORDS]
    assert list(parser.parse_sents(iter(sentences))) == [parser.parse(x) for x in sentences]
    assert list(islice(parser.parse_sents(repeat(WORDS)), 2)) == [parser.parse(WORDS)] * 2
    assert [tree.leaves() for tree in parser.parse_sents("It froze. We left.")] == [
        ["It", "froze", "."],
        ["We", "left", "."],
    ]


@pytest.mark.parametrize(
    ("sentence", "cause"),
    [
        (InputSentence(tags=["NN"]), "needs words or escaped_words"),
        (InputSentence(["a", "b"], tags=["DT"]), "2 words but 1 tags"),
        (InputSentence(["a"], space_after=[]), "1 words but 0 space_after"),
        (InputSentence(["a"], escaped_words=["a", "b"]), "1 words but 2 escaped_words"),
        (InputSentence("a b"), "list of tokens"),
    ],
)
def test_benepar_refuses_a_bad_sentence(parser, sentence, cause):
    with pytest.raises(fastrnn.InputError, match=cause):
        parser.parse(sentence)


def test_benepar_has_no_stand_in_for_other_languages():
    assert benepar.download("benepar_en3_large", quiet=True)
    for use in (benepar.download, benepar.Parser):
        with pytest.raises(fastrnn.InputError, match="benepar_fr: fastrnn ships only English"):
            use("benepar_fr")


def test_without_nltk_the_error_names_the_extra(monkeypatch):
    monkeypatch.setitem(sys.modules, "nltk", None)
    monkeypatch.setitem(sys.modules, "nltk.parse.api", None)
    monkeypatch.delitem(sys.modules, "fastrnn.integrations.nltk")
    for use in (benepar.Parser, lambda: importlib.import_module("fastrnn.integrations.nltk")):
        with pytest.raises(fastrnn.FastrnnError, match=r"\[nltk\]"):
            use()
