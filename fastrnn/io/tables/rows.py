"""Documents that are rows: their fields, and the reader of JSONL.

A reader yields a `Row` for each, an InputError for each that is bad, and None after each block of
lines. A fault that leaves the rest of the file unreadable is raised.
"""

from __future__ import annotations

import json
from collections.abc import Iterable, Iterator, Sequence
from typing import NamedTuple

from fastrnn.errors import InputError
from fastrnn.io.files import Block, undecoded
from fastrnn.io.writers.records import Number

TOO_LONG = "the row is longer than 64 MiB"
_KINDS: dict[type, str] = {list: "a list", dict: "an object", Number: "a number", str: "a string"}


class Fields(NamedTuple):
    """The names of the fields, in any letter case. Unless `id` is given, it is "id" or missing."""

    text: str = "text"
    id: str | None = None


class Row(NamedTuple):
    """A document. `number` counts the rows that are not empty, and `line` the lines, from 1."""

    id: str | None
    text: str
    number: int
    line: int


def _listed(names: Sequence[str]) -> str:
    shown = [repr(name[:40]) for name in names[:20]]
    return ", ".join(shown + [f"and {len(names) - 20} more"] * (len(names) > 20)) or "none"


def matches(wanted: str, names: Sequence[str]) -> list[int]:
    """Where a name is among some others: as it was written, or else in any letter case."""
    exact = [i for i, name in enumerate(names) if name == wanted]
    folded = wanted.strip().casefold()
    return exact or [i for i, name in enumerate(names) if name.strip().casefold() == folded]


def _index(wanted: str, names: Sequence[str], option: str, required: bool) -> int | None:
    found = matches(wanted, names)
    if len(found) > 1 or (required and not found):
        fault = f"{len(found)} fields are named" if found else "there is no field"
        raise InputError(
            f"{fault} {wanted!r}; the fields are {_listed(names)}; choose one with {option}"
        )
    return found[0] if found else None


def field_indices(fields: Fields, names: Sequence[str]) -> tuple[int, int | None]:
    """Where the text and the id are."""
    text = _index(fields.text, names, "--text-field", True)
    assert text is not None
    return text, _index(fields.id or "id", names, "--id-field", fields.id is not None)


class _JsonRows:
    """Reads one line at a time. Most rows have the keys of the row before."""

    def __init__(self, fields: Fields) -> None:
        self.fields = fields
        self.decode = json.JSONDecoder(parse_int=Number, parse_float=Number, strict=False).decode
        self.keys: list[str] | None = None
        self.indices: tuple[int, int | None] = 0, None

    def id_and_text(self, line: str) -> tuple[str | None, str]:
        try:
            row = self.decode(line)
        except json.JSONDecodeError as error:
            raise InputError(
                f"not valid JSON ({error.msg.removesuffix(' at')} at column {error.colno}); "
                "JSONL has one whole object on each line"
            ) from None
        except RecursionError:
            raise InputError("the JSON is nested too deep") from None
        if not isinstance(row, dict):
            raise InputError(f"it is {_kind(row)}; JSONL has one object on each line")
        if (keys := list(row)) != self.keys:
            self.indices, self.keys = field_indices(self.fields, keys), keys
        text_index, id_index = self.indices
        text, given = row[keys[text_index]], None if id_index is None else row[keys[id_index]]
        if type(text) is not str:
            raise InputError(f"the field {keys[text_index]!r} is {_kind(text)}, not a string")
        if given is not None and not isinstance(given, str):
            raise InputError(f"the id is {_kind(given)}, not a string or a number")
        return given, text


def _kind(value: object) -> str:
    return _KINDS.get(type(value)) or json.dumps(value)


def read_jsonl(
    blocks: Iterable[Block], name: str, fields: Fields
) -> Iterator[Row | InputError | None]:
    """The object on each line. Blank lines are passed over."""
    reader, number = _JsonRows(fields), 0
    for block in blocks:
        suspect = undecoded(block.text)
        for line_number, line in enumerate(block.text[:-1].split("\n"), block.first_line):
            # Files that were joined may each have brought a byte order mark.
            line = line.removeprefix("\ufeff")
            if (not line or line.isspace()) and line_number not in block.refused:
                continue
            number += 1
            try:
                if fault := TOO_LONG if not line else suspect and undecoded(line):
                    raise InputError(fault)
                yield Row(*reader.id_and_text(line), number, line_number)
            except InputError as error:
                yield InputError(f"{name}, line {line_number}: {error}")
        yield None
