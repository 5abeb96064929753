"""Building a `Forest` from derivations."""

from __future__ import annotations

from collections.abc import Sequence
from itertools import pairwise
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from fastrnn.base.arrays import Ints, bounds_of, runs
from fastrnn.forest.forest import Forest, find_parents
from fastrnn.forest.labels import TOP
from fastrnn.ssn.network import Doubles
from fastrnn.ssn.transitions import Derivations, LabelSet, Phrases
from fastrnn.text.request import Request

# Below this depth a span gets one label at most, so that 400 words nest under 500 levels.
DEEPEST_CHAIN = 90


class Tags(NamedTuple):
    """A tag for each token of a request."""

    names: Sequence[str]
    ids: Ints  # shape (tokens,)


def _too_deep(phrases: Phrases, bounds: Ints) -> NDArray[np.bool_]:
    """Shape (phrases,): which phrases are unary and lie deeper than DEEPEST_CHAIN."""
    dropped = np.zeros(len(phrases.trees), bool)
    for tree in np.flatnonzero(np.diff(bounds) > DEEPEST_CHAIN):
        own = slice(bounds[tree], bounds[tree + 1])
        spans = zip(phrases.starts[own].tolist(), phrases.ends[own].tolist(), strict=True)
        open_ends: list[int] = []
        for row, (above, span) in enumerate(pairwise([(0, 0), *spans]), own.start):
            while open_ends and open_ends[-1] <= span[0]:
                open_ends.pop()
            if len(open_ends) > DEEPEST_CHAIN and above == span:
                dropped[row - 1] = True
            else:
                open_ends.append(span[1])
    return dropped


def build_forest(
    request: Request, tags: Tags, labels: LabelSet, derivations: Derivations, scores: Doubles
) -> Forest:
    """A tree for each derivation, over the words of the sentence that owns it."""
    phrases, owners = labels.phrases(derivations), derivations.owners
    every_tree = np.arange(len(owners) + 1, dtype=np.int32)
    dropped = _too_deep(phrases, phrases.trees.searchsorted(every_tree).astype(np.int32))
    phrases = Phrases(*(column[~dropped] for column in phrases))
    firsts = phrases.trees.searchsorted(every_tree).astype(np.int32)

    text, offsets, bounds, ranges = request.tokens
    lengths = np.diff(bounds)[owners]
    tokens, token_bounds = runs(bounds[owners], lengths), bounds_of(lengths)
    root = len(labels.plain)
    starts, ends = (
        np.insert(phrases.starts, firsts[:-1], 0),
        np.insert(phrases.ends, firsts[:-1], lengths),
    )
    forest = Forest(
        names=[*labels.plain, TOP, *tags.names],
        text=text,
        token_bounds=token_bounds,
        phrase_bounds=firsts + every_tree,
        ranges=ranges[owners],
        offsets=offsets[tokens],
        tags=tags.ids[tokens] + np.int32(root + 1),
        labels=np.insert(phrases.labels, firsts[:-1], root),
        starts=starts,
        ends=ends,
        parents=find_parents(token_bounds, firsts + every_tree, starts, ends)[0],
        bases=None if request.base is None else ranges[owners, 0].astype(np.int64) + request.base,
        owners=owners,
        scores=scores,
    )
    # Each tree has one derivation, so only dropped phrases can make two trees the same.
    return drop_duplicates(forest) if dropped.any() else forest


def drop_duplicates(lists: Forest) -> Forest:
    """Keep only the first of any equal trees in each n-best list."""
    assert lists.owners is not None
    firsts: dict[tuple[int, str], int] = {}
    for row, key in enumerate(zip(lists.owners.tolist(), lists.strings(), strict=True)):
        firsts.setdefault(key, row)
    return lists.take(np.fromiter(firsts.values(), np.intp))
