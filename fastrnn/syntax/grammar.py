"""Reads the Tregex pattern language, by recursive descent.

pattern      node ("|" node)*
node         (description | "(" node ")") [alternatives]
alternatives conjunction ("|" conjunction)*
conjunction  modified (["&"] modified)*
modified     ("!"* | "?") ("[" alternatives "]" | "(" alternatives ")" | relation)
relation     symbol [chain] (description | "(" node ")")  |  "<..." "{" node (";" node)* "}"
description  ["!"] ["@"] (matcher capture* ["=" name] | "~" name ["=" name] | "=" name)
matcher      label("|"label)* | "/" expression "/" | "__" | "_ROOT_"
"""

from __future__ import annotations

import re
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import replace
from typing import NoReturn

from fastrnn.errors import InputError
from fastrnn.syntax.conditions import (
    All,
    Capture,
    Condition,
    Description,
    Either,
    Maybe,
    Not,
    Related,
    straighten,
)

MAX_CHARACTERS = 10_000
MAX_LEVELS = 100

# Other spellings of a relation, each with the usual one and its number.
_SYNONYMS = {
    **dict.fromkeys(["<-", "<`"], ("<", -1)),
    **dict.fromkeys([">-", ">`"], (">", -1)),
    "<,": ("<", 1),
    ">,": (">", 1),
    "<<`": ("<<-", 0),
    ">>`": (">>-", 0),
    "$$": ("$", 0),
    "$..": ("$++", 0),
    "$,,": ("$--", 0),
    "$.": ("$+", 0),
    "$,": ("$-", 0),
}
_RELATION = re.compile(
    r"""(?P<numbered> <<< | < | > ) (?P<number> -?[0-9]+ )
      | (?P<chain> [<>.,]\+ )
      | <\.\.\. | <<< | <= | == | (?: <<? | >>? ) [-,`:\#]?
      | \$ (?: \+\+ | -- | \.\. | ,, | [-+.,$] )? | \.\.? | ,,? | :""",
    re.VERBOSE,
)
_LETTER = r"[^][\s(){}<>|&!?@#%=~$.,:;]"
_NAME = re.compile(rf"(?![0-9/_]){_LETTER}+")
_LABELS = re.compile(rf"{_NAME.pattern}(?:\|(?!/){_LETTER}+)*")
_KEYWORD = re.compile(rf"(?:__|_ROOT_)(?!{_LETTER})")
_EXPRESSION = re.compile(r"/((?:\\.|[^\\/\n\r])*)/")
_CAPTURE = re.compile(rf"#\s*([0-9]{{1,9}})\s*%\s*({_NAME.pattern})")
_NAMING = re.compile("=(?!=)")
_SPACE = re.compile(r"\s*")
# What may stand before a relation's symbol.
_OPENERS = re.compile(r"[\s!?[(]*")
_CLOSERS = {"(": ")", "[": "]"}


class PatternError(InputError):
    """A pattern that cannot be read."""


def parse_pattern(source: str) -> Condition:
    """The condition that a pattern puts on the node that it matches."""
    if len(source) > MAX_CHARACTERS:
        raise PatternError(f"the pattern has more than {MAX_CHARACTERS:,} characters")
    return _PatternParser(source).pattern()


def _all_of(parts: list[Condition]) -> Condition:
    return parts[0] if len(parts) == 1 else All(tuple(parts))


def _either_of(parts: list[Condition]) -> Condition:
    return parts[0] if len(parts) == 1 else Either(tuple(parts))


