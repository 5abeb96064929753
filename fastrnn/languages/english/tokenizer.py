"""Penn-style tokens of English text."""

from fastrnn.base.arrays import Ints
from fastrnn.languages.english._scanner import scan
from fastrnn.text import tokenizer
from fastrnn.text.tokenizer import Tokens


def tokenize(text: str, ranges: Ints, skeleton: bytes | None = None) -> Tokens:
    """The tokens of each range, taken as one sentence, in linear time and without the GIL."""
    return Tokens(text, *scan(skeleton or tokenizer.skeleton(text), ranges), ranges)
