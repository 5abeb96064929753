"""The formats with a line for each sentence: brackets, selected phrases and JSON.

Each is written straight from a `Forest`, with no Python object for a word or a phrase.
"""

from __future__ import annotations

import json
from collections.abc import Collection
from functools import cache

import numpy as np
from numpy.typing import NDArray

from fastrnn.base.arrays import Ints, Mask, bounds_of
from fastrnn.forest.forest import Forest
from fastrnn.forest.labels import category
from fastrnn.io.documents import ParsedBatch
from fastrnn.io.writers._cells import Cells, fields, lists, rows
from fastrnn.io.writers._json import Records

_READABLE_JSON = json.JSONEncoder(ensure_ascii=False)


class Number(str):
    """A JSON number, as it was written."""

    __slots__ = ()


def json_id(document_id: str) -> str:
    """A document's id in JSON. One that was read as a number is still that number."""
    if isinstance(document_id, Number):
        return document_id
    return (_READABLE_JSON.encode if document_id.isprintable() else json.dumps)(document_id)


def sentence_bounds(forest: Forest) -> Ints:
    """The trees of each sentence: one, or an n-best list. Shape (sentences + 1,)."""
    if forest.owners is None:
        return np.arange(len(forest) + 1, dtype=np.int32)
    return bounds_of(np.bincount(forest.owners))


def bracket_lines(forest: Forest) -> bytes:
    """A tree a line, or an n-best list between tabs. A sentence with no words is a blank line."""
    printed = forest.brackets(blank_empty=True, confidences=True)
    if forest.owners is None:
        return printed
    trees = Cells.of(printed.split(b"\n")[:-1])
    return rows(lists(trees, sentence_bounds(forest), b"\t"), b"\n").tobytes()


def _selected(forest: Forest, labels: Collection[str]) -> tuple[Mask, Mask]:
    """Which phrases and words have one of these labels or tags. NP finds NP-SBJ too."""
    full = forest.with_full_labels()
    phrases = full.named(lambda name: name in labels or category(name) in labels)[full.labels]
    return phrases & (full.ends > full.starts), full.named(labels.__contains__)[full.tags]


@cache
def _decimals() -> Cells:
    """What precedes a phrase for each number of thousandths, and last what precedes a word."""
    return Cells.of([*(b"%.3f " % (count / 1000) for count in range(1001)), b"- "])


def phrase_lines(forest: Forest, labels: Collection[str]) -> bytes:
    """The text of each sentence's selected nodes between tabs, each after any confidence."""
    phrases, words = map(np.flatnonzero, _selected(forest, labels))
    shifts = forest.token_bounds[forest.phrase_trees()[phrases]]
    firsts = np.concatenate([shifts + forest.starts[phrases], words])
    lasts = np.concatenate([shifts + forest.ends[phrases] - 1, words])
    texts = fields(forest.text, np.stack([forest.offsets[firsts, 0], forest.offsets[lasts, 1]], 1))
    if forest.confidences is not None:
        # The product is exact in float64, so it rounds as the format ".3f" does.
        thousandths = np.rint(forest.confidences[phrases].astype(float) * 1000).astype(int)
        texts = rows(_decimals().take(np.append(thousandths, np.full(len(words), -1))), texts)
    # Phrases are in preorder already, and each precedes the word that it starts with.
    order = np.argsort(firsts, kind="stable")
    bounds = np.searchsorted(firsts[order], forest.token_bounds).astype(np.int32)
    return rows(lists(texts.take(order), bounds, b"\t"), b"\n").tobytes()


def json_objects(columns: dict[str, Cells]) -> Cells:
    """A JSON object for each row."""
    parts: list[Cells | bytes] = []
    for key, cells in columns.items():
        parts += [f'{", " if parts else "{"}"{key}": '.encode(), cells]
    return rows(*parts, b"}")


def document_offsets(forest: Forest) -> NDArray[np.int64]:
    """Where each word lies in its document, shape (tokens, 2)."""
    if forest.source_offsets is not None:
        return forest.source_offsets
    shifts = (np.int64(0) if forest.bases is None else forest.bases) - forest.ranges[:, 0]
    return np.asarray(forest.offsets + np.repeat(shifts, forest.lengths)[:, None], np.int64)


def json_lines(batch: ParsedBatch, select: Collection[str] = ()) -> bytes:
    """For each sentence: its document's id, its number there, and what `Tree.to_dict` gives.

    With `select`, the spans are the nodes that have one of those labels or tags.
    """
    forest = batch.forest
    records = Records(forest.columns())
    if forest.owners is not None:
        records.add_nbest(sentence_bounds(forest))
    numeric = bytes([isinstance(each, Number) for each in batch.ids])
    records.add_places(batch.ids, numeric, batch.documents(), batch.sentences())
    if select:
        records.select(*_selected(forest, select))
    return records.lines()
