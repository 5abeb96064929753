"""The three-word window of Billingsley and Curran (2012), equation 4.

A leaf is tanh(Y1 previous + Y2 word + Y3 next).
"""

from __future__ import annotations

from collections.abc import Callable
from functools import partial

import numpy as np

from fastrnn.base.arrays import Floats, Gradient, Ints, Shapes, Tensors
from fastrnn.encoders._window import CompiledWindow
from fastrnn.encoders.lexical import (
    BackwardToVectors,
    LexicalEncoder,
    LexicalNetwork,
    apply_dropout,
)
from fastrnn.nn import _operations
from fastrnn.nn.dense import Dense
from fastrnn.nn.packing import pack_layer
from fastrnn.nn.workspace import Workspace


class Window(LexicalEncoder):
    """The paper's encoder. A token's state is its leaf."""

    @property
    def state_units(self) -> int:
        return self.settings.leaf_units

    def tensor_shapes(self, tags: int) -> Shapes:
        inputs, units = self.settings.word_width, self.settings.leaf_units
        own: Shapes = {"window": (inputs, 3 * units), "window.edges": (2, units)}
        return super().tensor_shapes(tags) | own

    def network(self, tensors: Tensors, precision: str) -> WindowNetwork:
        return WindowNetwork(tensors, precision)

    def compile(self) -> Callable[[], CompiledWindow]:
        tensors = self.model.tensors
        words = self.word_weights(pack_layer(tensors, "window", writes=3))
        return partial(CompiledWindow, words, tensors["window.edges"])


class WindowNetwork(LexicalNetwork):
    """The window in floats, forward and backward."""

    def __init__(self, tensors: Tensors, precision: str) -> None:
        super().__init__(tensors)
        self.window, self.edges = Dense(tensors, "window", precision), tensors["window.edges"]
        self.layers = [self.window]

    def encode(
        self, vectors: Floats, bounds: Ints, space: Workspace, dropout: float, seed: int
    ) -> tuple[Floats, BackwardToVectors]:
        tokens, width, firsts, lasts = (
            len(vectors),
            self.edges.shape[1],
            bounds[:-1],
            bounds[1:] - 1,
        )
        shares = self.window(apply_dropout(vectors, dropout, seed, 0), space)
        # Three rows for each word hold its share as previous word, as itself and as next word.
        ids = 3 * np.arange(tokens, dtype=np.int32)[:, None] + np.array([-3, 1, 5], np.int32)
        ids[firsts, 0] = ids[lasts, 2] = -1
        leaves = space.zeros(tokens, width)
        leaves[firsts] += self.edges[0]
        leaves[lasts] += self.edges[1]
        _operations.add_rows(shares.reshape(-1, width), ids, leaves)
        _operations.tanh(leaves)

        def backward(d_leaves: Floats, gradient: Gradient) -> Floats:
            _operations.tanh_backward(d_leaves, leaves)
            gradient["window.edges"] = np.stack([d_leaves[firsts].sum(0), d_leaves[lasts].sum(0)])
            d_shares = shares.reshape(tokens, 3, width)
            d_shares[:-1, 0], d_shares[1:, 2] = d_leaves[1:], d_leaves[:-1]
            d_shares[:, 1] = d_leaves
            d_shares[lasts, 0] = d_shares[firsts, 2] = 0
            self.window.learn(vectors, shares, gradient)
            return apply_dropout(self.window.transposed(shares, vectors), dropout, seed, 0)

        return leaves, backward
