"""Scoring dependencies, with the measures of the CoNLL 2018 shared task."""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import dataclass
from itertools import zip_longest

import numpy as np
from numpy.typing import NDArray

from fastrnn.base.arrays import Ints, bounds_of
from fastrnn.errors import InputError
from fastrnn.forest.forest import Forest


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
    word_f1: float


class _Side:
    """One forest's words, placed in its text without white space."""

    def __init__(self, forest: Forest) -> None:
        assert forest.heads is not None
        words = ["".join(word.split()) or "_" for word in forest.words()]
        self.forest, self.letters = forest, "".join(words)
        self.bounds = bounds_of(list(map(len, words)))
        firsts = np.repeat(forest.token_bounds[:-1], forest.lengths)
        self.heads = np.where(forest.heads < 0, -1, forest.heads + firsts)

    def tree_at(self, letter: int) -> int:
        """The tree that has a letter; past the last, their count."""
        starts = self.bounds[self.forest.token_bounds]
        return int(np.searchsorted(starts, letter, side="right")) - 1

    def spelled(self, column: Ints, subtypes: bool) -> NDArray[np.object_]:
        """The names in a column."""
        names = [name if subtypes else name.partition(":")[0] for name in self.forest.names]
        return np.asarray(np.array(names, object)[column])


def _numbered(gold: int, predicted: int) -> str:
    return f"sentence {gold + 1}"


def score_attachment(
    gold: Forest, predicted: Forest, name: Callable[[int, int], str] = _numbered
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
    places = np.searchsorted(wanted.bounds[:-1], found.bounds[:-1], side="right") - 1
    same = (wanted.bounds[places] == found.bounds[:-1]) & (
        wanted.bounds[places + 1] == found.bounds[1:]
    )
    # A predicted word's number in gold, or -2. The last entry is for the root's head.
    in_gold = np.append(np.where(same, places, -2), -1)
    attached = same & (in_gold[found.heads] == wanted.heads[places])

    def agree(column: str, subtypes: bool = True) -> NDArray[np.bool_]:
        one, other = (x.spelled(getattr(x.forest, column), subtypes) for x in (wanted, found))
        return np.asarray(same & (one[places] == other))

    def percent(right: NDArray[np.bool_]) -> float:
        return 200 * int(right.sum()) / max(1, len(gold.tags) + len(predicted.tags))

    return Attachment(
        sentences=len(gold),
        words=len(gold.tags),
        uas=percent(attached),
        las=percent(attached & agree("relations", subtypes=False)),
        upos_accuracy=percent(agree("universal_tags")),
        tag_accuracy=percent(agree("tags")),
        word_f1=percent(same),
    )
