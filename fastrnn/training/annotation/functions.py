"""The recipe `functions`."""

from __future__ import annotations

from collections import Counter

import numpy as np

from fastrnn.base.arrays import Gradient
from fastrnn.chart.model import KIND, Architecture
from fastrnn.errors import InputError
from fastrnn.evaluation.function_tags import count_function_tags, matching_phrases
from fastrnn.forest.labels import category, functions
from fastrnn.modelfile import Model
from fastrnn.training.annotation.frozen import Layer, LayerLearner
from fastrnn.training.annotation.losses import function_loss
from fastrnn.training.learner import Data, Indices, Job, Recipe
from fastrnn.training.optimizer import Schedule

# The most frequent sets of tags become classes. A phrase with a rarer set is left out of the loss.
MAX_TAG_SETS = 63


def _tag_set(label: str) -> str:
    return "".join(f"-{tag}" for tag in sorted(set(functions(label))))


class FunctionLearner(LayerLearner):
    """Learns the function tags of the phrases that the parser and the treebank share."""

    prefixes, default_units = ("function",), 64
    matrices = ("function.words", "function.tags")

    def __init__(self, job: Job) -> None:
        self.trees = trees = job.trees.with_full_labels()
        counts: Counter[str] = Counter()
        categories = set()
        for name, count in zip(trees.names, np.bincount(trees.labels).tolist(), strict=False):
            if count and functions(name):
                counts[_tag_set(name)] += count
                categories.add(category(name))
        if not counts:
            raise InputError("no training tree has a function tag, such as the SBJ of NP-SBJ")
        super().__init__(job)
        labels = self.engine.model.inventory.labels
        if any(map(functions, labels)):
            raise InputError(f"{self.start.source}: its labels have function tags already")
        if categories.isdisjoint(labels):
            raise InputError(
                f"{self.start.source} has none of the labels that bear function tags in the "
                f"training trees, such as {min(categories)}; train a parser on those trees first"
            )
        frequent = (tags for tags, _ in counts.most_common(MAX_TAG_SETS))
        self.model = self.initial_model({"functions": self.extended("functions", frequent)}, {})
        classes = {tags: n for n, tags in enumerate(["", *self.model.strings("functions")])}
        self.classes = np.array([classes.get(_tag_set(name), -1) for name in trees.names], np.int32)

    def gradient(self, examples: Indices, rng: np.random.Generator) -> tuple[float, Gradient]:
        gold = self.trees.take(examples)
        forest, linked, states = self.parsed(examples, rng)
        matches = matching_phrases(gold, forest)
        wanted = np.where(matches < 0, -1, self.classes[gold.labels[matches]])
        precision = self.job.settings[Schedule].precision
        return function_loss(self.model.tensors, precision, states, linked, wanted)

    def measures(self) -> tuple[str, ...]:
        return ("dev_function_f1",)

    def score(self, model: Model) -> dict[str, float]:
        counts, _ = count_function_tags(self.job.dev, self.annotated_dev(model, functions=True))
        return {"dev_function_f1": counts.f1}


FUNCTIONS = Recipe(
    FunctionLearner,
    (Layer(), Schedule(decay=0.2, table_rate=2.0), Data(function_tags=True)),
    KIND,
    Architecture,
    needs_start=True,
    learns_labels=False,
    derived=frozenset({"function_tags"}),
)
