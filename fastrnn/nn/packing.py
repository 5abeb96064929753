"""Weights in the layout of the compiled forward pass.

There a vector is padded to a multiple of 32 units, or of 16 within the LSTM. So a matrix that reads
or writes several vectors side by side gets rows or columns of zeros after each of them.
"""

from __future__ import annotations

import numpy as np

from fastrnn.base.arrays import Floats, Tensors
from fastrnn.nn._products import Matrix

LANES = 32


def padded(units: int, lanes: int = LANES) -> int:
    """The width of a vector with its padding."""
    return -(-units // lanes) * lanes


def pad_vectors(x: Floats, vectors: int, lanes: int = LANES) -> Floats:
    """Pad each of the vectors that lie side by side along the last axis."""
    units = x.shape[-1] // vectors
    if units == padded(units, lanes):
        return x
    result = np.zeros((*x.shape[:-1], vectors, padded(units, lanes)), np.float32)
    result[..., :units] = x.reshape(*x.shape[:-1], vectors, units)
    return result.reshape(*x.shape[:-1], -1)


def pack_matrix(
    weights: Floats, bias: Floats | None, reads: int = 0, writes: int = 0, lanes: int = LANES
) -> Matrix:
    """An int8 matrix that reads and writes so many padded vectors. With 0, a side is not padded."""
    if reads:
        weights = pad_vectors(weights.T, reads, lanes).T
    if writes:
        weights = pad_vectors(weights, writes, lanes)
        bias = None if bias is None else pad_vectors(bias, writes, lanes)
    return Matrix(weights, bias, "int8")


def pack_layer(
    tensors: Tensors, name: str, reads: int = 0, writes: int = 0, lanes: int = LANES
) -> Matrix:
    """`pack_matrix` for the tensors `name` and, if there is one, `name.bias`."""
    return pack_matrix(tensors[name], tensors.get(name + ".bias"), reads, writes, lanes)
