"""What the window and the BiLSTM share: a word's vector is a sum of rows of look-up tables."""

from __future__ import annotations

from abc import ABC, abstractmethod
from collections.abc import Callable

from fastrnn.base.arrays import Floats, Gradient, Ints, Rows, Shapes, Tensors
from fastrnn.encoders._lookup import Table, WordWeights
from fastrnn.encoders.interface import Backward, Encoder, EncoderSettings, Words
from fastrnn.modelfile import Model
from fastrnn.nn import _operations
from fastrnn.nn._products import Matrix
from fastrnn.nn.dense import Dense
from fastrnn.nn.workspace import Workspace
from fastrnn.text._words import Lexicon

# The size of each thread's cache of words.
CACHE_BYTES = 4 << 20
# Like `Backward`, but it also returns the gradient of the word vectors.
BackwardToVectors = Callable[[Floats, Gradient], Floats]


def apply_dropout(x: Floats, rate: float, seed: int, layer: int) -> Floats:
    """Apply a layer's dropout mask in place, to its input or to that input's gradient."""
    _operations.dropout(x, rate, (seed + (layer << 26)) % (1 << 32))
    return x


class LexicalEncoder(Encoder):
    """An encoder that looks up each word, its hashed affixes and shape, and any given tag."""

    has_vocabulary = True

    def __init__(self, settings: EncoderSettings, model: Model) -> None:
        super().__init__(settings, model)
        cased = settings.normaliser == "cased-1"
        self.lexicon = Lexicon(model.strings("words"), settings.buckets, cased)

    def tensor_shapes(self, tags: int) -> Shapes:
        words, width = len(self.model.vocabularies["words"]), self.settings.word_width
        shapes: Shapes = {"words": (1 + words, width), "hints": (tags, width)}
        if self.settings.buckets:
            shapes["affixes"] = (self.settings.buckets, width)
        return shapes

    def features(self, text: str, offsets: Ints) -> Ints:
        rows, features = self.lexicon.look_up(text, offsets)
        return features[rows]

    def word_weights(self, first: Matrix) -> WordWeights:
        """The tables in int8, with the first matrix that multiplies a word's vector."""
        words, hints = (Table(*self.model.int8_table(name)) for name in ("words", "hints"))
        affixes = Table(*self.model.int8_table("affixes")) if self.settings.buckets else None
        return WordWeights(self.lexicon, words, affixes, hints, first, CACHE_BYTES)


class LexicalNetwork(ABC):
    """The look-up in floats. A subclass has the layers that follow it."""

    layers: list[Dense]

    def __init__(self, tensors: Tensors) -> None:
        self.tensors = tensors

    @abstractmethod
    def encode(
        self, vectors: Floats, bounds: Ints, space: Workspace, dropout: float, seed: int
    ) -> tuple[Floats, BackwardToVectors]:
        """The leaves for word vectors of shape (tokens, word_width), and the backward pass."""

    def leaves(self, words: Words, space: Workspace) -> Floats:
        return self.forward(words, space, 0, 0)[0]

    def forward(
        self, words: Words, space: Workspace, dropout: float, seed: int
    ) -> tuple[Floats, Backward]:
        rows = {"words": words.features[:, :1]}
        if "affixes" in self.tensors:
            rows["affixes"] = words.features[:, 1:]
        if words.hints is not None:
            rows["hints"] = words.hints[:, None]
        vectors = space.zeros(len(words.features), self.tensors["words"].shape[1])
        for table, ids in rows.items():
            _operations.add_rows(self.tensors[table], ids, vectors)
        leaves, backward_to_vectors = self.encode(vectors, words.bounds, space, dropout, seed)

        def backward(d_leaves: Floats, gradient: Gradient) -> None:
            d_vectors = backward_to_vectors(d_leaves, gradient).copy()
            for table, ids in rows.items():
                gradient[table] = Rows(ids, d_vectors)

        return leaves, backward
