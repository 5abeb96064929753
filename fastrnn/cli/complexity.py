"""`fastrnn complexity`."""

from __future__ import annotations

from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from typing import TYPE_CHECKING

import click

from fastrnn.cli.model_options import model_option, open_pipeline, threads_option
from fastrnn.cli.reading import corpus_run, output_format, read_options
from fastrnn.errors import InputError

if TYPE_CHECKING:
    from fastrnn.io.documents import ParsedBatch
    from fastrnn.io.sources import Reading
    from fastrnn.pipeline import Pipeline
    from fastrnn.syntax.spans import Spans

_STYLES = ("csv", "tsv", "json")


@click.command("complexity")
@read_options(trees=True)
@click.option(
    "--measures",
    "groups",
    multiple=True,
    type=click.Choice(["l2sca", "depth", "phrases", "dependencies", "constructions", "all"]),
    help="The columns to print; it may be repeated. Default: l2sca.",
)
@click.option(
    "--patterns", metavar="FILE", help="Count these too: a name, a tab and a pattern on each line."
)
@click.option(
    "--keep",
    multiple=True,
    metavar="FIELD",
    help="Copy this field of each input row; it may be repeated.",
)
@click.option(
    "--per",
    type=click.Choice(["document", "sentence"]),
    default="document",
    help="What gets a row. Default: document.",
)
@click.option("--matches", metavar="FILE", help="List every span that was counted in this file.")
@click.option(
    "--format",
    "style",
    type=click.Choice(_STYLES),
    help="Default: by the suffix of --output, or else csv.",
)
@click.option("--output", "-o", metavar="FILE", help="Default: standard output.")
@model_option
@threads_option
def command(
    reading: Reading,
    groups: tuple[str, ...],
    patterns: str | None,
    keep: tuple[str, ...],
    per: str,
    matches: str | None,
    style: str | None,
    output: str | None,
    model: str,
    threads: int | None,
) -> None:
    """Measure syntactic complexity: Lu's (2010) indices, depth, phrases and constructions."""
    from fastrnn.io.patterns import read_patterns
    from fastrnn.io.writers.measures import MeasureWriter
    from fastrnn.syntax.measures import Measures, chosen_groups

    style, keep = output_format(style, output, _STYLES), tuple(dict.fromkeys(keep))
    own_patterns = {} if patterns is None else read_patterns(patterns)
    models = [model] * reading.needs_parser
    _check_outputs(reading, output, matches, patterns, models)
    with (
        corpus_run(reading, output, models=models, keep=keep) as run,
        _listing(matches) as on_spans,
    ):
        pipeline = _pipeline_for(model, groups) if reading.needs_parser else None
        language = pipeline.language.name if pipeline else "english"
        has_dependencies = bool(pipeline and pipeline.options.dependencies)
        default = ["l2sca"] if language == "english" or not own_patterns else []
        groups = chosen_groups(groups or default, language, has_dependencies)
        writer = MeasureWriter(
            Measures(groups, own_patterns, language),
            style,
            output,
            per_sentence=per == "sentence",
            keep=keep,
            warn=lambda message: run.bar.say(f"warning: {message}"),
            on_spans=on_spans,
        )
        run.write_all(writer, pipeline, threads, clean=True)


def _pipeline_for(model: str, groups: tuple[str, ...]) -> Pipeline:
    """The model, with its dependency layer if that is asked for, or if "all" is and it has one."""
    if "all" in groups:
        with suppress(InputError):
            return open_pipeline(model, False, None, dependencies=True)
    return open_pipeline(model, False, None, dependencies="dependencies" in groups)


def _check_outputs(
    reading: Reading,
    output: str | None,
    matches: str | None,
    patterns: str | None,
    models: list[str],
) -> None:
    """Refuse an output that would overwrite the patterns, an input or the other output."""
    from fastrnn.base.atomic import check_output
    from fastrnn.modelfile import locate

    if matches == "-" and output in (None, "-"):
        raise click.UsageError("--matches and the table cannot both go to standard output")
    if output not in (None, "-") and patterns:
        check_output(str(output), [patterns])
    if matches not in (None, "-"):
        others = [x for x in (output, patterns) if x not in (None, "-")]
        inputs = [*(x.path for x in reading.sources), *reading.folders, *map(locate, models)]
        check_output(str(matches), [*inputs, *map(str, others)])


@contextmanager
def _listing(path: str | None) -> Iterator[Callable[[ParsedBatch, dict[str, Spans]], None] | None]:
    """Open the file of `--matches`, and give the function that writes a batch's spans to it."""
    from fastrnn.base.atomic import partial_output
    from fastrnn.io.writers.measures import SPAN_COLUMNS, span_lines
    from fastrnn.io.writers.tables import header

    if path is None:
        yield None
        return
    style = output_format(None, path, _STYLES)
    # The header waits for the first batch, so that a run that reads nothing leaves nothing.
    head = [header(SPAN_COLUMNS, style, path)]

    def write_spans(batch: ParsedBatch, spans: dict[str, Spans]) -> None:
        for lines in span_lines(batch, spans, style):
            write(head.pop() + lines if head else lines)

    with partial_output(None if path == "-" else path) as write:
        yield write_spans
        write(b"".join(head))
