"""What the commands that read documents share: their options, and a run over a corpus."""

from __future__ import annotations

import os
import sys
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import replace
from functools import wraps
from typing import TYPE_CHECKING, Any, TypeVar

import click

from fastrnn.cli.terminal import ProgressBar, is_terminal, typed_lines
from fastrnn.errors import FastrnnError

if TYPE_CHECKING:
    from fastrnn.forest.forest import Forest
    from fastrnn.io.documents import Batch, ParsedBatch
    from fastrnn.io.sources import Reading
    from fastrnn.io.writers.interface import Writer
    from fastrnn.pipeline import Pipeline
    from fastrnn.text.request import Request

R = TypeVar("R")
Command = Callable[..., Any]

_MODES = ["lines", "text", "tokens", "tagged", "jsonl", "csv", "parquet"]
_ABOUT_MODES = (
    "Read one sentence on each line, running text, tokens between spaces, word/TAG, or a table "
    "with a document in each row. Default: by each file's suffix and content."
)
_OPTIONS = (
    click.option("--text-field", metavar="NAME", help="The text's field in a row. Default: text."),
    click.option("--id-field", metavar="NAME", help="The id's field in a row. Default: id."),
    click.option(
        "--markup", type=click.Choice(["markdown", "html"]), help="Read the text as this markup."
    ),
    click.option(
        "--encoding", metavar="NAME", help="The encoding of files that are not UTF-8 or UTF-16."
    ),
    click.option("--keep-going", is_flag=True, help="Report each bad row or file, and read on."),
)
# The format for each suffix of an output. No command writes those that have none.
_OUTPUT_SUFFIXES = {
    **{f".{name}": name for name in ("json", "conllu", "html", "svg", "csv")},
    **{".jsonl": "json", ".ndjson": "json", ".htm": "html", ".tex": "latex", ".mrg": "brackets"},
    **dict.fromkeys([".xlsx", ".parquet", ".docx", ".pdf", ".png", ".jpg"], ""),
}
_NAMES = ("mode", "text_field", "id_field", "markup", "encoding", "keep_going")


def read_options(*, trees: bool = False) -> Callable[[Command], Command]:
    """Add the paths and the options for reading them. The command gets one `reading`.

    With `trees`, the command takes the trees of a treebank, and reads plain text as running text.
    """
    paths = click.argument("paths", nargs=-1, metavar="[FILE|FOLDER]...")
    modes = click.Choice(_MODES + ["trees"] * trees)
    mode = click.option("--input", "mode", type=modes, help=_ABOUT_MODES)

    def decorate(command: Command) -> Command:
        @wraps(command)
        def with_reading(paths: tuple[str, ...], **options: Any) -> Any:
            # NumPy comes first. At the end of a chain of imports, it takes 10 ms longer, since its
            # calls keep crossing the edge of a block of Python's stack.
            import numpy  # noqa: F401

            from fastrnn.io.sources import plan_reading

            own = {name: options.pop(name) for name in _NAMES}
            return command(reading=plan_reading(paths, trees=trees, **own), **options)

        decorated: Command = with_reading
        for option in reversed((paths, mode, *_OPTIONS)):
            decorated = option(decorated)
        return decorated

    return decorate


def output_format(style: str | None, output: str | None, styles: Sequence[str]) -> str:
    """The value of --format, or else the one for the output's suffix, or else the first style."""
    suffix = os.path.splitext(output or "")[1].lower()
    own = {f".{name}": name for name in styles}
    chosen = style or (own | _OUTPUT_SUFFIXES).get(suffix, styles[0])
    if chosen not in styles:
        listed = ", ".join(styles)
        raise click.UsageError(f"this command writes no {suffix} files; its formats are {listed}")
    return chosen


