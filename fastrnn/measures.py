"""`complexity`: the syntactic measures of a text, from its `Tree`s."""

from __future__ import annotations

from collections.abc import Iterable, Mapping
from dataclasses import replace
from functools import lru_cache
from itertools import chain

import numpy as np

from fastrnn.base.arrays import Ints
from fastrnn.errors import InputError
from fastrnn.forest.cleaning import clean
from fastrnn.forest.forest import Forest
from fastrnn.patterns import batches_of
from fastrnn.syntax.finder import TooSlow
from fastrnn.syntax.measures import Measures, chosen_groups
from fastrnn.tree import Tree, forest_of


def complexity(
    trees: Tree | Iterable[Tree],
    measures: str | Iterable[str] = "l2sca",
    *,
    patterns: Mapping[str, str] | None = None,
) -> dict[str, float]:
    """The syntactic measures of one text, by name. Traces and function tags are ignored.

    `measures` names groups: "l2sca", "depth", "phrases", "dependencies", "constructions", or "all"
    for each group that the trees allow. `patterns` maps further names to Tregex patterns, whose
    distinct matches are counted. Every tree that has a word is measured, even if it is a heading.

    >>> tree = Tree.from_string("(TOP (S (NP (NNS Owls)) (VP (VBP hoot))))")
    >>> values = complexity(tree, ["l2sca", "depth"], patterns={"plurals": "NNS"})
    >>> values["T"], values["MLT"], values["yngve"], values["plurals"]
    (1, 2.0, 0.5, 1)
    """
    forests = map(forest_of, batches_of(trees))
    first = next(forests, None) or forest_of([])
    names = [measures] if isinstance(measures, str) else measures
    groups = chosen_groups(names, first.language, first.heads is not None)
    table = _measures(groups, tuple((patterns or {}).items()), first.language)
    totals, before = np.zeros((1, len(table.totals))), 0
    for forest in chain([first], forests):
        cleaned, kept = _cleaned(forest)
        try:
            totals += table.count(cleaned).totals.sum(axis=0)
        except TooSlow as error:
            raise InputError(f"tree {before + kept[error.tree] + 1}: {error}") from None
        before += len(forest)
    values = zip(table.columns, table.values(totals)[0].tolist(), strict=True)
    return {column.name: value if column.divisor else int(value) for column, value in values}


@lru_cache(maxsize=8)
def _measures(
    groups: tuple[str, ...], patterns: tuple[tuple[str, str], ...], language: str
) -> Measures:
    return Measures(groups, dict(patterns), language)


def _cleaned(forest: Forest) -> tuple[Forest, Ints]:
    """`clean`, but with the language kept, and the dependencies too if no token is removed."""
    cleaned, kept = clean(forest)
    cleaned = replace(cleaned, language=forest.language)
    if forest.relations is None or len(cleaned.tags) < len(forest.tags):
        return cleaned, kept
    names, relations = [*cleaned.names, *forest.names], forest.relations + len(cleaned.names)
    return replace(cleaned, names=names, heads=forest.heads, relations=relations), kept
