"""Block-sparse matrices. Only some square blocks have weights, and int8 products skip the rest.

Such a matrix is stored whole, with its zeros, so only training needs to know of the blocks.
"""

from __future__ import annotations

import numpy as np
from numpy.typing import NDArray

from fastrnn.base.arrays import Floats

BLOCK = 32
Blocks = NDArray[np.bool_]  # shape (blocks of inputs, blocks of outputs): those that have weights


def _count(units: int) -> int:
    return -(-units // BLOCK)


def _mask(blocks: Blocks, shape: tuple[int, ...]) -> Floats:
    rows, columns = (np.arange(size) // BLOCK for size in shape)
    return np.ascontiguousarray(blocks[rows][:, columns], np.float32)


def band(shape: tuple[int, ...], density: float) -> Floats:
    """A mask for a recurrent matrix: each gate reads its own units' block, and then the next."""
    inputs, outputs = map(_count, shape)
    distances = np.subtract.outer(np.arange(inputs), np.arange(outputs)) % inputs
    return _mask(distances < max(1, round(density * inputs)), shape)


def scattered(shape: tuple[int, ...], density: float, seed: int) -> Floats:
    """A mask of random blocks. Outputs read equally many, and inputs are read about as often."""
    blocks, rng = np.zeros(tuple(map(_count, shape)), bool), np.random.default_rng(seed)
    for column in blocks.T:
        least_read = np.argsort(blocks.sum(axis=1) + 1.5 * rng.random(len(blocks)))
        column[least_read[: max(1, round(density * len(blocks)))]] = True
    return _mask(blocks, shape)


def mask_of(weights: Floats) -> Floats | None:
    """0 for the weights in a matrix's blocks of zeros and 1 for the others; None if it has none."""
    blocks = weights != 0
    for axis, size in enumerate(weights.shape):
        blocks = np.logical_or.reduceat(blocks, np.arange(0, size, BLOCK), axis)
    return None if blocks.all() else _mask(blocks, weights.shape)
