"""A linear layer with its backward pass."""

from __future__ import annotations

import numpy as np

from fastrnn.base.arrays import Floats, Gradient, Shapes, Tensors
from fastrnn.nn._products import Matrix, add_outer
from fastrnn.nn.workspace import Workspace


def dense_shapes(name: str, inputs: int, outputs: int) -> Shapes:
    """The tensors of a layer with a bias."""
    return {name: (inputs, outputs), name + ".bias": (outputs,)}


class Dense:
    """x W + b, from the tensors `name` and, if there is one, `name.bias`."""

    def __init__(self, tensors: Tensors, name: str, precision: str) -> None:
        self.name, self.precision = name, precision
        self.weights, self.bias = tensors[name], tensors.get(name + ".bias")
        # Packed at first use, with no lock to outlive a fork: two threads may both do it.
        self._matrix: Matrix | None = None
        self._transposed: Matrix | None = None

    @property
    def matrix(self) -> Matrix:
        """The packed weights."""
        if self._matrix is None:
            self._matrix = Matrix(self.weights, self.bias, self.precision)
        return self._matrix

    @property
    def transposed(self) -> Matrix:
        """The packed weights of the backward pass."""
        if self._transposed is None:
            self._transposed = Matrix(self.weights.T, None, self.precision)
        return self._transposed

    def __call__(self, x: Floats, space: Workspace) -> Floats:
        return self.matrix(x, space.take(len(x), self.weights.shape[1]))

    def learn(self, x: Floats, d_y: Floats, gradient: Gradient) -> None:
        """Put the gradients of the weights and the bias in `gradient`.

        That of the weights is added to the one that is there, if there is one.
        """
        if self.name not in gradient:
            gradient[self.name] = np.zeros(self.weights.shape, np.float32)
        add_outer(x, d_y, np.asarray(gradient[self.name]), self.precision)
        if self.bias is not None:
            gradient[self.name + ".bias"] = d_y.sum(axis=0)

    def backward(self, x: Floats, d_y: Floats, gradient: Gradient | None, d_x: Floats) -> None:
        """Add the input's gradient to `d_x`, and `learn` unless `gradient` is None."""
        if gradient is not None:
            self.learn(x, d_y, gradient)
        self.transposed(d_y, d_x, add=True)
