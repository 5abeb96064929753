"""How the recipe stores labels, shares them among sources, and keeps dev and test out."""

import numpy as np
import pytest

from fastrnn import Tree


def test_trees_come_back_from_stored_records(script, sample, tmp_path):
    records = script("records")
    lines = [str(tree) for tree in sample] + ["(TOP (S-NOM-SBJ (VP (VBG Running))))"]
    forest = records.forest_of(lines)
    labels = {node.label for tree in sample for node in tree.subtrees()}
    spans = records.binary_spans(forest)
    chains, functions = map(set, zip(*map(records.spelled, spans.chains), strict=True))
    names = records.Names(sorted(labels), sorted(chains), sorted(functions), [], [])
    numbers = np.arange(len(lines)) * 70001
    records.write_labels(tmp_path / "part", numbers, records.of_phrases(forest, names))
    found_numbers, found = records.read_labels(tmp_path / "part")
    assert found_numbers.tolist() == numbers.tolist()
    for line, own in zip(lines, records.sentences_of(found), strict=True):
        assert records.brackets(Tree.from_string(line).leaves(), own, names) == line


@pytest.mark.parametrize(("total", "share"), [(15, 5), (50, 20), (90, 50), (500, 100)])
def test_small_sources_give_all_and_the_rest_share_evenly(script, total, share):
    assert script("choose").even_share([100, 10, 30], total) == share


def test_case_and_punctuation_do_not_hide_a_held_out_sentence(script, tmp_path):
    texts = script("texts")
    (tmp_path / "held-out.txt").write_text(texts.signature(["It", "is", "n't", "-LRB-", "so"]))
    texts.check_not_held_out([["It", "is", "so"]], tmp_path, "part")
    with pytest.raises(ValueError, match=r"part: .* is in a dev or test set"):
        texts.check_not_held_out([["IT", "ISN'T", "(", "SO", ")"]], tmp_path, "part")


@pytest.mark.parametrize(
    ("heads", "wanted"), [([2, 0, 2], True), ([0, 0], False), ([0, 3, 2], False), ([2, 1], False)]
)
def test_only_heads_that_make_a_tree_are_exported(script, heads, wanted):
    assert script("export").is_tree(heads) == wanted
