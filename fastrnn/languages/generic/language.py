"""The language of a model that is not for English."""

from __future__ import annotations

from typing import NoReturn

from fastrnn.base.arrays import Ints
from fastrnn.errors import InputError
from fastrnn.languages.generic import sentences, tokenizer
from fastrnn.languages.interface import Language
from fastrnn.text.tokenizer import Tokens
from fastrnn.text.tokenizer import skeleton as skeleton_of


class Generic(Language):
    """Unicode's word and sentence boundaries, and no English rules."""

    name = "generic"

    def tokenize(self, text: str, ranges: Ints, skeleton: bytes | None = None) -> Tokens:
        return tokenizer.tokenize(text, ranges, skeleton or skeleton_of(text))

    def find_sentences(
        self, text: str, skeleton: bytes, start: int, scanned: int
    ) -> tuple[Ints, int, int]:
        return sentences.find_sentences(text, skeleton, start, scanned)

    def head_rules(self) -> NoReturn:
        raise InputError("the model's language is generic, which has no English head rules")
