"""What an HTML element does to its text, judged by its name, its attributes and the page's CSS."""

import re
from enum import StrEnum

import turbohtml
from turbohtml.cssom import StyleDeclaration, StyleSheet

# Elements that hold no tags, and whose text is not prose.
RAW = frozenset(["iframe", "noembed", "noframes", "noscript", "script", "style", "xmp"])
_LEFT_OUT_NAMES = """
    annotation annotation-xml audio canvas datalist del pre rp rt s strike svg template video
"""
_LEFT_OUT = RAW.union(_LEFT_OUT_NAMES.split())
_CODE = frozenset(["code", "kbd", "samp", "tt"])
# How Pandoc, Sphinx, KaTeX, MathJax and MediaWiki mark a formula.
_FORMULA_CLASSES = frozenset([".math", ".katex", ".MathJax", ".mwe-math-element", ".texhtml"])
_SCREEN_READER_CLASSES = [".sr-only", ".visually-hidden", ".screen-reader-text"]
# Any rule, also one inside @media, which `StyleSheet` passes over.
_RULE = re.compile(r"(?<![^{}])([^{}]*+)\{([^{}]*+)\}")


class Role(StrEnum):
    """What becomes of an element's text."""

    PROSE = "prose"
    CODE = "code"  # one token
    LEFT_OUT = "left-out"  # not prose, or struck out
    HIDDEN = "hidden"
    # A formula is one token. It is often given twice: as hidden MathML, which is read, and as a
    # decoration for the eye, which is not.
    FORMULA = "formula"
    DECORATION = "decoration"


class Styles:
    """The classes and ids that a page's own style sheets hide.

    Only selectors such as `.a`, `p.a` and `#a` count. An element stays if any rule might show it.
    """

    def __init__(self, css: str = "") -> None:
        self._hidden = set(_SCREEN_READER_CLASSES)
        self._shown: set[str] = set()
        for rule in StyleSheet(css).rules:
            if _hides(rule.style):
                self._hidden.update(map(str.strip, rule.selector_text.split(",")))
        for selectors, declarations in _RULE.findall(css):
            if _shows(StyleDeclaration.parse(declarations)):
                self._shown.update(re.findall(r"[.#][\w-]+", selectors))

    def role(self, tag: str, attributes: dict[str, str]) -> Role:
        """The role of an element with this start tag."""
        if tag in _LEFT_OUT or (tag == "dialog" and "open" not in attributes):
            return Role.LEFT_OUT
        if attributes:
            names = {f".{name}" for name in attributes.get("class", "").split()}
            names.add("#" + attributes.get("id", ""))
            if self._is_hidden(tag, names, attributes):
                return Role.HIDDEN
            if tag == "span" and names & _FORMULA_CLASSES:
                return Role.FORMULA
        if tag in ("math", "mjx-container"):
            return Role.FORMULA
        if tag in _CODE:
            return Role.CODE
        return Role.DECORATION if attributes.get("aria-hidden") == "true" else Role.PROSE

    def _is_hidden(self, tag: str, names: set[str], attributes: dict[str, str]) -> bool:
        if "style" in attributes:
            style = StyleDeclaration.parse(attributes["style"])
            if _hides(style) or _shows(style):
                return _hides(style)
        if attributes.get("hidden", "until-found").lower() != "until-found":
            return True
        is_selected = any(name in self._hidden or tag + name in self._hidden for name in names)
        return is_selected and not names & self._shown


def styles_of(page: str) -> Styles:
    """The styles that a page's <style> elements give it on a screen."""
    sheets, is_sheet = [], False
    for token in turbohtml.tokenize(page) if re.search("(?i)<style", page) else ():
        if is_sheet and token.data:
            sheets.append(token.data.replace("<!--", "").replace("-->", ""))
        is_sheet = token.type == turbohtml.TokenType.START_TAG and token.tag == "style"
        is_sheet = is_sheet and token.attr("media", "all") in ("all", "screen")
    return Styles("\n".join(sheets))


def _hides(style: StyleDeclaration) -> bool:
    """Whether a style hides its text or strikes it out."""
    display, visibility, *lines = (
        (style.get(name) or "").lower()
        for name in ("display", "visibility", "text-decoration", "text-decoration-line")
    )
    is_struck = any("line-through" in line for line in lines)
    return display == "none" or visibility in ("hidden", "collapse") or is_struck


def _shows(style: StyleDeclaration) -> bool:
    return bool(style.get("display") or style.get("visibility")) and not _hides(style)
