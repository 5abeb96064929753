"""The text of HTML.

turbohtml builds the tree that a browser would, but gives offsets only in its stream of tags and
text. So the text between each two tags is replaced by a number, and the tree of that outline shows
which elements enclose it.
"""

import re
from collections import defaultdict
from collections.abc import Callable
from html import unescape
from typing import NamedTuple

import turbohtml

from fastrnn.errors import InputError
from fastrnn.io.markup.plain import BLOCK_END, LINE_END, SPACE, PlainText
from fastrnn.io.markup.roles import RAW, Role, Styles, styles_of

MAX_PARTS = 2_000_000  # tags and runs of text
_MAX_DEPTH = 500  # Like a browser, turbohtml stops nesting elements soon after this depth.
# Elements that a sentence neither runs into nor out of.
_BLOCK_NAMES = """
    address article aside blockquote button caption center dd details dialog div dl dt fieldset
    figcaption figure footer form h1 h2 h3 h4 h5 h6 header hgroup hr legend li main menu nav ol
    option p pre section summary table title ul
"""
_BLOCKS = frozenset(_BLOCK_NAMES.split())
_GAPS = {"br": LINE_END, "img": SPACE, "td": BLOCK_END, "th": BLOCK_END}
# If its end tag is missing, a browser opens one of these again in every later block.
_FORMATTING_NAMES = "a b big em font i nobr s small strike strong u"
_FORMATTING = frozenset(_FORMATTING_NAMES.split())
# Without its end tag, each of these would take in the rest of the outline. Under another name, it
# ends with its parent.
_RENAMED = {tag: f"x-{tag}" for tag in [*RAW, "code", "plaintext", "textarea", "title", "tt"]}
# Tags that stand for nothing. XHTML's <script/> would otherwise take in the rest of the page.
_EMPTY_TAG = re.compile(r"(?i)</>|<(?:iframe|noscript|script|style|textarea|title)\b[^<>]*/>")
# White space, a character reference, a formula in TeX, or words with single spaces between them.
_RUN = re.compile(
    r"""(?sx) [ \t\n\r\f]+
    | (?P<reference> &\#[0-9]{1,32};? | &\#[xX][0-9a-fA-F]{1,32};? | &\w{1,32};? )
    | (?P<formula> \\\( (?: (?!\\\(). ){1,1000}? \\\) | \\\[ (?: (?!\\\[). ){1,1000}? \\\] )
    | [&\\] | [^ \t\n\r\f&\\]++ (?: \ [^ \t\n\r\f&\\]++ )*+"""
)


def read_html(document: str) -> PlainText:
    """The text that a browser shows, less blocks of code and what is struck out."""
    page = Page(styles_of(document))
    page.add_html(document)
    return page.plain_text()


_Run = tuple[str, int, int, bool]  # the arguments of `Page.add`


class _Context(NamedTuple):
    """What the enclosing elements make of a run of text."""

    block: int = 0  # Runs with the same number are in the same block.
    code: int = 0  # The number of the enclosing code element or formula, or 0.
    raised: bool = False
    in_formula: bool = False


