"""The transformer's forward pass, with the adapters merged into its matrices. It needs no PyTorch.

A few of a transformer's units are far larger than the rest, and would use up the range of a byte.
So each input of a matrix is multiplied by an `input_scale`, and its weights are divided by that.
"""

from __future__ import annotations

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from fastrnn.base.arrays import Floats, Ints, Tensors
from fastrnn.encoders.transformer import _transformer
from fastrnn.encoders.transformer.pieces import Sequences
from fastrnn.encoders.transformer.pretrained import Embeddings, LayerWeights, Pretrained
from fastrnn.nn._products import Matrix
from fastrnn.nn.workspace import Workspace

# The word pieces that go through all the layers together, unless one sequence has more.
GROUP_PIECES = 192
# A linear layer. It takes its input, a scratch array of that shape, and an array for its output.
Linear = Callable[[Floats, Floats, Floats], Floats]


def tensor_name(layer: int, matrix: str, part: str) -> str:
    """The name in a model file of a matrix's "input_scale", or its adapter's "down" or "up"."""
    return f"transformer.{layer}.{matrix}.{part}"


@dataclass(frozen=True)
class ScaledLinear:
    """A linear layer whose weights have been divided by `input_scale`."""

    matrix: Matrix
    input_scale: Floats

    def __call__(self, x: Floats, scratch: Floats, out: Floats) -> Floats:
        return self.matrix(np.multiply(x, self.input_scale, out=scratch), out)


class Layer(NamedTuple):
    """One layer, ready to run."""

    linear: dict[str, Linear]  # for each of MATRICES
    norms: Floats  # shape (2, 2, width)


def merged_matrix(
    tensors: Tensors, index: int, name: str, layer: LayerWeights, precision: str
) -> Matrix:
    """A pretrained matrix plus its adapter if it has one, divided by its input scale."""
    weights = layer.weights[name]
    if (down := tensors.get(tensor_name(index, name, "down"))) is not None:
        # Not by BLAS, whose last bits may depend on its threads.
        product = Matrix(down.T)(np.ascontiguousarray(tensors[tensor_name(index, name, "up")].T))
        weights = weights + product.T
    weights = weights / tensors[tensor_name(index, name, "input_scale")][:, None]
    return Matrix(weights, layer.biases[name], precision)


def embed(embeddings: Embeddings, ids: Ints, positions: Ints, epsilon: float) -> Floats:
    """The input of the first layer, of shape (pieces, width)."""
    x = embeddings.pieces[ids].astype(np.float32)
    _transformer.add_and_normalize(x, embeddings.positions[positions], embeddings.norm, epsilon)
    return x


def apply_layer(
    layer: Layer, x: Floats, bounds: Ints, pretrained: Pretrained, space: Workspace
) -> None:
    """Replace x, of shape (pieces, width), by the layer's output. It clears `space`."""
    linear, (pieces, width) = layer.linear, x.shape
    scratch = space.take(pieces, width)
    wide = space.take(pieces, max(3 * width, pretrained.intermediate_width)).ravel()

    def room(columns: int) -> Floats:
        return wide[: pieces * columns].reshape(pieces, columns)

    qkv = linear["qkv"](x, scratch, room(3 * width))
    _transformer.attend(qkv, bounds, pretrained.heads, scratch)
    attended = linear["attention_output"](scratch, scratch, room(width))
    _transformer.add_and_normalize(x, attended, layer.norms[0], pretrained.epsilon)
    hidden = linear["intermediate"](x, scratch, room(pretrained.intermediate_width))
    _transformer.gelu(hidden)
    output = linear["output"](hidden, hidden, scratch)
    _transformer.add_and_normalize(x, output, layer.norms[1], pretrained.epsilon)
    space.clear()


def _groups(bounds: Ints) -> Iterator[Ints]:
    """The bounds of each run of sequences that go through the layers together."""
    while len(bounds) > 1:
        count = max(1, int(np.searchsorted(bounds[1:], bounds[0] + GROUP_PIECES, "right")))
        yield bounds[: count + 1]
        bounds = bounds[count:]


@dataclass(frozen=True)
class Stack:
    """The whole transformer. In int8, a sequence's result does not depend on the others."""

    pretrained: Pretrained
    embeddings: Embeddings
    layers: Sequence[Layer]

    def __call__(self, sequences: Sequences) -> Floats:
        """The last layer's output for each word piece: shape (pieces, width)."""
        space = Workspace()
        x = embed(self.embeddings, sequences.ids, sequences.positions(), self.pretrained.epsilon)
        for bounds in _groups(sequences.bounds):
            group = x[bounds[0] : bounds[-1]]
            for layer in self.layers:
                apply_layer(layer, group, bounds - bounds[0], self.pretrained, space)
        return x
