"""Reading the files of a run, whatever their formats, as one stream of batches."""

from __future__ import annotations

from collections.abc import Callable, Iterable, Iterator
from dataclasses import replace
from itertools import chain

from fastrnn.errors import InputError
from fastrnn.forest.forest import Forest
from fastrnn.io import batching
from fastrnn.io.documents import Batch, Document, ParsedBatch, SentenceBatch
from fastrnn.io.files import ROW_LIMIT, UnsupportedFormatError, byte_length, whole_blocks
from fastrnn.io.lines import read_line_batches
from fastrnn.io.opening import OpenFile
from fastrnn.io.sources import (
    EXTRACTED_FORMATS,
    LINE_MODES,
    MARKUP_FORMATS,
    TABLE_FORMATS,
    Reading,
    leave_out,
)
from fastrnn.languages import Language
from fastrnn.text.request import Request
from fastrnn.text.tokenizer import Tokens

# A plain file of up to this many bytes is read before it is parsed, so it fails as a whole.
_WHOLE_FILE = 1 << 20


class Reader:
    """Iterating yields the batches of all the files, in order.

    `report` is called with each fault that is passed over. Any other fault is raised, after the
    batches that precede it. With `clean`, treebanks lose their traces and function tags. With
    `apart`, the sentences of one line are trees of their own. `typed` replaces standard input.
    """

    def __init__(
        self,
        reading: Reading,
        language: Language,
        report: Callable[[str], object],
        *,
        clean: bool = False,
        apart: bool = False,
        typed: Iterator[str] | None = None,
    ) -> None:
        self.reading, self.language, self.report = reading, language, report
        self.clean, self.apart, self.typed = clean or not reading.trees, apart, typed
        self.bytes_read = 0
        self._batcher = batching.document_batcher()

    def __iter__(self) -> Iterator[Batch]:
        serial, unfinished = 0, False
        for batch in self._batches():
            # If a new document follows an unfinished one, a fault has cut that one short.
            serial += unfinished and batch.first == 0
            yield replace(batch, serial=serial)
            unfinished = not batch.finished
            serial += len(batch.ids) - unfinished

    def _batches(self) -> Iterator[Batch]:
        for source in self.reading.sources:
            end = self.bytes_read + (source.size or 0)
            try:
                if source.size is None:  # Nothing waits for a pipe.
                    yield from self._flush()
                yield from self._read(OpenFile(source, self.reading, self._count, self.typed))
            except InputError as error:
                yield from self._flush()
                if source.in_folder and isinstance(error, UnsupportedFormatError):
                    leave_out(error)
                else:
                    self._on_error(error)
            self.bytes_read = end
        yield from self._flush()

    def _read(self, file: OpenFile) -> Iterator[Batch]:
        if file.format in TABLE_FORMATS:
            return self._rows(file)
        if self.reading.keep:
            raise InputError(f"{file.name}: it is not a table, so it has no fields for --keep")
        if file.format in EXTRACTED_FORMATS:
            return self._extracted(file)
        if file.format in ("text", *MARKUP_FORMATS):
            return self._text(file)
        return chain(self._flush(), self._sentences(file))

    def _rows(self, file: OpenFile) -> Iterator[Batch]:
        """Read a table, in which each row is a document."""
        from fastrnn.io.tables import csv, grid, jsonl, parquet
        from fastrnn.io.tables.fields import Table

        reading, path = self.reading, file.source.path
        text_field = reading.text_field or "text"
        table = Table(path, self._on_error, text_field, reading.id_field, reading.keep)
        if file.format == "parquet":
            groups = parquet.read_parquet(path if file.is_seekable else file.content(), table)
        elif file.format == "excel":
            from fastrnn.io.office import sheet_rows

            groups = grid.read_sheet(sheet_rows(file.content(), file.name), table)
        else:
            read = csv.read_csv if file.format == "csv" else jsonl.read_jsonl
            groups = read(file.texts(lenient=True), table)
        for documents in groups:
            yield from self._add(documents, file, reading.markup)

    def _extracted(self, file: OpenFile) -> Iterator[Batch]:
        """Read the text of a Word document, a PDF file or subtitles."""
        from fastrnn.io.office import extract_text

        text = extract_text(file.content(), file.format, file.name, self.reading.encoding)
        return self._add([file.document._replace(text=text)], file, self.reading.markup)

    def _text(self, file: OpenFile) -> Iterator[Batch]:
        """Read running text, which may have markup. Long plain text is never held whole."""
        markup = None if file.format == "text" else file.format
        texts, size, limit = file.texts(), 0, ROW_LIMIT if markup else _WHOLE_FILE
        start: list[str] = []
        if markup or file.source.size is not None:
            for text in texts:
                start.append(text)
                if (size := size + byte_length(text)) > limit:
                    break
            else:
                return self._add([file.document._replace(text="".join(start))], file, markup)
        if markup:
            raise InputError(f"{file.name}: a document with markup may have up to 64 MiB")
        parts = batching.running_text(file.document, chain(start, texts), self.language)
        return chain(self._flush(), parts)

    def _sentences(self, file: OpenFile) -> Iterator[Batch]:
        """Read a file that shows where its sentences end: lines, CoNLL-U or trees."""
        document = file.document
        if file.format in (*LINE_MODES, "plain"):
            split = "apart" if self.apart else "side by side"
            mode = split if file.format == "plain" else file.format
            texts = file.texts(lenient=self.reading.keep_going)
            return read_line_batches(document, texts, mode, self.language, self.report)
        from fastrnn.io.annotated import read_conllu_words, read_records
        from fastrnn.io.treebank.reader import FileReader, cleaned_batches

        blocks = whole_blocks(file.texts(), file.name)
        if file.format == "conllu":
            words = read_conllu_words(document, blocks, self._on_error)
            return batching.by_document(
                (batching.sentence_part(document, Request(tokens)), owners)
                for tokens, owners in words
            )
        if file.format == "parsed":
            records = read_records(document, blocks, self._on_error, clean=self.clean)
            return batching.by_document(
                (self._tree_part(document, forest), owners) for forest, owners in records
            )
        # A small file makes one batch, but a pipe's trees are passed on as they come.
        least = 0 if file.source.size is None else 1 << 17
        found = FileReader(file.name, self._on_error).read(blocks, least)
        trees = cleaned_batches(found, False) if self.clean else found
        return batching.in_parts(document, (self._tree_part(document, x.forest) for x in trees))

    def _tree_part(self, document: Document, forest: Forest) -> SentenceBatch | ParsedBatch:
        """The trees that were read, or only their words if they are to be parsed again."""
        if self.reading.trees:
            return batching.tree_part(document, forest)
        tokens = Tokens(forest.text, forest.offsets, forest.token_bounds, forest.ranges)
        return batching.sentence_part(document, Request(tokens))

    def _add(
        self, documents: Iterable[Document], file: OpenFile, markup: str | None
    ) -> Iterator[Batch]:
        """Batch some documents. Those from a pipe do not wait for more."""
        if markup:
            documents = self._marked_up(documents, markup)
        add = self._batcher.batched if file.source.size is None else self._batcher.add
        return batching.document_batches(add(documents), self.language)

    def _marked_up(self, documents: Iterable[Document], markup: str) -> Iterator[Document]:
        for document in documents:
            try:
                yield document.marked_up(markup)
            except InputError as error:
                self._on_error(error)

    def _flush(self) -> Iterator[Batch]:
        return batching.document_batches(self._batcher.flush(), self.language)

    def _count(self, size: int) -> None:
        self.bytes_read += size

    def _on_error(self, error: InputError) -> None:
        if not self.reading.keep_going:
            raise error
        self.report(str(error))
