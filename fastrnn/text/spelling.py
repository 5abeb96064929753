"""The plain form of a word: what a model sees, however the word was typed.

Saved models depend on these rules. A change to them needs a new normaliser name.
"""

import re
import unicodedata
from functools import lru_cache

from fastrnn.forest.brackets import ESCAPES

_PLAIN = {
    **{name: bracket for bracket, name in ESCAPES.items()},
    "``": '"', "''": '"', "—": "--", "―": "--",
    **dict.fromkeys("“”„‟«»", '"'),
    **dict.fromkeys("`´‘’‚‛‹›ʼ′", "'"),
    **dict.fromkeys("‐‑‒–−", "-"),
    **dict.fromkeys("\u00ad\u200b\u200c\u200d\u2060\ufe0e\ufe0f\ufeff", ""),
}  # fmt: skip
_UNUSUAL = re.compile("|".join(map(re.escape, _PLAIN)) + r"|\s")
# Where the tokenizer has joined the halves of a word that was broken at a line end.
_BROKEN = re.compile(r"(?<=\w)[-\xad‐‑‒–−][^\S\r\n]*[\r\n]\s*(?=\w)")
# Where it has joined a contraction that has a space beside its apostrophe, such as "n' t".
_SPACED = re.compile(r"(?i)n?_?'_?t|'_(?:[smd]|re|ve|ll)")
# Normalising a long run of combining marks takes quadratic time, and models read only the ends.
_END = 100


def plain_form(word: str) -> str:
    """Unescape brackets, straighten quotes and dashes, compose accents and rejoin a broken word."""
    return _plain_form(word if len(word) <= 2 * _END else word[:_END] + word[-_END:])


@lru_cache(maxsize=8192)
def _plain_form(word: str) -> str:
    plain = _UNUSUAL.sub(lambda match: _PLAIN.get(match[0], "_"), _BROKEN.sub("", word))
    plain = unicodedata.normalize("NFKC", plain)
    return plain.replace("_", "") if _SPACED.fullmatch(plain) and "_" not in word else plain
