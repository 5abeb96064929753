"""Reading JSONL, which has one JSON object on each line."""

from __future__ import annotations

import json
from collections.abc import Iterable, Iterator
from functools import lru_cache
from typing import Any

from fastrnn.errors import InputError
from fastrnn.io.documents import Document
from fastrnn.io.files import ROW_LIMIT, Block, blocks_of, decoding_fault
from fastrnn.io.tables.fields import Table
from fastrnn.io.writers.records import Number

_DECODER = json.JSONDecoder(parse_int=Number, parse_float=Number, strict=False)
_KINDS: dict[type, str] = {list: "a list", dict: "an object", Number: "a number", str: "a string"}


def _kind(value: object) -> str:
    return _KINDS.get(type(value)) or json.dumps(value)


def _object(line: str) -> dict[str, Any]:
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


def read_jsonl(texts: Iterable[str], table: Table) -> Iterator[Iterable[Document]]:
    """The documents of each block of lines. Blank lines are passed over."""
    indices = lru_cache(16)(table.indices)  # Most rows have the same keys.

    def document(number: int, row: dict[str, Any]) -> Document:
        text_index, id_index = indices(keys := tuple(row))
        text, given = row[keys[text_index]], None if id_index is None else row[keys[id_index]]
        if type(text) is not str:
            raise InputError(f"the field {keys[text_index]!r} is {_kind(text)}, not a string")
        if given is not None and not isinstance(given, str):
            raise InputError(f"the id is {_kind(given)}, not a string or a number")
        return table.document(number, text, given)

    def documents(block: Block) -> Iterator[Document]:
        for number in block.refused:
            table.refuse(number, "the row is longer than 64 MiB")
        for number, line in enumerate(block.text[:-1].split("\n"), block.first_line):
            # Files that were joined may each have brought a byte order mark.
            if (line := line.removeprefix("\ufeff")).strip():
                try:
                    yield document(number, _object(line))
                except InputError as error:
                    table.refuse(number, error)

    return map(documents, blocks_of(texts, ROW_LIMIT))
