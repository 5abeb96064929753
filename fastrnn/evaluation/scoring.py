"""Bracket scores by the conventions of evalb's COLLINS.prm, with no sentence dropped."""

from __future__ import annotations

from collections import Counter
from collections.abc import Callable, Collection, Iterable, Iterator, Sequence
from dataclasses import dataclass, field
from functools import lru_cache
from itertools import accumulate, compress
from operator import itemgetter
from typing import NamedTuple

from fastrnn.base.arrays import runs
from fastrnn.errors import InputError
from fastrnn.forest._columns import Columns
from fastrnn.forest.binarize import binarize
from fastrnn.forest.brackets import quote, visible_form
from fastrnn.forest.cleaning import keep_words, renamed
from fastrnn.forest.forest import Forest
from fastrnn.forest.labels import TOP, TRACE, WRAPPERS, category, without_indices

_UNSCORED = frozenset({TOP, ",", ":", "``", "''", "."})
_SAME_LABEL = {"PRT": "ADVP"}

# A label, and a half-open range of words.
Bracket = tuple[str, int, int]


class Sentence(NamedTuple):
    """One tree as plain lists. A wrapper such as TOP is not among its brackets."""

    words: list[str]
    tags: list[str]
    brackets: list[Bracket]

    @classmethod
    def from_columns(cls, tree: Columns) -> Sentence:
        brackets = tree.spans()
        if brackets and category(brackets[0][0]) in WRAPPERS:
            del brackets[0]
        return cls(tree.words(0, tree.tokens), tree.tags(0, tree.tokens), brackets)

    def brackets_over(
        self, keep: list[bool], relabel: Callable[[str], str | None] = str
    ) -> list[Bracket]:
        """The brackets over the kept words alone, without those that `relabel` maps to None."""
        moved = [0, *accumulate(keep)]
        return [
            (label, moved[start], moved[end])
            for written, start, end in self.brackets
            if moved[start] < moved[end] and (label := relabel(written)) is not None
        ]

    def keep_words(self, keep: list[bool], relabel: Callable[[str], str | None] = str) -> Sentence:
        words, tags = (list(compress(column, keep)) for column in (self.words, self.tags))
        return Sentence(words, tags, self.brackets_over(keep, relabel))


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


@dataclass
class Counts:
    """The result of `count`. The first three fields have an item for each scored sentence."""

    tallies: list[Tally] = field(default_factory=list)
    indices: list[int] = field(default_factory=list)  # among the gold trees
    lengths: list[int] = field(default_factory=list)
    # The label of every matched, gold and predicted bracket.
    labels: tuple[list[str], list[str], list[str]] = field(default_factory=lambda: ([], [], []))
    confusions: list[tuple[str, str]] = field(default_factory=list)  # (gold tag, wrong tag)
    names: set[str] = field(default_factory=set)  # all labels and tags, if any are ignored


