"""Head rules, which say which child heads a phrase. Each language supplies its own table."""

from __future__ import annotations

import re
from collections.abc import Collection, Iterable, Mapping, Sequence
from functools import lru_cache

import numpy as np

_CATEGORY = re.compile(r"(?s)(?:([-=|#^~_[])[^-=|#^~_[]*\1|.?)[^-=|#^~_[]*")

# A rule is a list of (side, categories), tried in turn. The side, "left" or "right", is the end
# from which the children are scanned for each category in turn. Categories joined by `|` are looked
# for together. If no scan finds a child, the head is the child at which the last scan began.
Rule = Sequence[tuple[str, str]]


@lru_cache(maxsize=1 << 12)
def basic_category(label: str) -> str:
    """A label or word as Tregex's `@` cuts it: `NP-SBJ-1` gives `NP`, and `-NONE-` stays whole."""
    found = _CATEGORY.match(label)
    return found[0] if found else label


class HeadRules:
    """A table of head rules, held as arrays so that the compiled matcher can read it too.

    A phrase with no rule is headed by its first child. A head that follows one of `conjunctions`
    gives way to the child before the conjunction, unless that child is one of `punctuation`.

    ids: the number of each category that the rules name. Any other category has the number 0.
    ranks: shape (ids, ids). For a phrase and a child, it is twice the number of the first scan that
        finds the child, plus 1 if that scan is from the right. The lowest rank wins.
    conjunctions, punctuation: shape (ids,), each 1 or 0.
    """

    def __init__(
        self, rules: Mapping[str, Rule], conjunctions: Collection[str], punctuation: Collection[str]
    ) -> None:
        named = " ".join(groups for rule in rules.values() for _, groups in rule).replace("|", " ")
        names = ["", *sorted({*rules, *named.split(), *conjunctions, *punctuation})]
        self.ids = {name: number for number, name in enumerate(names)}
        self.conjunctions = np.array([name in conjunctions for name in names], np.int32)
        self.punctuation = np.array([name in punctuation for name in names], np.int32)
        self.ranks = np.zeros((len(names), len(names)), np.int32)
        for name, rule in rules.items():
            scans = [(side == "right", group) for side, groups in rule for group in groups.split()]
            row = self.ranks[self.ids[name]]
            row[:] = 2 * len(scans) + (rule[-1][0] == "right")
            for number, (from_right, group) in reversed(list(enumerate(scans))):
                row[self.category_ids(group.split("|"))] = 2 * number + from_right

    def category_ids(self, labels: Iterable[str]) -> list[int]:
        """The number of each label's category."""
        return [self.ids.get(basic_category(label), 0) for label in labels]

    def head_position(self, label: str, child_labels: Sequence[str]) -> int:
        """The position of the head among a phrase's children, of which there must be some."""
        phrase, *children = self.category_ids([label, *child_labels])
        row = self.ranks[phrase].tolist()
        ranks = [row[child] for child in children]
        lowest = min(ranks)
        head = len(ranks) - 1 - ranks[::-1].index(lowest) if lowest % 2 else ranks.index(lowest)
        conjoined = lowest != row[0] and head >= 2 and self.conjunctions[children[head - 1]]
        return head - 2 if conjoined and not self.punctuation[children[head - 2]] else head