class Run:
    """One pass over a corpus. It tells the user of faults and of progress."""

    def __init__(self, reading: Reading, write: Callable[[bytes], None], to_file: bool) -> None:
        self.reading, self.write, self.to_file = reading, write, to_file
        self.on_screen = on_screen = not to_file and is_terminal(sys.stdout)
        sizes = [source.size for source in reading.sources]
        total = None if None in sizes else sum(filter(None, sizes))
        self.bar = ProgressBar(total, shown=is_terminal(sys.stderr) and not on_screen)
        self.faults = 0

    def map(
        self,
        work: Callable[[ParsedBatch], R],
        pipeline: Pipeline | None,
        threads: int | None,
        *,
        clean: bool = False,
        nbest: int | None = None,
        apart: bool = False,
    ) -> Iterator[R]:
        """Parse each batch and call `work` on it, on the worker threads. Results keep their order.

        Treebanks need no `pipeline`. With `clean`, they lose their traces and function tags.
        With `apart`, the sentences of one line are trees of their own.
        """
        from fastrnn.base.threads import streamed_map, thread_count
        from fastrnn.io.reader import Reader
        from fastrnn.languages import language_named

        def parse(request: Request) -> Forest:
            assert pipeline is not None
            return (
                pipeline.parse(request) if nbest is None else pipeline.parse_nbest(request, nbest)
            )

        def answer(batch: Batch) -> tuple[ParsedBatch, R]:
            parsed = batch.parsed(parse)
            return parsed, work(parsed)

        language = pipeline.language if pipeline else language_named("english")
        reader = Reader(
            self.reading, language, self.refuse, clean=clean, apart=apart, typed=self._prompt()
        )
        count = thread_count(threads)
        # At a prompt, the next line is asked for only once the last has been answered.
        answers = map(answer, reader) if reader.typed else streamed_map(answer, reader, count)
        for batch, result in answers:
            for warning in batch.warnings:
                self.bar.say(f"warning: {warning}")
            yield result
            self.bar.advance(int(batch.bounds[-1]), reader.bytes_read)

    def write_all(
        self, writer: Writer[Any], pipeline: Pipeline | None, threads: int | None, **options: Any
    ) -> None:
        """Write the whole output. The options are those of `map`."""
        # The head waits for the first batch, so that a run that reads nothing leaves nothing.
        head, begun = writer.head(), False
        try:
            for rendered in self.map(writer.render, pipeline, threads, **options):
                for content in writer.place(rendered):
                    self.write(head + content)
                    head, begun = b"", True
        except (FastrnnError, KeyboardInterrupt) as error:
            # The finished part is made a whole file. After Ctrl-C, a pipe might never take it.
            if begun and (self.to_file or isinstance(error, FastrnnError)):
                self.write(writer.tail(complete=False))
            raise
        self.write(head + writer.tail(complete=True))

    def refuse(self, message: str) -> None:
        """Report input that is passed over. The run goes on, and its exit status is 1."""
        self.bar.say(f"Error: {message}")
        self.faults += 1

    def _prompt(self) -> Iterator[str] | None:
        """The lines that a person types, if that is the only input."""
        first, *others = self.reading.sources
        is_typed = self.on_screen and is_terminal(sys.stdin) and not self.reading.encoding
        if others or first.path != "-" or first.format in ("trees", "parquet") or not is_typed:
            return None
        return typed_lines(first.format or ("text" if self.reading.trees else "lines"))


@contextmanager
def corpus_run(
    reading: Reading,
    output: str | None,
    *,
    models: Iterable[str | None] = (),
    keep: Sequence[str] = (),
) -> Iterator[Run]:
    """Check and open the output. If any input was passed over, the exit status is 1.

    `keep` names the fields of each row that `ParsedBatch.fields` is to hold.
    """
    from fastrnn.base.atomic import check_output, check_standard_output, partial_output
    from fastrnn.modelfile import locate

    inputs = [source.path for source in reading.sources]
    if output in (None, "-"):
        check_standard_output(inputs)
    else:
        check_output(str(output), [*inputs, *reading.folders, *map(locate, filter(None, models))])
    with partial_output(None if output == "-" else output) as write:
        run = Run(replace(reading, keep=keep), write, output not in (None, "-"))
        try:
            yield run
        finally:
            run.bar.close()
    if run.faults:
        click.get_current_context().exit(1)
