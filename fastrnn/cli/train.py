"""`fastrnn train`."""

from __future__ import annotations

import warnings
from typing import Any

import click

from fastrnn.cli.model_options import threads_option
from fastrnn.cli.treebank import encoding_option


def _pairs(
    context: click.Context, option: click.Parameter, given: tuple[str, ...]
) -> dict[str, str]:
    for pair in given:
        if "=" not in pair:
            raise click.BadParameter(f"{pair!r} is not KEY=VALUE")
    return dict(pair.split("=", 1) for pair in given)


@click.command("train", context_settings={"show_default": True})
@click.argument("treebanks", nargs=-1, metavar="[TREEBANK]...")
@click.option("--dev", multiple=True, metavar="TREEBANK", help="Trees to choose the best pass on.")
@click.option("--output", "-o", default="model.safetensors", metavar="FILE", help="The model.")
@click.option(
    "--passes",
    type=int,
    metavar="N",
    show_default="50, or 4 for a transformer",
    help="The most passes over the trees.",
)
@click.option(
    "--patience", default=10, metavar="N", help="Stop after N passes with no gain; 0 never."
)
@click.option(
    "--encoder",
    metavar="NAME_OR_FOLDER",
    help="Fine-tune this pretrained BERT, RoBERTa or XLM-R, from Hugging Face or a folder.",
)
@click.option(
    "--language",
    type=click.Choice(["english", "generic"]),
    show_default="english if the tags and labels are Penn's",
    help="The rules for tokens, sentences and heads.",
)
@click.option("--vectors", metavar="FILE", help="Word vectors, as word2vec or GloVe text.")
@click.option("--from", "start", metavar="MODEL", help="Go on from this model, such as en.")
@click.option("--teacher", metavar="MODEL", help="Also learn this model's scores for the trees.")
@click.option(
    "--recipe",
    default="default",
    type=click.Choice(
        [
            "default",
            "paper",
            "transformer",
            "rbm",
            "functions",
            "dependencies",
            "gssn",
            "dssn",
            "dgssn",
        ]
    ),
    help="What to train.",
)
@click.option(
    "--set",
    "settings",
    multiple=True,
    callback=_pairs,
    metavar="KEY=VALUE",
    help="Change one of the recipe's settings.",
)
@click.option("--seed", default=0, metavar="N", help="Seeds every random choice.")
@threads_option
@click.option("--resume", is_flag=True, help="Go on from the checkpoint beside the output.")
@click.option("--log", metavar="FILE", help="Write each pass's figures as a line of JSON.")
@click.option("--plot", metavar="FILE", help="Draw the learning curve, as .png, .svg or .pdf.")
@click.option("--skip-malformed", is_flag=True, help="Name and count bad trees, and go on.")
@encoding_option
def command(treebanks: tuple[str, ...], dev: tuple[str, ...], output: str, **options: Any) -> None:
    """Train a model on treebanks.

    Each TREEBANK is a file or a folder of bracketed trees. With none, it trains on the small sample
    in the package. Without --dev, a tenth of the trees is set aside.
    """
    from fastrnn.training.run import DivergedWarning, train

    warnings.simplefilter("error", DivergedWarning)
    try:
        train(treebanks or None, dev=dev or None, output=output, progress=True, **options)
    except DivergedWarning as warning:
        raise click.ClickException(f"{warning} in {output}") from None
    click.echo(f"The best model is in {output}.", err=True)
