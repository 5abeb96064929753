import pytest
from hypothesis import given
from hypothesis import strategies as st
from support.tree_strategies import trees

from fastrnn.forest.binarize import (
    binarize,
    binary_spans,
    is_intermediate,
    plain_label,
    unbinarize,
)
from fastrnn.tree import Tree, forest_of, trees_of
from fastrnn.treebanks import read_trees


def parsed(*texts):
    return forest_of(map(Tree.from_string, texts))


def spans_of(forest):
    starts, ends, ids, chains = binary_spans(forest)
    assert list(dict.fromkeys(ids)) == list(range(len(chains)))
    return [(start, end, chains[at]) for start, end, at in zip(starts, ends, ids, strict=True)]


AWKWARD = trees(labels=st.sampled_from(["S", "!S", "!", "\\!S", "\\S", "!!"]))


@pytest.mark.parametrize("last", ["(. yes)", "(X 。)", "(X -RRB-)", "(X ``)", "(PU ～)", "(X ?!)"])
def test_final_punctuation_is_attached_at_the_top(last):
    forest = parsed(f"(S (A a) (B b) (C c) {last})")
    assert binarize(forest).strings()[0] == f"(S (!S (A a) (!S (B b) (C c))) {last})"


@pytest.mark.parametrize("last", ["(X d)", "(NN %)", "(X U.S.)", "(PRN (. .))"])
def test_anything_else_branches_right(last):
    forest = parsed(f"(S (A a) (, ,) (C c) {last})")
    assert binarize(forest).strings()[0] == f"(S (A a) (!S (, ,) (!S (C c) {last})))"


def test_binary_spans():
    assert spans_of(parsed("(TOP (S (VP (V a) (N b))) (NP (N c)) (N d))")) == [
        (0, 4, ()),
        (0, 2, ("S", "VP")),
        (0, 1, ()),
        (1, 2, ()),
        (2, 4, ("!TOP",)),
        (2, 3, ("NP",)),
        (3, 4, ()),
    ]
    assert spans_of(parsed("(TOP (N a))")) == [(0, 1, ())]
    assert spans_of(parsed("(TOP)")) == []


@given(st.lists(AWKWARD | st.just(Tree.from_string("(TOP)")), max_size=4))
def test_round_trip(trees):
    binary = binarize(forest_of(trees))
    assert all(len(node.children) <= 2 for tree in trees_of(binary) for node in tree.subtrees())
    assert trees_of(unbinarize(parsed(*binary.strings()))) == trees


@given(AWKWARD)
def test_spans_are_the_binary_tree(tree):
    def phrases(root):
        return [(n.start, n.end, n.label) for n in root.subtrees() if n.word is None][1:]

    forest = forest_of([tree])
    spans = spans_of(forest)
    assert len(spans) == 2 * tree.end - 1
    flat = [(start, end, label) for start, end, chain in spans for label in chain]
    assert flat == phrases(trees_of(binarize(forest))[0])
    real = [(a, b, plain_label(label)) for a, b, label in flat if not is_intermediate(label)]
    assert real == phrases(tree)
    assert spans_of(forest_of([tree, Tree.from_string("(TOP)"), tree])) == spans * 2


@pytest.mark.parametrize("corpus", ["masc", "craft", "keyaki"])
def test_round_trip_of_real_trees(shared, corpus):
    trees = read_trees(shared / "data" / corpus / "dev.mrg", function_tags=True)
    forest = forest_of(trees)
    assert unbinarize(binarize(forest)).brackets() == forest.brackets()
