from fastrnn._layers import Scorer
from fastrnn.base.arrays import Floats, Ints

class Chart:
    splits: int
    child_parts: int
    def search(
        self,
        scorer: Scorer,
        words: Floats,
        before: Floats,
        after: Floats,
        bounds: Ints,
        span_scores: Floats | None = None,
        beam: int = 1,
        trees: int = 1,
        vectors: Floats | None = None,
    ) -> tuple[Ints, Floats, Floats]: ...
