import gc
import pickle
import weakref
from dataclasses import replace

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from support.tree_strategies import trees

from fastrnn.base.escaping import printable
from fastrnn.errors import InputError
from fastrnn.forest.brackets import escape_label, escape_word
from fastrnn.forest.forest import Forest, find_parents
from fastrnn.tree import Tree, forest_of, phrases_of, trees_of

EMPTY = Tree.from_string("(TOP)")
LISTS = st.lists(trees(words=st.text()) | st.just(EMPTY), max_size=4)


def ints(*values):
    return np.array(values, np.int32)


def annotated():
    """Two sentences from `Go! **Owls** hoot`, with every optional column."""
    return Forest(
        names=["TOP", "S", "NP", "VP", "VB", ".", "NNS", "-SBJ", "root", "dep", "X", "NOUN"],
        text="Go! Owls hoot",
        token_bounds=ints(0, 2, 4),
        phrase_bounds=ints(0, 1, 5),
        ranges=ints([0, 3], [4, 13]),
        offsets=ints([0, 2], [2, 3], [4, 8], [9, 13]),
        tags=ints(4, 5, 6, 4),
        labels=ints(0, 0, 1, 2, 3),
        starts=ints(0, 0, 0, 0, 1),
        ends=ints(2, 2, 2, 1, 2),
        parents=ints(-1, -1, 0, 1, 1),
        bases=np.array([0, 4]),
        source_offsets=np.array([[0, 2], [2, 3], [6, 10], [13, 17]]) + 2**40,
        scores=np.array([-0.1, -0.2]),
        confidences=np.array([1, 0.0625, 0.9996, 0.1234, 0], np.float32),
        functions=ints(-1, -1, -1, 7, -1),
        heads=ints(-1, 0, 1, -1),
        relations=ints(8, 9, 9, 8),
        universal_tags=ints(10, 10, 11, 10),
    )


def plain_brackets(tree):
    """The printer's twin."""
    if tree.word is None:
        return f"({' '.join([escape_label(tree.label), *map(plain_brackets, tree.children)])})"
    word = escape_word(tree.word)
    return f"({escape_label(tree.label)} {word}{' ' * word.endswith(chr(92))})"


@given(LISTS)
def test_the_printer_agrees_with_its_twin(given_trees):
    forest, lines = forest_of(given_trees), list(map(plain_brackets, given_trees))
    assert forest.strings() == list(map(str, given_trees)) == lines
    blanked = "".join(f"{line}\n" if line != "(TOP)" else "\n" for line in lines)
    assert forest.brackets(blank_empty=True) == printable(blanked).encode()


def test_half_a_surrogate_pair_is_kept_in_a_string_and_replaced_in_bytes():
    forest = forest_of([Tree.from_string("(X a\ud800)")])
    assert (forest.strings(), forest.brackets()) == (["(X a\ud800)"], "(X a\ufffd)\n".encode())


@given(LISTS, LISTS, st.randoms())
def test_cutting_and_joining(first, second, random):
    both = first + second
    forest = Forest.concatenate(map(forest_of, (first, second)))
    assert trees_of(forest) == both
    assert [tree.to_dict() for tree in trees_of(forest)] == [tree.to_dict() for tree in both]
    chosen = random.choices(range(len(both)), k=len(both))
    assert trees_of(forest.take(chosen)) == [both[index] for index in chosen]
    ids, words = forest.word_ids()
    assert [words[at] for at in ids] == forest.words() == [w for t in both for w in t.leaves()]
    assert words == list(dict.fromkeys(forest.words()))


@given(st.lists(st.text("aab\x01\x7fé’\U0001f989", min_size=1, max_size=10), min_size=1))
def test_a_word_has_one_number_whatever_follows_it(words):
    words = words + words[::-1]
    forest = forest_of([Tree.from_string(f"(S {''.join(f'(X {w})' for w in words)})")])
    numbers, distinct = forest.word_ids()
    assert distinct == list(dict.fromkeys(words))
    assert [distinct[number] for number in numbers] == words


