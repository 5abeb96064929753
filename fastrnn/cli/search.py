"""`fastrnn search`."""

from __future__ import annotations

import os
import re
from typing import TYPE_CHECKING

import click

from fastrnn.cli.model_options import model_option, open_pipeline, threads_option
from fastrnn.cli.reading import corpus_run, read_options

if TYPE_CHECKING:
    from fastrnn.io.sources import Reading

_STARTS_WITH_TAG = r"^(?=-[A-Z]+-(?![\w-]|\.\w))"


class _Command(click.Command):
    """A command that reads an argument such as `-NONE- > NP` as a pattern, and not as options."""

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
    from fastrnn.syntax.unused import UnusedLabels

    try:
        searcher = Searcher(re.sub("^ (?=-)", "", pattern))
    except PatternError as error:
        raise click.UsageError(str(error)) from None
    unused, parsing = UnusedLabels(searcher), reading.needs_parser
    with corpus_run(reading, output, models=[model] * parsing) as run:
        pipeline = (
            open_pipeline(model, False, None, function_tags=function_tags) if parsing else None
        )
        marks = COLOUR if run.on_screen and not os.environ.get("NO_COLOR") else BRACKETS
        style = "count" if count else style
        writer = MatchWriter(searcher, style, unique=unique, marks=marks, refuse=run.refuse)
        run.write_all(writer, pipeline, threads)
        for warning in unused.warnings(may_add_functions=parsing and not function_tags):
            run.bar.say(f"warning: {warning}")
