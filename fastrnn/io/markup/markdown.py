"""The text of Markdown.

markdown-it gives the lines of each block, but no positions within them. So a block's content is
looked for in its lines, and each inline token in that content, in order.
"""

import re
from array import array
from bisect import bisect_right
from collections import deque
from collections.abc import Callable
from typing import NamedTuple

from markdown_it.token import Token
from markdown_it.utils import EnvType

from fastrnn.errors import InputError
from fastrnn.io.markup.dialects import MAX_NESTING, PARSER
from fastrnn.io.markup.html import Page
from fastrnn.io.markup.plain import BLOCK_END, LINE_END, SPACE, PlainText
from fastrnn.io.markup.roles import Styles

MAX_LINES = 1_000_000
MAX_BLOCKS = 500_000  # paragraphs, headings and cells
MAX_INLINES = 500_000  # marks and runs of text in one block
_CONTAINERS = ("blockquote_open", "call_out_open", "footnote_reference_open", "list_item_open")
_LINE_END = re.compile(r"\r\n?|\n")
# What precedes the text: a byte order mark, and front matter in YAML or TOML.
_PREAMBLE = re.compile(
    r"""(?sx) \ufeff? (?:
      (?: ---[ \t]*[\r\n]+ (?: \#[^\r\n]*[\r\n]+ )* [\w-]+: .*? [\r\n] (?: --- | \.\.\. )
        | \+\+\+[ \t]*[\r\n] .*? [\r\n] \+\+\+ ) [ \t]* (?![^\r\n]) )?"""
)
# White space, or a run that is a plain copy: it has no line end, and no table's escaped bar.
_RUN = re.compile(r"(?P<space>\s+)|\||[^\s|](?:[^\n|]*[^\s|])?")


def read_markdown(document: str) -> PlainText:
    """The text that a rendered page shows, less blocks of code, formulas and front matter."""
    if max(document.count("\n"), document.count("\r")) > MAX_LINES:
        raise InputError(f"the Markdown has over {MAX_LINES:,} lines; divide it")
    preamble = _PREAMBLE.match(document)
    first = preamble.end() if preamble else 0
    source = document.replace("\0", "\ufffd")
    line_starts = array("q", [first, *(end.end() for end in _LINE_END.finditer(source, first))])
    line_starts.append(len(source))
    env: EnvType = {}
    collector = _BlockCollector(len(_LINE_END.findall(source, 0, first)))
    PARSER.block.parse(_LINE_END.sub("\n", source[first:]), PARSER, env, collector)
    blocks, page, done = collector.finish(), Page(Styles()), 0
    while blocks:
        kind, content, start, end = blocks.popleft()
        start = max(done, line_starts[start])
        places = _Places(content, source, start, line_starts[end], is_cell=kind == "cell")
        if kind == "html":
            page.add_html(content, places.locate)
        elif "<" in content:
            # No element that a paragraph leaves open outlives the object around it.
            page.add_html("<object>")
            _read_inline(content, env, places.locate, page)
            page.add_html("</template></select></object>")
        else:
            _read_inline(content, env, places.locate, page)
        page.add(BLOCK_END)
        done = places.end
    return page.plain_text()


class _Block(NamedTuple):
    kind: str  # "text", "cell" or "html"
    content: str
    start: int  # its range of lines
    end: int


class _BlockCollector(list[Token]):
    """Stands in for markdown-it's list of tokens, and keeps only each block's content and lines.

    The tokens themselves take over a kilobyte for each cell of a table.
    """

    def __init__(self, skipped_lines: int) -> None:
        self._blocks: deque[_Block] = deque()
        self._count, self._line, self._skipped_lines = 0, 0, skipped_lines
        self._latest = Token("", "", 0)

    def append(self, token: Token) -> None:
        # A rule fills in a token after appending it, so the one before is the first to be complete.
        complete, self._latest = self._latest, token
        self._line = complete.map[0] if complete.map else self._line
        if complete.type in ("inline", "html_block") and complete.map:
            kind = "cell" if token.type in ("td_close", "th_close") else "text"
            if complete.content:
                kind = kind if complete.type == "inline" else "html"
                self._blocks.append(_Block(kind, complete.content, *complete.map))
            self._count += 1
            if self._count > MAX_BLOCKS:
                message = f"the Markdown has over {MAX_BLOCKS:,} paragraphs and cells; divide it"
                raise InputError(message)
        elif complete.level >= MAX_NESTING - 1 and complete.type in _CONTAINERS:
            line, depth = self._skipped_lines + self._line + 1, MAX_NESTING // 2 - 1
            raise InputError(f"line {line} of the Markdown is nested over {depth} deep")

    def finish(self) -> deque[_Block]:
        self.append(Token("", "", 0))
        return self._blocks


