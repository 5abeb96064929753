"""The lemmas and morphological features of words, read from a forest's columns."""

from functools import lru_cache

from fastrnn.forest._columns import Columns
from fastrnn.forest.lemmas import apply_rule

_lemma = lru_cache(maxsize=1 << 14)(apply_rule)


def lemmas_of(forest: Columns) -> list[str] | None:
    """The lemma of each word, or None if the forest has no lemmas."""
    if (rules := forest.items("lemma_rules")) is None:
        return None
    return list(map(_lemma, map(forest.names.__getitem__, rules), forest.words(0, forest.tokens)))


def features_of(forest: Columns) -> list[dict[str, str]] | None:
    """The features of each word, such as {"Number": "Sing"}, or None if the forest has none."""
    if (features := forest.items("features")) is None:
        return None
    names = (forest.names[number] for number in features)
    return [
        {} if x == "_" else dict(pair.partition("=")[::2] for pair in x.split("|")) for x in names
    ]
