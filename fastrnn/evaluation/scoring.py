"""Bracket scores by the conventions of evalb's COLLINS.prm, with no sentence dropped."""

from collections import Counter
from collections.abc import Callable, Collection, Iterable, Sequence
from dataclasses import dataclass, replace
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from fastrnn.base.arrays import Ints, bounds_of, runs
from fastrnn.errors import InputError
from fastrnn.forest.binarize import binarize
from fastrnn.forest.brackets import quote, visible_form
from fastrnn.forest.cleaning import keep_words, renamed
from fastrnn.forest.forest import Forest
from fastrnn.forest.labels import TOP, TRACE, WRAPPERS, category, without_indices

_DELETED = frozenset({TOP, ",", ":", "``", "''", "."})
_SAME_LABEL = {"PRT": "ADVP"}


class Located(NamedTuple):
    """Trees, with the file and first line of each."""

    forest: Forest
    places: list[tuple[str, int]]

    def place(self, index: int) -> str:
        return "{}, line {}".format(*self.places[index])


class Tally(NamedTuple):
    """The counts for one sentence. `mismatch` says how its words differ, if they do."""

    matched: int
    gold: int
    predicted: int
    words: int
    right_tags: int
    missing: bool = False
    mismatch: str = ""


@dataclass(frozen=True)
class Score:
    """Scores in percent, and the counts behind them. A share of nothing is 0.

    `missing` counts sentences with no parse, and `errors` those whose words are not the gold ones.
    Both are among `sentences`, and match no bracket.
    """

    f1: float
    precision: float
    recall: float
    exact_match: float
    tag_accuracy: float
    sentences: int
    matched_brackets: int
    gold_brackets: int
    predicted_brackets: int
    missing: int
    errors: int


class Counts(NamedTuple):
    """All that scoring finds. The first three have an item for each sentence that was scored."""

    tallies: list[Tally]
    indices: list[int]  # among the gold trees
    lengths: list[int]
    labels: dict[str, tuple[int, int, int]]  # matched, gold and predicted brackets
    confusions: Counter[tuple[str, str]]  # a gold tag, and the wrong one that it was given
    names: set[str]  # the labels and tags of either side, and their categories


def score_forests(gold: Forest, predicted: Forest, **options: Any) -> Score:
    """The score of parses that have the gold words. The options are those of `count`."""
    tallies = count(gold, predicted, **options).tallies
    refuse_mismatches(tallies)
    return summarize(tallies)


def count(
    gold: Forest,
    predicted: Forest,
    *,
    max_length: int | None = None,
    binarized: bool = False,
    function_tags: bool = False,
    ignore: Collection[str] = (),
    name: Callable[[int], str] = "sentence {}".format,
) -> Counts:
    """Compare each sentence that is short enough. Phrases and tags in `ignore` are not scored.

    `name` says what a message calls a sentence, given its number from 1.
    """
    gold, predicted = _without_traces(gold), _without_traces(predicted)
    mismatches = _mismatches(gold, predicted)
    if len(gold) != len(predicted):
        raise InputError(_unequal_counts(len(gold), len(predicted), mismatches, name))
    chosen = np.flatnonzero(gold.lengths <= (np.inf if max_length is None else max_length))
    size = len(chosen)
    # Tree i is a gold one, and tree size + i is its parse.
    both = Forest.concatenate([gold, predicted]).take(np.append(chosen, len(gold) + chosen))
    both = renamed(both, without_indices if function_tags else category, *_SAME_LABEL.values())
    lengths, bounds = both.lengths[:size], both.token_bounds
    missing = (lengths > 0) & (both.lengths[size:] == 0)
    comparable = ~missing & ~np.isin(chosen, list(mismatches))
    scored = both.named(lambda x: not (x in _DELETED or x in ignore or category(x) in ignore))

    gold_tokens = runs(bounds[:size][comparable], lengths[comparable])
    parsed_tokens = runs(bounds[size:-1][comparable], lengths[comparable])
    wanted, found = both.tags[gold_tokens], both.tags[parsed_tokens]
    sentences = both.token_trees()
    words = np.bincount(sentences[scored[both.tags]], minlength=size)[:size]
    right = np.bincount(sentences[gold_tokens][scored[wanted] & (wanted == found)], minlength=size)
    wrong = scored[wanted] & (wanted != found)
    confusions = Counter(
        (both.names[left], both.names[other])
        for left, other in zip(wanted[wrong].tolist(), found[wrong].tolist(), strict=True)
    )

    # Gold tags decide what is punctuation, except in a parse of other words.
    tags = both.tags.copy()
    tags[parsed_tokens] = wanted
    both = replace(both, tags=tags)
    brackets = _binary_brackets(both) if binarized else _labelled_brackets(both, scored)
    is_gold = brackets.trees < size
    sentences = np.where(is_gold, brackets.trees, brackets.trees - size)
    matched = _matched(brackets, sentences, is_gold) & comparable[sentences]
    kinds = (matched, is_gold, ~is_gold)
    by_sentence = [np.bincount(sentences[kind], minlength=size) for kind in kinds]
    by_label = [np.bincount(brackets.labels[kind], minlength=len(both.names)) for kind in kinds]

    indices: list[int] = chosen.tolist()
    notes = [f"{name(i + 1)} differs: {mismatches[i]}" if i in mismatches else "" for i in indices]
    columns = (column.tolist() for column in (*by_sentence, words, right, missing))
    rows = zip(both.names, zip(*(column.tolist() for column in by_label), strict=True), strict=True)
    labels = {label: row for label, row in rows if any(row) and not binarized}
    used = [both.names[at] for at in np.unique(np.concatenate([both.labels, found, both.tags]))]
    tallies, names = list(map(Tally, *columns, notes)), {*used, *map(category, used)}
    return Counts(tallies, indices, lengths.tolist(), labels, confusions, names)


