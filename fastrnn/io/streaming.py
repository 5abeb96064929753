"""The stream: reading, parsing and writing overlap, and the order is kept."""

from __future__ import annotations

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from typing import Generic, TypeVar

from fastrnn.base.heap import release_free_pages
from fastrnn.base.threads import streamed_map
from fastrnn.errors import InputError
from fastrnn.forest.forest import Forest
from fastrnn.io.documents import ParsedBatch, Piece
from fastrnn.io.reader import Reader
from fastrnn.text.request import LONGEST_SENTENCE, Request

__all__ = ["Outcome", "ParsedBatch", "stream"]

R = TypeVar("R")

_BATCHES_BETWEEN_RELEASES = 32


@dataclass(frozen=True)
class Outcome(Generic[R]):
    """What came of one batch, or of a fault that was passed over."""

    results: Sequence[R]  # one, or none for a fault
    warnings: Sequence[str]
    errors: Sequence[str]
    sentences: int
    bytes_read: int  # of all the files, when this was read


def stream(
    reader: Reader,
    parse: Callable[[Request], Forest],
    work: Callable[[ParsedBatch], R],
    threads: int,
) -> Iterator[Outcome[R]]:
    """Parse what the reader gives, and call `work` on each batch, both on the worker threads."""

    def numbered() -> Iterator[tuple[Piece | InputError, int, int]]:
        serial, unfinished = 0, False
        for item in reader:
            if isinstance(item, Piece):
                # A new document after an unfinished one: a fault cut that one short.
                serial += unfinished and item.first == 0
                yield item, serial, reader.bytes_read
                unfinished = not item.finished
                serial += len(item.ids) - unfinished
            else:
                yield item, serial, reader.bytes_read

    def answer(job: tuple[Piece | InputError, int, int]) -> Outcome[R]:
        piece, serial, bytes_read = job
        if isinstance(piece, InputError):
            return Outcome((), (), [str(piece)], 0, bytes_read)
        warnings = [
            f"{place}: its {length} tokens are parsed in pieces of up to {LONGEST_SENTENCE}"
            for place, length in piece.too_long()
        ]
        result = work(piece.parsed(parse, serial))
        return Outcome([result], warnings, piece.refusals, int(piece.bounds[-1]), bytes_read)

    # At a prompt, the next line is asked for only once the last has been answered.
    outcomes = (
        map(answer, numbered()) if reader.typed else streamed_map(answer, numbered(), threads)
    )
    for count, outcome in enumerate(outcomes, 1):
        yield outcome
        if count % _BATCHES_BETWEEN_RELEASES == 0:
            release_free_pages()
