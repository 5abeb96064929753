"""Reading files of any input mode as one stream of pieces to parse."""

from __future__ import annotations

from collections.abc import Iterator
from itertools import chain

import numpy as np

from fastrnn.errors import InputError
from fastrnn.forest.brackets import escape_label
from fastrnn.io.documents import Document, Piece, batched, part_of, running_text
from fastrnn.io.files import (
    LINE_LIMIT,
    ROW_LIMIT,
    blocks_of,
    byte_length,
    display_name,
    read_text,
    undecoded,
)
from fastrnn.io.sources import LINE_MODES, ROW_MODES, Reading, Source
from fastrnn.languages import Language
from fastrnn.text.request import Request
from fastrnn.text.tokenizer import UntaggedError, line_ranges, split_spaces, split_tagged

# A plain file of up to this many bytes is read before it is parsed, so it fails as a whole.
_WHOLE_FILE = 1 << 20

_Item = Document | Piece | InputError | None


class Reader:
    """Iterating gives each piece in order, and each fault that `keep_going` passes over.

    Any other fault is raised, after the pieces before it. `typed` stands in for standard input.
    `cleaned` says whether treebanks lose their traces and function tags.
    """

    def __init__(
        self,
        reading: Reading,
        language: Language,
        *,
        cleaned: bool = False,
        typed: Iterator[str] | None = None,
    ) -> None:
        self.reading, self.cleaned, self.typed = reading, cleaned, typed
        self.language, self.bytes_read = language, 0

    def __iter__(self) -> Iterator[Piece | InputError]:
        for item in batched(
            chain.from_iterable(map(self._read, self.reading.sources)), self.language
        ):
            if isinstance(item, InputError) and not self.reading.keep_going:
                raise item
            yield item

    def _read(self, source: Source) -> Iterator[_Item]:
        file = Document(source.path, "", source.markup, display_name(source.path), 0)
        before = self.bytes_read
        if source.size is None:
            yield None
        try:
            if source.mode in LINE_MODES:
                yield from self._lines(source, file)
            elif source.mode in ROW_MODES:
                yield from self._rows(source, file)
            elif source.mode == "trees":
                yield from self._trees(source, file)
            else:
                yield from self._text(source, file)
        except InputError as error:
            yield error
        self.bytes_read = before + (source.size or 0)

    def _count(self, size: int) -> None:
        self.bytes_read += size

    def _texts(self, source: Source, *, lenient: bool = False) -> Iterator[str]:
        if source.path == "-" and self.typed:
            return self.typed
        encoding = self.reading.encoding
        return read_text(source.path, encoding=encoding, lenient=lenient, on_read=self._count)

    def _lines(self, source: Source, file: Document) -> Iterator[_Item]:
        count, lenient = 0, self.reading.keep_going
        for text, first_line, refused in blocks_of(
            self._texts(source, lenient=lenient), LINE_LIMIT
        ):
            faults = {line - first_line: "it is longer than 1 MiB" for line in refused}
            if lenient and undecoded(text):
                text = _without_undecoded(text, faults)
            if source.mode == "tagged":
                request = _tagged(text, faults)
            else:
                split = self.language.tokenize if source.mode == "lines" else split_spaces
                request = Request(split(text, line_ranges(text)))
            refusals = [
                f"{file.place}, line {first_line + index}: refused: {cause}"
                for index, cause in sorted(faults.items())
            ]
            yield part_of(file, request, count)._replace(unit="line", refusals=refusals)
            count += len(request.tokens.ranges)
        yield part_of(file, None, count)

    def _rows(self, source: Source, file: Document) -> Iterator[_Item]:
        from fastrnn.io.tables.csv import read_csv
        from fastrnn.io.tables.rows import Fields, Row, read_jsonl

        is_csv, name = source.mode == "csv", file.place
        blocks = blocks_of(self._texts(source, lenient=True), ROW_LIMIT, keep_crlf=is_csv)
        fields = Fields(self.reading.text_field or "text", self.reading.id_field)
        for row in (read_csv if is_csv else read_jsonl)(blocks, name, fields):
            if isinstance(row, Row):
                own_id = f"{source.path}:{row.number}" if row.id is None else row.id
                yield Document(own_id, row.text, source.markup, name, row.line)
            elif row is not None or source.size is None:
                yield row

    def _text(self, source: Source, file: Document) -> Iterator[_Item]:
        texts, held, size = self._texts(source), [], 0
        if source.markup is None and source.size is None:
            yield from running_text(file, texts, self.language)
            return
        try:
            for text in texts:
                held.append(text)
                size += byte_length(text)
                if size > (ROW_LIMIT if source.markup else _WHOLE_FILE):
                    break
            else:
                yield file._replace(text="".join(held))
                return
        except InputError as error:
            if self.reading.keep_going or source.markup:
                raise
            texts = _raising(error)
        if source.markup:
            raise InputError(f"{file.place}: a document with markup may have up to 64 MiB")
        yield from running_text(file, chain(held, texts), self.language)

    def _trees(self, source: Source, file: Document) -> Iterator[_Item]:
        from fastrnn.io.treebank.reader import read_forests

        faults: list[InputError] = []
        count = 0
        for forest, _, _ in read_forests(
            [source.path],
            cleaned=self.cleaned,
            on_malformed=faults.append if self.reading.keep_going else None,
            encoding=self.reading.encoding,
        ):
            yield from faults
            faults.clear()
            if len(forest):
                yield part_of(file, forest, count)
                count += len(forest)
        yield from faults
        yield part_of(file, None, count)


def _raising(error: InputError) -> Iterator[str]:
    yield from ()
    raise error


def _without_undecoded(text: str, faults: dict[int, str]) -> str:
    """Lines of text. One with a byte that did not decode is blank, with its cause in `faults`."""
    lines = text.split("\n")
    for index, line in enumerate(lines):
        if fault := undecoded(line):
            lines[index], faults[index] = "", fault
    return "\n".join(lines)


def _tagged(text: str, faults: dict[int, str]) -> Request:
    """Lines of word/TAG. One that is not becomes a blank line, with its cause in `faults`."""
    ranges = line_ranges(text)
    try:
        tokens, tags = split_tagged(text, ranges)
    except UntaggedError:
        for index in range(len(ranges)):
            try:
                split_tagged(text, ranges[index : index + 1])
            except UntaggedError as error:
                faults[index] = str(error)
        ranges[np.array(list(faults)), 1] = ranges[np.array(list(faults)), 0]
        tokens, tags = split_tagged(text, ranges)
    return Request(tokens, [escape_label(tag) for tag in tags])
