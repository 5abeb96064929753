"""English, as the Penn Treebank has it."""

from __future__ import annotations

from typing import TYPE_CHECKING

from fastrnn.base.arrays import Ints
from fastrnn.languages.english.tokenizer import tokenize
from fastrnn.languages.interface import Language
from fastrnn.languages.patterns import SyntaxPatterns
from fastrnn.text.tokenizer import Tokens

if TYPE_CHECKING:
    from fastrnn.languages.heads import HeadRules


class English(Language):
    """Penn-style tokens, sentence rules for English, and Collins's head rules."""

    name = "english"
    joins_clitics = True

    def tokenize(self, text: str, ranges: Ints, skeleton: bytes | None = None) -> Tokens:
        return tokenize(text, ranges, skeleton)

    def find_sentences(
        self, text: str, skeleton: bytes, start: int, scanned: int
    ) -> tuple[Ints, int, int]:
        from fastrnn.languages.english.sentences import find_sentences

        return find_sentences(text, skeleton, start, scanned)

    def head_rules(self) -> HeadRules:
        from fastrnn.languages.english.heads import COLLINS

        return COLLINS

    def patterns(self) -> SyntaxPatterns:
        from fastrnn.languages.english.patterns import PATTERNS

        return PATTERNS
