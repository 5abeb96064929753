import copy
import doctest
import pickle
import re
import sys
from xml.etree import ElementTree

import nltk
import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from rich.cells import cell_len
from support.tree_strategies import trees

import fastrnn
from fastrnn.errors import FastrnnError, InputError
from fastrnn.tree import Tree, forest_of, make_tree, trees_of

OWL = "(TOP (S (NP (DT The) (NN owl)) (VP (VBD ate) (NP (NNS mice))) (. .)))"


def parsed():
    """A tree as the parser makes it, 100 characters into a document."""
    return make_tree(
        ["Owls", "(", "hoot"],
        ["NNS", "-LRB-", "VBP"],
        [("TOP", 0, 3), ("S", 0, 3), ("NP", 0, 1), ("VP", 1, 3)],
        text=" Owls  (hoot",
        offsets=[1, 5, 7, 8, 8, 12],
        bases=[100],
        scores=[-1.5],
        confidences=[0.5, 0.875, 0.625, 0.75],
    )


@pytest.mark.parametrize("name", ["Tree", "Pattern", "complexity", "distance", "similarity"])
def test_docstring_examples(name):
    names = {name: getattr(fastrnn, name) for name in ("Tree", name)}
    found = doctest.DocTestFinder().find(names[name], module=False, globs=names)
    results = [doctest.DocTestRunner().run(each) for each in found]
    assert any(x.attempted for x in results) and not any(x.failed for x in results)


def test_navigation():
    tree = Tree.from_string(OWL)
    subject, verb, stop = tree.children[0].children
    assert (verb.label, verb.start, verb.end, verb.word) == ("VP", 2, 4, None)
    assert (verb.text, verb.start_char, verb.end_char) == ("ate mice", 8, 16)
    assert (stop.label, stop.word, stop.children, str(stop)) == (".", ".", (), "(. .)")
    assert subject.pos() == [("The", "DT"), ("owl", "NN")]
    assert stop.parent.parent == tree
    assert tree.parent is None
    assert " ".join(node.label for node in tree.subtrees()) == "TOP S NP DT NN VP VBD NP NNS ."
    assert [node.text for node in tree.subtrees("NP")] == ["The owl", "mice"]
    with pytest.raises(AttributeError):
        tree.label = "X"


def test_offsets_scores_and_confidence():
    tree = parsed()
    verb = next(tree.subtrees("VP"))
    assert (verb.text, verb.start_char, verb.end_char) == ("(hoot", 107, 112)
    assert (tree.score, tree.confidence, verb.score, verb.confidence) == (-1.5, 0.5, None, 0.75)
    assert verb.children[0].confidence is None
    assert tree.to_dict() == {
        "tokens": ["Owls", "(", "hoot"],
        "tags": ["NNS", "-LRB-", "VBP"],
        "offsets": [[101, 105], [107, 108], [108, 112]],
        "tree": "(TOP (S (NP (NNS Owls)) (VP (-LRB- -LRB-) (VBP hoot))))",
        "spans": [
            {"label": "S", "start": 0, "end": 3, "confidence": 0.875},
            {"label": "NP", "start": 0, "end": 1, "confidence": 0.625},
            {"label": "VP", "start": 1, "end": 3, "confidence": 0.75},
        ],
        "score": -1.5,
        "confidence": 0.5,
    }
    assert verb.to_dict()["spans"] == [{"label": "VP", "start": 0, "end": 2, "confidence": 0.75}]
    assert verb.to_dict()["offsets"] == [[107, 108], [108, 112]]
    assert "confidence" not in Tree.from_string(OWL).to_dict()


def test_a_pickled_subtree_keeps_its_place():
    verb = pickle.loads(pickle.dumps(next(parsed().subtrees("VP"))))
    assert (verb.start_char, verb.confidence, verb.parent.parent.score) == (107, 0.75, -1.5)


@pytest.mark.parametrize("protocol", range(pickle.HIGHEST_PROTOCOL + 1))
def test_a_pickle_names_only_the_public_class_and_holds_a_sentence_once(protocol):
    nodes = [*list(parsed().subtrees())[1:], Tree.from_string("(NN owl)")]
    pickled = pickle.dumps(nodes, protocol)
    assert b"fastrnn." not in pickled and pickled.count(b"(hoot") == 1
    assert [x.to_dict() for x in pickle.loads(pickled)] == [x.to_dict() for x in nodes]


