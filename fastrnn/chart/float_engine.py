"""The engine of an exact search and of nudging, which runs the network that training uses.

It takes the steps of `_forward.pyx` on NumPy arrays of floats, a batch at a time.
"""

from __future__ import annotations

from collections.abc import Iterator
from contextlib import nullcontext
from itertools import pairwise
from typing import NamedTuple

import numpy as np

from fastrnn.base.arrays import Floats, Ints, Tensors, bounds_of, runs
from fastrnn.base.blas import using_blas
from fastrnn.chart import _spans
from fastrnn.chart._labels import Labeller
from fastrnn.chart._results import Results
from fastrnn.chart.int8_engine import Int8Engine
from fastrnn.chart.model import ChartModel
from fastrnn.chart.network import SENTENCE, UP, Context, Network, SearchResult, State, search
from fastrnn.chart.nudging import nudged_leaves, tree_scores
from fastrnn.chart.search import Search
from fastrnn.encoders.interface import TokenStates, Words
from fastrnn.nn import _operations
from fastrnn.nn._products import Matrix
from fastrnn.text.request import Request

# The tokens of a batch, and the most of them times the trees that each segment gets.
BATCH_TOKENS, LISTED_TOKENS = 2048, 8192
Required = list[tuple[int, int, int]]  # segment of the batch, and start and end within it


class SegmentBatch(NamedTuple):
    """Segments of about one length, longest first."""

    segments: list[int]  # their numbers in the request
    tokens: Ints  # the request's tokens, in the batch's order
    words: Words
    required: Required


def _as_trained(model: ChartModel) -> Tensors:
    """The weights that training multiplied by. In int8 those were rounded, and it learned so."""
    settings = model.file.provenance.get("settings")
    if not isinstance(settings, dict) or settings.get("precision") != "int8":
        return model.tensors
    layers = Network(model, "int8").layers
    return model.tensors | {
        layer.name: Matrix(layer.weights, None, "int8")(
            np.eye(len(layer.weights), dtype=np.float32)
        )
        for layer in layers
    }


