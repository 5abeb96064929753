import random
from collections import Counter

import pytest
from support import pattern_twin
from support.random_patterns import random_pattern, random_tree

from fastrnn import InputError, Pattern, Tree
from fastrnn.syntax import search, symbols
from fastrnn.syntax.grammar import PatternError, parse_pattern
from fastrnn.syntax.search import Searcher
from fastrnn.tree import forest_of


def agrees_with_the_twin(seed):
    """Whether the seed's pattern was well formed and matched something."""
    rng = random.Random(seed)
    pattern = random_pattern(rng, rng.randint(1, 4))
    trees = [random_tree(rng, depth) for depth in (1, 2, 2, 3)] + [Tree.from_string("(TOP)")]
    try:
        searcher = Searcher(pattern)
    except PatternError:
        return False
    forest = forest_of(trees)
    every, unique = (searcher.search(forest, unique=flag)[0] for flag in (False, True))
    if every.too_many or every.counts.sum() > 3000:
        return False
    expected = [
        (number, *match)
        for number, tree in enumerate(trees)
        for match in pattern_twin.matches(parse_pattern(pattern), pattern_twin.nodes_in(tree))
    ]
    firsts = list({match[:2]: match for match in reversed(expected)}.values())[::-1]
    for found, wanted in ((every, expected), (unique, firsts)):
        counts = Counter(tree for tree, _, _ in wanted)
        assert found.counts.tolist() == [counts[t] for t in range(len(trees))], pattern
        assert pattern_twin.listed(searcher, found) == wanted, pattern
    return bool(expected)


@pytest.mark.slow
def test_random_patterns_match_as_the_twin_does():
    assert sum(map(agrees_with_the_twin, range(700))) > 250


def nested(depth, label="S"):
    return Tree.from_string(f"({label} (NN a) " * (depth - 1) + "(NN z)" + ")" * (depth - 1))


def flat(words):
    return Tree.from_string("(S" + " (NP (NN a))" * words + " (VB z))")


def test_a_tree_ten_thousand_levels_deep():
    tree = nested(10_000)
    assert len(tree.find("S > S < NN")) == 9998
    assert len(tree.find("S !> __ <+(S) (NN < z) <<- z")) == 1
    assert tree.head_word.start == 9998


def test_billions_of_ways_are_refused_by_number_but_their_nodes_are_found():
    pattern = "S << __ << __ << __ << __ << __"
    matches = Pattern(pattern).finditer([flat(0), flat(200)])
    assert len([next(matches) for _ in range(2**5)]) == 2**5
    with pytest.raises(InputError, match=r"tree 2: .* more than 1,000,000 ways"):
        next(matches)
    assert [node.label for node in flat(200).find(pattern)] == ["S"]


@pytest.mark.parametrize(
    "pattern",
    [
        "NP .+(__) S",
        "NP ,+(__) S",
        "__ .. (__ .. (__ .. (__ .. (__ .. (__ .. S)))))",
        "S=s << __ << __ << __ << __ << __ << __ < ~s",
    ],
)
def test_a_search_that_fails_does_not_try_every_way(pattern):
    assert flat(150).find(pattern) == []


@pytest.mark.parametrize("relation", ["..", ",,"])
def test_order_relations_that_fail_take_linear_work(relation, monkeypatch):
    monkeypatch.setattr(search, "MAX_WORK", 2_000_000)
    # The label is in the tree, but neither before nor after any node.
    assert flat(10_000).find(f"__ {relation} (__ {relation} (__ {relation} S))") == []


def test_order_relations_that_hold_far_away_take_linear_work(monkeypatch):
    monkeypatch.setattr(search, "MAX_WORK", 2_000_000)
    assert len(flat(10_000).find("NP .. (__ .. (__ .. z))")) == 9998


def test_dead_ends_are_not_gone_through_when_matches_are_listed():
    pattern = "S [ < NP=x << __ << __ << __ << __ << __ | < VB=x ] <- =x"
    assert [match["x"].word for match in Pattern(pattern).finditer(flat(150))] == ["z"]


def test_a_search_that_takes_too_long_is_refused(monkeypatch):
    monkeypatch.setattr(search, "MAX_WORK", 100_000)
    with pytest.raises(InputError, match="tree 1: the pattern takes too long"):
        flat(100).find("S << __=a << __=b << __=c < (=a . (=b . (=c . =a)))")


def test_a_vocabulary_that_starts_afresh_gives_the_same_matches(monkeypatch):
    monkeypatch.setattr(symbols, "_MAX_SYMBOLS", 2)
    pattern = Pattern("NN < __=word $+ (NN < ~word)")
    for one, other in ["aa", "bc", "ca", "dd", "ab"]:
        tree = Tree.from_string(f"(NP (NN {one}) (NN {other}))")
        assert len(tree.find(pattern)) == (one == other)
