"""From a parsed pattern to the arrays that `_matcher.pyx` runs."""

from __future__ import annotations

from dataclasses import astuple, dataclass, replace
from typing import NamedTuple

import numpy as np

from fastrnn.base.arrays import Ints
from fastrnn.syntax._matcher import Kind
from fastrnn.syntax._relations import Line, Relation
from fastrnn.syntax.conditions import All, Condition, Description, Either, Maybe, Not, Related
from fastrnn.syntax.symbols import Column, FitsColumn, TextColumn

_RELATIONS: dict[str, tuple[Relation, int]] = {
    "==": (Relation.SAME, 0),
    ":": (Relation.ANY, 0),
    "<": (Relation.CHILD, 0),
    "<=": (Relation.SAME_OR_CHILD, 0),
    ">": (Relation.PARENT, 0),
    "<<": (Relation.DESCENDANT, 0),
    ">>": (Relation.ANCESTOR, 0),
    "<<<": (Relation.WORD, 0),
    "<:": (Relation.STEP_DOWN, Line.ONLY_CHILDREN),
    ">:": (Relation.STEP_UP, Line.ONLY_CHILDREN),
    "<#": (Relation.STEP_DOWN, Line.HEAD_CHILDREN),
    ">#": (Relation.STEP_UP, Line.HEAD_CHILDREN),
    "<<,": (Relation.LINE_DOWN, Line.FIRST_CHILDREN),
    ">>,": (Relation.LINE_UP, Line.FIRST_CHILDREN),
    "<<-": (Relation.LINE_DOWN, Line.LAST_CHILDREN),
    ">>-": (Relation.LINE_UP, Line.LAST_CHILDREN),
    "<<:": (Relation.LINE_DOWN, Line.ONLY_CHILDREN),
    ">>:": (Relation.LINE_UP, Line.ONLY_CHILDREN),
    "<<#": (Relation.LINE_DOWN, Line.HEAD_CHILDREN),
    ">>#": (Relation.LINE_UP, Line.HEAD_CHILDREN),
    "$": (Relation.SISTER, 0),
    "$++": (Relation.LATER_SISTER, 0),
    "$--": (Relation.EARLIER_SISTER, 0),
    "$+": (Relation.NEXT_SISTER, 0),
    "$-": (Relation.PREVIOUS_SISTER, 0),
    ".": (Relation.NEXT, 0),
    ",": (Relation.PREVIOUS, 0),
    "..": (Relation.LATER, 0),
    ",,": (Relation.EARLIER, 0),
    "<+": (Relation.CHAIN_DOWN, 0),
    ">+": (Relation.CHAIN_UP, 0),
    ".+": (Relation.CHAIN_FORWARD, 0),
    ",+": (Relation.CHAIN_BACKWARD, 0),
}
_NUMBERED = {"<": Relation.NTH_CHILD, ">": Relation.PARENT_OF_NTH, "<<<": Relation.NTH_WORD}


@dataclass
class Step:
    """One condition as the matcher reads it. Steps are numbered in preorder, and -1 is none."""

    kind: int
    child: int = -1  # the first of its parts, or the condition on a related node
    earlier: int = -1  # its neighbours among the parts of its parent
    later: int = -1
    relation: int = -1
    number: int = 0
    chain: int = -1  # a test
    test: int = -1
    name: int = -1  # a slot
    sealed: bool = True  # no later step reads what is bound in this one
    once: bool = False  # it matters only whether it holds, and not in how many ways
    memo: int = -1  # its row among the totals that are kept for each node
    marks: int = -1  # its row among the token boundaries that chains have reached
    independent: bool = False  # it reads nothing that is bound before it


class Test(NamedTuple):
    """One description of a node, as the matcher reads it."""

    column: int
    needs_label: bool  # only a node whose label fits `column` can pass
    negated: bool
    same_node: int  # a slot, or -1
    same_label: int
    first_capture: int
    last_capture: int


@dataclass(frozen=True, kw_only=True)
class Program:
    """A compiled pattern. It is read-only, so threads may share it."""

    steps: Ints  # a `Step` a row
    tests: Ints  # a `Test` a row
    captures: Ints  # shape (captures, 2): a column, and the slot of a variable
    needs_heads: bool
    required: Ints  # the columns that some node must pass in any tree that matches
    names: tuple[str, ...]  # these have the first slots, and variables the rest
    slots: int
    memos: int
    marks: int


def compile_program(condition: Condition, columns: dict[Column, int]) -> Program:
    """Compile a pattern. The columns of the symbol table that it reads are added to `columns`."""
    builder = _Builder(list(dict.fromkeys(_names_in(condition))), columns)
    names = tuple(builder.slots)
    builder.add(condition, once=False)
    steps = builder.steps
    memos = builder.find_dependencies()
    chains = [s for s in steps if s.relation in (Relation.CHAIN_FORWARD, Relation.CHAIN_BACKWARD)]
    for row, step in enumerate(chains):
        step.marks = row
    return Program(
        steps=np.array([astuple(step) for step in steps], np.int32),
        tests=np.array(builder.tests, np.int32),
        captures=np.array(builder.captures, np.int32).reshape(-1, 2),
        needs_heads=builder.needs_heads,
        required=np.array(sorted(builder.required(0), reverse=True), np.int32),
        names=names,
        slots=len(builder.slots),
        memos=memos,
        marks=len(chains),
    )


