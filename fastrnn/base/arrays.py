"""Array types, and the index arithmetic of sentences laid end to end."""

from __future__ import annotations

from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import ArrayLike, NDArray

Floats = NDArray[np.float32]
Ints = NDArray[np.int32]
Mask = NDArray[np.bool_]
Tensors = dict[str, Floats]
Shapes = dict[str, tuple[int, ...]]


class Rows(NamedTuple):
    """The gradient of a look-up table: `values[i]` belongs to every row in `ids[i]` but -1."""

    ids: Ints
    values: Floats


Gradient = dict[str, Floats | Rows]


def bounds_of(lengths: ArrayLike) -> Ints:
    """Where each run starts, and where the last one ends."""
    sizes = np.asarray(lengths)
    bounds = np.zeros(len(sizes) + 1, np.int32)
    np.cumsum(sizes, out=bounds[1:])
    return bounds


def runs(starts: NDArray[Any], lengths: NDArray[Any]) -> NDArray[np.intp]:
    """The indices `starts[i] ... starts[i] + lengths[i] - 1`, for each i in turn."""
    bounds = bounds_of(lengths)
    return np.asarray(np.repeat(starts - bounds[:-1], lengths) + np.arange(bounds[-1]))


def as_one_text(strings: Sequence[str]) -> tuple[str, Ints]:
    """Some strings laid end to end, and where each lies in that text, shape (strings, 2)."""
    bounds = bounds_of(list(map(len, strings)))
    return "".join(strings), np.stack([bounds[:-1], bounds[1:]], axis=1)
