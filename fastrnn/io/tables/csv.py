"""The reader of CSV, as spreadsheets and programs save it. It yields what `rows` describes."""

from __future__ import annotations

import csv
from collections.abc import Iterable, Iterator
from contextlib import suppress
from itertools import chain
from typing import NamedTuple

from fastrnn.errors import InputError
from fastrnn.io.files import ROW_LIMIT, Block, byte_length, undecoded
from fastrnn.io.tables.rows import TOO_LONG, Fields, Row, field_indices, matches

_SEPARATORS = ",\t;|"
_NO_SEPARATOR = "\ud800"  # for a table of one column, in which a comma is text
_MOST_TITLES, _LONGEST_HEADER = 20, 1 << 20


class _Lines:
    """The lines of a file, as `csv.reader` asks for them. A row may have several."""

    def __init__(self, blocks: Iterable[Block]) -> None:
        self._lines = chain.from_iterable(map(self._split, blocks))
        self.number = 0  # of the latest line
        self.arrived = 0  # the number of the last line that can be had without waiting
        self.latest = ""
        self.ended = False
        self.suspect = False  # whether any byte has failed to decode
        self._too_long: tuple[int, ...] = ()
        self._row_bytes = self._row_quotes = 0

    def _split(self, block: Block) -> list[str]:
        lines = block.text[:-1].split("\n")
        self.arrived += len(lines)
        self.suspect = self.suspect or bool(undecoded(block.text))
        self._too_long = block.refused
        return lines

    def start_row(self) -> None:
        self._row_bytes = self._row_quotes = 0

    def __iter__(self) -> _Lines:
        return self

    def __next__(self) -> str:
        self._advance()
        if self._row_bytes > ROW_LIMIT or self.number in self._too_long:
            with suppress(StopIteration):
                while self._row_quotes % 2:
                    self._advance()
            raise csv.Error(TOO_LONG)
        return self.latest + "\n"

    def _advance(self) -> None:
        line = next(self._lines, None)
        if line is None:
            self.ended = True
            raise StopIteration
        self.number += 1
        # Files that were joined may each have brought a byte order mark.
        self.latest = line if self._row_bytes else line.removeprefix("\ufeff")
        self._row_bytes += byte_length(line) + bool(self._row_bytes)
        self._row_quotes += line.count('"')


class _Header(NamedTuple):
    names: list[str]
    separator: str
    padded: bool  # whether a space follows the separators
    line: int

    @property
    def width(self) -> int:
        return sum(map(bool, self.names))


def _readings(lines: _Lines) -> Iterator[_Header]:
    """The latest line as a header, under each separator that it holds."""
    line = lines.latest[:_LONGEST_HEADER].rstrip("\r")
    for separator in [each for each in _SEPARATORS if each in line] or [_NO_SEPARATOR]:
        names = next(csv.reader([line], delimiter=separator, skipinitialspace=True), [])
        padded = separator != "\t" and f"{separator} " in line and f" {separator}" not in line
        yield _Header([name.strip() for name in names], separator, padded, lines.number)


def _find_header(lines: _Lines, fields: Fields) -> _Header | None:
    """The line below any titles that names the text's field, or else the likeliest header."""
    above: list[_Header] = []
    for _ in lines:
        lines.start_row()
        readings = sorted(_readings(lines), key=lambda header: -header.width)
        for header in readings:
            # Below a line as wide as itself, a cell that reads "text" is more likely to be data.
            is_data = above and above[-1].width == header.width > 1
            if matches(fields.text, header.names) and (
                not is_data or matches(fields.id or "id", header.names)
            ):
                return header
        if readings[0].width:
            above.append(readings[0])
        if len(above) > _MOST_TITLES:
            break
    # Only the start of a quoted cell's lines can be told from a row, so look no further down.
    return next((header for header in above[:5] if header.width > 1), above[0] if above else None)


def _unreadable(error: csv.Error, lines: _Lines, first: int) -> str:
    extent = f" (the row runs on to line {lines.number})" if lines.number > first else ""
    if str(error) == TOO_LONG:
        return TOO_LONG + extent
    if lines.ended:
        return f"a quotation mark opens a cell and never closes{extent}"
    return (
        f"a quoted cell goes on after its closing quotation mark{extent}; "
        'put the whole cell in quotes, and write each " in it as ""'
    )


def _cells(reader: Iterator[list[str]], lines: _Lines, header: _Header) -> list[str] | None:
    """The next row, or None at the end."""
    first = lines.number + 1
    lines.start_row()
    try:
        return next(reader, None)
    except csv.Error as error:
        # Between tabs, many programs quote nothing. A line that cannot be quoted cells is that.
        cells = lines.latest.rstrip("\r").split("\t")
        if header.separator == "\t" and lines.number == first and len(cells) == len(header.names):
            return cells
        raise csv.Error(_unreadable(error, lines, first)) from None


def _fault(cells: list[str], header: _Header, needed: int, suspect: bool) -> str | None:
    width = len(header.names)
    if len(cells) < needed or any(map(str.strip, cells[width:])):
        advice = f"; quote a cell that holds {header.separator!r}" * (len(cells) > width)
        count = f"{len(cells)} cell{'s' * (len(cells) > 1)}"
        return f"the row has {count} and the header, on line {header.line}, has {width}{advice}"
    return undecoded("".join(cells)) if suspect else None


def read_csv(
    blocks: Iterable[Block], name: str, fields: Fields
) -> Iterator[Row | InputError | None]:
    """The rows below the header. Empty rows, and repeats of the header, are passed over."""
    csv.field_size_limit(ROW_LIMIT)
    lines = _Lines(blocks)
    try:
        if (header := _find_header(lines, fields)) is None:
            return
    except csv.Error as error:
        raise InputError(f"{name}, line {lines.number}: {error}") from None
    yield from _rows(lines, header, name, fields)


def _header_below(lines: _Lines, fields: Fields) -> _Header | None:
    """The latest line, if it names both fields, and so what stands alone above it is a title."""
    with suppress(csv.Error):
        for header in _readings(lines):
            if matches(fields.text, header.names) and matches(fields.id or "id", header.names):
                return header if header.width > 1 else None
    return None


def _rows(
    lines: _Lines, header: _Header, name: str, fields: Fields
) -> Iterator[Row | InputError | None]:
    try:
        text, given = field_indices(fields, header.names)
    except InputError as error:
        cause = undecoded("".join(header.names)) or error
        raise InputError(f"{name}, line {header.line}: {cause}") from None
    # A spreadsheet pads the header with empty cells, which must not hide a cell that is too many.
    while not header.names[-1]:
        header.names.pop()
    reader = csv.reader(
        lines, delimiter=header.separator, skipinitialspace=header.padded, strict=True
    )
    number, needed = 0, max(text, given or 0) + 1
    while True:
        if lines.number == lines.arrived:
            yield None
        first = lines.number + 1
        try:
            if (cells := _cells(reader, lines, header)) is None:
                return
            # In a table of one column, "" is a document with no text.
            is_empty = not any(map(str.strip, cells)) and not (cells == [""] and needed == 1)
            if is_empty or (cells == header.names and len(cells) > 1):
                continue
            fault = _fault(cells, header, needed, lines.suspect)
        except csv.Error as error:
            cells, fault = [], str(error)
        if not number and header.width == 1 and (below := _header_below(lines, fields)):
            yield from _rows(lines, below, name, fields)
            return
        number += 1
        if fault:
            yield InputError(f"{name}, line {first}: {fault}")
        else:
            yield Row(None if given is None else cells[given], cells[text], number, first)
