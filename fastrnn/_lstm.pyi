from fastrnn._products import Matrix
from fastrnn.arrays import Floats, Ints

def infer(
    weights: Matrix,
    x: Floats,
    rows: Ints | None,
    bounds: Ints,
    reverse: bool,
    below: Floats | None,
    out: Floats,
) -> None: ...
def forward(
    recurrent: Matrix, gates: Floats, bounds: Ints, reverse: bool, out: Floats, cells: Floats
) -> None: ...
def backward(
    transposed: Matrix,
    gates: Floats,
    bounds: Ints,
    reverse: bool,
    out: Floats,
    cells: Floats,
    d_out: Floats,
) -> None: ...
