"""The interface shared by the window, the BiLSTM and the transformer.

Sentences lie end to end, longest first, and `bounds`, of shape (sentences + 1,), says where.
"""

from __future__ import annotations

from abc import ABC, abstractmethod
from collections.abc import Callable
from contextlib import AbstractContextManager, nullcontext
from dataclasses import dataclass
from typing import Any, ClassVar, NamedTuple, Protocol

import numpy as np
from numpy.typing import NDArray

from fastrnn.base.arrays import Floats, Gradient, Ints, Shapes, Tensors
from fastrnn.base.settings import setting
from fastrnn.encoders._compiled import CompiledEncoder
from fastrnn.modelfile import Model
from fastrnn.nn.dense import Dense
from fastrnn.nn.workspace import Workspace

# The tensors that are looked up by row, and not multiplied.
TABLES = ("words", "affixes", "hints")
BYTE_ZERO = 128
# Takes the gradient of the leaves, which it may overwrite, and adds those of the encoder's weights.
Backward = Callable[[Floats, Gradient], None]


@dataclass(frozen=True)
class EncoderSettings:
    """The settings of a saved model that its encoder reads."""

    encoder: str = setting(
        "bilstm", "the kind of encoder", choices=("bilstm", "window", "transformer")
    )
    normaliser: str = setting("lower-1", "how words are looked up", choices=("lower-1", "cased-1"))
    feature_hash: str = setting("fnv1a-1", "how affixes are hashed", choices=("fnv1a-1",))
    word_width: int = setting(128, "width of a word vector", 1, 1024)
    buckets: int = setting(16384, "rows for hashed affixes and shapes; 0 for none", 0, 1 << 20)
    layers: int = setting(3, "BiLSTM layers", 1, 8)
    lstm_width: int = setting(160, "width of each direction of the BiLSTM", 1, 1024)
    input_density: float = setting(1.0, "share of the upper BiLSTM layers' input weights to keep")
    recurrent_density: float = setting(1.0, "share of the BiLSTM's recurrent weights to keep")
    transformer_layers: int = setting(
        0, "use only this many of a transformer's layers, from the lowest; 0 for all", 0, 128
    )
    frozen_layers: int = setting(2, "a transformer's lowest layers, which get no adapters", 0, 128)
    adapter_rank: int = setting(16, "rank of a transformer's adapters", 1, 256)
    width: int = setting(128, "width of a node's vector in the chart", 1, 1024)
    leaf_width: int = setting(
        0, "width of the leaves, if more than `width`; the chart takes the first `width`", 0, 2048
    )

    @property
    def leaf_units(self) -> int:
        """The width of a leaf. Tags, span keys and a parent's context read all of it."""
        return max(self.leaf_width, self.width)


class Words(NamedTuple):
    """An encoder's input in training."""

    bounds: Ints
    features: Ints  # shape (tokens, features), from `Encoder.features`
    hints: Ints | None = None  # shape (tokens,): each given tag, or -1


class TokenStates(NamedTuple):
    """The encoder's state for each token of a request, which the annotation layers read.

    A byte b stands for (b - BYTE_ZERO) * unit. `Matrix.of_bytes` multiplies such rows as they are.
    """

    rows: NDArray[np.uint8]  # shape (tokens, width padded to 32); the padding holds anything
    unit: float
    width: int

    def floats(self) -> Floats:
        """The values, of shape (tokens, width)."""
        values = self.rows[:, : self.width] - np.float32(BYTE_ZERO)
        return np.asarray(values * np.float32(self.unit))


class EncoderNetwork(Protocol):
    """An encoder with one set of weights, on arrays of floats. It is thread-safe."""

    layers: list[Dense]

    def leaves(self, words: Words, space: Workspace) -> Floats:
        """The leaves, of shape (tokens, leaf_units)."""

    def forward(
        self, words: Words, space: Workspace, dropout: float, seed: int
    ) -> tuple[Floats, Backward]:
        """The leaves with dropout, and the backward pass, which may be called once."""


class Encoder(ABC):
    """The encoder of one model. It is thread-safe."""

    # Whether words have vectors of their own. If not, the model's vocabulary of words is empty.
    has_vocabulary: ClassVar[bool]

    def __init__(self, settings: EncoderSettings, model: Model) -> None:
        self.settings, self.model = settings, model

    @classmethod
    def describe_pretrained(cls, source: str) -> dict[str, Any]:
        """The settings by which a new model records the pretrained weights at `source`."""
        return {}

    @property
    @abstractmethod
    def state_units(self) -> int:
        """The width of a token's state, which is what the leaf layer reads if there is one."""

    @abstractmethod
    def tensor_shapes(self, tags: int) -> Shapes:
        """The encoder's tensors. A matrix has the shape (inputs, outputs)."""

    @abstractmethod
    def features(self, text: str, offsets: Ints) -> Ints:
        """What the encoder reads of the words at `offsets` in `text`: shape (words, features).

        The first column is the word's row in the vocabulary, or 0 if it is unknown. The others
        describe its spelling, and -1 stands for nothing.
        """

    @abstractmethod
    def network(self, tensors: Tensors, precision: str) -> EncoderNetwork:
        """The encoder for training, for an exact search and for nudging."""

    @abstractmethod
    def compile(self) -> Callable[[], CompiledEncoder]:
        """Pack the weights for parsing, and return the maker of each thread's own encoder."""

    def initialize(self, sample: Words) -> None:  # noqa: B027  (random weights suit most encoders)
        """Adjust a new model's random tensors in place, given a sample of its training text."""

    def masks(self) -> Tensors:
        """A mask for each sparse matrix, which is 0 where training must leave a weight at zero."""
        return {}

    def training(self, precision: str) -> AbstractContextManager[object]:
        """Prepare for backward passes, and return the context in which they must run."""
        return nullcontext()
