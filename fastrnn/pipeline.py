"""A model and its search options, put together: requests in, trees out.

The chart parser and the SSN meet only here. The SSN's code is imported when one is used.
"""

from __future__ import annotations

import os
from dataclasses import dataclass, replace
from functools import partial
from typing import TYPE_CHECKING, Any

from fastrnn import migrations
from fastrnn.annotation.shapes import check_layers
from fastrnn.base.settings import SettingError, whole_number
from fastrnn.chart import model as chart
from fastrnn.chart.engine import ChartEngine
from fastrnn.chart.search import Search
from fastrnn.encoders import use_pretrained_folder
from fastrnn.errors import InputError
from fastrnn.forest.forest import Forest
from fastrnn.languages import language_named
from fastrnn.modelfile import Model, read_model, shipped_models
from fastrnn.text.request import LONGEST_LIST, Engine, Request

if TYPE_CHECKING:
    from fastrnn.ssn.engine import SsnEngine
    from fastrnn.ssn.reranking import Reranker
    from fastrnn.ssn.results import Tags

WIDEST_BEAM = 256
SSN_KINDS, SSN_BEAM, SHIPPED_RERANKER = ("gssn", "dssn"), 5, "en-ssn"


@dataclass(frozen=True)
class Options:
    """The arguments of `fastrnn.load`."""

    beam: int | None = None
    rbm: bool = False
    nudge: bool = False
    reranker: str | os.PathLike[str] | Model | bool | None = None
    confidence: bool = False
    exact: bool = False
    function_tags: bool = False
    dependencies: bool = False
    encoder: str | os.PathLike[str] | None = None

    def __setstate__(self, state: dict[str, Any]) -> None:
        vars(self).update(migrations.pickled_options(state))


def _chart_tags(engine: ChartEngine, request: Request) -> Tags:
    """A chart model's own tag for each token. Given tags steer it, but are not copied."""
    from fastrnn.ssn.results import Tags

    return Tags(engine.names, engine.tags(request))


def _ssn_parser(file: Model, beam: int, options: Options) -> SsnEngine:
    from fastrnn.ssn.engine import SsnEngine
    from fastrnn.ssn.model import SsnModel

    for name in ("rbm", "nudge", "confidence", "function_tags", "dependencies"):
        if getattr(options, name):
            raise SettingError(f"{name} is for a chart model, and {file.source} is an SSN")
    model, tagger = SsnModel(file.widened()), None
    if (name := model.architecture.tagger) != "own":
        engine = ChartEngine(read_model(name, widen=False), Search(exact=options.exact))
        tagger = partial(_chart_tags, engine)
    return SsnEngine(model, beam, options.exact, tagger)


def _first_parser(model: Model, options: Options, reranked: bool) -> ChartEngine | SsnEngine:
    beam = None if options.beam is None else whole_number("beam", options.beam, 1, WIDEST_BEAM)
    if model.kind == chart.KIND:
        search = Search(beam or 1, options.rbm, options.nudge, options.exact, reranked)
        engine = ChartEngine(model, search, with_confidence=options.confidence)
        check_layers(engine.model)
        return engine
    if model.kind in SSN_KINDS:
        return _ssn_parser(model, beam or SSN_BEAM, options)
    raise model.refuse(f"its kind, {model.kind!r}, is unknown")


def _reranker_file(options: Options) -> Model | None:
    given = SHIPPED_RERANKER if options.reranker is True else options.reranker
    if given is None or given is False:
        return None
    if options.confidence:
        raise SettingError("confidence is calibrated for the first parser's tree, not a reranker's")
    model = given if isinstance(given, Model) else read_model(given).without_checkpoint()
    if model.kind not in SSN_KINDS:
        raise InputError(f"{model.source}: its kind is {model.kind!r}, and a reranker is an SSN")
    return model


def reranker_for(parser: Model, file: Model, options: Options) -> Reranker:
    """The parser's best trees, put in a new order by the SSN in `file`."""
    from fastrnn.ssn.engine import SsnEngine
    from fastrnn.ssn.model import SsnModel
    from fastrnn.ssn.reranking import Reranker, check_labels

    first, model = _first_parser(parser, options, reranked=True), SsnModel(file)
    if not isinstance(first, ChartEngine):
        check_labels(model, parser.source, first.model.labels.plain, first.model.tags)
        ssn = SsnEngine(model, SSN_BEAM, options.exact, first.tags)
        weight = model.reranking.rerank_ssn_weight
        return Reranker(first=first, ssn=ssn, first_weight=weight, weight=1)
    check_labels(model, parser.source, first.model.inventory.labels, first.model.inventory.tags)
    return Reranker(
        first=first,
        ssn=SsnEngine(model, SSN_BEAM, options.exact, partial(_chart_tags, first)),
        first_weight=1,
        weight=model.reranking.rerank_weight,
        gap=model.reranking.rerank_gap,
        # A nudged tree comes only from the search for a single best one.
        with_best=options.nudge,
    )


class _Annotated:
    """Adds function tags or dependencies to what an engine finds. `chart` has the encoder."""

    def __init__(self, engine: Engine, chart: ChartEngine, options: Options) -> None:
        from fastrnn.annotation.annotator import Annotator

        self._engine, self._chart = engine, chart
        self._annotate = Annotator(
            chart.model.file,
            chart.model.inventory.names,
            functions=options.function_tags,
            dependencies=options.dependencies,
        )

    def parse(self, request: Request) -> Forest:
        if self._engine is self._chart:
            forest, vectors = self._chart.parse_with_vectors(request)
        else:
            forest, vectors = self._engine.parse(request), self._chart.encode(request)
        return self._annotate(forest, vectors, request.tokens.bounds)

    def parse_nbest(self, request: Request, count: int) -> Forest:
        forest = self._engine.parse_nbest(request, count)
        return self._annotate(forest, self._chart.encode(request), request.tokens.bounds)


class Pipeline:
    """What `Parser` and the command line share. Read-only once built.

    `options` holds a reranker that is not shipped as a model, so that it outlives its file.
    """

    def __init__(self, model: Model, options: Options) -> None:
        self.model, self.options = model, options
        try:
            self.language = language_named(model.language)
        except InputError:
            raise model.refuse(f"its language, {model.language!r}, is unknown") from None
        if options.encoder is not None:
            use_pretrained_folder(model, options.encoder)
        self._engine: Engine
        first: Engine
        if (reranker := _reranker_file(options)) is None:
            self._engine = first = _first_parser(model, options, reranked=False)
        else:
            self._engine = reranker_for(model, reranker, options)
            first = self._engine.first
            if reranker.source not in shipped_models():
                self.options = replace(options, reranker=reranker)
        if options.function_tags or options.dependencies:
            assert isinstance(first, ChartEngine)
            self._engine = _Annotated(self._engine, first, options)

    def parse(self, request: Request) -> Forest:
        """The best tree of each sentence."""
        return self._in_language(self._engine.parse(request))

    def parse_nbest(self, request: Request, count: int) -> Forest:
        """Up to `count` distinct trees for each sentence, best first, with their `owners`."""
        count = whole_number("nbest", count, 1, LONGEST_LIST)
        return self._in_language(self._engine.parse_nbest(request, count))

    def _in_language(self, forest: Forest) -> Forest:
        name = self.language.name
        return forest if forest.language == name else replace(forest, language=name)
