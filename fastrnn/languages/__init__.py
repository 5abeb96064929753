"""Languages: each has its tokenizer, its sentence rules and any head rules."""

import re
from collections.abc import Collection, Mapping
from functools import cache

from fastrnn.errors import InputError
from fastrnn.languages.interface import Language

__all__ = ["Language", "guess_language", "language_named"]


@cache
def language_named(name: str) -> Language:
    """The language that a model or a forest names."""
    if name == "english":
        from fastrnn.languages.english.language import English

        return English()
    if name == "generic":
        from fastrnn.languages.generic.language import Generic

        return Generic()
    raise InputError(f"there is no language {name!r}; the languages are english and generic")


def _known_share(counts: Mapping[str, int], known: Collection[str]) -> float:
    """The share of the occurrences that are known, once function tags and indices are removed."""
    unknown = (name for name in counts if re.sub(r"(?<=\w)[-=|^].+", "", name) not in known)
    return 1 - sum(counts[name] for name in unknown) / max(sum(counts.values()), 1)


def guess_language(tags: Mapping[str, int], labels: Mapping[str, int]) -> str:
    """Return "english" if a treebank's tags and phrase labels are Penn's, and otherwise "generic".

    Each mapping gives the number of times that a name occurs. Many treebanks of other languages
    borrow Penn's labels, so the tags must fit closely. A user may add some labels of their own.
    """
    from fastrnn.languages.english import penn

    fits = _known_share(tags, penn.TAGS) >= 0.9 and _known_share(labels, penn.LABELS) > 0.5
    return "english" if fits else "generic"
