"""Regular expressions in Java's dialect, which Tregex patterns are written in."""

from __future__ import annotations

import re
from dataclasses import dataclass
from functools import partial
from time import monotonic, thread_time

import regex

from fastrnn.errors import InputError

MAX_SECONDS = 1.0  # for one expression on one word
# Over a whole search, an expression may take this long for each word, and MAX_SECONDS more.
SECONDS_PER_WORD = 1e-4
MAX_REPEATS = 100_000  # `regex` writes out each repeat when it compiles

# In Java these classes hold only ASCII. The upper-case letter, or \P, is the complement.
_ASCII_CLASSES = {
    "d": "0-9",
    "s": r" \t-\r",
    "w": "0-9A-Z_a-z",
    "p{Alnum}": "0-9A-Za-z",
    "p{Alpha}": "A-Za-z",
    "p{Blank}": r" \t",
    "p{Cntrl}": r"\x00-\x1f\x7f",
    "p{Digit}": "0-9",
    "p{Graph}": "!-~",
    "p{Lower}": "a-z",
    "p{Print}": " -~",
    "p{Punct}": r"!-/:-@\[-`{-~",
    "p{Space}": r" \t-\r",
    "p{Upper}": "A-Z",
    "p{XDigit}": "0-9A-Fa-f",
}
# Classes that `regex` lacks, or takes for others.
_OTHER_CLASSES = {
    "h": r"\t\p{Zs}\u180e",
    "v": r"\n-\r\x85\u2028\u2029",
    "p{javaDigit}": r"\p{Nd}",
    "p{javaLetter}": r"\p{L}",
    "p{javaLetterOrDigit}": r"\p{L}\p{Nd}",
    "p{javaLowerCase}": r"\p{Lowercase}",
    "p{javaUpperCase}": r"\p{Uppercase}",
}
_UNICODE_FLAG = "(?U)"
_SPECIAL = re.compile(
    r"\\Q(?P<quoted>.*?)(?:\\E|$)|\\k<(?P<group>\w+)>|\\x\{(?P<code>[0-9A-Fa-f]{1,6})\}"
    r"|\\0(?P<octal>[0-3]?[0-7]{1,2})|\\(?P<sign>[pP])\{Is(?P<category>[CLMNPSZ][a-z]?)\}"
    r"|\\(?P<escape>[pP]\{\w+\}|.)|(?P<recursion>\(\?(?:[R&]|[-+]?\d|P[>&]))",
    re.DOTALL,
)
# An escape, or a class that holds no other.
_CLASS = re.compile(r"\\.|(?P<members>\[(?:\\.|[^][\\])*+\])", re.DOTALL)
_SET_OPERATOR = re.compile(r"\\.|(?P<sign>[|~]|(?<=-)-(?=\]))", re.DOTALL)
# A count of repeats; something that a count passes over, such as a comment; or one character.
_PART = re.compile(
    r"\{0*(?P<count>[1-9]\d{0,8})[,\d]*\}|(?P<ignored>\s|\(\?(?:#[^)]*|[-a-zA-Z]*)\))|\[\^?\]?|\\?.",
    re.DOTALL,
)


def _translate(classes: dict[str, str], match: re.Match[str]) -> str:
    if match["recursion"]:
        raise InputError("a group cannot call itself or another")
    if match["quoted"] is not None:
        return re.escape(match["quoted"])
    if match["group"]:
        return f"(?P={match['group']})"
    if match["code"]:
        return f"\\U{match['code']:0>8}"
    if match["octal"]:
        return f"\\x{int(match['octal'], 8):02x}"
    if match["category"]:
        return f"\\{match['sign']}{{{match['category']}}}"
    escape = match["escape"]
    if escape == "z":  # the very end, which older versions of `regex` know only as \Z
        return r"\Z"
    members = classes.get(escape[0].lower() + escape[1:])
    return f"[{'^' * escape[0].isupper()}{members}]" if members else match[0]


def _without_set_operators(match: re.Match[str]) -> str:
    """In a class, `regex` takes `||`, `~~` and `--` for operators, and Java for characters."""
    if not match["members"]:
        return match[0]
    return _SET_OPERATOR.sub(lambda found: "\\" * bool(found["sign"]) + found[0], match[0])


def _expanded_size(expression: str) -> int:
    """About how many characters an expression has once its counted repeats are written out."""
    sizes, last, open_classes = [0], 0, 0  # of each open group, and of the last item
    for part in _PART.finditer(expression):
        if part[0][0] == "[" or open_classes:
            open_classes += (part[0][0] == "[") - (part[0] == "]")
            last = 1
        elif part["count"]:
            sizes[-1] += last * (int(part["count"]) - 1)
            last *= int(part["count"])
        elif part[0] == "(":
            sizes.append(0)
        elif not part["ignored"]:
            last = max(1, sizes.pop()) if part[0] == ")" and len(sizes) > 1 else 1
            sizes[-1] += last
    return sum(sizes)


def _compile(source: str) -> regex.Pattern[str]:
    classes = _OTHER_CLASSES | ({} if source.startswith(_UNICODE_FLAG) else _ASCII_CLASSES)
    translated = _SPECIAL.sub(partial(_translate, classes), source.removeprefix(_UNICODE_FLAG))
    translated = _CLASS.sub(_without_set_operators, translated)
    if _expanded_size(translated) > MAX_REPEATS:
        raise InputError(f"its repeats, written out, take more than {MAX_REPEATS:,} characters")
    try:
        # Version 1 has Java's nested classes and `&&`; (?-f) keeps it from taking "ß" for "ss".
        return regex.compile("(?-f)" + translated, regex.VERSION1)
    except regex.error as error:
        raise InputError(error.msg) from None
    except RecursionError:
        raise InputError("it is nested too deeply") from None
    except (ValueError, KeyError, OverflowError):
        raise InputError("a flag or a number in it cannot be used") from None


@dataclass(unsafe_hash=True)
class Regex:
    """The regular expression between a pattern's slashes."""

    source: str

    def __post_init__(self) -> None:
        self.compiled = _compile(self.source)
        self._spare_seconds = MAX_SECONDS

    def search(self, texts: list[str]) -> list[regex.Match[str] | None]:
        """The first match in each text. Raises `InputError` if the expression is too slow."""
        # The limit is on this thread's CPU time, whose clock is too slow to read for each word.
        deadline = thread_time() + self._spare_seconds + SECONDS_PER_WORD * len(texts)
        search, next_check, matches = self.compiled.search, monotonic(), []
        try:
            for text in texts:
                # Releasing the GIL for each word would make the threads queue for it.
                matches.append(search(text, timeout=MAX_SECONDS, concurrent=False))
                if monotonic() > next_check:
                    next_check = monotonic() + MAX_SECONDS / 100
                    if thread_time() > deadline:
                        raise TimeoutError
        except TimeoutError:
            self._spare_seconds = MAX_SECONDS  # The pattern is cached, and may be used again.
            raise InputError(
                f"the regular expression /{self.source[:60]}/ takes too long on these words; "
                "look for a repeat inside a repeat, such as (a+)+"
            ) from None
        self._spare_seconds = min(deadline - thread_time(), MAX_SECONDS)
        return matches
