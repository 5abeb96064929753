"""Reading bracketed treebanks as they are distributed."""

import os
import re
import warnings
from collections.abc import Callable, Iterable, Iterator
from itertools import chain, pairwise
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from fastrnn.base.paths import FilePath
from fastrnn.errors import InputError
from fastrnn.forest._reader import TreeReader, new_names
from fastrnn.forest.brackets import BracketError
from fastrnn.forest.cleaning import clean
from fastrnn.forest.forest import Forest
from fastrnn.forest.labels import TOP
from fastrnn.io.files import (
    Block,
    UnsupportedFormatError,
    check_encoding,
    decode,
    display_name,
    files_under,
    read_bytes,
    read_text,
    suffix_of,
    whole_blocks,
)
from fastrnn.io.treebank import dialects
from fastrnn.io.treebank._layout import COMMENTS, OPENS_SENTENCE, find_blocks

SUFFIXES = (".mrg", ".parse", ".tree", ".trees", ".ptb", ".psd", ".penn")
_STARTS_TREE = re.compile(r"\(\s*[^\s()]*\s*(\(|$)")
_READ_SIZE, _FORMAT_CHECK_SIZE = 1 << 18, 1 << 12
_ONLY_BRACKETS = "convert it to continuous trees in Penn Treebank brackets"
# Successive batches share one table of labels and tags, until it has this many.
_MAX_NAMES = 1 << 13

OnMalformed = Callable[[InputError], object] | None


class FileTrees(NamedTuple):
    """Trees of one file, and the line that each starts on."""

    forest: Forest
    name: str
    lines: NDArray[np.int64]


def read_forests(
    paths: Iterable[FilePath],
    *,
    cleaned: bool = True,
    function_tags: bool = False,
    on_malformed: OnMalformed = None,
    encoding: str | None = None,
) -> Iterator[FileTrees]:
    """The trees of some files and folders, a batch at a time: cleaned, or as they are written.

    `on_malformed` is called for each malformed tree. Without it, the first one raises an error.
    """
    for path in paths:
        for file in treebank_files(os.fspath(path), encoding):
            reader = FileReader(display_name(file), on_malformed)
            # A small file makes one batch, but a pipe's trees are passed on as they come.
            min_size = _READ_SIZE // 2 if os.path.isfile(file) else 0
            batches = reader.read(file_blocks(file, encoding), min_size)
            yield from cleaned_batches(batches, function_tags) if cleaned else batches


def cleaned_batches(batches: Iterable[FileTrees], function_tags: bool) -> Iterator[FileTrees]:
    for written, name, lines in batches:
        forest, kept = clean(written, function_tags=function_tags)
        if len(forest):
            yield FileTrees(forest, name, lines[kept])


def file_blocks(path: FilePath, encoding: str | None) -> Iterator[Block]:
    """The lines of a treebank, many at a time."""
    return whole_blocks(read_text(path, encoding=encoding, size=_READ_SIZE), display_name(path))