def _parts_of(condition: Condition) -> tuple[Condition, ...]:
    if isinstance(condition, Related):
        return () if condition.condition is None else (condition.condition,)
    return condition.parts if isinstance(condition, All | Either) else (condition.part,)


def _names_in(condition: Condition) -> list[str]:
    names = [condition.name] if isinstance(condition, Related) and condition.name else []
    for part in _parts_of(condition):
        names += _names_in(part)
    return names


def _kind_of(condition: Condition) -> Kind:
    if isinstance(condition, Maybe):
        return Kind.MAYBE_FIRST if condition.first_only else Kind.MAYBE_ALL
    kinds = {Related: Kind.RELATED, All: Kind.ALL, Either: Kind.EITHER, Not: Kind.NOT}
    return kinds[type(condition)]


class _Builder:
    def __init__(self, names: list[str], columns: dict[Column, int]) -> None:
        self.steps: list[Step] = []
        self.parents: dict[int, int] = {}
        self.tests: list[Test] = []
        self.captures: list[tuple[int, int]] = []
        self.columns, self.needs_heads = columns, False
        self.slots = {name: slot for slot, name in enumerate(names)}
        # Each is a list of (step, slot), in the order of the steps.
        self.writes: list[tuple[int, int]] = []
        self.reads: list[tuple[int, int]] = []

    def add(self, condition: Condition, once: bool) -> int:
        """Add the steps of a condition, and return the number of the first."""
        number, step = len(self.steps), Step(_kind_of(condition), once=once)
        self.steps.append(step)
        if isinstance(condition, Related):
            self.relate(number, condition)
        earlier = -1
        for part in _parts_of(condition):
            child = self.add(part, once or step.kind in (Kind.NOT, Kind.MAYBE_FIRST))
            self.parents[child], self.steps[child].earlier = number, earlier
            if earlier < 0:
                step.child = child
            else:
                self.steps[earlier].later = child
            earlier = child
        return number

    def relate(self, number: int, related: Related) -> None:
        step = self.steps[number]
        if related.number:
            step.relation, step.number = _NUMBERED[related.relation], related.number
        else:
            step.relation, step.number = _RELATIONS[related.relation]
        self.needs_heads |= related.relation.endswith("#")
        if related.chain:
            step.chain = self.test(number, related.chain)
        step.test = self.test(number, related.description)
        if related.name:
            step.name = self.slots[related.name]
            self.writes.append((number, step.name))

    def test(self, number: int, description: Description) -> int:
        first_capture = len(self.captures)
        for group, variable in description.captures:
            slot = self.slots.setdefault("%" + variable, len(self.slots))
            value = TextColumn(description, group)
            self.captures.append((self.column(value), slot))
            self.writes.append((number, slot))
            self.reads.append((number, slot))
        if name := description.same_node or description.same_label:
            self.reads.append((number, self.slots[name]))
            column = self.column(TextColumn(description))
        else:
            column = self.column(FitsColumn(replace(description, negated=False, captures=())))
        self.tests.append(
            Test(
                column,
                not (name or description.negated),
                description.negated,
                self.slots.get(description.same_node or "", -1),
                self.slots.get(description.same_label or "", -1),
                first_capture,
                len(self.captures),
            )
        )
        return len(self.tests) - 1

    def column(self, column: Column) -> int:
        return self.columns.setdefault(column, len(self.columns))

    def required(self, number: int) -> set[int]:
        """The columns that a step cannot hold without."""
        step, parts = self.steps[number], []
        part = step.child
        while part >= 0:
            parts.append(self.required(part))
            part = self.steps[part].later
        if step.kind == Kind.EITHER:
            return set.intersection(*parts)
        if step.kind == Kind.RELATED and self.tests[step.test].needs_label:
            parts.append({self.tests[step.test].column})
        return set().union(*parts) if step.kind in (Kind.RELATED, Kind.ALL) else set()

    def find_dependencies(self) -> int:
        """Fill in each step's `sealed`, `independent` and `memo`. Returns the number of memos."""
        count = len(self.steps)
        first_write = {slot: number for number, slot in reversed(self.writes)}
        last_read = {slot: number for number, slot in self.reads}
        # For each step with all those inside it: the last of them, the last step that reads what
        # they write, and the first step that writes what they read.
        last, read_until, written_from = list(range(count)), [-1] * count, [count] * count
        for number, slot in self.writes:
            read_until[number] = max(read_until[number], last_read.get(slot, -1))
        for number, slot in self.reads:
            written_from[number] = min(written_from[number], first_write[slot])
        memos = 0
        for number in reversed(range(1, count)):
            step, parent = self.steps[number], self.parents[number]
            if step.kind == Kind.NOT:
                read_until[number] = -1
            step.sealed = read_until[number] <= last[number]
            # Only a related node can be reached twice, and the pattern's first node is not.
            revisited = self.steps[parent].relation not in (-1, Relation.SAME)
            step.independent = written_from[number] >= number
            if step.sealed and step.independent and revisited:
                step.memo, memos = memos, memos + 1
            last[parent] = max(last[parent], last[number])
            read_until[parent] = max(read_until[parent], read_until[number])
            written_from[parent] = min(written_from[parent], written_from[number])
        return memos
