"""The output formats of `fastrnn parse`. A writer is given parsed batches, and never parses."""

from __future__ import annotations

import warnings
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from itertools import pairwise
from typing import Any

import numpy as np

from fastrnn.base.settings import SettingError, whole_number
from fastrnn.forest.binarize import plain_label
from fastrnn.forest.brackets import escape_label
from fastrnn.forest.forest import Forest
from fastrnn.forest.labels import TOP, category
from fastrnn.io.documents import ParsedBatch
from fastrnn.io.writers import records
from fastrnn.io.writers.interface import Writer
from fastrnn.modelfile import Model
from fastrnn.text.request import LONGEST_LIST
from fastrnn.tree import Tree, trees_of

PICTURES = ("html", "latex", "svg")


@dataclass(frozen=True)
class Format:
    """How trees are printed."""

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
    """What the formats of trees share."""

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

    def _render(self, batch: ParsedBatch) -> Any:
        raise NotImplementedError


class _Brackets(TreeWriter):
    def _render(self, batch: ParsedBatch) -> bytes:
        if self.select:
            return records.phrase_lines(batch.forest, self.select)
        return records.bracket_lines(batch.forest)


class _Json(TreeWriter):
    def _render(self, batch: ParsedBatch) -> bytes:
        return records.json_lines(batch, self.select)


class _Conllu(TreeWriter):
    def _render(self, batch: ParsedBatch) -> bytes:
        from fastrnn.io.conllu.writer import to_conllu

        places = zip(batch.documents().tolist(), batch.sentences().tolist(), strict=True)
        return to_conllu(batch.forest, [f"{batch.ids[i]}-{number}" for i, number in places])


class _Pretty(TreeWriter):
    def _render(self, batch: ParsedBatch) -> bytes:
        parts = []
        for tree, note in _ranked(_with_confidence_in_labels(batch.forest)):
            parts += [f"{note}\n"] * bool(note)
            shown = filter(self._is_selected, tree.subtrees()) if self.select else [tree]
            parts += [f"{node.pretty()}\n\n" for node in shown]
        return _encoded("".join(parts))

    def _is_selected(self, node: Tree) -> bool:
        label = node.label if node.confidence is None else node.label.rpartition("=")[0]
        return label in self.select or (node.word is None and category(label) in self.select)


class _Pictures(TreeWriter):
    def __init__(self, form: Format) -> None:
        from fastrnn.io.pictures.files import WRITERS

        super().__init__(form)
        self.pictures = WRITERS[form.style]()

    def head(self) -> bytes:
        return _encoded(self.pictures.head())

    def _render(self, batch: ParsedBatch) -> list[Any]:
        forest = batch.forest.with_full_labels()
        marked = self.select | {name for name in forest.names if category(name) in self.select}
        return [self.pictures.figure(tree, marked, note) for tree, note in _ranked(forest)]

    def place(self, rendered: Any) -> list[bytes]:
        return [_encoded("".join(map(self.pictures.place, rendered)))]

    def tail(self, *, complete: bool) -> bytes:
        return _encoded(self.pictures.tail())


def open_writer(form: Format) -> TreeWriter:
    """A writer for one output."""
    kinds = {"brackets": _Brackets, "json": _Json, "conllu": _Conllu, "pretty": _Pretty}
    return _Pictures(form) if form.style in PICTURES else kinds[form.style](form)


def _encoded(text: str) -> bytes:
    # A few encodings, and JSON, can spell half a surrogate pair, which UTF-8 cannot hold.
    return text.encode(errors="backslashreplace")


def _ranked(forest: Forest) -> Iterator[tuple[Tree, str]]:
    """Each tree that has words, with its place in any n-best list."""
    trees = trees_of(forest)
    for first, last in pairwise(records.sentence_bounds(forest).tolist()):
        for rank, tree in enumerate(trees[first:last] if trees[first].end else (), 1):
            listed = forest.owners is not None
            yield tree, f"{rank} of {last - first}, score {tree.score:.3f}" if listed else ""


def _with_confidence_in_labels(forest: Forest) -> Forest:
    if forest.confidences is None:
        return forest
    confidences, forest = forest.confidences.tolist(), forest.with_full_labels()
    pairs = zip(forest.labels.tolist(), confidences, strict=True)
    names = [*forest.names, *(f"{forest.names[label]}={sure:.3f}" for label, sure in pairs)]
    return replace(
        forest, names=names, labels=np.arange(len(forest.names), len(names), dtype=np.int32)
    )
