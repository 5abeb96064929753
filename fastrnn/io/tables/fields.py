"""Finding the text and the id among the fields of a row."""

from __future__ import annotations

from collections.abc import Callable, Sequence

from fastrnn.errors import InputError
from fastrnn.io.documents import Document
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


class Table:
    """What the readers of tables share: the file, the fields to read, and a count of the rows.

    `on_error` is called with the fault of each bad row. It may raise it.
    """

    def __init__(
        self,
        path: str,
        text_field: str | None,
        id_field: str | None,
        on_error: Callable[[InputError], object],
    ) -> None:
        self.path, self.name, self.on_error = path, display_name(path), on_error
        self.text_field, self.id_field = text_field or "text", id_field
        self.rows = 0  # so far, leaving out empty ones

    def indices(self, names: Sequence[str]) -> tuple[int, int | None]:
        """The indices of the text and the id. The id may be missing, unless it was named."""
        text = _index(self.text_field, names, "--text-field")
        if self.id_field is None and not matches("id", names):
            return text, None
        return text, _index(self.id_field or "id", names, "--id-field")

    def document(self, line: int, text: str, given_id: str | None) -> Document:
        """The next row. Without an id of its own, it gets the file's path and its number."""
        self.rows += 1
        row_id = f"{self.path}:{self.rows}" if given_id is None else given_id
        return Document(row_id, text, self.name, line)

    def refuse(self, line: int, cause: object) -> None:
        """Pass over the next row, which is bad."""
        self.rows += 1
        self.on_error(InputError(f"{self.name}, line {line}: {cause}"))
