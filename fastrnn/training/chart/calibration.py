"""What is fitted on dev once the weights are fixed: confidence, and the size of a nudge."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from fastrnn.chart import confidence
from fastrnn.chart.engine import ChartEngine
from fastrnn.chart.search import Search
from fastrnn.modelfile import Model
from fastrnn.pipeline import Options, Pipeline
from fastrnn.text.request import Request, from_words
from fastrnn.tree import Tree, phrases_of
from fastrnn.treebanks import evaluate

# The paper's is first, and so wins a tie.
NUDGE_STEPS = (2.0, 1.0, 4.0, 0.5, 8.0, 16.0, 0.2, 0.05)


def calibrated(model: Model, dev: Sequence[Tree]) -> Model:
    """The model with its confidence fitted. A phrase is right if gold has its label and span."""
    engine = ChartEngine(model, Search())
    request = Request(from_words([tree.leaves() for tree in dev]))
    forest, features = engine.parse_with_features(request)
    labels = [forest.names[label] for label in forest.labels.tolist()]
    phrases = list(zip(labels, forest.starts.tolist(), forest.ends.tolist(), strict=True))
    right, whole = [], []
    for index, gold in enumerate(dev):
        wanted = phrases_of(gold)[1:]
        found = phrases[forest.phrase_bounds[index] + 1 : forest.phrase_bounds[index + 1]]
        right += [phrase in wanted for phrase in found]
        whole.append(found == wanted)
    weights = confidence.fit(features, np.array(right, bool))
    features = confidence.sentence_features(forest, confidence.predict(features, weights))
    added = {
        "confidence.phrase": weights,
        "confidence.sentence": confidence.fit(features, np.array(whole)),
    }
    settings = model.settings | {"calibrated": True}
    return replace(model, tensors=model.tensors | added, settings=settings)


def with_best_nudge_step(model: Model, dev: Sequence[Tree], *, binarized: bool = False) -> Model:
    """The model with the `nudge_step` at which nudging scores best."""
    request = Request(from_words([tree.leaves() for tree in dev]))

    def f1(candidate: Model) -> float:
        parsed = Pipeline(candidate, Options(nudge=True)).parse(request)
        return evaluate(dev, parsed, binarized=binarized).f1

    steps = ({"nudge_step": step} for step in NUDGE_STEPS)
    return max((replace(model, settings=model.settings | step) for step in steps), key=f1)
