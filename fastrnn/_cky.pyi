from fastrnn._products import Matrix
from fastrnn.arrays import Floats, Ints

class Scorer:
    def __init__(
        self,
        children: Matrix,
        weights: Floats,
        *,
        squash: bool,
        weight: float = 1,
        rbm: Matrix | None = None,
        shift: Floats | None = None,
        rbm_bias: float = 0,
        rbm_weight: float = 0,
    ) -> None: ...
    def __call__(self, parents: Floats) -> Floats: ...

class Chart:
    splits: int
    kept: int
    split_seconds: float
    def search(
        self,
        scorer: Scorer,
        leaves: Floats,
        before: Floats,
        after: Floats,
        bounds: Ints,
        span_scores: Floats | None = None,
        beam: int = 1,
        trees: int = 1,
    ) -> tuple[Ints, Floats, Floats]: ...
