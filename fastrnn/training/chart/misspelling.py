"""The ways in which people misspell a word."""

from __future__ import annotations

import numpy as np

SHORTEST_TYPO = 3


def without_apostrophes(word: str) -> str:
    """The word as it is typed in haste: "n't" becomes "nt". A bare apostrophe stays."""
    stripped = word.replace("'", "")
    return stripped if stripped.isalpha() else word


def can_have_typo(word: str) -> bool:
    """Whether the word could still be recognized after a typing error."""
    return len(word) >= SHORTEST_TYPO and word.isalpha()


def with_typo(word: str, rng: np.random.Generator) -> str:
    """The word with a letter dropped, doubled, replaced or swapped with the one before it.

    The first letter is kept. A replacement is another letter of the word, so it suits any script.
    """
    at = int(rng.integers(1, len(word)))
    before, letter, after = word[:at], word[at], word[at + 1 :]
    typos = [before + after, before + 2 * letter + after]
    typos.append(before + word[rng.integers(1, len(word))] + after)
    if at > 1:
        typos.append(before[:-1] + letter + before[-1] + after)
    return typos[rng.integers(len(typos))]
