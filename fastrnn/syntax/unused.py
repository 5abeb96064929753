"""Warnings about labels that a pattern names and the trees never use: likely typing errors."""

from __future__ import annotations

from collections.abc import Iterator

from fastrnn.languages.heads import basic_category
from fastrnn.syntax.conditions import straighten
from fastrnn.syntax.search import Searcher
from fastrnn.syntax.symbols import FitsColumn


class UnusedLabels:
    """Watches the labels and words that a searcher meets, and afterwards gives warnings."""

    def __init__(self, searcher: Searcher) -> None:
        self._descriptions = [x.description for x in searcher.columns if isinstance(x, FitsColumn)]
        # Labels that are compared whole, and those that are compared with categories.
        self._unseen: dict[bool, set[str]] = {False: set(), True: set()}
        for description in self._descriptions:
            self._unseen[description.by_category].update(set(description.labels) - {"ROOT"})
        self._names: set[str] = set()
        searcher.on_new_symbols = self._see

    def _see(self, texts: list[str], are_words: bool) -> None:
        self._names.update(() if are_words else texts)
        for by_category, unseen in self._unseen.items():
            if unseen:
                seen = list(map(basic_category, texts)) if by_category else texts
                unseen.difference_update(seen, list(map(straighten, seen)))

    def warnings(self, *, may_add_functions: bool) -> Iterator[str]:
        """A warning for each unused label. Of words such as `is|was`, one is enough."""
        suspects = {}
        for description in self._descriptions if self._names else ():
            unseen = [x for x in description.labels if x in self._unseen[description.by_category]]
            for label in unseen:
                like_a_label = label.isupper() or label.upper() in self._names
                if like_a_label or len(unseen) == len(description.labels):
                    suspects[label] = description.by_category
        categories = set(map(basic_category, self._names))
        for label, by_category in suspects.items():
            category = basic_category(label)
            if label != label.upper() and label.upper() in categories:
                hint = f"; did you mean {label.upper()}?"
            elif category != label and by_category:
                hint = f"; '@' compares categories, such as {category}"
            elif category != label and category in categories and may_add_functions:
                hint = "; did you mean to add --function-tags?"
            else:
                hint = f"; did you mean @{label}?" if label in categories else ""
            yield f"the trees have no label or word {label!r}{hint}"
