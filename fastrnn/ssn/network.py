"""The network of Henderson (2004), section 3, over a batch of derivations."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from itertools import pairwise
from typing import NamedTuple

import numpy as np

from fastrnn.base.arrays import Floats, Gradient, Ints, Rows, Tensors, bounds_of
from fastrnn.nn import _operations
from fastrnn.nn._products import add_outer
from fastrnn.nn.dense import Dense
from fastrnn.ssn import _ssn
from fastrnn.ssn._ssn_search import BeamSearch
from fastrnn.ssn.model import LINKS, SsnModel, Terminals
from fastrnn.ssn.transitions import KINDS, PROJECT, SHIFT, Derivations, Trie

Doubles = np.typing.NDArray[np.float64]
STEPS_IN_CACHE = 384
# Shape (2 ** KINDS, KINDS): for each set of legal kinds of decision, what is added to the logits.
_MASKS = np.where(np.arange(1 << KINDS)[:, None] >> np.arange(KINDS) & 1, 0, -1e9).astype(
    np.float32
)


class Dropout(NamedTuple):
    """Dropout in place. The same seed and layer drop the same units, forward and backward."""

    rate: float = 0.0
    seed: int = 0

    def __call__(self, x: Floats, layer: int) -> Floats:
        _operations.dropout(x, self.rate, (self.seed + (layer << 28)) % (1 << 32))
        return x


NO_DROPOUT = Dropout()


def _where(condition: np.typing.NDArray[np.bool_]) -> Ints:
    return np.flatnonzero(condition).astype(np.int32)


def sum_rows(table: Floats, ids: Ints) -> Floats:
    """The sum of the rows `ids[i]` for each i, and then a row of zeros, which -1 indexes."""
    vectors = np.zeros((len(ids) + 1, table.shape[1]), np.float32)
    _operations.add_rows(table, ids, vectors[:-1])
    return vectors


class Recurrence:
    """A hidden layer whose steps link to earlier ones, through one of `layers` for each link.

    `sums`, shape (steps, width), has the steps' other inputs, and becomes their vectors.
    """

    def __init__(self, layers: Sequence[Dense], links: Ints, levels: Ints, sums: Floats) -> None:
        self.layers, self.links, self.vectors = layers, _ssn.Links(links, levels), sums
        self.links.forward(tuple(layer.matrix for layer in layers), sums)

    def backward(self, d_vectors: Floats) -> Floats:
        """Turn `d_vectors` into the gradient of the sums. Returns that of the stacked weights."""
        links, width = self.links, self.vectors.shape[1]
        transposed = tuple(layer.transposed for layer in self.layers)
        d_messages = links.backward(transposed, self.vectors, d_vectors)
        d_weights = np.zeros((len(self.layers), width, width), np.float32)
        for layer, d_own, bounds in zip(self.layers, d_weights, links.bounds, strict=True):
            for first in range(bounds[0], bounds[-1], STEPS_IN_CACHE):
                own = slice(first, min(first + STEPS_IN_CACHE, bounds[-1]))
                senders = self.vectors.take(links.sources[own], axis=0)
                add_outer(senders, d_messages[own], d_own, layer.precision)
        return d_weights.reshape(-1, width)


class Lookahead:
    """The DSSN's lookahead representation l(yield): a recurrent layer over the reversed words.

    Row p of `outputs` is what it adds to the output layer when token p is next.
    """

    def __init__(self, layers: dict[str, Dense], words: Floats, bounds: Ints) -> None:
        self.layers = layers
        to_end = np.repeat(bounds[1:], np.diff(bounds)) - 1 - np.arange(len(words))
        self.order = np.argsort(to_end, kind="stable")
        self.steps = np.argsort(self.order).astype(np.int32)
        links = np.where(to_end > 0, np.roll(self.steps, -1), np.int32(-1))[self.order, None]
        self.words = words[self.order]
        sums, levels = layers["ahead.input"].matrix(self.words), bounds_of(np.bincount(to_end))
        self.hidden = Recurrence([layers["ahead.recurrent"]], links, levels, sums)
        self.outputs = layers["ahead.output"].matrix(self.hidden.vectors)[self.steps]

    def backward(self, d_outputs: Floats, gradient: Gradient) -> Floats:
        """Returns the gradient of the words."""
        vectors, layers = self.hidden.vectors, self.layers
        d_vectors, d_words = np.zeros_like(vectors), np.zeros_like(self.words)
        layers["ahead.output"].backward(vectors, d_outputs[self.order], gradient, d_vectors)
        gradient["ahead.recurrent"] = self.hidden.backward(d_vectors)
        layers["ahead.input"].backward(self.words, d_vectors, gradient, d_words)
        return d_words[self.steps]


class Network:
    """The layers of an SSN, whose weights are packed at their first use. It is thread-safe."""

    def __init__(self, model: SsnModel, tensors: Tensors, precision: str) -> None:
        self.model, self.tensors, self.precision = model, tensors, precision
        self.rules = model.labels.rules
        names = ["terminal", "recurrent", "output"]
        names += ["ahead.input", "ahead.recurrent", "ahead.output"] * model.conditional
        self.layers = {name: Dense(tensors, name, precision) for name in names}
        # The search takes `recurrent` as one product, and `ForwardPass` takes it a link at a time.
        self.link_layers = [
            Dense({"": rows}, "", precision) for rows in np.split(tensors["recurrent"], LINKS)
        ]
        self.word_rows = [slice(a, b) for a, b in pairwise(model.word_bounds.tolist())]
        self.word_layers = [
            Dense(
                {"": tensors["words"][rows].T, ".bias": tensors["words.bias"][rows]}, "", precision
            )
            for rows in ([] if model.conditional else self.word_rows)
        ]

    def encode_words(
        self, terminals: Terminals, dropout: Dropout
    ) -> tuple[Floats, Floats, Lookahead | None]:
        """The word vectors, the table of inputs and any lookahead, which no decision affects."""
        words = dropout(sum_rows(self.tensors["terminals"], terminals.features)[:-1], 0)
        symbols = self.tensors["symbols"]
        table = np.empty((len(symbols) + 2 * len(words), symbols.shape[1]), np.float32)
        table[: len(symbols)] = symbols
        self.layers["terminal"].matrix(words, table[len(symbols) :].reshape(len(words), -1))
        ahead = Lookahead(self.layers, words, terminals.bounds) if self.model.conditional else None
        return words, table, ahead

    def search(
        self, terminals: Terminals, beam: int, count: int
    ) -> Iterator[list[tuple[float, list[int]]]]:
        """For each sentence, up to `count` derivations with their log-probabilities, best first."""
        _, table, ahead = self.encode_words(terminals, NO_DROPOUT)
        search = BeamSearch(
            self.rules,
            self.layers["recurrent"].matrix,
            self.layers["output"].matrix,
            [layer.matrix for layer in self.word_layers],
            table,
            ahead.outputs if ahead else None,
            terminals.tags,
            terminals.options,
            max(beam, count),
        )
        return (search(start, end, count) for start, end in pairwise(terminals.bounds.tolist()))


class ForwardPass:
    """The forward pass over some derivations. Its cost is linear in their distinct prefixes.

    `history` holds the paper's history representation h(d_1, ..., d_i-1) of each state. For each
    edge of `trie`, `structure` is the log-probability of the decision's kind and label, and
    `prediction` that of the tag and the word that it shifts (0 in a conditional model).
    """

    def __init__(
        self,
        network: Network,
        terminals: Terminals,
        derivations: Derivations,
        dropout: Dropout = NO_DROPOUT,
    ) -> None:
        self.network, self.terminals, self.derivations = network, terminals, derivations
        self.dropout = dropout
        self.trie = trie = Trie(*network.rules.merge(*derivations, terminals.bounds))
        self.words, self.table, self.ahead = network.encode_words(terminals, dropout)
        sums = sum_rows(self.table, trie.inputs)[:-1]
        self.history = Recurrence(network.link_layers, trie.links, trie.levels, sums)
        vectors = self.history.vectors
        self.vectors = dropout(vectors.copy(), 1) if dropout.rate else vectors
        self.logits = logits = network.layers["output"].matrix(self.vectors)
        if self.ahead:
            _operations.add_rows(self.ahead.outputs, trie.next_words[:, None], logits)
        logits[:, :KINDS] += _MASKS[trie.legal]
        kinds = np.minimum(trie.decisions, PROJECT)
        self.kinds = _ssn.Softmax(logits, 0, KINDS, trie.sources, kinds)
        self.projects = edges = _where(kinds == PROJECT)
        first_tag = KINDS + network.rules.labels
        self.labels = _ssn.Softmax(
            logits, KINDS, first_tag, trie.sources[edges], trie.decisions[edges] - PROJECT
        )
        self.structure = self.kinds.scores.astype(float)
        self.structure[edges] += self.labels.scores
        self.prediction = np.zeros(len(kinds))
        if not self.ahead:
            self._predict_words(first_tag)

    def _predict_words(self, first_tag: int) -> None:
        trie, terminals = self.trie, self.terminals
        edges = _where(trie.decisions == SHIFT)
        tokens = trie.next_words[trie.sources[edges]]
        order = np.argsort(terminals.tags[tokens], kind="stable")
        self.shifts, tokens = edges[order], tokens[order]
        states, tags, options = trie.sources[self.shifts], terminals.tags[tokens], terminals.options
        self.tags = _ssn.Softmax(self.logits, first_tag, self.logits.shape[1], states, tags)
        scores, rows = self.tags.scores.astype(float), np.arange(len(states), dtype=np.int32)
        self.shifting, options = self.vectors[states], options[tokens]
        self.by_tag = []
        for tag, (a, b) in enumerate(pairwise(bounds_of(np.bincount(tags)).tolist())):
            if a < b:
                logits = self.network.word_layers[tag].matrix(self.shifting[a:b])
                softmax = _ssn.Softmax(logits, 0, logits.shape[1], rows[: b - a], options[a:b])
                scores[a:b] += softmax.scores
                self.by_tag.append((tag, slice(a, b), logits, softmax))
        self.prediction[self.shifts] = scores

    def totals(self, scores: Doubles) -> Doubles:
        """For each derivation, the sum of its edges' scores."""
        return np.add.reduceat(scores[self.trie.paths], self.derivations.bounds[:-1])

    def through_edges(self, weights: np.typing.ArrayLike) -> Doubles:
        """For each edge, the summed weights of the derivations that take it."""
        each_step = np.repeat(weights, np.diff(self.derivations.bounds))
        return np.asarray(np.bincount(self.trie.paths, each_step, len(self.trie.sources)), float)

    def scores(self) -> Doubles:
        """Each derivation's log-probability."""
        return self.totals(self.structure + self.prediction)

    def _words_backward(self, d_scores: Floats, gradient: Gradient) -> Floats:
        network = self.network
        d_words, d_bias = (np.zeros_like(network.tensors[x]) for x in ("words", "words.bias"))
        d_shifting = np.empty_like(self.shifting)
        self.tags.backward(d_scores)
        for tag, own, logits, softmax in self.by_tag:
            softmax.backward(d_scores[own])
            add_outer(
                logits, self.shifting[own], d_words[network.word_rows[tag]], network.precision
            )
            logits.sum(axis=0, out=d_bias[network.word_rows[tag]])
            network.word_layers[tag].transposed(logits, d_shifting[own])
        gradient |= {"words": d_words, "words.bias": d_bias}
        return d_shifting

    def backward(self, d_structure: Floats, d_prediction: Floats) -> Gradient:
        """The gradient of every weight, from those of the edges' scores. Call it once."""
        trie, layers = self.trie, self.network.layers
        gradient: Gradient = {}
        self.kinds.backward(d_structure)
        self.labels.backward(d_structure[self.projects])
        d_vectors = np.zeros_like(self.vectors)
        if self.ahead:
            d_ahead = np.zeros_like(self.ahead.outputs)
            _operations.scatter_rows(d_ahead, trie.next_words[:, None], self.logits)
            d_words = self.ahead.backward(d_ahead, gradient)
        else:
            d_vectors[trie.sources[self.shifts]] = self._words_backward(
                d_prediction[self.shifts], gradient
            )
            d_words = np.zeros_like(self.words)
        layers["output"].backward(self.vectors, self.logits, gradient, d_vectors)
        gradient["recurrent"] = self.history.backward(self.dropout(d_vectors, 1))
        d_table, symbols = np.zeros_like(self.table), self.network.rules.symbols
        _operations.scatter_rows(d_table, trie.inputs, d_vectors)
        gradient["symbols"] = d_table[:symbols]
        d_terminal = d_table[symbols:].reshape(len(d_words), -1)
        layers["terminal"].backward(self.words, d_terminal, gradient, d_words)
        gradient["terminals"] = Rows(self.terminals.features, self.dropout(d_words, 0))
        return gradient
