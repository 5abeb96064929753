"""Tables that are rows of cells below a header, as spreadsheets save them."""

from __future__ import annotations

from collections.abc import Iterable, Iterator, Sequence
from typing import NamedTuple

from fastrnn.errors import InputError
from fastrnn.io.documents import Document
from fastrnn.io.files import decoding_fault
from fastrnn.io.tables.fields import Table, matches

MOST_TITLES = 20  # the rows that may stand above the header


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
            self.text_index, self.id_index = table.indices(self.names)
        except InputError as error:
            fault = decoding_fault("".join(self.names))
            cause = fault[1] if fault else error
            raise InputError(f"{table.name}, line {header.line}: {cause}") from None
        # A spreadsheet pads the header with empty cells, which must not hide a cell too many.
        while not self.names[-1]:
            self.names.pop()

    def documents(self, rows: Iterable[Row]) -> Iterator[Document]:
        """A document for each row. Empty rows, and repeats of the header, are passed over."""
        for line, cells, fault in rows:
            if line <= self.header.line or not (fault or self._holds_data(cells)):
                continue
            if fault := fault or self._fault(cells):
                self.table.refuse(line, fault)
            else:
                given = None if self.id_index is None else cells[self.id_index]
                yield self.table.document(line, cells[self.text_index], given)

    def _holds_data(self, cells: list[str]) -> bool:
        if len(self.names) == len(cells) == 1:  # Here, "" is a document with no text.
            return not cells[0].isspace()
        return any(map(str.strip, cells)) and cells != self.header.cells

    def _fault(self, cells: list[str]) -> str | None:
        width = len(self.names)
        if len(cells) <= max(self.text_index, self.id_index or 0) or "".join(cells[width:]).strip():
            advice = "; quote a cell that holds the separator" * (len(cells) > width)
            count = f"{len(cells)} cell{'s' * (len(cells) > 1)}"
            header = f"the header, on line {self.header.line}, has {width}"
            return f"the row has {count} and {header}{advice}"
        fault = decoding_fault("".join(cells))
        return fault[1] if fault else None
