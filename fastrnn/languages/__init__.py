"""Languages: each has its tokenizer, its sentence rules and any head rules."""

from functools import cache

from fastrnn.errors import InputError
from fastrnn.languages.interface import Language

__all__ = ["Language", "language_named"]


@cache
def language_named(name: str) -> Language:
    """The language that a model or a forest names."""
    if name == "english":
        from fastrnn.languages.english.language import English

        return English()
    raise InputError(f"there is no language {name!r}")
