"""The stratified randomization test of Billingsley and Curran (2012), section 5.2.

If two parsers are equally good, it makes no difference which of them produced each sentence's
parse. The p-value is the share of permutations whose difference is at least the observed one.
"""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from fastrnn.errors import InputError
from fastrnn.evaluation.scoring import Tally, count, refuse_mismatches
from fastrnn.forest.forest import Forest

# The number of trials times that of sentences in one matrix product, which then takes 8 MB.
_BATCH_CELLS = 1 << 20
# Differences that are equal as fractions may differ in their last bits.
_ROUNDING = 1e-11


@dataclass(frozen=True)
class Difference:
    """One measure in percent for parsers A and B, B's gain over A, and its two-sided p-value."""

    a: float
    b: float
    difference: float
    p_value: float


@dataclass(frozen=True)
class Comparison:
    """`exact` is true if the `trials` were every possible permutation rather than a sample."""

    precision: Difference
    recall: Difference
    f1: Difference
    sentences: int
    trials: int
    exact: bool


def compare(
    gold: Forest,
    a: Forest,
    b: Forest,
    *,
    binarized: bool = False,
    max_length: int | None = None,
    trials: int = 10_000,
    seed: int = 0,
) -> Comparison:
    """Test whether two parsers' scores on the same sentences differ by more than chance."""
    first, second = (
        count(gold, parses, binarized=binarized, max_length=max_length).tallies for parses in (a, b)
    )
    return compare_tallies(first, second, trials=trials, seed=seed)


def compare_tallies(
    a: Sequence[Tally], b: Sequence[Tally], *, trials: int, seed: int
) -> Comparison:
    """The same test, given each sentence's counts. Sentences with equal counts cost no time."""
    if trials < 1:
        raise InputError(f"trials must be at least 1, not {trials}")
    refuse_mismatches([*a, *b])
    counts_a, counts_b = (
        np.array([(row.matched, row.predicted, row.gold) for row in rows], float).reshape(-1, 3)
        for rows in (a, b)
    )
    total_a, total_b = counts_a.sum(axis=0), counts_b.sum(axis=0)
    scores_a, scores_b = _measures(total_a), _measures(total_b)
    changes = (counts_b - counts_a)[(counts_a != counts_b).any(axis=1)]
    exact = 2 ** len(changes) <= trials
    if exact:
        trials = 2 ** len(changes)
    as_large = np.zeros(3)
    for swapped in _permutations(len(changes), trials, None if exact else seed):
        moved = swapped @ changes
        differences = np.abs(_measures(total_a + moved) - _measures(total_b - moved))
        as_large += (differences >= np.abs(scores_b - scores_a) - _ROUNDING).sum(axis=0)
    # A sample counts the real assignment too, so its p-value is never 0.
    p_values = as_large / trials if exact else (as_large + 1) / (trials + 1)
    precision, recall, f1 = (
        Difference(left, right, right - left, p_value)
        for left, right, p_value in np.column_stack([scores_a, scores_b, p_values]).tolist()
    )
    return Comparison(precision, recall, f1, len(a), trials, exact)


def _measures(counts: NDArray[np.float64]) -> NDArray[np.float64]:
    """Precision, recall and F1 from matched, predicted and gold counts. Shapes are (..., 3)."""
    matched, predicted, gold = counts[..., :1], counts[..., 1], counts[..., 2]
    wholes = np.stack([predicted, gold, (predicted + gold) / 2], axis=-1)
    measures: NDArray[np.float64] = 100 * matched / np.maximum(wholes, 1)
    return measures


def _permutations(sentences: int, trials: int, seed: int | None) -> Iterator[NDArray[np.float64]]:
    """Yield matrices of shape (trials, sentences), with a 1 where two parses are swapped.

    They are random, or with no seed they hold every permutation in turn.
    """
    random = np.random.default_rng(seed)
    step = max(1, _BATCH_CELLS // max(sentences, 1))
    for first in range(0, trials, step):
        numbers = np.arange(first, min(first + step, trials))
        if seed is None:
            yield (numbers[:, None] >> np.arange(sentences) & 1).astype(float)
        else:
            yield random.integers(2, size=(len(numbers), sentences), dtype=bool).astype(float)
