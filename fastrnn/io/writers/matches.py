"""The output formats of `fastrnn search`. Each has a line or a row for each match."""

from __future__ import annotations

import json
from collections.abc import Callable, Iterator
from dataclasses import replace
from typing import Any

import numpy as np
from numpy.typing import NDArray

from fastrnn.base.arrays import Ints, as_one_text, bounds_of, runs
from fastrnn.errors import InputError
from fastrnn.forest.forest import Forest
from fastrnn.io.documents import ParsedBatch
from fastrnn.io.writers._cells import Cells, fields, json_strings, numerals, rows
from fastrnn.io.writers.interface import Writer
from fastrnn.io.writers.records import document_offsets, json_id, json_objects
from fastrnn.io.writers.tables import header, table_lines
from fastrnn.syntax.search import TOO_MUCH_WORK, Matches, Searcher, SearchResult, too_many_ways

BRACKETS, COLOUR = (b"[[", b"]]"), (b"\x1b[1;31m", b"\x1b[0m")
CHARACTERS_AT_ONCE = 1 << 22
_MAX_REFUSALS = 10
# A longer sentence, such as text with no punctuation, is not repeated whole for each match.
_LONGEST_WHOLE_SENTENCE, _CONTEXT_TOKENS = 200, 25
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
        """The label of each phrase, or the tag of each word."""
        labels, is_phrase = np.empty(len(self.trees), np.int32), self.phrases >= 0
        labels[is_phrase] = self.forest.labels[self.first_phrases[is_phrase]]
        labels[~is_phrase] = self.forest.tags[self.first_tokens[~is_phrase]]
        return labels

    def ranges(self, offsets: NDArray[Any]) -> NDArray[Any]:
        """The start and end of each node, given those of each token, of shape (tokens, 2)."""
        firsts = self.first_tokens
        return _pairs(offsets[firsts, 0], offsets[firsts + self.ends - self.starts - 1, 1])

    def in_context(self) -> tuple[Ints, Ints, Ints]:
        """The ranges of the forest's text that lie before each in its sentence, in it and after."""
        offsets, bounds = self.forest.offsets, self.forest.token_bounds
        inside = self.ranges(offsets)
        firsts, ends = bounds[self.trees], bounds[self.trees + 1]
        reach = np.where(ends - firsts > _LONGEST_WHOLE_SENTENCE, _CONTEXT_TOKENS, ends - firsts)
        lasts = np.minimum(firsts + self.ends + reach, ends) - 1
        before = _pairs(offsets[np.maximum(self.first_tokens - reach, firsts), 0], inside[:, 0])
        return before, inside, _pairs(inside[:, 1], offsets[lasts, 1])

    def subtrees(self) -> Forest:
        """A tree for each node, with only the columns that are needed to print brackets."""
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


def excerpts(text: str, ranges: Ints) -> list[str]:
    """Some ranges of a text, of shape (ranges, 2), each as one line with no space around it."""
    lines = rows(fields(text, ranges), b"\n").tobytes().decode()
    return [line.strip() for line in lines.split("\n")[:-1]]


class MatchWriter(Writer[tuple[ParsedBatch, SearchResult]]):
    """Searches each batch, and prints its matches. The style "count" prints only their number.

    `path` is where the output goes, or None for standard output.
    `marks` stand around a match in a concordance. `refuse` is told of each tree that is left out.
    """

    def __init__(
        self,
        searcher: Searcher,
        style: str,
        path: str | None,
        *,
        unique: bool,
        marks: tuple[bytes, bytes],
        refuse: Callable[[str], None],
    ) -> None:
        self.searcher, self.style, self.unique, self.marks = searcher, style, unique, marks
        self.names, self.refuse = searcher.programs[0].names, refuse
        self.path, own = path, _CSV_COLUMNS.split()
        self.columns = own + [f"{x} (node)" if x in own else x for x in self.names]
        self.total = self.refused = 0

    def head(self) -> bytes:
        return header(self.columns, self.style, self.path)

    def render(self, batch: ParsedBatch) -> tuple[ParsedBatch, SearchResult]:
        batch = replace(batch, forest=batch.forest.with_full_labels())
        (result,) = self.searcher.search(batch.forest, unique=self.unique)
        result.counts[batch.forest.lengths == 0] = 0  # A blank line is no sentence.
        return batch, result

    def place(self, rendered: tuple[ParsedBatch, SearchResult]) -> Iterator[bytes]:
        """A batch may have millions of matches, so they are printed a few megabytes at a time."""
        batch, result = rendered
        for tree in result.too_many:
            self.refuse(f"{batch.place(tree)}: {too_many_ways('--unique')}")
            self.refused += 1
            if self.refused == _MAX_REFUSALS:
                raise InputError(
                    f"the search is stopped, as {self.refused} trees have been refused"
                )
        if result.too_slow is not None:
            raise InputError(f"{batch.place(result.too_slow)}: {TOO_MUCH_WORK}")
        self.total += int(result.counts.sum())
        if self.style == "count":
            return
        longest = int(np.diff(batch.forest.ranges).max(initial=0)) + 200
        at_once = max(1, CHARACTERS_AT_ONCE // (longest * (1 + len(self.names))))
        formats = {"text": self._text, "json": self._json, "csv": self._table, "tsv": self._table}
        for matches in result.matches(at_once):
            nodes = [_Nodes(batch.forest, matches, x) for x in range(1 + len(self.names))]
            if self.style == "brackets":
                yield nodes[0].subtrees().brackets()
            else:
                yield formats[self.style](batch, *nodes)

    def tail(self, *, complete: bool) -> bytes:
        is_exact = complete and not self.refused
        return b"%d\n" % self.total if self.style == "count" and is_exact else b""

    def _text(self, batch: ParsedBatch, node: _Nodes, *named: _Nodes) -> bytes:
        ids = fields(*as_one_text(batch.ids))
        place = ids.take(batch.documents()[node.trees]), b":"
        number = numerals(batch.sentences()[node.trees] + 1), b": "
        before, inside, after = (fields(batch.forest.text, x) for x in node.in_context())
        marked = before, self.marks[0], inside, self.marks[1], after
        return rows(*place, *number, *marked, b"\n").tobytes()

    def _json(self, batch: ParsedBatch, node: _Nodes, *named: _Nodes) -> bytes:
        forest = batch.forest
        labels, offsets = json_strings(*as_one_text(forest.names)), document_offsets(forest)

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

    def _table(self, batch: ParsedBatch, node: _Nodes, *named: _Nodes) -> bytes:
        forest = batch.forest
        columns = [
            [batch.ids[x] for x in batch.documents()[node.trees].tolist()],
            batch.sentences()[node.trees].tolist(),
            [forest.names[x] for x in node.labels().tolist()],
            node.starts.tolist(),
            node.ends.tolist(),
            *node.ranges(document_offsets(forest)).T.tolist(),
            *(excerpts(forest.text, ranges) for ranges in node.in_context()),
            *(excerpts(forest.text, x.ranges(forest.offsets) * x.bound[:, None]) for x in named),
        ]
        return table_lines(dict(zip(self.columns, columns, strict=True)), self.style)
