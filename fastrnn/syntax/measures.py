"""The table of syntactic measures: its columns, and the counts that they are ratios of."""

from __future__ import annotations

from collections.abc import Collection, Iterable, Mapping
from typing import NamedTuple

import numpy as np

from fastrnn.base.arrays import Mask
from fastrnn.errors import InputError
from fastrnn.forest.forest import Forest
from fastrnn.languages import language_named
from fastrnn.syntax import depth
from fastrnn.syntax.clauses import complex_t_units, separate_t_units
from fastrnn.syntax.depth import Values
from fastrnn.syntax.finder import SpanFinder
from fastrnn.syntax.spans import Indices, Spans, token_spans
from fastrnn.syntax.words import Words

GROUPS = ("l2sca", "depth", "phrases", "dependencies", "constructions")
STRUCTURES = ("W", "S", "VP", "C", "T", "DC", "CT", "CP", "CN")
_MEAN_LENGTHS = {"MLS": "W/S", "MLT": "W/T", "MLC": "W/C"}
_RATIOS = "C/S VP/T C/T DC/C DC/T T/S CT/T CP/T CP/C CN/T CN/C"
INDICES = _MEAN_LENGTHS | {ratio: ratio for ratio in _RATIOS.split()}
# Relations of Universal Dependencies. A subtype such as `nsubj:pass` counts under its relation.
_RELATIONS = (
    "nsubj obj iobj csubj ccomp xcomp obl advcl advmod aux cop mark "
    "nmod appos acl amod det case compound conj parataxis"
)
# Patterns that the measures need but do not print. The space keeps them apart from users' names.
_FIRST_CONJUNCT, _FINITE_CLAUSE, _MAIN_VERB = " conjuncts", " clauses", " verbs"
_RESERVED = ("id", "sentence", "text", "skipped", "W", "S")


class Measure(NamedTuple):
    """A column: a total over a text, or `scale` times the ratio of two totals."""

    name: str
    total: str
    divisor: str | None = None
    scale: int = 1


class Counts(NamedTuple):
    """What was found in a forest. Trees that are left out have zeros, but for `skipped`."""

    totals: Values  # shape (trees, totals)
    has_words: Mask  # shape (trees,)
    spans: dict[str, Spans]  # if asked for: what each column counted, under the column's name


def _rate(name: str) -> Measure:
    return Measure(f"{name}_rate", f"{name}_rate", "W", 1000)


def _mean(name: str) -> Measure:
    """A mean over the sentences that have a value."""
    return Measure(name, name, f" sentences with {name}")


def chosen_groups(names: Iterable[str], language: str, has_dependencies: bool) -> tuple[str, ...]:
    """Some groups in the table's order. "all" stands for each one that the trees allow."""
    chosen = list(names)
    for name in chosen:
        if name not in (*GROUPS, "all"):
            raise InputError(
                f"there are no measures {name!r}; choose from {', '.join(GROUPS)} or all"
            )
    if "all" in chosen:
        allowed = {"depth": True, "dependencies": has_dependencies}
        chosen += [group for group in GROUPS if allowed.get(group, language == "english")]
    return tuple(group for group in GROUPS if group in chosen)


