"""`fastrnn treebank`, and the options of the other commands that read treebanks."""

import sys
from collections.abc import Callable, Iterable, Iterator
from functools import partial
from itertools import chain, islice, pairwise

import click

from fastrnn.base.arrays import bounds_of
from fastrnn.base.atomic import check_standard_output
from fastrnn.base.escaping import printable
from fastrnn.errors import InputError
from fastrnn.forest.binarize import binarize, unbinarize
from fastrnn.forest.brackets import escape_label, visible_form
from fastrnn.forest.forest import Forest
from fastrnn.forest.statistics import describe
from fastrnn.io.files import check_readable
from fastrnn.io.treebank.reader import read_forests, treebank_files

encoding_option = click.option(
    "--encoding", metavar="NAME", help="The files' encoding, if not UTF-8 or marked UTF-16."
)
max_length_option = click.option(
    "--max-length",
    type=click.IntRange(min=1),
    metavar="N",
    help="Score only sentences of up to N tokens, punctuation included.",
)
binarized_option = click.option(
    "--binarized", is_flag=True, help="Score the unlabelled brackets of the binarized trees."
)
json_option = click.option("--json", "as_json", is_flag=True, help="Print one JSON object.")


def refuse_shared_input(*paths: str | None) -> None:
    if paths.count("-") > 1:
        raise click.UsageError("only one of the files can be standard input")


def _write(chunks: Iterable[bytes]) -> None:
    output = sys.stdout.buffer
    try:
        output.writelines(chunks)
    finally:
        output.flush()


def print_lines(lines: Iterable[str]) -> None:
    """Write UTF-8 to standard output, whatever the locale."""
    _write(line.encode() + b"\n" for line in lines)


@click.group("treebank")
def command() -> None:
    """Clean, convert, count and draw bracketed treebanks."""


def _subcommand(show: Callable[..., None], *, cleaned: bool = True) -> click.Command:
    """A command that reads treebanks and gives their forests to `show`, with any other options."""

    @command.command(
        show.__name__.removeprefix("_print_"),
        help=f"{show.__doc__}\n\nEach TREEBANK is a file or a folder. Default: standard input.",
    )
    @click.argument("treebanks", nargs=-1, metavar="[TREEBANK]...")
    @click.option("--skip-malformed", is_flag=True, help="Report malformed trees and continue.")
    @encoding_option
    def subcommand(
        treebanks: tuple[str, ...], skip_malformed: bool, encoding: str | None, **options: str
    ) -> None:
        paths, skipped = treebanks or ["-"], 0

        def skip(error: InputError) -> None:
            nonlocal skipped
            skipped += 1
            click.echo(printable(f"warning: skipped {error}"), err=True)

        files = [file for path in paths for file in treebank_files(path, encoding)]
        check_readable(files)
        check_standard_output(files)
        batches = read_forests(
            files, cleaned=cleaned, on_malformed=skip if skip_malformed else None, encoding=encoding
        )
        show((batch.forest for batch in batches), **options)
        if skipped:
            click.echo(f"skipped {skipped} malformed tree{'s' * (skipped > 1)}", err=True)

    return subcommand


@_subcommand
def _print_clean(forests: Iterator[Forest]) -> None:
    """Print one tree a line, without traces, function tags or markup."""
    _write(forest.brackets() for forest in forests)


@_subcommand
def _print_binarize(forests: Iterator[Forest]) -> None:
    """Print cleaned trees, right-binarized with !X labels."""
    _write(binarize(forest).brackets() for forest in forests)


@_subcommand
def _print_unbinarize(forests: Iterator[Forest]) -> None:
    """Print trees without the !X nodes that binarize added."""
    _write(unbinarize(forest).brackets() for forest in forests)


@_subcommand
def _print_words(forests: Iterator[Forest]) -> None:
    """Print one sentence a line, for 'fastrnn parse --input tokens'."""
    for forest in forests:
        ids, distinct = forest.word_ids()
        tokens = ["_" if visible_form(x) == "_" else printable(escape_label(x)) for x in distinct]
        words = [tokens[number] for number in ids.tolist()]
        print_lines(" ".join(words[a:b]) for a, b in pairwise(forest.token_bounds.tolist()))


@_subcommand
def _print_stats(forests: Iterator[Forest]) -> None:
    """Count trees, tokens, labels and tags."""
    print_lines(describe(forests))


@click.option(
    "--format",
    "style",
    type=click.Choice(["pretty", "html", "latex", "svg"]),
    default="pretty",
    help="Default: pretty, for a terminal.",
)
@partial(_subcommand, cleaned=False)
def _print_draw(forests: Iterator[Forest], style: str) -> None:
    """Draw trees as they are written, traces and function tags included."""
    from fastrnn.io.documents import ParsedBatch
    from fastrnn.io.writers.formats import Format, open_writer

    writer = open_writer(Format(style))
    batches = (ParsedBatch(forest=x, ids=[""], bounds=bounds_of([len(x)])) for x in forests)
    # A file that cannot be read at all gives no output, and a later error leaves a valid file.
    first, complete = list(islice(batches, 1)), False
    _write([writer.head()])
    try:
        for batch in chain(first, batches):
            _write(writer.place(writer.render(batch)))
        complete = True
    finally:
        _write([writer.tail(complete=complete)])
