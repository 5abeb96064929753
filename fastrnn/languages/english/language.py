"""English, as the Penn Treebank has it."""

from __future__ import annotations

from fastrnn.base.arrays import Ints
from fastrnn.languages.english.tokenizer import tokenize
from fastrnn.languages.interface import HeadRules, Language
from fastrnn.languages.patterns import SyntaxPatterns
from fastrnn.text.tokenizer import Tokens


class English(Language):
    """Penn-style tokens, sentence rules for English, and Collins's head rules."""

    name = "english"

    def tokenize(self, text: str, ranges: Ints, skeleton: bytes | None = None) -> Tokens:
        return tokenize(text, ranges, skeleton)

    def find_sentences(
        self, text: str, skeleton: bytes, start: int, scanned: int
    ) -> tuple[Ints, int, int]:
        from fastrnn.languages.english.sentences import find_sentences

        return find_sentences(text, skeleton, start, scanned)

    def head_rules(self) -> HeadRules:
        from fastrnn.languages import heads

        return heads

    def patterns(self) -> SyntaxPatterns:
        from fastrnn.languages.english.patterns import PATTERNS

        return PATTERNS
