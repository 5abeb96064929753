"""What fastrnn needs to know of a language."""

from __future__ import annotations

from abc import ABC, abstractmethod
from collections.abc import Iterable, Iterator, Sequence
from typing import ClassVar, Protocol

import numpy as np

from fastrnn.base.arrays import Ints
from fastrnn.text.request import joined_ranges
from fastrnn.text.tokenizer import Tokens


class HeadRules(Protocol):
    """Which child heads a phrase."""

    def head_position(self, label: str, child_labels: Sequence[str]) -> int:
        """The position of the head among a phrase's children, of which there must be some."""


class Language(ABC):
    """A tokenizer, sentence rules and head rules. A model names its language. It is thread-safe.

    Where a method takes `skeleton`, that is `text.tokenizer.skeleton` of the text, from a caller
    that has it already or has marked code in it.
    """

    name: ClassVar[str]

    @abstractmethod
    def tokenize(self, text: str, ranges: Ints, skeleton: bytes | None = None) -> Tokens:
        """The tokens of each range of the text, of shape (ranges, 2), taken as one sentence."""

    @abstractmethod
    def split_sentences(self, chunks: Iterable[str]) -> Iterator[tuple[Tokens, int]]:
        """Batches of tokenized sentences, each with the offset of its text in the document.

        `chunks` is one document, cut anywhere. The sentences do not depend on where it is cut.
        """

    @abstractmethod
    def split_whole(self, text: str, skeleton: bytes) -> tuple[Tokens, int]:
        """All the sentences of a text, and the offset of the first. A blank line ends one."""

    @abstractmethod
    def head_rules(self) -> HeadRules:
        """The head rules. Raises `InputError` if the language has none."""

    def tokenize_strings(self, sentences: Sequence[str]) -> Tokens:
        """Tokenize each string as one sentence."""
        if len(sentences) == 1:
            return self.tokenize(sentences[0], np.array([[0, len(sentences[0])]], np.int32))
        return self.tokenize("\n".join(sentences), joined_ranges(map(len, sentences)))
