from fastrnn.base.arrays import Floats, Ints
from fastrnn.chart._results import Results
from fastrnn.chart.model import Inventory

class Chains:
    def __init__(self, inventory: Inventory) -> None: ...

class Labeller:
    def __init__(
        self,
        chains: Chains,
        results: Results,
        wanted: int,
        score_labels: bool,
        with_probabilities: bool,
    ) -> None: ...
    def add_segment(
        self,
        segment: int,
        nodes: Ints,
        scores: Floats,
        chain_scores: Floats,
        span_probabilities: Floats | None,
    ) -> None: ...