def test_the_empty_tree():
    tree = Tree.from_string("(TOP)")
    assert (str(tree), tree.leaves(), tree.children, tree.text) == ("(TOP)", [], (), "")
    assert (tree.start, tree.end, tree.start_char, tree.end_char) == (0, 0, 0, 0)
    assert (tree.to_dict()["spans"], tree.pretty()) == ([], "TOP")
    assert Tree.from_nltk(tree.to_nltk()) == tree


def test_equality_is_by_labels_words_and_shape():
    tree = Tree.from_string(OWL)
    assert len({next(tree.subtrees("NP")), Tree.from_string("(NP (DT The) (NN owl))")}) == 1
    for old, new in [("owl", "hawk"), ("NNS", "NN"), ("VP", "XP"), (") (. .)", " (. .))")]:
        assert tree != Tree.from_string(OWL.replace(old, new))
    assert tree != OWL


@pytest.mark.parametrize(
    ("word", "printed"),
    [
        ("f(x)", "f-LRB-x-RRB-"),
        ("[{}]", "-LSB--LCB--RCB--RSB-"),
        ("-LRB-", "-LRB-"),
        ("a b\xa0c\x1f\u2028", "a_b_c__"),
        ("C:\\", "C:\\ "),
        ("", "_"),
    ],
)
def test_escapes(word, printed):
    tree = make_tree([word], ["("], [("TOP", 0, 1)])
    assert str(tree) == f"(TOP (-LRB- {printed}))"
    assert tree.leaves() == [word]


@pytest.mark.parametrize(
    "text", ["", "owl", "(NP owl) (NP owl)", "(NP (NN owl)", "(NP the owl)", "(S ( (NN owl)))"]
)
def test_from_string_refuses(text):
    with pytest.raises(InputError):
        Tree.from_string(text)


@given(trees(words=st.text(min_size=1)))
def test_any_words_print_on_one_line_that_nltk_reads(tree):
    text = str(tree)
    assert len(text.splitlines()) == 1
    assert str(Tree.from_string(text)) == text
    assert Tree.from_nltk(nltk.Tree.fromstring(text)) == Tree.from_string(text)
    assert Tree.from_nltk(tree.to_nltk()) == tree


@given(trees())
def test_views_agree_with_nltk(tree):
    nested = nltk.Tree.fromstring(str(tree))
    for node, twin in zip(tree.subtrees(), nested.subtrees(), strict=True):
        assert node.to_nltk() == twin
        assert trees_of(forest_of([node]))[0] == node == Tree.from_string(str(node))
        assert all(child.parent == node for child in node.children)
        assert (len(node), node.height()) == (len(twin), twin.height())
        assert [str(item) for item in node] == [str(node[at]) for at in range(-len(node), 0)]
    for path in nested.treepositions():
        found = tree[path]
        assert (found if isinstance(found, str) else found.to_nltk()) == nested[path]


def test_clauses_and_t_units_are_what_complexity_counts(sample):
    tree = Tree.from_string(
        "(TOP (S (S (NP (PRP I)) (VP (VBD ran))) (CC and) (S (NP (PRP he)) (VP (VBD hid)"
        " (SBAR (IN as) (S (NP (PRP it)) (VP (VBD fell))))))))"
    )
    assert [node.text for node in tree.clauses()] == ["I ran", "he hid as it fell", "it fell"]
    assert [(node.start_char, node.end_char) for node in tree.t_units()] == [(0, 5), (10, 27)]
    assert [node.start for node in tree[0, 2].clauses()] == [3, 6]
    for each in [*sample[:40], tree[0, 1], Tree("TOP", [])]:
        counts = fastrnn.complexity(each)
        assert (len(each.clauses()), len(each.t_units())) == (counts["C"], counts["T"])


def test_indexing():
    tree, empty = Tree.from_string(OWL), Tree.from_string("(TOP)")
    assert (tree[0][0].text, tree[0, 1, 0, 0], tree[0][-1][0]) == ("The owl", "ate", ".")
    assert tree[0][1:] == list(tree[0].children[1:])
    assert (bool(empty), len(empty), empty.height(), list(empty)) == (True, 0, 1, [])
    with pytest.raises(IndexError, match="S has no child 3"):
        tree[0][3]
    with pytest.raises(TypeError):
        tree["S"]


