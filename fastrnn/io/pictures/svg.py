"""Trees as SVG: lines and text, with no script, style sheet or outside request."""

from collections.abc import Collection
from html import escape
from typing import NamedTuple

from fastrnn.forest._columns import Columns
from fastrnn.io.pictures.figure import Node, preorder, width_of

# Sizes in pixels.
_FONT, _LABEL_FONT, _NOTE_FONT = 16, 14, 12
_ROW, _GAP, _MARGIN = 40, 12, 12
_PHRASE, _TAG, _LINE, _NOTE, _SELECTED = "#1c5fb0", "#2b7040", "#8a8f98", "#5b616b", "#ffe27a"


class Picture(NamedTuple):
    """SVG elements that lie between the origin and (width, height)."""

    elements: str
    width: int
    height: int


def draw(tree: Columns, select: Collection[str] = (), note: str = "") -> Picture:
    """A tree from the top down, with its words in a row at the bottom."""
    nodes = preorder(tree, select)
    edges = _column_edges(nodes)
    # Rows count up from the tags'. A phrase stands just above its highest child.
    places = [(0.0, 0)] * len(nodes)
    branches = []
    waiting: list[int] = []  # nodes whose parent is still to come, the leftmost last
    for index, node in reversed(list(enumerate(nodes))):
        children = []
        while waiting and nodes[waiting[-1]].depth > node.depth:
            children.append(waiting.pop())
        waiting.append(index)
        left, right = edges[node.start], edges[max(node.end, node.start + 1)]
        if children:
            middle, half = (places[children[0]][0] + places[children[-1]][0]) / 2, _width(node) / 2
            row = 1 + max(places[child][1] for child in children)
            places[index] = min(max(middle, left + half), right - half), row
        else:
            places[index] = (left + right) / 2, 0
        branches += [(index, child) for child in children]

    bottom = _MARGIN + _LABEL_FONT + 2 * _NOTE_FONT * bool(note) + places[0][1] * _ROW
    points = [(round(x), bottom - row * _ROW) for x, row in places]
    lines = []
    for parent, child in branches:
        (x, y), (child_x, child_y) = points[parent], points[child]
        # A branch slants down one row and then drops, so that it crosses no other.
        lines.append(f"M{x} {y + 5}L{child_x} {y + _ROW - _FONT}V{child_y - _FONT + 2}")
    texts = [_text(note, _MARGIN, _MARGIN + _NOTE_FONT, _NOTE_FONT, _NOTE, "start")] * bool(note)
    for node, (x, y) in zip(nodes, points, strict=True):
        if node.selected:
            box = f'x="{x - _width(node) / 2 + 2:.0f}" y="{y - _LABEL_FONT}"'
            size = f'width="{_width(node) - 4:.0f}" height="{_LABEL_FONT + 4}"'
            texts.append(f'<rect {box} {size} rx="4" fill="{_SELECTED}"/>\n')
        texts.append(_text(_label(node), x, y, _LABEL_FONT, _PHRASE if node.word is None else _TAG))
        if node.word is not None:
            lines.append(f"M{x} {y + 5}v8")
            texts.append(_text(node.word, x, y + 13 + _FONT, _FONT, "#000"))
    path = f'<path d="{"".join(lines)}" fill="none" stroke="{_LINE}"/>\n'
    width = max(edges[-1], _MARGIN + width_of(note) * _NOTE_FONT) + _MARGIN
    return Picture(path + "".join(texts), round(width), bottom + 18 + _FONT + _MARGIN)


def document(pictures: list[Picture]) -> str:
    """One image, with the pictures one below another."""
    groups, height = [], 0
    for picture in pictures:
        groups.append(f'<g transform="translate(0 {height})">\n{picture.elements}</g>\n')
        height += picture.height
    width, height = max((each.width for each in pictures), default=1), max(height, 1)
    return (
        f'<svg xmlns="http://www.w3.org/2000/svg" width="{width}" height="{height}" '
        f'viewBox="0 0 {width} {height}" font-family="Arial, Helvetica, sans-serif">\n'
        f'<rect width="{width}" height="{height}" fill="#fff"/>\n{"".join(groups)}</svg>\n'
    )


def _label(node: Node) -> str:
    return f"{node.label} {node.confidence}" if node.confidence else node.label


def _width(node: Node) -> float:
    return max(width_of(_label(node)) * _LABEL_FONT, width_of(node.word or "") * _FONT) + _GAP


def _column_edges(nodes: list[Node]) -> list[float]:
    """Where each word's column starts, and the last ends. Every label fits over its words."""
    ending: list[list[Node]] = [[] for _ in range(max(nodes[0].end, 1))]
    for node in nodes:
        ending[node.end - 1].append(node)
    edges = [float(_MARGIN)]
    for column in ending:
        edges.append(max(edges[node.start] + _width(node) for node in column))
    return edges


def _text(text: str, x: int, y: int, size: int, colour: str, anchor: str = "middle") -> str:
    style = f'font-size="{size}" fill="{colour}" text-anchor="{anchor}"'
    return f'<text x="{x}" y="{y}" {style}>{escape(text, quote=False)}</text>\n'
