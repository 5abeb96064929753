"""Gathering short documents into batches, and cutting long ones into parts."""

from __future__ import annotations

from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import replace
from itertools import groupby
from typing import Any, Generic, TypeVar

from fastrnn.base.arrays import bounds_of
from fastrnn.forest.forest import Forest
from fastrnn.io.documents import Batch, Document, DocumentBatch, ParsedBatch, SentenceBatch
from fastrnn.io.line_sentences import LineBatch
from fastrnn.io.splitting import count_line_breaks, split_in_parts
from fastrnn.languages import Language
from fastrnn.text.request import Request

T = TypeVar("T")

BATCH_CHARACTERS = 49152
_ITEM_CHARACTERS = 16  # added for each item, so that empty ones fill a batch too
_REMEMBERED = 1 << 17  # characters: more than the splitter holds back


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
            yield DocumentBatch(documents=documents, language=language, **_describe(documents))
        elif first.prose is None:
            chunks = (first.text[start : start + size] for start in range(0, len(first.text), size))
            yield from running_text(first, chunks, language)
        else:
            parts = (
                sentence_part(
                    first,
                    Request(part.tokens),
                    bases=part.bases,
                    source_offsets=part.source_offsets,
                    first_breaks=breaks,
                )
                for part, breaks in split_in_parts(first.prose, language, size)
            )
            yield from in_parts(first, parts)


def _describe(documents: Sequence[Document]) -> dict[str, Any]:
    """The fields of a batch that have an entry for each document."""
    ids, texts, _, _, fields, _ = zip(*documents, strict=True)
    return {"ids": ids, "fields": fields, "has_text": list(map(bool, map(str.strip, texts)))}


def running_text(document: Document, chunks: Iterable[str], language: Language) -> Iterator[Batch]:
    """The batches of a plain document whose text comes in chunks, which may be cut anywhere."""
    recent, length = "", 0  # the end of the text so far, and the length of all of it

    def remembered() -> Iterator[str]:
        nonlocal recent, length
        for chunk in chunks:
            recent, length = recent[-_REMEMBERED:] + chunk, length + len(chunk)
            yield chunk

    def parts() -> Iterator[SentenceBatch]:
        end = 0  # of the latest sentence
        for tokens, base in language.split_sentences(remembered()):
            gap = recent[end - length : base - length]
            end = base + int(tokens.ranges[-1, 1])
            request = Request(tokens, base=base)
            yield sentence_part(document, request, first_breaks=count_line_breaks(gap))

    return in_parts(document, parts())


def sentence_part(document: Document, request: Request, **fields: Any) -> SentenceBatch:
    """Some sentences of one document. `fields` are further fields of the batch."""
    return SentenceBatch(
        ids=[document.id],
        has_text=[len(request.tokens.offsets) > 0],
        bounds=bounds_of([len(request.tokens.ranges)]),
        request=request,
        documents=[document],
        **fields,
    )


def tree_part(document: Document, forest: Forest) -> ParsedBatch:
    """Some trees of one document."""
    bounds = bounds_of([len(forest)])
    return ParsedBatch(ids=[document.id], has_text=[len(forest) > 0], bounds=bounds, forest=forest)


def in_parts(
    document: Document, parts: Iterable[SentenceBatch | LineBatch | ParsedBatch]
) -> Iterator[Batch]:
    """Number the sentences in the parts of one document, and end it with an empty batch."""
    first, has_text, fields = 0, bool(document.text.strip()), [document.fields]
    for part in parts:
        has_text |= part.has_text[0]
        yield replace(part, first=first, finished=False, fields=fields, has_text=[has_text])
        first += int(part.bounds[-1])
    yield _ending(document, first, has_text)


def by_document(
    parts: Iterable[tuple[SentenceBatch | ParsedBatch, Sequence[Document]]],
) -> Iterator[Batch]:
    """Like `in_parts`, for parts that come with the document of each of their sentences."""
    latest, first = None, 0
    for part, owners in parts:
        # The latest document may have ended with the latest part. This batch then finishes it.
        counts = [(each, len(list(run))) for each, run in groupby(owners)]
        if latest is not None and latest != owners[0]:
            counts.insert(0, (latest, 0))
        documents, sizes = zip(*counts, strict=True)
        fields = _describe(documents)
        fields.update(has_text=[True] * len(sizes), bounds=bounds_of(sizes))
        if isinstance(part, SentenceBatch):
            fields["documents"] = documents
        yield replace(part, first=first, finished=False, **fields)
        latest, first = documents[-1], sizes[-1] + first * (len(sizes) == 1)
    if latest is not None:
        yield _ending(latest, first, True)


def _ending(document: Document, sentences: int, has_text: bool) -> ParsedBatch:
    empty = tree_part(document, Forest.join([]))
    return replace(empty, first=sentences, fields=[document.fields], has_text=[has_text])
