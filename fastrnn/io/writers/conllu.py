"""Writing dependencies as CoNLL-U."""

from __future__ import annotations

import re
import unicodedata
from itertools import pairwise
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from fastrnn.base.escaping import printable
from fastrnn.forest.forest import Forest
from fastrnn.io.documents import ParsedBatch
from fastrnn.io.writers._conllu import write_sentences
from fastrnn.io.writers.interface import Writer
from fastrnn.languages import language_named

_UNWRITABLE = re.compile(r"[\s\ud800-\udfff]")


def _field(text: str) -> str:
    """A name or an id in NFC, with `_` for white space. It is never empty."""
    return unicodedata.normalize("NFC", printable(_UNWRITABLE.sub("_", text))) or "_"


def _touches_next(forest: Forest, starts_anew: NDArray[np.bool_]) -> NDArray[np.bool_]:
    """For each tree, whether the next one is in the same paragraph and starts where it ends."""
    touches = np.zeros(len(forest), bool)
    if forest.bases is not None:
        starts, ends = forest.ranges.T
        touches[:-1] = (starts[1:] == ends[:-1]) & (np.diff(forest.bases) == np.diff(starts))
        touches[:-1] &= ~starts_anew[1:]
    return touches


def sentence_lines(forest: Forest, starts_anew: NDArray[np.bool_]) -> list[bytes]:
    """Each tree as UTF-8 in NFC, from its `text` comment on. A tree with no words gives nothing.

    `text` is the words, with one space wherever anything stands between two. White space within
    a word is left out. `starts_anew` marks the trees that start a document or a paragraph.
    """
    if forest.heads is None:
        raise ValueError("the forest has no dependencies")
    names, joined = forest.names, "".join(forest.names)
    if not (joined.isascii() and joined.isprintable() and " " not in joined and all(names)):
        names = list(map(_field, names))
    clitics = language_named(forest.language).joins_clitics
    sentences = write_sentences(forest, names, _touches_next(forest, starts_anew), clitics)
    if unicodedata.is_normalized("NFC", forest.text):
        return sentences
    return [unicodedata.normalize("NFC", lines.decode()).encode() for lines in sentences]


class _Part(NamedTuple):
    """The share of one document in a batch."""

    serial: int  # the document's number in the run
    id: str
    first: int  # the number of its first sentence here
    sentences: list[bytes]
    paragraph_starts: list[bool]


class ConlluWriter(Writer[list[_Part]]):
    """Writes parsed batches that have dependencies.

    A `sent_id` is the document's id, a hyphen and the sentence's number from 0. A slash becomes a
    colon, and a document whose id was used before gets "~2", "~3" and so on after it.
    """

    def __init__(self) -> None:
        self._uses: dict[str, int] = {}  # how many documents have asked for each prefix
        self._serial, self._prefix = -1, b""  # of the document that was written last

    def render(self, batch: ParsedBatch) -> list[_Part]:
        if not len(batch.forest):
            return []
        starts = batch.paragraph_starts
        sentences = sentence_lines(batch.forest, starts)
        flags = starts.tolist()
        return [
            _Part(batch.serial + i, name, 0 if i else batch.first, sentences[a:b], flags[a:b])
            for i, (name, (a, b)) in enumerate(
                zip(batch.ids, pairwise(batch.bounds.tolist()), strict=True)
            )
        ]

    def _unique(self, wanted: str) -> str:
        prefix = wanted
        while prefix in self._uses:
            self._uses[wanted] += 1
            prefix = f"{wanted}~{self._uses[wanted]}"
        self._uses[prefix] = 1
        return prefix

    def place(self, rendered: list[_Part]) -> list[bytes]:
        output = []
        for part in rendered:
            if part.serial != self._serial and any(part.sentences):
                name = _field(part.id)
                self._serial = part.serial
                self._prefix = self._unique(name.replace("/", ":")).encode()
                output.append(f"# newdoc id = {name}\n".encode())
            rows = zip(part.sentences, part.paragraph_starts, strict=True)
            output += [
                b"%b# sent_id = %b-%d\n%b" % (b"# newpar\n" * is_start, self._prefix, number, lines)
                for number, (lines, is_start) in enumerate(rows, part.first)
                if lines
            ]
        return [b"".join(output)]
