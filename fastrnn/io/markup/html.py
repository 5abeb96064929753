"""The text of HTML.

turbohtml builds the tree that a browser would, but gives offsets only in its stream of tags and
text. So each run of text is replaced by its number, and the tree of that outline shows which
elements enclose each run.
"""

import re
from collections.abc import Callable
from html import unescape
from io import StringIO
from typing import NamedTuple

import turbohtml

from fastrnn.io.markup.plain import BLOCK_END, LINE_END, SPACE, PlainText

# Elements that a sentence neither runs into nor out of.
_BLOCK_NAMES = """
    address article aside blockquote button caption center dd details dialog div dl dt fieldset
    figcaption figure footer form h1 h2 h3 h4 h5 h6 header hgroup hr legend li main menu nav ol
    option p pre section summary table title ul
"""
_BLOCKS = frozenset(_BLOCK_NAMES.split())
_CODE = frozenset(["code", "kbd", "math", "samp", "tt"])
_GAPS = {"br": LINE_END, "img": SPACE, "td": BLOCK_END, "th": BLOCK_END}
# Elements that hold no tags, and whose text is not prose.
_RAW = frozenset(["iframe", "noembed", "noframes", "noscript", "script", "style", "xmp"])
_LEFT_OUT = _RAW | {"annotation", "audio", "canvas", "pre", "rp", "rt", "svg", "template", "video"}
# Without its end tag, each of these would take in the rest of the outline. Under another name, it
# ends with its parent.
_RENAMED = {tag: f"x-{tag}" for tag in [*_RAW, "code", "plaintext", "textarea", "title", "tt"]}
# Tags that stand for nothing. XHTML's <script/> would otherwise take in the rest of the page.
_EMPTY_TAG = re.compile(r"(?i)</>|<(?:iframe|noscript|script|style|textarea|title)\b[^<>]*/>")
# White space, a character reference, or words with single spaces between them.
_RUN = re.compile(
    r"""(?x) (?P<space> [ \t\n\r\f]+ )
    | (?P<reference> &\#[0-9]{1,32};? | &\#[xX][0-9a-fA-F]{1,32};? | &\w{1,32};? )
    | & | [^ \t\n\r\f&]+ (?: \ [^ \t\n\r\f&]+ )*"""
)


def read_html(document: str) -> PlainText:
    """The text that a browser shows, less blocks of code."""
    page = Page()
    page.add_html(document)
    return page.plain_text()


class _Context(NamedTuple):
    """What the enclosing elements make of a run of text."""

    block: int = 0  # Runs with the same number are in the same block.
    code: int = 0  # The number of the enclosing code element, or 0.
    raised: bool = False


class Page:
    """Runs of text among HTML tags, in the order of the document."""

    def __init__(self) -> None:
        self._runs: list[tuple[str, int, int, bool]] = []
        self._outline = StringIO()

    def add(self, text: str, start: int = 0, end: int = 0, code: bool = False) -> None:
        """Add the text for `start:end` of the document, or white space, which needs no range."""
        self._outline.write(f"{len(self._runs)} ")
        self._runs.append((text, start, end, code))

    def add_html(self, html: str, locate: Callable[[int], int] = int) -> None:
        """Add tags and text. `locate` gives the offset in the document of a position in `html`."""
        # The tokenizer decodes text, and places it by line and column. With no references, line
        # ends or empty tags, its column and the text's length give the exact range.
        masked = html.replace("&", "+").replace("\n", " ").replace("\r", " ")
        masked = _EMPTY_TAG.sub(lambda tag: "<!".ljust(len(tag[0]) - 1) + ">", masked)
        opened = ""  # The previous token's name, if it was a start tag.
        for token in turbohtml.tokenize(masked):
            tag, is_start = token.tag or "", token.type == turbohtml.TokenType.START_TAG
            if is_start:
                self._outline.write(f"<{_RENAMED.get(tag, tag)}>")
                if tag in _GAPS:
                    self.add(_GAPS[tag])
            if opened in _RAW or token.self_closing or token.type == turbohtml.TokenType.END_TAG:
                self._outline.write(f"</{_RENAMED.get(tag or opened, tag)}>")
            elif token.type == turbohtml.TokenType.TEXT:
                for run in _RUN.finditer(html, token.col, token.col + len(token.data or "")):
                    self._add_run(run, locate(run.start()))
            opened = tag if is_start else ""

    def _add_run(self, run: re.Match[str], start: int) -> None:
        text, end = unescape(run[0]), start + len(run[0])
        if not text.strip(" \t\n\r\f"):
            self.add(SPACE if text else "")
        elif run["reference"] and len(text) > 1 and run[0].endswith(rest := text[1:]):
            # Without its semicolon, a reference may run into the rest of a word: "&eacutetude".
            self.add(text[0], start, end - len(rest))
            self.add(rest, end - len(rest), end)
        else:
            self.add(text, start, end)

    def plain_text(self) -> PlainText:
        """The runs that a reader sees."""
        plain, block = PlainText(), 0
        for (text, start, end, code), context in zip(self._runs, self._contexts(), strict=True):
            if context is None:
                continue
            if context.block != block:
                plain.separate(BLOCK_END)
                block = context.block
            if start == end:
                plain.separate(text)
            else:
                plain.add(text, start, end, code=context.code or -code, raised=context.raised)
        return plain

    def _contexts(self) -> list[_Context | None]:
        """The context of each run, or None where it is left out."""
        contexts: list[_Context | None] = [None] * len(self._runs)
        root = turbohtml.parse_fragment(self._outline.getvalue(), positions=False)
        stack, block, count = [(iter(root.children), _Context(), False)], 0, 0
        while stack:
            children, context, is_block = stack[-1]
            node = next(children, None)
            if node is None:
                stack.pop()
                block += is_block
            elif isinstance(node, turbohtml.Element):
                tag, count = node.tag.removeprefix("x-"), count + 1
                if is_block := tag in _BLOCKS:
                    block, context = block + 1, _Context()
                code = context.code or count * (tag in _CODE)
                context = _Context(block, code, context.raised or tag == "sup")
                if tag not in _LEFT_OUT:
                    stack.append((iter(node.children), context, is_block))
            else:
                context = context._replace(block=block)
                for number in node.text.split():
                    contexts[int(number)] = context
        return contexts