class _Inlines(list[Token]):
    """The tokens of one block, which may not grow past `MAX_INLINES`."""

    def append(self, token: Token) -> None:
        if len(self) == MAX_INLINES:
            raise InputError(f"a Markdown paragraph has over {MAX_INLINES:,} marks and lines")
        super().append(token)


class _Places:
    """Where a block's content lies in `source[start:end]`, which also has indents and marks."""

    def __init__(self, content: str, source: str, start: int, end: int, is_cell: bool) -> None:
        self._starts, self._source_starts = [0], [start]
        for piece in re.finditer(r"[^\s|][^|]*|\|" if is_cell else r"\S[^\n]*", content):
            found = source.index(piece[0], start, end)
            if not is_cell:  # The same text may also be the item's marker, as in "1. 1".
                line_end = _LINE_END.search(source, found, end)
                found = source.rindex(piece[0], found, line_end.start() if line_end else end)
            self._starts.append(piece.start())
            self._source_starts.append(found)
            start = found + len(piece[0])
        self.end = start

    def locate(self, position: int) -> int:
        """The offset in the source of a visible character of the content."""
        piece = bisect_right(self._starts, position) - 1
        return self._source_starts[piece] + position - self._starts[piece]


def _read_inline(content: str, env: EnvType, locate: Callable[[int], int], page: Page) -> None:
    """Add the text of a paragraph, heading or cell to the page."""
    # Most cells are plain words, and need no parser.
    has_markup = PARSER.inline.terminator_re.search(content)
    tokens = PARSER.inline.parse(content, PARSER, env, _Inlines()) if has_markup else []
    at, in_autolink, has_target = 0, False, False

    def copy(start: int, end: int) -> None:
        for run in _RUN.finditer(content, start, end):
            if run["space"]:
                page.add(SPACE)
            else:
                page.add(run[0], locate(run.start()), locate(run.end() - 1) + 1)

    if not has_markup:
        copy(0, len(content))
    for token in tokens:
        if "range" in token.meta:
            start, at = token.meta["range"]
            if token.type in ("code_inline", "math_inline"):
                # A formula keeps its marks, so that nothing is lost from "$HOME/$USER".
                ticks = token.markup.count("`")
                written = content[start + ticks : at - ticks]
                if code := written.strip():
                    start += ticks + written.index(code)
                    end = locate(start + len(code) - 1) + 1
                    page.add(code.replace("\n", " "), locate(start), end, code=True)
            elif in_autolink:
                copy(start + 1, at - 1)
            elif token.type != "mark":
                has_target = True
            in_autolink = False
        elif token.markup == "autolink" or in_autolink:
            in_autolink = True
        elif token.type in ("softbreak", "hardbreak"):
            at = content.index("\n", at) + 1
            # The splitter judges a line end by the line's width, which a link's target hides.
            page.add(SPACE if has_target and token.type == "softbreak" else LINE_END)
            has_target = False
        else:
            written = token.content if token.type in ("text", "html_inline") else token.markup
            start = content.index(written or "[" * (token.type == "link_open"), at)
            at = start + len(written) + (token.type == "link_open")
            if token.type == "text":
                copy(start, at)
            elif token.type == "text_special":  # an escaped character, or a reference
                page.add(token.content, locate(start), locate(at - 1) + 1)
            elif token.type == "html_inline":
                page.add_html(written)
            elif token.tag == "s":
                page.add_html("<s>" if token.nesting > 0 else "</s>")
