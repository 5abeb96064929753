"""Scoring treebank files, with messages that name files and lines."""

import os
from collections.abc import Iterable
from typing import Any

import numpy as np

from fastrnn.errors import InputError
from fastrnn.evaluation.scoring import Counts, Located, count
from fastrnn.forest.forest import Forest
from fastrnn.io.files import display_name
from fastrnn.io.treebank.evalb_files import read_sentences
from fastrnn.io.treebank.reader import (
    FileReader,
    FileTrees,
    cleaned_batches,
    file_blocks,
    read_forests,
)


def _located(batches: Iterable[FileTrees]) -> Located:
    batches = list(batches)
    places = [(batch.name, line) for batch in batches for line in batch.lines.tolist()]
    return Located(Forest.concatenate(batch.forest for batch in batches), places)


def read_gold(path: str, *, function_tags: bool = False, encoding: str | None = None) -> Located:
    """Read the trees to score against. A file with none is an error."""
    gold = _located(read_forests([path], function_tags=function_tags, encoding=encoding))
    if not gold.places:
        raise InputError(f"{display_name(path)}: there are no trees in it")
    return gold


def read_parses(
    path: str, expected: int, *, function_tags: bool = False, encoding: str | None = None
) -> Located:
    """Read a parser's output, with the empty tree for each sentence that it failed on.

    Parsers mark a failure with `(())` or a blank line. Blank lines count only where they bring a
    file of one tree a line up to the `expected` number of trees.
    """
    if os.path.isdir(path):
        return _located(read_forests([path], function_tags=function_tags, encoding=encoding))
    name, blocks = display_name(path), list(file_blocks(path, encoding))
    reader = FileReader(name, failed_parses=True)
    parses = _located(cleaned_batches(reader.read(blocks), function_tags))
    written = [line for block in blocks for line in block.text[:-1].split("\n")][:expected]
    blanks = [number for number, line in enumerate(written, 1) if not line.strip()]
    lines = [*(line for _, line in parses.places), *blanks]
    if not blanks or sorted(lines) != list(range(1, expected + 1)):
        return parses
    failures = read_sentences([""] * len(blanks), name)
    forest = Forest.concatenate([parses.forest, failures]).take(np.argsort(lines))
    return Located(forest, [(name, line) for line in sorted(lines)])


def count_located(gold: Located, parses: Located, path: str, **options: Any) -> Counts:
    """Compare the parses from `path` with the gold trees. The options are those of `count`."""

    def name(number: int) -> str:
        places = [
            side.place(number - 1) if number <= len(side.places) else f"{file} has ended"
            for side, file in ((gold, gold.places[-1][0]), (parses, display_name(path)))
        ]
        return f"sentence {number} ({'; '.join(places)})"

    return count(gold.forest, parses.forest, name=name, **options)
