"""Parsing a column of Apache Arrow batches, which Parquet, Spark, Dask and datasets all give."""

from __future__ import annotations

from collections import deque
from collections.abc import Iterable, Iterator
from itertools import chain
from typing import Any

from fastrnn.base.extras import require
from fastrnn.errors import InputError
from fastrnn.parser import Parser
from fastrnn.tree import Tree

__all__ = ["TREES", "parse_batches"]

_arrow = require("pyarrow", "arrow")

# The field that is added to each batch. The output's schema is `schema.append(TREES)`.
TREES = _arrow.field("trees", _arrow.list_(_arrow.string()))

# How many rows are held as Python objects at a time, however large a batch is.
_ROWS = 4096
_STRING_TYPES = ("string", "large_string", "string_view")


def parse_batches(
    batches: Iterable[Any],
    parser: Parser,
    column: str = "text",
    *,
    markup: str | None = None,
    threads: int | None = None,
) -> Iterator[Any]:
    """Yield each `pyarrow.RecordBatch` with one more column, `trees`.

    A row's `trees` is a list with a bracketed tree for each sentence of its text in `column`, or
    null if the text is null. `markup` and `threads` are those of `Parser.parse_documents`.
    `batches` may also be a `pyarrow.Table` or a single batch. It is read lazily, a little ahead.
    """
    if not isinstance(parser, Parser):
        raise InputError(f"parse_batches takes a parser from fastrnn.load(), not {parser!r:.60}")
    if isinstance(batches, _arrow.Table):
        batches = batches.to_batches()
    elif isinstance(batches, _arrow.RecordBatch):
        batches = [batches]
    elif not isinstance(batches, Iterable):
        raise InputError(f"parse_batches takes Arrow batches, not {type(batches).__name__}")
    # One parse runs over all the batches, so that no thread waits at the end of each.
    pending: deque[Any] = deque()
    texts = _read_texts(batches, column, pending)
    documents = parser.parse_documents(texts, markup=markup, threads=threads)
    return _finish_batches(pending, column, documents)


def _read_texts(batches: Iterable[Any], column: str, pending: deque[Any]) -> Iterator[str]:
    """Yield every row's text. Each batch is added to `pending` when its first row is read."""
    for batch in batches:
        texts = _text_column(batch, column)
        pending.append(batch)
        for start in range(0, len(texts), _ROWS):
            try:
                strings = texts.slice(start, _ROWS).to_pylist()
            except UnicodeDecodeError as error:
                cause = f"has a text that is not valid UTF-8: {error.object[:60]!r}"
                raise InputError(f"the column {column!r} {cause}") from None
            yield from (text or "" for text in strings)


def _finish_batches(
    pending: deque[Any], column: str, documents: Iterator[list[Tree]]
) -> Iterator[Any]:
    # Each turn takes the trees of a batch's first row here, and those of the others below.
    for first in chain(documents, [None]):
        while pending and not pending[0].num_rows:
            yield _with_trees(pending.popleft(), column, iter(()))
        if first is not None:
            yield _with_trees(pending.popleft(), column, chain([first], documents))


def _with_trees(batch: Any, column: str, documents: Iterator[list[Tree]]) -> Any:
    """The batch with its new column. It takes one item of `documents` for each row."""
    nulls, chunks = _text_column(batch, column).is_null(), [_arrow.array([], TREES.type)]
    for start in range(0, len(nulls), _ROWS):
        rows = zip(nulls.slice(start, _ROWS).to_pylist(), documents, strict=False)
        strings = [None if is_null else list(map(str, trees)) for is_null, trees in rows]
        chunks.append(_arrow.array(strings, TREES.type))
    arrays = [*batch.columns, _arrow.concat_arrays(chunks)]
    return _arrow.RecordBatch.from_arrays(arrays, schema=batch.schema.append(TREES))


def _text_column(batch: Any, column: str) -> Any:
    """The array of texts, with dictionary encoding undone."""
    if not isinstance(batch, _arrow.RecordBatch):
        raise InputError(f"parse_batches takes Arrow RecordBatches, not {type(batch).__name__}")
    names = batch.schema.names
    if names.count(column) != 1:
        found = "more than one column" if column in names else "no column"
        raise InputError(f"there is {found} {column!r}; the columns are {', '.join(names)}")
    if TREES.name in names:
        raise InputError(f"there is already a column {TREES.name!r}; rename or drop it")
    texts = batch.column(column)
    if _arrow.types.is_dictionary(texts.type):
        texts = texts.dictionary_decode()
    # A column of nothing but nulls often gets the null type, or from pandas a float type.
    if str(texts.type) not in _STRING_TYPES and texts.null_count < len(texts):
        raise InputError(f"the column {column!r} holds {texts.type}, not strings")
    return texts
