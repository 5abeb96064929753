"""The formats with a line for each sentence: brackets, selected phrases and JSON.

Each is laid out a column at a time, straight from a `Forest`.
"""

from __future__ import annotations

import json
from collections.abc import Collection, Sequence
from functools import cache
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from fastrnn.base.arrays import Ints, bounds_of
from fastrnn.forest.forest import Forest
from fastrnn.io.documents import ParsedBatch
from fastrnn.io.writers._cells import Cells, fields, floats, json_strings, lists, numerals, rows
from fastrnn.text.tokenizer import line_ranges

_READABLE_JSON = json.JSONEncoder(ensure_ascii=False)


class Number(str):
    """A JSON number, as it was written."""

    __slots__ = ()


class _Nodes(NamedTuple):
    """Some phrases and tagged words of a forest, in preorder. Each array has shape (nodes,)."""

    names: Ints
    starts: Ints  # counted from the tree's first token
    ends: Ints
    phrases: NDArray[np.intp]  # the index among the forest's phrases; -1 for a word
    first_tokens: NDArray[np.intp]  # counted from the forest's first token
    last_tokens: NDArray[np.intp]
    bounds: Ints  # shape (trees + 1,)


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


def selected(forest: Forest, labels: Collection[str]) -> _Nodes:
    """The nodes with one of these labels or tags. NP finds NP-SBJ too."""
    full = forest.with_full_labels()
    wanted, wanted_in_full = forest.named(labels.__contains__), full.named(labels.__contains__)
    phrases = np.flatnonzero(
        (wanted[forest.labels] | wanted_in_full[full.labels]) & (forest.ends > forest.starts)
    )
    words = np.flatnonzero(wanted[forest.tags])
    tree_starts = np.repeat(forest.token_bounds[:-1], np.diff(forest.phrase_bounds))[phrases]
    firsts = np.concatenate([tree_starts + forest.starts[phrases], words])
    lasts = np.concatenate([tree_starts + forest.ends[phrases] - 1, words])
    # Phrases are in preorder already, and each precedes the word that it starts with.
    order = np.argsort(firsts, kind="stable")
    firsts, lasts = firsts[order], lasts[order]
    bounds = np.searchsorted(firsts, forest.token_bounds).astype(np.int32)
    tree_starts = np.repeat(forest.token_bounds[:-1], np.diff(bounds))
    return _Nodes(
        names=np.concatenate([full.labels[phrases], full.tags[words]])[order],
        starts=firsts - tree_starts,
        ends=lasts + 1 - tree_starts,
        phrases=np.concatenate([phrases, np.full(len(words), -1)])[order],
        first_tokens=firsts,
        last_tokens=lasts,
        bounds=bounds,
    )


def _text_ranges(forest: Forest, nodes: _Nodes) -> Ints:
    ends = [forest.offsets[nodes.first_tokens, 0], forest.offsets[nodes.last_tokens, 1]]
    return np.stack(ends, axis=1)


@cache
def _decimals() -> Cells:
    """What precedes a phrase for each number of thousandths, and last what precedes a word."""
    return Cells.of([*(b"%.3f " % (count / 1000) for count in range(1001)), b"- "])


def phrase_lines(forest: Forest, labels: Collection[str]) -> bytes:
    """The text of each sentence's selected nodes between tabs, each after any confidence."""
    nodes = selected(forest, labels)
    phrases = fields(forest.text, _text_ranges(forest, nodes))
    if forest.confidences is not None:
        # The product is exact in float64, so it rounds as the format ".3f" does.
        thousandths = np.rint(forest.confidences[nodes.phrases].astype(float) * 1000).astype(int)
        phrases = rows(_decimals().take(np.where(nodes.phrases < 0, -1, thousandths)), phrases)
    return rows(lists(phrases, nodes.bounds, b"\t"), b"\n").tobytes()


def json_cells(strings: Sequence[str]) -> Cells:
    """Each string in JSON."""
    bounds = bounds_of([len(string) for string in strings])
    return json_strings("".join(strings), np.stack([bounds[:-1], bounds[1:]], axis=1))


def json_objects(columns: dict[str, Cells]) -> Cells:
    """A JSON object for each row."""
    parts: list[Cells | bytes] = []
    for key, cells in columns.items():
        parts += [f'{", " if parts else "{"}"{key}": '.encode(), cells]
    return rows(*parts, b"}")


