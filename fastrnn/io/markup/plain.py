"""`PlainText`: what a reader of a marked-up document sees."""

from array import array
from io import StringIO

import numpy as np
from numpy.typing import NDArray

from fastrnn.base.escaping import printable
from fastrnn.text.tokenizer import Class, skeleton

SPACE, LINE_END, BLOCK_END = " ", "\n", "\n\n"
_RAISING = bytes.maketrans(b"0123456789", bytes([Class.RAISED]) * 10)


class PlainText:
    """Text without its markup, built up from runs that each come from one range of the original.

    A run as long as its range is a copy of it. Any other run, such as the "é" of "&eacute;",
    stands for its range as a whole. A blank line separates blocks, so no sentence crosses them.
    """

    def __init__(self) -> None:
        self._text = StringIO(newline="")
        self._length = 0
        self._runs = array("q")  # for each: its start and end here, then those in the original
        self._code: list[tuple[int, int]] = []
        self._raised: list[tuple[int, int]] = []
        self._gap = ""  # the white space that precedes the next run
        self._last_code = 0

    def add(self, text: str, start: int, end: int, *, code: int = 0, raised: bool = False) -> None:
        """Append the text for `start:end` of the original.

        A nonzero `code` keeps the run in one token. Consecutive runs with the same positive `code`
        share that token. The digits of a `raised` run, a superscript, are read as ¹ and ² are.
        """
        joined = code == self._last_code > 0
        gap = SPACE * bool(self._gap) if joined else self._gap * bool(self._length)
        here = self._length + len(gap), self._length + len(gap) + len(text)
        self._text.write(gap + (printable(text) if code else text))
        self._runs.extend((*here, start, end))
        if code:
            self._code.append((self._length if joined else here[0], here[1]))
        elif raised:
            self._raised.append(here)
        self._length, self._gap, self._last_code = here[1], "", code

    def separate(self, gap: str) -> None:
        """Put a `SPACE`, `LINE_END` or `BLOCK_END` before the next run.

        The widest gap wins, and two line ends end the block. A line end may end a sentence, and a
        block's end always does.
        """
        self._gap = (self._gap + gap).replace(SPACE, "")[:2] or self._gap or gap
        if gap == BLOCK_END:
            self._last_code = 0

    @property
    def text(self) -> str:
        return self._text.getvalue()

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
