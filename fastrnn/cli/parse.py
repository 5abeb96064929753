"""`fastrnn parse`."""

from __future__ import annotations

from typing import TYPE_CHECKING, Any

import click

from fastrnn.cli.model_options import GroupedCommand, open_pipeline, search_options
from fastrnn.cli.reading import corpus_run, output_format, read_options

if TYPE_CHECKING:
    from fastrnn.io.sources import Reading


_STYLES = ["brackets", "pretty", "json", "conllu", "html", "latex", "svg"]


@click.command("parse", cls=GroupedCommand)
@read_options()
@click.option("--output", "-o", metavar="FILE", help="Default: standard output.")
@click.option(
    "--format",
    "style",
    type=click.Choice(_STYLES),
    help="Default: by the output's suffix, or else brackets.",
)
@click.option(
    "--select", multiple=True, metavar="LABEL", help="Print only the phrases with this label."
)
@click.option("--root", default="TOP", metavar="LABEL", help="The root's label. Default: TOP.")
@click.option("--nbest", type=int, metavar="K", help="Print up to K trees a sentence; at most 100.")
@click.option("--confidence", is_flag=True, help="Give each phrase's chance of being right.")
@click.option("--function-tags", is_flag=True, help="Add function tags to labels, as in NP-SBJ.")
@click.option("--dependencies", is_flag=True, help="Add heads and relations to JSON.")
@search_options
def command(
    reading: Reading,
    output: str | None,
    style: str | None,
    select: tuple[str, ...],
    root: str,
    nbest: int | None,
    threads: int | None,
    **search: Any,
) -> None:
    """Parse text from files, folders or standard input.

    Plain text gets one output line for each input line. Tables, Markdown, HTML, Word, PDF and
    subtitles are recognised by their suffixes, and get one output line for each sentence.
    """
    from fastrnn.io.writers.formats import Format, open_writer

    style = output_format(style, output, _STYLES)
    form = Format(style, select, nbest, search["confidence"], root)
    if search["dependencies"] and style not in ("json", "conllu"):
        raise click.UsageError("--dependencies needs --format json or --format conllu")
    search["dependencies"] |= style == "conllu"
    with corpus_run(reading, output, models=[search["model"], search["reranker"]]) as run:
        pipeline, writer = open_pipeline(**search), open_writer(form)
        form.check(pipeline.model, search["function_tags"])
        run.write_all(writer, pipeline, threads, nbest=nbest, apart=style == "conllu")
