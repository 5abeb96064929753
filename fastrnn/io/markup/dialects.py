"""A parser for CommonMark, with the tables, footnotes, formulas and call-outs of its dialects.

An inline token that is not a copy of its source has the range that it read in `meta["range"]`.
"""

import re
from collections.abc import Callable
from functools import partial

from markdown_it import MarkdownIt, rules_inline
from markdown_it.ruler import RuleOptionsType
from markdown_it.rules_block import StateBlock
from markdown_it.rules_inline import StateInline
from mdit_py_plugins.amsmath import amsmath_block
from mdit_py_plugins.dollarmath.index import math_block_dollar, math_inline_dollar
from mdit_py_plugins.footnote.index import footnote_def

MAX_NESTING = 100  # markdown-it drops what lies deeper. A list takes two levels, a quotation one.
_MAX_FORMULA_LINES = 100
# A displayed formula on lines of its own, in a paragraph that may go on around it.
_DISPLAYED = re.compile(
    r"(?sm)(?:^|(?<=[\n ] ))(?:\$\$[^$]{1,1000}\$\$|\\\[\s(?:(?!\\\[).){1,1000}?\\\])[ \t]*$"
)
# "\(a word\)" is a word in escaped brackets, so a formula needs a sign of TeX or a lone letter.
_INLINE = re.compile(
    r"""(?sx) \$\$ (?= [^$]{0,999} [\\^_=+<>] | \ ?[A-Za-z]\ ?\$ ) [^$]{1,1000} \$\$
    | \\\( (?= (?: (?!\\[()]). ){0,999}? (?: \\[A-Za-z] | [\^_=+<>] | \w\( ) | \ ?[A-Za-z]\ ?\\\) )
      (?: (?!\\\(). ){1,1000}? \\\)"""
)
# A footnote's mark; or, at the start of a block, a task's box or an alert's kind. The plugin for
# footnote marks takes quadratic time.
_MARK = re.compile(r"\[\^[\w-]{1,64}\]|^\[[ xX]\](?= )|^\[![A-Za-z-]{3,20}\][+-]?")
_KINDS = """(?i: abstract | admonition | attention | caution | danger | error | example | hint
    | important | info | note | question | quote | seealso | success | summary | tip | warning )"""
# The line that opens or closes a call-out. In order: MkDocs; its tabs; Pandoc, Docusaurus and
# VitePress; PyMdown; MyST and Obsidian; and GitBook, Hugo and Jekyll.
_CALL_OUT = re.compile(
    rf"""(?x) (?P<indented> (?: !!! | \?\?\?\+? ) \ *+ (?: (?P<known> {_KINDS} ) \b | [\w-]++ )
        (?: [\w -]*+ (?=") )? | ===[+!]? \ (?=") )
    | :{{3,}}+ \ *+ (?: \{{ [^{{}}]*+ \}} | [\w-]*+ )
    | /{{3,}}+ (?: \ *+ {_KINDS} \b \ *+ \|? | $ )
    | (?P<fence> `{{3,}}+ | ~{{3,}}+ ) (?: \{{ {_KINDS} \}} | ad-{_KINDS} )
    | (?: \{{% [^%]*+ %\}} | \{{\{{[<%] [^{{}}]*+ \}}\}} | \{{: [^{{}}]*+ \}} ) $"""
)

_InlineRule = Callable[[StateInline, bool], bool]
_BlockRule = Callable[[StateBlock, int, int, bool], bool]


def _with_range(rule: _InlineRule, state: StateInline, silent: bool) -> bool:
    """Apply a rule, and note the range that it read on the last token that it made."""
    start, count = state.pos, len(state.tokens)
    matched = rule(state, silent)
    if len(state.tokens) > count:
        state.tokens[-1].meta["range"] = start, state.pos
    return matched


def _pattern(pattern: re.Pattern[str], kind: str, state: StateInline, silent: bool) -> bool:
    """Make a token of a kind from what a pattern matches."""
    found = pattern.match(state.src, state.pos, state.posMax)
    if found:
        if not silent:
            state.push(kind, "", 0)
        state.pos = found.end()
    return found is not None