def test_many_distinct_words_are_told_apart():
    words = [f"w{number % 3000}" for number in range(6000)]
    forest = forest_of([Tree.from_string(f"(S {''.join(f'(X {w})' for w in words)})")])
    assert forest.word_ids()[0].tolist() == [number % 3000 for number in range(6000)]


@given(trees())
def test_parents_are_the_smallest_phrases_around(tree):
    forest, phrases = forest_of([EMPTY, tree]), phrases_of(tree)

    def last_around(start, end, before):
        around = [i for i, (_, a, b) in enumerate(phrases[:before]) if a <= start and end <= b]
        return max(around, default=-1)

    found = find_parents(forest.token_bounds, forest.phrase_bounds, forest.starts, forest.ends)
    assert found[0].tolist() == [-1, *(last_around(*p[1:], i) for i, p in enumerate(phrases))]
    assert found[1].tolist() == [last_around(at, at + 1, None) for at in range(tree.end)]


@pytest.mark.parametrize(
    "carry",
    [
        lambda forest: trees_of(forest)[1],
        lambda forest: trees_of(forest.take([1, 0]))[0],
        lambda forest: trees_of(forest_of(trees_of(forest)))[1],
        lambda forest: pickle.loads(pickle.dumps(trees_of(forest)[1])),
    ],
)
def test_trees_carry_every_column(carry):
    tree = carry(annotated())
    subject = tree[0, 0]
    assert str(tree) == "(TOP (S (NP-SBJ (NNS Owls)) (VP (VB hoot))))"
    assert (subject.category, subject.functions, subject.text) == ("NP", ("SBJ",), "Owls")
    assert (subject.start_char, tree.end_char, tree.text) == (2**40 + 6, 2**40 + 17, "Owls hoot")
    assert (tree.score, tree.confidence) == (-0.2, 0.0625)
    assert tree.dependencies() == [(1, "dep"), (None, "root")]
    assert subject.dependencies() == [(None, "dep")]
    record = tree.to_dict()
    assert (record["heads"], record["relations"]) == ([1, None], ["dep", "root"])
    assert record["offsets"][1] == [2**40 + 13, 2**40 + 17]
    again = forest_of([tree])
    assert [again.names[tag] for tag in again.universal_tags] == ["NOUN", "X"]


def test_functions_and_confidences_are_printed():
    forest = annotated()
    wanted = b"(TOP=0.062 (S=1.000 (NP-SBJ=0.123 (NNS Owls)) (VP=0.000 (VB hoot))))"
    assert forest.brackets(confidences=True).splitlines()[1] == wanted
    assert forest.with_full_labels().functions is None
    assert trees_of(forest.with_full_labels()) == trees_of(forest)


def test_a_join_keeps_only_the_columns_that_it_can_fill():
    forest = forest_of([trees_of(annotated())[1], Tree.from_string("(NP (NN owl))")])
    assert forest.strings()[0].count("-SBJ") == 1 and forest.strings()[1] == "(NP (NN owl))"
    assert (forest.scores, forest.heads, forest.confidences) == (None, None, None)
    with pytest.raises(InputError, match="dependencies=True"):
        trees_of(forest)[0].dependencies()


def test_a_tree_does_not_keep_its_forest_alive():
    forest = annotated()
    column, tree = weakref.ref(forest.offsets), trees_of(forest)[0]
    del forest
    gc.collect()
    assert column() is None
    assert b"Owls" not in pickle.dumps(tree) and tree.text == "Go!"


@pytest.mark.parametrize(
    "change",
    [
        {"tags": ints(4, 5, 6, 12)},
        {"tags": np.array([4, 5, 6, 4], np.int64)},
        {"offsets": ints([0, 2], [2, 3], [4, 8], [9, 14])},
        {"ranges": ints([0, 3], [5, 13])},
        {"ends": ints(3, 2, 2, 1, 2)},
        {"parents": ints(-1, -1, 0, 1, 3)},
        {"token_bounds": ints(0, 5, 4)},
    ],
)
def test_columns_that_do_not_fit_are_refused(change):
    with pytest.raises(ValueError, match="forest"):
        replace(annotated(), **change).brackets()
