"""Parsing with the network that training uses, for an exact search and for nudging.

It takes the steps of `_forward.pyx` on NumPy arrays, a batch at a time.
"""

from __future__ import annotations

from collections.abc import Iterator
from contextlib import nullcontext
from itertools import pairwise
from typing import NamedTuple

import numpy as np

from fastrnn.base.arrays import Floats, Ints, bounds_of, runs
from fastrnn.base.blas import using_blas
from fastrnn.chart import _spans
from fastrnn.chart._labels import Labeller
from fastrnn.chart._results import Results
from fastrnn.chart.model import ChartModel
from fastrnn.chart.network import SENTENCE, UP, Context, Found, Network, State, search
from fastrnn.chart.nudging import nudged_leaves, tree_scores
from fastrnn.chart.search import Search
from fastrnn.encoders.interface import Words
from fastrnn.nn import _operations
from fastrnn.text.request import Request

# The tokens of a batch, and the most of them times the trees that each piece gets.
BATCH_TOKENS, LISTED_TOKENS = 2048, 8192
Required = list[tuple[int, int, int]]  # piece of the batch, and start and end within it


class Batch(NamedTuple):
    """Pieces of about one length, longest first."""

    pieces: list[int]  # their numbers in the request
    tokens: Ints  # the request's tokens, in the batch's order
    words: Words
    required: Required


class Decoder:
    """A chart model, ready to search in one way. Threads can share it."""

    def __init__(self, model: ChartModel, search: Search) -> None:
        self.encoder, self.search = model.encoder, search
        precision = "float32" if search.exact else "int8"
        self.network = Network(model, precision)
        self.scorer = self.network.scorer(search.rbm)

    def batches(
        self, request: Request, bounds: Ints, hints: Ints | None = None, size: int = BATCH_TOKENS
    ) -> Iterator[Batch]:
        """The pieces with these bounds that have words, in batches of about `size` tokens."""
        features = self.encoder.features(request.tokens.text, request.tokens.offsets)
        lengths, spans = np.diff(bounds), request.required()
        order = np.argsort(-lengths, kind="stable")[: np.count_nonzero(lengths)]
        firsts = np.flatnonzero(np.diff(bounds_of(lengths[order])[:-1] // size, prepend=-1))
        for first, last in pairwise([*firsts.tolist(), len(order)]):
            pieces = order[first:last]
            tokens = runs(bounds[pieces], lengths[pieces]).astype(np.int32)
            required = [
                (place, start - bounds[piece], end - bounds[piece])
                for start, end in ([] if spans is None else spans.tolist())
                for place, piece in enumerate(pieces)
                if bounds[piece] <= start < bounds[piece + 1]
            ]
            own_hints = None if hints is None else hints[tokens]
            words = Words(bounds_of(lengths[pieces]), features[tokens], own_hints)
            yield Batch(pieces.tolist(), tokens, words, required)

    def parse(
        self,
        request: Request,
        hints: Ints | None,
        results: Results,
        labeller: Labeller | None,
        trees: int,
    ) -> None:
        """Write each token's tag to `results`, and give `labeller` each piece's binary trees."""
        state, size = State(), min(BATCH_TOKENS, LISTED_TOKENS // trees)
        for batch in self.batches(request, np.asarray(results.piece_bounds), hints, size):
            with using_blas() if self.search.exact else nullcontext():
                state.space.clear()
                context = self.network.forward(batch.words, state.space)
                tags = self.network.tag(context.leaves, state.space)
                results.tags[batch.tokens] = _operations.argmax(tags)
                if labeller is not None:
                    found, probabilities = self.decode(context, batch.required, trees, state)
                    self._label(batch, found, probabilities, labeller, state)

    def decode(
        self, context: Context, required: Required, trees: int, state: State
    ) -> tuple[Found, Floats | None]:
        """Up to `trees` binary trees for each piece, and each cell's probability if it has one."""
        found, probabilities = self._search(context, required, trees, state)
        if self.search.nudge and trees == 1:
            found = self._nudge(context, found, required, state)
        return found, probabilities

    def _search(
        self, context: Context, required: Required, trees: int, state: State
    ) -> tuple[Found, Floats | None]:
        scores, probabilities = context.span_scores, None
        beam, lengths = max(self.search.beam, trees), np.diff(context.bounds)
        if required:
            cells = bounds_of(lengths**2)
            scores = np.zeros(cells[-1], np.float32) if scores is None else scores.copy()
            for piece, start, end in required:
                own = scores[cells[piece] : cells[piece + 1]]
                _spans.require_span(own, lengths[piece], start, end)
        if context.keys is not None and scores is not None:
            floor = self.search.floor(beam)
            probabilities, scores, _ = _spans.weigh_spans(
                scores, context.bounds, floor, state.space
            )
        return search(self.scorer, context, scores, state, beam, trees), probabilities

    def _nudge(self, context: Context, found: Found, required: Required, state: State) -> Found:
        """Parse again from nudged leaves. The new tree must win with the original ones."""
        network, space = self.network, state.space
        leaves = nudged_leaves(network, context, found.nodes, space, self.search.rbm)
        nudged = network.context(leaves, context.bounds, space)
        others = self._search(nudged, required, 1, state)[0].nodes
        old_scores, _ = tree_scores(network, self.scorer, context, found.nodes, space)
        new_scores, new_vectors = tree_scores(network, self.scorer, context, others, space)
        gains = np.maximum(new_scores - old_scores, 0)
        taken = (gains > 0)[found.nodes[:, SENTENCE], None]
        return Found(
            np.where(taken, others, found.nodes),
            np.where(taken, new_vectors, found.vectors),
            found.scores + gains,
        )

    def _label(
        self,
        batch: Batch,
        found: Found,
        probabilities: Floats | None,
        labeller: Labeller,
        state: State,
    ) -> None:
        chains = self.network.label_scores(found.vectors, found.nodes, state.space)
        owners, places = found.nodes[:, SENTENCE], np.arange(len(batch.pieces) + 1)
        rows = np.searchsorted(owners, places).tolist()
        trees = np.searchsorted(owners[found.nodes[:, UP] == 0], places).tolist()
        cells = bounds_of(np.diff(batch.words.bounds) ** 2).tolist()
        for i, piece in enumerate(batch.pieces):
            labeller.add_piece(
                piece,
                found.nodes[rows[i] : rows[i + 1]],
                found.scores[trees[i] : trees[i + 1]],
                chains[rows[i] : rows[i + 1]],
                None if probabilities is None else probabilities[cells[i] : cells[i + 1]],
            )
