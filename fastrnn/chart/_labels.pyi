from fastrnn.base.arrays import Floats, Ints
from fastrnn.chart._agreement import AgreementCosts
from fastrnn.chart._results import Results
from fastrnn.chart.model import Inventory

class Chains:
    def __init__(self, inventory: Inventory, costs: AgreementCosts | None = None) -> None: ...

class Labeller:
    def __init__(
        self, chains: Chains, results: Results, score_labels: bool, with_probabilities: bool = False
    ) -> None: ...
    def add_segment(
        self,
        segment: int,
        nodes: Ints,
        scores: Floats,
        chain_scores: Floats,
        tag_scores: Floats,
        hints: Ints | None = None,
        span_probabilities: Floats | None = None,
    ) -> None: ...
