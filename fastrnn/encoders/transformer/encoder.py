"""The transformer encoder: pretrained layers with adapters, under one tanh layer.

A word's state is the mean of the outputs for its first and last word pieces, standardized. The
vector of a given tag is added to that, and the leaf layer reads the sum.
"""

from __future__ import annotations

from collections.abc import Callable
from contextlib import AbstractContextManager
from dataclasses import fields
from functools import partial
from typing import TYPE_CHECKING, Any

import numpy as np

from fastrnn.base.arrays import Floats, Gradient, Ints, Rows, Shapes, Tensors
from fastrnn.base.extras import require
from fastrnn.encoders.interface import Backward, Encoder, EncoderSettings, Words
from fastrnn.encoders.transformer import loading
from fastrnn.encoders.transformer._transformer import CompiledTransformer
from fastrnn.encoders.transformer.layers import Layer, Linear, apply_layer, embed, tensor_name
from fastrnn.encoders.transformer.pieces import MOST_PIECES, Sequences, WordPieces, sequences_of
from fastrnn.encoders.transformer.pretrained import MATRICES, Pretrained, WeightsFile, describe
from fastrnn.modelfile import Model
from fastrnn.nn import _operations
from fastrnn.nn._products import Matrix
from fastrnn.nn.dense import Dense, dense_shapes
from fastrnn.nn.workspace import Workspace
from fastrnn.text.tokenizer import Tokens

if TYPE_CHECKING:
    from fastrnn.encoders.transformer.finetuning import TrainableStack


def pretrained_of(model: Model) -> Pretrained:
    """The record of a model's pretrained transformer, checked."""
    record = model.settings.get("pretrained")
    types = {field.name: field.type for field in fields(Pretrained)}
    if not isinstance(record, dict) or {k: type(x).__name__ for k, x in record.items()} != types:
        raise model.refuse("it does not describe its pretrained transformer")
    pretrained = Pretrained(**record)
    sizes = pretrained.layers, pretrained.width, pretrained.heads, pretrained.intermediate_width
    if min(sizes) < 1 or pretrained.width % pretrained.heads:
        raise model.refuse("the sizes of its pretrained transformer do not fit each other")
    if pretrained.positions < MOST_PIECES + 2 or not pretrained.weights_sha256.isalnum():
        raise model.refuse("its pretrained transformer has too few positions, or no checksum")
    return pretrained


def _finetuning() -> Any:
    require("torch", "train-transformer")
    from fastrnn.encoders.transformer import finetuning

    return finetuning


