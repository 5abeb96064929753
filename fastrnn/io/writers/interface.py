"""The interface of every output format, for trees, matches and measures alike."""

from __future__ import annotations

from abc import ABC, abstractmethod
from collections.abc import Iterable
from typing import Generic, TypeVar

from fastrnn.io.documents import ParsedBatch

Rendered = TypeVar("Rendered")


class Writer(ABC, Generic[Rendered]):
    """One output is `head()`, then `place(render(batch))` for each batch in order, then `tail()`.

    A writer is given parsed batches, and never parses.
    """

    def head(self) -> bytes:
        """What comes before the first batch."""
        return b""

    @abstractmethod
    def render(self, batch: ParsedBatch) -> Rendered:
        """Do nearly all the work for one batch. It is called on any thread, in any order."""

    @abstractmethod
    def place(self, rendered: Rendered) -> Iterable[bytes]:
        """The output for one batch. It is called on one thread, in the order of the input."""

    def tail(self, *, complete: bool) -> bytes:
        """What comes after the last batch. `complete` is false if an error ended the run."""
        return b""
