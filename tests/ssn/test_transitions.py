import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from support import ssn_twin
from support.tree_strategies import trees

from fastrnn import Tree, read_trees
from fastrnn.ssn.transitions import (
    ATTACH,
    FINISH,
    MODIFY,
    PROJECT,
    SHIFT,
    Derivations,
    LabelSet,
    Trie,
    frequent_chains,
)
from fastrnn.tree import forest_of, make_tree, phrases_of

LABELS = LabelSet(ssn_twin.CHAINS, conditional=False)
NP, VP, S, S_VP = range(PROJECT, PROJECT + 4)


def spelled(labels, derivations):
    """Each derivation's phrases, as (label, start, end)."""
    names, trees = list(labels.plain), [[] for _ in derivations.owners]
    columns = (column.tolist() for column in labels.phrases(derivations))
    for tree, label, start, end in zip(*columns, strict=True):
        trees[tree].append((names[label], start, end))
    return trees


def assert_round_trip(given_trees, least):
    forest = forest_of(given_trees)
    labels = LabelSet(frequent_chains(forest, least), conditional=False)
    derivations = labels.derive(forest)
    # Merging checks that every decision is legal.
    labels.rules.merge(*derivations, forest.token_bounds)
    assert spelled(labels, derivations) == [list(phrases_of(tree))[1:] for tree in given_trees]


def test_chains_are_counted_from_each_label_down():
    texts = ["(TOP (A (B (C (N x)))))", "(TOP (C (N x) (B (C (N y)))))", "(TOP (B (B (N x))))"]
    forest = forest_of(list(map(Tree.from_string, texts)))
    plain = [("B",), ("C",), ("A",)]
    assert frequent_chains(forest, 1) == [*plain, ("B", "C"), ("A", "B", "C")]
    assert frequent_chains(forest, 3) == plain


@pytest.mark.parametrize(
    ("text", "decisions"),
    [
        (
            "(S (NP (N owls)) (VP (V hoot) (R softly)))",
            [SHIFT, NP, S, SHIFT, VP, SHIFT, ATTACH, ATTACH, ATTACH],
        ),
        ("(S (VP (V hoot)))", [SHIFT, S_VP, ATTACH]),
        ("(VP (NP (N owls)))", [SHIFT, NP, VP, ATTACH]),
        ("(NP (NP (N owls)) (R too) (R here))", [SHIFT, NP, SHIFT, MODIFY, SHIFT, ATTACH, ATTACH]),
        ("(S (VP (VP (V hoot)) (R too)))", [SHIFT, S_VP, SHIFT, MODIFY, ATTACH]),
        ("(NP (NP (NP (N owls))) (R too))", [SHIFT, NP, NP, SHIFT, MODIFY, ATTACH]),
        ("(N owls) (NP (N moths))", [SHIFT, ATTACH, SHIFT, NP, ATTACH]),
    ],
)
def test_derivations(text, decisions):
    derived = LABELS.derive(forest_of([Tree.from_string(f"(TOP {text})")]))
    assert derived.decisions.tolist() == [*decisions, FINISH]


@given(st.lists(trees(), min_size=1, max_size=4), st.sampled_from([1, 2, 99]))
def test_random_trees_come_back(some, least):
    assert_round_trip(some, least)


@pytest.mark.parametrize("corpus", ["masc", "craft", "keyaki"])
def test_every_tree_of_a_treebank_comes_back(shared, corpus):
    files = [shared / "data" / corpus / f"{split}.mrg" for split in ("dev", "test")]
    assert_round_trip([tree for file in files for tree in read_trees(file)], 50)


def test_a_tree_has_only_one_legal_derivation():
    every = list(ssn_twin.all_derivations(3, 3))
    assert len(every) > 1000
    found = spelled(LABELS, Derivations.from_lists([every]))
    forest = forest_of([make_tree([*"abc"], [*"NNN"], [("TOP", 0, 3), *x]) for x in found])
    assert np.array_equal(LABELS.derive(forest).decisions, np.concatenate(every))


@pytest.mark.parametrize("decisions", [[ATTACH], [SHIFT, SHIFT, MODIFY], [SHIFT, S_VP + 1], [-1]])
def test_decisions_that_spell_no_tree_are_refused(decisions):
    with pytest.raises(ValueError, match="not legal"):
        LABELS.phrases(Derivations.from_lists([[decisions]]))


def test_a_trie_holds_each_prefix_once_and_knows_what_is_legal():
    every = list(ssn_twin.all_derivations(2, 3))
    derivations = Derivations.from_lists([every])
    trie = Trie(*LABELS.rules.merge(*derivations, np.array([0, 2], np.int32)))
    prefixes = [tuple(own[:size]) for own in every for size in range(len(own))]
    states = dict(zip(prefixes, trie.sources[trie.paths].tolist(), strict=True))
    assert sorted(states.values()) == list(range(len(trie.legal)))
    for prefix, state in states.items():
        kinds = ssn_twin.legal(ssn_twin.stack_of(prefix))
        assert trie.legal[state] == sum(1 << kind for kind in kinds)


@pytest.mark.parametrize(
    "decisions",
    [
        [ATTACH, FINISH],
        [SHIFT, ATTACH],
        [SHIFT, S_VP + 1, ATTACH, FINISH],
        [SHIFT, VP, S, ATTACH, FINISH],
        [SHIFT, ATTACH, SHIFT, ATTACH, FINISH],
    ],
)
def test_illegal_derivations_are_refused(decisions):
    with pytest.raises(ValueError, match="not legal"):
        LABELS.rules.merge(*Derivations.from_lists([[decisions]]), np.array([0, 1], np.int32))


def test_selecting_sentences():
    chosen, rows = Derivations.from_lists([[[1], [2, 3]], [[4]], [[5, 6], [7]]]).select(
        np.array([2, 0])
    )
    assert [x.tolist() for x in chosen] == [[5, 6, 7, 1, 2, 3], [0, 2, 3, 4, 6], [0, 0, 1, 1]]
    assert rows.tolist() == [3, 4, 0, 1]
