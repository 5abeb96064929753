"""The output of `fastrnn complexity`: a row for each document or sentence, and what was counted."""

from __future__ import annotations

from collections.abc import Callable, Iterator, Sequence
from functools import cache
from typing import Any, NamedTuple

import numpy as np

from fastrnn.base.arrays import Mask
from fastrnn.errors import InputError
from fastrnn.io.documents import ParsedBatch
from fastrnn.io.writers._cells import Cells, lists, numerals, rows
from fastrnn.io.writers.interface import Writer
from fastrnn.io.writers.matches import CHARACTERS_AT_ONCE, excerpts
from fastrnn.io.writers.records import document_offsets, json_id
from fastrnn.io.writers.tables import DELIMITERS, delimited_rows, header, json_value, table_lines
from fastrnn.syntax.depth import Values
from fastrnn.syntax.finder import TooSlow
from fastrnn.syntax.measures import Counts, Measures
from fastrnn.syntax.spans import Indices, Spans

SPAN_COLUMNS = (
    "id",
    "sentence",
    "measure",
    "label",
    "start",
    "end",
    "start_char",
    "end_char",
    "text",
)
_MAX_WARNINGS = 20  # Further documents with no prose are only counted.
_SCALE = 10_000  # A ratio is printed with four decimals.


class _Counted(NamedTuple):
    """A batch's counts. Its first and last documents may have shares in other batches too."""

    batch: ParsedBatch
    counts: Counts
    totals: Values  # shape (documents, totals)
    lines: bytes  # the rows that need nothing from another batch


class MeasureWriter(Writer[_Counted]):
    """Measures each batch. A document that an error cuts short gets no row.

    path: where the output goes, or None for standard output.
    keep: the fields of the input that are copied to each row.
    warn: is told of each document that has text and no prose.
    on_spans: if given, it is called with each batch and what was counted in it.
    """

    def __init__(
        self,
        measures: Measures,
        style: str,
        path: str | None,
        *,
        per_sentence: bool,
        keep: Sequence[str],
        warn: Callable[[str], None],
        on_spans: Callable[[ParsedBatch, dict[str, Spans]], None] | None,
    ) -> None:
        self.measures, self.style, self.path, self.per_sentence = (
            measures,
            style,
            path,
            per_sentence,
        )
        self.keep, self.warn, self.on_spans = keep, warn, on_spans
        self.numbers = [*(column.name for column in measures.columns), "skipped"]
        own = ["id", *["sentence", "text"] * per_sentence]
        self.labels = own + [f"{x} (input)" if x in own + self.numbers else x for x in keep]
        self.is_count = np.append(measures.is_count, True)
        # The serial number of a document that goes on in the next batch, and its totals so far.
        self.unfinished: dict[int, Values] = {}
        self.without_prose = 0

    def head(self) -> bytes:
        return header([*self.labels, *self.numbers], self.style, self.path)

    def render(self, batch: ParsedBatch) -> _Counted:
        starts_line = batch.line_starts if batch.from_text else None
        try:
            counts = self.measures.count(batch.forest, starts_line, with_spans=bool(self.on_spans))
        except TooSlow as error:
            raise InputError(f"{batch.place(error.tree)}: {error}") from None
        totals = np.zeros((len(batch.ids), counts.totals.shape[1]))
        if len(filled := np.flatnonzero(np.diff(batch.bounds))):
            totals[filled] = np.add.reduceat(counts.totals, batch.bounds[filled])
        if self.per_sentence:
            trees = np.flatnonzero(counts.has_words)
            texts = excerpts(batch.forest.text, batch.forest.ranges[trees])
            sentences = batch.sentences()[trees].tolist()
            lines = self._lines(
                batch, batch.documents()[trees], counts.totals[trees], sentences, texts
            )
        else:
            whole = np.arange(batch.first > 0, len(batch.ids) - (not batch.finished))
            lines = self._lines(batch, whole, totals[whole])
        return _Counted(batch, counts, totals, lines)

    def place(self, rendered: _Counted) -> list[bytes]:
        batch, counts, totals, lines = rendered
        if batch.serial in self.unfinished:
            totals[:1] += self.unfinished[batch.serial]
        finished = len(batch.ids) - (not batch.finished)
        self.unfinished = {} if batch.finished else {batch.serial + finished: totals[-1]}
        if batch.first > 0 and finished and not self.per_sentence:
            lines = self._lines(batch, np.arange(1), totals[:1]) + lines
        for document in np.flatnonzero(totals[:finished, self.measures.totals["W"]] == 0).tolist():
            self.without_prose += batch.has_text[document]
            if batch.has_text[document] and self.without_prose <= _MAX_WARNINGS:
                self.warn(f"{batch.ids[document]}: it has no prose, so its measures are all 0")
        if self.on_spans:
            self.on_spans(batch, counts.spans)
        return [lines]

    def tail(self, *, complete: bool) -> bytes:
        if self.without_prose > _MAX_WARNINGS:
            self.warn(f"{self.without_prose:,} documents in all have no prose")
        return b""

    def _lines(
        self, batch: ParsedBatch, documents: Indices, totals: Values, *own: list[Any]
    ) -> bytes:
        """A row for each row of `totals`, which belongs to one of the batch's documents."""
        if not len(documents):
            return b""
        owners = documents.tolist()
        labels = [[batch.ids[x] for x in owners], *own]
        labels += [[batch.fields[x][name] for x in owners] for name in self.keep]
        skipped = totals[:, self.measures.totals["skipped"]]
        values = np.column_stack([self.measures.values(totals), skipped])
        if self.style in DELIMITERS:
            keys = [DELIMITERS[self.style]] * len(self.numbers)
            left, end = Cells.of(delimited_rows(labels, self.style)), b"\n"
        else:
            keys = [f", {json_id(name)}: " for name in self.numbers]
            left, end = _json_members(self.labels, labels), b"}\n"
        return rows(
            left, _numbers(keys, values, self.is_count, self.style == "json"), end
        ).tobytes()


