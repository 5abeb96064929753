"""`PlainText`: what a reader of a marked-up document sees."""

from array import array

import numpy as np
from numpy.typing import NDArray

from fastrnn.base.escaping import printable
from fastrnn.text._rules import Class
from fastrnn.text.tokenizer import skeleton

_RAISING = bytes.maketrans(b"0123456789", bytes([Class.RAISED]) * 10)


class PlainText:
    """Text without its markup, built up from runs that each come from one range of the original.

    A run as long as its range is a copy of it. Any other run, such as the "é" of "&eacute;",
    stands for its range as a whole. A blank line separates blocks, so no sentence crosses them.
    """

    def __init__(self) -> None:
        self._pieces: list[str] = []
        self._length = 0
        self._runs = array("q")  # for each: its start and end here, then those in the original
        self._code: list[tuple[int, int]] = []
        self._raised: list[tuple[int, int]] = []
        self._gap = ""  # the white space that precedes the next run

    def add(
        self, text: str, start: int, end: int, *, code: bool = False, raised: bool = False
    ) -> None:
        """Append the text for `start:end` of the original.

        Code is kept in one token. The digits of a superscript are read as ¹ and ² are.
        """
        if not text:
            return
        if self._gap and self._length:
            self._pieces.append(self._gap)
            self._length += len(self._gap)
        self._gap = ""
        here = self._length, self._length + len(text)
        self._pieces.append(printable(text) if code else text)
        self._runs.extend((*here, start, end))
        self._length += len(text)
        if code:
            self._code.append(here)
        elif raised:
            self._raised.append(here)

    def space(self) -> None:
        """Separate two words. Spaces do not add up."""
        self._gap = self._gap or " "

    def end_line(self) -> None:
        """End a line, which may or may not end a sentence. Twice in a row ends the block."""
        self._gap = "\n\n" if "\n" in self._gap else "\n"

    def end_block(self) -> None:
        """End a heading, paragraph, item or cell, and so a sentence."""
        self._gap = "\n\n"

    @property
    def text(self) -> str:
        return "".join(self._pieces)

    def skeleton(self) -> bytes:
        """The tokenizer's skeleton of the text, with code and superscripts marked."""
        marked = bytearray(skeleton(self.text))
        for start, end in self._raised:
            marked[start:end] = marked[start:end].translate(_RAISING)
        for start, end in self._code:
            marked[start:end] = bytes([Class.CODE]) * (end - start)
        return bytes(marked)

    def source_offsets(self, offsets: NDArray[np.int64]) -> NDArray[np.int64]:
        """Where tokens lie in the original. Both arrays have shape (tokens, 2)."""
        starts, ends, source_starts, source_ends = np.array(self._runs, np.int64).reshape(-1, 4).T
        copied = ends - starts == source_ends - source_starts
        first = np.searchsorted(starts, offsets[:, 0], "right") - 1
        last = np.searchsorted(ends, offsets[:, 1], "left")
        return np.stack(
            [
                source_starts[first] + copied[first] * (offsets[:, 0] - starts[first]),
                source_ends[last] - copied[last] * (ends[last] - offsets[:, 1]),
            ],
            axis=1,
        )