class FloatEngine:
    """A chart model, ready to search in one way. It is thread-safe."""

    def __init__(self, model: ChartModel, search: Search) -> None:
        self.encoder, self.search = model.encoder, search
        self.model = model
        self._int8_engine: Int8Engine | None = None
        precision = "float32" if search.exact else "int8"
        self.network = Network(model, precision, _as_trained(model) if search.exact else None)
        self.scorer = self.network.scorer(search.rbm)

    def batches(
        self, request: Request, bounds: Ints, hints: Ints | None = None, size: int = BATCH_TOKENS
    ) -> Iterator[SegmentBatch]:
        """The segments with these bounds that have words, in batches of about `size` tokens."""
        features = self.encoder.features(request.tokens.text, request.tokens.offsets)
        lengths, spans = np.diff(bounds), request.required()
        order = np.argsort(-lengths, kind="stable")[: np.count_nonzero(lengths)]
        firsts = np.flatnonzero(np.diff(bounds_of(lengths[order])[:-1] // size, prepend=-1))
        for first, last in pairwise([*firsts.tolist(), len(order)]):
            segments = order[first:last]
            tokens = runs(bounds[segments], lengths[segments]).astype(np.int32)
            required = [
                (place, start - bounds[segment], end - bounds[segment])
                for start, end in ([] if spans is None else spans.tolist())
                for place, segment in enumerate(segments)
                if bounds[segment] <= start < bounds[segment + 1]
            ]
            own_hints = None if hints is None else hints[tokens]
            words = Words(bounds_of(lengths[segments]), features[tokens], own_hints)
            yield SegmentBatch(segments.tolist(), tokens, words, required)

    def run(
        self,
        request: Request,
        hints: Ints | None,
        results: Results,
        labeller: Labeller | None,
        trees: int,
        keep_states: bool = False,
    ) -> TokenStates | None:
        """Write each token's tag to `results`, and give `labeller` each segment's binary trees."""
        states = None
        if keep_states:  # The annotation layers read the encoder's states in int8.
            self._int8_engine = self._int8_engine or Int8Engine(self.model, Search())
            states = self._int8_engine.run(request, hints, results, None, 1, keep_states)
        state, size = State(), min(BATCH_TOKENS, LISTED_TOKENS // trees)
        for batch in self.batches(request, np.asarray(results.segment_bounds), hints, size):
            with using_blas() if self.search.exact else nullcontext():
                state.space.clear()
                context = self.network.forward(batch.words, state.space)
                tags = self.network.tag(context.leaves, state.space)
                results.tags[batch.tokens] = _operations.argmax(tags)
                if labeller is not None:
                    found, probabilities = self.decode(context, batch.required, trees, state)
                    self._label(batch, found, tags, probabilities, labeller, state)
        return states

    def decode(
        self, context: Context, required: Required, trees: int, state: State
    ) -> tuple[SearchResult, Floats | None]:
        """Up to `trees` binary trees for each segment, and any probabilities of the cells."""
        found, probabilities = self._search(context, required, trees, state)
        if self.search.nudge and trees == 1:
            found = self._nudge(context, found, required, state)
        return found, probabilities

    def _search(
        self, context: Context, required: Required, trees: int, state: State
    ) -> tuple[SearchResult, Floats | None]:
        scores, probabilities = context.span_scores, None
        beam, lengths = max(self.search.beam, trees), np.diff(context.bounds)
        if required:
            cells = bounds_of(lengths**2)
            scores = np.zeros(cells[-1], np.float32) if scores is None else scores.copy()
            for segment, start, end in required:
                own = scores[cells[segment] : cells[segment + 1]]
                _spans.require_span(own, lengths[segment], start, end)
        if context.keys is not None and scores is not None:
            probabilities, _ = _spans.weigh_spans(scores, context.bounds, state.space)
            floor = self.search.floor(beam)
            scores = _spans.prune_spans(scores, context.bounds, floor, state.space)
        return search(self.scorer, context, scores, state, beam, trees), probabilities

    def _nudge(
        self, context: Context, found: SearchResult, required: Required, state: State
    ) -> SearchResult:
        """Parse again from nudged leaves. The new tree must win with the original ones."""
        network, space = self.network, state.space
        leaves = nudged_leaves(network, context, found.nodes, space, self.search.rbm)
        nudged = network.context(leaves, context.bounds, space)
        others = self._search(nudged, required, 1, state)[0].nodes
        old_scores, _ = tree_scores(network, self.scorer, context, found.nodes, space)
        new_scores, new_vectors = tree_scores(network, self.scorer, context, others, space)
        gains = np.maximum(new_scores - old_scores, 0)
        taken = (gains > 0)[found.nodes[:, SENTENCE], None]
        return SearchResult(
            np.where(taken, others, found.nodes),
            np.where(taken, new_vectors, found.vectors),
            found.scores + gains,
        )

    def _label(
        self,
        batch: SegmentBatch,
        found: SearchResult,
        tag_scores: Floats,
        probabilities: Floats | None,
        labeller: Labeller,
        state: State,
    ) -> None:
        chains = self.network.label_scores(found.vectors, found.nodes, state.space)
        owners, places = found.nodes[:, SENTENCE], np.arange(len(batch.segments) + 1)
        rows = np.searchsorted(owners, places).tolist()
        trees = np.searchsorted(owners[found.nodes[:, UP] == 0], places).tolist()
        cells = bounds_of(np.diff(batch.words.bounds) ** 2).tolist()
        for i, segment in enumerate(batch.segments):
            words, hints = slice(*batch.words.bounds[i : i + 2]), batch.words.hints
            labeller.add_segment(
                segment,
                found.nodes[rows[i] : rows[i + 1]],
                found.scores[trees[i] : trees[i + 1]],
                chains[rows[i] : rows[i + 1]],
                tag_scores[words],
                None if hints is None else hints[words],
                None if probabilities is None else probabilities[cells[i] : cells[i + 1]],
            )
