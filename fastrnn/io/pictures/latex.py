"""Trees as LaTeX, for the forest package. The text needs no other package or font encoding."""

import re
import textwrap
import unicodedata
from collections.abc import Collection
from itertools import groupby

from fastrnn.forest._columns import Columns
from fastrnn.io.pictures.figure import Node, closings, labelled_brackets, preorder, width_of

HEAD = r"""\documentclass[multi=forest,border=8pt]{standalone}
\usepackage[linguistics]{forest}
\begin{document}
"""
TAIL = "\\end{document}\n"

# TeX has no length over 16,383 points, and forest takes minutes over a very deep tree.
_WIDEST_EMS, _DEEPEST = 1200, 40
_TEXT_COLUMNS, _TEXT_LINES = 80, 60

_GREEK = zip(
    "αβγδεζηθικλμνξπρστυφχψωΓΔΘΛΞΠΣΦΨΩ≤≥≠≈∼−′∞",
    """alpha beta gamma delta varepsilon zeta eta theta iota kappa lambda mu nu xi pi rho sigma tau
    upsilon phi chi psi omega Gamma Delta Theta Lambda Xi Pi Sigma Phi Psi Omega leq geq neq approx
    sim mathord- prime infty""".split(),  # noqa: SIM905
    strict=True,
)
_COMMANDS = {
    **{character: "\\" + character for character in "#$%&_{}"},
    **{character: rf"\ensuremath{{\{name}}}" for character, name in _GREEK},
    "\\": r"\textbackslash{}",
    "^": r"\textasciicircum{}",
    "~": r"\textasciitilde{}",
    "<": r"\textless{}",
    ">": r"\textgreater{}",
    "|": r"\textbar{}",
    '"': r"\texttt{\char34}",
}
# What pdfLaTeX can print as it is: these signs, and Latin letters with one of these accents.
_SIGNS = frozenset("\xa0ßæÆøØœŒłŁı¡¿£§©®°±µ¶·×÷€¥¢¼½¾¹²³‘’“”–—…•†‡™‰←→")
_ACCENTED = re.compile("[A-Za-z][\u0300-\u0304\u0306-\u0308\u030a-\u030c\u0327]")
# Between two characters that TeX's fonts would join into another: a dash, or an inverted mark.
_LIGATURE = re.compile(r"(?<=[-–])(?=[-–])|(?<=[!?])(?=[`‘])")


def _is_printable(character: str) -> bool:
    if character.isascii() or character in _SIGNS or character in _COMMANDS:
        return True
    return character < "\u0180" and bool(
        _ACCENTED.fullmatch(unicodedata.normalize("NFD", character))
    )


def escape(text: str) -> str:
    """Text that TeX prints and never runs.

    pdfLaTeX stops at a character that its fonts lack, so it gets the code point of each such one.
    XeLaTeX and LuaLaTeX get the character.
    """
    parts = []
    for printable, group in groupby(unicodedata.normalize("NFC", text), _is_printable):
        run = "".join(group)
        if printable:
            parts.append(_LIGATURE.sub("{}", "".join(_COMMANDS.get(x, x) for x in run)))
        else:
            points = " ".join(f"U+{ord(character):04X}" for character in run)
            parts.append(rf"\ifdefined\Umathchar{{}}{run}\else\texttt{{({points})}}\fi{{}}")
    return "".join(parts)


def draw(tree: Columns, select: Collection[str] = (), note: str = "") -> str:
    """A `forest` environment. A tree that is too large for TeX is set as labelled brackets."""
    nodes = preorder(tree, select)
    if max(node.depth for node in nodes) > _DEEPEST or _width(nodes) > _WIDEST_EMS:
        return _as_text(f"{note} {labelled_brackets(nodes)}")
    lines = []
    for node, closed in zip(nodes, closings(nodes), strict=True):
        line = "  " * node.depth + "[{" + escape(node.label)
        line += rf"\textsubscript{{{node.confidence}}}}}" if node.confidence else "}"
        line += ", draw" * node.selected
        if note and not node.depth:
            line += rf", label={{[font=\footnotesize]above:{{{escape(note)}}}}}"
        if node.word is not None:
            line += f" [{{{escape(node.word)}}}]"
        lines.append(line + "]" * closed)
    return _environment("\n".join(lines))


def _width(nodes: list[Node]) -> float:
    """More than the drawing's width in ems: that of all its text side by side."""
    text = "".join(max(node.label + node.confidence, node.word or "", key=len) for node in nodes)
    return width_of(text) + len(nodes) + 4 * sum(not _is_printable(x) for x in text)


def _as_text(text: str) -> str:
    lines = textwrap.wrap(text.strip(), _TEXT_COLUMNS)
    pages = (lines[first : first + _TEXT_LINES] for first in range(0, len(lines), _TEXT_LINES))
    rows = ("\\\\\n".join(f"{{{escape(line)}}}" for line in page) for page in pages)
    return "".join(_environment(f"[{{{page}}}, align=left]") for page in rows)


def _environment(content: str) -> str:
    return f"\\begin{{forest}}\n{content}\n\\end{{forest}}\n"
