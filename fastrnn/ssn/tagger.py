"""The tagger that is trained with an SSN when `en` cannot tag its treebank."""

from __future__ import annotations

import numpy as np

from fastrnn.base.arrays import Floats, Gradient, Ints, Rows, Tensors
from fastrnn.nn import _operations
from fastrnn.nn.dense import Dense
from fastrnn.ssn.model import WINDOW, SsnModel
from fastrnn.ssn.network import NO_DROPOUT, Dropout, sum_rows
from fastrnn.text._words import Lexicon


def _windows(bounds: Ints) -> Ints:
    """Shape (tokens, WINDOW): the tokens around each one, and -1 outside its sentence."""
    around = np.arange(bounds[-1])[:, None] + np.arange(WINDOW) - WINDOW // 2
    starts, ends = (np.repeat(edge, np.diff(bounds))[:, None] for edge in (bounds[:-1], bounds[1:]))
    return np.where((starts <= around) & (around < ends), around, -1).astype(np.int32)


class TaggerFeatures:
    """Finds the rows of the tagger's table that describe a word."""

    def __init__(self, model: SsnModel) -> None:
        words = model.file.strings("tagger_words")
        self.first_bucket = 1 + len(words)
        self.lexicon = Lexicon(words, model.architecture.tagger_buckets, False)

    def __call__(self, text: str, offsets: Ints) -> Ints:
        rows, features = self.lexicon.look_up(text, offsets)
        features[:, 1:] += self.first_bucket
        return features[rows]


class Tagger:
    """A part-of-speech tagger over a window of words. It is thread-safe."""

    def __init__(self, tensors: Tensors, precision: str) -> None:
        self.table = tensors["tagger.words"]
        self.hidden = Dense(tensors, "tagger.hidden", precision)
        self.tags = Dense(tensors, "tagger.tags", precision)

    def _forward(
        self, features: Ints, windows: Ints, dropout: Dropout
    ) -> tuple[Floats, Floats, Floats]:
        inputs = dropout(sum_rows(self.table, features)[windows].reshape(len(windows), -1), 2)
        hidden = self.hidden.matrix(inputs)
        _operations.tanh(hidden)
        return inputs, hidden, self.tags.matrix(hidden)

    def __call__(self, features: Ints, bounds: Ints) -> Ints:
        """Each token's most likely tag."""
        logits = self._forward(features, _windows(bounds), NO_DROPOUT)[2]
        return np.asarray(logits.argmax(axis=1), np.int32)

    def learn(
        self, features: Ints, bounds: Ints, gold: Ints, dropout: Dropout
    ) -> tuple[float, Gradient]:
        """The summed cross-entropy and its gradient."""
        windows = _windows(bounds)
        inputs, hidden, logits = self._forward(features, windows, dropout)
        loss = _operations.cross_entropy(logits, gold)
        gradient: Gradient = {}
        d_hidden, d_inputs = np.zeros_like(hidden), np.zeros_like(inputs)
        self.tags.backward(hidden, logits, gradient, d_hidden)
        _operations.tanh_backward(d_hidden, hidden)
        self.hidden.backward(inputs, d_hidden, gradient, d_inputs)
        d_words = np.zeros((len(features), self.table.shape[1]), np.float32)
        _operations.scatter_rows(
            d_words, windows.reshape(-1, 1), dropout(d_inputs, 2).reshape(windows.size, -1)
        )
        return loss, gradient | {"tagger.words": Rows(features, d_words)}
