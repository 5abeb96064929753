"""Productions, templates, edit distance and the tree kernel."""

import math
import random
from itertools import pairwise

import pytest
from apted import APTED
from apted.helpers import Tree as AptedTree
from hypothesis import given
from hypothesis import strategies as st
from support.tree_strategies import trees

from fastrnn import InputError, Tree, distance, similarity

OWL = Tree.from_string("(TOP (S (NP-SBJ (DT The) (NN owl)) (VP (VBD left)) (. .)))")
NODES = trees().flatmap(lambda tree: st.sampled_from([tree, *tree.subtrees()]))


def test_productions():
    assert OWL.productions() == [
        ("TOP", ("S",)),
        ("S", ("NP-SBJ", "VP", ".")),
        ("NP-SBJ", ("DT", "NN")),
        ("VP", ("VBD",)),
    ]
    assert (OWL[0, 1].productions(), OWL[0, 2].productions()) == ([("VP", ("VBD",))], [])


def test_templates():
    assert [OWL.template(levels) for levels in range(3)] == [
        "(TOP)",
        "(TOP (S))",
        "(TOP (S (NP-SBJ) (VP) (.)))",
    ]
    assert OWL.template() == OWL.template(9) == "(TOP (S (NP-SBJ (DT) (NN)) (VP (VBD)) (.)))"
    assert (OWL[0, 0].template(1), OWL[0, 2].template(1)) == ("(NP-SBJ (DT) (NN))", "(.)")
    for wrong in (-1, 1.5, "2"):
        with pytest.raises(InputError, match="levels"):
            OWL.template(wrong)


def random_tree(rng, words):
    if words == 1 and rng.random() < 0.7:
        return Tree(rng.choice("ABx"), "w")
    cuts = sorted({0, words, *(rng.randint(1, words) for _ in range(rng.randint(1, 3)))})
    children = [random_tree(rng, b - a) for a, b in pairwise(cuts)]
    return Tree(rng.choice("ABC"), children)


def for_apted(tree):
    return AptedTree(tree.label, *map(for_apted, tree.children))


@pytest.mark.parametrize("seed", range(3))
def test_distance_equals_apted(seed):
    rng = random.Random(seed)
    for _ in range(30):
        a, b = (random_tree(rng, rng.randint(1, 12)) for _ in "ab")
        a = rng.choice([a, *a.children])
        expected = APTED(for_apted(a), for_apted(b)).compute_edit_distance()
        assert distance(a, b) == distance(b, a) == expected


def plain_kernel(a, b, decay, words):
    def production(node):
        word = node.word if words else node.word is None
        return node.label, word, [child.label for child in node.children]

    def common(one, other):
        if production(one) != production(other):
            return 0
        pairs = zip(one.children, other.children, strict=True)
        return decay * math.prod(1 + common(*pair) for pair in pairs)

    return sum(common(one, other) for one in a.subtrees() for other in b.subtrees())


@given(NODES, NODES, st.sampled_from([0.1, 0.4, 1]), st.booleans())
def test_similarity_equals_its_twin(a, b, decay, words):
    for other in (b, Tree("S", [a, b])):
        shared, own, others = (
            plain_kernel(*pair, decay, words) for pair in ((a, other), (a, a), (other, other))
        )
        found = similarity(a, other, decay=decay, words=words)
        assert found == pytest.approx(shared / math.sqrt(own * others), rel=1e-12)
    assert similarity(a, a, decay=decay, words=words) == 1 and distance(a, a) == 0


def test_the_empty_tree_can_be_compared():
    empty = Tree("TOP", [])
    assert (distance(empty, OWL), similarity(empty, OWL), similarity(empty, empty)) == (7, 0, 1)


def test_size_limits():
    def flat(words):
        return Tree.from_string("(S " + "(A a)" * words + ")")

    def chain(depth):
        return Tree.from_string("(S (A a) " * depth + "(A a)" + ")" * depth)

    assert similarity(flat(999), flat(999), decay=1) == 1
    assert distance(chain(499), chain(400)) == 198
    for compare in (distance, similarity):
        with pytest.raises(InputError, match="words, and this one has 1,001"):
            compare(OWL, flat(1000))
    centred = Tree.from_string("(S (A a) " * 333 + "(A a))" * 333)
    with pytest.raises(InputError, match="nested too deeply"):
        distance(centred, centred)


def test_wrong_arguments():
    for compare in (distance, similarity):
        with pytest.raises(InputError, match="Tree, found str"):
            compare(OWL, "The owl left.")
    for decay in (0, 1.5, "1", math.nan):
        with pytest.raises(InputError, match="decay"):
            similarity(OWL, OWL, decay=decay)
