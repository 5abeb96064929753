"""Trees as HTML: nested `details` elements, with no script, picture or outside request.

A tree is drawn from the top down, with its words on one line. Its type shrinks to fit the window,
and a tree that is still too wide scrolls.
"""

from collections.abc import Collection
from html import escape

from fastrnn.forest._columns import Columns
from fastrnn.io.pictures.figure import Node, closings, labelled_brackets, preorder, shown, width_of
from fastrnn.io.pictures.glossary import explain, is_penn_treebank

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
/* --wide and --high are the tree's size in ems, and --row is the height of one level. */
.tree { display: flex; overflow-x: auto; line-height: 1.15em; white-space: pre; text-align: center;
  font-size: clamp(10px, min((100vw - 50px) / var(--wide), (100vh - 90px) / var(--high)), 16px); }
.tree details > div { display: flex; }
.tree details, .word { position: relative; flex: none; }
.tree b { font-size: .9em; color: light-dark(#1c5fb0, #8ab8f5); }
.tree .word b { font-weight: normal; color: light-dark(#2b7040, #86cf9c); }
.tree .selected > b, .tree .selected > summary b { color: #000; background: #ffe27a; }
.word b[title] { cursor: help; }
summary { display: block; cursor: pointer; }
summary:hover b { text-decoration: underline; }
summary, .word { padding-inline: .15em; }
summary > *, .word > * { display: block; width: fit-content; margin: auto; }

/* A node draws its stem, and its share of the line that joins it to its sisters. A word's stem is
   longer by --drop levels, which puts all the words on one line. */
.tree details > div > * { flex-grow: 1; --stem: .4em; padding-top: var(--stem); }
.tree details > div > .word { --stem: calc(.4em + var(--drop) * var(--row)); }
details > div > ::before, details > div > ::after { content: ""; position: absolute; top: 0; }
details > div > ::before { left: calc(50% - .5px); height: var(--stem); border-left: var(--line); }
details > div > ::after { left: 0; right: 0; border-top: var(--line); }
details > div > :first-child::after { left: 50%; }
details > div > :last-child::after { right: 50%; }
summary::before { content: ""; position: absolute; left: calc(50% - .5px); height: .3em;
  margin-top: calc(var(--row) - .7em); border-left: var(--line); }
[open] > summary { height: calc(var(--row) - .4em); }

/* A folded phrase shows its words on that same line. */
:not([open]) > summary::before { height: calc((var(--drop) - 1) * var(--row) + 1.85em); }
:not([open]) > summary::after { content: attr(data-words); display: block; font-style: italic;
  margin-top: calc((var(--drop) - 1) * var(--row) + 1.85em); padding-inline: .3em;
  border-radius: .4em; background: #8883; }
</style>
</head>
<body>
"""
TAIL = "</body>\n</html>\n"

# Sizes in ems, as the style sheet has them.
_LINE, _STEMS, _PADDING, _LABEL_SIZE = 1.15, 0.7, 0.3, 0.9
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
        explained = tree.language == "english" and is_penn_treebank(tree.tags(0, tree.tokens))
        drawing = f'<div class="tree" style="{_size(nodes)}">\n{_elements(nodes, explained)}</div>'
    return f"<figure>\n{note}{caption}\n{drawing}\n</figure>\n"


def _size(nodes: list[Node]) -> str:
    """The style sheet's variables for about how wide and high a tree is."""
    below = [0.0] * (max(node.depth for node in nodes) + 2)  # the width waiting at each depth
    for node in reversed(nodes):
        label = max(width_of(node.label), width_of(node.confidence)) * _LABEL_SIZE
        own = max(label, width_of(node.word or "")) + _PADDING
        below[node.depth] += max(own, below[node.depth + 1])
        below[node.depth + 1] = 0.0
    row = _LINE * (2 if nodes[0].confidence else 1) + _STEMS
    high = (len(below) - 1) * row + _LINE
    return f"--wide:{below[0]:.1f};--high:{high:.1f};--row:{row:.2f}em"


def _elements(nodes: list[Node], explained: bool) -> str:
    """With `explained`, each label has a title that says what it means."""
    words = [node.word for node in nodes if node.word is not None]
    lines, deepest = [], max(node.depth for node in nodes)
    for node, closed in zip(nodes, closings(nodes), strict=True):
        meaning = explain(node.label) if explained else ""
        title = f' title="{escape(meaning)}"' if meaning else ""
        label = f"<b{title}>{escape(node.label)}</b>"
        kind = ("phrase" if node.word is None else "word") + " selected" * node.selected
        attributes = f'class="{kind}" style="--drop:{deepest - node.depth}"'
        if node.word is None:
            label += f"<small>{node.confidence}</small>" * bool(node.confidence)
            summary = f'<summary data-words="{escape(_folded_text(words, node))}">{label}</summary>'
            line = f"<details open {attributes}>{summary}<div>"
        else:
            line = f"<div {attributes}>{label}<bdi>{escape(node.word)}</bdi></div>"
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
