"""The prompt and the progress bar, which are shown only at a terminal."""

from __future__ import annotations

import math
import sys
import time
from collections.abc import Iterator
from contextlib import suppress
from importlib import import_module
from typing import TYPE_CHECKING, TextIO

import click

from fastrnn.base.escaping import printable

if TYPE_CHECKING:
    from rich.progress import Progress

_SECONDS_BEFORE_BAR = 2.0
_WHAT_TO_TYPE = {"lines": "a sentence a line", "text": "text, and a blank line after it"}


def is_terminal(stream: TextIO | None) -> bool:
    return stream is not None and stream.isatty()


def typed_lines(mode: str) -> Iterator[str]:
    """Lines from a prompt, with editing and history."""
    with suppress(ImportError):  # Windows has no readline, and its console edits lines by itself.
        import_module("readline")
    click.echo(
        f"Type {_WHAT_TO_TYPE.get(mode, f'lines for --input {mode}')}. Ctrl-D ends.", err=True
    )
    while True:
        try:
            yield input("> ") + "\n"
        except UnicodeDecodeError as error:
            click.echo(f"warning: that line is not valid {error.encoding}", err=True)
        except EOFError:
            click.echo(err=True)
            return


class ProgressBar:
    """Shows how much of `total` bytes has been read, and the time left. A short run has no bar."""

    def __init__(self, total: int | None, *, shown: bool) -> None:
        self.total, self.sentences = total, 0
        self.start = time.monotonic() + (_SECONDS_BEFORE_BAR if shown else math.inf)
        self.progress: Progress | None = None

    def advance(self, sentences: int, bytes_read: int) -> None:
        self.sentences += sentences
        if self.progress is None and time.monotonic() >= self.start:
            from rich.console import Console
            from rich.progress import Progress

            self.progress = Progress(
                console=Console(stderr=True), transient=True, redirect_stdout=False
            )
            self.task = self.progress.add_task("", total=self.total, completed=bytes_read)
            self.progress.start()
        if self.progress is not None:
            description = f"{self.sentences:,} sentences"
            self.progress.update(self.task, description=description, completed=bytes_read)

    def say(self, message: str) -> None:
        """Print a line on standard error. Rich puts it above any bar."""
        sys.stderr.write(f"{printable(message)}\n")

    def close(self) -> None:
        if self.progress is not None:
            self.progress.stop()
