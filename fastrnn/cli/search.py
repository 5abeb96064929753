"""`fastrnn search`."""

from __future__ import annotations

import os
import re
from typing import TYPE_CHECKING

import click

from fastrnn.cli.model_options import model_option, open_pipeline, threads_option
from fastrnn.cli.reading import corpus_run, output_format, read_options

if TYPE_CHECKING:
    from fastrnn.io.sources import Reading

_STYLES = ("text", "brackets", "json", "csv", "tsv")
_STARTS_WITH_TAG = r"^(?=-[A-Z]+-(?![\w-]|\.\w))"


class _Command(click.Command):
    """A command that reads an argument such as `-NONE- > NP` as a pattern, and not as options."""

    def parse_args(self, ctx: click.Context, args: list[str]) -> list[str]:
        return super().parse_args(ctx, [re.sub(_STARTS_WITH_TAG, " ", x) for x in args])


@click.command("search", cls=_Command)
@click.argument("pattern")
@read_options(trees=True)
@click.option("--named", is_flag=True, help="PATTERN names a construction, such as passive.")
@click.option("--lemmas", is_flag=True, help="Match words by their lemma: 'be' finds 'was'.")
@click.option("--count", is_flag=True, help="Print only the number of matches.")
@click.option(
    "--unique", is_flag=True, help="Take each node once, in however many ways it matches."
)
@click.option("--function-tags", is_flag=True, help="Parse text with labels such as NP-SBJ.")
@click.option(
    "--format",
    "style",
    type=click.Choice(_STYLES),
    help="Default: by the suffix of --output, or else text, with each match in its sentence.",
)
@click.option("--output", "-o", metavar="FILE", help="Default: standard output.")
@model_option
@threads_option
def command(
    pattern: str,
    reading: Reading,
    named: bool,
    lemmas: bool,
    count: bool,
    unique: bool,
    function_tags: bool,
    style: str | None,
    output: str | None,
    model: str,
    threads: int | None,
) -> None:
    """Find a Tregex pattern, or a named construction, in text or treebanks.

    \b
    fastrnn search 'NP < (PP < (IN < of))' essays/
    fastrnn search --named passive essays/
    """
    from fastrnn.io.writers.matches import BRACKETS, COLOUR, MatchWriter
    from fastrnn.syntax.grammar import PatternError
    from fastrnn.syntax.search import Searcher
    from fastrnn.syntax.unused import UnusedLabels

    if named:  # The constructions are written for plain labels and for words as they are spelt.
        pattern, unique, function_tags, lemmas = _construction(pattern), True, False, False
    try:
        searcher = Searcher(re.sub("^ (?=-)", "", pattern), lemmas=lemmas)
    except PatternError as error:
        raise click.UsageError(str(error)) from None
    style = "count" if count else output_format(style, output, _STYLES)
    unused, parsing = UnusedLabels(searcher), reading.needs_parser
    with corpus_run(reading, output, models=[model] * parsing) as run:
        layers = {"function_tags": function_tags, "dependencies": lemmas}
        pipeline = open_pipeline(model, False, None, **layers) if parsing else None
        # A language that lacks what the pattern needs says so before anything is read.
        if pipeline and named:
            pipeline.language.patterns()
        if pipeline and searcher.needs_heads:
            pipeline.language.head_rules()
        marks = COLOUR if run.on_screen and not os.environ.get("NO_COLOR") else BRACKETS
        writer = MatchWriter(searcher, style, output, unique=unique, marks=marks, refuse=run.refuse)
        run.write_all(writer, pipeline, threads, clean=named)
        warnings = unused.warnings(may_add_functions=parsing and not function_tags)
        for warning in () if named else warnings:
            run.bar.say(f"warning: {warning}")


def _construction(name: str) -> str:
    """The pattern of a named construction."""
    from fastrnn.languages import language_named

    constructions = language_named("english").patterns().constructions
    if name not in constructions:
        raise click.UsageError(
            f"there is no construction {name!r}; choose from {', '.join(constructions)}"
        )
    return constructions[name]
