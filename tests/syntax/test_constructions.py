"""Each named construction is found in the trees that have it, and in no other."""

import re

import pytest
from support.paths import ROOT

from fastrnn import Tree
from fastrnn.languages.english.constructions import CONSTRUCTIONS

IT, WE, TEA = "(NP (PRP It))", "(NP (PRP we))", "(NP (NN tea))"
LEFT = f"(S {WE} (VP (VBD left)))"
RANG = "(SBAR (WHNP (WDT that)) (S (VP (VBD rang))))"
# Each tree, and the constructions in it other than base noun phrases.
TREES = {
    "(S (NP (NNS Figs)) (VP (VBP have) (VP (VBN been) (VP (VBN eaten)"
    " (PP (IN by) (NP (NNS wasps)))))))": "passive passive-agent perfect",
    f"(SQ (VBD Was) {IT} (VP (VBN washed) (PRT (RP up))))": "passive phrasal-verb yes-no-question",
    f"(S {WE} (VP (VBP ’re) (VP (VBN paid) (ADVP (RB weekly)))))": "passive",
    f"(S {IT} (VP (VBZ 's) (VP (VBN made) (ADVP (RB here)))))": "passive",
    f"(S {IT} (VP (VBZ 's) (VP (VBN made) {TEA})))": "perfect",
    f"(S {IT} (VP (VBZ 's) (VP (VBN gone))))": "perfect",
    f"(S {IT} (VP (VBZ is) (VP (VBG getting) (S (VP (VBN fixed))))))": "passive progressive",
    f"(S {IT} (VP (VBD was) (VP (VP (VBN cut)) (CC and) (VP (VBN dried)))))": "passive",
    f"(S {WE} (VP (VBD were) (VP (VBN shocked))))": "",
    f"(S {WE} (VP (VBD were) (VP (VBN shocked) (PP (IN by) {IT}))))": "passive passive-agent",
    f"(SINV (VP (VBN Enclosed)) (VP (VBZ is)) {TEA})": "passive",
    f"(SQ (VBP Have) {WE} (VP (VBN seen) {IT}))": "perfect yes-no-question",
    f"(S {WE} (VP (MD must) (VP (VB try) (S (VP (TO to) (VP (VB go)))))))": "modal to-infinitive",
    f"(S (INTJ (UH Please)) (VP (VB give) (NP (PRP us)) {TEA}))": "imperative double-object",
    f"(S {IT} (VP (VBD was) (NP (NNP Ada)) (SBAR (WHNP (WP who)) (S (VP (VBD rang))))))": (
        "it-cleft"
    ),
    f"(S {IT} (VP (VBD was) (NP (NP (DT the) (NN bell)) {RANG})))": "it-cleft relative-clause",
    f"(S {IT} (VP (VBD was) (NP (NP (DT a) (NN bell)) {RANG})))": "relative-clause",
    f"(S {IT} (VP (VBD was) (NP (NP (DT the) (JJS best) (NN bell)) {RANG})))": "relative-clause",
    f"(S {IT} (VP (VBD was) (PP (IN in) (NP (NNP May))) (SBAR (IN that) {LEFT})))": (
        "it-cleft complement-clause"
    ),
    f"(S {IT} (VP (VBZ is) (ADJP (JJ sad)) (SBAR (IN that) {LEFT})))": (
        "extraposition complement-clause"
    ),
    f"(S (SBAR (WHNP (WP What)) (S (VP (VBZ helps)))) (VP (VBZ is) {TEA}))": (
        "wh-cleft relative-clause"
    ),
    f"(S {WE} (VP (VBP know) (SBAR (WHNP (WP what)) {LEFT})))": "complement-clause",
    f"(S {WE} (VP (VBD asked) (SBAR (IN if) {LEFT})))": "complement-clause",
    f"(S (SBAR (IN If) {LEFT}) {IT} (VP (VBD rang)))": "conditional adverbial-clause",
    f"(S {IT} (VP (VBD rang) (SBAR (WHADVP (WRB when)) {LEFT})))": "adverbial-clause",
    f"(S (NP (EX There)) (VP (VBZ is) (NP {TEA} (VP (VBG brewing)))))": (
        "existential reduced-relative"
    ),
    f"(NP {TEA} (SBAR {LEFT}))": "relative-clause",
    f"(NP {TEA} (SBAR (S (VP (TO to) (VP (VB drink))))))": "to-infinitive",
    "(SBARQ (WHNP (WP Who)) (SQ (VP (VBD rang))))": "wh-question",
}


@pytest.mark.parametrize("name", [x for x in CONSTRUCTIONS if x != "base-noun-phrase"])
def test_a_construction(name):
    found = [x for x in TREES for _ in Tree.from_string(f"(TOP {x})").find(CONSTRUCTIONS[name])]
    assert found and found == [tree for tree, names in TREES.items() if name in names.split()]


def test_base_noun_phrases():
    tree = Tree.from_string(f"(NP {TEA} (SBAR {LEFT}))")
    assert [node.text for node in tree.find(CONSTRUCTIONS["base-noun-phrase"])] == ["tea", "we"]


def test_the_manual_prints_each_pattern():
    page = (ROOT / "docs" / "search.md").read_text("utf-8").split("## Named constructions")[1]
    assert dict(re.findall(r"^# (.*)\n(.*)", page, re.M)) == CONSTRUCTIONS
