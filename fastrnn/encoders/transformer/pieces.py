"""From words to the transformer's word pieces, and from sentences to its sequences.

Saved models depend on these rules.
"""

from __future__ import annotations

from collections.abc import Sequence
from functools import lru_cache
from itertools import pairwise
from typing import NamedTuple

import numpy as np

from fastrnn.base.arrays import Ints, bounds_of
from fastrnn.base.extras import require
from fastrnn.errors import InputError
from fastrnn.text.spelling import plain_form

# A longer word keeps its first pieces and its last one.
MOST_PIECES = 4
# Running text has no space before these, so that is how a pretrained model knows them.
_UNSPACED = {*".,;:?!)]}%-/", "'s", "n't", "'re", "'ve", "'m", "'ll", "'d"}
_SENTENCEPIECE_SPACE = "\u2581"


class WordPieces:
    """Splits words with the pretrained tokenizer, given as the text of a `tokenizer.json`."""

    def __init__(self, definition: str) -> None:
        tokenizers = require("tokenizers", "transformer")
        try:
            self._tokenizer = tokenizers.Tokenizer.from_str(definition)
        except Exception as error:  # The library raises nothing more specific.
            raise InputError(f"cannot read the encoder's tokenizer.json: {error}") from None
        self._tokenizer.no_padding()
        self._tokenizer.no_truncation()
        # A word such as "</s>" is the user's text, and not a marker.
        self._tokenizer.encode_special_tokens = True
        markers = self._tokenizer.encode("").ids
        if len(markers) != 2:
            raise InputError("the encoder's tokenizer must mark the start and the end of a text")
        self.start, self.end = markers
        self._split = lru_cache(1 << 16)(self._uncached_split)

    def _uncached_split(self, word: str) -> tuple[int, ...]:
        plain = plain_form(word).encode(errors="replace").decode()
        is_spaced = plain.lower() not in _UNSPACED
        pieces = self._tokenizer.encode(" " * is_spaced + plain, add_special_tokens=False)
        ids = pieces.ids or [self.end]
        if not is_spaced and len(ids) > 1 and pieces.tokens[0] == _SENTENCEPIECE_SPACE:
            ids = ids[1:]
        if len(ids) > MOST_PIECES:
            ids = [*ids[: MOST_PIECES - 1], ids[-1]]
        return (*ids, *[-1] * (MOST_PIECES - len(ids)))

    def __call__(self, words: Sequence[str]) -> Ints:
        """Each word's pieces, padded with -1: shape (words, MOST_PIECES)."""
        return np.array(list(map(self._split, words)), np.int32).reshape(-1, MOST_PIECES)


class Sequences(NamedTuple):
    """The transformer's input: sequences of word pieces end to end, longest first."""

    ids: Ints  # shape (pieces,); each sequence lies between the tokenizer's two markers
    bounds: Ints  # shape (sequences + 1,)
    firsts: Ints  # shape (words,): the place of each word's first piece in `ids`
    lasts: Ints  # shape (words,): and that of its last piece

    def positions(self) -> Ints:
        """Each piece's position in its sequence."""
        return np.arange(len(self.ids), dtype=np.int32) - np.repeat(
            self.bounds[:-1], np.diff(self.bounds)
        )


def _windows(before: Ints, first: int, last: int, limit: int) -> list[tuple[int, int, int, int]]:
    """Overlapping runs of a sentence's words that each have at most `limit` pieces.

    `before` counts the pieces before each word. A window is (start, end, kept start, kept end): the
    words that it reads, and those of them that take their vectors from it.
    """
    windows, start, kept = [], first, first
    while before[last] - before[start] > limit:
        end = int(np.searchsorted(before, before[start] + limit, "right")) - 1
        margin = (end - start) // 4
        windows.append((start, end, kept, max(end - margin, kept)))
        start, kept = end - 2 * margin, max(end - margin, kept)
    return [*windows, (start, last, kept, last)]


def sequences_of(pieces: Ints, bounds: Ints, markers: tuple[int, int], positions: int) -> Sequences:
    """Lay out sentences, given each word's pieces and the bounds of the sentences' words.

    A sentence with more pieces than the transformer has positions is read in overlapping windows.
    """
    ids, before = pieces[pieces >= 0], bounds_of((pieces >= 0).sum(axis=1))
    windows = [
        window
        for first, last in pairwise(bounds.tolist())
        if first < last
        for window in _windows(before, first, last, positions - len(markers))
    ]
    windows.sort(key=lambda window: before[window[0]] - before[window[1]])
    sequence_bounds = bounds_of([before[end] - before[start] + 2 for start, end, _, _ in windows])
    result = np.empty(sequence_bounds[-1], np.int32)
    result[sequence_bounds[:-1]], result[sequence_bounds[1:] - 1] = markers
    shifts = np.empty(len(pieces), np.int32)
    for (start, end, kept_start, kept_end), at in zip(
        windows, sequence_bounds[:-1] + 1, strict=True
    ):
        result[at : at + before[end] - before[start]] = ids[before[start] : before[end]]
        shifts[kept_start:kept_end] = at - before[start]
    return Sequences(result, sequence_bounds, before[:-1] + shifts, before[1:] - 1 + shifts)
