"""The parts of `fastrnn eval` that score dependencies and function tags."""

from collections.abc import Iterator
from dataclasses import asdict
from typing import Any

import click
import numpy as np

from fastrnn.base.escaping import printable
from fastrnn.cli.model_options import parse_tokens
from fastrnn.evaluation.attachment import Attachment, Parses, score_attachment
from fastrnn.evaluation.function_tags import count_function_tags
from fastrnn.evaluation.scoring import Counts
from fastrnn.forest.forest import Forest
from fastrnn.forest.labels import functions
from fastrnn.io.conllu.reader import read_for_scoring
from fastrnn.tree import forest_of, trees_of


def attachment(
    gold_path: str, predicted_path: str | None, encoding: str | None, search: dict[str, Any]
) -> Attachment:
    """Score a CoNLL-U file, or else the parses of the gold words."""
    gold, gold_tokens = read_for_scoring(gold_path, encoding=encoding)
    if predicted_path is None:
        words = (tree.leaves() for tree in trees_of(gold.forest))
        parses = forest_of(parse_tokens(words, dependencies=True, **search))
        return score_attachment(Parses(gold.forest), Parses(parses))
    predicted, predicted_tokens = read_for_scoring(predicted_path, encoding=encoding)

    def name(*trees: int) -> str:
        return "; ".join(
            f"{file}, line {lines[tree]}" if tree < len(lines) else f"{file} has ended"
            for (_, file, lines), tree in zip((gold, predicted), trees, strict=True)
        )

    sides = Parses(gold.forest, gold_tokens), Parses(predicted.forest, predicted_tokens)
    return score_attachment(*sides, name)


def has_function_layer(name: str) -> bool:
    """Whether a model has a function layer. Warn if its labels have no function tags either."""
    from fastrnn.annotation.annotator import missing_layer
    from fastrnn.chart.model import KIND
    from fastrnn.modelfile import read_model

    model = read_model(name, widen=False)
    if model.settings.get("function_width"):
        return True
    if model.kind == KIND and not any(map(functions, " ".join(model.strings("chains")).split())):
        click.echo(f"warning: {missing_layer(model.source, 'functions')}", err=True)
    return False


def function_scores(gold: Forest, predicted: Forest, counts: Counts) -> dict[str, Any]:
    """The F1 of function tags in the sentences that were scored: of all, and of each tag."""
    pairs = zip(counts.indices, counts.tallies, strict=True)
    scored = [tree for tree, tally in pairs if not tally.mismatch and tree < len(predicted)]
    alike = np.array(scored, np.intp)[gold.lengths[scored] == predicted.lengths[scored]]
    total, each = count_function_tags(gold.take(alike), predicted.take(alike))
    by_tag = {tag: {"f1": own.f1, **asdict(own)} for tag, own in each.items()}
    return {"function_f1": total.f1, "functions": by_tag}


def function_table(scores: dict[str, Any]) -> Iterator[str]:
    """The lines that show `function_scores`."""
    yield f"{'function F1':18}{scores['function_f1']:10.2f}"
    if scores["functions"]:
        yield from ("", f"{'function tag':18}{'F1':>10}{'gold':>10}{'predicted':>10}")
    for tag, row in scores["functions"].items():
        yield printable(f"{tag:18}{row['f1']:10.2f}{row['gold']:10}{row['predicted']:10}")
