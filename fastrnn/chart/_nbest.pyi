from fastrnn.chart._labels import Chains, Labeller
from fastrnn.chart._results import Results

class ListLabeller(Labeller):
    def __init__(
        self, chains: Chains, results: Results, score_labels: bool, wanted: int
    ) -> None: ...
