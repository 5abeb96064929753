"""Lines that may hold several sentences, which are parsed apart and stand side by side."""

from __future__ import annotations

from dataclasses import dataclass, replace
from itertools import pairwise
from typing import Any

import numpy as np

from fastrnn.base.arrays import Ints, bounds_of
from fastrnn.forest.forest import Forest
from fastrnn.io.documents import Batch, Parse, ParsedBatch, too_long
from fastrnn.languages import Language
from fastrnn.text._skeleton import Class
from fastrnn.text.request import Request
from fastrnn.text.tokenizer import Tokens, line_ranges, skeleton

_ELLIPSES, _DASHES = (b"...", bytes([Class.ELLIPSIS])), (b"-", bytes([Class.DASH]))


@dataclass(frozen=True, kw_only=True)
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
    lines = line_ranges(text)
    lines += np.arange(len(lines), dtype=np.int32)[:, None]
    text = text.replace("\n", "\n\n")  # No sentence crosses a blank line.
    classes = skeleton(text)
    found, start = language.split_whole(text, classes)
    found = _without_doubtful_ends(found, classes[start:], lines[:, 0] - start)
    firsts = np.searchsorted(found.ranges[:, 0] + start, np.append(lines[:, 0], len(text)))
    counts = np.diff(firsts)
    blank = firsts[:-1][counts == 0]
    ranges = np.insert(found.ranges + start, blank, 0, axis=0)
    bounds = bounds_of(np.maximum(counts, 1))
    ranges[bounds[:-1], 0], ranges[bounds[1:] - 1, 1] = lines.T
    token_bounds = np.insert(found.bounds, blank, found.bounds[blank])
    return Tokens(text, found.offsets + start, token_bounds, ranges), bounds


def _without_doubtful_ends(found: Tokens, classes: bytes, line_starts: Ints) -> Tokens:
    """Join again what a line's writer probably meant as one sentence.

    No sentence of a line ends with an ellipsis, or before a dash, which often gives a source.
    """
    ranges, lines = found.ranges, np.searchsorted(line_starts, found.ranges[:, 0], "right")
    joined = [
        later
        for later in (np.flatnonzero(np.diff(lines) == 0) + 1).tolist()
        if classes.endswith(_ELLIPSES, 0, ranges[later - 1, 1])
        or classes.startswith(_DASHES, ranges[later, 0])
    ]
    if not joined:
        return found
    starts, ends = np.delete(ranges[:, 0], joined), np.delete(ranges[:, 1], np.array(joined) - 1)
    return found._replace(
        bounds=np.delete(found.bounds, joined), ranges=np.stack([starts, ends], axis=1)
    )


def side_by_side(forest: Forest, bounds: Ints) -> Forest:
    """One tree for each run of trees, with all their children under its root.

    `bounds` has the first tree of each run, shape (runs + 1,). Scores add, and the confidences of
    the roots multiply.
    """
    firsts, trees, roots = bounds[:-1], forest.phrase_trees(), forest.phrase_bounds[:-1]
    leaders = np.repeat(firsts, np.diff(bounds))  # for each tree, the first of its run
    ranks = np.arange(len(forest), dtype=np.int32) - leaders
    token_shifts = forest.token_bounds[:-1] - forest.token_bounds[leaders]
    phrase_shifts = roots - roots[leaders] - ranks
    kept = np.delete(np.arange(len(trees)), roots[ranks > 0])
    token_bounds = forest.token_bounds[bounds]
    phrase_bounds = np.searchsorted(kept, forest.phrase_bounds[bounds]).astype(np.int32)
    ends = (forest.ends + token_shifts[trees])[kept]
    ends[phrase_bounds[:-1]] = np.diff(token_bounds)
    columns: dict[str, Any] = {}
    if forest.scores is not None:
        columns["scores"] = np.add.reduceat(forest.scores, firsts)
    if forest.functions is not None:
        columns["functions"] = forest.functions[kept]
    if forest.confidences is not None:
        columns["confidences"] = confidences = forest.confidences[kept]
        confidences[phrase_bounds[:-1]] = np.multiply.reduceat(forest.confidences[roots], firsts)
    if forest.heads is not None:
        columns["heads"] = forest.heads + (forest.heads >= 0) * token_shifts[forest.token_trees()]
    return replace(
        forest,
        token_bounds=token_bounds,
        phrase_bounds=phrase_bounds,
        ranges=np.stack([forest.ranges[firsts, 0], forest.ranges[bounds[1:] - 1, 1]], axis=1),
        labels=forest.labels[kept],
        starts=(forest.starts + token_shifts[trees])[kept],
        ends=ends,
        parents=(forest.parents + (forest.parents > 0) * phrase_shifts[trees])[kept],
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
