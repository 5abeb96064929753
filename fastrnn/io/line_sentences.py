"""Lines that may hold several sentences, which are parsed apart and stand side by side."""

from __future__ import annotations

from dataclasses import dataclass, replace
from itertools import pairwise
from typing import Any

import numpy as np

from fastrnn.base.arrays import Ints, bounds_of
from fastrnn.forest.forest import Forest
from fastrnn.io._line_sentences import divide_lines, join_phrases
from fastrnn.io.documents import Batch, Parse, ParsedBatch, too_long
from fastrnn.languages import Language
from fastrnn.text._lines import line_ranges
from fastrnn.text.request import Request
from fastrnn.text.tokenizer import Tokens, skeleton


@dataclass(frozen=True, kw_only=True, eq=False, repr=False)
class LineBatch(Batch):
    """Lines of one file, each of which gives one tree. Without `split`, a line is one sentence."""

    text: str  # Every line ends in a line feed.
    bounds: Ints  # zero, and the number of lines
    file: str  # for messages
    language: Language
    split: bool

    def parsed(self, parse: Parse) -> ParsedBatch:
        if self.split:
            tokens, lines = split_lines(self.text, self.language)
        else:
            tokens = self.language.tokenize(self.text, line_ranges(self.text))
            lines = np.arange(len(tokens.ranges) + 1, dtype=np.int32)
        request = Request(tokens)
        forest = parse(request)
        if len(lines) < len(tokens.bounds):
            forest = side_by_side(forest, lines) if forest.owners is None else _best(forest, lines)
        warnings = [
            too_long(f"{self.file}, line {self.first + np.searchsorted(lines, i, 'right')}", length)
            for i, length in request.too_long()
        ]
        return ParsedBatch(
            forest=forest, bounds=self.bounds, warnings=warnings, **self._common_fields()
        )


def split_lines(text: str, language: Language) -> tuple[Tokens, Ints]:
    """The sentences of some lines, and the first sentence of each line, shape (lines + 1,).

    A blank line has one empty sentence. A line's first sentence starts where the line does.
    """
    text = text.replace("\n", "\n\n")  # No sentence crosses a blank line.
    classes = skeleton(text)
    found, start = language.split_whole(text, classes)
    lines = line_ranges(text)[::2].copy()
    ranges, firsts, bounds = divide_lines(classes, lines, found.ranges + start)
    return Tokens(text, found.offsets + start, found.bounds[firsts], ranges), bounds


def side_by_side(forest: Forest, bounds: Ints) -> Forest:
    """One tree for each run of trees, with all their children under its root.

    `bounds` has the first tree of each run, shape (runs + 1,). Scores add, and the confidences of
    the roots multiply.
    """
    firsts, roots = bounds[:-1], forest.phrase_bounds[:-1]
    phrase_bounds, (kept, starts, ends, parents) = join_phrases(forest, bounds)
    columns: dict[str, Any] = {}
    if forest.scores is not None:
        columns["scores"] = np.add.reduceat(forest.scores, firsts)
    if forest.functions is not None:
        columns["functions"] = forest.functions[kept]
    if forest.confidences is not None:
        columns["confidences"] = confidences = forest.confidences[kept]
        confidences[phrase_bounds[:-1]] = np.multiply.reduceat(forest.confidences[roots], firsts)
    if forest.heads is not None:
        leaders = np.repeat(firsts, np.diff(bounds))  # for each tree, the first of its run
        shifts = forest.token_bounds[:-1] - forest.token_bounds[leaders]
        columns["heads"] = forest.heads + (forest.heads >= 0) * np.repeat(shifts, forest.lengths)
    return replace(
        forest,
        token_bounds=forest.token_bounds[bounds],
        phrase_bounds=phrase_bounds,
        ranges=np.stack([forest.ranges[firsts, 0], forest.ranges[bounds[1:] - 1, 1]], axis=1),
        labels=forest.labels.take(kept),
        starts=starts,
        ends=ends,
        parents=parents,
        **columns,
    )


def _best(lists: Forest, lines: Ints) -> Forest:
    """The n-best list of each line, from those of its sentences. It is as long as the longest."""
    assert lists.owners is not None and lists.scores is not None
    list_bounds = bounds_of(np.bincount(lists.owners)).tolist()
    choices = []  # for each line, shape (trees, sentences)
    for first, last in pairwise(lines.tolist()):
        candidates = [np.arange(*pair) for pair in pairwise(list_bounds[first : last + 1])]
        longest = max(map(len, candidates))
        totals, steps = lists.scores[candidates[0]], [np.arange(len(candidates[0]))]
        for trees in candidates[1:]:
            sums = np.add.outer(totals, lists.scores[trees]).ravel()
            steps.append(np.argsort(-sums, kind="stable")[:longest])
            totals = sums[steps[-1]]
        ranks, chosen = np.arange(len(totals)), []
        for trees, step in zip(candidates[::-1], steps[::-1], strict=True):
            ranks, own = np.divmod(step[ranks], len(trees))
            chosen.append(trees[own])
        choices.append(np.stack(chosen[::-1], axis=1))
    counts, widths = np.array([choice.shape for choice in choices]).T
    taken = lists.take(np.concatenate([choice.ravel() for choice in choices]))
    joined = side_by_side(taken, bounds_of(np.repeat(widths, counts)))
    return replace(joined, owners=np.repeat(np.arange(len(choices), dtype=np.int32), counts))
