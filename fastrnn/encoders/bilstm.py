"""Stacked bidirectional LSTMs, each adding to the sum of those below, under one tanh layer."""

from __future__ import annotations

from collections.abc import Callable
from functools import partial
from typing import NamedTuple

import numpy as np

from fastrnn.base.arrays import Floats, Gradient, Ints, Shapes, Tensors
from fastrnn.encoders._bilstm import CompiledBiLstm
from fastrnn.encoders.interface import Words
from fastrnn.encoders.lexical import (
    BackwardToVectors,
    LexicalEncoder,
    LexicalNetwork,
    apply_dropout,
)
from fastrnn.nn import _lstm, _operations, sparsity
from fastrnn.nn.dense import Dense, dense_shapes
from fastrnn.nn.packing import pack_layer, pack_matrix
from fastrnn.nn.workspace import Workspace

DIRECTIONS = ("forward", "backward")
LSTM_LANES = 16


class BiLstm(LexicalEncoder):
    """The default encoder. A token's state is the sum of the layers' outputs."""

    @property
    def state_units(self) -> int:
        return 2 * self.settings.lstm_width

    def tensor_shapes(self, tags: int) -> Shapes:
        shapes, width = super().tensor_shapes(tags), self.settings.lstm_width
        for layer in range(self.settings.layers):
            inputs = 2 * width if layer else self.settings.word_width
            shapes |= dense_shapes(f"lstm.{layer}", inputs, 6 * width)
            shapes |= {f"lstm.{layer}.{direction}": (width, 3 * width) for direction in DIRECTIONS}
        return shapes | dense_shapes("leaf", 2 * width, self.settings.leaf_units)

    def initialize(self, sample: Words) -> None:
        """Set blocks of weights to zero, until each matrix has the density that the settings give.

        The first layer's input matrix stays dense, because its product is cached for each word.
        """
        s, tensors, masks = self.settings, self.model.tensors, {}
        for layer in range(s.layers):
            for name in (f"lstm.{layer}.{direction}" for direction in DIRECTIONS):
                masks[name] = sparsity.band(tensors[name].shape, s.recurrent_density)
            if layer:
                name = f"lstm.{layer}"
                masks[name] = sparsity.scattered(tensors[name].shape, s.input_density, layer)
        for name, mask in masks.items():
            tensors[name] *= mask / np.sqrt(mask.mean())

    def masks(self) -> Tensors:
        return {
            name: mask
            for name, x in self.model.tensors.items()
            if name.startswith("lstm.") and x.ndim == 2
            if (mask := sparsity.mask_of(x)) is not None
        }

    def network(self, tensors: Tensors, precision: str) -> BiLstmNetwork:
        return BiLstmNetwork(tensors, self.settings.layers, precision)

    def compile(self) -> Callable[[], CompiledBiLstm]:
        tensors, names = self.model.tensors, [f"lstm.{i}" for i in range(self.settings.layers)]
        inputs = [
            [
                pack_matrix(weights, bias, 2, 3, LSTM_LANES)
                for weights, bias in zip(
                    np.hsplit(tensors[name], 2), np.split(tensors[f"{name}.bias"], 2), strict=True
                )
            ]
            for name in names[1:]
        ]
        recurrent = [
            [pack_layer(tensors, f"{name}.{way}", 1, 3, LSTM_LANES) for way in DIRECTIONS]
            for name in names
        ]
        words = self.word_weights(pack_layer(tensors, names[0], writes=6, lanes=LSTM_LANES))
        leaf = pack_layer(tensors, "leaf", reads=2, lanes=LSTM_LANES)
        return partial(CompiledBiLstm, words, inputs, recurrent, leaf, self.settings.lstm_width)


class Activations(NamedTuple):
    """One layer's values, with a row for each token: the forward half, then the backward half."""

    gates: Floats  # shape (tokens, 6 * lstm_width)
    outputs: Floats  # shape (tokens, 2 * lstm_width)
    cells: Floats  # shape (tokens, 2 * lstm_width)


def _half(x: Floats, reverse: bool) -> Floats:
    """The columns that belong to one direction."""
    half = x.shape[1] // 2
    return x[:, half:] if reverse else x[:, :half]


class BiLstmNetwork(LexicalNetwork):
    """The BiLSTM in floats, forward and backward."""

    def __init__(self, tensors: Tensors, layers: int, precision: str) -> None:
        super().__init__(tensors)
        self.inputs = [Dense(tensors, f"lstm.{i}", precision) for i in range(layers)]
        self.recurrent = [
            [Dense(tensors, f"lstm.{i}.{way}", precision) for way in DIRECTIONS]
            for i in range(layers)
        ]
        self.leaf = Dense(tensors, "leaf", precision)
        self.layers = [*self.inputs, *(way for both in self.recurrent for way in both), self.leaf]

    def _forward_layer(self, index: int, x: Floats, bounds: Ints, space: Workspace) -> Activations:
        shape = len(x), len(self.leaf.weights)
        layer = Activations(self.inputs[index](x, space), space.take(*shape), space.take(*shape))
        for reverse, recurrent in zip((False, True), self.recurrent[index], strict=True):
            gates, outputs, cells = (_half(values, reverse) for values in layer)
            _lstm.forward(recurrent.matrix, gates, bounds, reverse, outputs, cells)
        return layer

    def _backward_layer(
        self, index: int, x: Floats, bounds: Ints, layer: Activations, d_y: Floats, grad: Gradient
    ) -> Floats:
        """Overwrite the layer's input `x` with its gradient, and return it."""
        for reverse, recurrent in zip((False, True), self.recurrent[index], strict=True):
            gates, outputs, cells, d_outputs = (_half(values, reverse) for values in (*layer, d_y))
            _lstm.backward(recurrent.transposed, gates, bounds, reverse, outputs, cells, d_outputs)
            recurrent.learn(cells, gates, grad)
        self.inputs[index].learn(x, layer.gates, grad)
        return self.inputs[index].transposed(layer.gates, x)

    def encode(
        self, vectors: Floats, bounds: Ints, space: Workspace, dropout: float, seed: int
    ) -> tuple[Floats, BackwardToVectors]:
        total = space.zeros(len(vectors), len(self.leaf.weights))
        inputs, layers = [apply_dropout(vectors, dropout, seed, 0)], []
        for index in range(len(self.inputs)):
            layers.append(self._forward_layer(index, inputs[-1], bounds, space))
            total += layers[-1].outputs
            above = space.take(*total.shape)
            above[:] = total
            inputs.append(apply_dropout(above, dropout, seed, len(layers)))
        leaves = self.leaf(inputs[-1], space)
        _operations.tanh(leaves)

        def backward(d_leaves: Floats, gradient: Gradient) -> Floats:
            _operations.tanh_backward(d_leaves, leaves)
            self.leaf.learn(inputs[-1], d_leaves, gradient)
            d_total = self.leaf.transposed(d_leaves, total)
            apply_dropout(d_total, dropout, seed, len(layers))
            for i in reversed(range(len(layers))):
                d_input = self._backward_layer(i, inputs[i], bounds, layers[i], d_total, gradient)
                apply_dropout(d_input, dropout, seed, i)
                if i:
                    d_total += d_input
            return d_input

        return leaves, backward
