"""The output of `fastrnn complexity`: a row for each document."""

from __future__ import annotations

import json
from collections.abc import Iterable, Iterator

import numpy as np
from numpy.typing import NDArray

from fastrnn.errors import InputError
from fastrnn.io.documents import ParsedBatch
from fastrnn.io.writers.matches import csv_lines
from fastrnn.io.writers.records import json_id
from fastrnn.syntax.measures import INDICES, STRUCTURES, TooLarge, count_structures, with_indices

Counted = tuple[ParsedBatch, NDArray[np.int64]]


def count_documents(batch: ParsedBatch) -> Counted:
    """The batch, and the nine counts of each document's share in it, shape (documents, 9)."""
    counts = np.zeros((len(batch.ids), len(STRUCTURES)), np.int64)
    try:
        np.add.at(counts, batch.documents(), count_structures(batch.forest))
    except TooLarge as error:
        raise InputError(f"{batch.place(error.tree)}: {error}") from None
    return batch, counts


def measure_lines(batches: Iterable[Counted], style: str) -> Iterator[bytes]:
    """CSV or JSON lines. A document that a fault cuts short gets none."""
    if style == "csv":
        yield csv_lines([["id", *STRUCTURES, *INDICES]])
    unfinished: dict[int, NDArray[np.int64]] = {}
    for batch, counts in batches:
        counts[:1] += unfinished.get(batch.serial, 0)
        whole = len(batch.ids) - (not batch.finished)
        unfinished = {} if batch.finished else {batch.serial + whole: counts[-1]}
        documents = zip(batch.ids, map(with_indices, counts[:whole].tolist()), strict=False)
        if style == "csv":
            yield csv_lines([name, *map(_numeral, row.values())] for name, row in documents)
        else:
            yield "".join(_json_line(name, row) for name, row in documents).encode()


def _numeral(measure: float) -> str:
    return str(measure) if isinstance(measure, int) else f"{measure:.4f}"


def _json_line(document_id: str, measures: dict[str, float]) -> str:
    rounded = json.dumps({name: round(measure, 4) for name, measure in measures.items()})
    return f'{{"id": {json_id(document_id)}, {rounded[1:]}\n'
