"""English, as the Penn Treebank has it."""

from __future__ import annotations

from collections.abc import Iterable, Iterator

from fastrnn.base.arrays import Ints
from fastrnn.languages.english.tokenizer import tokenize
from fastrnn.languages.interface import HeadRules, Language
from fastrnn.text.tokenizer import Tokens


class English(Language):
    """Penn-style tokens, sentence rules for English, and Collins's head rules."""

    name = "english"

    def tokenize(self, text: str, ranges: Ints, skeleton: bytes | None = None) -> Tokens:
        return tokenize(text, ranges, skeleton)

    def split_sentences(self, chunks: Iterable[str]) -> Iterator[tuple[Tokens, int]]:
        from fastrnn.languages.english.sentences import split_sentences

        return split_sentences(chunks)

    def split_whole(self, text: str, skeleton: bytes) -> tuple[Tokens, int]:
        from fastrnn.languages.english.sentences import split_whole

        return split_whole(text, skeleton)

    def head_rules(self) -> HeadRules:
        from fastrnn.languages import heads

        return heads