def test_numpy_does_not_take_trees_apart():
    trees = [Tree.from_string(OWL), parsed()]
    for array in (
        np.array(trees),
        np.array(trees, object),
        np.random.default_rng(1).permutation(trees),
    ):
        assert array.shape == (2,) and set(array) == set(trees)


def test_subtrees_takes_labels_or_a_function():
    tree = Tree.from_string(OWL)
    for labels in (
        ["NP", "VP"],
        {"NP", "VP"},
        iter(("VP", "NP")),
        lambda t: t.label in ("NP", "VP"),
    ):
        assert [node.text for node in tree.subtrees(labels)] == ["The owl", "ate mice", "mice"]
    assert [node[0] for node in tree.subtrees(lambda t: t.height() == 2)] == tree.leaves()
    assert list(tree.subtrees([])) == list(tree.subtrees("N")) == []
    for wrong in (3, ["NP", 3], b"NP", re.compile("NP"), tree[0, 2]):
        with pytest.raises(InputError, match="subtrees takes"):
            tree.subtrees(wrong)


@pytest.mark.parametrize(
    ("label", "category", "functions"),
    [
        ("NP", "NP", ()),
        ("NP-SBJ-1", "NP", ("SBJ",)),
        ("PP-LOC-PRD=2", "PP", ("LOC", "PRD")),
        ("NP-OB1;*##case=acc##", "NP", ("OB1",)),
        ("-NONE-", "-NONE-", ()),
        ("$-", "$-", ()),
    ],
)
def test_parts_of_a_label(label, category, functions):
    tree = Tree.from_string(f"({label} (NN owl))")
    assert (tree.label, tree.category, tree.functions) == (label, category, functions)


@pytest.mark.parametrize(
    "nested", ["(S x)", nltk.Tree("NP", ["the", "owl"]), nltk.Tree("S", [nltk.Tree("NP", [])])]
)
def test_from_nltk_refuses(nested):
    with pytest.raises(InputError):
        Tree.from_nltk(nested)


def test_nothing_recurses():
    depth = 10_000
    text = "(X " * depth + "(NN owl)" + ")" * depth
    tree = Tree.from_string(text)
    assert str(tree) == text
    assert pickle.loads(pickle.dumps(tree)) == copy.deepcopy(tree) == tree
    assert sum(1 for _ in tree.subtrees()) == tree.height() - 1 == depth + 1
    assert Tree.from_nltk(tree.to_nltk()) == tree
    assert tree.pretty().count("X") == len(tree.to_dict()["spans"]) == depth
    with pytest.raises(InputError, match="more than 10,000 deep"):
        Tree.from_string(f"(X {text})")


def test_pretty_lines_up_wide_characters():
    assert Tree.from_string("(S (NP (N ふくろう) (P が)) (V 鳴く))").pretty().splitlines() == [
        "          S",
        "      ┌───┴────┐",
        "      NP       │",
        "   ┌──┴───┐    │",
        "   N      P    V",
        "   │      │    │",
        "ふくろう  が  鳴く",
    ]


def test_pretty_turns_a_wide_tree_on_its_side():
    word = "o" * 60
    tree = Tree.from_string(f"(S (NP (A {word}) (B \x1b)) (C {word}))")
    assert tree.pretty() == f"S\n├─NP\n│ ├─A  {word}\n│ └─B  \ufffd\n└─C  {word}"


@given(trees(labels=st.sampled_from(["S", "LONGISH"])))
def test_pretty_shows_every_node_within_the_page(tree):
    lines = tree.pretty().splitlines()
    assert lines[-1].split() == tree.leaves()
    shown = [name for line in lines[:-1] for name in line.split() if name[0] not in "│┌"]
    assert sorted(shown) == sorted(node.label for node in tree.subtrees())
    assert max(map(cell_len, lines)) <= 100


def test_jupyter_is_shown_a_picture():
    picture = ElementTree.fromstring(Tree.from_string("(S (A <b>) (B &))")._repr_svg_())
    assert "".join(picture.itertext()).split() == ["S", "A", "<b>", "B", "&"]


def test_missing_packages(monkeypatch):
    monkeypatch.setitem(sys.modules, "nltk", None)
    monkeypatch.delitem(sys.modules, "fastrnn.tree.nltk_trees", raising=False)
    with pytest.raises(FastrnnError, match=r"fastrnn\[nltk\]"):
        parsed().to_nltk()
