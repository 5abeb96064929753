"""Syntactic complexity: the nine counts and 14 indices of Lu (2010), the L2SCA."""

from __future__ import annotations

from collections.abc import Sequence
from functools import cache

import numpy as np
from numpy.typing import NDArray

from fastrnn.errors import InputError
from fastrnn.forest.forest import Forest
from fastrnn.syntax.search import Searcher

_FINITE_TAG = "MD|VBD|VBP|VBZ"
_FINITE_VP = f"(VP <# {_FINITE_TAG})"
_FINITE_CLAUSE = (
    f"(S|SINV|SQ [ <# {_FINITE_TAG} | < {_FINITE_VP} | < (VP < CC < {_FINITE_VP})"
    " | > _ROOT_ <, (VP <# VB) ])"  # an imperative
)
_SENTENTIAL = "S|SBARQ|SINV|SQ"
_MAIN_UNIT = f"({_SENTENTIAL} [ > _ROOT_ | $-- {_SENTENTIAL} !>> SBAR|VP ])"
_DEPENDENT_CLAUSE = f"(SBAR < {_FINITE_CLAUSE})"

# Each count is the sum, over its patterns, of the nodes that match.
STRUCTURES = {
    "W": [r"/^[A-Z]+\$?$/ <: (!/[-()–—]/ !< __)"],
    "S": ["_ROOT_ < __"],
    "VP": ["VP > S|SINV|SQ", f"{_FINITE_TAG} > (SQ !< VP)"],
    "C": [_FINITE_CLAUSE, f"FRAG > _ROOT_ !<< {_FINITE_CLAUSE}"],
    "T": [_MAIN_UNIT, f"FRAG > _ROOT_ !<< {_MAIN_UNIT}"],
    "DC": [_DEPENDENT_CLAUSE],
    "CT": [f"{_MAIN_UNIT} << {_DEPENDENT_CLAUSE}"],
    "CP": ["ADJP|ADVP|NP|VP < CC"],
    "CN": [
        "NP !> NP [ << JJ|POS|PP|S|VBG | << (NP $++ NP !$+ CC) ]",
        "SBAR [ > VP | $+ VP ] [ <# WHNP | <# (IN < that|That|for|For) | <, S ]",
        "S $+ VP < (VP <# VBG|TO)",
    ],
}
_MEAN_LENGTHS = {"MLS": "W/S", "MLT": "W/T", "MLC": "W/C"}
_RATIOS = "C/S VP/T C/T DC/C DC/T T/S CT/T CP/T CP/C CN/T CN/C"
INDICES = _MEAN_LENGTHS | {ratio: ratio for ratio in _RATIOS.split()}


class TooLarge(InputError):
    """A tree on which a search gave up. `tree` is its place in its forest."""

    def __init__(self, tree: int) -> None:
        super().__init__("it is too large to measure")
        self.tree = tree


@cache
def _searcher() -> Searcher:
    return Searcher(*(pattern for patterns in STRUCTURES.values() for pattern in patterns))


def count_structures(forest: Forest) -> NDArray[np.int64]:
    """The nine counts of each of some cleaned trees, shape (trees, 9)."""
    counts = np.zeros((len(forest), len(STRUCTURES)), np.int64)
    columns = [column for column, patterns in enumerate(STRUCTURES.values()) for _ in patterns]
    for column, result in zip(columns, _searcher().search(forest, unique=True), strict=True):
        if result.too_slow is not None:
            raise TooLarge(result.too_slow)
        counts[:, column] += result.counts
    return counts


def with_indices(totals: Sequence[int]) -> dict[str, float]:
    """A text's nine counts by name, and then the indices. One whose divisor is 0 is 0."""
    measures: dict[str, float] = dict(zip(STRUCTURES, totals, strict=True))
    for name, ratio in INDICES.items():
        above, below = (measures[count] for count in ratio.split("/"))
        measures[name] = above / below if below else 0.0
    return measures
