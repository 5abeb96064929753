from fastrnn._products import Matrix
from fastrnn.arrays import Floats, Ints

def add_rows(table: Floats, ids: Ints, out: Floats) -> None: ...
def scatter_rows(table: Floats, ids: Ints, values: Floats) -> None: ...
def tanh(x: Floats) -> None: ...
def tanh_backward(gradient: Floats, y: Floats) -> None: ...
def dropout(x: Floats, rate: float, seed: int) -> None: ...
def cross_entropy(scores: Floats, gold: Ints) -> float: ...
def lstm(
    recurrent: Matrix,
    gates: Floats,
    gate_rows: Ints | None,
    bounds: Ints,
    reverse: bool,
    out: Floats,
    cells: Floats | None = None,
) -> None: ...
def lstm_backward(
    transposed: Matrix,
    gates: Floats,
    bounds: Ints,
    reverse: bool,
    out: Floats,
    cells: Floats,
    d_out: Floats,
) -> None: ...
def adam(
    weights: Floats,
    mean: Floats,
    square: Floats,
    gradient: Floats,
    rows: Ints | None,
    step: dict[str, float],
) -> None: ...
