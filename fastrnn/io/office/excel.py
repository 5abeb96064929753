"""The rows of an Excel workbook, as text."""

import re
import warnings
import zipfile
from collections.abc import Iterator
from functools import reduce
from io import BytesIO

from fastrnn.base.extras import require
from fastrnn.io.office.guards import (
    COMPOUND_FILE,
    ENCRYPTED,
    MIB,
    Unreadable,
    checked_archive,
    refuse_encrypted,
)

MAX_CELLS = 20_000_000  # from A1 to the last row and column with data
MAX_TEXT = 512 * MIB
# The column and row of a cell that is not empty, and the shared string that a cell stands for.
_CELL = rb"<(?:\w+:)?c\s(?=[^<>]*?\b%b)[^<>]*+(?<!/)>"
_PLACE = re.compile(_CELL % rb"""r=["']([A-Za-z]+)(\d+)""")
_SHARED = re.compile(_CELL % rb"""t=["']s["']""" + rb"\s*<(?:\w+:)?v>(\d+)")
# A cell that does not give its place follows the cell before it, and so does such a row.
_UNPLACED = re.compile(rb"<(?:\w+:)?c(?=[\s/>])(?![^<>]*?\br=)")
_ROW = re.compile(rb"""<(?:\w+:)?row(?=[\s/>])(?:[^<>]*?\br=["'](\d+))?""")
_SHARED_STRING = re.compile(rb"<(?:\w+:)?si[\s/>]")


def read_rows(content: bytes, name: str) -> Iterator[list[str]]:
    """The rows of the first visible sheet with data, and of later ones with the same header."""
    calamine = require("python_calamine", "documents")
    refuse_encrypted(content)
    if not content.startswith(COMPOUND_FILE):
        _check_size(checked_archive(content))
    try:
        workbook = calamine.CalamineWorkbook.from_filelike(BytesIO(content))
    except calamine.PasswordError:
        raise Unreadable(ENCRYPTED) from None
    header, left_out = None, []
    for sheet in workbook.sheets_metadata:
        is_chart = sheet.typ != calamine.SheetTypeEnum.WorkSheet
        if is_chart or sheet.visible != calamine.SheetVisibleEnum.Visible:
            continue
        cells = workbook.get_sheet_by_name(sheet.name, load_merged_cells=False)
        rows = ([*map(_as_text, row)] for row in cells.to_python(skip_empty_area=False))
        if header is None:
            for row in rows:
                header = header or (row if any(row) else None)
                yield row
        elif (first := next(filter(any, rows), None)) == header:
            yield from rows
        elif first:
            left_out.append(repr(sheet.name))
    if left_out:
        message = f"{name}: left out sheets whose header differs from the first's: "
        warnings.warn(message + ", ".join(left_out), stacklevel=2)


def _as_text(value: object) -> str:
    """A cell's value, as Excel's general format shows it. Dates are in ISO 8601."""
    if isinstance(value, bool):
        return str(value).upper()
    if isinstance(value, float):
        return f"{value:.0f}" if value.is_integer() else f"{value:.15g}"
    return str(value)


def _extent(xml: bytes) -> tuple[int, int]:
    """The most rows and columns that a sheet's data can span."""
    height, column = 0, b""
    for place in _PLACE.finditer(xml):
        height = max(height, int(place[2]))
        column = max(column, place[1].upper().rjust(8))
    width = reduce(lambda n, letter: 26 * n + letter - 64, column.strip(), 0)
    if _UNPLACED.search(xml):
        parts = _ROW.split(xml)
        numbers, rows = parts[1::2], parts[::2]
        height = max([height, *map(int, filter(None, numbers))]) + numbers.count(None)
        width += max(len(_UNPLACED.findall(row)) for row in rows)
    return height, width


def _check_size(archive: zipfile.ZipFile) -> None:
    """Refuse a sheet for which calamine would ask for too much memory, and so end the process.

    It stores every cell of the rectangle around the data, and copies a shared string for each use.
    """
    members = {member.lower(): member for member in archive.namelist()}
    if "xl/workbook.xml" not in members:
        raise Unreadable("it is not an .xlsx, .xlsm or .xls workbook; save it as .xlsx")
    shared = members.get("xl/sharedstrings.xml")
    lengths = [*map(len, _SHARED_STRING.split(archive.read(shared) if shared else b"")[1:])]
    cell_count = text_size = 0
    for member in members.values():
        xml = archive.read(member) if member.endswith(".xml") else b""
        height, width = _extent(xml)
        cell_count += height * width
        if cell_count > MAX_CELLS:
            raise Unreadable(
                f"its data reaches to row {height:,} and column {width:,}, and a workbook may"
                f" span {MAX_CELLS:,} cells; delete any stray cells, or save it as CSV"
            )
        text_size += sum(lengths[int(cell[1])] for cell in _SHARED.finditer(xml))
    if text_size > MAX_TEXT:
        raise Unreadable(f"its cells hold over {MAX_TEXT // MIB} MiB of text; save it as CSV")
