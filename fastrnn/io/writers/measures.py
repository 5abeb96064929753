"""The output of `fastrnn complexity`: a row for each document."""

from __future__ import annotations

import json

import numpy as np
from numpy.typing import NDArray

from fastrnn.errors import InputError
from fastrnn.io.documents import ParsedBatch
from fastrnn.io.writers.interface import Writer
from fastrnn.io.writers.matches import csv_lines
from fastrnn.io.writers.records import json_id
from fastrnn.syntax.measures import INDICES, STRUCTURES, TooLarge, count_structures, with_indices

Counted = tuple[ParsedBatch, NDArray[np.int64]]


class MeasureWriter(Writer[Counted]):
    """CSV or JSON lines. A document that an error cuts short gets no row."""

    def __init__(self, style: str) -> None:
        self.style = style
        self.unfinished: dict[int, NDArray[np.int64]] = {}

    def head(self) -> bytes:
        return csv_lines([["id", *STRUCTURES, *INDICES]]) if self.style == "csv" else b""

    def render(self, batch: ParsedBatch) -> Counted:
        """The batch, and the counts of each document's share in it, of shape (documents, 9)."""
        counts = np.zeros((len(batch.ids), len(STRUCTURES)), np.int64)
        try:
            np.add.at(counts, batch.documents(), count_structures(batch.forest))
        except TooLarge as error:
            raise InputError(f"{batch.place(error.tree)}: {error}") from None
        return batch, counts

    def place(self, rendered: Counted) -> list[bytes]:
        batch, counts = rendered
        counts[:1] += self.unfinished.get(batch.serial, 0)
        whole = len(batch.ids) - (not batch.finished)
        self.unfinished = {} if batch.finished else {batch.serial + whole: counts[-1]}
        documents = zip(batch.ids, map(with_indices, counts[:whole].tolist()), strict=False)
        if self.style == "csv":
            return [csv_lines([name, *map(_numeral, row.values())] for name, row in documents)]
        return ["".join(_json_line(name, row) for name, row in documents).encode()]


def _numeral(measure: float) -> str:
    return str(measure) if isinstance(measure, int) else f"{measure:.4f}"


def _json_line(document_id: str, measures: dict[str, float]) -> str:
    rounded = json.dumps({name: round(measure, 4) for name, measure in measures.items()})
    return f'{{"id": {json_id(document_id)}, {rounded[1:]}\n'
