"""Each pattern of the manual's cookbook finds its construction, and no other."""

import re

import pytest
from support.paths import ROOT

from fastrnn import Tree

PAGE = (ROOT / "docs" / "search.md").read_text("utf-8")
RECIPES = dict(re.findall(r"^# (.*)\n(.*)", PAGE.split("## Cookbook")[1].split("```")[1], re.M))
TREES = [
    "(S (NP (NNS Figs)) (VP (VBP have) (VP (VBN been) (VP (VBN eaten)"
    " (PP (IN by) (NP (NNS wasps)))))))",
    "(SQ (VBD Was) (NP (PRP it)) (VP (VBN washed) (PRT (RP up))))",
    "(S (NP (PRP It)) (VP (VBD was) (NP (NNP Ada)) (SBAR (WHNP (WP who)) (S (VP (VBD rang))))))",
    "(S (SBAR (WHNP (WP What)) (S (VP (VBZ helps)))) (VP (VBZ is) (ADJP (JJ cheap))))",
    "(S (NP (EX There)) (VP (VBZ is) (NP (NP (NN tea)) (VP (VBG brewing)))))",
    "(SBARQ (WHNP (WP Who)) (SQ (VP (VBD gave) (NP (PRP us))"
    " (NP (NP (NNS maps)) (SBAR (S (NP (PRP we)) (VP (VBD lost))))))))",
    "(S (SBAR (IN If) (S (VP (VBN asked)))) (VP (VB nod)))",
]
FOUND = {
    "Passives": ["been eaten by wasps", "Was it washed up"],
    "Passives with an agent": ["eaten by wasps"],
    "Relative clauses": ["we lost"],
    "Reduced relative clauses": ["brewing"],
    "It-clefts": ["It was Ada who rang"],
    "Wh-clefts": ["What helps is cheap"],
    "Base noun phrases": ["Figs", "wasps", "it", "It", "Ada", "There", "tea", "us", "maps", "we"],
    "Wh-questions": ["Who gave us maps we lost"],
    "Yes-no questions": ["Was it washed up"],
    'Existential "there"': ["There is tea brewing"],
    "Two objects": ["gave us maps we lost"],
    "Phrasal verbs": ["washed up"],
    "Conditional clauses": ["If asked"],
    "Perfects": ["have been eaten by wasps"],
}


@pytest.mark.parametrize("name", RECIPES | FOUND)
def test_a_recipe(name):
    trees = map(Tree.from_string, TREES)
    assert [node.text for tree in trees for node in tree.find(RECIPES[name])] == FOUND[name]
