"""`fastrnn compare`."""

import json
from collections.abc import Iterator
from dataclasses import asdict

import click

from fastrnn.cli.scored_files import count_located, read_gold, read_parses
from fastrnn.cli.treebank import (
    binarized_option,
    encoding_option,
    json_option,
    max_length_option,
    print_lines,
    refuse_shared_input,
)
from fastrnn.evaluation.significance import Comparison, compare_tallies


@click.command("compare")
@click.argument("gold")
@click.argument("a")
@click.argument("b")
@max_length_option
@binarized_option
@click.option(
    "--trials",
    type=click.IntRange(min=1),
    metavar="N",
    default=10_000,
    show_default=True,
    help="Number of permutations.",
)
@click.option("--seed", type=click.IntRange(min=0), metavar="N", default=0, help="Random seed.")
@json_option
@encoding_option
def command(
    gold: str,
    a: str,
    b: str,
    max_length: int | None,
    binarized: bool,
    trials: int,
    seed: int,
    as_json: bool,
    encoding: str | None,
) -> None:
    """Test whether two parsers' scores differ by more than chance.

    A and B are parses of the sentences of GOLD. This is a stratified randomization test.
    """
    refuse_shared_input(gold, a, b)
    located = read_gold(gold, encoding=encoding)
    tallies = []
    for path in (a, b):
        parses = read_parses(path, len(located.places), encoding=encoding)
        counts = count_located(located, parses, path, max_length=max_length, binarized=binarized)
        tallies.append(counts.tallies)
    comparison = compare_tallies(*tallies, trials=trials, seed=seed)
    print_lines([json.dumps(asdict(comparison))] if as_json else _table(comparison))


def _table(comparison: Comparison) -> Iterator[str]:
    yield f"{'':10}{'A':>8}{'B':>8}{'B - A':>8}{'p':>10}"
    rows = {"precision": comparison.precision, "recall": comparison.recall, "F1": comparison.f1}
    for name, row in rows.items():
        yield f"{name:10}{row.a:8.2f}{row.b:8.2f}{row.difference:+8.2f}{row.p_value:10.4g}"
    kind = "all that are possible" if comparison.exact else "drawn at random"
    yield f"sentences: {comparison.sentences}; exchanges: {comparison.trials}, {kind}"