def _line(state: StateBlock, line: int) -> str:
    return state.src[state.bMarks[line] + state.tShift[line] : state.eMarks[line]].rstrip()


def _formula_block(rule: _BlockRule, state: StateBlock, line: int, end: int, silent: bool) -> bool:
    """Apply a plugin's rule to a few lines. Its search for the formula's end has no bound."""
    is_prose = _line(state, line).count("$$") > 2  # as in "$$a$$ is less than $$b$$"
    return not is_prose and rule(state, line, min(end, line + _MAX_FORMULA_LINES), silent)


def _call_out(state: StateBlock, line: int, end: int, silent: bool) -> bool:
    """Read a call-out's title and body, but not its markers.

    The plugins cover two of the forms, and lose text: a body's end after two blank lines, and the
    first word of "!!! Mind the step".
    """
    marker = _CALL_OUT.match(_line(state, line))
    if not marker or state.is_code_block(line):
        return False
    body = state.skipEmptyLines(line + 1)
    has_body = body < end and state.is_code_block(body)
    if marker["indented"] and not (has_body or marker["known"]):
        return False
    if silent:
        return True
    state.push("call_out_open", "", 1).map = [line, line + 1]
    title = state.push("inline", "", 0)
    title.content, title.map = marker.string[marker.end() :].strip(' \t"[]:'), [line, line + 1]
    state.line = line + 1
    if marker["indented"] and has_body:
        state.blkIndent += 4
        state.md.block.tokenize(state, body, end)
        state.blkIndent -= 4
    elif marker["fence"]:
        last = next((n for n in range(body, end) if _ends_fence(state, n, marker["fence"])), end)
        line_max, state.lineMax = state.lineMax, last
        state.md.block.tokenize(state, line + 1, last)
        state.lineMax = line_max
        state.line += state.line == last < end and state.sCount[last] >= state.blkIndent
    state.push("call_out_close", "", -1)
    return True


def _ends_fence(state: StateBlock, line: int, fence: str) -> bool:
    """Whether a line closes a fence, or lies outside the list item that holds the fence."""
    text = _line(state, line)
    is_closing = text.startswith(fence) and not text.strip(fence[0])
    return is_closing or (bool(text) and state.sCount[line] < state.blkIndent)


class _Parser(MarkdownIt):
    def __init__(self) -> None:
        super().__init__("js-default", {"html": True, "maxNesting": MAX_NESTING})
        self.disable("fragments_join")
        inline, block = self.inline.ruler, self.block.ruler
        for name, rule in [
            ("autolink", rules_inline.autolink),
            ("backticks", rules_inline.backtick),
            ("image", rules_inline.image),
            ("link", rules_inline.link),
        ]:
            inline.at(name, partial(_with_range, rule))
        inline.after("link", "mark", partial(_with_range, partial(_pattern, _MARK, "mark")))
        formulas: dict[str, _InlineRule] = {
            "displayed": partial(_pattern, _DISPLAYED, "mark"),
            "formula": partial(_pattern, _INLINE, "math_inline"),
            "dollars": math_inline_dollar(allow_space=False, allow_digits=False),
        }
        for name, formula in formulas.items():
            inline.before("escape", name, partial(_with_range, formula))
        interrupts: RuleOptionsType = {"alt": ["paragraph", "reference", "blockquote"]}
        block.before("reference", "footnote", footnote_def, interrupts)
        block.before("fence", "call_out", _call_out, interrupts)
        block.before("fence", "dollars", partial(_formula_block, math_block_dollar()))
        block.before("fence", "amsmath", partial(_formula_block, amsmath_block))
        # The rules are compiled at their first use, which must not fall to two threads at once.
        self.parse("a\nb")

    def validateLink(self, url: str) -> bool:
        """Any target makes a link, since none is followed or printed."""
        return True

    def normalizeLink(self, url: str) -> str:
        return url


PARSER = _Parser()
