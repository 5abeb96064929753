"""Opening one file of a run, and settling its format from its content."""

from __future__ import annotations

import os
from collections.abc import Callable, Iterator
from contextlib import suppress
from itertools import chain

from fastrnn.errors import InputError
from fastrnn.io.charsets import declared_encoding
from fastrnn.io.documents import Document
from fastrnn.io.files import (
    READ_SIZE,
    UnsupportedFormatError,
    check_encoding,
    decode,
    display_name,
    read_bytes,
)
from fastrnn.io.sniffing import is_hard_wrapped, sniff
from fastrnn.io.sources import Reading, Source, check_supported

_LARGEST_CONTENT = 256 << 20  # bytes in a file that must be held whole
_TREEBANK_READ_SIZE = 1 << 18


class OpenFile:
    """A file whose format is settled. Its text or its content can be read once.

    `format` is one that a `Source` can have, "parsed" for the JSON of `fastrnn parse`, or "plain"
    for text that is answered line by line. `on_read` is called with the size of each read. `typed`
    replaces the file's text.
    """

    def __init__(
        self,
        source: Source,
        reading: Reading,
        on_read: Callable[[int], object],
        typed: Iterator[str] | None = None,
    ) -> None:
        if source.format == "unsupported":
            check_supported(source.path)
        self.source, self.name = source, display_name(source.path)
        self.document = Document(source.path, "", self.name)
        self._reading, self._typed = reading, typed
        size = _TREEBANK_READ_SIZE if source.format == "trees" else READ_SIZE
        self._chunks = read_bytes(source.path, size, on_read)
        self._head = b""  # the bytes that have been looked at, and are still to be read
        self.format = self._settled_format()

    @property
    def is_seekable(self) -> bool:
        """Whether this is an uncompressed file that a library can open by its path."""
        path = self.source.path
        return path != "-" and os.path.isfile(path) and not path.endswith((".gz", ".bz2", ".xz"))

    def texts(self, *, lenient: bool = False) -> Iterator[str]:
        """The text in chunks, as `decode` gives it."""
        if self._typed:
            return self._typed
        encoding = self._reading.encoding
        if self.format == "html" and not encoding:
            self._head = self._head or next(self._chunks, b"")
            if encoding := declared_encoding(self._head):
                check_encoding(encoding, self.name)
        return decode(self._bytes(), self.name, encoding, lenient=lenient)

    def content(self) -> bytes:
        """All the bytes, decompressed."""
        content = bytearray()
        for chunk in self._bytes():
            content += chunk
            if len(content) > _LARGEST_CONTENT:
                raise InputError(f"{self.name}: a file of this format may have up to 256 MiB")
        return bytes(content)

    def _bytes(self) -> Iterator[bytes]:
        return filter(None, chain([self._head], self._chunks))

    def _settled_format(self) -> str:
        reading, given = self._reading, self.source.format
        plain = "text" if reading.trees else "plain"
        if self._typed or given not in (None, "jsonl", "text"):
            return given or plain
        start = self._start(wait_for_text=reading.trees or given == "jsonl")
        found = sniff(start, reading.text_field or "text")
        if given == "jsonl":
            return "parsed" if found == "parsed" else given
        if found in ("RTF", "XML"):
            raise UnsupportedFormatError(self.name, found)
        if given or found:
            return given or str(found)
        if self.source.path == "-" and (reading.text_field or reading.id_field or reading.keep):
            return "jsonl" if start.lstrip().startswith("{") else "csv"
        if plain == "plain" and self.source.size is not None and is_hard_wrapped(start):
            return "text"
        return plain

    def _start(self, *, wait_for_text: bool) -> str:
        """At least the first line. A pipe is not waited for any longer than that."""
        start = ""
        for chunk in self._chunks:
            self._head += chunk
            with suppress(InputError):  # Reading the text reports the fault in its place.
                texts = decode(iter([self._head]), self.name, self._reading.encoding, lenient=True)
                start = next(texts, "").replace("\r\n", "\n").replace("\r", "\n")
            if "\n" in (start.lstrip() if wait_for_text else start) or len(self._head) >= READ_SIZE:
                break
        return start
