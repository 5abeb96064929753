"""Finding the text and the id among the fields of a row."""

from __future__ import annotations

from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass
from itertools import repeat
from typing import NamedTuple

from fastrnn.errors import InputError
from fastrnn.io.documents import NO_FIELDS, Document
from fastrnn.io.files import display_name


def matches(wanted: str, names: Sequence[str]) -> list[int]:
    """The indices of a name among some others: as it is written, or else in any letter case."""
    exact = [i for i, name in enumerate(names) if name == wanted]
    folded = wanted.strip().casefold()
    return exact or [i for i, name in enumerate(names) if name.strip().casefold() == folded]


def _index(wanted: str, names: Sequence[str], option: str) -> int:
    if len(found := matches(wanted, names)) == 1:
        return found[0]
    fault = f"{len(found)} fields are named" if found else "there is no field"
    shown = [repr(name[:40]) for name in names[:20]]
    listed = ", ".join(shown + [f"and {len(names) - 20} more"] * (len(names) > 20)) or "none"
    raise InputError(f"{fault} {wanted!r}; the fields are {listed}; choose one with {option}")


class Columns(NamedTuple):
    """The indices of the fields that are read."""

    text: int
    id: int | None
    kept: list[int]


@dataclass
class Table:
    """What the readers of tables share: the file, the fields to read, and a count of the rows.

    `on_error` is called with the fault of each bad row. It may raise it.
    """

    path: str
    on_error: Callable[[InputError], object]
    text_field: str = "text"
    id_field: str | None = None
    keep: Sequence[str] = ()
    rows: int = 0  # so far, leaving out empty ones

    @property
    def name(self) -> str:
        return display_name(self.path)

    @property
    def reads_nested_fields(self) -> bool:
        return "." in "".join(self._wanted())

    def is_parent(self, name: str) -> bool:
        """Whether a field that is read lies inside this one, as review.body does in review."""
        return any(each.casefold().startswith(f"{name.casefold()}.") for each in self._wanted())

    def _wanted(self) -> tuple[str, ...]:
        return self.text_field, self.id_field or "", *self.keep

    def columns(self, names: Sequence[str]) -> Columns:
        """Find the fields among some names. The id may be missing, unless it was asked for."""
        has_id = self.id_field is not None or matches("id", names)
        return Columns(
            _index(self.text_field, names, "--text-field"),
            _index(self.id_field or "id", names, "--id-field") if has_id else None,
            [_index(name, names, "--keep") for name in self.keep],
        )

    def documents(
        self,
        lines: Iterable[int],
        texts: Sequence[str | None],
        ids: Sequence[str | None] | None,
        kept: Sequence[Sequence[object]],
    ) -> Iterator[Document]:
        """The next rows, from their columns. A null text is empty.

        A row with no id gets the file's path and its number there.
        """
        first, self.rows = self.rows + 1, self.rows + len(texts)
        if ids is None or None in ids:
            given = enumerate(ids or [None] * len(texts), first)
            ids = [f"{self.path}:{number}" if x is None else x for number, x in given]
        if None in texts:
            texts = [text or "" for text in texts]
        rows = (dict(zip(self.keep, row, strict=True)) for row in zip(*kept, strict=True))
        fields = rows if kept else repeat(NO_FIELDS)
        values = zip(ids, texts, repeat(self.name), lines, fields, repeat(None), strict=False)
        # Unlike the constructor, this runs no Python code for each row.
        return map(tuple.__new__, repeat(Document), values)

    def refuse(self, line: int, cause: object) -> None:
        """Pass over the next row, which is bad."""
        self.rows += 1
        self.on_error(InputError(f"{self.name}, line {line}: {cause}"))
