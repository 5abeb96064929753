"""The compiled JSON record, against plain Python."""

import json
import re
from dataclasses import replace

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from support.tree_strategies import trees

from fastrnn import InputError, Tree
from fastrnn.base.arrays import bounds_of
from fastrnn.base.escaping import printable
from fastrnn.forest.lemmas import apply_rule
from fastrnn.io.documents import ParsedBatch
from fastrnn.io.writers._json import Records
from fastrnn.io.writers.records import Number, json_lines
from fastrnn.tree import forest_of, trees_of

AWKWARD = st.text('a "\\(\t\x1b\x85\x9bé\u2028鯨🫖', min_size=1, max_size=4)
LISTS = st.lists(trees(words=AWKWARD) | st.just(Tree("TOP", [])), min_size=1, max_size=3)
RULES = ["l:1:y", "k:0:", '="']
FEATURES = {
    "_": {},
    "Number=Sing": {"Number": "Sing"},
    'Case=Acc,Dat|A"=b=c|Odd': {"Case": "Acc,Dat", 'A"': "b=c", "Odd": ""},
}


def annotated(given_trees):
    """The trees with random values in every optional column."""
    forest, rng = forest_of(given_trees), np.random.default_rng(0)
    names = [*forest.names, "-SBJ", "dep", *RULES, *FEATURES]
    tokens, phrases = len(forest.tags), len(forest.labels)

    def some_of(choices, count):
        return rng.choice([names.index(name) for name in choices], count).astype(np.int32)

    return replace(
        forest,
        names=names,
        bases=rng.integers(0, 2**40, len(forest)),
        scores=rng.normal(size=len(forest)) * 50,
        confidences=rng.random(phrases, np.float32) ** 8,
        functions=np.where(forest.ends % 2 * (forest.parents >= 0), some_of(["-SBJ"], phrases), -1),
        heads=rng.integers(-1, 1, tokens, np.int32),
        relations=some_of(["dep"], tokens),
        universal_tags=forest.tags,
        lemma_rules=some_of(RULES, tokens),
        features=some_of(FEATURES, tokens),
    )


def plain_record(tree, select):
    def span(node):
        found = {"label": node.label, "start": node.start, "end": node.end}
        if select:
            found |= {"start_char": node.start_char, "end_char": node.end_char, "text": node.text}
        return found | {"confidence": node.confidence}

    def is_shown(node):
        return node.category in select if select else node.word is None and node.parent is not None

    tags = [tag for _, tag in tree.pos()]
    return {
        "tokens": tree.leaves(),
        "tags": tags,
        "offsets": [[x.start_char, x.end_char] for x in tree.subtrees() if x.word],
        "tree": printable(str(tree)),
        "spans": [span(node) for node in tree.subtrees(is_shown)],
        "score": tree.score,
        "confidence": tree.confidence,
        "heads": [head for head, _ in tree.dependencies()],
        "relations": [relation for _, relation in tree.dependencies()],
        "universal_tags": tags,
        "lemmas": tree.lemmas(),
        "features": tree.features(),
    }


@given(LISTS, st.sampled_from([(), ("NP", "NN")]), AWKWARD | st.just(Number("1.50")))
def test_records_equal_their_twin(given_trees, select, name):
    forest = annotated(given_trees)
    batch = ParsedBatch(forest=forest, ids=[name], bounds=bounds_of([len(forest)]))
    lines = json_lines(batch, select).decode().splitlines()
    for number, (line, tree) in enumerate(zip(lines, trees_of(forest), strict=True)):
        place = {"id": 1.5 if isinstance(name, Number) else name, "sentence": number}
        assert list(json.loads(line).items()) == list((place | plain_record(tree, select)).items())
        assert line.isprintable() and tree.to_dict() == plain_record(tree, ())


def test_a_large_batch_gives_the_lines_of_its_trees():
    forest = annotated(
        [Tree.from_string("(TOP (S (NP (NN 梟\x1b)) (VB " + "é" * 300 + ")))")] * 400
    )
    batch = ParsedBatch(forest=forest, ids=["a"], bounds=bounds_of([len(forest)]))
    assert list(map(json.loads, json_lines(batch).splitlines())) == [
        {"id": "a", "sentence": at, **tree.to_dict()} for at, tree in enumerate(trees_of(forest))
    ]
    assert forest.brackets().decode() == "".join(f"{printable(str(x))}\n" for x in trees_of(forest))


def test_numbers_are_printed_as_repr_prints_them():
    rng = np.random.default_rng(0)
    large = rng.normal(size=5000) * 10.0 ** rng.integers(0, 8, 5000)
    singles = [
        large,
        rng.random(5000) ** 4,
        2.0 ** np.arange(-20, 22),
        np.arange(-99, 4096) / 2**18,
    ]
    numbers = [*np.concatenate(singles).astype(np.float32).tolist(), 0.1, -2.2250738585072014e-308]
    forest = forest_of([Tree("TOP", [])] * (len(numbers) + 1))
    lines = Records(replace(forest, scores=np.array([*numbers, np.nan])).columns()).lines().decode()
    assert re.findall('"score": (.*)}', lines) == [*map(repr, numbers), "null"]


def test_lemmas_and_features_are_read_from_their_columns():
    forest = annotated([Tree.from_string("(S (NP" + " (NN Owls)" * 20 + ") (VB hoot))")])
    (tree,) = trees_of(forest)
    rules = [forest.names[rule] for rule in forest.lemma_rules]
    assert tree.lemmas() == list(map(apply_rule, rules, tree.leaves()))
    assert tree.features() == [FEATURES[forest.names[name]] for name in forest.features]
    assert (tree[1].lemmas(), tree[1].features()) == (tree.lemmas()[-1:], tree.features()[-1:])


@pytest.mark.parametrize("name", ["lemmas", "features"])
def test_a_tree_without_them_says_why(name):
    plain = Tree.from_string("(NN owl)")
    (older,) = trees_of(replace(annotated([plain]), lemma_rules=None, features=None))
    for tree, cause in ((plain, "dependencies=True"), (older, "has not learned")):
        assert name not in tree.to_dict()
        with pytest.raises(InputError, match=f"no {name}.*{cause}"):
            getattr(tree, name)()
