"""Penn-style tokens of English text."""

import numpy as np
from numpy.typing import NDArray

from fastrnn.languages.english import words as english
from fastrnn.text._rules import Role
from fastrnn.text._text import Scanner
from fastrnn.text.tokenizer import Tokens, skeleton, stand_in

_WORDS = {
    Role.ABBREVIATION: english.TITLES | english.ABBREVIATIONS,
    Role.NUMBERING: english.NUMBERINGS,
    Role.PREFIX: english.PREFIXES,
    Role.CLITIC: english.CLITICS,
    Role.ELIDED: english.ELIDED,
    Role.CLIPPED: english.CLIPPED,
    Role.DOMAIN: english.DOMAINS,
    Role.UNIT: english.UNITS,
}


def _list_roles() -> dict[bytes, int]:
    roles = {word.replace(b"|", b""): Role.FUSED * word.index(b"|") for word in english.FUSED}
    for role, words in _WORDS.items():
        for word in words:
            roles[word] = roles.get(word, 0) | role
    return roles


ROLES = _list_roles()
_SCANNER = Scanner(ROLES, stand_in, english)


def tokenize(text: str, ranges: NDArray[np.int32], read_as: bytes | None = None) -> Tokens:
    """Penn-style tokens of each range, taken as one sentence. Linear time, without the GIL.

    `read_as` is the text's skeleton, from a caller that has it already or has marked code in it.
    """
    return Tokens(text, *_SCANNER.scan(read_as or skeleton(text), ranges, False), ranges)
