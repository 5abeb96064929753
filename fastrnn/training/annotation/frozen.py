"""The base of both recipes, which train a layer over a frozen parser."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from typing import ClassVar

import numpy as np

from fastrnn.annotation._linked import LinkedTrees
from fastrnn.annotation.annotator import symbols_of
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


class LayerLearner(Learner):
    """Trains one layer on the parser's own trees, so that it learns how far to trust them.

    Each step parses its sentences afresh, which keeps memory small for a corpus of any size.
    """

    prefix: ClassVar[str]  # of the names of the layer's tensors and of its width
    default_units: ClassVar[int]
    matrices: ClassVar[tuple[str, ...]]  # these start at random, and other tensors as zeros

    def __init__(self, job: Job, vocabularies: Mapping[str, Sequence[str]]) -> None:
        """`vocabularies` list the classes that occur in the training data."""
        super().__init__(job)
        assert job.start is not None
        self.start, self.lengths = job.start, job.trees.lengths
        self.engine = ChartEngine(job.start, Search())
        self.layer: Layer = job.settings[Layer]
        self.width = f"{self.prefix}_width"
        self.continues = bool(job.start.settings.get(self.width)) and not self.layer.hidden_units
        self.model = self._initial(vocabularies)

    def _initial(self, wanted: Mapping[str, Sequence[str]]) -> Model:
        start, parser = self.start, self.engine.model
        vocabularies = {
            name: list(dict.fromkeys([*(start.strings(name) if self.continues else ()), *classes]))
            for name, classes in wanted.items()
        }
        model = replace(start, vocabularies=start.vocabularies | vocabularies)
        if not self.continues:
            units = self.layer.hidden_units or self.default_units
            model.settings = start.settings | {self.width: units}
        rng, own = np.random.default_rng(self.job.seed), {}
        shapes = layer_shapes(model, parser.encoder.state_units, len(parser.inventory.names))
        for name, shape in shapes.items():
            if name.startswith(self.prefix):
                own[name] = tensor = np.zeros(shape, np.float32)
                if self.continues:
                    old = start.tensors[name]
                    tensor[..., : old.shape[-1]] = old
                elif name in self.matrices:
                    tensor[:] = rng.standard_normal(shape) * 0.7 * shape[0] ** -0.5
        model.tensors = start.tensors | own
        return model

    def parsed(self, gold: Forest, rng: np.random.Generator) -> tuple[Forest, LinkedTrees, Floats]:
        """The parses of some sentences, and their states with dropout, shape (tokens, units)."""
        forest, vectors = self.engine.parse_with_vectors(request_of(gold))
        states = vectors.floats()
        _operations.dropout(states, self.layer.state_dropout, int(rng.integers(1 << 32)))
        linked = LinkedTrees(
            forest, 0, len(forest), *symbols_of(forest, self.engine.model.inventory.names)
        )
        return forest, linked, states

    def score_start(self) -> dict[str, float]:
        return self.score(self.start) if self.continues else {}

    def finish(self, model: Model) -> Model:
        """The parser keeps its own provenance, and gains the layer's."""
        about = {name: value for name, value in model.provenance.items() if name != "from"}
        return replace(model, provenance=self.start.provenance | {about.pop("recipe"): about})
