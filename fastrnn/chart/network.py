"""The recursive network in plain steps, forward and backward: from words to labelled nodes.

Sentences lie end to end, longest first, and `bounds`, of shape (sentences + 1,), says where. A
sentence of n words has n + 1 boundaries. `_nodes.pxd` describes `nodes`, and `_spans` the cells.
"""

from __future__ import annotations

from dataclasses import dataclass, field
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from fastrnn._cky import Chart
from fastrnn._layers import Scorer
from fastrnn.base.arrays import Floats, Gradient, Ints, Tensors
from fastrnn.chart import _spans
from fastrnn.chart._trees import Composition
from fastrnn.chart.model import ChartModel
from fastrnn.chart.scores import scorer_of
from fastrnn.encoders.interface import Words
from fastrnn.nn._products import Matrix
from fastrnn.nn.dense import Dense
from fastrnn.nn.workspace import Workspace

START, END, UP, SENTENCE = range(4)  # the columns of nodes, as in _nodes.pxd


@dataclass
class State:
    """What one thread works in. Results lie in `space`, so they last until it is cleared."""

    space: Workspace = field(default_factory=Workspace)
    chart: Chart = field(default_factory=Chart)


@dataclass
class Context:
    """What a batch's chart is filled from."""

    bounds: Ints
    leaves: Floats  # shape (tokens, leaf_units)
    words: Floats  # shape (tokens, width): the start of each leaf, a word's vector in the chart
    pairs: Floats  # shape (boundaries, 2 * leaf_units): the leaves on either side of a boundary
    before: Floats  # the columns of `pairs` that W3 reads
    after: Floats  # and those that W4 reads
    keys: Floats | None  # shape (boundaries, 2 * key_width): to open a span, and to close one
    span_scores: Floats | None  # shape (cells,)

    def cells(self, nodes: Ints) -> Ints:
        """Each node's place among the span scores."""
        return _spans.cells_of(nodes, self.bounds)

    def count_cells(self) -> int:
        """A sentence of n words has n * n cells."""
        return int((np.diff(self.bounds) ** 2).sum())


class SearchResult(NamedTuple):
    """The trees of a search, each sentence's best first."""

    nodes: Ints  # shape (nodes, 4)
    vectors: Floats  # shape (nodes, width)
    scores: Floats  # shape (trees,)


def is_parent(nodes: Ints) -> NDArray[np.bool_]:
    """Which nodes have children."""
    return np.asarray(nodes[:, END] - nodes[:, START] > 1)


def search(
    scorer: Scorer,
    context: Context,
    span_scores: Floats | None,
    state: State,
    beam: int = 1,
    trees: int = 1,
) -> SearchResult:
    """Up to `trees` trees for each sentence. `span_scores` stands in for the context's own."""
    c = context
    room = state.space.take(2 * len(c.words) * trees, c.words.shape[1])
    return SearchResult(
        *state.chart.search(
            scorer, c.words, c.before, c.after, c.bounds, span_scores, beam, trees, room
        )
    )


