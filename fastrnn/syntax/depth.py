"""The measures that each sentence has a value of: depth, and dependency distance.

Each function takes a cleaned forest and its `Words`, and gives an array of shape (sentences,).
"""

from __future__ import annotations

from collections.abc import Sequence
from typing import Any

import numpy as np
from numpy.typing import NDArray

from fastrnn.forest.forest import Forest, find_parents
from fastrnn.syntax.spans import Indices, Spans
from fastrnn.syntax.words import Words

Values = NDArray[np.float64]


def _phrase_ranges(forest: Forest) -> tuple[Indices, Indices]:
    """The tokens of each phrase, counted from the forest's first."""
    firsts = np.repeat(forest.token_bounds[:-1], np.diff(forest.phrase_bounds))
    return firsts + forest.starts, firsts + forest.ends


def _sentences_of(words: Words, tokens: Indices) -> Indices:
    """The sentence of each of some tokens, which must be lexical."""
    return words.sentences.starts.searchsorted(tokens, "right") - 1


def _sums(words: Words, tokens: Indices, amounts: NDArray[Any] | None = None) -> Values:
    """For each sentence, the sum of the amounts of some lexical tokens, or their number."""
    sentences = len(words.sentences.starts)
    return np.bincount(_sentences_of(words, tokens), amounts, sentences).astype(np.float64)


def _phrases_with_words(forest: Forest, words: Words) -> tuple[Indices, Indices]:
    """The phrases below the roots that hold a lexical token, and the first such token of each."""
    starts, ends = (words.lexical_before[edge] for edge in _phrase_ranges(forest))
    phrases = np.flatnonzero((starts < ends) & (forest.parents >= 0))
    return phrases, np.flatnonzero(words.is_lexical)[starts[phrases]]


def _per_token(words: Words, totals: Values) -> Values:
    before, sentences = words.lexical_before, words.sentences
    return np.asarray(totals / (before[sentences.ends] - before[sentences.starts]))


def height(forest: Forest, words: Words) -> Values:
    """The nodes on the longest path from the root to a token, as `Tree.height` counts them."""
    starts, ends = (np.bincount(x, minlength=len(forest.tags) + 1) for x in _phrase_ranges(forest))
    edges = np.stack([words.sentences.starts, words.sentences.ends], axis=1).ravel()
    return np.asarray(np.maximum.reduceat(np.cumsum(starts - ends), edges)[::2] + 2.0)


def yngve(forest: Forest, words: Words) -> Values:
    """Yngve (1960): the mean, over the words, of the right siblings on the path to the root.

    A node is such a sibling for each word that precedes it within its parent and its sentence.
    """
    phrases, phrase_starts = _phrases_with_words(forest, words)
    tokens = np.flatnonzero(words.is_lexical)
    above = find_parents(forest.token_bounds, forest.phrase_bounds, forest.starts, forest.ends)[1]
    starts = np.concatenate([phrase_starts, tokens])
    sentences = _sentences_of(words, starts)
    trees = words.sentences.trees[sentences]
    parents = forest.phrase_bounds[trees] + np.concatenate([forest.parents[phrases], above[tokens]])
    firsts = np.maximum(_phrase_ranges(forest)[0][parents], words.sentences.starts[sentences])
    preceding = words.lexical_before[starts] - words.lexical_before[firsts]
    return _per_token(words, _sums(words, starts, preceding))


def frazier(forest: Forest, words: Words, sentence_labels: Sequence[str]) -> Values:
    """Frazier (1985), as Roark, Mitchell and Hollingshead (2007) compute it: a mean over words.

    A word scores 1 for each phrase that starts with it, or 1.5 if the phrase is a sentence node.
    """
    phrases, starts = _phrases_with_words(forest, words)
    scores = 1 + 0.5 * forest.named(sentence_labels.__contains__)[forest.labels[phrases]]
    return _per_token(words, _sums(words, starts, scores))


def words_before_verb(words: Words, main_verbs: Spans) -> Values:
    """The words before the first main verb; NaN for a sentence with none."""
    sentences = words.sentences
    verbs = np.append(main_verbs.starts, len(words.is_lexical))
    firsts = verbs[verbs.searchsorted(sentences.starts)]
    before = words.words_before[firsts] - words.words_before[sentences.starts]
    return np.where(firsts < sentences.ends, before, np.nan)


def dependency_distance(forest: Forest, words: Words) -> Values:
    """Liu (2008): the mean distance from a word to its head; NaN for a sentence with no such pair.

    Punctuation is removed first, and neighbours are at the distance 1.
    """
    assert forest.heads is not None
    tokens = np.flatnonzero(words.is_lexical & (forest.heads >= 0))
    heads = forest.heads[tokens] + forest.token_bounds[forest.token_trees()[tokens]]
    tokens, heads = tokens[words.is_lexical[heads]], heads[words.is_lexical[heads]]
    positions = words.lexical_before
    totals, arcs = (
        _sums(words, tokens, abs(positions[heads] - positions[tokens])),
        _sums(words, tokens),
    )
    return np.asarray(totals / np.where(arcs > 0, arcs, np.nan))