def _json_members(names: Sequence[str], columns: Sequence[Sequence[Any]]) -> Cells:
    """For each row, the start of a JSON object."""
    parts: list[Cells] = []
    for name, column in zip(names, columns, strict=True):
        key = f"{', ' if parts else '{'}{json_id(name)}: ".encode()
        parts = [rows(*parts, key, Cells.of([json_value(x).encode() for x in column]))]
    return parts[0]


@cache
def _decimals(shortest: bool) -> Cells:
    """What follows the whole part for each number of ten-thousandths; and last, for a count."""
    decimals = [b".%04d" % number for number in range(_SCALE)]
    if shortest:
        decimals = [x.rstrip(b"0").ljust(2, b"0") for x in decimals]
    return Cells.of([*decimals, b""])


def _numbers(keys: Sequence[str], values: Values, is_count: Mask, shortest: bool) -> Cells:
    """Each row of numbers, each number after its column's key. No Python object is made for one."""
    # In extended precision the product is exact, so it rounds as the format ".4f" does.
    whole, fraction = np.divmod(
        np.rint(values.astype(np.longdouble) * _SCALE).astype(np.int64), _SCALE
    )
    cells = rows(
        Cells.of([key.encode() for key in keys]).take(np.tile(np.arange(len(keys)), len(values))),
        numerals(whole.ravel()),
        _decimals(shortest).take(np.where(is_count, _SCALE, fraction).ravel()),
    )
    return lists(cells, np.arange(0, values.size + 1, len(keys), dtype=np.int32), b"")


def span_lines(batch: ParsedBatch, counted: dict[str, Spans], style: str) -> Iterator[bytes]:
    """A row of SPAN_COLUMNS for each span, sentence by sentence, a few megabytes at a time."""
    if not counted:
        return
    forest, names = batch.forest, list(counted)
    spans = Spans(*map(np.concatenate, zip(*counted.values(), strict=True)))
    measures = np.repeat(np.arange(len(names)), [len(x.trees) for x in counted.values()])
    order, offsets = np.argsort(spans.trees, kind="stable"), document_offsets(forest)
    documents, sentences = batch.documents(), batch.sentences()
    at_once = max(1, CHARACTERS_AT_ONCE // (int(np.diff(forest.ranges).max()) + 200))
    for first in range(0, len(order), at_once):
        some = order[first : first + at_once]
        trees, phrases, starts, ends = spans.take(some)
        # A phrase has its label, and one token its tag. A longer run of tokens has neither.
        labels = np.where(phrases >= 0, forest.labels[phrases], forest.tags[starts]).tolist()
        has_label = ((phrases >= 0) | (ends - starts == 1)).tolist()
        ranges = np.stack([forest.offsets[starts, 0], forest.offsets[ends - 1, 1]], axis=1)
        columns = [
            [batch.ids[x] for x in documents[trees].tolist()],
            sentences[trees].tolist(),
            [names[x] for x in measures[some].tolist()],
            [forest.names[x] if has else None for x, has in zip(labels, has_label, strict=True)],
            (starts - forest.token_bounds[trees]).tolist(),
            (ends - forest.token_bounds[trees]).tolist(),
            offsets[starts, 0].tolist(),
            offsets[ends - 1, 1].tolist(),
            excerpts(forest.text, ranges),
        ]
        yield table_lines(dict(zip(SPAN_COLUMNS, columns, strict=True)), style)