def refuse_mismatches(tallies: Iterable[Tally]) -> None:
    """Raise for the first sentence whose words are not the gold ones."""
    for row in tallies:
        if row.mismatch:
            raise InputError(row.mismatch)


def percent(part: float, whole: float) -> float:
    return 100.0 * part / whole if whole else 0.0


def summarize(tallies: Sequence[Tally]) -> Score:
    matched = sum(row.matched for row in tallies)
    gold = sum(row.gold for row in tallies)
    predicted = sum(row.predicted for row in tallies)
    exact = sum(
        row.matched == row.gold == row.predicted and not (row.missing or row.mismatch)
        for row in tallies
    )
    return Score(
        f1=percent(2 * matched, gold + predicted),
        precision=percent(matched, predicted),
        recall=percent(matched, gold),
        exact_match=percent(exact, len(tallies)),
        tag_accuracy=percent(
            sum(row.right_tags for row in tallies), sum(row.words for row in tallies)
        ),
        sentences=len(tallies),
        matched_brackets=matched,
        gold_brackets=gold,
        predicted_brackets=predicted,
        missing=sum(row.missing for row in tallies),
        errors=sum(bool(row.mismatch) for row in tallies),
    )


def _without_traces(trees: Forest) -> Forest:
    forest = renamed(trees, str)
    traces = forest.named(TRACE.__eq__)[forest.tags]
    return keep_words(forest, ~traces) if traces.any() else forest


def _mismatches(gold: Forest, predicted: Forest) -> dict[int, str]:
    """The first difference in each pair of sentences whose words differ."""
    numbers: dict[str, int] = {}
    sides = []
    for forest in (gold, predicted):
        ids, words = forest.word_ids()
        printed = [numbers.setdefault(visible_form(word), len(numbers)) for word in words]
        sides.append(np.array(printed, np.int32)[ids])
    size, words = min(len(gold), len(predicted)), list(numbers)
    wanted, found = gold.lengths[:size], predicted.lengths[:size]
    mismatches = {
        tree: f"its length is {wanted[tree]} in gold but {found[tree]} in predicted"
        for tree in np.flatnonzero((wanted != found) & (found > 0)).tolist()
    }
    shared = np.minimum(wanted, found)
    left = sides[0][runs(gold.token_bounds[:size], shared)]
    right = sides[1][runs(predicted.token_bounds[:size], shared)]
    differing, bounds = np.flatnonzero(left != right), bounds_of(shared)
    trees, firsts = np.unique(np.searchsorted(bounds, differing, "right") - 1, return_index=True)
    for tree, at in zip(trees.tolist(), differing[firsts].tolist(), strict=True):
        mismatches[tree] = (
            f"word {at - bounds[tree] + 1} is {quote(words[left[at]])} in gold "
            f"but {quote(words[right[at]])} in predicted"
        )
    return mismatches


def _unequal_counts(
    gold: int, predicted: int, mismatches: dict[int, str], name: Callable[[int], str]
) -> str:
    counts = " and ".join(
        f"{size} {side} tree{'' if size == 1 else 's'}"
        for side, size in (("gold", gold), ("predicted", predicted))
    )
    if mismatches:
        first = min(mismatches)
        return f"{counts}; {name(first + 1)} is the first to differ: {mismatches[first]}"
    return f"{counts}; {name(min(gold, predicted) + 1)} is the first with no partner"


class _Brackets(NamedTuple):
    """The brackets that are scored. Each field has shape (brackets,)."""

    trees: Ints
    labels: Ints
    starts: Ints
    ends: Ints


def _labelled_brackets(forest: Forest, scored: NDArray[np.bool_]) -> _Brackets:
    """Positions count only the words whose tags are scored."""
    forest = keep_words(forest, scored[forest.tags])
    wrapper = (forest.parents < 0) & forest.named(WRAPPERS.__contains__)[forest.labels]
    keep = scored[forest.labels] & ~wrapper & (forest.starts < forest.ends)
    ids = {name: number for number, name in enumerate(forest.names)}
    same = np.array([ids[_SAME_LABEL.get(name, name)] for name in forest.names], np.int32)
    columns = forest.phrase_trees(), same[forest.labels], forest.starts, forest.ends
    return _Brackets(*(column[keep] for column in columns))


def _binary_brackets(forest: Forest) -> _Brackets:
    """Each span of several words counts once, and has the label 0."""
    forest = binarize(forest)
    trees, sizes = forest.phrase_trees(), forest.ends - forest.starts
    above = np.where(forest.parents < 0, 0, sizes[forest.phrase_bounds[trees] + forest.parents])
    keep = (sizes > 1) & (sizes != above)
    columns = trees, np.zeros_like(trees), forest.starts, forest.ends
    return _Brackets(*(column[keep] for column in columns))


def _matched(brackets: _Brackets, sentences: Ints, is_gold: NDArray[np.bool_]) -> NDArray[np.bool_]:
    """Marks the gold brackets that have a predicted one of their own."""
    keys = np.stack([*brackets[1:], sentences])
    order = np.lexsort(keys)
    # Equal brackets lie together, the gold ones first.
    opens = np.diff(keys[:, order], axis=1, prepend=-1).any(axis=0)
    groups, firsts = np.cumsum(opens) - 1, np.flatnonzero(opens)
    partners = np.bincount(groups[~is_gold[order]], minlength=len(firsts))
    matched = np.empty(len(order), bool)
    matched[order] = is_gold[order] & (np.arange(len(order)) - firsts[groups] < partners[groups])
    return matched
