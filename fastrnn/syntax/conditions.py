"""The parts of a parsed pattern.

A condition holds of a node in some number of ways. A whole pattern is one condition, which is
tried on every node: its first description is reached by the relation `==`.
"""

from __future__ import annotations

from dataclasses import dataclass
from typing import TYPE_CHECKING, NamedTuple

from fastrnn.languages.heads import basic_category

if TYPE_CHECKING:
    from fastrnn.syntax.regexes import Regex


def straighten(text: str) -> str:
    """A text with a straight apostrophe in place of each curly one."""
    return text if text.isascii() else text.replace("’", "'").replace("‘", "'").replace("ʼ", "'")


class Capture(NamedTuple):
    """`#1%index`: a group of a regular expression, and the variable that it must agree with."""

    group: int
    variable: str


@dataclass(frozen=True, kw_only=True)
class Description:
    """What one node must be. With none of the first five fields it is `__`, any node."""

    labels: tuple[str, ...] = ()  # NP|VP
    expression: Regex | None = None  # /^VB/
    root: bool = False  # _ROOT_
    same_node: str | None = None  # =name
    same_label: str | None = None  # ~name
    by_category: bool = False  # @
    negated: bool = False  # !
    captures: tuple[Capture, ...] = ()

    def comparable(self, texts: list[str]) -> list[str]:
        """Labels or words in the form in which this description reads them."""
        if self.by_category:
            texts = list(map(basic_category, texts))
        if "'" in (self.expression.source if self.expression else "".join(self.labels)):
            texts = list(map(straighten, texts))
        return texts


@dataclass(frozen=True, kw_only=True)
class Related:
    """Holds once for each way in which a related node fits `description` and `condition`."""

    relation: str  # as it is written, without its number: "<" for `<2` and `<-2`
    number: int = 0
    chain: Description | None = None  # the X of `<+(X)`
    description: Description
    name: str | None = None
    condition: Condition | None = None


@dataclass(frozen=True)
class All:
    """The ways of the parts multiply."""

    parts: tuple[Condition, ...]


@dataclass(frozen=True)
class Either:
    """The ways of the parts add."""

    parts: tuple[Condition, ...]


@dataclass(frozen=True)
class Not:
    """Holds once if its part does not hold."""

    part: Condition


@dataclass(frozen=True)
class Maybe:
    """Holds once if its part does not hold; otherwise in the part's first way, or in all."""

    part: Condition
    first_only: bool


Condition = Related | All | Either | Not | Maybe
