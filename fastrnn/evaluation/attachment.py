"""Scoring dependencies, with the measures of the CoNLL 2018 shared task."""

from __future__ import annotations

from bisect import bisect_right
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from itertools import zip_longest
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from fastrnn.errors import InputError
from fastrnn.evaluation.alignment import align, placed_words
from fastrnn.forest.forest import Forest
from fastrnn.forest.lemmas import apply_rule

# The features that the shared task compares.
_UNIVERSAL_FEATURES = frozenset(
    "Abbr Animacy Aspect Case Definite Degree Evident Foreign Gender Mood Number NumType "  # noqa: SIM905
    "Person Polarity Polite Poss PronType Reflex Tense VerbForm Voice".split()
)


class Parses(NamedTuple):
    """A forest with dependencies, and each multiword token as (first word, end, form)."""

    forest: Forest
    multiword_tokens: Sequence[tuple[int, int, str]] = ()


@dataclass(frozen=True)
class Attachment:
    """The size of the gold file, and scores in percent. Punctuation counts, and subtypes do not.

    Each score is an F1 over words, which equals accuracy when both sides have the same words.
    """

    sentences: int
    words: int
    uas: float
    las: float
    upos_accuracy: float
    tag_accuracy: float
    feature_accuracy: float
    lemma_accuracy: float
    word_f1: float


def _universal_features(features: str) -> str:
    pairs = features.split("|")
    return "|".join(sorted(x for x in pairs if x.partition("=")[0] in _UNIVERSAL_FEATURES))


class _Side:
    """What is compared of each word of one analysis."""

    def __init__(self, parses: Parses) -> None:
        self.forest = forest = parses.forest
        assert forest.heads is not None
        forms = forest.words()
        self.words, self.letters = placed_words(forms, parses.multiword_tokens)
        firsts = np.repeat(forest.token_bounds[:-1], forest.lengths)
        self.heads = np.where(forest.heads < 0, -1, forest.heads + firsts)
        lemmas = ["_"] * len(forms)
        if forest.lemma_rules is not None:
            lemmas = list(map(apply_rule, self._named(forest.lemma_rules), forms))
        self.columns = {
            "relations": self._named(forest.relations, lambda name: name.partition(":")[0]),
            "universal_tags": self._named(forest.universal_tags),
            "tags": self._named(forest.tags),
            "features": self._named(forest.features, _universal_features),
            "lemmas": np.array(lemmas, object),
        }

    def _named(
        self, column: NDArray[np.int32] | None, simplify: Callable[[str], str] = str
    ) -> NDArray[np.object_]:
        if column is None:
            return np.full(len(self.words), "", object)
        return np.asarray(np.array(list(map(simplify, self.forest.names)), object)[column])

    def tree_at(self, letter: int) -> int:
        """The tree that has a letter, or the number of trees for a letter past the last."""
        word = bisect_right(self.words, letter, key=lambda word: word.end)
        return int(np.searchsorted(self.forest.token_bounds, word, side="right")) - 1


def _numbered(gold: int, predicted: int) -> str:
    return f"sentence {gold + 1}"


def score_attachment(
    gold: Parses, predicted: Parses, name: Callable[[int, int], str] = _numbered
) -> Attachment:
    """Score two analyses of one text, which may differ in their words and sentences.

    If their letters differ, the error says where with `name`, which takes a tree of each.
    """
    wanted, found = _Side(gold), _Side(predicted)
    if wanted.letters != found.letters:
        pairs = enumerate(zip_longest(wanted.letters, found.letters))
        at = next(place for place, (one, other) in pairs if one != other)
        texts = " against ".join(repr(side.letters[at : at + 20]) for side in (wanted, found))
        place = name(wanted.tree_at(at), found.tree_at(at))
        raise InputError(f"{place}: the texts differ: {texts}")
    ones, others = np.array(list(align(wanted.words, found.words)), np.intp).reshape(-1, 2).T
    # Each predicted word's index in gold, or -2. The last entry is for the head of a root.
    in_gold = np.append(np.full(len(found.words), -2), -1)
    in_gold[others] = ones
    attached = in_gold[found.heads[others]] == wanted.heads[ones]
    agree = {name: x[ones] == found.columns[name][others] for name, x in wanted.columns.items()}

    def percent(right: NDArray[np.bool_]) -> float:
        return 200 * int(right.sum()) / max(1, len(wanted.words) + len(found.words))

    return Attachment(
        sentences=len(gold.forest),
        words=len(wanted.words),
        uas=percent(attached),
        las=percent(attached & agree["relations"]),
        upos_accuracy=percent(agree["universal_tags"]),
        tag_accuracy=percent(agree["tags"]),
        feature_accuracy=percent(agree["features"]),
        # Where gold has no lemma, any is right.
        lemma_accuracy=percent(agree["lemmas"] | (wanted.columns["lemmas"][ones] == "_")),
        word_f1=percent(ones >= 0),
    )
