"""Scoring function tags on the phrases that are otherwise right, as Blaheta and Charniak (2000)."""

from __future__ import annotations

from collections import Counter
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from fastrnn.forest.forest import Forest
from fastrnn.forest.labels import category, functions


@dataclass(frozen=True)
class TagCounts:
    """How often one function tag, or any, is in the gold trees, in the parses, and in both."""

    gold: int
    predicted: int
    matched: int

    @property
    def f1(self) -> float:
        """In percent; 0 if neither side has the tag."""
        return 200 * self.matched / max(1, self.gold + self.predicted)


def _keys(forest: Forest, categories: dict[str, int]) -> NDArray[np.int64]:
    """One number for each phrase's place and category."""
    numbers = np.array([categories[category(name)] for name in forest.names], np.int64)
    firsts = np.repeat(forest.token_bounds[:-1].astype(np.int64), np.diff(forest.phrase_bounds))
    places = (firsts + forest.starts) * (int(forest.lengths.max(initial=0)) + 1) + forest.ends
    return places * len(categories) + numbers[forest.labels]


def matching_phrases(gold: Forest, predicted: Forest) -> NDArray[np.intp]:
    """For each predicted phrase, the gold one with its words and category, or -1. A root has -1.

    The trees of the two forests have the same lengths. In a unary chain that repeats a category,
    phrases are paired from the top down.
    """
    names = dict.fromkeys(map(category, [*gold.names, *predicted.names]))
    categories = {name: number for number, name in enumerate(names)}
    wanted, found = _keys(gold, categories), _keys(predicted, categories)
    wanted_order, found_order = np.argsort(wanted, kind="stable"), np.argsort(found, kind="stable")
    wanted, found = wanted[wanted_order], found[found_order]
    repeats = np.arange(len(found)) - np.searchsorted(found, found)
    places = np.searchsorted(wanted, found) + repeats
    there = places < np.searchsorted(wanted, found, side="right")
    matches = np.full(len(found), -1, np.intp)
    matches[found_order[there]] = wanted_order[places[there]]
    matches[predicted.parents < 0] = -1
    return matches


def count_function_tags(gold: Forest, predicted: Forest) -> tuple[TagCounts, dict[str, TagCounts]]:
    """The counts of all tags, and of each with the commonest first. `PP-LOC-PRD` has two tags."""
    gold, predicted = gold.with_full_labels(), predicted.with_full_labels()
    matches = matching_phrases(gold, predicted)
    pairs = zip(
        gold.labels[matches[matches >= 0]].tolist(),
        predicted.labels[matches >= 0].tolist(),
        strict=True,
    )
    sides: list[Counter[str]] = [Counter(), Counter(), Counter()]
    for (one, other), count in Counter(pairs).items():
        wanted, found = set(functions(gold.names[one])), set(functions(predicted.names[other]))
        for side, tags in zip(sides, (wanted, found, wanted & found), strict=True):
            side.update(dict.fromkeys(tags, count))
    ordered = sorted(sides[0] | sides[1], key=lambda tag: (-sides[0][tag], tag))
    each = {tag: TagCounts(*(side[tag] for side in sides)) for tag in ordered}
    return TagCounts(*(side.total() for side in sides)), each
