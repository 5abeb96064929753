"""The transformer's forward pass, with the adapters merged into its matrices. It needs no PyTorch.

A few of a transformer's units are far larger than the rest, and would use up the range of a byte.
So each input of a matrix is multiplied by an `input_scale`, and its weights are divided by that.
"""

from __future__ import annotations

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from itertools import pairwise
from typing import NamedTuple

import numpy as np

from fastrnn.base.arrays import Floats, Ints, Tensors
from fastrnn.encoders.transformer import _transformer
from fastrnn.encoders.transformer.pieces import Sequences
from fastrnn.encoders.transformer.pretrained import Embeddings, LayerWeights, Pretrained
from fastrnn.nn._products import Matrix

# The word pieces that go through all the layers together, unless one sequence has more.
GROUP_PIECES = 384
# A linear layer. It may overwrite its input.
Linear = Callable[[Floats], Floats]


def tensor_name(layer: int, matrix: str, part: str) -> str:
    """The name in a model file of a matrix's "input_scale", or its adapter's "down" or "up"."""
    return f"transformer.{layer}.{matrix}.{part}"


@dataclass(frozen=True)
class ScaledLinear:
    """A linear layer whose weights have been divided by `input_scale`."""

    matrix: Matrix
    input_scale: Floats

    def __call__(self, x: Floats) -> Floats:
        x *= self.input_scale
        return self.matrix(x)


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


def apply_layer(layer: Layer, x: Floats, bounds: Ints, pretrained: Pretrained) -> None:
    """Replace x, of shape (pieces, width), by the layer's output."""
    linear, scratch = layer.linear, x.copy()
    _transformer.attend(linear["qkv"](scratch), bounds, pretrained.heads, scratch)
    attended = linear["attention_output"](scratch)
    _transformer.add_and_normalize(x, attended, layer.norms[0], pretrained.epsilon)
    scratch[:] = x
    hidden = linear["intermediate"](scratch)
    _transformer.gelu(hidden)
    _transformer.add_and_normalize(x, linear["output"](hidden), layer.norms[1], pretrained.epsilon)


@dataclass(frozen=True)
class Stack:
    """The whole transformer. In int8, a sequence's result does not depend on the others."""

    pretrained: Pretrained
    embeddings: Embeddings
    layers: Sequence[Layer]

    def __call__(self, sequences: Sequences) -> Floats:
        """The last layer's output for each word piece: shape (pieces, width)."""
        bounds = sequences.bounds
        x = embed(self.embeddings, sequences.ids, sequences.positions(), self.pretrained.epsilon)
        firsts = np.flatnonzero(np.diff(bounds[:-1] // GROUP_PIECES, prepend=-1)).tolist()
        for first, last in pairwise([*firsts, len(bounds) - 1]):
            group, own_bounds = x[bounds[first] : bounds[last]], bounds[first : last + 1]
            for layer in self.layers:
                apply_layer(layer, group, own_bounds - own_bounds[0], self.pretrained)
        return x
