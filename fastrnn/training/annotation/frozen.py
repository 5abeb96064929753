"""What the two recipes share: a parser that stays as it is, and a layer that grows on it."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from typing import ClassVar, NamedTuple

import numpy as np

from fastrnn.annotation._outline import Outline
from fastrnn.annotation.annotator import Symbols
from fastrnn.annotation.shapes import layer_shapes
from fastrnn.base.arrays import Floats
from fastrnn.base.settings import setting
from fastrnn.chart.engine import ChartEngine
from fastrnn.chart.search import Search
from fastrnn.forest.forest import Forest
from fastrnn.modelfile import Model
from fastrnn.nn import _operations
from fastrnn.training.learner import Job, Learner, request_of


@dataclass(frozen=True)
class Layer:
    """The settings of a layer over a frozen parser."""

    hidden_units: int = setting(
        0, "start a new layer of this width; with 0, go on from the model's if it has one", 0, 2048
    )
    state_dropout: float = setting(0.1, "share of the encoder's outputs that is dropped", 0, 0.9)


class Parsed(NamedTuple):
    """The parser's trees for some sentences, and its states, shape (tokens, state_units)."""

    forest: Forest
    outline: Outline
    states: Floats


class LayerLearner(Learner):
    """Trains one layer on the parser's own trees, so that it learns how far to trust them.

    Each step parses its sentences afresh, which keeps memory small for a corpus of any size.
    """

    prefix: ClassVar[str]  # of the names of the layer's tensors and of its width
    default_units: ClassVar[int]
    matrices: ClassVar[tuple[str, ...]]  # these start at random, and other tensors as zeros

    def __init__(self, job: Job, vocabularies: Mapping[str, Sequence[str]]) -> None:
        """`vocabularies` have the classes that the training data needs."""
        super().__init__(job)
        assert job.start is not None
        self.start, self.lengths = job.start, job.trees.lengths
        self.engine = ChartEngine(job.start, Search())
        self.symbols = Symbols(self.engine.model.inventory.names)
        self.layer: Layer = job.settings[Layer]
        self.width = f"{self.prefix}_width"
        self.goes_on = bool(job.start.settings.get(self.width)) and not self.layer.hidden_units
        self.model = self._initial(vocabularies)

    def _initial(self, wanted: Mapping[str, Sequence[str]]) -> Model:
        start, parser = self.start, self.engine.model
        vocabularies = {
            name: list(dict.fromkeys([*(start.strings(name) if self.goes_on else ()), *classes]))
            for name, classes in wanted.items()
        }
        model = replace(start, vocabularies=start.vocabularies | vocabularies)
        if not self.goes_on:
            units = self.layer.hidden_units or self.default_units
            model.settings = start.settings | {self.width: units}
        rng, own = np.random.default_rng(self.job.seed), {}
        shapes = layer_shapes(model, parser.encoder.state_units, len(parser.inventory.names))
        for name, shape in shapes.items():
            if name.startswith(self.prefix):
                own[name] = tensor = np.zeros(shape, np.float32)
                if self.goes_on:
                    old = start.tensors[name]
                    tensor[..., : old.shape[-1]] = old
                elif name in self.matrices:
                    tensor[:] = rng.standard_normal(shape) * 0.7 * shape[0] ** -0.5
        model.tensors = start.tensors | own
        return model

    def parsed(self, gold: Forest, rng: np.random.Generator) -> Parsed:
        """What the layer is given for these sentences, with dropout."""
        forest, vectors = self.engine.parse_with_vectors(request_of(gold))
        states = vectors.floats()
        _operations.dropout(states, self.layer.state_dropout, int(rng.integers(1 << 32)))
        outline = Outline(forest, 0, len(forest), self.symbols.of(forest), self.symbols.count)
        return Parsed(forest, outline, states)

    def score_start(self) -> dict[str, float]:
        return self.score(self.start) if self.goes_on else {}

    def finish(self, model: Model) -> Model:
        """The parser keeps its own provenance, and gains the layer's."""
        about = {name: value for name, value in model.provenance.items() if name != "from"}
        return replace(model, provenance=self.start.provenance | {about.pop("recipe"): about})
