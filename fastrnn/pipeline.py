"""A model and its search options, put together: requests in, trees out."""

from __future__ import annotations

import os
from dataclasses import dataclass

from fastrnn.chart import model as chart
from fastrnn.chart.decoding import Search
from fastrnn.chart.engine import ChartEngine
from fastrnn.modelfile import Model
from fastrnn.request import Request
from fastrnn.settings import whole_number
from fastrnn.tree import Tree

WIDEST_BEAM, LONGEST_LIST = 256, 100


@dataclass(frozen=True)
class Options:
    """The arguments of `fastrnn.load`."""

    beam: int | None = None
    rbm: bool = False
    nudge: bool = False
    reranker: str | os.PathLike[str] | bool | None = None
    confidence: bool = False
    exact: bool = False


class Pipeline:
    """What `Parser` and the command line share. Read-only once built."""

    def __init__(self, model: Model, options: Options) -> None:
        self.model, self.options = model, options
        beam = None if options.beam is None else whole_number("beam", options.beam, 1, WIDEST_BEAM)
        if model.kind != chart.KIND:
            raise model.refuse(f"its kind, {model.kind!r}, is unknown")
        search = Search(beam or 1, options.rbm, options.nudge, options.exact)
        self._engine = ChartEngine(model, search, with_confidence=options.confidence)

    def trees(self, request: Request) -> list[Tree]:
        """The best tree of each sentence."""
        return self._engine.trees(request)

    def nbest(self, request: Request, count: int) -> list[list[Tree]]:
        """Up to `count` distinct trees for each sentence, best first."""
        return self._engine.nbest(request, whole_number("nbest", count, 1, LONGEST_LIST))

    def brackets(self, request: Request) -> bytes:
        """One line of UTF-8 for each sentence; a blank one for a sentence without words."""
        if request.tags is None:
            return self._engine.brackets(request)
        return "".join(f"{tree}\n" if tree.end else "\n" for tree in self.trees(request)).encode()
