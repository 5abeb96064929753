"""The Unicode properties of characters, as one byte each. The `regex` library has the data."""

from collections.abc import Mapping

import regex

from fastrnn.text._skeleton import CharacterMap


def property_map(classes: Mapping[int, str]) -> CharacterMap:
    """Maps a character to the first byte whose regular expression it matches. One must match."""
    values = list(classes)
    pattern = regex.compile("|".join(f"({each})" for each in classes.values()), regex.DOTALL)
    return CharacterMap(lambda character: values[pattern.match(character).lastindex - 1])
