"""The recipe `dependencies`."""

from __future__ import annotations

from collections.abc import Iterable, Iterator
from typing import Any

import numpy as np

from fastrnn.annotation.dependencies import Dependencies
from fastrnn.annotation.shapes import ROOT
from fastrnn.base.arrays import Gradient, Ints
from fastrnn.chart.model import KIND, Architecture
from fastrnn.errors import InputError
from fastrnn.evaluation.attachment import score_attachment
from fastrnn.forest.forest import Forest
from fastrnn.io.conllu.reader import read_conllu
from fastrnn.io.files import FilePath
from fastrnn.io.treebank.reader import Batch
from fastrnn.modelfile import Model
from fastrnn.pipeline import Options
from fastrnn.training.annotation.frozen import Layer, LayerLearner
from fastrnn.training.annotation.losses import dependency_loss
from fastrnn.training.learner import Data, Indices, Job, Recipe
from fastrnn.training.optimizer import Schedule

NO_VALUE = "_"


def _read(paths: Iterable[FilePath], *, function_tags: bool, **options: Any) -> Iterator[Batch]:
    return read_conllu(paths, **options)


def _names_in(forest: Forest, column: Ints) -> list[str]:
    return sorted(forest.names[name] for name in np.flatnonzero(np.bincount(column)).tolist())


class DependencyLearner(LayerLearner):
    """Learns heads, relations and universal tags. A UPOS of `_` is left out of the loss."""

    prefix, default_units = "dependency", 192
    matrices = ("dependency.hidden", "dependency.parts", "dependency.relation", "dependency.tag")

    def __init__(self, job: Job) -> None:
        trees = job.trees
        if trees.relations is None or trees.universal_tags is None or job.dev.heads is None:
            raise InputError("the dependencies recipe needs CoNLL-U files, not trees")
        # Whatever a treebank calls the root's relation, it is `root` here.
        relations = _names_in(trees, trees.relations[np.asarray(trees.heads) >= 0])
        tags = [tag for tag in _names_in(trees, trees.universal_tags) if tag != NO_VALUE]
        if not set(relations) - {ROOT}:
            raise InputError("no word of the training data depends on another")
        super().__init__(job, {"relations": [ROOT, *relations], "universal_tags": tags or ["X"]})
        self.relation_ids, self.tag_ids = self._ids("relations"), self._ids("universal_tags")

    def _ids(self, vocabulary: str) -> Ints:
        """The class of each name of the training trees, or -1."""
        classes = {name: number for number, name in enumerate(self.model.strings(vocabulary))}
        return np.array([classes.get(name, -1) for name in self.job.trees.names], np.int32)

    def gradient(self, examples: Indices, rng: np.random.Generator) -> tuple[float, Gradient]:
        gold = self.job.trees.take(examples)
        assert gold.heads is not None
        is_root, firsts = gold.heads < 0, np.repeat(gold.token_bounds[:-1], gold.lengths)
        wanted = Dependencies(
            np.where(is_root, np.arange(len(firsts), dtype=np.int32), gold.heads + firsts),
            np.where(is_root, -1, self.relation_ids[gold.relations]),
            self.tag_ids[gold.universal_tags],
        )
        _, linked, states = self.parsed(gold, rng)
        precision = self.job.settings[Schedule].precision
        return dependency_loss(self.model.tensors, precision, states, linked, wanted)

    def options(self) -> Options:
        return Options(dependencies=True)

    def measures(self) -> tuple[str, ...]:
        return "dev_las", "dev_uas"

    def score(self, model: Model) -> dict[str, float]:
        score = score_attachment(self.job.dev, self.parse(model, self.job.dev))
        return {
            "dev_las": score.las,
            "dev_uas": score.uas,
            "dev_upos_accuracy": score.upos_accuracy,
        }


DEPENDENCIES = Recipe(
    DependencyLearner,
    (Layer(), Schedule(rate=0.002, decay=0.15), Data()),
    KIND,
    Architecture,
    needs_start=True,
    learns_labels=False,
    derived=frozenset({"function_tags"}),
    read=_read,
)
