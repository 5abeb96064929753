"""The behaviour and report of evalb, Sekine and Collins's scorer, for comparing with papers.

Unlike `scoring`, it takes one tree a line, lets each side's own tags decide what is deleted, and
leaves out of the totals any sentence whose words then differ.
"""

import re
from collections import Counter
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, field
from functools import partial
from itertools import accumulate
from typing import NamedTuple

from fastrnn.base.escaping import printable
from fastrnn.errors import InputError
from fastrnn.evaluation.scoring import Sentence, percent
from fastrnn.forest.cleaning import renamed
from fastrnn.forest.forest import Forest

_VALID, _ERROR, _SKIP = range(3)
_RULE = "=" * 76
_HEADINGS = (
    "  Sent.                        Matched  Bracket   Cross        Correct Tag",
    " ID  Len.  Stat. Recal  Prec.  Bracket gold test Bracket Words  Tags Accracy",
    _RULE,
)
_FUNCTION_TAGS = re.compile("[-=].*")
_FEATURES = re.compile("(?<=.)##.*")
# The words that QUOTE_LABEL is about.
_QUOTES = ("'", '"', "/")


@dataclass
class Parameters:
    """A parameter file. Each key that it leaves out has evalb's default."""

    numbers: dict[str, int] = field(
        default_factory=lambda: {"DEBUG": 0, "MAX_ERROR": 10, "CUTOFF_LEN": 40, "LABELED": 1}
    )
    deleted: set[str] = field(default_factory=set)
    deleted_for_length: set[str] = field(default_factory=set)
    quote_labels: set[str] = field(default_factory=set)
    equal_labels: set[frozenset[str]] = field(default_factory=set)
    equal_words: set[frozenset[str]] = field(default_factory=set)


class _Row(NamedTuple):
    """One sentence's line of the report, or the sum of several."""

    length: int
    status: int
    matched: int = 0
    gold: int = 0
    test: int = 0
    crossing: int = 0
    words: int = 0
    right_tags: int = 0


def report(
    gold: Forest,
    test: Forest,
    parameters: Parameters,
    warn: Callable[[str], object],
) -> Iterator[str]:
    """The lines of evalb's report. Each tree has a TOP root, which is not scored."""
    if gold.lengths[len(test) :].any() or test.lengths[len(gold) :].any():
        raise InputError(f"the gold file has {len(gold)} lines but the test file {len(test)}")
    yield from _HEADINGS
    rows = []
    errors, limit = 0, parameters.numbers["MAX_ERROR"]
    # SPMRL's evalb, the one that takes features, also compares tags without their functions.
    spmrl = any(map(_FEATURES.search, [*gold.names, *test.names]))
    sides = (renamed(forest, partial(_FEATURES.sub, "")).split() for forest in (gold, test))
    for number, trees in enumerate(zip(*sides, strict=False), 1):
        pair = list(map(Sentence.from_columns, trees))
        length = sum(tag not in parameters.deleted_for_length for tag in pair[0].tags)
        kept = zip(pair, _kept_words(pair, parameters), strict=True)
        wanted, found = (_prepare(*side, parameters, spmrl) for side in kept)
        if not found.words:
            row = _Row(length, _SKIP)
        elif mismatch := _mismatch(wanted, found, parameters):
            warn(printable(f"{number} : {mismatch}"))
            # evalb allows one error more than its limit.
            if errors > limit:
                raise InputError(f"stopped at sentence {number}: MAX_ERROR is {limit}")
            errors += 1
            row = _Row(length, _ERROR)
        else:
            row = _score(wanted, found, length, parameters)
        rows.append(row)
        yield (
            f"{number:4}  {row.length:3}    {row.status}  {_recall_and_precision(row)}"
            f"   {row.matched:3}    {row.gold:3}  {row.test:3}    {row.crossing:3}"
            f"   {row.words:4}  {row.right_tags:4}   {percent(row.right_tags, row.words):6.2f}"
        )
    yield _RULE
    yield _total_line(_total(rows))
    yield "=== Summary ==="
    cutoff = parameters.numbers["CUTOFF_LEN"]
    yield from _summary("All", rows)
    yield from _summary(f"len<={cutoff}", [row for row in rows if row.length <= cutoff])


def _same(left: str, right: str, pairs: set[frozenset[str]]) -> bool:
    return left == right or frozenset((left, right)) in pairs


