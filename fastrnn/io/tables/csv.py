"""Reading CSV and TSV, as spreadsheets and programs save them."""

from __future__ import annotations

import csv
from collections import deque
from collections.abc import Iterable, Iterator
from itertools import chain, islice

from fastrnn.errors import InputError
from fastrnn.io.documents import Document
from fastrnn.io.files import ROW_LIMIT, Block, byte_length, whole_blocks
from fastrnn.io.tables.fields import Table
from fastrnn.io.tables.grid import MOST_TITLES, Grid, Row, find_header

_NO_SEPARATOR = "\ud800"  # for a table of one column, in which a comma is text
_SEPARATORS = (_NO_SEPARATOR, ",", "\t", ";", "|")
_LONGEST_HEAD = 1 << 20  # the characters in which the header is looked for
_UNCLOSED = "a quotation mark opens a cell and never closes"
_MISQUOTED = (
    "a quoted cell goes on after its closing quotation mark; "
    'put the whole cell in quotes, and write each " in it as ""'
)


class _Rows:
    """The rows of a file, from `csv.reader`. A row may have several lines.

    `padded` says that spaces follow the separators. `width` is the number of cells in the header.
    """

    def __init__(
        self, blocks: Iterable[Block], name: str, separator: str, padded: bool, width: int = 0
    ) -> None:
        self._blocks, self._name = iter(blocks), name
        self._separator, self._width = separator, width
        self._waiting: deque[str] = deque()  # the lines that have arrived, and are in no row yet
        self._taken: list[str] = []  # the lines of the current row
        self._line, self._size = 1, 0  # the current row's first line, and its size in bytes
        self._reader = csv.reader(
            iter(self._next_line, None), delimiter=separator, skipinitialspace=padded, strict=True
        )

    def groups(self) -> Iterator[Iterator[Row]]:
        """The rows, in groups that can each be read without waiting for a new row to arrive."""
        while self._read_block():
            yield self._group()

    def _group(self) -> Iterator[Row]:
        while self._waiting:
            self._line += len(self._taken)
            self._taken, self._size = [], 0
            try:
                yield Row(self._line, next(self._reader))
            except csv.Error as error:
                yield self._unquoted() or self._refused(error)

    def _read_block(self) -> bool:
        if block := next(self._blocks, None):
            self._waiting += block.text[:-1].split("\n")
        return block is not None

    def _next_line(self) -> str:
        if not (self._waiting or self._read_block()):
            raise csv.Error(_UNCLOSED)
        line = self._waiting[0]
        if self._taken and self._is_whole_tsv_row(self._taken[0]) and self._is_whole_tsv_row(line):
            raise csv.Error(_UNCLOSED)
        self._waiting.popleft()
        # Files that were joined may each have brought a byte order mark.
        self._taken.append(line if self._taken else line.removeprefix("\ufeff"))
        self._size += byte_length(line) + 1
        if self._size > ROW_LIMIT + 1:
            raise InputError(f"{self._name}, line {self._line}: the row is longer than 64 MiB")
        return f"{self._taken[-1]}\n"

    def _is_whole_tsv_row(self, line: str) -> bool:
        return self._separator == "\t" and line.count("\t") + 1 == self._width

    def _unquoted(self) -> Row | None:
        """The row's first line with its quotation marks as text, as many programs write TSV."""
        first, *others = self._taken
        if self._is_whole_tsv_row(first) or (self._separator == _NO_SEPARATOR and not others):
            self._waiting.extendleft(reversed(others))
            self._taken = [first]
            return Row(self._line, first.rstrip("\r").split(self._separator))
        return None

    def _refused(self, error: csv.Error) -> Row:
        fault = _UNCLOSED if str(error) == _UNCLOSED else _MISQUOTED
        if (last := self._line + len(self._taken) - 1) > self._line:
            fault += f" (the row runs on to line {last})"
        return Row(self._line, [], fault)


def _find_layout(head: str, table: Table) -> tuple[int, Row, str]:
    """The evidence for the likeliest header in the start of a file, that row, and its separator."""

    def layout(separator: str) -> tuple[int, Row, str]:
        groups = _Rows([Block(head, 1, ())], table.name, separator, padded=True).groups()
        rows = (row for row in chain.from_iterable(groups) if row.filled)
        return *find_header(list(islice(rows, MOST_TITLES + 1)), table), separator

    def merit(layout: tuple[int, Row, str]) -> tuple[int, ...]:
        evidence, header, _ = layout
        return evidence, min(header.filled, 2), -header.line, header.filled

    return max(map(layout, _SEPARATORS), key=merit)


def read_csv(texts: Iterable[str], table: Table) -> Iterator[Iterable[Document]]:
    """The documents below the header, in groups. The header shows what separates the cells."""
    csv.field_size_limit(ROW_LIMIT)
    blocks, head = whole_blocks(texts, table.name, keep_crlf=True), ""
    for block in blocks:
        head += block.text
        if len(head) > _LONGEST_HEAD or head.count("\n") > 2 * MOST_TITLES:
            break
        if _find_layout(head, table)[0]:
            break
    if not head.strip():
        return
    _, header, separator = _find_layout(head, table)
    line = head.split("\n", header.line)[header.line - 1]
    padded = separator != "\t" and f"{separator} " in line and f" {separator}" not in line
    blocks = chain([Block(head, 1, ())], blocks)
    rows = _Rows(blocks, table.name, separator, padded, len(header.cells))
    yield from map(Grid(header, table).documents, rows.groups())
