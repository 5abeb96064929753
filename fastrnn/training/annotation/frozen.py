"""The base of both recipes, which train a layer over a frozen parser."""

from __future__ import annotations

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import ClassVar

import numpy as np

from fastrnn.annotation._linked import LinkedTrees
from fastrnn.annotation.annotator import Annotator, symbols_of
from fastrnn.annotation.shapes import TABLES, layer_shapes
from fastrnn.base.arrays import Floats, runs
from fastrnn.base.settings import setting
from fastrnn.base.threads import ordered_map
from fastrnn.chart.engine import ChartEngine
from fastrnn.chart.search import Search
from fastrnn.encoders.interface import TokenStates
from fastrnn.forest.forest import Forest
from fastrnn.modelfile import Model
from fastrnn.nn import _operations
from fastrnn.nn.packing import padded
from fastrnn.training.learner import PARSED_TOGETHER, Indices, Job, Learner, in_chunks, request_of

# The encoder's states for the training sentences are kept if they take no more memory than this.
CACHE_BYTES = 512 << 20


@dataclass(frozen=True)
class Layer:
    """The settings of a layer over a frozen parser."""

    hidden_units: int = setting(
        0, "start a new layer of this width; with 0, go on from the model's if it has one", 0, 2048
    )
    state_dropout: float = setting(0.1, "share of the encoder's outputs that is dropped", 0, 0.9)


class LayerLearner(Learner):
    """Trains one layer on the parser's own trees, so that it learns how far to trust them.

    The sentences are parsed once. If their states would not fit in CACHE_BYTES, each step parses
    its own instead, which keeps memory small for a corpus of any size.
    """

    prefixes: ClassVar[tuple[str, ...]]  # of the layer's tensors; the first also names its width
    default_units: ClassVar[int]
    matrices: ClassVar[tuple[str, ...]]  # these start at random, and other tensors as zeros

    def __init__(self, job: Job) -> None:
        super().__init__(job)
        assert job.start is not None
        self.start, self.lengths = job.start, job.trees.lengths
        self.engine = ChartEngine(job.start, Search())
        self.names = self.engine.model.inventory.names
        self.layer: Layer = job.settings[Layer]
        self.width = f"{self.prefixes[0]}_width"
        self.continues = bool(job.start.settings.get(self.width)) and not self.layer.hidden_units

    def extended(self, vocabulary: str, entries: Iterable[str]) -> list[str]:
        """Some entries, after those that the model's own layer has if training continues it."""
        has_old = self.continues and vocabulary in self.start.vocabularies
        return list(dict.fromkeys([*(self.start.strings(vocabulary) if has_old else ()), *entries]))

    def initial_model(
        self, vocabularies: Mapping[str, Sequence[str]], settings: Mapping[str, object]
    ) -> Model:
        """The parser with a layer that has these vocabularies, and any settings but its width."""
        start = self.start
        model = replace(
            start,
            settings=start.settings | dict(settings),
            vocabularies=start.vocabularies | {name: list(x) for name, x in vocabularies.items()},
            tensors={k: x for k, x in start.tensors.items() if not k.startswith(self.prefixes)},
        )
        if not self.continues:
            model.settings[self.width] = self.layer.hidden_units or self.default_units
        rng = np.random.default_rng(self.job.seed)
        shapes = layer_shapes(model, self.engine.model.encoder.state_units, len(self.names))
        for name, shape in shapes.items():
            if name.startswith(self.prefixes):
                model.tensors[name] = tensor = np.zeros(shape, np.float32)
                if self.continues and (old := start.tensors.get(name)) is not None:
                    tensor[..., : old.shape[-1]] = old
                elif name in self.matrices:
                    tensor[:] = rng.standard_normal(shape) * 0.7 * shape[0] ** -0.5
        if start.compact:
            tables = [name for name in TABLES if name.startswith(self.prefixes)]
            model.compact = sorted({*start.compact, *tables} & model.tensors.keys())
        return model

    def _parse_all(self, trees: Forest) -> tuple[Forest, TokenStates]:
        width = self.engine.model.encoder.state_units
        rows, forests, done = np.empty((len(trees.tags), padded(width)), np.uint8), [], 0
        requests = map(request_of, in_chunks(trees, PARSED_TOGETHER))
        parses = ordered_map(self.engine.parse_with_vectors, requests, self.job.threads)
        for forest, states in parses:
            rows[done : done + len(states.rows)] = states.rows
            done += len(states.rows)
            forests.append(forest)
        return Forest.concatenate(forests), states._replace(rows=rows)

    @cached_property
    def _parsed_training(self) -> tuple[Forest, TokenStates] | None:
        if len(self.job.trees.tags) * self.engine.model.encoder.state_units > CACHE_BYTES:
            return None
        return self._parse_all(self.job.trees)

    @cached_property
    def _parsed_dev(self) -> tuple[Forest, TokenStates]:
        return self._parse_all(self.job.dev)

    def begin_step(self, pool: object) -> None:
        """Parse the training sentences before the first step, so that no two threads do."""
        _ = self._parsed_training

    def tokens_of(self, examples: Indices) -> Indices:
        """The indices of some training sentences' words."""
        return runs(self.job.trees.token_bounds[examples], self.lengths[examples])

    def parsed(
        self, examples: Indices, rng: np.random.Generator
    ) -> tuple[Forest, LinkedTrees, Floats]:
        """The parses of some sentences, and their states with dropout, shape (tokens, units)."""
        if self._parsed_training is None:
            request = request_of(self.job.trees.take(examples))
            forest, states = self.engine.parse_with_vectors(request)
        else:
            forest, states = self._parsed_training
            forest = forest.take(examples)
            states = states._replace(rows=states.rows[self.tokens_of(examples)])
        values = states.floats()
        _operations.dropout(values, self.layer.state_dropout, int(rng.integers(1 << 32)))
        return forest, LinkedTrees(forest, 0, len(forest), *symbols_of(forest, self.names)), values

    def annotated_dev(self, model: Model, *, functions: bool) -> Forest:
        """The parses of the dev sentences with the function layer, or else the dependency layer."""
        forest, states = self._parsed_dev
        annotate = Annotator(model, self.names, functions=functions, dependencies=not functions)
        return annotate(forest, states, forest.token_bounds)

    def start_competes(self) -> bool:
        """The starting layer can be kept, unless training adds or drops a part such as lemmas."""
        old, new = self.start.settings, self.model.settings
        return self.continues and all(bool(old.get(name)) == bool(new[name]) for name in new)

    def score_start(self) -> dict[str, float]:
        return self.score(self.start) if self.continues else {}

    def finish(self, model: Model) -> Model:
        """The parser keeps its own provenance, and gains the layer's, with that of its start."""
        if model is self.start:
            return model
        about = {name: value for name, value in model.provenance.items() if name != "from"}
        recipe = about.pop("recipe")
        if self.continues and recipe in self.start.provenance:
            about["from"] = self.start.provenance[recipe]
        return replace(model, provenance=self.start.provenance | {recipe: about})
