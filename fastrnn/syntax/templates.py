"""The structure of a tree without its words: its productions, and its top levels."""

from fastrnn.forest._columns import Columns
from fastrnn.forest.brackets import escape_label

Production = tuple[str, tuple[str, ...]]


def productions_of(tree: Columns) -> list[Production]:
    """The label of each phrase, in preorder, with the labels and tags of its children."""
    return [
        (tree.label(phrase), tuple(map(tree.label, tree.children(phrase))))
        for phrase in range(tree.phrases)
    ]


def template_of(tree: Columns, levels: int | None) -> str:
    """The brackets of the root and of so many levels below it, or of all of them."""
    parts = []
    # Each entry is a node to open with its depth, or None for a bracket to close.
    pending: list[tuple[int | None, int]] = [(0 if tree.phrases else ~0, 0)]
    while pending:
        node, depth = pending.pop()
        if node is None:
            parts.append(")")
            continue
        parts.append(f" ({escape_label(tree.label(node))}")
        pending.append((None, depth))
        if depth != levels:
            pending += [(child, depth + 1) for child in reversed(tree.children(node))]
    return "".join(parts)[1:]
