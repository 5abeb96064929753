from fastrnn.arrays import Floats

class Matrix:
    inputs: int
    outputs: int
    def __init__(
        self, weights: Floats, bias: Floats | None = None, precision: str = "float32"
    ) -> None: ...
    def __call__(self, x: Floats, out: Floats | None = None, *, add: bool = False) -> Floats: ...

def add_outer(x: Floats, d_y: Floats, out: Floats, precision: str = "float32") -> None: ...
