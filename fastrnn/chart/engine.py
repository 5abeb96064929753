"""The chart parser over any number of sentences: a request in, a `Forest` out."""

from __future__ import annotations

from dataclasses import replace

import numpy as np

from fastrnn.base.arrays import Floats, Ints
from fastrnn.chart import confidence
from fastrnn.chart._forward import State
from fastrnn.chart._labels import Chains, Labeller
from fastrnn.chart._results import Results
from fastrnn.chart.model import ChartModel
from fastrnn.chart.packing import pack
from fastrnn.chart.results import build_forest
from fastrnn.chart.search import Search
from fastrnn.encoders.interface import TokenStates
from fastrnn.errors import InputError
from fastrnn.forest.forest import Forest
from fastrnn.forest.labels import TOP
from fastrnn.modelfile import Model
from fastrnn.nn.packing import padded
from fastrnn.text.request import Request

# The tokens that go through the network together.
GROUP_TOKENS = 384
# Binarizations of one tree fill a beam, so it must be wider than the list that comes from it.
BEAM_FOR_EACH_RESULT = 2


class ChartEngine:
    """Threads can share it, and results do not depend on batching.

    The compiled forward pass does the work, except in an exact search and in nudging. Those go
    through the `Decoder`, which has the network that training uses.
    """

    def __init__(self, file: Model, search: Search, *, with_confidence: bool = False) -> None:
        by_decoder = search.exact or search.nudge
        self.model = model = ChartModel(file.widened() if by_decoder else file)
        self.search, self.with_confidence = search, with_confidence
        if search.rbm and not model.architecture.rbm_units:
            raise InputError(
                f"{file.source} has no RBM; add one with "
                f"`fastrnn train TREEBANK --recipe rbm --from {file.source}`"
            )
        if with_confidence and not model.architecture.calibrated:
            raise InputError(f"{file.source} has no confidence: its training has not finished")
        self.names = [*model.inventory.names, TOP]
        self._weights, self._chains = pack(model, search.rbm), Chains(model.inventory)
        self._new_encoder = model.encoder.compile()
        # A call takes a state and puts it back. Both steps are atomic, so no lock outlives a fork.
        self.idle_states = [State(self._weights, self._new_encoder(), GROUP_TOKENS)]
        self._state_unit = self.idle_states[0].encoder.state_unit
        self.decoder = None
        if by_decoder:
            from fastrnn.chart.decoding import Decoder

            self.decoder = Decoder(model, search)

    def parse(self, request: Request) -> Forest:
        """The best tree of each sentence."""
        return self._best(request, None)

    def parse_nbest(self, request: Request, count: int) -> Forest:
        """Up to `count` distinct trees a sentence, best first; one if it is parsed in pieces."""
        results = self._results(request)
        labeller = Labeller(self._chains, results, count, self.search.score_labels, False)
        self._run(request, results, labeller, BEAM_FOR_EACH_RESULT * count, None)
        return build_forest(request, results, self.names, lists=True)[0]

    def parse_with_vectors(self, request: Request) -> tuple[Forest, TokenStates]:
        """`parse` and `encode` at once."""
        vectors = self._room_for_vectors(request)
        return self._best(request, vectors), vectors

    def parse_with_features(self, request: Request) -> tuple[Forest, Floats]:
        """`parse`, and what confidence is predicted from: a row for each phrase but the roots."""
        return self._with_features(request, None)

    def encode(self, request: Request) -> TokenStates:
        """The encoder's vectors alone."""
        vectors = self._room_for_vectors(request)
        self._compiled(request, self._results(request), None, 1, vectors)
        return vectors

    def tags(self, request: Request) -> Ints:
        """The model's own tag for each token, among `names`. Given tags only steer it."""
        results = self._results(request)
        self._run(request, results, None, 1, None)
        return results.tags

    def _best(self, request: Request, vectors: TokenStates | None) -> Forest:
        if self.with_confidence:
            forest, features = self._with_features(request, vectors)
            return replace(forest, confidences=confidence.of(forest, features, self.model.tensors))
        results = self._results(request)
        labeller = Labeller(self._chains, results, 1, self.search.score_labels, False)
        self._run(request, results, labeller, 1, vectors)
        return build_forest(request, results, self.names)[0]

    def _with_features(
        self, request: Request, vectors: TokenStates | None
    ) -> tuple[Forest, Floats]:
        results = self._results(request)
        labeller = Labeller(self._chains, results, 1, self.search.score_labels, True)
        self._run(request, results, labeller, 1, vectors)
        forest, probabilities = build_forest(request, results, self.names, with_probabilities=True)
        assert probabilities is not None
        return forest, confidence.phrase_features(forest, probabilities)

    def _results(self, request: Request) -> Results:
        pieces = request.pieces() if request.too_long() else request.tokens.bounds
        paired = self.model.architecture.paired_marks
        return Results(request.tokens, pieces, request.required(), paired)

    def _room_for_vectors(self, request: Request) -> TokenStates:
        width = self.model.encoder.state_units
        rows = np.empty((len(request.tokens.offsets), padded(width)), np.uint8)
        return TokenStates(rows, self._state_unit, width)

    def _hints(self, request: Request) -> Ints | None:
        if request.tags is None:
            return None
        known = self.model.inventory.tag_ids
        return np.array([known.get(tag, -1) for tag in request.tags], np.int32)

    def _run(
        self,
        request: Request,
        results: Results,
        labeller: Labeller | None,
        trees: int,
        vectors: TokenStates | None,
    ) -> None:
        """Find the tags and, for a labeller, up to so many binary trees of each piece."""
        try:
            if self.decoder is None or (trees > 1 and not self.search.exact):
                self._compiled(request, results, labeller, trees, vectors)
                return
            if vectors is not None:
                self._compiled(request, results, None, 1, vectors)
            self.decoder.parse(request, self._hints(request), results, labeller, trees)
        except FloatingPointError as error:
            raise self.model.file.refuse(str(error)) from None

    def _compiled(
        self,
        request: Request,
        results: Results,
        labeller: Labeller | None,
        trees: int,
        vectors: TokenStates | None,
    ) -> None:
        try:
            state = self.idle_states.pop()
        except IndexError:
            state = State(self._weights, self._new_encoder(), GROUP_TOKENS)
        beam, rows = max(self.search.beam, trees), None if vectors is None else vectors.rows
        hints, floor = self._hints(request), self.search.floor(beam)
        state.parse(request.tokens, hints, results, labeller, beam, trees, floor, rows)
        # Not after an error, which may have left a word in the cache without its row.
        self.idle_states.append(state)
