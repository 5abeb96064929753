"""`fastrnn complexity`."""

from __future__ import annotations

from typing import TYPE_CHECKING

import click

from fastrnn.cli.model_options import model_option, open_pipeline, threads_option
from fastrnn.cli.reading import corpus_run, read_options

if TYPE_CHECKING:
    from fastrnn.io.sources import Reading


@click.command("complexity")
@read_options(trees=True)
@click.option(
    "--format", "style", type=click.Choice(["csv", "json"]), default="csv", help="Default: csv."
)
@click.option("--output", "-o", metavar="FILE", help="Default: standard output.")
@model_option
@threads_option
def command(
    reading: Reading, style: str, output: str | None, model: str, threads: int | None
) -> None:
    """Measure each document's syntactic complexity, as Lu's (2010) L2SCA does."""
    from fastrnn.io.writers.measures import MeasureWriter

    parsing = reading.needs_parser
    with corpus_run(reading, output, models=[model] * parsing) as run:
        pipeline = open_pipeline(model, False, None) if parsing else None
        run.write_all(MeasureWriter(style), pipeline, threads, clean=True)