class _PatternParser:
    """A method for each line of the grammar. `position` is never at white space."""

    def __init__(self, source: str) -> None:
        self.source = source
        self.position = 0
        self.levels = 0
        self.negations = 0
        self.names: set[str] = set()  # those that a match may have bound by this point
        self.move_to(0)

    def pattern(self) -> Condition:
        parts: list[Condition] = [self.node()]
        while self.take("|"):
            self.names = set()
            parts.append(self.node())
        if self.position < len(self.source):
            self.expected("a relation such as '<', or the end of the pattern")
        return _either_of(parts)

    def node(self) -> Related:
        start = self.position
        node = self.target()
        if not self.at_relation(self.position):
            return node
        if node.condition is None and self.source[start] == "(":
            self.fail("expected a relation inside these parentheses; or leave them out", start)
        relations = self.alternatives()
        return replace(
            node, condition=All((node.condition, relations)) if node.condition else relations
        )

    def target(self) -> Related:
        if not self.at("("):
            return self.described()
        with self.bracket("(", ")"):
            return self.node()

    def alternatives(self) -> Condition:
        before = set(self.names)
        parts = [self.conjunction()]
        while self.at("|") and self.at_relation(self.position + 1):
            self.take("|")
            declared, self.names = self.names, set(before)
            parts.append(self.conjunction())
            self.names |= declared
        return _either_of(parts)

    def conjunction(self) -> Condition:
        parts = [self.modified()]
        while self.take("&") or self.at_relation(self.position):
            parts.append(self.modified())
        return _all_of(parts)

    def modified(self) -> Condition:
        start, negations = self.position, 0
        while self.take("!"):
            negations += 1
        optional = self.take("?")
        self.negations += negations
        if (opener := self.source[self.position : self.position + 1]) in _CLOSERS:
            with self.bracket(opener, _CLOSERS[opener]):
                part = self.alternatives()
        else:
            part = self.relation()
        self.negations -= negations
        if (negations and (optional or isinstance(part, Maybe))) or (
            optional and isinstance(part, Not)
        ):
            self.fail("expected '!' or '?' on a relation, not both", start)
        if optional:
            return Maybe(part, first_only=isinstance(part, Related))
        if negations:
            return Not(part) if negations % 2 else Not(Not(part))
        return part

    def relation(self) -> Condition:
        found = self.take_match(_RELATION) or self.expected("a relation such as '<'")
        if found[0] == "<...":
            return self.child_list()
        symbol, number = _SYNONYMS.get(found[0], (found[0], 0))
        if found["numbered"]:
            symbol, number = found["numbered"], int(found["number"][:10])
            if number == 0 or len(found["number"]) > 9:
                self.fail("expected a position from 1, or from -1 for the last", found.start())
        chain = self.chain() if found["chain"] else None
        return replace(self.target(), relation=symbol, number=number, chain=chain)

    def child_list(self) -> Condition:
        """`<... { A ; B }` is `<1 A <2 B !<3 __`."""
        parts: list[Condition] = []
        with self.bracket("{", "}"):
            while not parts or self.take(";"):
                parts.append(replace(self.node(), relation="<", number=len(parts) + 1))
        no_more = Not(Related(relation="<", number=len(parts) + 1, description=Description()))
        return All((*parts, no_more))

    def chain(self) -> Description:
        if (opener := self.source[self.position : self.position + 1]) in _CLOSERS:
            with self.bracket(opener, _CLOSERS[opener]):
                return self.matcher(self.modifiers())
        modifiers = self.modifiers()
        if not self.at("/"):
            self.expected("what the chain passes through, in parentheses, as in '<+(VP)'")
        return self.matcher(modifiers)

    def described(self) -> Related:
        description = self.modifiers()
        if self.take_match(_NAMING):
            return Related(relation="==", description=replace(description, same_node=self.known()))
        if self.take("~"):
            description = replace(description, same_label=self.known())
        else:
            description = self.with_captures(self.matcher(description))
        name = self.declared() if self.take_match(_NAMING) else None
        return Related(relation="==", description=description, name=name)

    def modifiers(self) -> Description:
        return Description(negated=self.take("!"), by_category=self.take("@"))

    def matcher(self, description: Description) -> Description:
        start = self.position
        if keyword := self.take_match(_KEYWORD):
            return replace(description, root=keyword[0] == "_ROOT_")
        if labels := self.take_match(_LABELS):
            end = labels.end()
            if self.source.startswith("|", end) and not self.at_relation(end + 1):
                self.move_to(end + 1)
                self.expected("a plain label after '|'; one /regular expression/ can hold the rest")
            return replace(description, labels=tuple(straighten(labels[0]).split("|")))
        if not self.at("/"):
            self.expected("a label, or a /regular expression/ as for numbers and punctuation")
        found = self.take_match(_EXPRESSION)
        if not found:
            self.fail("expected a '/' to close this regular expression", start)
        from fastrnn.syntax.regexes import Regex

        # Only an expression with no straight apostrophe can tell the kinds of apostrophe apart.
        source = straighten(found[1]) if "'" in found[1] else found[1]
        try:
            return replace(description, expression=Regex(source))
        except InputError as error:
            self.fail(f"expected a regular expression, but this is not one: {error}", start)

    def with_captures(self, description: Description) -> Description:
        groups = description.expression.compiled.groups if description.expression else 0
        captures = []
        while self.at("#"):
            found = self.take_match(_CAPTURE) or self.expected("a variable, as in '#1%index'")
            if int(found[1]) > groups:
                self.fail(f"expected the number of a group, at most {groups}", found.start())
            captures.append(Capture(int(found[1]), found[2]))
        return replace(description, captures=tuple(captures))

    def declared(self) -> str:
        name = self.take_match(_NAME) or self.expected("a name")
        if self.negations:
            self.fail("expected no name under '!', where no node is found", name.start())
        if name[0] in self.names:
            self.fail(f"expected a new name, but {name[0]!r} is taken", name.start())
        self.names.add(name[0])
        return name[0]

    def known(self) -> str:
        name = self.take_match(_NAME) or self.expected("a name")
        if name[0] not in self.names:
            self.fail(f"expected the name of an earlier node, found {name[0]!r}", name.start())
        return name[0]

    @contextmanager
    def bracket(self, opener: str, closer: str) -> Iterator[None]:
        start = self.position
        if not self.take(opener):
            self.expected(repr(opener))
        self.levels += 1
        if self.levels > MAX_LEVELS:
            self.fail(f"expected at most {MAX_LEVELS} levels of brackets", start)
        yield
        if not self.take(closer):
            self.expected(f"{closer!r} to close the {opener!r} at character {start + 1}")
        self.levels -= 1

    def at(self, text: str) -> bool:
        return self.source.startswith(text, self.position)

    def at_relation(self, position: int) -> bool:
        openers = _OPENERS.match(self.source, position)
        return bool(openers and _RELATION.match(self.source, openers.end()))

    def move_to(self, position: int) -> None:
        space = _SPACE.match(self.source, position)
        self.position = space.end() if space else position

    def take(self, text: str) -> bool:
        if found := self.at(text):
            self.move_to(self.position + len(text))
        return found

    def take_match(self, token: re.Pattern[str]) -> re.Match[str] | None:
        if found := token.match(self.source, self.position):
            self.move_to(found.end())
        return found

    def expected(self, what: str) -> NoReturn:
        rest = self.source[self.position :].split(maxsplit=1)
        found = f"found {rest[0][:20]!r}" if rest else "but the pattern ends"
        self.fail(f"expected {what}, {found}", self.position)

    def fail(self, cause: str, position: int) -> NoReturn:
        before = self.source[:position].rstrip()
        before = before if len(before) <= 30 else "..." + before[-27:]
        place = f"character {position + 1}" + (f", after {before!r}" if before else "")
        raise PatternError(f"the pattern is malformed at {place}: {cause}") from None
