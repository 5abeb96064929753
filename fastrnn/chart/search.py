"""The settings of the chart's search."""

from __future__ import annotations

from typing import NamedTuple

# A span is pruned unless the best tree that has it reaches this share of the best tree's
# probability, by span scores alone. A beam needs more spans to choose from.
FLOOR, BEAM_FLOOR = 0.1, 1e-4


class Search(NamedTuple):
    """The options of a search. They are fixed when a parser is built."""

    beam: int = 1
    rbm: bool = False
    nudge: bool = False
    exact: bool = False
    score_labels: bool = False  # for a reranker: scores count the labels' log-probabilities too

    @property
    def needs_floats(self) -> bool:
        """Whether the search needs the network that training uses."""
        return self.exact or self.nudge

    def floor(self, beam: int) -> float:
        """The floor for pruning spans, or zero if any may be composed."""
        return 0 if self.exact else BEAM_FLOOR if beam > 1 else FLOOR
