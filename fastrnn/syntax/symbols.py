"""The symbol table: what patterns need to know of each label and word, computed once for each."""

from __future__ import annotations

import re
import threading
from abc import ABC, abstractmethod
from collections.abc import Callable, Sequence
from dataclasses import dataclass

import numpy as np

from fastrnn.base.arrays import Ints, as_one_text
from fastrnn.errors import InputError
from fastrnn.forest._reader import Numbering
from fastrnn.forest.forest import Forest
from fastrnn.forest.lemmas import apply_rule
from fastrnn.syntax.conditions import Description

# A `FitsColumn` has a bit for nodes below the root and a bit for the root.
_AT_ROOT, _ANYWHERE = 2, 3
# A table starts afresh when it passes either limit, so that memory stays level.
_MAX_SYMBOLS, _MAX_CELLS = 100_000, 8_000_000

# An expression that only lists words, in any case, such as (?i)^(is|are)$.
_WORD_LIST = re.compile(r"\(\?i\)\^(?:\(([a-z']+(?:\|[a-z']+)*)\)|([a-z']+))\$")

# It is called with new symbols, and with whether they are words.
Observer = Callable[[list[str], bool], None]


class Column(ABC):
    """A column of the symbol table: a number for each label or word."""

    @abstractmethod
    def values(self, texts: list[str], text_ids: dict[str, int]) -> list[int]:
        """The value for each symbol. `text_ids` numbers texts for all columns alike."""

    def only_words(self) -> Sequence[str]:
        """If not empty, the value is 0 for any ASCII symbol but these, in upper or lower case."""
        return ()


@dataclass(frozen=True)
class FitsColumn(Column):
    """Whether a symbol fits a description, which is not negated."""

    description: Description

    def values(self, texts: list[str], text_ids: dict[str, int]) -> list[int]:
        description, texts = self.description, self.description.comparable(texts)
        if description.expression:
            return [_ANYWHERE if match else 0 for match in description.expression.search(texts)]
        if not description.labels:
            return [_AT_ROOT if description.root else _ANYWHERE] * len(texts)
        places = {"TOP": _AT_ROOT} if "ROOT" in description.labels else {}
        places |= dict.fromkeys(description.labels, _ANYWHERE)
        return [places.get(text, 0) for text in texts]

    def only_words(self) -> Sequence[str]:
        description = self.description
        if description.by_category or "ROOT" in description.labels:
            return ()
        if description.expression and (
            found := _WORD_LIST.fullmatch(description.expression.source)
        ):
            return (found[1] or found[2]).split("|")
        return description.labels


@dataclass(frozen=True)
class TextColumn(Column):
    """A number for the text of a symbol, or for a group that a regular expression finds in it."""

    description: Description
    group: int = 0

    def values(self, texts: list[str], text_ids: dict[str, int]) -> list[int]:
        texts = self.description.comparable(texts)
        if expression := self.description.expression:
            texts = [(match and match[self.group]) or "" for match in expression.search(texts)]
        return [text_ids.setdefault(text, len(text_ids)) for text in texts]


class SymbolTable(threading.local):
    """A row for each label and word that has been met. Each thread fills a table of its own.

    With `lemmas`, a token has the row of its lemma.
    """

    def __init__(self, columns: Sequence[Column], lemmas: bool = False) -> None:
        self._columns, self._lemmas = columns, lemmas
        self._is_list = [bool(column.only_words()) for column in columns]
        self._listed = {word.lower() for column in columns for word in column.only_words()}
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
        names = len(forest.names)
        words = _lemmas_of(forest) if self._lemmas else (forest.text, forest.offsets)
        rows = np.empty((names + len(forest.tags), len(self._columns)), np.int32)
        self._look_up(*as_one_text(forest.names), False, rows[:names], on_new)
        self._look_up(*words, True, rows[names:], on_new)
        return rows

    def _look_up(
        self, text: str, ranges: Ints, are_words: bool, rows: Ints, on_new: Observer | None
    ) -> None:
        numbering, table = self._numberings[are_words], self._tables[are_words]
        numbers, filled = numbering.number_words(text, ranges), self._filled[are_words]
        if new := numbering.strings[filled:]:
            if are_words:  # As in Tregex, these escapes read as the brackets that they stand for.
                new = [
                    x.replace("-LRB-", "(").replace("-RRB-", ")") if "-" in x else x for x in new
                ]
            if on_new:
                on_new(new, are_words)
            if filled + len(new) > len(table):
                table = np.resize(table, (2 * filled + len(new), len(self._columns)))
            self._fill(table[filled : filled + len(new)], new)
            self._tables[are_words], self._filled[are_words] = table, filled + len(new)
        table.take(numbers, 0, rows, "clip")  # Only with "clip" does it write straight to `rows`.

    def _fill(self, rows: Ints, texts: list[str]) -> None:
        """Most columns only list words, and most words are in no list, so those are passed over."""
        listed = self._listed
        some = (
            [i for i, x in enumerate(texts) if x.lower() in listed or not x.isascii()]
            if listed
            else []
        )
        candidates = [texts[i] for i in some]
        rows[:] = 0
        for number, column in enumerate(self._columns):
            if not self._is_list[number]:
                rows[:, number] = column.values(texts, self._text_ids)
            elif candidates:
                rows[some, number] = column.values(candidates, self._text_ids)


def _lemmas_of(forest: Forest) -> tuple[str, Ints]:
    """A text that holds the lemmas, and where each token's lemma lies in it, shape (tokens, 2)."""
    if not len(forest.tags):
        return as_one_text([])
    if forest.lemma_rules is None:
        raise InputError(
            "these trees have no lemmas; lemmas come from parsing text with a model that has them"
        )
    word_ids, words = forest.word_ids()
    pairs = forest.lemma_rules.astype(np.int64) * len(words) + word_ids
    distinct, owners = np.unique(pairs, return_inverse=True)
    rules_and_words = (divmod(pair, len(words)) for pair in distinct.tolist())
    text, ranges = as_one_text([apply_rule(forest.names[x], words[y]) for x, y in rules_and_words])
    return text, ranges[owners]
