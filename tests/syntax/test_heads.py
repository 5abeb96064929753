import random

import pytest

from fastrnn import Tree
from fastrnn.languages.english.heads import COLLINS
from fastrnn.languages.heads import basic_category


def phrase(label, children):
    return Tree.from_string(f"({label} {' '.join(f'({x} w)' for x in children)})")


@pytest.mark.parametrize(
    ("label", "children", "head"),
    [
        ("NP", "DT NNS NN", 2),
        ("NP-SBJ", "NP-1 PP", 0),
        ("NML", "NNP NNP JJ", 1),
        ("NP", "DT PRP", 1),
        ("VP", "RB VBZ VBD", 2),
        ("PP", "IN IN NP", 1),
        ("NP", "NN CC NN", 0),
        ("NP", "NN , CC NN", 3),
        ("FRAG", "NP CC NP", 2),
        ("NEW", "DT NN", 0),
    ],
)
def test_the_head_child(label, children, head):
    assert phrase(label, children.split()).head.start == head


def test_the_head_word():
    tree = Tree.from_string("(TOP (S (NP (DT The) (NN kettle)) (VP (VBD sang) (RB on))))")
    word = tree.head_word
    assert (word.word, word.head, word.head_word) == ("sang", None, word)
    assert Tree.from_string("(TOP)").head_word is None


def test_patterns_find_the_same_heads():
    rng, names = random.Random(0), [*list(COLLINS.ids)[1:], "NEW"]
    for _ in range(400):
        children = rng.choices([*rng.sample(names, 6), "CC", "NN", ","], k=rng.randint(1, 6))
        tree = phrase(rng.choice(["NP", "VP", *rng.sample(names, 4)]), children)
        assert [node.start for node in tree.find("__ ># _ROOT_")] == [tree.head.start]


def test_basic_categories():
    labels = ["NP-SBJ-1", "NP=2", "-NONE-", "-LRB--1", "--", "-", "-a=b-", "ADVP|PRT", ""]
    expected = ["NP", "NP", "-NONE-", "-LRB-", "--", "-", "-a", "ADVP", ""]
    assert list(map(basic_category, labels)) == expected
