"""Reranking a first parser's n-best lists with an SSN (Henderson 2004, section 6)."""

from __future__ import annotations

from collections.abc import Collection
from dataclasses import dataclass, replace

import numpy as np
from numpy.typing import NDArray

from fastrnn.base.arrays import Ints
from fastrnn.errors import InputError
from fastrnn.forest.forest import Forest
from fastrnn.ssn.engine import SsnEngine
from fastrnn.ssn.model import SsnModel
from fastrnn.ssn.network import Doubles
from fastrnn.ssn.results import drop_duplicates
from fastrnn.text.request import Engine, Request

# A small treebank lacks the rarest labels of a large one of the same kind.
LEAST_KNOWN = 2 / 3


def check_labels(
    reranker: SsnModel, parser: str, labels: Collection[str], tags: Collection[str]
) -> None:
    """Refuse a reranker that was trained on another kind of treebank than the parser."""
    for kind, names, known in (
        ("labels", labels, reranker.labels.plain),
        ("tags", tags, reranker.tag_ids),
    ):
        unknown = sorted(name for name in names if name not in known)
        if len(names) - len(unknown) < LEAST_KNOWN * len(names):
            raise InputError(
                f"{reranker.file.source} cannot rerank {parser}: their label sets do not match; "
                f"it lacks {len(unknown)} of the {len(names)} {kind}, "
                f"such as {', '.join(unknown[:5])}"
            )


def _ranks(owners: Ints) -> NDArray[np.intp]:
    """The rank of each tree in its list, from 0."""
    return np.arange(len(owners)) - owners.searchsorted(owners)


def prune_nbest(lists: Forest, threshold: float, fewest: int = 1) -> Forest:
    """Keep each list's first `fewest` trees, and those within `threshold` of its best (0: all)."""
    if not threshold:
        return lists
    assert lists.owners is not None and lists.scores is not None
    behind = lists.scores[lists.owners.searchsorted(lists.owners)] - lists.scores
    return lists.take(np.flatnonzero((behind <= threshold) | (_ranks(lists.owners) < fewest)))


def best_of(lists: Forest, scores: Doubles, count: int = 1) -> Forest:
    """The best `count` trees of each list by new scores, which they then carry."""
    assert lists.owners is not None
    order = np.lexsort((-scores, lists.owners))
    return replace(lists, scores=scores).take(order[_ranks(lists.owners) < count])


@dataclass(frozen=True, kw_only=True)
class Reranker:
    """A tree's score is `first_weight` times its first one, plus `weight` times the SSN's."""

    first: Engine
    ssn: SsnEngine
    first_weight: float
    weight: float
    gap: float = 0  # the threshold of `prune_nbest`
    with_best: bool = False  # whether the first parser's single best tree joins its list

    def candidates(self, request: Request, most: int, fewest: int = 1) -> Forest:
        """The first parser's n-best lists, pruned."""
        lists = prune_nbest(self.first.parse_nbest(request, most), self.gap, fewest)
        if not self.with_best:
            return lists
        best = self.first.parse(request)
        best = replace(best, owners=np.arange(len(best), dtype=np.int32))
        assert best.owners is not None and lists.owners is not None
        owners = np.concatenate([best.owners, lists.owners])
        joined = replace(Forest.concatenate([best, lists]), owners=owners)
        return drop_duplicates(joined.take(np.argsort(owners, kind="stable")))

    def parse_nbest(self, request: Request, count: int) -> Forest:
        """Up to `count` distinct trees a sentence, best first."""
        lists = self.candidates(request, max(count, self.ssn.model.reranking.rerank_list), count)
        assert lists.scores is not None
        scores = self.first_weight * lists.scores + self.weight * self.ssn.scores(request, lists)
        return best_of(lists, scores, count)

    def parse(self, request: Request) -> Forest:
        """The best tree of each sentence."""
        return replace(self.parse_nbest(request, 1), owners=None)
