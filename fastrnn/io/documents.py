"""Documents, and the batches in which their sentences are parsed.

A batch holds many short documents, or a part of a long one.
"""

from __future__ import annotations

from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass, replace
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from fastrnn.base.arrays import Ints, runs
from fastrnn.base.forks import without_fork
from fastrnn.errors import InputError
from fastrnn.forest.forest import Forest
from fastrnn.io.splitting import split_documents, split_marked_up
from fastrnn.languages import Language
from fastrnn.text.request import Request

BATCH_CHARACTERS = 49152
_CHARACTERS_FOR_A_DOCUMENT = 16  # so that empty ones fill a batch too


class Document(NamedTuple):
    """A whole file, or a row. `file` and `line` are for messages; a whole file's line is 0."""

    id: str
    text: str
    markup: str | None
    file: str
    line: int

    @property
    def place(self) -> str:
        return f"{self.file}, line {self.line}" if self.line else self.file


@dataclass(frozen=True, kw_only=True)
class ParsedBatch:
    """Parsed sentences, and the documents that they belong to."""

    forest: Forest
    ids: Sequence[str]  # of the documents with a share in it, empty ones too
    bounds: Ints  # shape (documents + 1,): their sentences
    first: int = 0  # the first sentence's number in its document; later documents start at 0
    finished: bool = True  # whether the last document ends here; the others always do
    serial: int = 0  # the first document's number in the run

    def documents(self) -> NDArray[np.intp]:
        """Each sentence's index into `ids`."""
        return np.repeat(np.arange(len(self.ids)), np.diff(self.bounds))

    def sentences(self) -> NDArray[np.intp]:
        """Each sentence's number in its document, from 0."""
        firsts = np.zeros(len(self.ids), np.intp)
        firsts[:1] = self.first
        return runs(firsts, np.diff(self.bounds))

    def place(self, sentence: int) -> str:
        """What a message calls one of its sentences."""
        return f"{self.ids[self.documents()[sentence]]}, sentence {self.sentences()[sentence] + 1}"


class Piece(NamedTuple):
    """A batch that is still to be parsed. The fields are those of `ParsedBatch` and of `Forest`."""

    content: Request | Forest | None  # a treebank's trees are ready; None is no sentence
    ids: Sequence[str]
    bounds: Ints
    places: Sequence[str]  # what a message calls each document, if it has a sentence to name
    first: int = 0
    finished: bool = True
    bases: NDArray[np.int64] | None = None
    source_offsets: NDArray[np.int64] | None = None
    unit: str = "sentence"  # what a message calls a sentence
    refusals: Sequence[str] = ()  # of lines that stand here as blank ones

    def parsed(self, parse: Callable[[Request], Forest], serial: int = 0) -> ParsedBatch:
        """`parse` may give n-best lists."""
        if isinstance(self.content, Request) and self.bounds[-1]:
            forest = self._located(parse(self.content), self.content)
        else:
            forest = self.content if isinstance(self.content, Forest) else Forest.join([])
        return ParsedBatch(
            forest=forest,
            ids=self.ids,
            bounds=self.bounds,
            first=self.first,
            finished=self.finished,
            serial=serial,
        )

    def _located(self, forest: Forest, request: Request) -> Forest:
        """The forest with its offsets in the documents."""
        bases, offsets, owners = self.bases, self.source_offsets, forest.owners
        if bases is None:
            return forest
        if owners is not None:
            bases = bases[owners]
            if offsets is not None:
                offsets = offsets[runs(request.tokens.bounds[owners], np.diff(forest.token_bounds))]
        return replace(forest, bases=bases, source_offsets=offsets)

    def too_long(self) -> Iterator[tuple[str, int]]:
        """The place and length of each sentence that is too long for one chart."""
        for index, length in self.content.too_long() if isinstance(self.content, Request) else ():
            document = int(np.searchsorted(self.bounds, index, "right")) - 1
            number = index - self.bounds[document] + 1 + (0 if document else self.first)
            yield f"{self.places[document]}, {self.unit} {number}", length


def part_of(document: Document, content: Request | Forest | None, first: int) -> Piece:
    """Some sentences of a long document, from number `first` on. None ends the document."""
    if isinstance(content, Request):
        count = len(content.tokens.ranges)
    else:
        count = 0 if content is None else len(content)
    bounds = np.array([0, count], np.int32)
    return Piece(content, [document.id], bounds, [document.place], first, content is None)


def running_text(document: Document, texts: Iterable[str], language: Language) -> Iterator[Piece]:
    """A long plain document, whose text comes in any cuts."""
    first = 0
    for tokens, base in language.split_sentences(texts):
        yield part_of(document, Request(tokens, base=base), first)
        first += len(tokens.ranges)
    yield part_of(document, None, first)


def _long(document: Document, language: Language) -> Iterator[Piece | InputError]:
    text, size, first = document.text, BATCH_CHARACTERS, 0
    if document.markup is None:
        yield from running_text(
            document, (text[i : i + size] for i in range(0, len(text), size)), language
        )
        return
    try:
        with without_fork():  # The first use of a markup imports its reader.
            parts = list(split_marked_up(text, language, document.markup, size))
        for found in parts:
            piece = part_of(document, Request(found.tokens), first)
            yield piece._replace(bases=found.bases, source_offsets=found.source_offsets)
            first += len(found.bases)
        yield part_of(document, None, first)
    except InputError as error:
        yield InputError(f"{document.place}: {error}")


def _short(documents: Sequence[Document], language: Language) -> Iterator[Piece | InputError]:
    try:
        with without_fork():
            found = split_documents(
                [document.text for document in documents], language, documents[0].markup
            )
    except InputError as error:
        if len(documents) == 1:
            yield InputError(f"{documents[0].place}: {error}")
        else:
            for document in documents:
                yield from _short([document], language)
        return
    request = Request(found.tokens)
    yield Piece(
        request,
        [document.id for document in documents],
        np.searchsorted(found.owners, np.arange(len(documents) + 1)).astype(np.int32),
        [document.place for document in documents] if request.too_long() else (),
        bases=found.bases,
        source_offsets=found.source_offsets,
    )


def batched(
    items: Iterable[Document | Piece | InputError | None], language: Language
) -> Iterator[Piece | InputError]:
    """Split documents into sentences, and gather the short ones. All else keeps its place.

    None says that the next item may be slow to come, so nothing is to wait for it. If `items`
    raises, what it gave before is yielded first.
    """
    held: list[Document] = []
    size = 0

    def release() -> Iterator[Piece | InputError]:
        nonlocal held, size
        documents, held, size = held, [], 0
        return _short(documents, language) if documents else iter(())

    try:
        for item in items:
            if isinstance(item, Document) and len(item.text) <= BATCH_CHARACTERS:
                if held and held[0].markup != item.markup:
                    yield from release()
                held.append(item)
                size += len(item.text) + _CHARACTERS_FOR_A_DOCUMENT
                if size >= BATCH_CHARACTERS:
                    yield from release()
                continue
            yield from release()
            if isinstance(item, Document):
                yield from _long(item, language)
            elif item is not None:
                yield item
    except Exception:
        yield from release()
        raise
    yield from release()