class Page:
    """Runs of text among HTML tags, in the order of the document."""

    def __init__(self, styles: Styles) -> None:
        self._styles = styles
        self._stretches: list[list[_Run]] = []  # the runs between each two tags
        self._is_after_tag, self._part_count = True, 0
        self._outline: list[str] = []
        # For each open formatting element, its place in the outline if it hides its text.
        self._formatting: defaultdict[str, list[int | None]] = defaultdict(list)

    def add(self, text: str, start: int = 0, end: int = 0, code: bool = False) -> None:
        """Add the text for `start:end` of the document, or white space, which needs no range."""
        if self._is_after_tag:
            self._outline.append(f"{len(self._stretches)} ")
            self._stretches.append([])
        self._stretches[-1].append((text, start, end, code))
        self._count(is_tag=False)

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
                self._start(tag, self._styles.role(tag, dict(token.attrs or ())))
            if opened in RAW or token.self_closing or token.type == turbohtml.TokenType.END_TAG:
                self._end(tag or opened)
            elif token.type == turbohtml.TokenType.TEXT:
                for run in _RUN.finditer(html, token.col, token.col + len(token.data or "")):
                    self._add_run(run, locate(run.start()), locate(run.end() - 1) + 1)
            opened = tag if is_start else ""

    def _count(self, is_tag: bool) -> None:
        self._is_after_tag, self._part_count = is_tag, self._part_count + 1
        if self._part_count > MAX_PARTS:
            raise InputError(f"the page has over {MAX_PARTS:,} tags and runs of text; divide it")

    def _write(self, tag: str) -> None:
        self._outline.append(tag)
        self._count(is_tag=True)

    def _start(self, tag: str, role: Role) -> None:
        if tag not in _FORMATTING:
            self._write(f"<{_RENAMED.get(tag, tag)} role={role}>")
        elif role in (Role.HIDDEN, Role.LEFT_OUT):
            # Unless its end tag comes, this ends with its parent, and the rest of the page is read.
            self._formatting[tag].append(len(self._outline))
            self._write(f"<x-s role={Role.LEFT_OUT}>")
        else:
            self._formatting[tag].append(None)
            self._write("")
        if tag in _GAPS:
            self.add(_GAPS[tag])

    def _end(self, tag: str) -> None:
        if tag not in _FORMATTING:
            self._write(f"</{_RENAMED.get(tag, tag)}>")
        elif self._formatting[tag] and (place := self._formatting[tag].pop()) is not None:
            self._outline[place] = f"<s role={Role.LEFT_OUT}>"
            self._write("</s>")

    def _add_run(self, run: re.Match[str], start: int, end: int) -> None:
        text = unescape(run[0])
        if not text.strip(" \t\n\r\f"):
            self.add(SPACE if text else "")
        elif run["formula"]:
            self.add(" ".join(text.split()), start, end, code=True)
        elif run["reference"] and len(text) > 1 and run[0].endswith(rest := text[1:]):
            # Without its semicolon, a reference may run into the rest of a word: "&eacutetude".
            self.add(text[0], start, end - len(rest))
            self.add(rest, end - len(rest), end)
        else:
            self.add(text, start, end)

    def plain_text(self) -> PlainText:
        """The runs that a reader sees."""
        plain, block = PlainText(), 0
        for runs, context in zip(self._stretches, self._contexts(), strict=True):
            if context is None:
                continue
            if context.block != block:
                plain.separate(BLOCK_END)
                block = context.block
            for text, start, end, code in runs:
                if start == end:
                    plain.separate(text)
                else:
                    plain.add(text, start, end, code=context.code or -code, raised=context.raised)
        return plain

    def _contexts(self) -> list[_Context | None]:
        """The context of each stretch of text, or None where it is left out."""
        contexts: list[_Context | None] = [None] * len(self._stretches)
        root = turbohtml.parse_fragment("".join(self._outline), positions=False)
        stack, block, count = [(iter(root.children), _Context(), False)], 0, 0
        while stack:
            children, context, is_block = stack[-1]
            node = next(children, None)
            if node is None:
                stack.pop()
                block += is_block
            elif isinstance(node, turbohtml.Element):
                tag, role, count = node.tag.removeprefix("x-"), node.attr("role"), count + 1
                # A hidden block takes no room, but a block of code parts the text around it.
                if is_block := tag in _BLOCKS and role != Role.HIDDEN:
                    block, context = block + 1, _Context()
                unseen = Role.DECORATION if context.in_formula else Role.HIDDEN
                if role not in (Role.LEFT_OUT, unseen):
                    context = _Context(
                        code=context.code or count * (role in (Role.CODE, Role.FORMULA)),
                        raised=context.raised or tag == "sup",
                        in_formula=context.in_formula or role == Role.FORMULA,
                    )
                    stack.append((iter(node.children), context, is_block))
                elif len(stack) > _MAX_DEPTH and tag not in RAW:
                    raise InputError(f"the page hides text in an element over {_MAX_DEPTH} deep")
            else:
                context = context._replace(block=block)
                for number in node.text.split():
                    contexts[int(number)] = context
        return contexts
