"""What the tables of matches and of measures share: rows as CSV, TSV or JSON."""

from __future__ import annotations

import codecs
import csv
import json
import re
from collections.abc import Mapping, Sequence
from types import SimpleNamespace
from typing import Any

from fastrnn.base.atomic import is_special
from fastrnn.base.escaping import csv_cell
from fastrnn.io.writers.records import Number, json_id

DELIMITERS = {"csv": ",", "tsv": "\t"}
# Lines of printable ASCII that start with a letter or a digit, in which nothing needs escaping.
_PLAIN_LINES = re.compile(r"(?:\w[ -~]*+\n)*+")


def json_value(value: Any) -> str:
    """A field of an input row in JSON. A number is written as it was read."""
    if isinstance(value, dict):
        return "{" + ", ".join(f"{json_id(k)}: {json_value(x)}" for k, x in value.items()) + "}"
    if isinstance(value, list):
        return f"[{', '.join(map(json_value, value))}]"
    return json_id(value) if isinstance(value, str) else json.dumps(value, default=str)


def _cell(value: Any) -> object:
    if value is None or type(value) in (int, Number):
        return value
    return csv_cell(value if isinstance(value, str) else json_value(value))


def _cells(column: Sequence[Any]) -> Sequence[object]:
    kinds = set(map(type, column))
    if kinds <= {int, Number} or (
        kinds == {str} and _PLAIN_LINES.fullmatch("\n".join(column) + "\n")
    ):
        return column
    return list(map(_cell, column))


def delimited_rows(columns: Sequence[Sequence[Any]], style: str) -> list[bytes]:
    """Each row as CSV or TSV, without a line end. No text is left for a spreadsheet to run."""
    lines: list[str] = []
    # Before Python 3.13, `csv` quotes only the characters of the line end that it is given.
    writer = csv.writer(
        SimpleNamespace(write=lines.append), delimiter=DELIMITERS[style], lineterminator="\r\n"
    )
    writer.writerows(zip(*map(_cells, columns), strict=True))
    return [line[:-2].encode("utf-8", "backslashreplace") for line in lines]


def table_lines(columns: Mapping[str, Sequence[Any]], style: str) -> bytes:
    """A line for each row: CSV, TSV or a JSON object."""
    if style in DELIMITERS:
        return b"\n".join([*delimited_rows(list(columns.values()), style), b""])
    rows = (dict(zip(columns, row, strict=True)) for row in zip(*columns.values(), strict=True))
    return "".join(f"{json_value(row)}\n" for row in rows).encode()


def header(names: Sequence[str], style: str, path: str | None) -> bytes:
    """The header of CSV or TSV. In a file it has the byte order mark by which Excel knows UTF-8."""
    if style not in DELIMITERS:
        return b""
    is_file = path is not None and path != "-" and not is_special(path)
    return codecs.BOM_UTF8 * is_file + delimited_rows([[name] for name in names], style)[0] + b"\n"