def _kept_words(pair: Sequence[Sentence], parameters: Parameters) -> list[list[bool]]:
    """Which words of each side are not deleted.

    If their numbers differ, a quote that only one side deletes is kept in both, provided that
    both tags are quote labels.
    """
    kept = [[tag not in parameters.deleted for tag in side.tags] for side in pair]
    if sum(kept[1]) in (0, sum(kept[0])):
        return kept
    gold_quotes, test_quotes = (
        [i for i, tag in enumerate(tags) if tag in parameters.quote_labels and words[i] in _QUOTES]
        for words, tags, _ in pair
    )
    for test in test_quotes:
        places, place = [0, *accumulate(kept[0])], sum(kept[1][:test])
        for gold in gold_quotes:
            if kept[0][gold] != kept[1][test] and places[gold] == place:
                kept[0][gold] = kept[1][test] = True
                break
    return kept


def _prepare(sentence: Sentence, keep: list[bool], parameters: Parameters, spmrl: bool) -> Sentence:
    """The sentence as it is compared: without deleted words and phrases, or function tags."""
    # EQ_LABEL widens the deletion of phrases, but not that of words.
    deleted = parameters.deleted.union(
        *(pair for pair in parameters.equal_labels if pair & parameters.deleted)
    )
    shorten = partial(_FUNCTION_TAGS.sub, "")
    words, tags, brackets = sentence.keep_words(keep, shorten)
    brackets = [bracket for bracket in brackets if bracket[0] not in deleted]
    return Sentence(words, list(map(shorten, tags)) if spmrl else tags, brackets)


def _mismatch(gold: Sentence, test: Sentence, parameters: Parameters) -> str:
    if len(gold.words) != len(test.words):
        return f"Length unmatch ({len(gold.words)}|{len(test.words)})"
    for left, right in zip(gold.words, test.words, strict=True):
        if not _same(left, right, parameters.equal_words):
            return f"Words unmatch ({left}|{right})"
    return ""


def _score(gold: Sentence, test: Sentence, length: int, parameters: Parameters) -> _Row:
    unmatched: dict[tuple[int, int], list[str]] = {}
    for label, start, end in test.brackets:
        unmatched.setdefault((start, end), []).append(label)
    matched = 0
    for label, start, end in gold.brackets:
        for other in unmatched.get((start, end), ()):
            if not parameters.numbers["LABELED"] or _same(label, other, parameters.equal_labels):
                unmatched[start, end].remove(other)
                matched += 1
                break
    spans = {(start, end) for _, start, end in gold.brackets}
    crossing = sum(
        any(left < start < right < end or start < left < end < right for left, right in spans)
        for _, start, end in test.brackets
        if (start, end) not in spans
    )
    right_tags = sum(
        _same(left, right, parameters.equal_labels)
        for left, right in zip(gold.tags, test.tags, strict=True)
    )
    brackets = len(gold.brackets), len(test.brackets)
    return _Row(length, _VALID, matched, *brackets, crossing, len(gold.words), right_tags)


def _total(rows: Sequence[_Row]) -> _Row:
    return _Row(*map(sum, zip(_Row(0, 0), *rows, strict=True)))


def _recall_and_precision(row: _Row) -> str:
    return f"{percent(row.matched, row.gold):6.2f} {percent(row.matched, row.test):6.2f}"


def _total_line(total: _Row) -> str:
    brackets = (
        f"{'':16}{_recall_and_precision(total)}"
        f" {total.matched:6} {total.gold:5} {total.test:5}  {total.crossing:5}"
    )
    accuracy = percent(total.right_tags, total.words)
    tags = f"  {total.words:5} {total.right_tags:5}   {accuracy:6.2f}"
    return brackets + tags if total.gold and total.test else tags


def _summary(title: str, rows: Sequence[_Row]) -> Iterator[str]:
    statuses = Counter(row.status for row in rows)
    valid = [row for row in rows if row.status == _VALID]
    total = _total(valid)

    def share(holds: Callable[[_Row], bool]) -> float:
        return percent(sum(map(holds, valid)), len(valid))

    counts = {
        "Number of sentence": len(rows),
        "Number of Error sentence": statuses[_ERROR],
        "Number of Skip  sentence": statuses[_SKIP],
        "Number of Valid sentence": len(valid),
    }
    measures = {
        "Bracketing Recall": percent(total.matched, total.gold),
        "Bracketing Precision": percent(total.matched, total.test),
        "Bracketing FMeasure": percent(2 * total.matched, total.gold + total.test),
        "Complete match": share(lambda row: row.matched == row.gold == row.test),
        "Average crossing": total.crossing / max(len(valid), 1),
        "No crossing": share(lambda row: row.crossing == 0),
        "2 or less crossing": share(lambda row: row.crossing <= 2),
        "Tagging accuracy": percent(total.right_tags, total.words),
    }
    yield from ("", f"-- {title} --")
    yield from (f"{name:26}= {count:6}" for name, count in counts.items())
    yield from (f"{name:26}= {value:6.2f}" for name, value in measures.items())
