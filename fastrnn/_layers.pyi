from collections.abc import Sequence

from fastrnn.base.arrays import Floats
from fastrnn.nn._products import Matrix

class Scorer:
    def __init__(
        self,
        matrices: Sequence[Matrix],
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