class Transformer(Encoder):
    """The pretrained weights are not in the model file. They are loaded when first needed."""

    has_vocabulary = False

    def __init__(self, settings: EncoderSettings, model: Model) -> None:
        super().__init__(settings, model)
        self.pretrained = pretrained_of(model)
        self.layers = min(settings.transformer_layers or 1 << 30, self.pretrained.layers)
        self._word_pieces: WordPieces | None = None
        self._stacks: dict[bool, Callable[[Sequences], Floats]] = {}
        self._trainable: TrainableStack | None = None

    @classmethod
    def describe_pretrained(cls, source: str) -> dict[str, Any]:
        return {"pretrained": describe(source)}

    @property
    def state_units(self) -> int:
        return self.pretrained.width

    def tensor_shapes(self, tags: int) -> Shapes:
        width, rank = self.pretrained.width, self.settings.adapter_rank
        shapes: Shapes = {"hints": (tags, width), "state.mean": (width,), "state.scale": (width,)}
        for index in range(self.layers):
            for name, (inputs, outputs) in self.pretrained.matrix_shapes().items():
                shapes[tensor_name(index, name, "input_scale")] = (inputs,)
                if index >= self.settings.frozen_layers:
                    shapes[tensor_name(index, name, "down")] = (inputs, rank)
                    shapes[tensor_name(index, name, "up")] = (rank, outputs)
        return shapes | dense_shapes("leaf", width, self.settings.leaf_units)

    @property
    def word_pieces(self) -> WordPieces:
        """The pretrained tokenizer."""
        if self._word_pieces is None:
            self._word_pieces = WordPieces(loading.tokenizer_definition(self.pretrained))
        return self._word_pieces

    def features(self, text: str, offsets: Ints) -> Ints:
        pieces = self.word_pieces([text[start:end] for start, end in offsets.tolist()])
        return np.pad(pieces, ((0, 0), (1, 0)))

    def sequences(self, words: Words) -> Sequences:
        """The transformer's input for some sentences."""
        markers = self.word_pieces.start, self.word_pieces.end
        return sequences_of(words.features[:, 1:], words.bounds, markers, self.pretrained.positions)

    def stack(self, int8: bool) -> Callable[[Sequences], Floats]:
        """The layers with the model's own adapters, for use without a backward pass."""
        if int8 not in self._stacks:
            arguments = self.pretrained, self.model.tensors, self.layers
            if not int8:
                self._stacks[int8] = loading.float_stack(*arguments)
            elif loading.wants_gpu():
                self._stacks[int8] = loading.gpu_stack(*arguments)
            else:
                # A model in training changes with each pass, so it is not worth caching.
                cached = bool(self.model.provenance)
                self._stacks[int8] = loading.int8_stack(*arguments, cached=cached)
        return self._stacks[int8]

    def trainable(self) -> TrainableStack:
        """The layers for fine-tuning, once `training` has been entered."""
        assert self._trainable is not None
        return self._trainable

    def training(self, precision: str) -> AbstractContextManager[object]:
        finetuning, file = _finetuning(), WeightsFile(self.pretrained)
        self._trainable = finetuning.TrainableStack(
            file, self.model.tensors, self.layers, int8=precision == "int8"
        )
        context: AbstractContextManager[object] = finetuning.one_torch_thread()
        return context

    def initialize(self, sample: Words) -> None:
        """Start each adapter at zero, and measure the scales of the inputs and of the states."""
        tensors, file = self.model.tensors, WeightsFile(self.pretrained)
        for name, tensor in tensors.items():
            if name.endswith((".down", ".up")):
                tensor *= 0.5 * name.endswith(".down")

        def measuring(scale: Floats, matrix: Matrix, x: Floats, _: Floats, out: Floats) -> Floats:
            # Half of the way to equal sizes, so that the weights share the burden.
            scale[:] = np.square(x).mean(axis=0).clip(1e-4) ** -0.25
            return matrix(x, out)

        sequences, epsilon, space = self.sequences(sample), self.pretrained.epsilon, Workspace()
        x = embed(file.embeddings(), sequences.ids, sequences.positions(), epsilon)
        for index in range(self.layers):
            layer = file.layer(index)
            linear: dict[str, Linear] = {
                name: partial(
                    measuring,
                    tensors[tensor_name(index, name, "input_scale")],
                    Matrix(layer.weights[name], layer.biases[name]),
                )
                for name in MATRICES
            }
            apply_layer(Layer(linear, layer.norms), x, sequences.bounds, self.pretrained, space)
        words = (x[sequences.firsts] + x[sequences.lasts]) / 2
        tensors["state.mean"][:] = words.mean(axis=0)
        spread = words.std(axis=0)
        tensors["state.scale"][:] = 1 / np.maximum(spread, max(np.median(spread), 1e-2))

    def network(self, tensors: Tensors, precision: str) -> TransformerNetwork:
        return TransformerNetwork(self, tensors, precision)

    def compile(self) -> Callable[[], CompiledTransformer]:
        network = self.network(self.model.widened().tensors, "int8")
        self.stack(int8=True), self.word_pieces

        def run(tokens: Tokens, hints: Ints | None, bounds: Ints) -> tuple[Floats, Floats]:
            words = Words(bounds, self.features(tokens.text, tokens.offsets), hints)
            states = network.states(words)
            return states, network.leaf_layer(states, Workspace())

        return partial(CompiledTransformer, run, self.settings.leaf_units, self.state_units)


class TransformerNetwork:
    """The transformer and the leaf layer on arrays of floats."""

    def __init__(self, encoder: Transformer, tensors: Tensors, precision: str) -> None:
        self.encoder, self.tensors, self.int8 = encoder, tensors, precision == "int8"
        self.leaf = Dense(tensors, "leaf", precision)
        self.layers = [self.leaf]

    def _pool(self, pieces: Floats, sequences: Sequences, hints: Ints | None) -> Floats:
        states: Floats = (pieces[sequences.firsts] + pieces[sequences.lasts]) / np.float32(2)
        states -= self.tensors["state.mean"]
        states *= self.tensors["state.scale"]
        if hints is not None:
            _operations.add_rows(self.tensors["hints"], hints[:, None], states)
        return states

    def states(self, words: Words) -> Floats:
        """Each word's state, of shape (tokens, width)."""
        sequences = self.encoder.sequences(words)
        return self._pool(self.encoder.stack(self.int8)(sequences), sequences, words.hints)

    def leaf_layer(self, states: Floats, space: Workspace) -> Floats:
        """The leaves for these states."""
        leaves = self.leaf(states, space)
        _operations.tanh(leaves)
        return leaves

    def leaves(self, words: Words, space: Workspace) -> Floats:
        return self.leaf_layer(self.states(words), space)

    def forward(
        self, words: Words, space: Workspace, dropout: float, seed: int
    ) -> tuple[Floats, Backward]:
        sequences = self.encoder.sequences(words)
        stack = self.encoder.trainable()
        pieces, backward_to_adapters = stack.forward(sequences, self.tensors, dropout, seed)
        states = self._pool(pieces, sequences, words.hints)
        _operations.dropout(states, dropout, seed)
        leaves = self.leaf_layer(states, space)

        def backward(d_leaves: Floats, gradient: Gradient) -> None:
            _operations.tanh_backward(d_leaves, leaves)
            self.leaf.learn(states, d_leaves, gradient)
            d_states = self.leaf.transposed(d_leaves, states)
            _operations.dropout(d_states, dropout, seed)
            if words.hints is not None:
                gradient["hints"] = Rows(words.hints[:, None], d_states.copy())
            d_states *= self.tensors["state.scale"] / 2
            d_pieces = np.zeros_like(pieces)
            places = np.stack([sequences.firsts, sequences.lasts], axis=1)
            _operations.scatter_rows(d_pieces, places, d_states)
            backward_to_adapters(d_pieces, gradient)

        return leaves, backward
