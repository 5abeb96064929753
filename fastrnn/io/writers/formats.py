"""The output formats of `fastrnn parse`."""

from __future__ import annotations

import warnings
from abc import abstractmethod
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from importlib import import_module
from itertools import pairwise
from typing import Any

import numpy as np

from fastrnn.base.settings import SettingError, whole_number
from fastrnn.forest._columns import Columns
from fastrnn.forest.binarize import plain_label
from fastrnn.forest.brackets import escape_label
from fastrnn.forest.forest import Forest
from fastrnn.forest.labels import TOP, category
from fastrnn.io.documents import ParsedBatch
from fastrnn.io.writers import records
from fastrnn.io.writers.interface import Writer
from fastrnn.modelfile import Model
from fastrnn.text.request import LONGEST_LIST


@dataclass(frozen=True)
class Format:
    """How trees are printed: the values of `--format` and of the options that go with it."""

    style: str = "brackets"
    select: Sequence[str] = ()
    nbest: int | None = None
    confidence: bool = False
    root: str = TOP

    def __post_init__(self) -> None:
        if not (self.root and self.root.isprintable() and self.root == escape_label(self.root)):
            raise SettingError(f"--root takes a label with no space or bracket, not {self.root!r}")
        if self.style == "conllu" and (self.select or self.confidence or self.nbest is not None):
            raise SettingError("--format conllu cannot show --select, --confidence or --nbest")
        if self.nbest is None:
            return
        whole_number("--nbest", self.nbest, 1, LONGEST_LIST)
        if self.confidence:
            raise SettingError(
                "--confidence is for the best tree alone, so it cannot go with --nbest; "
                "--nbest with --format json gives each tree's score"
            )
        if self.select and self.style in ("brackets", "pretty"):
            raise SettingError("--select with --nbest needs --format json, html, latex or svg")

    def check(self, model: Model, function_tags: bool = False) -> None:
        """Warn of each selected label that the model does not have."""
        if not self.select:
            return
        # Each kind of model names its own vocabularies. An entry may be a chain of labels.
        entries = [x for name, xs in model.vocabularies.items() if name != "words" for x in xs]
        labels = {
            TOP,
            self.root,
            *(plain_label(x) for entry in entries for x in str(entry).split()),
        }
        for label in sorted(set(self.select) - labels):
            if category(label) not in labels:
                hint = f"; did you mean {label.upper()}?" if label.upper() in labels else ""
            elif not function_tags:
                hint = "; did you mean to add --function-tags?"
            else:
                continue
            warnings.warn(f"{model.source} has no label or tag {label!r}{hint}", stacklevel=2)


class TreeWriter(Writer[Any]):
    """The base of the writers of trees. It gives each root the label that was asked for."""

    def __init__(self, form: Format) -> None:
        self.form = form
        self.select = frozenset(form.root if label == TOP else label for label in form.select)

    def render(self, batch: ParsedBatch) -> Any:
        forest = batch.forest
        if not len(forest):
            return b""
        if self.form.root != TOP:
            labels = np.where(forest.parents < 0, np.int32(len(forest.names)), forest.labels)
            forest = replace(forest, names=[*forest.names, self.form.root], labels=labels)
        return self._render(replace(batch, forest=forest))

    def place(self, rendered: Any) -> list[bytes]:
        return [rendered]

    @abstractmethod
    def _render(self, batch: ParsedBatch) -> Any:
        """Render a batch that has at least one tree."""


class _Brackets(TreeWriter):
    def _render(self, batch: ParsedBatch) -> bytes:
        if self.select:
            return records.phrase_lines(batch.forest, self.select)
        return records.bracket_lines(batch.forest)


class _Json(TreeWriter):
    def _render(self, batch: ParsedBatch) -> bytes:
        return records.json_lines(batch, self.select)


class _Pretty(TreeWriter):
    def _render(self, batch: ParsedBatch) -> bytes:
        from fastrnn.io.pictures.figure import is_selected
        from fastrnn.io.pictures.terminal import draw

        parts = []
        for tree, note in _trees_with_notes(batch.forest):
            nodes = tree.preorder(0 if tree.phrases else ~0) if self.select else [0]
            parts += [f"{note}\n"] * bool(note) + [
                draw(tree.subtree(node), confidences=True) + "\n\n"
                for node in nodes
                if not self.select or is_selected(tree, node, self.select)
            ]
        return _encoded("".join(parts))


class _Document(TreeWriter):
    """HTML or LaTeX: a preamble, a picture of each tree, and an ending."""

    def __init__(self, form: Format) -> None:
        super().__init__(form)
        self.module = import_module(f"fastrnn.io.pictures.{form.style}")

    def head(self) -> bytes:
        return _encoded(self.module.HEAD)

    def _render(self, batch: ParsedBatch) -> bytes:
        trees = _trees_with_notes(batch.forest)
        return _encoded("".join(self.module.draw(tree, self.select, note) for tree, note in trees))

    def tail(self, *, complete: bool) -> bytes:
        return _encoded(self.module.TAIL)


class _Svg(TreeWriter):
    """One image of all the trees. It starts with its size, so it is written at the end."""

    def __init__(self, form: Format) -> None:
        super().__init__(form)
        self.pictures: list[Any] = []

    def _render(self, batch: ParsedBatch) -> list[Any]:
        from fastrnn.io.pictures.svg import draw

        return [draw(tree, self.select, note) for tree, note in _trees_with_notes(batch.forest)]

    def place(self, rendered: Any) -> list[bytes]:
        self.pictures += rendered
        return [b""]

    def tail(self, *, complete: bool) -> bytes:
        from fastrnn.io.pictures.svg import document

        return _encoded(document(self.pictures))


_WRITERS: dict[str, type[TreeWriter]] = {
    "brackets": _Brackets,
    "json": _Json,
    "pretty": _Pretty,
    "html": _Document,
    "latex": _Document,
    "svg": _Svg,
}


def open_writer(form: Format) -> Writer[Any]:
    """A writer for one output."""
    if form.style == "conllu":
        from fastrnn.io.writers.conllu import ConlluWriter

        return ConlluWriter()
    return _WRITERS[form.style](form)


def _encoded(text: str) -> bytes:
    # A few encodings, and JSON, can spell half a surrogate pair, which UTF-8 cannot hold.
    return text.encode(errors="backslashreplace")


def _trees_with_notes(forest: Forest) -> Iterator[tuple[Columns, str]]:
    """Each tree that has words, with a note of its rank and score if it is in an n-best list."""
    trees, listed = forest.split(), forest.owners is not None
    for first, last in pairwise(records.sentence_bounds(forest).tolist()):
        for rank, tree in enumerate(trees[first:last] if trees[first].tokens else (), 1):
            score = tree.item("scores", 0)
            yield tree, f"{rank} of {last - first}, score {score:.3f}" if listed else ""
