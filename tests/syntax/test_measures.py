import random
from dataclasses import replace
from statistics import mean

import numpy as np
import pytest

from fastrnn import InputError, Tree, complexity
from fastrnn.syntax.clauses import clauses, t_units
from fastrnn.syntax.measures import Measures
from fastrnn.tree import forest_of, trees_of

RELATIVE = (
    "(TOP (S (NP (NP (NNS Bees) (CC and) (NNS wasps)) (SBAR (WHNP (WDT that))"
    " (S (VP (VBP sting)))))"
    " (VP (VBP fly)) (. .)))"
)
RAN, HID = "(S (NP (PRP I)) (VP (VBD ran)))", "(S (NP (PRP he)) (VP (VBD hid)))"
COORDINATED = f"(TOP (S {RAN} (CC and) {HID}))"
KNEW = f"(S (NP (PRP we)) (VP (VBD knew) (SBAR {HID})))"
TWO_SENTENCES = f"(TOP {RAN[:-1]} (. .)) {HID[:-1]} (. .)))"


def measured(tree, *groups):
    return complexity(Tree.from_string(tree), groups or "l2sca")


@pytest.mark.parametrize(
    ("tree", "counts"),
    [
        (RELATIVE, [6, 1, 2, 2, 1, 1, 1, 1, 1]),
        (COORDINATED, [5, 1, 2, 2, 2, 0, 0, 0, 0]),
        (f"(TOP (S {RAN} (CC and) {KNEW}))", [7, 1, 3, 3, 2, 1, 1, 0, 1]),
        (f"(TOP (S (SBAR (IN If) {RAN}) {RAN} (CC and) {HID}))", [8, 1, 3, 3, 2, 1, 1, 0, 0]),
        (f"(TOP {RAN} {HID})", [4, 1, 2, 2, 2, 0, 0, 0, 0]),
        (TWO_SENTENCES, [4, 2, 2, 2, 2, 0, 0, 0, 0]),
        ("(TOP (S (VP (VB Wait))))", [1, 1, 1, 1, 1, 0, 0, 0, 0]),
        ("(TOP (S (INTJ (UH Please)) (VP (VB wait))))", [2, 1, 1, 1, 1, 0, 0, 0, 0]),
        ("(TOP (S (VP (VP (VB Sit)) (CC and) (VP (VB eat)))))", [3, 1, 1, 1, 1, 0, 0, 1, 0]),
        (f"(TOP (S (S (VP (VB Run))) (CC or) {HID}))", [4, 1, 2, 2, 2, 0, 0, 0, 0]),
        ("(TOP (S (VP (VB Let) (S (NP (PRP us)) (VP (VB go))))))", [3, 1, 2, 1, 1, 0, 0, 0, 0]),
        ("(TOP (SQ (VBZ Is) (NP (PRP it)) (ADJP (JJ ice-cold))))", [3, 1, 1, 1, 1, 0, 0, 0, 0]),
        ("(TOP (FRAG (RB Not) (RB yet)))", [2, 1, 0, 1, 1, 0, 0, 0, 0]),
        ("(TOP (FRAG (SYM ***) (. .)))", [0] * 9),
        ("(TOP)", [0] * 9),
    ],
)
def test_the_nine_counts(tree, counts):
    assert list(measured(tree).values())[:9] == counts
    forest = forest_of([Tree.from_string(tree)])
    assert [len(clauses(forest)), len(t_units(forest))] == counts[3:5]


@pytest.mark.parametrize(
    ("tagged", "words"),
    [
        ("NN/state HYPH/- IN/of HYPH/- DT/the HYPH/- NN/art NN/phone", 2),
        ("AFX/pre HYPH/- CC/and AFX/post HYPH/- NN/war", 3),
        ("NN/tea :/- NN/cake", 2),
        ("NN/😂 UH/:D UH/xD NN/<3 NN/% CC/& -LRB-/-LSB- UH/:-RRB-", 0),
        ("VBP/do RB/n't CD/3.5 NNP/DVD POS/'s NN/café", 6),
    ],
)
def test_what_a_word_is(tagged, words):
    tokens = " ".join("({} {})".format(*token.split("/")) for token in tagged.split())
    assert measured(f"(NP {tokens})")["W"] == words


def test_in_text_the_spacing_shows_which_hyphens_are_within_a_word():
    forest = forest_of([Tree.from_string("(TOP (NP (NN a) (: -) (NN b) (HYPH -) (NN c)))")])
    starts = np.array([0, 1, 2, 4, 6], np.int32)
    forest = replace(forest, text="a-b - c", offsets=np.stack([starts, starts + 1], axis=1))
    spans = Measures(["l2sca"], {}, "english").count(forest, with_spans=True).spans["W"]
    assert (spans.starts.tolist(), spans.ends.tolist()) == ([0, 4], [3, 5])


def test_indices_are_ratios_of_a_whole_texts_counts():
    measures = complexity(map(Tree.from_string, [RELATIVE, COORDINATED]))
    assert " ".join(measures) == (
        "W S VP C T DC CT CP CN MLS MLT MLC C/S VP/T C/T DC/C DC/T T/S CT/T CP/T CP/C CN/T CN/C"
    )
    assert (measures["MLT"], measures["DC/C"], measures["T/S"]) == (11 / 3, 0.25, 1.5)
    assert set(complexity([], "all").values()) == {0}


