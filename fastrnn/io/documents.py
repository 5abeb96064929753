"""Documents, and the batches in which they are parsed.

A batch holds many short documents, or a part of a long one. It passes through up to three stages:
a `DocumentBatch` is split into a `SentenceBatch`, which is parsed into a `ParsedBatch`. A reader
may start at any stage, and a worker thread does the rest.
"""

from __future__ import annotations

from abc import ABC, abstractmethod
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, fields, replace
from types import MappingProxyType
from typing import TYPE_CHECKING, Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from fastrnn.base.arrays import Ints, runs
from fastrnn.errors import InputError
from fastrnn.forest.forest import Forest
from fastrnn.io.splitting import split_documents, without_markup
from fastrnn.languages import Language
from fastrnn.text._lines import line_breaks_before
from fastrnn.text.request import LONGEST_SENTENCE, Request

if TYPE_CHECKING:
    from fastrnn.io.markup.plain import PlainText

Parse = Callable[[Request], Forest]  # It may return n-best lists.
NO_FIELDS: Mapping[str, Any] = MappingProxyType({})


class Document(NamedTuple):
    """A whole file, or a row of a table. `file` and `line` are for messages."""

    id: str
    text: str
    file: str
    line: int = 0  # from 1 for a row, and 0 for a whole file
    fields: Mapping[str, Any] = NO_FIELDS  # those of a row that are to be kept
    prose: PlainText | None = None  # the text without its markup, if it has any

    @property
    def place(self) -> str:
        """The name of the document in messages."""
        return f"{self.file}, line {self.line}" if self.line else self.file

    def marked_up(self, markup: str) -> Document:
        """The same document, read as Markdown or HTML."""
        try:
            return self._replace(prose=without_markup(self.text, markup))
        except InputError as error:
            raise InputError(f"{self.place}: {error}") from None


def too_long(place: str, length: int) -> str:
    """The warning for a sentence that does not fit in one chart."""
    return f"{place}: its {length} tokens are parsed in pieces of up to {LONGEST_SENTENCE}"


@dataclass(frozen=True, kw_only=True, eq=False, repr=False)
class Batch(ABC):
    """The work that one thread does at a time."""

    ids: Sequence[str]  # of the documents that have a share in it, including empty ones
    first: int = 0  # the first sentence's number in its document; later documents start at 0
    finished: bool = True  # whether the last document ends here; the others always do
    serial: int = 0  # the first document's number in the run
    fields: Sequence[Mapping[str, Any]] = ()  # for each document: the kept fields of its row
    has_text: Sequence[bool] = ()  # for each document: whether its text so far is not blank

    @abstractmethod
    def parsed(self, parse: Parse) -> ParsedBatch:
        """Do the stages that are left."""

    def _common_fields(self) -> dict[str, Any]:
        return {field.name: getattr(self, field.name) for field in fields(Batch)}


@dataclass(frozen=True, kw_only=True, eq=False, repr=False)
class ParsedBatch(Batch):
    """Parsed sentences, and the documents that they belong to."""

    forest: Forest
    bounds: Ints  # shape (documents + 1,): the first sentence of each document
    warnings: Sequence[str] = ()
    # Shape (sentences,): the line breaks before each, if the sentences were found in running text.
    line_breaks: NDArray[np.intp] | None = None

    def parsed(self, parse: Parse) -> ParsedBatch:
        return self

    @property
    def from_text(self) -> bool:
        """Whether the sentences were found in running text, and not given as lines or trees."""
        return self.line_breaks is not None

    @property
    def line_starts(self) -> NDArray[np.bool_]:
        """Which sentences start a document, or a line of running text. Shape (sentences,)."""
        return self._starts(1)

    @property
    def paragraph_starts(self) -> NDArray[np.bool_]:
        """Which sentences start a document, or a block of running text. Shape (sentences,)."""
        return self._starts(2)

    def _starts(self, breaks: int) -> NDArray[np.bool_]:
        firsts: NDArray[np.bool_] = self.sentences() == 0
        return firsts if self.line_breaks is None else firsts | (self.line_breaks >= breaks)

    def documents(self) -> NDArray[np.intp]:
        """Each sentence's index into `ids`."""
        return np.repeat(np.arange(len(self.ids)), np.diff(self.bounds))

    def sentences(self) -> NDArray[np.intp]:
        """Each sentence's number in its document, from 0."""
        firsts = np.zeros(len(self.ids), np.intp)
        firsts[:1] = self.first
        return runs(firsts, np.diff(self.bounds))

    def place(self, sentence: int) -> str:
        """The name of one of the sentences in messages."""
        return f"{self.ids[self.documents()[sentence]]}, sentence {self.sentences()[sentence] + 1}"


@dataclass(frozen=True, kw_only=True, eq=False, repr=False)
class SentenceBatch(Batch):
    """Tokenized sentences. `bases` and `source_offsets` are those that the `Forest` will have."""

    request: Request
    bounds: Ints  # shape (documents + 1,): the first sentence of each document
    documents: Sequence[Document]  # for messages
    unit: str = "sentence"  # what messages call a sentence
    bases: NDArray[np.int64] | None = None
    source_offsets: NDArray[np.int64] | None = None
    # In running text, the number of line breaks before the first sentence.
    first_breaks: int | None = None

    def parsed(self, parse: Parse) -> ParsedBatch:
        forest = self._with_offsets(parse(self.request)) if self.bounds[-1] else Forest.join([])
        breaks = None
        if self.first_breaks is not None:
            breaks = line_breaks_before(self.request.tokens.text, self.request.tokens.ranges)
            breaks[:1] = self.first_breaks
        return ParsedBatch(
            forest=forest,
            bounds=self.bounds,
            warnings=[self._too_long(*sentence) for sentence in self.request.too_long()],
            line_breaks=breaks,
            **self._common_fields(),
        )

    def _with_offsets(self, forest: Forest) -> Forest:
        bases, offsets, owners = self.bases, self.source_offsets, forest.owners
        if bases is None:
            return forest
        if owners is not None:
            bases = bases[owners]
            if offsets is not None:
                offsets = offsets[runs(self.request.tokens.bounds[owners], forest.lengths)]
        return replace(forest, bases=bases, source_offsets=offsets)

    def _too_long(self, sentence: int, length: int) -> str:
        document = int(np.searchsorted(self.bounds, sentence, "right")) - 1
        number = sentence - self.bounds[document] + 1 + (0 if document else self.first)
        return too_long(f"{self.documents[document].place}, {self.unit} {number}", length)


@dataclass(frozen=True, kw_only=True, eq=False, repr=False)
class DocumentBatch(Batch):
    """Short documents, each of them whole."""

    documents: Sequence[Document]
    language: Language

    def parsed(self, parse: Parse) -> ParsedBatch:
        found = split_documents([each.prose or each.text for each in self.documents], self.language)
        return SentenceBatch(
            request=Request(found.tokens),
            bounds=np.searchsorted(found.owners, np.arange(len(self.ids) + 1)).astype(np.int32),
            documents=self.documents,
            bases=found.bases,
            source_offsets=found.source_offsets,
            first_breaks=0,
            **self._common_fields(),
        ).parsed(parse)
