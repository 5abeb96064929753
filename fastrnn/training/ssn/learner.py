"""The two recipes of Henderson (2004) that maximise likelihood: `gssn` and `dssn`."""

from __future__ import annotations

from concurrent.futures import Executor
from dataclasses import asdict, dataclass, replace

import numpy as np

from fastrnn.base.arrays import Gradient, Ints, bounds_of, runs
from fastrnn.base.settings import setting
from fastrnn.modelfile import Model
from fastrnn.ssn import criteria
from fastrnn.ssn.model import (
    CONDITIONAL,
    GENERATIVE,
    TABLES,
    Architecture,
    Reranking,
    SsnModel,
    Terminals,
)
from fastrnn.ssn.network import Dropout, ForwardPass, Network
from fastrnn.ssn.tagger import Tagger, TaggerFeatures
from fastrnn.text.request import from_words
from fastrnn.training.learner import Data, Indices, Job, Learner, Recipe
from fastrnn.training.optimizer import Schedule
from fastrnn.training.ssn.initial import compatible_trees, new_model


@dataclass(frozen=True)
class CommonSettings:
    """The settings that every SSN recipe has."""

    dropout: float = setting(0.1, "share of word and output units dropped in training", 0, 0.95)
    compact: bool = setting(False, "save in 8 and 16 bits: a file a quarter of the size")


class GenerativeLearner(Learner):
    """Maximises the probability of the gold derivations, and trains any tagger beside them."""

    kind = GENERATIVE

    def __init__(self, job: Job) -> None:
        super().__init__(job)
        self.common: CommonSettings = job.settings[CommonSettings]
        self.trees = trees = compatible_trees(SsnModel(job.start), job) if job.start else job.trees
        self.words, words = trees.word_ids()
        model = job.start or new_model(self.kind, job, self.words, words)
        self.model = Model(
            model.kind,
            model.settings | asdict(job.settings[Reranking]),
            model.vocabularies,
            {name: tensor.copy() for name, tensor in model.tensors.items()},
            compact=[name for name in TABLES if name in model.tensors and self.common.compact],
        )
        self.ssn = ssn = SsnModel(self.model)
        self.derivations = ssn.labels.derive(trees)
        self.lengths, self.bounds = trees.lengths, trees.token_bounds
        self.tags = ssn.tag_rows(trees.names)[trees.tags]
        distinct = from_words([words])[:2]
        rows, features = ssn.lexicon.look_up(*distinct)
        self.features = features[rows]
        self.tagger_features = (
            TaggerFeatures(ssn)(*distinct) if ssn.architecture.tagger == "own" else None
        )
        self.network = Network(ssn, self.model.tensors, job.settings[Schedule].precision)

    def begin_step(self, pool: Executor) -> None:
        """Rebuild the network, so that the new weights are packed once for all of a step."""
        self.network = Network(self.ssn, self.model.tensors, self.network.precision)

    def _terminals(self, sentences: Indices) -> tuple[Terminals, Ints]:
        """The terminals of some sentences, and the word id of each token."""
        tokens = runs(self.bounds[sentences], self.lengths[sentences])
        words, bounds = self.words[tokens], bounds_of(self.lengths[sentences])
        return self.ssn.terminals(self.features[words], self.tags[tokens], bounds), words

    def _criterion(self, forward: ForwardPass, rows: Indices) -> tuple[float, Gradient]:
        """The loss and its gradient. `forward` holds these `rows` of `self.derivations`."""
        return criteria.likelihood(forward)

    def gradient(self, examples: Indices, rng: np.random.Generator) -> tuple[float, Gradient]:
        dropout = Dropout(self.common.dropout, int(rng.integers(1 << 32)))
        terminals, words = self._terminals(examples)
        derivations, rows = self.derivations.select(examples)
        loss, gradient = self._criterion(
            ForwardPass(self.network, terminals, derivations, dropout), rows
        )
        if self.tagger_features is not None:
            tagger = Tagger(self.model.tensors, self.network.precision)
            extra, more = tagger.learn(self.tagger_features[words], *terminals[:2], dropout)
            loss, gradient = loss + extra, gradient | more
        return loss, gradient


class ConditionalLearner(GenerativeLearner):
    """The same criterion for the model that has a lookahead and predicts no words: the DSSN."""

    kind = CONDITIONAL


_SCHEDULE = Schedule(
    rate=0.006, table_rate=2.0, decay=0.08, weight_decay=0.05, weight_decay_passes=16
)

GSSN = Recipe(
    GenerativeLearner,
    (Architecture(), CommonSettings(), Reranking(), _SCHEDULE, Data()),
    GENERATIVE,
    Architecture,
    fine_tuning={"rate": 0.0005, "warm_up": 10},
    derived=frozenset({"normaliser", "feature_hash"}),
)
DSSN = replace(
    GSSN,
    learner=ConditionalLearner,
    settings=(Architecture(word_count=5), *GSSN.settings[1:]),
    starts_from=CONDITIONAL,
)
