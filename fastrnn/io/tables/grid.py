"""Tables that are rows of cells below a header, as spreadsheets save them."""

from __future__ import annotations

from collections.abc import Iterable, Iterator, Sequence
from itertools import chain, groupby, islice
from typing import NamedTuple

from fastrnn.errors import InputError
from fastrnn.io.batching import Batcher
from fastrnn.io.documents import Document
from fastrnn.io.files import decoding_fault
from fastrnn.io.tables.fields import Table, matches

MOST_TITLES = 20  # the rows that may stand above the header
# Qualtrics puts a row of labels below the header. These pairs of a name and a label show it.
_SURVEY_LABELS = {("ResponseId", "Response ID"), ("StartDate", "Start Date")}


class Row(NamedTuple):
    """The cells of a row, and the line that it starts on. `fault` says why it has none."""

    line: int
    cells: list[str]
    fault: str | None = None

    @property
    def filled(self) -> int:
        """The number of cells that are not blank."""
        return sum(bool(cell.strip()) for cell in self.cells)


def find_header(rows: Sequence[Row], table: Table) -> tuple[int, Row]:
    """The likeliest header among a table's first rows, and how good the evidence for it is.

    The evidence is 2 if it names both the text and the id, 1 if it names the text, and else 0.
    """
    named = [row for row in rows if matches(table.text_field, row.cells)]
    for row in named:
        if row.filled > 1 and matches(table.id_field or "id", row.cells):
            return 2, row
    for row in named[:1]:
        # A title fills few cells. Below a full row, a cell that reads "text" is data.
        if all(
            above.filled < max(2, (len(row.cells) + 2) // 2) for above in rows[: rows.index(row)]
        ):
            return 1, row
    filled = [row for row in rows if row.filled] or [Row(1, [])]
    return 0, next((row for row in filled[:5] if row.filled > 1), filled[0])


class Grid:
    """Turns the rows below a header into documents."""

    def __init__(self, header: Row, table: Table) -> None:
        self.table, self.header = table, header
        self.names = [name.strip() for name in header.cells]
        try:
            self.columns = table.columns(self.names)
        except InputError as error:
            fault = decoding_fault("".join(self.names))
            cause = fault[1] if fault else error
            raise InputError(f"{table.name}, line {header.line}: {cause}") from None
        # A spreadsheet pads the header with empty cells, which must not hide a cell too many.
        while not self.names[-1]:
            self.names.pop()

    def documents(self, rows: Iterable[Row]) -> Iterator[Document]:
        """A document for each row. Empty rows, and repeats of the header, are passed over."""
        data = (
            row
            for row in rows
            if row.line > self.header.line and (row.fault or self._holds_data(row.cells))
        )
        batcher: Batcher[Row] = Batcher(lambda row: sum(map(len, row.cells)))
        for some in batcher.batched(self._without_labels(data) if self.table.rows == 0 else data):
            for fault, run in groupby(some, self._fault):
                if fault is None:
                    yield from self._documents(list(run))
                else:
                    for row in run:
                        self.table.refuse(row.line, fault)

    def _documents(self, rows: list[Row]) -> Iterator[Document]:
        def column(index: int) -> list[str]:
            return [row.cells[index] if index < len(row.cells) else "" for row in rows]

        text, given, kept = self.columns
        lines, ids = [row.line for row in rows], None if given is None else column(given)
        return self.table.documents(lines, column(text), ids, list(map(column, kept)))

    def _without_labels(self, rows: Iterator[Row]) -> Iterator[Row]:
        """The first rows below the header, without those that only describe the columns."""
        first: list[Row] = []
        try:
            for row in islice(rows, 2):
                first = [] if self._is_labels(row.cells) else [*first, row]
        except InputError:
            yield from first
            raise
        yield from chain(first, rows)

    def _is_labels(self, cells: list[str]) -> bool:
        """Whether this is an extra header row of an export from Qualtrics or SurveyMonkey."""
        return any(
            (name, cell) in _SURVEY_LABELS
            or cell.startswith('{"ImportId":')
            or cell == "Open-Ended Response"
            for name, cell in zip(self.names, cells, strict=False)
        )

    def _holds_data(self, cells: list[str]) -> bool:
        if len(self.names) == len(cells) == 1:  # Here, "" is a document with no text.
            return not cells[0].isspace()
        return any(map(str.strip, cells)) and cells != self.header.cells

    def _fault(self, row: Row) -> str | None:
        cells, width = row.cells, len(self.names)
        if row.fault or (len(cells) != width and not self._fits(cells)):
            advice = "; quote a cell that holds the separator" * (len(cells) > width)
            count = f"{len(cells)} cell{'s' * (len(cells) > 1)}"
            header = f"the header, on line {self.header.line}, has {width}"
            return row.fault or f"the row has {count} and {header}{advice}"
        fault = decoding_fault("".join(cells))
        return fault[1] if fault else None

    def _fits(self, cells: list[str]) -> bool:
        """Whether a row that is shorter or longer than the header can still be read safely."""
        text, given, _ = self.columns
        # A stray separator in the text pushes an empty last cell out of the row.
        is_shifted = len(cells) > len(self.header.cells) and any(cells[text + 1 :])
        has_extra = "".join(cells[len(self.names) :]).strip()
        return len(cells) > max(text, given or 0) and not is_shifted and not has_extra


def read_sheet(cells: Iterable[list[str]], table: Table) -> Iterator[Iterable[Document]]:
    """The documents of a spreadsheet's rows, in one group."""
    rows = (Row(number, row) for number, row in enumerate(cells, 1))
    filled = (row for row in rows if row.filled)
    if head := list(islice(filled, MOST_TITLES + 1)):
        yield Grid(find_header(head, table)[1], table).documents(chain(head, filled))