def test_traces_function_tags_and_the_root_make_no_difference():
    annotated = RELATIVE.replace("(S (VP", "(S (NP-SBJ (-NONE- *T*-1)) (VP")
    annotated = annotated.replace("(NP (NP", "(NP-SBJ (NP").replace("WHNP", "WHNP-1")
    assert measured(annotated[5:-1], "all") == measured(RELATIVE, "all")


@pytest.mark.parametrize("wrapper", ["{}", "(ROOT {})", "( {})"])
def test_clauses_and_t_units_are_places_in_the_tree_as_it_was_given(wrapper):
    empty = "(SBAR (-NONE- 0) (S (-NONE- *T*-1)))"
    text = f"(S {empty} (S-TPC-1 (NP-SBJ (PRP I)) (VP (VBD ran))) (CC and) {KNEW})"
    tree = Tree.from_string(wrapper.format(text))
    phrases = [node for node in tree.subtrees() if node.word is None]

    def texts(places):
        assert all(phrases[phrase].start == start for phrase, start in places)
        return [phrases[phrase].text for phrase, _ in places]

    assert texts(clauses(forest_of([tree]))) == ["I ran", "we knew he hid", "he hid"]
    assert texts(t_units(forest_of([tree]))) == ["I ran", "we knew he hid"]


def test_depth_of_a_worked_example():
    tree = (
        "(TOP (S (NP (DT The) (JJ old) (NN cook)) (, ,)"
        " (VP (VBD was) (PP (IN in) (NP (DT the) (NN yard)))) (. .)))"
    )
    assert measured(tree, "depth") == {
        "height": 7,
        "yngve": pytest.approx((3 + 2 + 1 + 1 + 1 + 1 + 0) / 7),
        "frazier": pytest.approx((2.5 + 0 + 0 + 1 + 1 + 1 + 0) / 7),
        "words_before_verb": 3,
    }


def test_the_main_verb_is_not_that_of_a_clause_before_it():
    subject = "(S (VP (TO To) (VP (VB wait))))"
    trees = [f"(S (SBAR (IN If) {RAN}) {subject} (VP (VBZ helps)))", RAN, "(NP (NN Tea))"]
    assert complexity(map(Tree.from_string, trees), "depth")["words_before_verb"] == (5 + 1) / 2


def test_sentences_side_by_side_measure_as_they_do_apart():
    apart = complexity([Tree.from_string(f"{x[:-1]} (. .))") for x in (RAN, HID)], "all")
    assert measured(TWO_SENTENCES, "all") == apart


def random_tree(rng, depth):
    if depth == 0 or rng.random() < 0.3:
        return rng.choice(["(NN a)", "(VBD b)", "(, ,)"])
    children = " ".join(random_tree(rng, depth - 1) for _ in range(rng.randint(1, 3)))
    return f"({rng.choice(['S', 'SBAR', 'NP', 'VP'])} {children})"


def word_scores(node, siblings=0, leftmost=0):
    """Yngve's and Frazier's score of each word, by walking down the tree."""
    if node.word is not None:
        return [(siblings, leftmost)]
    own = 0 if node.parent is None else 1.5 if node.label[0] == "S" else 1
    children = [child for child in node.children if set(child.leaves()) != {","}]
    return [
        scores
        for at, child in enumerate(children)
        for scores in word_scores(
            child, siblings + len(children) - 1 - at, (leftmost + own) * (at == 0)
        )
    ]


def test_depth_and_phrases_equal_plain_twins():
    rng = random.Random(0)
    for _ in range(30):
        trees = [Tree.from_string(f"(TOP {random_tree(rng, 4)})") for _ in range(6)]
        found = complexity(trees, ["depth", "phrases"])
        trees = [tree for tree in trees if set(tree.leaves()) != {","}]
        scores = [word_scores(tree) for tree in trees]
        lengths = [len(x.leaves()) - x.leaves().count(",") for t in trees for x in t.find("NP")]
        expected = {
            "height": mean(tree.height() for tree in trees),
            "yngve": mean(mean(x for x, _ in words) for words in scores),
            "frazier": mean(mean(x for _, x in words) for words in scores),
            "NP_rate": 1000 * len(lengths) / sum(map(len, scores)),
            "NP_length": mean(lengths or [0]),
        }
        assert {name: found[name] for name in expected} == pytest.approx(expected)


def test_dependency_distance_and_rates():
    forest = forest_of(
        map(Tree.from_string, ["(S (NN Tea) (, ,) (VBD was) (VBN made))", "(UH Oh)"])
    )
    names = [*forest.names, "nsubj:pass", "punct", "aux:pass", "root"]
    relations = np.array([0, 1, 2, 3, 3], np.int32) + len(forest.names)
    heads = np.array([3, 3, 3, -1, -1], np.int32)
    trees = trees_of(replace(forest, names=names, heads=heads, relations=relations))
    found = complexity(trees, "dependencies")
    assert {name: value for name, value in found.items() if value} == {
        "dependency_distance": 1.5,
        "nsubj_rate": 250,
        "aux_rate": 250,
    }
    assert found.items() < complexity(trees, "all").items()


def test_what_cannot_be_measured_is_refused():
    tree = Tree.from_string(RELATIVE)
    assert "dependency_distance" not in complexity(tree, "all")
    with pytest.raises(InputError, match="these trees have none"):
        complexity(tree, "dependencies")
    with pytest.raises(InputError, match="no measures 'deep'; choose from l2sca, depth"):
        complexity(tree, ["deep"])
    with pytest.raises(InputError, match="named 'MLT', which is a column's name"):
        complexity(tree, patterns={"MLT": "NP"})
