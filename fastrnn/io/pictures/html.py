"""Trees as HTML: nested `details` elements, with no script, picture or outside request.

A tree is drawn from the top down, in type that shrinks until it fits the window. One that would
need type too small to read in a laptop's window is turned on its side.
"""

from collections.abc import Collection
from html import escape

from fastrnn.forest._columns import Columns
from fastrnn.io.pictures.figure import Node, closings, labelled_brackets, preorder, shown, width_of

HEAD = """\
<!DOCTYPE html>
<html>
<head>
<meta charset="utf-8">
<meta http-equiv="Content-Security-Policy" content="default-src 'none'; style-src 'unsafe-inline'">
<meta name="viewport" content="width=device-width, initial-scale=1">
<title>Parse trees</title>
<style>
:root { color-scheme: light dark; --line: 1px solid #8a8f98; }
body { margin: 12px 16px; font: 15px/1.25 Arial, Helvetica, sans-serif; }
figure { margin: 0 0 1em; padding-bottom: .6em; border-bottom: 1px solid #8884; }
figcaption { margin-bottom: .4em; overflow-wrap: anywhere; }
small, summary::after { color: light-dark(#5b616b, #a5abb5); }
/* --wide and --high are the tree's size in ems. */
.tree { display: flex; overflow-x: auto; line-height: 1.15; white-space: pre;
  font-size: clamp(10px, min((100vw - 50px) / var(--wide), (100vh - 90px) / var(--high)), 16px); }
.tree details > div { display: flex; }
.tree details, .word { position: relative; flex: none; }
.tree b { font-size: .9em; color: light-dark(#1c5fb0, #8ab8f5); }
.tree .word b { font-weight: normal; color: light-dark(#2b7040, #86cf9c); }
.tree .selected > b, .tree .selected > summary b { color: #000; background: #ffe27a; }
summary { display: block; cursor: pointer; }
summary:hover b { text-decoration: underline; }
.tree details:not([open]) > summary::after { content: attr(data-words); font-style: italic; }
/* A node draws its stem, and its share of the line that joins it to its sisters. */
details > div > ::before, details > div > ::after { content: ""; position: absolute; }

.down { text-align: center; }
.down details > div > * { flex-grow: 1; padding-top: .4em; }
.down summary, .down .word { padding-inline: .15em; }
.down summary > *, .down .word > * { display: block; width: fit-content; margin: auto; }
.down summary::after { content: ""; display: block; }
.down [open] > summary::after { width: 0; height: .3em; margin: auto; border-left: var(--line); }
.down :not([open]) > summary::after { border: var(--line); border-radius: .4em; padding: 0 .3em; }
.down div > ::before { top: 0; left: calc(50% - .5px); height: .4em; border-left: var(--line); }
.down div > ::after { inset: 0 0 auto; border-top: var(--line); }
.down div > :first-child::after { left: 50%; }
.down div > :last-child::after { right: 50%; }

.side details { display: grid; grid-template-columns: max-content max-content; }
.side details > div { flex-direction: column; }
.side summary { float: left; }
.side details > div > * { padding-left: 1em; }
.side summary > *, .side .word > * { margin-inline: .2em; }
.side div > ::before { inset: .55em auto auto 0; width: 1em; border-top: var(--line); }
.side div > ::after { inset: 0 auto 0 0; border-left: var(--line); }
.side div > :first-child::after { top: .55em; }
.side div > :last-child::after { bottom: calc(100% - .55em); }
</style>
</head>
<body>
"""
TAIL = "</body>\n</html>\n"

# Sizes in ems, as the style sheet has them.
_LINE, _STEMS, _PADDING, _LABEL_SIZE = 1.15, 0.75, 0.3, 0.9
# At the smallest type, a window of 1280 by 650 pixels holds this much of a tree.
_WIDEST, _HIGHEST = 123, 56
# Browsers stop nesting elements at a few hundred levels.
_DEEPEST = 100
_LONGEST_FOLDED = 24  # characters of a folded phrase


def draw(tree: Columns, select: Collection[str] = (), note: str = "") -> str:
    """A `figure` of one sentence and its tree, under a note. Labels in `select` are marked."""
    nodes = preorder(tree, select)
    note = f"<small>{escape(note)}</small>\n" if note else ""
    text = tree.text[tree.item("offsets", 0) : tree.item("offsets", 2 * tree.tokens - 1)]
    caption = f'<figcaption dir="auto">{escape(shown(text))}</figcaption>'
    if max(node.depth for node in nodes) > _DEEPEST:
        drawing = f"<p>{escape(labelled_brackets(nodes))}</p>"
    else:
        layout, wide, high = _layout(nodes)
        size = f"--wide:{wide:.1f};--high:{high:.1f}"
        drawing = f'<div class="tree {layout}" style="{size}">\n{_elements(nodes)}</div>'
    return f"<figure>\n{note}{caption}\n{drawing}\n</figure>\n"


def _layout(nodes: list[Node]) -> tuple[str, float, float]:
    """The class that lays a tree out, and about how wide and high that makes it."""
    below = [0.0] * (max(node.depth for node in nodes) + 2)  # the width waiting at each depth
    for node in reversed(nodes):
        label = max(width_of(node.label), width_of(node.confidence)) * _LABEL_SIZE
        own = max(label, width_of(node.word or "")) + _PADDING
        below[node.depth] += max(own, below[node.depth + 1])
        below[node.depth + 1] = 0.0
    row = _LINE * (2 if nodes[0].confidence else 1) + _STEMS
    high, high_on_side = (len(below) - 1) * row + _LINE, max(nodes[0].end, 1) * _LINE
    if below[0] <= _WIDEST and high <= max(_HIGHEST, high_on_side):
        return "down", below[0], high
    return "side", len(below) * (7 if nodes[0].confidence else 4) + 10, high_on_side


def _elements(nodes: list[Node]) -> str:
    words = [node.word for node in nodes if node.word is not None]
    lines = []
    for node, closed in zip(nodes, closings(nodes), strict=True):
        label, selected = f"<b>{escape(node.label)}</b>", " selected" * node.selected
        if node.word is None:
            label += f"<small>{node.confidence}</small>" * bool(node.confidence)
            summary = f'<summary data-words="{escape(_folded_text(words, node))}">{label}</summary>'
            line = f'<details open class="phrase{selected}">{summary}<div>'
        else:
            line = f'<div class="word{selected}">{label}<bdi>{escape(node.word)}</bdi></div>'
            closed -= 1
        lines.append(line + "</div></details>" * closed + "\n")
    return "".join(lines)


def _folded_text(words: list[str], phrase: Node) -> str:
    """What a folded phrase shows of its words: all of a few, or else the first and the last."""
    text = " ".join(words[phrase.start : min(phrase.end, phrase.start + _LONGEST_FOLDED)])
    if len(text) <= _LONGEST_FOLDED:
        return text
    half = _LONGEST_FOLDED // 2
    return f"{words[phrase.start][:half]} … {words[phrase.end - 1][-half:]}"
