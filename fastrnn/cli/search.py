"""`fastrnn search`."""

from __future__ import annotations

import os
import re
from typing import TYPE_CHECKING

import click

from fastrnn.cli.model_options import model_option, open_pipeline, threads_option
from fastrnn.cli.reading import Run, corpus_run, read_options
from fastrnn.errors import InputError

if TYPE_CHECKING:
    from fastrnn.io.documents import ParsedBatch
    from fastrnn.io.sources import Reading
    from fastrnn.syntax.search import Search
    from fastrnn.syntax.symbols import Symbols

_MOST_REFUSALS = 10
_STARTS_WITH_TAG = r"^(?=-[A-Z]+-(?![\w-]|\.\w))"


class _Command(click.Command):
    """Takes a pattern that starts with a tag such as -NONE- for what it is, and not for options."""

    def parse_args(self, ctx: click.Context, args: list[str]) -> list[str]:
        return super().parse_args(ctx, [re.sub(_STARTS_WITH_TAG, " ", x) for x in args])


@click.command("search", cls=_Command)
@click.argument("pattern")
@read_options(trees=True)
@click.option("--count", is_flag=True, help="Print only the number of matches.")
@click.option(
    "--unique", is_flag=True, help="Take each node once, in however many ways it matches."
)
@click.option("--function-tags", is_flag=True, help="Parse text with labels such as NP-SBJ.")
@click.option(
    "--format",
    "style",
    type=click.Choice(["text", "brackets", "json", "csv"]),
    default="text",
    help="Default: text, each match marked in its sentence.",
)
@click.option("--output", "-o", metavar="FILE", help="Default: standard output.")
@model_option
@threads_option
def command(
    pattern: str,
    reading: Reading,
    count: bool,
    unique: bool,
    function_tags: bool,
    style: str,
    output: str | None,
    model: str,
    threads: int | None,
) -> None:
    """Find a Tregex pattern in text or treebanks.

    For example, passives:  fastrnn search 'VP < (/^VB/ < was|were) < (VP < VBN)' essays/
    """
    from fastrnn.io.writers.matches import BRACKETS, COLOUR, MatchWriter
    from fastrnn.syntax.grammar import PatternError
    from fastrnn.syntax.search import Searcher
    from fastrnn.syntax.symbols import Symbols, Vocabulary
    from fastrnn.syntax.unused import UnusedLabels

    try:
        searcher = Searcher(re.sub("^ (?=-)", "", pattern))
    except PatternError as error:
        raise click.UsageError(str(error)) from None
    vocabulary = Vocabulary()

    def search(batch: ParsedBatch) -> tuple[ParsedBatch, Symbols, Search]:
        symbols = Symbols(batch.forest, vocabulary)
        found = searcher.search(symbols, unique=unique)
        found.counts[batch.forest.lengths == 0] = 0  # A blank line is no sentence.
        return batch, symbols, found

    parsing = reading.needs_parser
    with corpus_run(reading, output, models=[model] * parsing) as run:
        pipeline = None
        if parsing:
            pipeline = open_pipeline(model, False, None, function_tags=function_tags)
        marks = COLOUR if run.on_screen and not os.environ.get("NO_COLOR") else BRACKETS
        writer = MatchWriter(style, searcher.program.names, marks)
        unused, total, refused = UnusedLabels(searcher.program), 0, 0
        run.write(b"" if count else writer.head())
        for batch, symbols, found in run.map(search, pipeline, threads):
            refused = _report_refusals(run, batch, found, refused)
            unused.see(symbols)
            total += int(found.counts.sum())
            for lines in () if count else writer.render(batch, found):
                run.write(lines)
        run.write(b"%d\n" % total if count and not refused else b"")
        for warning in unused.warnings(may_add_functions=parsing and not function_tags):
            run.bar.say(f"warning: {warning}")


def _report_refusals(run: Run, batch: ParsedBatch, found: Search, before: int) -> int:
    """Name each refused tree, and return how many there have been. Too many end the search."""
    from fastrnn.syntax.search import TOO_MUCH_WORK, too_many_ways

    for number, tree in enumerate(found.too_many, before + 1):
        run.refuse(f"{batch.place(tree)}: {too_many_ways('--unique')}")
        if number == _MOST_REFUSALS:
            raise InputError(f"the search is stopped, as {number} trees have been refused")
    if found.too_slow is not None:
        raise InputError(f"{batch.place(found.too_slow)}: {TOO_MUCH_WORK}")
    return before + len(found.too_many)
