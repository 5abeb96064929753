"""What the measures count as a word, and as a sentence."""

from __future__ import annotations

import re

import numpy as np

from fastrnn.base.arrays import Ints, Mask, bounds_of
from fastrnn.forest.forest import Forest
from fastrnn.syntax.spans import Indices, token_spans
from fastrnn.syntax.symbols import Column

_OTHER, _WORD, _HYPHEN, _STOP = range(4)
_BRACKET = re.compile(r"-[LR][SC]B-")
# A face such as ":D" or "<3" has a letter or digit too, and a keycap emoji has a digit.
_FACE = re.compile(r">?[:;=][-'^]?[^\W_]+[()]*|</?3+|[xX]D+|[oO0]_+[oO0]|.\ufe0f?\u20e3")
_STOPS = re.compile(r"[.!?…‼⁇⁈⁉。！？؟।]+")


def _kind(token: str) -> int:
    if token in ("-", "‐", "‑"):
        return _HYPHEN
    if any(map(str.isalnum, _BRACKET.sub("", token))):
        return _OTHER if _FACE.fullmatch(token) else _WORD
    return _STOP if _STOPS.fullmatch(token) else _OTHER


class KindColumn(Column):
    """Whether a token is a word, a hyphen, a stop or something else."""

    def values(self, texts: list[str], text_ids: dict[str, int]) -> list[int]:
        # Nearly every token is plainly a word, but "xD" is a face.
        return [_WORD if text.isalnum() and text[-1] != "D" else _kind(text) for text in texts]


class Words:
    """The words and sentences of a cleaned forest, given the `KindColumn` of each token.

    is_lexical: shape (tokens,). Whether a token is a word or a part of a hyphenated one.
    lexical_before, words_before: shape (tokens + 1,). How many such tokens, and how many words,
        start before each token of the forest.
    sentences: their `Spans`. A tree with no words has none. A tree has several if a stop stands
        between two phrases under its root.
    """

    def __init__(self, forest: Forest, kinds: Ints) -> None:
        self._forest = forest
        self.is_lexical: Mask = kinds == _WORD
        self._joins = self._joining_hyphens(np.flatnonzero(kinds == _HYPHEN))
        self._starts_word = self.is_lexical.copy()
        self._starts_word[self._joins + 1] = False
        self.lexical_before, self.words_before = map(
            bounds_of, (self.is_lexical, self._starts_word)
        )
        self._stops = np.flatnonzero(kinds == _STOP)
        self.sentences = token_spans(forest, *self._sentence_ranges())

    def word_ranges(self) -> tuple[Indices, Indices]:
        """The first token of each word, and the token after its last."""
        ends_word = self.is_lexical.copy()
        ends_word[self._joins - 1] = False
        return np.flatnonzero(self._starts_word), np.flatnonzero(ends_word) + 1

    def follows_stop(self, places: Indices) -> Mask:
        """Whether a stop, and no word after it, comes before each of some token boundaries."""
        before = self._stops.searchsorted(places)
        words_at_stops = np.append(-1, self.lexical_before[self._stops])
        return np.asarray(words_at_stops[before] == self.lexical_before[places])

    def _joining_hyphens(self, hyphens: Indices) -> Indices:
        """Those hyphens that lie within a word."""
        forest, bounds = self._forest, self._forest.token_bounds
        trees = bounds.searchsorted(hyphens, "right") - 1
        hyphens = hyphens[(hyphens > bounds[trees]) & (hyphens + 1 < bounds[trees + 1])]
        hyphens = hyphens[self.is_lexical[hyphens - 1] & self.is_lexical[hyphens + 1]]
        touches = forest.offsets[:-1, 1] == forest.offsets[1:, 0]
        joins = touches[hyphens - 1] & touches[hyphens]
        if not joins.all():
            # A treebank has a space around every token, so there the tags must tell. The hyphen of
            # "pre- and post-war" stands before a conjunction.
            trees, touching = bounds.searchsorted(hyphens, "right") - 1, bounds_of(touches)
            is_spaced = touching[bounds[trees]] == touching[bounds[trees + 1] - 1]
            is_hyphen = forest.named("HYPH".__eq__)[forest.tags[hyphens]]
            joins |= is_spaced & is_hyphen & ~forest.named("CC".__eq__)[forest.tags[hyphens + 1]]
        return np.asarray(hyphens[joins])

    def _sentence_ranges(self) -> tuple[Indices, Indices]:
        forest = self._forest
        bounds: Indices = forest.token_bounds
        later = np.flatnonzero((forest.parents == 0) & (forest.starts > 0))
        if len(later):
            trees = forest.phrase_bounds.searchsorted(later, "right") - 1
            cuts = bounds[trees] + forest.starts[later]
            bounds = np.union1d(bounds, cuts[self.follows_stop(cuts)])
        has_words = np.diff(self.lexical_before[bounds]) > 0
        return bounds[:-1][has_words], bounds[1:][has_words]
