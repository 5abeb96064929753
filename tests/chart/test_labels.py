"""Labels, lists of distinct trees and paired marks, on hand-made binary trees."""

import random
from dataclasses import replace
from itertools import product

import numpy as np
import pytest
from support.chart_twin import all_trees
from support.labelling_twin import chain_options, nodes_of
from support.paths import STORED
from support.sentences import ENGLISH

from fastrnn.chart._labels import Chains
from fastrnn.chart._nbest import ListLabeller
from fastrnn.chart._results import Results
from fastrnn.chart.model import Inventory
from fastrnn.chart.results import build_forest
from fastrnn.modelfile import read_model
from fastrnn.pipeline import Options, Pipeline
from fastrnn.text.request import Request, from_words
from fastrnn.tree import phrases_of, trees_of

CHAINS = [(), ("!A",), ("A",), ("B",), ("B", "A"), ("C",)]
INVENTORY = Inventory(["T"], CHAINS)


def labelled(request, trees, scores, chain_scores, wanted=1, paired=False):
    """One sentence's forest, from binary trees that are lists of spans in preorder."""
    results = Results(request.tokens, request.tokens.bounds, request.required(), paired)
    results.tags[:] = 0
    labeller = ListLabeller(Chains(INVENTORY), results, False, wanted)
    tag_scores = np.zeros((len(results.tags), 1), "f")
    arrays = np.array(scores, "f"), np.array(chain_scores, "f"), tag_scores
    labeller.add_segment(0, nodes_of(trees), *arrays)
    return build_forest(request, results, [*INVENTORY.names, "TOP"], lists=True)[0]


def spelled(tree, chains):
    return tuple((x, *span) for span, c in zip(tree, chains, strict=True) for x in CHAINS[c])


@pytest.mark.parametrize("seed", range(6))
def test_a_list_has_the_best_labellings_of_all_its_trees(isa, seed):
    rng, span = np.random.default_rng(seed), (1, 3)
    trees = [tree for tree in all_trees(0, 4) if span in tree]
    scores = -np.sort(rng.random(len(trees)))
    chain_scores = rng.normal([1, 1, 0, 0, 0, 0], 2, (len(trees), 7, 6))
    expected = {}
    for tree, score, rows in zip(trees, scores, chain_scores, strict=True):
        options = [
            chain_options(x, 2, s == (0, 4), s == span) for s, x in zip(tree, rows, strict=True)
        ]
        for choice in product(*(x.items() for x in options)):
            phrases = spelled(tree, [chain for chain, _ in choice])
            total = score + sum(min(x, -1e-3) if x < 0 else 0 for _, x in choice)
            expected[phrases] = max(total, expected.get(phrases, -np.inf))
    request = Request(from_words([list("abcd")]), spans=[[span]])
    forest = labelled(request, trees, scores, chain_scores.reshape(-1, 6), wanted=12)
    found = [tuple(phrases_of(tree)[1:]) for tree in trees_of(forest)]
    best = sorted(expected.values(), reverse=True)[:12]
    assert len(set(found)) == 12
    assert forest.scores == pytest.approx(best, abs=1e-3)
    assert forest.scores == pytest.approx([expected[phrases] for phrases in found], abs=1e-3)


def binary_over(spans, start, end):
    """A binary tree that has all these spans."""
    if end - start == 1:
        return [(start, end)]
    split = max([b for a, b in spans if a == start and b < end], default=start + 1)
    return [(start, end), *binary_over(spans, start, split), *binary_over(spans, split, end)]


def mended(words, phrases, required=()):
    """`phrases` maps spans to labels."""
    tree = binary_over(phrases, 0, len(words))
    chains = [CHAINS.index(tuple(phrases.get(span, ""))) for span in tree]
    request = Request(from_words([words]), spans=[list(required)])
    return trees_of(labelled(request, [tree], [0], 20 * np.eye(6)[chains], paired=True))[0]


