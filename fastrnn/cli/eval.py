"""`fastrnn eval`."""

import json
import math
from collections.abc import Iterable, Iterator
from dataclasses import asdict
from typing import Any

import click
from click.core import ParameterSource

from fastrnn.cli import eval_grammar
from fastrnn.cli.model_options import parse_tokens, search_options
from fastrnn.cli.scored_files import count_located, read_gold, read_parses
from fastrnn.cli.treebank import (
    binarized_option,
    encoding_option,
    json_option,
    max_length_option,
    print_lines,
    refuse_shared_input,
)
from fastrnn.errors import InputError
from fastrnn.evaluation import evalb
from fastrnn.evaluation.attachment import Attachment
from fastrnn.evaluation.details import details_of, tables
from fastrnn.evaluation.scoring import Score, count, summarize
from fastrnn.forest.cleaning import clean
from fastrnn.io.conllu.reader import is_conllu
from fastrnn.io.files import display_name, read_lines
from fastrnn.io.treebank import evalb_files
from fastrnn.tree import forest_of, trees_of

_MISMATCHES_SHOWN = 10
_CAPITALS = ("f1", "uas", "las", "upos")
_SCORING_OPTIONS = ("max_length", "binarized", "function_tags", "ignore")


@click.command("eval")
@click.argument("gold")
@click.argument("predicted", required=False)
@max_length_option
@binarized_option
@click.option(
    "--function-tags",
    is_flag=True,
    help="Compare labels with their function tags, and score those.",
)
@click.option(
    "--evalb", "parameter_file", metavar="PARAMETER_FILE", help="Behave and report as evalb does."
)
@click.option(
    "--ignore", multiple=True, metavar="LABEL", help="Leave this label or tag unscored. Repeatable."
)
@click.option(
    "--details",
    is_flag=True,
    help="Add scores by label and by length, tag confusions and the worst sentences.",
)
@json_option
@encoding_option
@search_options
def command(
    gold: str,
    predicted: str | None,
    parameter_file: str | None,
    details: bool,
    as_json: bool,
    encoding: str | None,
    **search: Any,
) -> None:
    """Score parses against a treebank.

    GOLD and PREDICTED are treebanks with the same sentences. Without PREDICTED, the words of GOLD
    are parsed first. A GOLD whose name ends in .conllu gives the scores of dependencies,
    lemmas and features.
    """
    scoring = {name: search.pop(name) for name in _SCORING_OPTIONS}
    refuse_shared_input(gold, predicted, parameter_file)
    if predicted is not None:
        _refuse_options(search, "PREDICTED, which is already parsed")
    if is_conllu(gold):
        _refuse_options([*scoring, "details", "parameter_file"], "CoNLL-U")
        attachment = eval_grammar.attachment(gold, predicted, encoding, search)
        print_lines([json.dumps(asdict(attachment))] if as_json else _table(attachment))
        return
    if parameter_file is not None:
        _refuse_options([*scoring, "details", "as_json"], "--evalb")
        print_lines(_evalb_report(gold, predicted, parameter_file, encoding, search))
        return
    if scoring["binarized"]:
        _refuse_options(["ignore"], "--binarized, which has no labels")
    tagged = scoring["function_tags"]
    located = read_gold(gold, function_tags=tagged, encoding=encoding)
    if predicted is None:
        # A sentence that is too long to be scored is not parsed, but keeps its place.
        limit = scoring["max_length"] or math.inf
        words = (tree.leaves() if tree.end <= limit else [] for tree in trees_of(located.forest))
        search["function_tags"] = tagged and eval_grammar.has_function_layer(search["model"])
        found = forest_of(parse_tokens(words, **search))
        counts = count(located.forest, found, **scoring)
    else:
        parses = read_parses(
            predicted, len(located.places), function_tags=tagged, encoding=encoding
        )
        found, counts = parses.forest, count_located(located, parses, predicted, **scoring)
    tallies = counts.tallies
    for label in sorted(set(scoring["ignore"]) - counts.names):
        click.echo(f"warning: --ignore {label!r}: no tree has this label or tag", err=True)
    score, more = summarize(tallies), details_of(counts, located) if details else {}
    functions = eval_grammar.function_scores(located.forest, found, counts) if tagged else {}
    if as_json:
        print_lines([json.dumps(asdict(score) | functions | more)])
    else:
        rows = eval_grammar.function_table(functions) if tagged else ()
        print_lines([*_table(score), *rows, *(tables(more) if details else ())])
    if score.errors:
        for mismatch in [row.mismatch for row in tallies if row.mismatch][:_MISMATCHES_SHOWN]:
            click.echo(mismatch, err=True)
        raise InputError(f"the words differ in {score.errors} of {score.sentences} sentences")


def _refuse_options(names: Iterable[str], other: str) -> None:
    context = click.get_current_context()
    for option in context.command.params:
        given = context.get_parameter_source(option.name or "") is ParameterSource.COMMANDLINE
        if given and option.name in names:
            raise click.UsageError(f"{option.opts[0]} cannot be used with {other}")


def _evalb_report(
    gold: str,
    predicted: str | None,
    parameter_file: str,
    encoding: str | None,
    search: dict[str, Any],
) -> Iterator[str]:
    parameters = evalb_files.read_parameters(parameter_file)
    wanted = evalb_files.read_sentences(read_lines(gold, encoding=encoding), display_name(gold))
    if predicted is None:
        cleaned, kept = clean(wanted)
        trees = dict(zip(kept.tolist(), trees_of(cleaned), strict=True))
        words = (trees[i].leaves() if i in trees else [] for i in range(len(wanted)))
        found = evalb_files.read_sentences(map(str, parse_tokens(words, **search)), "the parses")
    else:
        lines = read_lines(predicted, encoding=encoding)
        found = evalb_files.read_sentences(lines, display_name(predicted))
    return evalb.report(wanted, found, parameters, lambda line: click.echo(line, err=True))


def _table(score: Score | Attachment) -> Iterator[str]:
    for name, value in asdict(score).items():
        title = " ".join(x.upper() if x in _CAPITALS else x for x in name.split("_"))
        yield f"{title:18}{value:10.2f}" if isinstance(value, float) else f"{title:18}{value:10}"
