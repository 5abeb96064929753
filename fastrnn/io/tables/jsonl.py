"""Reading JSONL, which has one JSON object on each line."""

from __future__ import annotations

import json
from collections.abc import Iterable, Iterator
from contextlib import suppress
from itertools import chain, count
from operator import itemgetter
from types import NoneType
from typing import Any

from fastrnn.errors import InputError
from fastrnn.io.documents import Document
from fastrnn.io.files import ROW_LIMIT, Block, blocks_of, decoding_fault
from fastrnn.io.tables.fields import Table
from fastrnn.io.writers.records import Number
from fastrnn.text._lines import count_line_feeds

# pandas writes NaN for a missing value.
_DECODER = json.JSONDecoder(
    parse_int=Number, parse_float=Number, parse_constant=lambda _: None, strict=False
)
_KINDS: dict[type, str] = {list: "a list", dict: "an object", Number: "a number", str: "a string"}


def _kind(value: object) -> str:
    return _KINDS.get(type(value)) or json.dumps(value)


def numbered_lines(block: Block) -> Iterator[tuple[int, str]]:
    """The lines that are not blank, with their numbers."""
    for number, line in enumerate(block.text[:-1].split("\n"), block.first_line):
        # Files that were joined may each have brought a byte order mark.
        if (line := line.removeprefix("\ufeff")).strip():
            yield number, line


def read_object(line: str) -> dict[str, Any]:
    """The JSON object on a line. Its numbers are kept as they were written."""
    if fault := decoding_fault(line):
        raise InputError(fault[1])
    try:
        row = _DECODER.decode(line)
    except json.JSONDecodeError as error:
        raise InputError(
            f"not valid JSON ({error.msg.removesuffix(' at')} at column {error.colno}); "
            "JSONL has one whole object on each line"
        ) from None
    except RecursionError:
        raise InputError("the JSON is nested too deep") from None
    if not isinstance(row, dict):
        raise InputError(f"it is {_kind(row)}; JSONL has one object on each line")
    return row


def _flattened(row: dict[str, Any], table: Table, prefix: str = "") -> dict[str, Any]:
    """A row in which the nested fields that are read have dotted names, such as turns.0.text."""
    flat: dict[str, Any] = {}
    for key, value in row.items():
        if isinstance(value, dict | list) and table.is_parent(prefix + key):
            items = value.items() if isinstance(value, dict) else enumerate(value)
            flat |= _flattened({str(k): v for k, v in items}, table, f"{prefix}{key}.")
        else:
            flat[prefix + key] = value
    return flat


def _documents(
    rows: list[dict[str, Any]], lines: Iterable[int], table: Table
) -> Iterator[Document]:
    """The documents of some rows, a column at a time. A row that lacks a field is a KeyError."""
    if table.reads_nested_fields:
        rows = [_flattened(row, table) for row in rows]
    names = list(dict.fromkeys(chain.from_iterable(rows)))
    found = table.columns(names)

    def column(index: int) -> list[Any]:
        return list(map(itemgetter(names[index]), rows))

    texts, ids = column(found.text), None if found.id is None else column(found.id)
    if not set(map(type, texts)) <= {str, NoneType}:
        advice = "; name a field inside it, as in --text-field a.b" * isinstance(texts[0], dict)
        raise InputError(
            f"the field {names[found.text]!r} is {_kind(texts[0])}, not a string{advice}"
        )
    if ids and not set(map(type, ids)) <= {str, Number, NoneType}:
        raise InputError(f"the id is {_kind(ids[0])}, not a string or a number")
    return table.documents(lines, texts, ids, [column(index) for index in found.kept])


def _whole_block(block: Block, table: Table) -> Iterator[Document] | None:
    """The documents of a block with one call of the decoder, unless its rows are irregular."""
    text = block.text[:-1]
    with suppress(ValueError, LookupError, RecursionError):
        rows = _DECODER.decode("[" + text.replace("\n", ",") + "]")
        is_regular = len(rows) == count_line_feeds(block.text) and set(map(type, rows)) == {dict}
        if is_regular and not decoding_fault(text):
            return _documents(rows, count(block.first_line), table)
    return None


def _line_by_line(block: Block, table: Table) -> Iterator[Document]:
    for number in block.refused:
        table.refuse(number, "the row is longer than 64 MiB")
    for number, line in numbered_lines(block):
        try:
            yield from _documents([read_object(line)], [number], table)
        except InputError as error:
            table.refuse(number, error)


def read_jsonl(texts: Iterable[str], table: Table) -> Iterator[Iterable[Document]]:
    """The documents of each block of lines. Blank lines are passed over."""
    for block in blocks_of(texts, ROW_LIMIT):
        yield _whole_block(block, table) or _line_by_line(block, table)
