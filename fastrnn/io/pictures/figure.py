"""What the HTML, SVG and LaTeX drawings share: a tree's nodes as they are shown."""

import re
from collections.abc import Collection
from typing import NamedTuple
from unicodedata import category as unicode_category
from unicodedata import east_asian_width

from fastrnn.forest._columns import Columns
from fastrnn.forest.labels import category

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
    kind = unicode_category(character)
    if kind in ("Mn", "Me", "Cf"):
        return 0.0
    if kind == "So":
        return 1.25
    return 1.0 if east_asian_width(character) in "WF" or kind == "Pd" else 0.7


def preorder(tree: Columns, select: Collection[str] = ()) -> list[Node]:
    """The nodes of a tree of any depth. `select` has labels, tags and categories to mark."""
    nodes: list[Node] = []
    words, confidences = tree.words(0, tree.tokens), tree.items("confidences")
    depths: dict[int, int] = {}
    for node in tree.preorder(0 if tree.phrases else ~0):
        depths[node] = depths[tree.parent(node)] + 1 if nodes else 0
        nodes.append(
            Node(
                depth=depths[node],
                label=shown(tree.label(node)),
                word=shown(words[~node]) if node < 0 else None,
                start=tree.start(node),
                end=tree.end(node),
                confidence=f"{confidences[node]:.3f}" if confidences and node >= 0 else "",
                selected=is_selected(tree, node, select),
            )
        )
    return nodes


def is_selected(tree: Columns, node: int, select: Collection[str]) -> bool:
    """Whether a node has one of these labels or tags. NP selects the phrase NP-SBJ too."""
    return tree.label(node) in select or (node >= 0 and category(tree.label(node)) in select)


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
