"""Agreement with what Tregex, CollinsHeadFinder and L2SCA gave on the same trees."""

import csv
import json

import pytest
from support.pattern_twin import listed

import fastrnn
from fastrnn.syntax.measures import Measures
from fastrnn.syntax.search import Searcher
from fastrnn.tree import forest_of


def lines_of(shared, name):
    return (shared / "reference" / name).read_text("utf-8").splitlines()


@pytest.fixture(scope="module")
def trees(shared):
    return list(map(fastrnn.Tree.from_string, lines_of(shared, "trees.mrg")))


@pytest.mark.slow
def test_patterns_match_as_in_tregex(shared, trees):
    forest = forest_of(trees)
    for case in map(json.loads, lines_of(shared, "patterns.jsonl")):
        if case.get("error"):
            with pytest.raises(fastrnn.InputError, match="character"):
                Searcher(case["pattern"])
            continue
        searcher = Searcher(case["pattern"])
        if "quirk" in case:
            continue
        (search,) = searcher.search(forest, unique=False)
        matches = listed(searcher, search)
        assert search.counts.sum() == len(matches) == case["matches"], case["pattern"]
        unique = listed(searcher, *searcher.search(forest, unique=True))
        assert [[tree, node] for tree, node, _ in unique] == case["nodes"], case["pattern"]
        for (tree, _, named), expected in zip(matches, case.get("named", []), strict=False):
            assert {name: [tree, x] for name, x in named.items()} == expected, case["pattern"]


def test_heads_are_those_of_collins_head_finder(shared, trees):
    heads = fastrnn.Pattern("__ <# (__=child <1 __) <<# (__=word !< __)")
    for tree, line in zip(trees, lines_of(shared, "heads.jsonl"), strict=True):
        expected = json.loads(line)
        for match, child, word in zip(
            heads.finditer(tree), expected["children"], expected["heads"], strict=True
        ):
            phrase = match.node
            assert phrase.head.start == match["child"].start
            assert phrase.head_word.start == match["word"].start
            assert child is None or phrase.head.start == phrase.children[child].start
            assert word is None or phrase.head_word.start == word


def test_counts_are_those_of_l2sca_but_where_the_manual_lists_a_difference(shared):
    rows = list(csv.DictReader(lines_of(shared, "complexity.tsv"), delimiter="\t"))
    trees = list(map(fastrnn.Tree.from_string, lines_of(shared, "complexity.mrg")))
    measures = Measures(["l2sca"], {}, "english")
    totals = measures.count(forest_of(trees)).totals.tolist()
    for tree, row, counts in zip(trees, rows, totals, strict=True):
        differ = {x for x in list(row)[1:] if counts[measures.totals[x]] != int(row[x])}
        if differ and counts[measures.totals["W"]]:
            allowed = {
                "W": not all(map(str.isalnum, tree.leaves())),
                "C": tree.find("VP <# VB"),
                "CT": counts[measures.totals["T"]] > 1,
            }
            assert all(map(allowed.get, differ)), (differ, str(tree))
