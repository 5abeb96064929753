"""What the HTML, SVG and LaTeX drawings share: a tree's nodes as they are shown."""

from __future__ import annotations

import re
from collections.abc import Collection
from typing import TYPE_CHECKING, NamedTuple
from unicodedata import category, east_asian_width

if TYPE_CHECKING:
    from fastrnn.tree.tree import Tree

# What XML cannot hold or a terminal would act on, and the marks that reorder the text around them.
_UNSAFE = re.compile("[\0-\x1f\x7f-\x9f\u202a-\u202e\u2066-\u2069\ud800-\udfff\ufffe\uffff]")
_LINE_SPACE = re.compile("[\t-\r\x1c-\x1f\x85\u2028\u2029]+")
# Widths in ems, a little over those of Arial and its look-alikes.
_WIDTHS = {
    character: width
    for characters, width in [
        ("ijl'|", 0.24),
        ("ftI.,:;!/\\[] ", 0.29),
        ('r()-`"{}*', 0.36),
        ("cksvxyzJ", 0.51),
        ("w", 0.73),
        ("CDGHNOQRU", 0.77),
        ("mMW%@", 0.92),
    ]
    for character in characters
}


class Node(NamedTuple):
    """A phrase or a tagged word. Its text is safe to show, once escaped for the format."""

    depth: int
    label: str
    word: str | None
    start: int  # tokens, counted from the drawing's first
    end: int
    confidence: str  # empty if there is none
    selected: bool


def shown(text: str) -> str:
    """Text on one line, with U+FFFD for each character that is not safe to show."""
    return text if text.isprintable() else _UNSAFE.sub("\ufffd", _LINE_SPACE.sub(" ", text))


def width_of(text: str) -> float:
    """About how wide text is in a sans-serif font, in ems."""
    return sum(_WIDTHS.get(character) or _usual_width(character) for character in text)


def _usual_width(character: str) -> float:
    if character.isascii():
        return 0.68 if character.isupper() else 0.57
    kind = category(character)
    if kind in ("Mn", "Me", "Cf"):
        return 0.0
    if kind == "So":
        return 1.25
    return 1.0 if east_asian_width(character) in "WF" or kind == "Pd" else 0.7


def preorder(tree: Tree, select: Collection[str] = ()) -> list[Node]:
    """The nodes of a tree of any depth. Those with a label in `select` are marked."""
    nodes, first, pending = [], tree.start, [(tree, 0)]
    while pending:
        node, depth = pending.pop()
        nodes.append(
            Node(
                depth,
                shown(node.label),
                None if node.word is None else shown(node.word),
                node.start - first,
                node.end - first,
                "" if node.confidence is None else f"{node.confidence:.3f}",
                node.label in select,
            )
        )
        pending.extend((child, depth + 1) for child in reversed(node.children))
    return nodes


def closings(nodes: list[Node]) -> list[int]:
    """For each node, how many nodes end with it, itself included."""
    following = [node.depth for node in nodes[1:]] + [nodes[0].depth]
    return [node.depth - depth + 1 for node, depth in zip(nodes, following, strict=True)]


def labelled_brackets(nodes: list[Node]) -> str:
    """The nodes as `[NP [DT a] [NN bee]]`, for a tree that is too large to be drawn."""
    return " ".join(
        f"[{node.label}{'' if node.word is None else ' ' + node.word}{']' * closed}"
        for node, closed in zip(nodes, closings(nodes), strict=True)
    )
