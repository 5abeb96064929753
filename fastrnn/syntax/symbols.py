"""The symbol table: what patterns need to know of each label and word, computed once for each."""

from __future__ import annotations

import threading
from collections.abc import Callable, Sequence
from dataclasses import dataclass

import numpy as np

from fastrnn.base.arrays import Ints, bounds_of
from fastrnn.forest._reader import Numbering
from fastrnn.forest.forest import Forest
from fastrnn.languages.heads import basic_category
from fastrnn.syntax.conditions import Description

# A `FitsColumn` has a bit for nodes below the root and a bit for the root.
_AT_ROOT, _ANYWHERE = 2, 3
# A table starts afresh when it passes either limit, so that memory stays level.
_MAX_SYMBOLS, _MAX_CELLS = 100_000, 8_000_000

# It is called with new symbols, and with whether they are words.
Observer = Callable[[list[str], bool], None]


@dataclass(frozen=True)
class FitsColumn:
    """Whether a symbol fits a description, which is not negated."""

    description: Description

    def values(self, texts: list[str], text_ids: dict[str, int]) -> list[int]:
        description = self.description
        if description.by_category:
            texts = list(map(basic_category, texts))
        if description.expression:
            return [_ANYWHERE if match else 0 for match in description.expression.search(texts)]
        if not description.labels:
            return [_AT_ROOT if description.root else _ANYWHERE] * len(texts)
        places = {"TOP": _AT_ROOT} if "ROOT" in description.labels else {}
        places |= dict.fromkeys(description.labels, _ANYWHERE)
        return [places.get(text, 0) for text in texts]


@dataclass(frozen=True)
class TextColumn:
    """A number for the text of a symbol, or for a group that a regular expression finds in it."""

    description: Description
    group: int = 0

    def values(self, texts: list[str], text_ids: dict[str, int]) -> list[int]:
        if self.description.by_category:
            texts = list(map(basic_category, texts))
        if expression := self.description.expression:
            texts = [(match and match[self.group]) or "" for match in expression.search(texts)]
        return [text_ids.setdefault(text, len(text_ids)) for text in texts]


Column = FitsColumn | TextColumn


class SymbolTable(threading.local):
    """A row for each label and word that has been met. Each thread fills a table of its own."""

    def __init__(self, columns: Sequence[Column]) -> None:
        self._columns = columns
        self._clear()

    def _clear(self) -> None:
        # Each list has an entry for labels, and then one for words.
        self._numberings = [Numbering(), Numbering()]
        self._tables = [np.empty((0, len(self._columns)), np.int32)] * 2
        self._filled = [0, 0]
        self._text_ids: dict[str, int] = {}

    def rows(self, forest: Forest, on_new: Observer | None = None) -> Ints:
        """The rows of a forest's names and then of its tokens, shape (names + tokens, columns)."""
        if sum(self._filled) > min(_MAX_SYMBOLS, _MAX_CELLS // len(self._columns)):
            self._clear()
        bounds, names = bounds_of(list(map(len, forest.names))), len(forest.names)
        ranges = np.stack([bounds[:-1], bounds[1:]], axis=1)
        rows = np.empty((names + len(forest.tags), len(self._columns)), np.int32)
        self._look_up("".join(forest.names), ranges, False, rows[:names], on_new)
        self._look_up(forest.text, forest.offsets, True, rows[names:], on_new)
        return rows

    def _look_up(
        self, text: str, ranges: Ints, are_words: bool, rows: Ints, on_new: Observer | None
    ) -> None:
        numbering, table = self._numberings[are_words], self._tables[are_words]
        numbers, filled = numbering.number_words(text, ranges), self._filled[are_words]
        if new := numbering.strings[filled:]:
            if are_words:  # As in Tregex, these escapes read as the brackets that they stand for.
                new = [word.replace("-LRB-", "(").replace("-RRB-", ")") for word in new]
            if on_new:
                on_new(new, are_words)
            if filled + len(new) > len(table):
                table = np.resize(table, (2 * filled + len(new), len(self._columns)))
            for number, column in enumerate(self._columns):
                table[filled : filled + len(new), number] = column.values(new, self._text_ids)
            self._tables[are_words], self._filled[are_words] = table, filled + len(new)
        table.take(numbers, 0, rows, "clip")  # Only with "clip" does it write straight to `rows`.
