"""Writing dependencies as CoNLL-U."""

from __future__ import annotations

import re
from collections.abc import Sequence

from fastrnn.base.arrays import Ints, bounds_of
from fastrnn.base.escaping import printable_bytes
from fastrnn.forest.forest import Forest
from fastrnn.io.conllu._writer import write_sentences
from fastrnn.io.documents import ParsedBatch
from fastrnn.io.writers.interface import Writer

_UNWRITABLE = re.compile(r"[\s\ud800-\udfff]")


def _fields(strings: Sequence[str]) -> tuple[bytes, Ints]:
    """Strings without white space, end to end in UTF-8, and their bounds."""
    if _UNWRITABLE.search("".join(strings)):
        strings = [_UNWRITABLE.sub("_", string) for string in strings]
    encoded = [string.encode() or b"_" for string in strings]
    return b"".join(encoded), bounds_of(list(map(len, encoded)))


def to_conllu(forest: Forest, sent_ids: Sequence[str]) -> bytes:
    """The sentences of a forest that has dependencies, in UTF-8. Those without words are left out.

    `text` is the words, with one space wherever anything stands between two. White space becomes
    `_` in an id or a tag. In a word it becomes a space, or `_` where CoNLL-U allows no space.
    """
    if forest.heads is None or len(sent_ids) != len(forest):
        raise ValueError("the forest needs dependencies, and an id for each tree")
    return printable_bytes(write_sentences(forest, *_fields(forest.names), *_fields(sent_ids)))


class ConlluWriter(Writer[bytes]):
    """Writes parsed batches that have dependencies."""

    def render(self, batch: ParsedBatch) -> bytes:
        places = zip(batch.documents().tolist(), batch.sentences().tolist(), strict=True)
        sent_ids = [f"{batch.ids[document]}-{number}" for document, number in places]
        return to_conllu(batch.forest, sent_ids) if sent_ids else b""

    def place(self, rendered: bytes) -> list[bytes]:
        return [rendered]
