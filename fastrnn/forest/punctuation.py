"""What kind of punctuation a token is, and the spacing between tokens that an edit has moved."""

import unicodedata
from functools import lru_cache
from typing import NamedTuple

from fastrnn.forest._columns import Columns
from fastrnn.forest.brackets import ESCAPES

# Unicode files these under punctuation, but they are read out as words.
_SPOKEN_SIGNS = "%％‰&＆#@§"
_COMMAS = (",", "，", "、", "،")
_COLONS = (";", ":", "；", "：")
_STOPS = ".!?。！？…"
_HYPHENS = ("-", "‐", "‑", "–", "/")
_PENN_OPENERS = ("``", "-LRB-", "-LSB-", "-LCB-")
_PENN_CLOSERS = ("''", "-RRB-", "-RSB-", "-RCB-")
_CLITICS = ("n't", "'s", "'m", "'d", "'re", "'ve", "'ll")
# The Unicode names of the characters of scripts that have no spaces between words start so.
_UNSPACED = ("CJK", "HIRAGANA", "KATAKANA", "IDEOGRAPHIC", "FULLWIDTH", "THAI", "LAO", "KHMER")


@lru_cache(maxsize=1 << 16)
def is_punctuation(word: str) -> bool:
    """Whether a word is only punctuation marks, or the escape of a bracket."""
    return word in ESCAPES.values() or all(
        sign == "`" or (unicodedata.category(sign)[0] == "P" and sign not in _SPOKEN_SIGNS)
        for sign in word
    )


class Token(NamedTuple):
    """A tagged word, with its place and spacing in the sentence that it comes from."""

    word: str
    tag: str
    sentence: str  # that sentence's text
    start: int  # offsets in `sentence`
    end: int
    before: str | None  # the text since the token before it; None if there is no such token
    after: str | None

    @property
    def is_comma(self) -> bool:
        return self.word in _COMMAS

    @property
    def is_colon(self) -> bool:
        """Whether it is a colon or a semicolon."""
        return self.word in _COLONS

    @property
    def is_separator(self) -> bool:
        """Whether it is a comma, a colon, a semicolon or a dash."""
        is_dash = set(map(unicodedata.category, self.word)) == {"Pd"}
        return self.is_comma or self.is_colon or is_dash

    @property
    def is_hyphen(self) -> bool:
        """Whether it is a hyphen or a slash inside a compound."""
        return self.word in _HYPHENS and (self.tag == "HYPH" or self.before == self.after == "")

    @property
    def is_stop(self) -> bool:
        return bool(self.word) and not self.word.strip(_STOPS)

    @property
    def opens(self) -> bool:
        """Whether it is an opening bracket or quotation mark."""
        return self._side() < 0

    @property
    def closes(self) -> bool:
        return self._side() > 0

    def _side(self) -> int:
        """-1 for an opening mark, 1 for a closing one, and 0 for any other token."""
        if not is_punctuation(self.word) or self.tag == "POS":
            return 0
        kind = unicodedata.category(self.word) if len(self.word) == 1 else ""
        if kind == "Ps" or self.word in (*_PENN_OPENERS, "¿", "¡") or self.tag == "``":
            return -1
        if kind == "Pe" or self.word in _PENN_CLOSERS or self.tag == "''":
            return 1
        if kind not in ("Pi", "Pf") and self.word not in ('"', "'"):
            return 0
        # Languages differ in which quotation mark opens, so the spacing is asked first.
        by_spacing = (self.before == "") - (self.after == "")
        return by_spacing or {"Pi": -1, "Pf": 1}.get(kind, 0)


def tokens_of(tree: Columns, node: int) -> list[Token]:
    """The tokens of one node of a sentence."""
    text, tokens = tree.text, []

    def between(first: int, last: int) -> str | None:
        """The text between two of the sentence's offsets."""
        if first < 0 or last >= 2 * tree.tokens:
            return None
        return text[tree.item("offsets", first) : tree.item("offsets", last)]

    for position in range(tree.start(node), tree.end(node)):
        first, last = tree.item("offsets", 2 * position), tree.item("offsets", 2 * position + 1)
        gaps = between(2 * position - 1, 2 * position), between(2 * position + 1, 2 * position + 2)
        tokens.append(Token(text[first:last], tree.label(~position), text, first, last, *gaps))
    return tokens


def spacing(left: Token, right: Token) -> str:
    """The text to put between two tokens. Those that were neighbours keep what they had."""
    follows = left.after is not None and left.end + len(left.after) == right.start
    if follows and left.sentence == right.sentence:
        return left.after or ""
    # A mark that leans on its neighbour keeps the space that it had on that side, if any.
    if _leans_left(right):
        return right.before or ""
    if _leans_right(left):
        return left.after or ""
    unspaced = any(_is_unspaced(sign) for sign in left.word[-1:] + right.word[:1])
    return left.after or right.before or ("" if unspaced else " ")


def _leans_left(token: Token) -> bool:
    if token.is_comma or token.is_colon or token.is_stop or token.closes or token.word == "%":
        return True
    if token.tag == "POS" or token.word.lower().replace("’", "'") in _CLITICS:
        return True
    return token.is_hyphen or (token.is_separator and token.before == "")


def _leans_right(token: Token) -> bool:
    if token.opens or token.is_hyphen:
        return True
    is_dash = token.is_separator and not (token.is_comma or token.is_colon)
    if is_dash or (token.word.endswith(("'", "’")) and not is_punctuation(token.word)):
        return token.after == ""  # as in the French l'homme
    is_currency = len(token.word) == 1 and unicodedata.category(token.word) == "Sc"
    return is_currency and (token.after == "" or token.before is token.after is None)


def _is_unspaced(character: str) -> bool:
    return unicodedata.name(character, "").startswith(_UNSPACED)
