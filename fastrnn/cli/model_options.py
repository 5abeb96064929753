"""The options that choose a model and how it searches."""

from __future__ import annotations

from collections.abc import Callable, Iterable, Iterator
from typing import TYPE_CHECKING, Any, TypeVar

import click

if TYPE_CHECKING:
    from fastrnn.pipeline import Pipeline
    from fastrnn.tree import Tree

F = TypeVar("F", bound=Callable[..., Any])

threads_option = click.option(
    "--threads", type=int, metavar="N", help="Default: the cores that this process may use."
)
model_option = click.option(
    "--model",
    default="en",
    metavar="MODEL",
    help="en (default), en-large, en-transformer, en-ssn or a file.",
)
_OPTIONS = (
    model_option,
    threads_option,
    click.option(
        "--encoder", metavar="FOLDER", help="Read the model's pretrained transformer from here."
    ),
    click.option(
        "--beam",
        type=int,
        metavar="K",
        help="Keep K candidates, up to 256. Default: 1, or 5 for an SSN.",
    ),
    click.option("--rbm", is_flag=True, help="Score parents with the model's RBM too."),
    click.option("--nudge", is_flag=True, help="Nudge the leaves and parse again."),
    click.option("--rerank", is_flag=True, help="Rerank the best trees with the shipped SSN."),
    click.option("--reranker", metavar="MODEL", help="Rerank with this SSN."),
    click.option("--exact", is_flag=True, help="Compute in float32, with no pruning."),
)
_RESEARCH_OPTIONS = ("encoder", "beam", "rbm", "nudge", "rerank", "reranker", "exact")


class GroupedCommand(click.Command):
    """A command whose help lists the everyday options above those for research."""

    def format_options(self, ctx: click.Context, formatter: click.HelpFormatter) -> None:
        options = [param for param in self.get_params(ctx) if isinstance(param, click.Option)]
        for title, is_research in (("Options", False), ("Research options", True)):
            group = [x for x in options if (x.name in _RESEARCH_OPTIONS) == is_research]
            with formatter.section(title):
                formatter.write_dl(list(filter(None, (x.get_help_record(ctx) for x in group))))


def search_options(command: F) -> F:
    """Add the options to a command, which gets them as keyword arguments."""
    for option in reversed(_OPTIONS):
        command = option(command)
    return command


def open_pipeline(model: str, rerank: bool, reranker: str | None, **options: Any) -> Pipeline:
    """Load the model with the options that were given, except for `threads`."""
    from fastrnn.modelfile import read_model
    from fastrnn.pipeline import Options, Pipeline

    chosen = Options(reranker=rerank or None if reranker is None else reranker, **options)
    return Pipeline(read_model(model, widen=False).without_checkpoint(), chosen)


def parse_tokens(
    sentences: Iterable[list[str]], threads: int | None, **search: Any
) -> Iterator[Tree]:
    """Parse tokenized sentences with the options that were given."""
    from fastrnn.parser import Parser

    return Parser(open_pipeline(**search)).parse_many(sentences, threads=threads)
