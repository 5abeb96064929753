"""The settings, vocabularies and tensors of the function and dependency layers."""

from __future__ import annotations

import re
from dataclasses import dataclass

from fastrnn.base.arrays import Shapes
from fastrnn.base.settings import setting
from fastrnn.chart.model import ChartModel
from fastrnn.modelfile import Model
from fastrnn.nn.dense import dense_shapes

ROOT = "root"
# The large tables. Parsing reads them in int8, as a compact file stores them.
SPELLINGS, WORD_ROWS, MORPHOLOGY_ROWS = TABLES = (
    "function.spellings",
    "dependency.spellings",
    "morphology.rows",
)
# Arcs longer than this share one distance score.
MAX_DISTANCE = 16
# Rows of each hashed table. This and the counts below are fixed by `_linked.pyx`.
BUCKETS = 1 << 14
# Labels and tags around a word and around a phrase, and where the two ends of an arc meet.
WORD_CONTEXTS, PHRASE_CONTEXTS, JOINTS = 7, 9, 5
# The words that a phrase reads.
PHRASE_WORDS = 3

_FIELD = re.compile(r"[^\s\ud800-\udfff]+")
_FUNCTIONS = re.compile(r"-[^\s()\ud800-\udfff]+")


@dataclass(frozen=True)
class LayerSettings:
    """The settings of the layers in a saved model."""

    dependency_width: int = setting(0, "hidden units of the dependency layer; 0 for none", 0, 2048)
    arc_width: int = setting(64, "width of a word's vectors as dependent and as head", 1, 512)
    morphology_width: int = setting(0, "hidden units for features and lemmas; 0 for none", 0, 2048)
    guidelines: bool = setting(False, "dependencies obey the guidelines of Universal Dependencies")
    function_width: int = setting(0, "hidden units of the function layer; 0 for none", 0, 2048)


def _dependency_shapes(model: Model, settings: LayerSettings, inputs: int, symbols: int) -> Shapes:
    relations, tags = model.strings("relations"), model.strings("universal_tags")
    if relations.count(ROOT) != 1 or len(relations) < 2 or not tags:
        raise model.refuse("it needs universal tags, and `root` and another among its relations")
    if not all(map(_FIELD.fullmatch, relations + tags)):
        raise model.refuse("a relation or universal tag is empty, or has white space")
    hidden, arc = settings.dependency_width, settings.arc_width
    return {
        **dense_shapes("dependency.hidden", inputs, hidden),
        **dense_shapes("dependency.parts", hidden, 4 * arc),
        **dense_shapes("dependency.relation", arc, len(relations)),
        **dense_shapes("dependency.tag", hidden, len(tags)),
        "dependency.distance": (2 * MAX_DISTANCE + 1,),
        "dependency.root": (arc,),
        # What the tree adds. At zero, these change nothing.
        "dependency.context": (WORD_CONTEXTS * symbols, hidden),
        "dependency.branches": (BUCKETS, 4),
        "dependency.siblings": (BUCKETS, 1),
        "dependency.joints": (JOINTS * symbols, arc),
    }


def _morphology_shapes(model: Model, settings: LayerSettings, inputs: int) -> Shapes:
    hidden = settings.morphology_width
    return {
        WORD_ROWS: (BUCKETS, settings.dependency_width),
        MORPHOLOGY_ROWS: (BUCKETS, hidden),
        **dense_shapes("morphology.hidden", inputs, hidden),
        **dense_shapes("morphology.analysis", hidden, len(model.strings("analyses"))),
    }


def _function_shapes(model: Model, settings: LayerSettings, inputs: int, symbols: int) -> Shapes:
    functions = model.strings("functions")
    if not all(map(_FUNCTIONS.fullmatch, functions)):
        raise model.refuse("a function tag lacks its hyphen, or has a bracket or white space")
    hidden = settings.function_width
    return {
        "function.words": (inputs, PHRASE_WORDS * hidden),
        SPELLINGS: (BUCKETS, hidden),
        "function.context": (PHRASE_CONTEXTS * symbols, hidden),
        **dense_shapes("function.tags", hidden, 1 + len(functions)),
    }


def layer_shapes(model: Model, state_units: int, names: int) -> Shapes:
    """The shape of each tensor of the layers, given the model's settings and vocabularies.

    `names` counts its tags and labels. Two more symbols stand for no node and for an unknown name.
    """
    settings = model.settings_as(LayerSettings())
    shapes: Shapes = {}
    if settings.dependency_width:
        shapes |= _dependency_shapes(model, settings, state_units, names + 2)
        if settings.morphology_width:
            shapes |= _morphology_shapes(model, settings, state_units)
    if settings.function_width:
        shapes |= _function_shapes(model, settings, state_units, names + 2)
    return shapes


def check_layers(parser: ChartModel) -> None:
    """Refuse a model unless the tensors that its parser does not use are those of its layers."""
    model = parser.file
    shapes = layer_shapes(model, parser.encoder.state_units, len(parser.inventory.names))
    model.check_shapes(shapes)
    in_int8 = parser.other_tensors.intersection(model.compact) - set(TABLES)
    if extra := sorted(parser.other_tensors - shapes.keys() | in_int8):
        raise model.refuse(f"tensor {extra[0]!r} has no place in it")
