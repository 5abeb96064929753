"""The compiled loops over lines, against plain Python."""

import re
from itertools import accumulate, pairwise

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from support.tree_strategies import trees

from fastrnn import Tree
from fastrnn.io.line_sentences import side_by_side, split_lines
from fastrnn.languages import language_named
from fastrnn.text._lines import count_line_feeds, line_breaks_before, line_ranges
from fastrnn.text.tokenizer import skeleton
from fastrnn.tree import forest_of, trees_of

ENGLISH = language_named("english")
PARTS = ["We sat.", "It rained!", "So...", "Well…", "— Ann", "- Bob", "Mr. Poe", "梟", "🎈", " "]
LINES = st.lists(st.lists(st.sampled_from(PARTS), max_size=5).map(" ".join), max_size=5)


def words_of(tokens):
    words = [tokens.text[start:end] for start, end in tokens.offsets.tolist()]
    return [words[first:last] for first, last in pairwise(tokens.bounds.tolist())]


def plain_sentences(line):
    """The words of each sentence of one line."""
    sentences = []
    for words in words_of(ENGLISH.split_whole(line, skeleton(line))[0]):
        if sentences and (sentences[-1][-1].endswith(("...", "…")) or words[0][0] in "-—"):
            sentences[-1] += words
        else:
            sentences.append(words)
    return sentences or [[]]


@given(LINES)
def test_line_ranges_are_the_lines(lines):
    text = "".join(f"{line}\n" for line in lines)
    assert [text[start:end] for start, end in line_ranges(text)] == lines
    assert count_line_feeds(text) == len(lines)


@given(st.lists(st.tuples(st.integers(0, 3), st.sampled_from(["\n", "\r", " \r\n", " "]))))
def test_line_breaks_are_counted_between_ranges(gaps):
    text = "".join(f"{space * count}a\n🎈" for count, space in gaps)
    ranges = np.array([x.span() for x in re.finditer("a\n🎈", text)], np.int32).reshape(-1, 2)
    wanted = [count * (space != " ") for count, space in gaps]
    assert line_breaks_before(text, ranges).tolist() == wanted


@given(LINES)
def test_each_line_is_split_as_it_is_alone(lines):
    tokens, bounds = split_lines("".join(f"{line}\n" for line in lines), ENGLISH)
    runs, sentences = list(pairwise(bounds.tolist())), words_of(tokens)
    assert [sentences[first:last] for first, last in runs] == list(map(plain_sentences, lines))
    assert [tokens.text[tokens.ranges[a, 0] : tokens.ranges[b - 1, 1]] for a, b in runs] == lines


@given(st.lists(st.lists(trees(), min_size=1, max_size=3), min_size=1, max_size=3))
def test_a_run_of_trees_has_all_their_children_under_one_root(runs):
    bounds = np.array([0, *accumulate(map(len, runs))], np.int32)
    joined = side_by_side(forest_of([tree for run in runs for tree in run]), bounds)
    wanted = [Tree("TOP", [child for tree in run for child in tree.children]) for run in runs]
    assert list(map(str, trees_of(joined))) == list(map(str, wanted))


@pytest.mark.parametrize("bounds", [[], [0, 1], [0, 0, 2], [1, 2], [0, 3]])
def test_runs_must_cover_the_trees(bounds):
    forest = forest_of([Tree.from_string("(TOP (NN owl))")] * 2)
    with pytest.raises(ValueError, match="do not divide"):
        side_by_side(forest, np.array(bounds, np.int32))
