"""What a pattern needs to know of each distinct label and word, worked out once for each."""

from __future__ import annotations

import threading
from dataclasses import dataclass
from typing import TYPE_CHECKING

import numpy as np

from fastrnn.base.arrays import Ints, bounds_of
from fastrnn.forest._reader import Numbering
from fastrnn.forest.forest import Forest
from fastrnn.languages.heads import basic_category, head_table
from fastrnn.syntax.conditions import Description

if TYPE_CHECKING:
    import regex

# A `Fits` column has a bit for nodes below the root and a bit for the root.
_AT_ROOT, _ANYWHERE = 2, 3
# A vocabulary starts afresh when it passes either, so that memory stays level.
_MOST_SYMBOLS, _MOST_CELLS = 100_000, 8_000_000


def _search_each(expression: regex.Pattern[str], texts: list[str]) -> list[regex.Match[str] | None]:
    from fastrnn.syntax.regexes import search_each

    return search_each(expression, texts)


@dataclass(frozen=True)
class Fits:
    """Where a symbol fits a description, which is not negated."""

    description: Description

    def of(self, texts: list[str], values: dict[str, int]) -> list[int]:
        description = self.description
        if description.by_category:
            texts = list(map(basic_category, texts))
        if description.expression:
            found = _search_each(description.expression, texts)
            return [_ANYWHERE if match else 0 for match in found]
        if not description.labels:
            return [_AT_ROOT if description.root else _ANYWHERE] * len(texts)
        places = {"TOP": _AT_ROOT} if "ROOT" in description.labels else {}
        places |= dict.fromkeys(description.labels, _ANYWHERE)
        return [places.get(text, 0) for text in texts]


@dataclass(frozen=True)
class Value:
    """A symbol or a part of it, as a number that is the same for the same text."""

    by_category: bool
    expression: regex.Pattern[str] | None = None
    group: int = 0

    def of(self, texts: list[str], values: dict[str, int]) -> list[int]:
        if self.by_category:
            texts = list(map(basic_category, texts))
        if self.expression:
            found = _search_each(self.expression, texts)
            texts = [(match and match[self.group]) or "" for match in found]
        return [values.setdefault(text, len(values)) for text in texts]


@dataclass(frozen=True)
class HeadCategory:
    """A symbol's id in the head rules."""

    def of(self, texts: list[str], values: dict[str, int]) -> list[int]:
        ids = head_table().ids
        return [ids.get(basic_category(text), 0) for text in texts]


Column = Fits | Value | HeadCategory
Columns = tuple[Column, ...]


class _Strings:
    """Numbered labels or words, with their rows for each pattern that has asked."""

    def __init__(self, are_words: bool) -> None:
        self.numbering, self._are_words = Numbering(), are_words
        self._tables: dict[Columns, tuple[Ints, int]] = {}  # each with how many rows are filled

    def texts(self, first: int, last: int | None = None) -> list[str]:
        """As in Tregex, a word's -LRB- and -RRB- read as the brackets that they stand for."""
        texts = self.numbering.strings[first:last]
        if self._are_words:
            return [x.replace("-LRB-", "(").replace("-RRB-", ")") for x in texts]
        return texts

    def table(self, columns: Columns, values: dict[str, int]) -> Ints:
        table, filled = self._tables.get(columns) or (np.empty((0, len(columns)), np.int32), 0)
        if new := self.texts(filled):
            if filled + len(new) > len(table):
                table = np.resize(table, (2 * filled + len(new), len(columns)))
            for number, column in enumerate(columns):
                table[filled : filled + len(new), number] = column.of(new, values)
            self._tables[columns] = table, filled + len(new)
        return table

    def is_full(self) -> bool:
        cells = sum(table.size for table, _ in self._tables.values())
        return len(self.numbering.strings) > _MOST_SYMBOLS or cells > _MOST_CELLS


class Vocabulary(threading.local):
    """The labels and words that have been met. Each thread has its own."""

    def __init__(self) -> None:
        self.clear()

    def clear(self) -> None:
        self.names, self.words = _Strings(are_words=False), _Strings(are_words=True)
        self.values: dict[str, int] = {}


class Symbols:
    """A forest's names and then its tokens, which are the rows of the matcher's table."""

    def __init__(self, forest: Forest, vocabulary: Vocabulary) -> None:
        if vocabulary.names.is_full() or vocabulary.words.is_full():
            vocabulary.clear()
        self.forest = forest = forest.with_full_labels()
        self._names, self._words, self._values = (
            vocabulary.names,
            vocabulary.words,
            vocabulary.values,
        )
        bounds = bounds_of(list(map(len, forest.names)))
        ranges = np.stack([bounds[:-1], bounds[1:]], axis=1)
        self._name_ids = self._names.numbering.number_words("".join(forest.names), ranges)
        known = len(self._words.numbering.strings)
        self._word_ids = self._words.numbering.number_words(forest.text, forest.offsets)
        self._new = known, len(self._words.numbering.strings)

    def new_words(self) -> list[str]:
        """Those that the vocabulary had not met."""
        return self._words.texts(*self._new)

    def table(self, columns: Columns) -> Ints:
        """Shape (names + tokens, columns). Only the thread that made these symbols may ask."""
        names = len(self._name_ids)
        table = np.empty((names + len(self._word_ids), len(columns)), np.int32)
        # Only with "clip" does `take` write straight to its output.
        self._names.table(columns, self._values).take(self._name_ids, 0, table[:names], "clip")
        self._words.table(columns, self._values).take(self._word_ids, 0, table[names:], "clip")
        return table