class FileReader:
    """Reads the trees of one file as they are written.

    With `failed_parses`, brackets that stand for a failed parse give the empty tree.
    """

    def __init__(
        self, name: str, on_malformed: OnMalformed = None, *, failed_parses: bool = False
    ) -> None:
        self.name, self.on_malformed, self.failed_parses = name, on_malformed, failed_parses
        self.names, self.warned, self.bracketed_words = new_names(), False, False

    def read(self, blocks: Iterable[Block], min_size: int = 0) -> Iterator[FileTrees]:
        """Yield the trees in batches. The first is made from at least `min_size` characters."""
        # The last tree that has been seen may continue, so it is kept until another starts.
        pending: list[str] = []
        first_line, size, enough = 1, 0, min_size
        for block in chain(blocks, [None]):
            if block and block.first_line == 1:
                self._check_format(block.text)
            pending.append(block.text if block else "\n")
            size += len(pending[-1])
            if block and size < enough:
                continue
            text = "".join(pending)
            line_starts, cuts, unclosed, comments = find_blocks(text)
            if any("(" in text[start:end] for start, end in comments):
                text = dialects.without_markup(text)
                line_starts, cuts, unclosed, comments = find_blocks(text)
            text = self._blank_comments(text, comments, first_line)
            if not block and unclosed > 0:
                cuts[-1:] = _cuts_by_indent(text, cuts[-1])
            if not block or not cuts:
                cuts.append(len(text))
            yield from self._read_blocks(text, cuts, first_line, line_starts)
            first_line += int(np.searchsorted(line_starts, cuts[-1]))
            pending = [text[cuts[-1] :]]
            size = len(pending[0])
            enough = 2 * size if size > _READ_SIZE else 0

    def _check_format(self, start: str) -> None:
        if kind := dialects.other_format(start[:_FORMAT_CHECK_SIZE]):
            raise InputError(f"{self.name}: this is {kind}; {_ONLY_BRACKETS}")

    def _blank_comments(self, text: str, comments: list[tuple[int, int]], first_line: int) -> str:
        """Replace comments with spaces, and warn of the file's first that holds a tree."""
        parts: list[str] = []
        last = 0
        for start, end in comments:
            if not self.warned and dialects.holds_tree(text[start:end]):
                self.warned, line = True, first_line + text.count("\n", 0, start)
                message = "this comment holds a tree; comments are not read"
                warnings.warn(f"{self.name}, line {line}: {message}", stacklevel=2)
            parts += text[last:start], " " * (end - start)
            last = end
        return "".join([*parts, text[last:]])

    def _read_blocks(
        self, text: str, cuts: list[int], first_line: int, line_starts: NDArray[np.int32]
    ) -> Iterator[FileTrees]:
        """The trees between each cut and the next."""

        def lines_of(places: NDArray[np.int32] | list[int]) -> NDArray[np.int64]:
            return np.searchsorted(line_starts, places, "right").astype(np.int64) + first_line - 1

        def finished() -> Iterator[FileTrees]:
            if reader.trees:
                forest, lines = Forest(**reader.fields()), lines_of(reader.tree_places())
                if (tree := dialects.first_discontinuous(forest)) is not None:
                    cause = f"this is discbracket, for discontinuous trees; {_ONLY_BRACKETS}"
                    raise InputError(f"{self.name}, line {lines[tree]}: {cause}")
                yield FileTrees(forest, self.name, lines)
                reader.trees = 0

        if len(self.names.strings) > _MAX_NAMES:
            self.names = new_names()
        reader = TreeReader(text, self.names)
        for start, end in pairwise(cuts):
            try:
                reader.read(start, end)
                continue
            except BracketError as error:
                cause, (first, line) = str(error), lines_of([start, error.place]).tolist()
            yield from finished()
            if batch := self._repair_tree(text[start:end], first):
                yield batch
                continue
            context = f" (in the tree that starts on line {first})" if line > first else ""
            failure = InputError(f"{self.name}, line {line}: {cause}{context}")
            if self.on_malformed is None:
                raise failure
            self.on_malformed(failure)
        yield from finished()

    def _repair_tree(self, written: str, first_line: int) -> FileTrees | None:
        """Read a malformed tree whose meaning is clear. Any other gives None."""
        text = dialects.without_markup(written)
        if self.failed_parses and dialects.is_failed_parse(written):
            text = f"({TOP})"
        elif dialects.has_bracketed_words(text, self.bracketed_words):
            text, self.bracketed_words = dialects.without_word_brackets(text), True
        reader = TreeReader(text, self.names)
        try:
            reader.read(0, len(text))
        except BracketError:
            return None
        ends = [found.start() for found in re.finditer("\n", text)]
        lines = first_line + np.searchsorted(ends, reader.tree_places()).astype(np.int64)
        return FileTrees(Forest(**reader.fields()), self.name, lines)


def _cuts_by_indent(text: str, start: int) -> list[int]:
    """Where trees start in a last block that is not closed.

    With no wrapper to show where the next tree starts, an unclosed tree has swallowed the rest of
    the file. Only the indentation can separate them.
    """
    first_line = text[start : text.index("\n", start)]
    if OPENS_SENTENCE.match(first_line.lstrip()):
        return [start]
    indent = len(first_line) - len(first_line.lstrip())
    starts = re.compile(rf"^[^(\n]{{0,{indent}}}\(", re.MULTILINE).finditer(text, start)
    return sorted({start, *(found.start() for found in starts)})


def treebank_files(path: str, encoding: str | None) -> list[str]:
    if not os.path.isdir(path):
        return [path]
    check_encoding(encoding or "utf-8", path)
    files = [file for file in files_under(path) if _is_treebank(file, encoding)]
    if not files:
        raise InputError(f"{path}: the folder holds no treebank files")
    return files


def _is_treebank(file: str, encoding: str | None) -> bool:
    """Whether a file found in a folder has a treebank's suffix, or starts with a tree."""
    if suffix_of(file) in SUFFIXES:
        return True
    if not os.path.isfile(file):
        return False
    # A treebank in an unexpected encoding must be reported by the reader, not passed over here.
    text = decode(read_bytes(file), file, encoding or "utf-8", lenient=True)
    try:
        for block in whole_blocks(text, file):
            for line in block.text.replace("\0", "").split("\n"):
                line = dialects.without_markup(line).strip()
                if line and not line.startswith(COMMENTS):
                    return _STARTS_TREE.match(line) is not None
    except UnsupportedFormatError:
        pass
    except InputError as error:
        warnings.warn(f"skipped {error}", stacklevel=2)
    return False
