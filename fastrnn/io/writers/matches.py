"""The output formats of `fastrnn search`. Each has a line or a row for each match."""

from __future__ import annotations

import csv
import io
import json
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import replace
from typing import Any

import numpy as np
from numpy.typing import NDArray

from fastrnn.base.arrays import Ints, bounds_of, runs
from fastrnn.base.escaping import csv_cell
from fastrnn.forest.forest import Forest
from fastrnn.io.documents import ParsedBatch
from fastrnn.io.writers._cells import Cells, fields, json_strings, numerals, rows
from fastrnn.io.writers.records import document_offsets, json_cells, json_id, json_objects
from fastrnn.syntax.search import Matches, Search

BRACKETS, COLOUR = (b"[[", b"]]"), (b"\x1b[1;31m", b"\x1b[0m")
_CHARACTERS_AT_ONCE = 1 << 22
_CSV_COLUMNS = "id sentence label start end start_char end_char before text after"


class _Nodes:
    """One node of each match. Each array has shape (matches,), or (matches, 2) for a range."""

    def __init__(self, forest: Forest, matches: Matches, column: int) -> None:
        self.forest, self.trees = forest, matches.trees
        self.bound = matches.numbers[:, column] >= 0
        self.phrases, self.sizes = matches.phrases[:, column], matches.sizes[:, column]
        self.starts, self.ends = matches.starts[:, column], matches.ends[:, column]
        self.first_tokens = forest.token_bounds[self.trees] + self.starts
        self.first_phrases = forest.phrase_bounds[self.trees] + self.phrases

    def labels(self) -> Ints:
        """A word has its tag."""
        labels, is_phrase = np.empty(len(self.trees), np.int32), self.phrases >= 0
        labels[is_phrase] = self.forest.labels[self.first_phrases[is_phrase]]
        labels[~is_phrase] = self.forest.tags[self.first_tokens[~is_phrase]]
        return labels

    def ranges(self, offsets: NDArray[Any]) -> NDArray[Any]:
        """Where each lies, given where each token does."""
        firsts = self.first_tokens
        return _pairs(offsets[firsts, 0], offsets[firsts + self.ends - self.starts - 1, 1])

    def in_context(self) -> tuple[Ints, Ints, Ints]:
        """The ranges of the forest's text that lie before each in its sentence, in it and after."""
        offsets, bounds = self.forest.offsets, self.forest.token_bounds
        inside = self.ranges(offsets)
        before = _pairs(offsets[bounds[self.trees], 0], inside[:, 0])
        return before, inside, _pairs(inside[:, 1], offsets[bounds[self.trees + 1] - 1, 1])

    def subtrees(self) -> Forest:
        """A tree for each, which is only fit for printing as brackets."""
        forest, lengths = self.forest, self.ends - self.starts
        tokens, phrases = runs(self.first_tokens, lengths), runs(self.first_phrases, self.sizes)
        shifts = np.repeat(self.starts, self.sizes)
        parents = np.maximum(forest.parents[phrases] - np.repeat(self.phrases, self.sizes), -1)
        return Forest(
            names=forest.names,
            text=forest.text,
            token_bounds=bounds_of(lengths),
            phrase_bounds=bounds_of(self.sizes),
            ranges=self.ranges(forest.offsets),
            offsets=forest.offsets[tokens],
            tags=forest.tags[tokens],
            labels=forest.labels[phrases],
            starts=forest.starts[phrases] - shifts,
            ends=forest.ends[phrases] - shifts,
            parents=parents,
        )


def _pairs(starts: NDArray[Any], ends: NDArray[Any]) -> NDArray[Any]:
    return np.stack([starts, ends], axis=1)


def csv_lines(table: Iterable[Iterable[object]]) -> bytes:
    """Rows in which no text is a formula."""
    lines = io.StringIO()
    csv.writer(lines, lineterminator="\n").writerows(
        [csv_cell(cell) if isinstance(cell, str) else cell for cell in row] for row in table
    )
    return lines.getvalue().encode(errors="backslashreplace")


