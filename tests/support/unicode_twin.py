"""Unicode's word boundaries, as the `regex` library finds them."""

import regex


def tokenize(text):
    """The words of a text in which white space is spaces, and no mark follows one."""
    return [word for word in regex.split(r"(?wV1)\b", text) if word.strip()]
