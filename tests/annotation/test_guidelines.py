"""Decoding within the guidelines. UD's own validator judges what random weights produce."""

from itertools import combinations, product

import numpy as np
import pytest
from support.dependency_trees import is_tree, validation_errors
from support.random_layers import random_model

from fastrnn import Tree
from fastrnn.annotation._labeller import Labeller, Rules
from fastrnn.annotation._linked import LinkedTrees
from fastrnn.annotation.annotator import Annotator
from fastrnn.annotation.guidelines import (
    NOMINAL_TAGS,
    RELATIONS,
    TAGS,
    dependent_bits,
    roles_of,
)
from fastrnn.annotation.morphology import MorphologyLayer
from fastrnn.encoders.interface import TokenStates
from fastrnn.io.documents import ParsedBatch
from fastrnn.io.writers.conllu import ConlluWriter
from fastrnn.tree import forest_of

NAMES, UNITS = ["TOP", "NN", "IN", ".", "XX"], 32
ENGLISH = [*(name for name in RELATIONS if name != "clf"), "nsubj:outer", "nsubj:pass", "obl:agent"]
VOCABULARIES = {
    "relations": ENGLISH,
    "universal_tags": TAGS,
    "analyses": [
        *(f"{tag} _" for tag in TAGS if tag != "AUX"),
        *("AUX VerbForm=Inf be", "AUX VerbForm=Fin can", "X _ _", "NOUN Typo=Yes"),
        *("ADJ ExtPos=ADP", "ADP ExtPos=ADV", "NOUN ExtPos=PROPN", "PRON Typo=Yes"),
    ],
    "copulas": ["be"],
    "lemmas": ["00000000000001 l:1:"],
    "tag_pairs": ["NN NOUN", "NN PRON", ". PUNCT"],
}


def annotated(seed, lengths, **settings):
    """Flat trees with random tags, annotated from random states."""
    rng = np.random.default_rng(seed)
    model = random_model(NAMES, UNITS, VOCABULARIES, seed, dependency_width=16, **settings)
    tags = (rng.choice(NAMES[1:], length, p=[0.2, 0.3, 0.25, 0.25]) for length in lengths)
    forest = forest_of(Tree.from_string(f"(TOP {''.join(f'({t} w)' for t in x)})") for x in tags)
    states = TokenStates(rng.integers(1, 256, (sum(lengths), UNITS), np.uint8), 0.02, UNITS)
    annotate = Annotator(model, NAMES, functions=False, dependencies=True)
    return annotate(forest, states, forest.token_bounds)


def errors_in(forest):
    writer, bounds = ConlluWriter(), np.array([0, len(forest)], np.int32)
    rendered = writer.render(ParsedBatch(ids=["a"], forest=forest, bounds=bounds))
    return validation_errors(b"".join(writer.place(rendered)).decode())


@pytest.mark.parametrize("seed", range(6))
def test_the_validator_accepts_whatever_the_weights_give(seed):
    assert errors_in(annotated(seed, [*range(1, 20)] * 4, guidelines=True)) == []


def test_the_validator_rejects_the_same_layer_without_guidelines():
    assert len(errors_in(annotated(0, [10] * 10))) > 10


def test_a_sentence_in_pieces_is_valid_too():
    assert errors_in(annotated(0, [401], guidelines=True)) == []


@pytest.mark.parametrize("seed", range(3))
def test_punctuation_crosses_no_arc_and_tags_agree_with_the_parsers(seed):
    forest = annotated(seed, [*range(2, 16)] * 4, guidelines=True)
    for tree in (forest.take([number]) for number in range(len(forest))):
        assert is_tree([None if head < 0 else head for head in tree.heads.tolist()])
        arcs = sorted((*sorted((word, head)), word) for word, head in enumerate(tree.heads))
        for (a, b, one), (c, d, other) in combinations(arcs, 2):
            relations = {tree.names[tree.relations[word]] for word in (one, other)}
            assert not (a < c < b < d and "punct" in relations)
    tags = np.array(forest.names)[np.stack([forest.tags, forest.universal_tags])]
    assert set(tags[1, tags[0] == "NN"]) <= {"NOUN", "PRON"}
    assert set(tags[1, tags[0] == "."]) == {"PUNCT"}


def labelled(heads, *wishes):
    """The labels of some words. Each wish gives the scores of some relations and tags."""
    layer = MorphologyLayer(random_model(NAMES, UNITS, VOCABULARIES), guidelines=True)
    tables = roles_of(ENGLISH), dependent_bits(ENGLISH), layer.permitted_tags
    rules = Rules(*tables, np.isin(TAGS, NOMINAL_TAGS), ENGLISH.index("root"))
    forest = forest_of([Tree.from_string(f"(TOP {'(NN w)' * len(heads)})")])
    linked = LinkedTrees(forest, 0, 1, np.zeros(len(forest.names), np.int32), 1)
    scores = [
        np.array([[wish.get(name, 0) for name in names] for wish in wishes], np.float32)
        for names in (ENGLISH, TAGS)
    ]
    relations, tags = (x.argmax(axis=1).astype(np.int32) for x in scores)
    marks = tags == TAGS.index("PUNCT")
    Labeller(rules, linked, np.array(heads, np.int32), marks, *scores).label(relations, tags)
    return [
        f"{ENGLISH[relation]}/{TAGS[tag]}" for relation, tag in zip(relations, tags, strict=True)
    ]


ROOT = {"root": 9, "VERB": 9}


def test_a_relation_and_a_tag_are_the_best_pair_that_the_rules_permit():
    rng = np.random.default_rng(0)
    permitted = [("det", "DET"), ("aux", "AUX"), *product(["amod"], ["DET", "AUX", "NOUN"])]
    for _ in range(8):
        wish = {name: rng.uniform(10, 11) for name in ("det", "aux", "amod", "DET", "AUX", "NOUN")}
        best = max(permitted, key=lambda pair: wish[pair[0]] + wish[pair[1]])
        assert labelled([1, 1], wish, ROOT)[0] == "/".join(best)


def test_of_two_subjects_the_one_that_loses_less_gives_way():
    sure, unsure = {"nsubj": 9, "obj": 1, "NOUN": 9}, {"nsubj": 9, "nsubj:outer": 8, "NOUN": 9}
    assert labelled([2, 2, 2], unsure, sure, ROOT)[:2] == ["nsubj:outer/NOUN", "nsubj/NOUN"]
    assert labelled([2, 2, 2], sure, unsure, ROOT)[:2] == ["nsubj/NOUN", "nsubj:outer/NOUN"]


def test_a_fixed_expression_is_judged_as_a_whole():
    such, noun = {"case": 9, "amod": 8, "ADJ": 9}, {"obl": 9, "NOUN": 9}
    assert labelled([0, 3, 1, 0], ROOT, such, {"fixed": 9, "ADP": 9}, noun)[1] == "case/ADJ"
