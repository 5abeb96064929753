"""The text of HTML."""

import re
from collections.abc import Callable
from html import unescape
from html.parser import HTMLParser

from fastrnn.io.markup.plain import PlainText

# Elements that a sentence neither runs into nor out of.
_BLOCK_NAMES = """
    address article aside blockquote body button caption center dd details dialog div dl dt
    fieldset figcaption figure footer form h1 h2 h3 h4 h5 h6 head header hgroup hr html legend li
    main menu nav ol option p pre section summary table tbody td tfoot th thead title tr ul
"""
_BLOCKS = frozenset(_BLOCK_NAMES.split())
_LEFT_OUT_NAMES = """
    annotation audio canvas iframe noscript pre rp rt script style svg template video
"""
_LEFT_OUT = frozenset(_LEFT_OUT_NAMES.split())
_CODE = frozenset(["code", "kbd", "math", "samp", "tt"])
# White space, a character reference, or words with single spaces between them.
_PIECE = re.compile(
    r"""(?x) (?P<space> [ \t\n\r\f]+ )
    | (?P<reference> &\#[0-9]{1,32};? | &\#[xX][0-9a-fA-F]{1,32};? | &\w{1,32};? )
    | & | [^ \t\n\r\f&]+ (?: \ [^ \t\n\r\f&]+ )*"""
)


def read_html(document: str) -> PlainText:
    """The text that a browser shows, less blocks of code."""
    plain = PlainText()
    HtmlReader(plain).read(document, lambda position: position)
    return plain


class HtmlReader(HTMLParser):
    """Adds the text of HTML to a `PlainText`, and keeps track of the elements that are open."""

    def __init__(self, plain: PlainText) -> None:
        super().__init__()
        self._plain = plain
        self._left_out: list[str] = []
        self._code_depth = 0
        self._code_gap: int | None = None  # where white space follows the code read so far
        self._has_code = self._raised = False
        self._html = ""
        self._locate: Callable[[int], int] = int

    def read(self, html: str, locate: Callable[[int], int]) -> None:
        """`locate` gives the offset in the document of a position in `html`."""
        self._html, self._locate = html, locate
        self.reset()
        # The parser reports text only after decoding it, and places it by line and column. With
        # neither references nor lines, its column and the text's length give the exact range.
        # "<![" starts a comment in a browser, and here an error.
        masked = html.replace("&", "+").replace("\n", "\t").replace("<![", "<! ")
        # No tag starts after the last ">", and looking for one there takes quadratic time.
        tags, last, rest = masked.rpartition(">")
        self.feed(tags + last + rest.replace("<", "+"))
        self.close()

    def add(self, text: str, start: int, end: int, *, code: bool = False) -> None:
        """Add text, as the open elements would have it: left out, as code, or as it is."""
        if self._left_out:
            return
        if self._code_gap is not None:
            self._plain.add(" ", self._code_gap, self._code_gap + 1, code=True)
        self._code_gap, self._has_code = None, self._code_depth > 0
        self._plain.add(text, start, end, code=code or self._has_code, raised=self._raised)

    def space(self, at: int) -> None:
        """Add the white space that starts at an offset in the document."""
        if self._has_code:
            self._code_gap = at
        elif not self._left_out:
            self._plain.space()

    def handle_starttag(self, tag: str, attrs: list[tuple[str, str | None]]) -> None:
        if tag in ("rb", "rp", "rt"):
            self._end_ruby_note()
        if tag in _BLOCKS and not self._left_out:
            self._end_block()
        if tag in _LEFT_OUT:
            self._left_out.append(tag)
        elif self._left_out:
            return
        elif tag in _CODE:
            self._code_depth += 1
        elif tag == "sup":
            self._raised = True
        elif tag in ("br", "img") and self._has_code:
            self.space(self._locate(self.getpos()[1]))
        elif tag == "br":
            self._plain.end_line()
        elif tag == "img":
            self._plain.space()

    def handle_endtag(self, tag: str) -> None:
        if tag == "ruby":
            self._end_ruby_note()
        if tag in _LEFT_OUT and tag in self._left_out:
            while self._left_out.pop() != tag:
                pass
        if self._left_out:
            return
        if tag in _BLOCKS:
            self._end_block()
        elif tag == "sup":
            self._raised = False
        elif tag in _CODE and self._code_depth:
            self._code_depth -= 1
            if not self._code_depth:
                self._end_code()

    def handle_data(self, data: str) -> None:
        first = self.getpos()[1]
        for piece in (
            () if self._left_out else _PIECE.finditer(self._html, first, first + len(data))
        ):
            start = self._locate(piece.start())
            if piece["space"]:
                self.space(start)
            elif not piece["reference"]:
                self.add(piece[0], start, start + len(piece[0]))
            else:
                self._add_reference(piece[0], start)

    def _add_reference(self, written: str, start: int) -> None:
        text = unescape(written)
        # Without its semicolon, a reference may have the rest of a word after it: "&eacutetude".
        rest = text[1:] if written.endswith(text[1:]) else ""
        end = start + len(written) - len(rest)
        if text in (" ", "\t", "\n", "\r"):
            self.space(start)
        else:
            self.add(text.removesuffix(rest), start, end)
            self.add(rest, end, end + len(rest))

    def _end_code(self) -> None:
        if self._code_gap is not None:
            self._plain.space()
        self._code_depth, self._code_gap, self._has_code = 0, None, False

    def _end_ruby_note(self) -> None:
        """The notes above ruby text need no end tags."""
        if self._left_out[-1:] in (["rp"], ["rt"]):
            self._left_out.pop()

    def _end_block(self) -> None:
        self._raised = False
        self._end_code()
        self._plain.end_block()
