"""How treebanks depart from plain brackets: the ways that are read, and those refused."""

import re

import numpy as np

from fastrnn.forest.forest import Forest
from fastrnn.forest.labels import TOP, TRACE, WRAPPERS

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
    """Whole lines without the markup before and after trees, as in `<s id=1> (TOP ...) </s>`."""
    return _BESIDE_TREE.sub("", text)


def holds_tree(comment: str) -> bool:
    return _HOLDS_TREE.search(comment) is not None


class Mender:
    """Puts the malformed trees of one file into plain brackets, where their meaning is clear.

    With `failed_parses`, what stands for a failed parse becomes the empty tree.
    """

    def __init__(self, *, failed_parses: bool = False) -> None:
        self.failed_parses, self.has_bracketed_words = failed_parses, False

    def __call__(self, text: str) -> str:
        if self.failed_parses and is_failed_parse(text):
            return f"({TOP})"
        text = without_markup(text)
        leaves = _LEAF.findall(text)
        words = sum([leaf] == leaf.split() and not _TAG_LIKE.fullmatch(leaf) for leaf in leaves)
        # In `(NN (owl))` the word has brackets of its own. One such leaf may be a slip, so the
        # first tree that is read in this way must be mostly made of them.
        if words >= (1 if self.has_bracketed_words else max(2, len(leaves) // 2 + 1)):
            self.has_bracketed_words = True
            return _BRACKETED_WORD.sub(_tagged, text)
        return text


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
    """The first tree in discbracket, where each word follows its position: `(NN 1=owl)`."""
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
