"""The text of Markdown: CommonMark, with GitHub's tables, task lists and footnote marks.

markdown-it gives the lines of each block, but no positions within them. So a block's content is
looked for in its lines, and each inline token in that content, in order.
"""

import re
from bisect import bisect_right
from collections.abc import Callable
from functools import partial

from markdown_it import MarkdownIt, rules_inline
from markdown_it.rules_inline import StateInline
from markdown_it.token import Token
from mdit_py_plugins.footnote import footnote_plugin

from fastrnn.errors import InputError
from fastrnn.io.markup.html import Page
from fastrnn.io.markup.plain import BLOCK_END, LINE_END, SPACE, PlainText

_DEEPEST = 100  # markdown-it drops what lies deeper. A list takes two levels, and a quotation one.
_LINE_END = re.compile(r"\r\n?|\n")
# What precedes the text: a byte order mark, and front matter in YAML or TOML.
_PREAMBLE = re.compile(
    r"""(?sx) \ufeff? (?:
      (?: ---[ \t]*[\r\n]+ (?: \#[^\r\n]*[\r\n]+ )* [\w-]+: .*? [\r\n] (?: --- | \.\.\. )
        | \+\+\+[ \t]*[\r\n] .*? [\r\n] \+\+\+ ) [ \t]* (?![^\r\n]) )?"""
)
# A displayed formula on lines of its own, in a paragraph that may go on around it.
_FORMULA = re.compile(
    r"(?sm)(?:^|(?<=[\n ] ))(?:\$\$[^$]{1,1000}\$\$|\\\[\s(?:(?!\\\[).){1,1000}?\\\])[ \t]*$"
)
# A footnote's mark; or, at the start of a block, a task's box or an alert's kind.
_MARK = re.compile(r"\[\^[\w-]{1,64}\]|^\[[ xX]\](?= )|^\[![A-Z]{3,9}\]")
_NO_PROSE = re.compile(r"(\$\$(?:[^$]|\$(?!\$))*+\$\$)?")  # nothing, or a displayed formula
# White space, or a run that is a plain copy: it has no line end, and no table's escaped bar.
_RUN = re.compile(r"(?P<space>\s+)|\||[^\s|](?:[^\n|]*[^\s|])?")

_Rule = Callable[[StateInline, bool], bool]


def _with_range(rule: _Rule) -> _Rule:
    """An inline rule that notes, on the last token that it makes, the range that it read."""

    def noting(state: StateInline, silent: bool) -> bool:
        start, count = state.pos, len(state.tokens)
        matched = rule(state, silent)
        if len(state.tokens) > count:
            state.tokens[-1].meta["range"] = start, state.pos
        return matched

    return noting


def _left_out(pattern: re.Pattern[str], state: StateInline, silent: bool) -> bool:
    found = pattern.match(state.src, state.pos, state.posMax)
    if found:
        if not silent:
            state.push("mark", "", 0)
        state.pos = found.end()
    return found is not None


class _Markdown(MarkdownIt):
    def __init__(self) -> None:
        super().__init__("js-default", {"html": True, "maxNesting": _DEEPEST})
        self.use(footnote_plugin, inline=False, move_to_end=False)
        # The plugin's rule for footnote marks takes quadratic time, so `_MARK` finds them.
        self.disable(["text_join", "fragments_join", "footnote_ref"])
        for name, rule in [
            ("autolink", rules_inline.autolink),
            ("backticks", rules_inline.backtick),
            ("image", rules_inline.image),
            ("link", rules_inline.link),
        ]:
            self.inline.ruler.at(name, _with_range(rule))
        self.inline.ruler.after("link", "mark", _with_range(partial(_left_out, _MARK)))
        self.inline.ruler.before("escape", "formula", _with_range(partial(_left_out, _FORMULA)))
        # The rules are compiled at their first use, which must not fall to two threads at once.
        self.parse("a\nb")

    def validateLink(self, url: str) -> bool:
        """Any target makes a link, since none is followed or printed."""
        return True

    def normalizeLink(self, url: str) -> str:
        return url


_PARSER = _Markdown()


def read_markdown(document: str) -> PlainText:
    """The text that a rendered page shows, less blocks of code, formulas and front matter."""
    preamble = _PREAMBLE.match(document)
    first = preamble.end() if preamble else 0
    source = document.replace("\0", "\ufffd")  # as markdown-it does
    line_starts = [first, *(end.end() for end in _LINE_END.finditer(source, first)), len(source)]
    page = Page()
    row: tuple[int, int] | None = None  # what is left of a table's row
    for token in _PARSER.parse(source[first:]):
        lines = (line_starts[token.map[0]], line_starts[token.map[1]]) if token.map else (0, 0)
        if token.level >= _DEEPEST - 1 and token.type in ("blockquote_open", "list_item_open"):
            line = len(_LINE_END.findall(source, 0, lines[0])) + 1
            raise InputError(f"line {line} of the Markdown is nested over {_DEEPEST // 2 - 1} deep")
        if token.type in ("tr_open", "tr_close"):
            row = lines if token.nesting > 0 else None
        elif token.type in ("inline", "html_block") and not _NO_PROSE.fullmatch(token.content):
            places = _Places(token.content, source, *(row or lines), is_cell=row is not None)
            if row:
                row = places.end, row[1]
            if token.type == "inline":
                # No element that a paragraph leaves open outlives the object around it.
                page.add_html("<object>")
                _read_inline(token, places.locate, page)
                page.add_html("</template></select></object>")
            else:
                page.add_html(token.content, places.locate)
            page.add(BLOCK_END)
    return page.plain_text()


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


def _read_inline(block: Token, locate: Callable[[int], int], page: Page) -> None:
    """Add the text of a paragraph, heading or cell to the page."""
    content, at = block.content, 0
    in_autolink = has_target = False

    def copy(start: int, end: int) -> None:
        for run in _RUN.finditer(content, start, end):
            if run["space"]:
                page.add(SPACE)
            else:
                page.add(run[0], locate(run.start()), locate(run.end() - 1) + 1)

    for token in block.children or ():
        if "range" in token.meta:
            start, at = token.meta["range"]
            if token.type == "code_inline":
                written = content[start + len(token.markup) : at - len(token.markup)]
                if code := written.strip():
                    start += len(token.markup) + written.index(code)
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
