"""Telling a file's format from the start of its text, where its name does not show it."""

from __future__ import annotations

import json
import re
from itertools import pairwise

_COMMENTS = r"(?:\s*+(?:#|%|;|\*x\*).*+)*+\s*+"
_LABEL = r"(?:[A-Z][A-Z\d$]*+(?:[-=+|:@][^\s()]*+)?)?"
_TAGGED_WORD = r"\([^\s()a-z][^\s()]*+\s++[^\s()]++\s*+\)"
_FORMATS = {
    # A pipe may have given only the first line of a tree.
    "trees": rf"{_COMMENTS}(?:\(\s*+{_LABEL}\s*+)+(?:{_TAGGED_WORD}|\((?=[A-Z]){_LABEL}\s*+\Z)",
    "conllu": rf"{_COMMENTS}1(?:-\d+)?(?:\t[^\t\n]+){{9}}(?:\n|\Z)",
    "html": r"(?i)\s*+(?:<\?xml[^<>]*+>\s*+)?<(?:!doctype\s+html|html)\b",
    "vtt": r"WEBVTT\b",
    "srt": r"\s*+\d+\s*\n\d+:\d\d:\d\d[,.]\d+ *-->",
    "RTF": r"\{\\rtf\d",
    "XML": r"\s*+<\?xml\s",
}
_STOP = re.compile(r"""[.!?…][)\]"'”’]*$""")
_INNER_END = re.compile(r"""[a-z]{3} ?[.!?]["”]? +["“]?[A-Za-z]""")
_PARAGRAPH_END = re.compile(r"""[.!?]["”)]?[ \t]*\n[ \t]*\n""")
_LOWER_CASE_START = re.compile(r"(?:\A|[a-z]{3}[.!?]\s)\s*+[a-z]")
_NARROWEST_WRAP, _WIDEST_WRAP = 30, 160
_FEW_LINES = 10


def sniff(start: str, text_field: str) -> str | None:
    """The format that the start of a file shows, or None for plain text.

    It is "parsed" for the JSON that `fastrnn parse` writes, "jsonl" for other objects that have the
    text field, and otherwise a key of `_FORMATS`.
    """
    line = start.lstrip().partition("\n")[0]
    if line.startswith("{"):
        keys = _keys(line)
        is_record = "tokens" in keys and re.search(r'"sentence": ?\d', line)
        if is_record and text_field.casefold() not in keys:
            return "parsed"
        if text_field.casefold().partition(".")[0] in keys:
            return "jsonl"
    return next((name for name, sign in _FORMATS.items() if re.match(sign, start)), None)


def _keys(line: str) -> set[str]:
    """The keys of a JSON object, in lower case. Those of one that is cut short are estimated."""
    try:
        return set(map(str.casefold, json.loads(line)))
    except (ValueError, RecursionError):
        found = re.findall(r'(?:^\{|,) ?"([^"\\]{1,80})": ?', line) if line[-1] != "}" else []
        return set(map(str.casefold, found))


def is_hard_wrapped(start: str) -> bool:
    """Whether the start of a file is prose whose lines were broken at a right margin.

    In such prose, many lines stop inside a sentence, which goes on below in lower case. Those lines
    are full: the next word would not have fitted. Sentences end inside lines, or with a paragraph.
    A few lines may be full by chance, so they count only if sentences start with a capital.
    """
    lines = [line.rstrip() for line in start.splitlines()]
    broken = [(line, below) for line, below in pairwise(lines) if line and below]
    unstopped = [(line, below.split()[0]) for line, below in broken if not _STOP.search(line)]
    continued = sorted(len(line) for line, word in unstopped if word.islower())
    if not continued or len(continued) < len(broken) / 4:
        return False
    if len(continued) < _FEW_LINES and _LOWER_CASE_START.search(start):
        return False
    margin = continued[len(continued) * 9 // 10]
    full = sum(len(line) + 1 + len(word) >= 0.9 * margin for line, word in unstopped)
    too_long = sum(len(line) > 1.25 * margin for line in lines)
    ends = len(_INNER_END.findall(start)) + len(_PARAGRAPH_END.findall(start + "\n\n"))
    return (
        _NARROWEST_WRAP <= margin <= _WIDEST_WRAP
        and full >= 0.7 * len(unstopped)
        and too_long <= len(broken) / 20
        and ends >= max(2, len(continued) / 10)
    )
