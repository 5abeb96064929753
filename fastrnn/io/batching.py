"""Gathering short documents into batches, and cutting long ones into parts."""

from __future__ import annotations

from collections.abc import Callable, Iterable, Iterator
from dataclasses import replace
from typing import Any, Generic, TypeVar

from fastrnn.base.arrays import bounds_of
from fastrnn.forest.forest import Forest
from fastrnn.io.documents import Batch, Document, DocumentBatch, ParsedBatch, SentenceBatch
from fastrnn.io.splitting import split_in_parts
from fastrnn.languages import Language
from fastrnn.text.request import Request

T = TypeVar("T")

BATCH_CHARACTERS = 49152
_ITEM_CHARACTERS = 16  # added for each item, so that empty ones fill a batch too


class Batcher(Generic[T]):
    """Gathers items into lists of about `BATCH_CHARACTERS`. A longer item gets a list to itself."""

    def __init__(self, characters: Callable[[T], int]) -> None:
        self._characters, self._size = characters, 0
        self._held: list[T] = []

    def add(self, items: Iterable[T]) -> Iterator[list[T]]:
        """Yield each list that the items fill. If `items` raises, those that it gave come first."""
        try:
            for item in items:
                if (characters := self._characters(item)) > BATCH_CHARACTERS:
                    yield from self.flush()
                self._held.append(item)
                self._size += characters + _ITEM_CHARACTERS
                if self._size >= BATCH_CHARACTERS:
                    yield from self.flush()
        except Exception:
            yield from self.flush()
            raise

    def flush(self) -> Iterator[list[T]]:
        """Yield the current list, unless it is empty."""
        held, self._held, self._size = self._held, [], 0
        if held:
            yield held

    def batched(self, items: Iterable[T]) -> Iterator[list[T]]:
        """Add the items, and then flush."""
        yield from self.add(items)
        yield from self.flush()


def document_batcher() -> Batcher[Document]:
    """A batcher whose lists are for `document_batches`."""
    return Batcher(lambda document: len(document.text))


def document_batches(lists: Iterable[list[Document]], language: Language) -> Iterator[Batch]:
    """A batch for each list of short documents, and one for each part of a long document."""
    size = BATCH_CHARACTERS
    for documents in lists:
        first = documents[0]
        if len(first.text) <= size:
            ids = [document.id for document in documents]
            yield DocumentBatch(ids=ids, documents=documents, language=language)
        elif first.prose is None:
            chunks = (first.text[start : start + size] for start in range(0, len(first.text), size))
            yield from running_text(first, chunks, language)
        else:
            parts = (
                sentence_part(first, Request(tokens), bases=bases, source_offsets=offsets)
                for tokens, _, bases, offsets in split_in_parts(first.prose, language, size)
            )
            yield from in_parts(first, parts)


def running_text(document: Document, chunks: Iterable[str], language: Language) -> Iterator[Batch]:
    """The batches of a plain document whose text comes in chunks, which may be cut anywhere."""
    requests = (Request(tokens, base=base) for tokens, base in language.split_sentences(chunks))
    return in_parts(document, (sentence_part(document, request) for request in requests))


def sentence_part(document: Document, request: Request, **fields: Any) -> SentenceBatch:
    """Some sentences of one document. `fields` are further fields of the batch."""
    bounds = bounds_of([len(request.tokens.ranges)])
    return SentenceBatch(
        ids=[document.id], bounds=bounds, request=request, documents=[document], **fields
    )


def tree_part(document: Document, forest: Forest) -> ParsedBatch:
    """Some trees of one document."""
    return ParsedBatch(ids=[document.id], bounds=bounds_of([len(forest)]), forest=forest)


def in_parts(document: Document, parts: Iterable[SentenceBatch | ParsedBatch]) -> Iterator[Batch]:
    """Number the sentences in the parts of one document, and end it with an empty batch."""
    first = 0
    for part in parts:
        yield replace(part, first=first, finished=False)
        first += int(part.bounds[-1])
    yield replace(tree_part(document, Forest.join([])), first=first)
