"""The search for the best dependency tree, against trying every one."""

from functools import cache
from itertools import product

import numpy as np
import pytest
from support.dependency_trees import is_tree

from fastrnn.annotation._spanning import SpanningTree


def rooted(heads):
    return [None if head == word else head for word, head in enumerate(heads)]


@cache
def every_tree(words):
    choices = product(range(words), repeat=words)
    return np.array([heads for heads in choices if is_tree(rooted(heads))])


@pytest.mark.parametrize("words", range(1, 7))
def test_the_tree_is_the_best_of_all_with_one_root(words):
    rng, search, places = np.random.default_rng(words), SpanningTree(8), np.arange(words)
    for case in range(150):
        # Small whole numbers make ties, and a high diagonal makes many words want to be the root.
        scores = rng.integers(0, 3 if case % 2 else 1000, (words, words)).astype(np.float32)
        scores += np.eye(words, dtype=np.float32) * rng.choice([-500, 0, 500])
        heads = search(scores)
        assert is_tree(rooted(heads))
        assert scores[places, heads].sum() == scores[places, every_tree(words)].sum(axis=1).max()


@pytest.mark.parametrize("spoiler", [0, np.nan, np.inf, -np.inf])
def test_any_scores_give_a_tree(spoiler):
    rng, search = np.random.default_rng(0), SpanningTree(400)
    for words in (2, 17, 400):
        scores = rng.standard_normal((words, words), np.float32)
        scores[rng.random((words, words)) < 0.3] = spoiler
        assert is_tree(rooted(search(scores)))
