"""Variants of bracket notation that are read, and other treebank formats that are refused."""

import re

import numpy as np

from fastrnn.forest.forest import Forest
from fastrnn.forest.labels import TRACE, WRAPPERS

_NO_PARSE = re.compile(rf"[\s(]*+({'|'.join(sorted(WRAPPERS - {''}))})?[\s(]*+\)[\s)]*")
_OTHER_FORMATS = {
    "the Negra export format": re.compile(r"^#(BOS \d+.*\n[^\s(#]|BOT [A-Z]+$)", re.MULTILINE),
    "an XML treebank": re.compile(r"<(terminals|alpino_ds|nonterminals)\b"),
    "CoNLL": re.compile(r"^1(\t[^\t\n]+){7,9}$", re.MULTILINE),
    "discbracket": re.compile(r"^(\([^\s()]++ (\d++\)++ ?)?){2,}+\t[^\s(]", re.MULTILINE),
}

# SGML tags and /* comments */ that share a line with a tree.
_MARKUP = r"(?:[ \t]*+(?:<[^<>\n]*+>|/\*(?:[^*\n]|\*(?!/)){0,999}+\*/))++[ \t]*+"
_OPENS_TREE = r"\([ \t]*+[^\s()]*+[ \t]*+(?:\(|$)|\([A-Z$]++ [^\s()]++\)"
_BESIDE_TREE = re.compile(
    rf"^\ufeff?{_MARKUP}(?={_OPENS_TREE})|(?<=\)){_MARKUP}(?=[()]|$)", re.MULTILINE
)
_HOLDS_TREE = re.compile(r"\([^\s()]*+\s*+\([^\s()]++ [^\s()]++\)")

_LEAF = re.compile(r"\(([^()]*+)\)")
_TAG_LIKE = re.compile(r"[A-Z$]{1,4}")
_BRACKETED_WORD = re.compile(r"\(([^\s()]++)(\s++)\(([^()\n]++)\)(?=\s*+\))|\((0|\*[^\s()]*+)\)")
_INDEXED_WORD = re.compile(r"(\d{1,9})=.")


def is_failed_parse(text: str) -> bool:
    """Whether some brackets, such as `(())` or `(ROOT ())`, stand in for a tree with no words."""
    return _NO_PARSE.fullmatch(text) is not None


def other_format(start: str) -> str | None:
    """The name of a file's format, if its start shows that it is not brackets."""
    return next((name for name, sign in _OTHER_FORMATS.items() if sign.search(start)), None)


def without_markup(text: str) -> str:
    """Remove the markup before and after trees on their lines, as in `<s id=1> (TOP ...) </s>`."""
    return _BESIDE_TREE.sub("", text)


def holds_tree(comment: str) -> bool:
    return _HOLDS_TREE.search(comment) is not None


def has_bracketed_words(text: str, seen_before: bool) -> bool:
    """Whether a tree's words have brackets of their own, as in `(NN (owl))`.

    One such leaf may be a typing error, so a file's first such tree must be mostly made of them.
    """
    leaves = _LEAF.findall(text)
    words = sum([leaf] == leaf.split() and not _TAG_LIKE.fullmatch(leaf) for leaf in leaves)
    return words >= (1 if seen_before else max(2, len(leaves) // 2 + 1))


def without_word_brackets(text: str) -> str:
    """Turn `(NN (owl))` into `(NN owl)`, and give empty elements their tag."""
    return _BRACKETED_WORD.sub(_tagged, text)


def _tagged(match: re.Match[str]) -> str:
    tag, space, word, trace = match.groups()
    if trace:
        return f"({TRACE} {trace})"
    if tag in WRAPPERS:
        return match[0]
    if word.startswith("*") and tag != "SYM":
        return f"({tag}{space}({TRACE} {word})"
    return f"({tag}{space}{'_'.join(word.split())}"


def first_discontinuous(forest: Forest) -> int | None:
    """The first tree whose words follow their positions, as in discbracket's `(NN 1=owl)`."""
    if "=" not in forest.text:
        return None
    places = [found.start() for found in re.finditer("=(?<=[01]=)", forest.text)]
    trees = np.searchsorted(forest.ranges[:, 0], places, "right") - 1
    for tree in dict.fromkeys(trees.tolist()):
        words = forest.text[slice(*forest.ranges[tree])].split(" ")
        indices = sorted(int(found[1]) for found in map(_INDEXED_WORD.match, words) if found)
        # One word such as 0=1 is a formula.
        formula = len(words) == 1 and words[0][2:].isdigit()
        if not formula and any(indices == list(range(x, x + len(words))) for x in (0, 1)):
            return int(tree)
    return None
