"""`fastrnn info`."""

from __future__ import annotations

import json
from collections.abc import Iterator, Mapping
from typing import Any

import click

from fastrnn import __version__
from fastrnn.base.escaping import printable
from fastrnn.cli.treebank import json_option, print_lines


def _lines(facts: Mapping[str, Any], indent: str = "") -> Iterator[str]:
    for name, value in facts.items():
        if isinstance(value, dict) and name != "settings":
            yield f"{indent}{name}:"
            yield from _lines(value, indent + "  ")
            continue
        if isinstance(value, dict):
            nested = {key: item for key, item in value.items() if isinstance(item, dict)}
            yield from _lines(nested, indent)
            value = " ".join(f"{k}={str(x).lower()}" for k, x in value.items() if k not in nested)
        elif isinstance(value, list):
            value = ", ".join(map(str, value))
        yield f"{indent}{name}: {round(value, 2) if isinstance(value, float) else value}"


@click.command("info")
@click.argument("model", default="en")
@json_option
def command(model: str, as_json: bool) -> None:
    """Describe a model, and how this machine runs it. MODEL is a shipped name or a file."""
    from fastrnn.annotation.shapes import check_layers
    from fastrnn.base.threads import thread_count
    from fastrnn.chart.model import ChartModel
    from fastrnn.kernels import _kernels
    from fastrnn.modelfile import read_model, shipped_models
    from fastrnn.pipeline import Options, Pipeline

    whole = read_model(model)
    file = whole.without_checkpoint()
    if "pretrained" in file.settings:  # Describing a model is no reason to fetch its transformer.
        check_layers(ChartModel(file))
    else:
        Pipeline(file, Options())
    facts = {
        "fastrnn": __version__,
        "instruction_set": _kernels.in_use(),
        "available_instruction_sets": _kernels.available(),
        "threads": thread_count(None),
        "shipped_models": shipped_models(),
        "model": model,
        "format": whole.format,
        "kind": file.kind,
        "checkpoint": bool(whole.checkpoint),
        "parameters": sum(tensor.size for tensor in file.tensors.values()),
        "vocabularies": {name: len(file.strings(name)) for name in file.vocabularies},
        "settings": file.settings,
        "provenance": file.provenance,
    }
    print_lines([json.dumps(facts)] if as_json else map(printable, _lines(facts)))
