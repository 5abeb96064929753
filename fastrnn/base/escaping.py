"""Keeping users' text as text, where a terminal or a spreadsheet would act on it."""

import re

# Control characters, but for those that are white space.
_CONTROL = re.compile(r"[\x00-\x08\x0e-\x1b\x7f-\x84\x86-\x9f]")
_FORMULA = re.compile(r"[\t\r]|\s*[-=+@＝＋－＠]")
_NUMBER = re.compile(r"[-+]?\d+(\.\d+)?", re.ASCII)


def printable(text: str) -> str:
    """Text with U+FFFD for each control character, such as the one that starts an escape code."""
    return _CONTROL.sub("\ufffd", text)


def csv_cell(text: str) -> str:
    """Printable text for `csv.writer`, with an apostrophe before what a spreadsheet would run.

    >>> [csv_cell(text) for text in ("=1+1", "-7", "a=b")]
    ["'=1+1", '-7', 'a=b']
    """
    text = printable(text)
    return f"'{text}" if _FORMULA.match(text) and not _NUMBER.fullmatch(text) else text