def _arrays(cells: Cells, bounds: Ints) -> Cells:
    """A JSON array for each run of cells."""
    return rows(b"[", lists(cells, bounds, b", "), b"]")


def document_offsets(forest: Forest) -> NDArray[np.int64]:
    """Where each word lies in its document, shape (tokens, 2)."""
    if forest.source_offsets is not None:
        return forest.source_offsets
    shifts = (np.int64(0) if forest.bases is None else forest.bases) - forest.ranges[:, 0]
    return np.asarray(forest.offsets + np.repeat(shifts, forest.lengths)[:, None], np.int64)


def _spans(forest: Forest, names: Cells, with_roots: bool) -> Cells:
    below = np.flatnonzero((forest.parents >= 0) | with_roots)
    columns = {
        "label": names.take(forest.labels[below]),
        "start": numerals(forest.starts[below]),
        "end": numerals(forest.ends[below]),
    }
    if forest.confidences is not None:
        columns["confidence"] = floats(forest.confidences[below])
    return _arrays(
        json_objects(columns), np.searchsorted(below, forest.phrase_bounds).astype(np.int32)
    )


def _selected_spans(forest: Forest, nodes: _Nodes, names: Cells) -> Cells:
    offsets = document_offsets(forest)
    columns = {
        "label": names.take(nodes.names),
        "start": numerals(nodes.starts),
        "end": numerals(nodes.ends),
        "start_char": numerals(offsets[nodes.first_tokens, 0]),
        "end_char": numerals(offsets[nodes.last_tokens, 1]),
        "text": json_strings(forest.text, _text_ranges(forest, nodes)),
    }
    if forest.confidences is not None:
        of_nodes = np.where(nodes.phrases < 0, np.nan, forest.confidences[nodes.phrases])
        columns["confidence"] = floats(of_nodes)
    return _arrays(json_objects(columns), nodes.bounds)


def _trees_and_scores(forest: Forest) -> dict[str, Cells]:
    printed = forest.brackets().decode()
    scores = np.full(len(forest), np.nan) if forest.scores is None else forest.scores
    return {"tree": json_strings(printed, line_ranges(printed)), "score": floats(scores)}


def tree_record(
    forest: Forest, select: Collection[str] = (), *, with_roots: bool = False
) -> dict[str, Cells]:
    """The JSON record of each tree, a column for each key. `Tree.to_dict` returns the same.

    The spans are the nodes with a label in `select`, or else the phrases below each root.
    """
    full, tokens = forest.with_full_labels(), forest.token_bounds
    names, offsets = json_cells(full.names), document_offsets(full)
    pairs = rows(b"[", numerals(offsets[:, 0]), b", ", numerals(offsets[:, 1]), b"]")
    printed = _trees_and_scores(full)
    if select:
        spans = _selected_spans(full, selected(forest, select), names)
    else:
        spans = _spans(full, names, with_roots)
    record = {
        "tokens": _arrays(json_strings(full.text, full.offsets), tokens),
        "tags": _arrays(names.take(full.tags), tokens),
        "offsets": _arrays(pairs, tokens),
        "tree": printed["tree"],
        "spans": spans,
        "score": printed["score"],
    }
    if full.confidences is not None:
        record["confidence"] = floats(full.confidences[full.phrase_bounds[:-1]])
    if full.heads is not None and full.relations is not None:
        record["heads"] = _arrays(numerals(full.heads), tokens)
        record["relations"] = _arrays(names.take(full.relations), tokens)
    return record


def json_lines(batch: ParsedBatch, select: Collection[str] = ()) -> bytes:
    """For each sentence: its document's id, its number there, and its best tree's record."""
    forest, bounds = batch.forest, sentence_bounds(batch.forest)
    ids = Cells.of([json_id(each).encode() for each in batch.ids])
    record = {"id": ids.take(batch.documents()), "sentence": numerals(batch.sentences())}
    record |= tree_record(forest if forest.owners is None else forest.take(bounds[:-1]), select)
    if forest.owners is not None:
        record["nbest"] = _arrays(json_objects(_trees_and_scores(forest)), bounds)
    return rows(json_objects(record), b"\n").tobytes()