def count(
    gold: Forest | Sequence[Columns],
    predicted: Forest | Sequence[Columns],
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
    gold, predicted = (x.split() if isinstance(x, Forest) else x for x in (gold, predicted))
    if len(gold) != len(predicted):
        raise InputError(_unequal_counts(gold, predicted, name))
    shorten = without_indices if function_tags else category
    scored_label = _label_rule(shorten, frozenset(ignore))
    binary = _binary_brackets(gold, predicted, shorten) if binarized else []
    counts = Counts()
    for index, (wanted, found) in enumerate(_pairs(gold, predicted)):
        if max_length is not None and len(wanted.words) > max_length:
            continue
        missing = bool(wanted.words and not found.words)
        if mismatch := _mismatch(wanted.words, found.words):
            mismatch = f"{name(index + 1)} differs: {mismatch}"
        scored = [scored_label(tag) is not None for tag in wanted.tags]
        words, comparable = sum(scored), not (missing or mismatch)
        # Gold tags decide what is punctuation, except in a parse of other words.
        parsed = scored if comparable else [scored_label(tag) is not None for tag in found.tags]
        if binarized:
            left, right = binary[index], binary[len(gold) + index]
        else:
            left = wanted.brackets_over(scored, scored_label)
            right = found.brackets_over(parsed, scored_label)
        matched, right_tags = [], 0
        if comparable:
            tags = compress(zip(wanted.tags, found.tags, strict=True), scored)
            differing = [(shorten(a), shorten(b)) for a, b in tags if a != b]
            wrong = [(a, b) for a, b in differing if a != b]
            matched, right_tags = _common(left, right), words - len(wrong)
            counts.confusions += wrong
        tally = Tally(len(matched), len(left), len(right), words, right_tags, missing, mismatch)
        counts.tallies.append(tally)
        counts.indices.append(index)
        counts.lengths.append(len(wanted.words))
        for labels, brackets in zip(counts.labels, (matched, left, right), strict=True):
            labels += map(itemgetter(0), brackets)
    if ignore:
        names = set().union(*{tree.names for tree in (*gold, *predicted)})
        counts.names = {*map(shorten, names), *map(category, names)}
    return counts


def refuse_mismatches(tallies: Iterable[Tally]) -> None:
    """Raise an error for the first sentence whose words are not the gold ones."""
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


@lru_cache(maxsize=16)
def _label_rule(
    shorten: Callable[[str], str], ignore: frozenset[str]
) -> Callable[[str], str | None]:
    """A function that gives a label or tag as it is compared, or None if it is not scored."""

    @lru_cache(maxsize=1 << 14)
    def scored_label(written: str) -> str | None:
        label = shorten(written)
        if label in _UNSCORED or label in ignore or category(label) in ignore:
            return None
        return _SAME_LABEL.get(label, label)

    return scored_label


def _without_traces(tree: Columns) -> Sentence:
    sentence = Sentence.from_columns(tree)
    if TRACE in sentence.tags:
        return sentence.keep_words([tag != TRACE for tag in sentence.tags])
    return sentence


def _pairs(
    gold: Iterable[Columns], predicted: Iterable[Columns]
) -> Iterator[tuple[Sentence, Sentence]]:
    return zip(map(_without_traces, gold), map(_without_traces, predicted), strict=False)


def _common(gold: list[Bracket], predicted: list[Bracket]) -> list[Bracket]:
    """The brackets of both. One that is repeated counts as often as both sides have it."""
    if len(distinct := set(gold)) == len(gold):
        return list(distinct.intersection(predicted))
    return list((Counter(gold) & Counter(predicted)).elements())


def _mismatch(gold: list[str], predicted: list[str]) -> str:
    """The first difference between two sentences' words. A missing parse has none."""
    if gold == predicted or not predicted:
        return ""
    pairs = zip(map(visible_form, gold), map(visible_form, predicted), strict=False)
    for number, (left, right) in enumerate(pairs, 1):
        if left != right:
            return f"word {number} is {quote(left)} in gold but {quote(right)} in predicted"
    if len(gold) != len(predicted):
        return f"its length is {len(gold)} in gold but {len(predicted)} in predicted"
    return ""


def _unequal_counts(
    gold: Sequence[Columns], predicted: Sequence[Columns], name: Callable[[int], str]
) -> str:
    counts = " and ".join(
        f"{len(trees)} {side} tree{'' if len(trees) == 1 else 's'}"
        for side, trees in (("gold", gold), ("predicted", predicted))
    )
    for number, (wanted, found) in enumerate(_pairs(gold, predicted), 1):
        if mismatch := _mismatch(wanted.words, found.words):
            return f"{counts}; {name(number)} is the first to differ: {mismatch}"
    return f"{counts}; {name(min(len(gold), len(predicted)) + 1)} is the first with no partner"


def _binary_brackets(
    gold: Sequence[Columns], predicted: Sequence[Columns], shorten: Callable[[str], str]
) -> list[list[Bracket]]:
    """The unlabelled brackets of each gold tree and then of each parse, once they are binarized.

    Binarizing treats punctuation apart, so a parse takes the gold tags if it has as many words.
    """
    both = renamed(Forest.join([*gold, *predicted]), shorten)
    both = keep_words(both, both.named(TRACE.__ne__)[both.tags])
    lengths, firsts = both.lengths.reshape(2, -1), both.token_bounds[:-1].reshape(2, -1)
    same = lengths[0] == lengths[1]
    gold_tokens, parsed_tokens = (runs(side[same], lengths[0][same]) for side in firsts)
    both.tags[parsed_tokens] = both.tags[gold_tokens]
    return [
        list({("", start, end) for _, start, end in tree.spans() if end - start > 1})
        for tree in binarize(both).split()
    ]
