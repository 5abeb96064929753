"""The chart parser, which takes a request and returns a `Forest`."""

from __future__ import annotations

from dataclasses import replace
from typing import TYPE_CHECKING

import numpy as np

from fastrnn.base.arrays import Floats, Ints
from fastrnn.chart import confidence
from fastrnn.chart._labels import Chains, Labeller
from fastrnn.chart._nbest import ListLabeller
from fastrnn.chart._results import Results
from fastrnn.chart.int8_engine import Int8Engine
from fastrnn.chart.model import ChartModel
from fastrnn.chart.packing import agreement_costs
from fastrnn.chart.results import build_forest
from fastrnn.chart.search import Search
from fastrnn.encoders.interface import TokenStates
from fastrnn.errors import InputError
from fastrnn.forest.forest import Forest
from fastrnn.forest.labels import TOP
from fastrnn.modelfile import Model
from fastrnn.text.request import Request

if TYPE_CHECKING:
    from fastrnn.chart.float_engine import FloatEngine

# Binarizations of one tree fill a beam, so it must be wider than the list that comes from it.
BEAM_FOR_EACH_RESULT = 2


class ChartEngine:
    """The recursive parser. It is thread-safe, and its results do not depend on batching.

    An `Int8Engine` runs the network, or a `FloatEngine` for an exact search and for nudging.
    """

    def __init__(self, file: Model, search: Search, *, with_confidence: bool = False) -> None:
        self.model = model = ChartModel(file.widened() if search.needs_floats else file)
        self.search, self.with_confidence = search, with_confidence
        if search.rbm and not model.architecture.rbm_units:
            raise InputError(
                f"{file.source} has no RBM; add one with "
                f"`fastrnn train TREEBANK --recipe rbm --from {file.source}`"
            )
        if with_confidence and not model.architecture.calibrated:
            raise InputError(f"{file.source} has no confidence: its training has not finished")
        self.names = [*model.inventory.names, TOP]
        self._chains = Chains(model.inventory, agreement_costs(model))
        self.engine: Int8Engine | FloatEngine
        if search.needs_floats:
            from fastrnn.chart import float_engine

            self.engine = float_engine.FloatEngine(model, search)
        else:
            self.engine = Int8Engine(model, search)

    def parse(self, request: Request) -> Forest:
        """The best tree of each sentence."""
        return self._best(request, False)[0]

    def parse_nbest(self, request: Request, count: int) -> Forest:
        """Up to `count` distinct trees a sentence, best first; one if it is parsed in segments."""
        results = self._results(request)
        labeller = ListLabeller(self._chains, results, self.search.score_labels, count)
        self._run(request, results, labeller, BEAM_FOR_EACH_RESULT * count)
        return build_forest(request, results, self.names, lists=True)[0]

    def parse_with_vectors(self, request: Request) -> tuple[Forest, TokenStates]:
        """`parse` and `encode` at once."""
        forest, _, states = self._best(request, True)
        assert states is not None
        return forest, states

    def parse_with_features(self, request: Request) -> tuple[Forest, Floats]:
        """`parse`, and what confidence is predicted from: a row for each phrase but the roots."""
        forest, features, _ = self._best(request, False, with_features=True)
        assert features is not None
        return forest, features

    def encode(self, request: Request) -> TokenStates:
        """The encoder's states alone."""
        states = self._run(request, self._results(request), None, 1, keep_states=True)
        assert states is not None
        return states

    def tags(self, request: Request) -> Ints:
        """The model's own tag for each token, among `names`. Given tags only steer it."""
        results = self._results(request)
        self._run(request, results, None, 1)
        return results.tags

    def _best(
        self, request: Request, keep_states: bool, with_features: bool = False
    ) -> tuple[Forest, Floats | None, TokenStates | None]:
        results, wanted = self._results(request), with_features or self.with_confidence
        labeller = Labeller(self._chains, results, self.search.score_labels, wanted)
        states = self._run(request, results, labeller, 1, keep_states)
        forest, probabilities = build_forest(
            request, results, self.names, with_probabilities=wanted
        )
        if probabilities is None:
            return forest, None, states
        features = confidence.phrase_features(forest, probabilities)
        if self.with_confidence:
            confidences = confidence.confidences(forest, features, self.model.tensors)
            forest = replace(forest, confidences=confidences)
        return forest, features, states

    def _results(self, request: Request) -> Results:
        segments = request.pieces() if request.too_long() else request.tokens.bounds
        paired = self.model.architecture.paired_marks
        return Results(request.tokens, segments, request.required(), paired)

    def _run(
        self,
        request: Request,
        results: Results,
        labeller: Labeller | None,
        trees: int,
        keep_states: bool = False,
    ) -> TokenStates | None:
        hints = None
        if request.tags is not None:
            known = self.model.inventory.tag_ids
            hints = np.array([known.get(tag, -1) for tag in request.tags], np.int32)
        try:
            return self.engine.run(request, hints, results, labeller, trees, keep_states)
        except FloatingPointError as error:
            raise self.model.file.refuse(str(error)) from None
