import numpy as np
from numpy.typing import NDArray

from fastrnn.base.arrays import Ints

def line_ranges(text: str) -> Ints: ...
def line_breaks_before(text: str, ranges: Ints) -> NDArray[np.intp]: ...
