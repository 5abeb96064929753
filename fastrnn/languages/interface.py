"""What fastrnn needs to know of a language."""

from __future__ import annotations

from abc import ABC, abstractmethod
from collections.abc import Iterable, Iterator, Sequence
from typing import TYPE_CHECKING, ClassVar

import numpy as np

from fastrnn.base.arrays import Ints
from fastrnn.errors import InputError
from fastrnn.languages.patterns import SyntaxPatterns
from fastrnn.text.request import joined_ranges
from fastrnn.text.sentences import SentenceStream
from fastrnn.text.tokenizer import Tokens

if TYPE_CHECKING:
    from fastrnn.languages.heads import HeadRules


class Language(ABC):
    """A tokenizer, sentence rules and head rules. A model names its language. It is thread-safe.

    Where a method takes `skeleton`, that is `text.tokenizer.skeleton` of the text, from a caller
    that has it already or has marked code in it.
    """

    name: ClassVar[str]
    # Whether CoNLL-U writes a word and its clitic, such as "do" and "n't", as a multiword token.
    joins_clitics: ClassVar[bool] = False

    @abstractmethod
    def tokenize(self, text: str, ranges: Ints, skeleton: bytes | None = None) -> Tokens:
        """The tokens of each range of the text, of shape (ranges, 2), taken as one sentence."""

    @abstractmethod
    def find_sentences(
        self, text: str, skeleton: bytes, start: int, scanned: int
    ) -> tuple[Ints, int, int]:
        """The ranges, of shape (sentences, 2), that no further text could change.

        A sentence starts at `start`, and none ends before `scanned`. The new values of both come
        back after the ranges. At a document's end, the skeleton alone goes on with a blank line.
        """

    @abstractmethod
    def head_rules(self) -> HeadRules:
        """The head rules. Raises `InputError` if the language has none."""

    def split_sentences(self, chunks: Iterable[str]) -> Iterator[tuple[Tokens, int]]:
        """Batches of tokenized sentences, each with the offset of its text in the document.

        `chunks` is one document, cut anywhere. The sentences do not depend on where it is cut.
        """
        return SentenceStream(self.find_sentences, self.tokenize).split(chunks)

    def split_whole(self, text: str, skeleton: bytes) -> tuple[Tokens, int]:
        """All the sentences of a text, and the offset of the first. A blank line ends one."""
        batches = SentenceStream(self.find_sentences, self.tokenize).feed(text, skeleton, True)
        return next(batches, None) or (self.tokenize("", np.empty((0, 2), np.int32)), 0)

    def tokenize_strings(self, sentences: Sequence[str]) -> Tokens:
        """Tokenize each string as one sentence."""
        if len(sentences) == 1:
            return self.tokenize(sentences[0], np.array([[0, len(sentences[0])]], np.int32))
        return self.tokenize("\n".join(sentences), joined_ranges(map(len, sentences)))

    def patterns(self) -> SyntaxPatterns:
        """The patterns that define clauses, syntactic measures and constructions."""
        raise InputError(
            f"the model's language is {self.name!r}, which has no clauses, complexity indices, "
            "phrase measures or named constructions; those are defined for English"
        )