class Network:
    """The weights, packed in one precision. It is read-only and thread-safe."""

    def __init__(self, model: ChartModel, precision: str, tensors: Tensors | None = None) -> None:
        """`tensors`, if given, stand in for the model's own."""
        self.architecture = architecture = model.architecture
        self.tensors = tensors = tensors or model.tensors
        self.precision, self.encoder = precision, model.encoder.network(tensors, precision)
        self.before, self.after, self.children, self.tag, self.chain = (
            Dense(tensors, name, precision)
            for name in ("before", "after", "children", "tag", "chain")
        )
        self.keys = Dense(tensors, "keys", precision) if architecture.key_width else None
        heads = self.before, self.after, self.children, self.keys, self.tag, self.chain
        self.layers = [*self.encoder.layers, *filter(None, heads)]
        units, wide = architecture.leaf_units, architecture.wide_context
        self._before_part = slice(None if wide else units)
        self._after_part = slice(0 if wide else units, None)

    def scorer(self, rbm: bool = False, precision: str | None = None) -> Scorer:
        """How the chart scores a parent, with or without the model's RBM."""
        a, tensors, precision = self.architecture, self.tensors, precision or self.precision
        matrices = [Matrix(half, None, precision) for half in np.split(self.children.weights, 2)]
        matrices += [Dense(tensors, name, precision).matrix for name in ("before", "after")]
        machine = Dense(tensors, "rbm", precision).matrix if rbm else None
        return scorer_of(a, tensors, matrices, machine)

    def context(self, leaves: Floats, bounds: Ints, space: Workspace) -> Context:
        """Everything about a span that does not depend on how it is split."""
        pairs = space.take(len(leaves) + len(bounds) - 1, 2 * leaves.shape[1])
        _spans.pair_leaves(leaves, self.tensors["edges"], bounds, pairs)
        before, after = pairs[:, self._before_part], pairs[:, self._after_part]
        keys = self.keys(pairs, space) if self.keys else None
        scores = None if keys is None else _spans.score_spans(keys, bounds, space)
        words = np.ascontiguousarray(leaves[:, : self.architecture.width])
        return Context(bounds, leaves, words, pairs, before, after, keys, scores)

    def forward(self, words: Words, space: Workspace) -> Context:
        """From words to all that the chart needs."""
        return self.context(self.encoder.leaves(words, space), words.bounds, space)

    def compose(self, context: Context, nodes: Ints, space: Workspace) -> Composition:
        """The vectors of given trees, each parent composed from its own children."""
        c = context
        before, after = self.before(c.before, space), self.after(c.after, space)
        return Composition(self.children.matrix, nodes, c.bounds, c.words, before, after, space)

    def label_rows(self, nodes: Ints) -> Ints:
        """The nodes whose vectors a label sees: its own, and perhaps its parent (a root's self)."""
        rows = np.arange(len(nodes), dtype=np.int32)
        if self.architecture.label_context:
            return np.stack([rows, rows - nodes[:, UP]], axis=1)
        return rows[:, None]

    def label_scores(self, vectors: Floats, nodes: Ints, space: Workspace) -> Floats:
        """Each node's score for each chain: shape (nodes, chains)."""
        scores = space.take(len(nodes), self.chain.weights.shape[1])
        return self.chain.matrix.of_rows(vectors, self.label_rows(nodes), scores)

    def backward_to_leaves(
        self,
        context: Context,
        composition: Composition,
        d_vectors: Floats,
        d_keys: Floats | None,
        gradient: Gradient | None,
        space: Workspace,
    ) -> Floats:
        """The gradient of the leaves. Those of the weights go in `gradient`, unless it is None."""
        c, width, units = context, self.architecture.width, self.architecture.leaf_units
        d_words, d_pairs = space.zeros(*c.words.shape), space.zeros(*c.pairs.shape)
        d_before, d_after = space.zeros(len(c.pairs), width), space.zeros(len(c.pairs), width)
        d_sums = composition.backward(
            self.children.transposed, d_vectors, d_words, d_before, d_after, space
        )
        self.before.backward(c.before, d_before, gradient, d_pairs[:, self._before_part])
        self.after.backward(c.after, d_after, gradient, d_pairs[:, self._after_part])
        if self.keys and d_keys is not None:
            self.keys.backward(c.pairs, d_keys, gradient, d_pairs)
        d_leaves = space.zeros(*c.leaves.shape)
        d_leaves[:, :width] = d_words
        sentences = np.arange(len(c.bounds) - 1)
        first_boundaries = np.arange(len(d_leaves)) + np.repeat(sentences, np.diff(c.bounds))
        d_leaves += d_pairs[first_boundaries, units:]
        d_leaves += d_pairs[first_boundaries + 1, :units]
        if gradient is not None:
            self.children.learn(composition.children, d_sums, gradient)
            edges = c.bounds + np.arange(len(c.bounds))
            gradient["edges"] = np.stack(
                [d_pairs[edges[:-1], :units].sum(0), d_pairs[edges[1:] - 1, units:].sum(0)]
            )
        return d_leaves