class MatchWriter:
    """One output. `names` are the pattern's, and `marks` stand around a match in a concordance."""

    def __init__(self, style: str, names: Sequence[str], marks: tuple[bytes, bytes]) -> None:
        self.style, self.names, self.marks = style, names, marks

    def head(self) -> bytes:
        if self.style != "csv":
            return b""
        columns = _CSV_COLUMNS.split()
        return csv_lines([columns + [f"{x} (node)" if x in columns else x for x in self.names]])

    def render(self, batch: ParsedBatch, search: Search) -> Iterator[bytes]:
        """A batch's matches, a few megabytes at a time. Its trees that match must have words."""
        if not search.counts.any():
            return
        batch = replace(batch, forest=batch.forest.with_full_labels())
        longest = int(np.diff(batch.forest.ranges).max()) + 200
        at_once = max(1, _CHARACTERS_AT_ONCE // (longest * (1 + len(self.names))))
        formats = {"text": self._text, "json": self._json, "csv": self._csv}
        for matches in search.matches(at_once):
            nodes = [_Nodes(batch.forest, matches, x) for x in range(1 + len(self.names))]
            if self.style == "brackets":
                yield nodes[0].subtrees().brackets()
            else:
                yield formats[self.style](batch, *nodes)

    def _text(self, batch: ParsedBatch, node: _Nodes, *named: _Nodes) -> bytes:
        lengths = bounds_of([len(x) for x in batch.ids])
        ids = fields("".join(batch.ids), _pairs(lengths[:-1], lengths[1:]))
        place = ids.take(batch.documents()[node.trees]), b":"
        number = numerals(batch.sentences()[node.trees] + 1), b": "
        before, inside, after = (fields(batch.forest.text, x) for x in node.in_context())
        marked = before, self.marks[0], inside, self.marks[1], after
        return rows(*place, *number, *marked, b"\n").tobytes()

    def _json(self, batch: ParsedBatch, node: _Nodes, *named: _Nodes) -> bytes:
        forest = batch.forest
        labels, offsets = json_cells(forest.names), document_offsets(forest)

        def described(nodes: _Nodes) -> dict[str, Cells]:
            characters = nodes.ranges(offsets)
            return {
                "label": labels.take(nodes.labels()),
                "start": numerals(nodes.starts),
                "end": numerals(nodes.ends),
                "start_char": numerals(characters[:, 0]),
                "end_char": numerals(characters[:, 1]),
                "text": json_strings(forest.text, nodes.ranges(forest.offsets)),
            }

        def constants(*texts: str) -> Cells:
            return Cells.of([text.encode() for text in texts])

        members = constants("{").take(np.zeros(len(node.trees), np.intp))
        for number, (name, nodes) in enumerate(zip(self.names, named, strict=True)):
            key = f"{', ' * bool(number)}{json.dumps(name)}: ".encode()
            # No printed object holds a line end.
            found = rows(json_objects(described(nodes)), b"\n").tobytes().split(b"\n")[:-1]
            values = Cells.of([*found, b"null"])
            members = rows(members, key, values.take(np.where(nodes.bound, range(len(found)), -1)))
        before, _, after = node.in_context()
        record = {
            "id": constants(*map(json_id, batch.ids)).take(batch.documents()[node.trees]),
            "sentence": numerals(batch.sentences()[node.trees]),
            **described(node),
            "named": rows(members, b"}"),
            "before": json_strings(forest.text, before),
            "after": json_strings(forest.text, after),
        }
        return rows(json_objects(record), b"\n").tobytes()

    def _csv(self, batch: ParsedBatch, node: _Nodes, *named: _Nodes) -> bytes:
        forest = batch.forest

        def texts(ranges: Ints) -> list[str]:
            lines = rows(fields(forest.text, ranges), b"\n").tobytes().decode()
            return [line.strip() for line in lines.split("\n")[:-1]]

        columns = [
            [batch.ids[x] for x in batch.documents()[node.trees].tolist()],
            batch.sentences()[node.trees].tolist(),
            [forest.names[x] for x in node.labels().tolist()],
            node.starts.tolist(),
            node.ends.tolist(),
            *node.ranges(document_offsets(forest)).T.tolist(),
            *map(texts, node.in_context()),
            *(texts(x.ranges(forest.offsets) * x.bound[:, None]) for x in named),
        ]
        return csv_lines(zip(*columns, strict=True))
