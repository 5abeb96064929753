"""Joint decoding against brute force, and the costs that it learns from a treebank."""

from itertools import product

import numpy as np
import pytest
from support.chart_twin import all_trees
from support.labelling_twin import agreement_cost, chain_options, nodes_of

import fastrnn
from fastrnn import Tree
from fastrnn.chart._agreement import AgreementCosts
from fastrnn.chart._labels import Chains, Labeller
from fastrnn.chart._nbest import ListLabeller
from fastrnn.chart._results import Results
from fastrnn.chart.model import ChartModel, Inventory
from fastrnn.chart.results import build_forest
from fastrnn.text.request import Request, from_words
from fastrnn.training.chart.agreement import inherit_costs, learn_costs
from fastrnn.tree import forest_of, make_tree, trees_of

CHAINS = [(), ("A",), ("B",), ("B", "A")]
INVENTORY = Inventory(["T", "U"], CHAINS)
WORDS = list("abc")


def random_case(seed):
    rng = np.random.default_rng(seed)
    tensors = {
        "agreement.children": rng.exponential(2, (3, 4, 4)) * (rng.random((3, 4, 4)) < 0.4),
        "agreement.heads": rng.random((3, 4)) < 0.6,
        "agreement.headless": rng.exponential(2, 3),
    }
    spans = all_trees(0, 3)[seed % 2]
    return (
        tensors,
        spans,
        rng.normal(0, 2, (5, 4)).astype("f"),
        rng.normal(0, 2, (3, 2)).astype("f"),
    )


def decoded(tensors, spans, chain_scores, tag_scores, hints=None, wanted=None):
    children, heads, headless = tensors.values()
    costs = AgreementCosts(
        INVENTORY, children.astype("f"), heads.astype("u1"), headless.astype("f")
    )
    request, chains = Request(from_words([WORDS])), Chains(INVENTORY, costs)
    results = Results(request.tokens, request.tokens.bounds, None, False)
    results.tags[:] = tag_scores.argmax(axis=1)
    labeller = (
        ListLabeller(chains, results, False, wanted) if wanted else Labeller(chains, results, False)
    )
    arrays = np.zeros(1, "f"), chain_scores.copy(), tag_scores.copy(), hints
    labeller.add_segment(0, nodes_of([spans]), *arrays)
    return trees_of(build_forest(request, results, [*INVENTORY.names, "TOP"], lists=True)[0])


def every_labelling(tensors, spans, chain_scores, tag_scores, tag_choices):
    """The score of each tree."""
    options = [chain_options(row, 1).items() for row in chain_scores]
    behind, scores = (tag_scores - tag_scores.max(axis=1, keepdims=True)) / 2, {}
    for choice, tags in product(product(*options), tag_choices):
        phrases = [(x, *s) for s, (c, _) in zip(spans, choice, strict=True) for x in CHAINS[c]]
        tree = make_tree(WORDS, [INVENTORY.tags[t] for t in tags], [("TOP", 0, 3), *phrases])
        score = sum(x for _, x in choice) + behind[range(3), tags].sum()
        scores[str(tree)] = score, tree, choice
    return scores


def cost_of(tree, tensors):
    return agreement_cost(tree, INVENTORY, tensors)


def best_of(scores, tensors):
    """The costs are not negative, so the search can stop at the first that cannot win."""
    best = -np.inf, None
    for score, tree, _ in sorted(scores.values(), key=lambda row: -row[0]):
        if score <= best[0]:
            break
        best = max(best, (score - cost_of(tree, tensors), str(tree)), key=lambda row: row[0])
    return best


@pytest.mark.parametrize("seed", range(6))
def test_the_best_labelling_is_that_of_brute_force(seed):
    tensors, *case = random_case(seed)
    score, expected = best_of(
        every_labelling(tensors, *case, list(product((0, 1), repeat=3))), tensors
    )
    (found,) = decoded(tensors, *case)
    assert (str(found), found.score) == (expected, pytest.approx(score, abs=1e-3))


@pytest.mark.parametrize("seed", range(6))
def test_given_tags_stay_and_the_labels_give_way(seed):
    tensors, *case = random_case(seed)
    given = np.array([1, 0, 1], np.int32)
    _, expected = best_of(every_labelling(tensors, *case, [tuple(given)]), tensors)
    assert str(decoded(tensors, *case, hints=given)[0]) == expected


@pytest.mark.parametrize("seed", range(20))
def test_a_list_starts_with_the_best_labelling_and_falls(seed):
    case = random_case(seed)
    (best,), listed = decoded(*case), decoded(*case, wanted=10)
    assert (listed[0], listed[0].score) == (best, best.score) and len(set(listed)) == 10
    assert (np.diff([tree.score for tree in listed]) <= 0).all()


USUAL = "(TOP (S (NP (DT the) (NN owl)) (VP (VBD saw) (NP (NNS mice)))))"
INTRANSITIVE = "(TOP (S (NP (NNS mice)) (VP (VBD ran))))"
GAPPED = "(TOP (S (NP (NNS mice)) (VP (NP (NNS seeds)))))"
NOUN_AS_VERB = "(TOP (S (NP (NNS mice)) (VP (NNS runs) (NP (NNS seeds)))))"


def treebank(**counts):
    return forest_of(
        Tree.from_string(globals()[name]) for name, n in counts.items() for _ in range(n)
    )


def test_only_what_a_treebank_almost_never_has_is_costly():
    inventory = Inventory(["DT", "NN", "NNS", "VBD"], [(), ("NP",), ("S",), ("VP",)])
    costs = learn_costs(treebank(USUAL=600, INTRANSITIVE=300, GAPPED=1), inventory)
    usual, intransitive, gapped, noun = (
        agreement_cost(Tree.from_string(text), inventory, costs)
        for text in (
            USUAL,
            INTRANSITIVE,
            GAPPED.replace("seeds))", "seeds)) (NP (NN x))"),
            NOUN_AS_VERB,
        )
    )
    assert usual == intransitive == 0 and 1 < gapped < 10 and noun > 1
    heads = costs["agreement.heads"][inventory.labels.index("VP")]
    assert [inventory.names[name] for name in np.flatnonzero(heads)] == ["VBD"]


def test_fine_tuning_keeps_the_costs_but_those_that_the_new_trees_contradict():
    small = {"layers": 1, "lstm_width": 4, "width": 4, "word_width": 4, "buckets": 0}
    trees = trees_of(treebank(USUAL=600, INTRANSITIVE=300))
    parser = fastrnn.train(trees, dev=trees[:1], passes=1, threads=1, settings=small)
    old = ChartModel(parser._pipeline.model)
    inventory = Inventory(["A", *old.inventory.tags], [(), ("ADVP",), *old.inventory.chains[1:]])
    noun = Tree.from_string(NOUN_AS_VERB)
    before = agreement_cost(noun, old.inventory, old.tensors)
    kept = inherit_costs(old, treebank(USUAL=5), inventory)
    assert agreement_cost(noun, inventory, kept) == before > 1
    assert (
        agreement_cost(noun, inventory, inherit_costs(old, treebank(NOUN_AS_VERB=5), inventory))
        == 0
    )
