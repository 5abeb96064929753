"""Drawings of trees for a terminal."""

import re
from itertools import accumulate

from rich.cells import cell_len

from fastrnn.forest._columns import Columns

# A wider drawing would wrap in most terminals, and so is turned on its side.
_MAX_COLUMNS = 100
_GAP = 2
_CONTROL = re.compile(r"[\x00-\x1f\x7f-\x9f]")


def draw(tree: Columns, *, confidences: bool = False) -> str:
    """The tree from the top down with its words on the last line, or an outline if too wide."""
    words = [_visible(word) for word in tree.words(0, tree.tokens)]
    names = {node: _visible(tree.label(node)) for node in range(-tree.tokens, tree.phrases)}
    if confidences:
        for phrase, confidence in enumerate(tree.items("confidences") or ()):
            names[phrase] += f"={confidence:.3f}"
    if not words:
        return names[0]
    widths = [max(cell_len(word), cell_len(names[~at])) + _GAP for at, word in enumerate(words)]
    if sum(widths) <= _MAX_COLUMNS + _GAP:
        for phrase in reversed(range(tree.phrases)):
            available = sum(widths[tree.start(phrase) : tree.end(phrase)]) - _GAP
            widths[tree.end(phrase) - 1] += max(0, cell_len(names[phrase]) - available)
    if sum(widths) > _MAX_COLUMNS + _GAP:
        return _outline(tree, words, names)
    return _top_down(tree, words, names, [0, *accumulate(widths)])


def _visible(text: str) -> str:
    """Text that cannot move the cursor or send the terminal a command."""
    return _CONTROL.sub("\ufffd", re.sub(r"\s", "_", text)) or "_"


def _top_down(tree: Columns, words: list[str], names: dict[int, str], edges: list[int]) -> str:
    """`edges` holds the first column of each word, and the column after the last."""
    # Each row is a list of (column, text). Rows count up from the words.
    rows: list[list[tuple[int, str]]] = [[], [], []]
    # The row of each node's name, and the column where lines meet it.
    anchors: dict[int, tuple[int, int]] = {}

    def write(text: str, row: int, middle: int, start: int, end: int) -> None:
        width = cell_len(text)
        column = min(middle - (width - 1) // 2, edges[end] - _GAP - width)
        rows[row].append((max(column, edges[start]), text))

    for position, word in enumerate(words):
        middle = (edges[position] + edges[position + 1] - _GAP - 1) // 2
        for row, text in enumerate((word, "│", names[~position])):
            write(text, row, middle, position, position + 1)
        anchors[~position] = 2, middle
    for phrase in reversed(range(tree.phrases)):
        children = [anchors[child] for child in tree.children(phrase)]
        fork = max(row for row, _ in children) + 1
        rows.extend([] for _ in range(len(rows), fork + 2))
        for below, column in children:
            for row in range(below + 1, fork):
                rows[row].append((column, "│"))
        columns = [column for _, column in children]
        middle = (columns[0] + columns[-1]) // 2
        rows[fork].append((columns[0], _fork(columns, middle)))
        write(names[phrase], fork + 1, middle, tree.start(phrase), tree.end(phrase))
        anchors[phrase] = fork + 1, middle
    return "\n".join(_line(row) for row in reversed(rows))


def _fork(columns: list[int], middle: int) -> str:
    if len(columns) == 1:
        return "│"
    signs = dict.fromkeys(columns, "┬") | {columns[0]: "┌", columns[-1]: "┐"}
    signs[middle] = "┼" if middle in signs else "┴"
    return "".join(signs.get(column, "─") for column in range(columns[0], columns[-1] + 1))


def _line(pieces: list[tuple[int, str]]) -> str:
    line, used = "", 0
    for column, text in sorted(pieces):
        line += " " * (column - used) + text
        used = column + cell_len(text)
    return line


def _outline(tree: Columns, words: list[str], names: dict[int, str]) -> str:
    lines = []
    # A node, what precedes its name, and what precedes the lines below it.
    pending = [(0 if tree.phrases else ~0, "", "")]
    while pending:
        node, branch, margin = pending.pop()
        if node < 0:
            lines.append(f"{branch}{names[node]}  {words[~node]}")
            continue
        lines.append(branch + names[node])
        *others, last = tree.children(node)
        pending.append((last, margin + "└─", margin + "  "))
        pending.extend((child, margin + "├─", margin + "│ ") for child in reversed(others))
    return "\n".join(lines)