def reread(marked):
    """The same, with phrases written as `<A words >`."""
    words, phrases, starts = [], {}, []
    for token in marked.split():
        if token[0] == "<":
            starts.append((len(words), token[1]))
        elif token == ">":
            start, label = starts.pop()
            phrases[start, len(words)] = label
        else:
            words.append(token)

    def write(node):
        inside = node.word or " ".join(map(write, node.children))
        return inside if node.word or node.label == "TOP" else f"<{node.label} {inside} >"

    return write(mended(words, phrases))


@pytest.mark.parametrize(
    ("given", "expected"),
    [
        ("<A Smith ( 2019 > ) says", "<A Smith ( 2019 ) > says"),
        ("<A Smith [ > 2019 ] says", "<A Smith > [ 2019 ] says"),
        ("Smith <B { 2019 > } says", "Smith <B { 2019 } > says"),
        ("Smith <B -LRB- 2019 > , 3 -RRB-", "Smith -LRB- <B 2019 > , 3 -RRB-"),
        ("Smith -LSB- 2019 <B -RSB- says >", "Smith -LSB- 2019 -RSB- <B says >"),
        ("a ( b <B c ) d >", "a <B ( b c ) d >"),
        ("<A a ( b > <B c ) d >", "<A a ( b c ) > <B d >"),
        ("<A <A a > ( > b )", "<A a > ( b )"),
        ("a <A ( > b )", "a ( b )"),
        ("<A a “ b > ” c", "<A a “ b ” > c"),
        ('" <A a " > c', '<A " a " > c'),
        ("<A `` a > b '' c", "`` <A a > b '' c"),
        ("<A a “ b > c ”", None),
        ("<A 1 ) a > <B ( b >", None),
        ("<A a ( b > :)", None),
        ("<A a [ b > )", None),
    ],
)
def test_phrases_that_cut_a_pair(given, expected):
    assert reread(given) == (expected or given)


def cut_pairs(words, phrases):
    pairs, stack = [], []
    for place, word in enumerate(words):
        if word == "(":
            stack.append(place)
        elif word == ")" and stack:
            pairs.append((stack.pop(), place))
    return {(i, j) for i, j in pairs for _, a, b in phrases if (a <= i < b) != (a <= j < b)}


def test_mending_leaves_a_tree_with_its_whole_and_its_required_phrases():
    rng = random.Random(0)
    for _ in range(1500):
        words = rng.choices('aa(())"', k=rng.randint(2, 8))
        spans = [span for span in rng.choice(all_trees(0, len(words))) if rng.random() < 0.6]
        phrases = {span: rng.choice("ABC") for span in spans}
        required = [span for span in spans if rng.random() < 0.1]
        found = phrases_of(mended(words, phrases, required))
        assert not any(a < c < b < d for _, a, b in found for _, c, d in found)
        assert found == sorted(found, key=lambda phrase: (phrase[1], -phrase[2]))
        assert cut_pairs(words, found) <= cut_pairs(words, [("", *span) for span in required])
        for span, label in phrases.items():
            untouched = '"' not in words and not cut_pairs(words, [(label, *span)])
            assert (label, *span) in found or not (untouched or span in required)


@pytest.mark.parametrize(
    "options", [{}, {"beam": 4}, {"nudge": True}, {"exact": True}, {"reranker": True}]
)
def test_no_search_cuts_a_pair(options):
    file = read_model("en" if "reranker" in options else STORED / "chart-1.safetensors")
    text = ["Smith (2019) saw (the cat (a) sat) on it.", "the (cat sat) on (the) mat"]
    text += [] if options else ["the cat ( " + "the dog sat . " * 120 + ") sat"]
    request, cut = Request(ENGLISH.tokenize_strings(text)), []
    for paired in (False, True):
        model = replace(file, settings=file.settings | {"paired_marks": paired})
        pipeline = Pipeline(model, Options(**options))
        trees = trees_of(pipeline.parse(request)) + trees_of(pipeline.parse_nbest(request, 20))
        cut.append(any(cut_pairs(tree.leaves(), phrases_of(tree)) for tree in trees))
    assert cut == [True, False]
