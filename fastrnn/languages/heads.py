"""Which child heads a phrase."""

from __future__ import annotations

import re
from collections.abc import Sequence
from functools import cache, lru_cache
from typing import NamedTuple

import numpy as np

from fastrnn.base.arrays import Ints
from fastrnn.languages.english import heads as english

_CATEGORY = re.compile(r"(?s)(?:([-=|#^~_[])[^-=|#^~_[]*\1|.?)[^-=|#^~_[]*")


@lru_cache(maxsize=1 << 12)
def basic_category(label: str) -> str:
    """A label or word as Tregex's `@` cuts it: `NP-SBJ-1` gives `NP`, and `-NONE-` stays whole."""
    found = _CATEGORY.match(label)
    return found[0] if found else label


class Search(NamedTuple):
    """One look through a phrase's children."""

    from_right: bool
    categories: frozenset[str]


@cache
def _searches(category: str) -> list[Search]:
    """A rule's searches. The last is for no category: it only says where the last resort lies."""
    rule = english.HEAD_RULES.get(category, english.DEFAULT_HEAD_RULE)
    searches = [
        Search(side == "right", frozenset(group.split("|")))
        for side, groups in rule
        for group in groups.split()
    ]
    return [*searches, Search(rule[-1][0] == "right", frozenset())]


def head_position(label: str, child_labels: Sequence[str]) -> int:
    """The position of the head among a phrase's children, of which there must be some."""
    category = basic_category(label)
    children = [basic_category(child) for child in child_labels]
    for search in _searches(category if category in english.HEAD_RULES else ""):
        found = [at for at, child in enumerate(children) if child in search.categories]
        if found:
            at = found[-1] if search.from_right else found[0]
            conjoined = at >= 2 and children[at - 1] in english.CONJUNCTIONS
            return at - 2 if conjoined and children[at - 2] not in english.PUNCTUATION else at
    return len(children) - 1 if search.from_right else 0


class HeadTable(NamedTuple):
    """The rules as arrays, for compiled code. A category that they do not name has the id 0."""

    ids: dict[str, int]
    # Shape (ids, ids): for a phrase and a child, twice the number of the search that finds the
    # child, plus 1 if it is from the right. The lowest wins.
    ranks: Ints
    # Shape (ids,): the rank of the children that no search finds.
    last_resorts: Ints
    conjunctions: Ints  # shape (ids,): 1 or 0
    punctuation: Ints  # shape (ids,): 1 or 0


@cache
def head_table() -> HeadTable:
    named = {name for rule in english.HEAD_RULES for s in _searches(rule) for name in s.categories}
    names = [
        "",
        *sorted(named.union(english.HEAD_RULES, english.CONJUNCTIONS, english.PUNCTUATION)),
    ]
    ids = {name: number for number, name in enumerate(names)}
    ranks = np.empty((len(ids), len(ids)), np.int32)
    for name, row in zip(names, ranks, strict=True):
        for number, search in reversed(list(enumerate(_searches(name)))):
            children = [ids[child] for child in search.categories] or slice(None)
            row[children] = 2 * number + search.from_right
    return HeadTable(
        ids,
        ranks,
        last_resorts=ranks[:, 0].copy(),
        conjunctions=np.array([name in english.CONJUNCTIONS for name in names], np.int32),
        punctuation=np.array([name in english.PUNCTUATION for name in names], np.int32),
    )
