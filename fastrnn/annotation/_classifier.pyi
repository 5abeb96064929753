from collections.abc import Sequence
from typing import Any, TypeVar

import numpy as np
from numpy.typing import NDArray

from fastrnn.base.arrays import Floats, Ints
from fastrnn.nn._products import Matrix

_Array = TypeVar("_Array", bound=NDArray[Any])

def aligned(rows: int, columns: int) -> Floats: ...
def classify(
    lookups: Sequence[tuple[Floats | tuple[NDArray[np.int8], Floats], Ints]],
    classifier: Matrix,
    *,
    first: Matrix | None = None,
    states: NDArray[np.uint8] | None = None,
    unit: float = 0,
    second: Matrix | None = None,
    out: Floats | None = None,
    masks: tuple[Floats, Ints] | None = None,
    scores_out: Floats | None = None,
) -> Ints: ...
def aligned_copy(table: _Array) -> _Array: ...
