"""Reading the files of a run, in every input mode, as one stream of batches."""

from __future__ import annotations

from collections.abc import Callable, Iterable, Iterator
from dataclasses import replace
from itertools import chain

from fastrnn.errors import InputError
from fastrnn.io import batching
from fastrnn.io.documents import Batch, Document
from fastrnn.io.files import ROW_LIMIT, byte_length, decode, display_name, read_bytes
from fastrnn.io.lines import read_line_batches
from fastrnn.io.sources import LINE_MODES, ROW_MODES, Reading, Source
from fastrnn.languages import Language

# A plain file of up to this many bytes is read before it is parsed, so it fails as a whole.
_WHOLE_FILE = 1 << 20


class Reader:
    """Iterating yields the batches of all the files, in order.

    `report` is called with each fault that is passed over. Any other fault is raised, after the
    batches that precede it. With `clean`, treebanks lose their traces and function tags. `typed`
    takes the place of standard input.
    """

    def __init__(
        self,
        reading: Reading,
        language: Language,
        report: Callable[[str], object],
        *,
        clean: bool = False,
        typed: Iterator[str] | None = None,
    ) -> None:
        self.reading, self.language, self.report = reading, language, report
        self.clean, self.typed = clean, typed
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
                yield from self._read(source)
            except InputError as error:
                yield from self._flush()
                self._on_error(error)
            self.bytes_read = end
        yield from self._flush()

    def _read(self, source: Source) -> Iterator[Batch]:
        file = Document(source.path, "", display_name(source.path))
        if source.size is None or source.mode in (*LINE_MODES, "trees"):
            yield from self._flush()
        if source.mode in LINE_MODES:
            texts = self._texts(source, lenient=self.reading.keep_going)
            yield from read_line_batches(file, texts, source.mode, self.language, self.report)
        elif source.mode in ROW_MODES:
            yield from self._rows(source)
        elif source.mode == "trees":
            yield from self._trees(source, file)
        else:
            yield from self._text(source, file)

    def _rows(self, source: Source) -> Iterator[Batch]:
        from fastrnn.io.tables.csv import read_csv
        from fastrnn.io.tables.fields import Table
        from fastrnn.io.tables.jsonl import read_jsonl

        table = Table(source.path, self.reading.text_field, self.reading.id_field, self._on_error)
        read = read_csv if source.mode == "csv" else read_jsonl
        for documents in read(self._texts(source, lenient=True), table):
            yield from self._add(documents, source)

    def _text(self, source: Source, file: Document) -> Iterator[Batch]:
        texts, size = self._texts(source), 0
        start: list[str] = []
        if source.markup or source.size is not None:
            for text in texts:
                start.append(text)
                if (size := size + byte_length(text)) > (
                    ROW_LIMIT if source.markup else _WHOLE_FILE
                ):
                    break
            else:
                yield from self._add([file._replace(text="".join(start))], source)
                return
        if source.markup:
            raise InputError(f"{file.place}: a document with markup may have up to 64 MiB")
        yield from self._flush()
        yield from batching.running_text(file, chain(start, texts), self.language)

    def _trees(self, source: Source, file: Document) -> Iterator[Batch]:
        from fastrnn.io.treebank.reader import read_forests

        found = read_forests(
            [source.path],
            cleaned=self.clean,
            on_malformed=self._on_error,
            encoding=self.reading.encoding,
        )
        return batching.in_parts(file, (batching.tree_part(file, each.forest) for each in found))

    def _texts(self, source: Source, *, lenient: bool = False) -> Iterator[str]:
        def count(size: int) -> None:
            self.bytes_read += size

        if self.typed:
            return self.typed
        chunks = read_bytes(source.path, on_read=count)
        return decode(chunks, display_name(source.path), self.reading.encoding, lenient=lenient)

    def _add(self, documents: Iterable[Document], source: Source) -> Iterator[Batch]:
        """Batch some documents. Those from a pipe do not wait for more."""
        if source.markup:
            documents = self._marked_up(documents, source.markup)
        add = self._batcher.batched if source.size is None else self._batcher.add
        return batching.document_batches(add(documents), self.language)

    def _marked_up(self, documents: Iterable[Document], markup: str) -> Iterator[Document]:
        for document in documents:
            try:
                yield document.marked_up(markup)
            except InputError as error:
                self._on_error(error)

    def _flush(self) -> Iterator[Batch]:
        return batching.document_batches(self._batcher.flush(), self.language)

    def _on_error(self, error: InputError) -> None:
        if not self.reading.keep_going:
            raise error
        self.report(str(error))
