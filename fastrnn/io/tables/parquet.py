"""Reading Parquet, a few rows of a row group at a time."""

from __future__ import annotations

import json
from collections.abc import Iterable, Iterator
from itertools import count
from typing import Any

from fastrnn.base.extras import require
from fastrnn.errors import InputError
from fastrnn.io.documents import Document
from fastrnn.io.tables.fields import Table
from fastrnn.io.writers.records import Number

_ROWS = 1024  # that are decoded at a time


def read_parquet(source: str | bytes, table: Table) -> Iterator[Iterable[Document]]:
    """The documents of a file, which is given by its path or its content. Null text is empty."""
    arrow, parquet = require("pyarrow", "arrow"), require("pyarrow.parquet", "arrow")
    try:
        opened = arrow.BufferReader(source) if isinstance(source, bytes) else arrow.OSFile(source)
        with opened, parquet.ParquetFile(opened, buffer_size=1 << 20, pre_buffer=False) as file:
            names = _flattened(arrow.Table.from_batches([], file.schema_arrow), table).column_names
            text, given, kept = table.columns(names)
            needed = [names[index] for index in {text, text if given is None else given, *kept}]
            for batch in file.iter_batches(_ROWS, columns=needed, use_threads=False):
                rows = _flattened(arrow.Table.from_batches([batch]), table)
                yield table.documents(
                    count(table.rows + 1),
                    _texts(arrow, rows[names[text]], names[text]),
                    None if given is None else _strings(arrow, rows[names[given]]),
                    [_values(arrow, rows[names[index]]) for index in kept],
                )
    except InputError as error:
        raise InputError(f"{table.name}: {error}") from None
    except MemoryError:
        raise
    except (arrow.ArrowException, OSError, UnicodeError) as error:
        cause = " ".join(str(error).split())
        raise InputError(f"{table.name}: cannot read it as Parquet ({cause})") from None


def _flattened(rows: Any, table: Table) -> Any:
    """The rows with dotted names for the fields of structs, if any such field is read."""
    while any(table.is_parent(x.name) and str(x.type).startswith("struct") for x in rows.schema):
        rows = rows.flatten()
    return rows


def _is_number(arrow: Any, column: Any) -> bool:
    kinds = arrow.types.is_integer, arrow.types.is_floating, arrow.types.is_decimal
    return any(is_kind(column.type) for is_kind in kinds)


def _texts(arrow: Any, column: Any, name: str) -> list[str | None]:
    if not any(
        kind in str(column.type) for kind in ("string", "binary", "null")
    ) or arrow.types.is_nested(column.type):
        raise InputError(f"the field {name!r} has the type {column.type}, and is not a string")
    return _strings(arrow, column)


def _strings(arrow: Any, column: Any) -> list[str | None]:
    """Each value as a string or as a `Number`. Null, NaN and infinity are None."""
    is_string = column.type in (arrow.string(), arrow.large_string())
    strings: list[Any] = (column if is_string else column.cast(arrow.large_string())).to_pylist()
    if not _is_number(arrow, column):
        return strings
    if arrow.types.is_integer(column.type) and not column.null_count:
        return list(map(Number, strings))
    return [Number(x) if x and x[-1].isdigit() else None for x in strings]


def _values(arrow: Any, column: Any) -> list[Any]:
    """Each value as JSON would hold it. A date or a time is a string."""
    if arrow.types.is_boolean(column.type):
        return list(column.to_pylist())
    if arrow.types.is_nested(column.type):
        return list(json.loads(json.dumps(column.to_pylist(), default=str)))
    return _strings(arrow, column)