class Measures:
    """The measures of some groups, and then a count for each of a user's named patterns.

    It is thread-safe. For a language without `SyntaxPatterns`, `depth` has only `height` and
    `yngve`, and the groups that need patterns raise `InputError`.
    """

    def __init__(self, groups: Collection[str], patterns: Mapping[str, str], language: str) -> None:
        self._groups = groups
        needs_patterns = language == "english" or {*groups} - {"depth", "dependencies"}
        self._syntax = language_named(language).patterns() if needs_patterns else None
        self.columns, own_patterns = self._plan()
        taken = {*_RESERVED, *(column.name for column in self.columns)}
        for name in patterns:
            if name in taken:
                raise InputError(f"a pattern is named {name!r}, which is a column's name already")
        self.columns += [Measure(name, name) for name in patterns]
        self._finder = SpanFinder({**own_patterns, **patterns})
        named = (x for column in self.columns for x in (column.total, column.divisor) if x)
        # The index of each total in a row of `Counts.totals`.
        self.totals = {x: i for i, x in enumerate(dict.fromkeys(["W", "S", "skipped", *named]))}
        self._dividends = [self.totals[column.total] for column in self.columns]
        self._divisors = [self.totals[column.divisor or "W"] for column in self.columns]
        self._scales = np.array([column.scale for column in self.columns])
        self.is_count: Mask = np.array([column.divisor is None for column in self.columns], bool)

    def _plan(self) -> tuple[list[Measure], dict[str, str]]:
        """The columns of the groups, and the patterns that they need."""
        groups, syntax, columns = self._groups, self._syntax, []
        patterns = {_FINITE_CLAUSE: syntax.finite_clause} if syntax else {}
        if syntax and "l2sca" in groups:
            columns += [Measure(name, name) for name in STRUCTURES]
            columns += [
                Measure(name, ratio.split("/")[0], ratio.split("/")[1])
                for name, ratio in INDICES.items()
            ]
            patterns |= {**syntax.structures, _FIRST_CONJUNCT: syntax.first_conjunct}
        if "depth" in groups:
            columns += [_mean("height"), _mean("yngve")]
        if syntax and "depth" in groups:
            columns += [_mean("frazier"), _mean("words_before_verb")]
            patterns[_MAIN_VERB] = syntax.main_verb
        for label in syntax.phrase_labels if syntax and "phrases" in groups else ():
            columns += [
                _rate(label),
                Measure(f"{label}_length", f"{label}_length", f"{label}_rate"),
            ]
            patterns[f"{label}_rate"] = f"{label} < (__ < __)"  # a phrase, and not a tag or a word
        if "dependencies" in groups:
            columns += [_mean("dependency_distance"), *map(_rate, _RELATIONS.split())]
        if syntax and "constructions" in groups:
            columns += [Measure(name, name) for name in syntax.constructions]
            patterns |= syntax.constructions
        return columns, patterns

    def count(
        self, forest: Forest, starts_line: Mask | None = None, *, with_spans: bool = False
    ) -> Counts:
        """Count in each tree of a cleaned forest.

        For running text, `starts_line` of shape (trees,) says which trees start a line. One of
        those that has no final stop and no clause is not prose, and is left out.
        """
        totals = np.zeros((len(self.totals), len(forest)))
        if not len(forest.tags):
            return Counts(totals.T, np.zeros(len(forest), bool), {})
        words, spans = self._finder.find(forest)
        spans["S"] = words.sentences
        if "l2sca" in self._groups:
            coordinated = forest, spans["T"], spans[_FIRST_CONJUNCT]
            spans["T"] = separate_t_units(*coordinated)
            spans["CT"] = complex_t_units(*coordinated, spans["DC"])
        if "dependencies" in self._groups:
            spans |= _relation_spans(forest)
        for name in self.totals.keys() & spans.keys():
            totals[self.totals[name]] = np.bincount(spans[name].trees, minlength=len(forest))
        for name, (trees, amounts) in self._amounts(forest, words, spans).items():
            totals[self.totals[name]] = np.bincount(trees, amounts, len(forest))

        lengths = np.diff(words.words_before[forest.token_bounds])
        is_prose = has_words = lengths > 0
        if starts_line is not None and self._syntax:
            is_prose = ~starts_line | words.follows_stop(forest.token_bounds[1:])
            is_prose[spans[_FINITE_CLAUSE].trees] = True
            is_prose &= has_words
        totals[self.totals["W"]] = lengths
        totals *= is_prose
        totals[self.totals["skipped"]] = lengths * ~is_prose
        if not with_spans:
            return Counts(totals.T, has_words, {})
        spans["W"] = token_spans(forest, *words.word_ranges())
        names = [column.name for column in self.columns if column.name in spans]
        counted = {name: spans[name].take(is_prose[spans[name].trees]) for name in names}
        counted["skipped"] = words.sentences.take(~is_prose[words.sentences.trees])
        return Counts(totals.T, has_words, counted)

    def _amounts(
        self, forest: Forest, words: Words, spans: dict[str, Spans]
    ) -> dict[str, tuple[Indices, Values]]:
        """For each total that is a sum and not a count, its amounts and the tree of each."""
        syntax, amounts = self._syntax, {}
        by_sentence: dict[str, Values] = {}
        if "depth" in self._groups:
            by_sentence |= {
                "height": depth.height(forest, words),
                "yngve": depth.yngve(forest, words),
            }
        if syntax and "depth" in self._groups:
            by_sentence["frazier"] = depth.frazier(forest, words, syntax.sentence_labels)
            by_sentence["words_before_verb"] = depth.words_before_verb(words, spans[_MAIN_VERB])
        if "dependencies" in self._groups:
            by_sentence["dependency_distance"] = depth.dependency_distance(forest, words)
        for name, values in by_sentence.items():
            has_value = ~np.isnan(values)
            amounts[name] = words.sentences.trees[has_value], values[has_value]
            amounts[f" sentences with {name}"] = words.sentences.trees, has_value.astype(float)
        for label in syntax.phrase_labels if syntax and "phrases" in self._groups else ():
            trees, _, starts, ends = spans[f"{label}_rate"]
            lengths = words.words_before[ends] - words.words_before[starts]
            amounts[f"{label}_length"] = trees, lengths.astype(float)
        return amounts

    def values(self, totals: Values) -> Values:
        """The columns of some texts, shape (texts, columns). A ratio whose divisor is 0 is 0."""
        divisors = np.where(self.is_count, 1, totals[:, self._divisors])
        dividends = totals[:, self._dividends] * self._scales
        return np.asarray(dividends / np.where(divisors > 0, divisors, np.inf))


def _relation_spans(forest: Forest) -> dict[str, Spans]:
    """The dependent words of each relation."""
    if forest.relations is None:
        raise InputError(
            "the measures `dependencies` need trees that were parsed with dependencies, "
            "and these trees have none; measure the text itself, or name only the other groups"
        )
    numbers = {name: number for number, name in enumerate(_RELATIONS.split())}
    relations = np.array(
        [numbers.get(name.partition(":")[0], -1) for name in forest.names], np.int8
    )
    relations = relations[forest.relations]
    tokens = np.argsort(relations, kind="stable")
    spans = token_spans(forest, tokens, tokens + 1)
    bounds = relations[tokens].searchsorted(np.arange(len(numbers) + 1)).tolist()
    return {f"{name}_rate": spans.take(slice(*bounds[i : i + 2])) for name, i in numbers.items()}
