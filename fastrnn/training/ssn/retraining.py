"""Discriminative retraining, the recipe `dgssn`: Henderson (2004), sections 4 and 6."""

from __future__ import annotations

from dataclasses import asdict, dataclass, replace
from functools import partial
from itertools import pairwise
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from fastrnn.base.arrays import Gradient, Ints
from fastrnn.base.settings import setting
from fastrnn.base.threads import ordered_map
from fastrnn.evaluation.scoring import count
from fastrnn.forest.forest import Forest
from fastrnn.modelfile import Model, read_model
from fastrnn.pipeline import SSN_BEAM, SSN_KINDS, Options, reranker_for
from fastrnn.ssn import criteria
from fastrnn.ssn.engine import SsnEngine, sentence_tags
from fastrnn.ssn.model import SsnModel
from fastrnn.ssn.network import Doubles, ForwardPass
from fastrnn.ssn.reranking import best_of
from fastrnn.ssn.transitions import Derivations
from fastrnn.training.learner import Data, Indices, Job, in_chunks, request_of
from fastrnn.training.ssn.initial import with_random_weights
from fastrnn.training.ssn.learner import GSSN, GenerativeLearner
from fastrnn.treebanks import evaluate

CHUNK_SENTENCES = 256
# The values of `rerank_weight` that are tried on dev.
WEIGHTS = (0.05, 0.1, 0.15, 0.2, 0.3, 0.4, 0.5, 0.6, 0.8, 1.0, 1.25, 1.5, 2.0, 3.0)


@dataclass(frozen=True)
class Retraining:
    """The settings of discriminative retraining."""

    lists_from: str = setting("", "the model that makes the lists, if that is not --from")
    second_network: bool = setting(
        True, "if --from makes the lists, retrain a second network and not a copy"
    )
    parses: int = setting(20, "length of the lists, and the beam of an SSN that makes them", 1, 100)
    loss: str = setting("conditional", "what is minimised", choices=("conditional", "margin"))
    rivals: int = setting(10, "conditional: a step uses the best so many of a list", 1, 100)
    whole_gradient: bool = setting(False, "conditional: keep the small term that the paper drops")
    margin: float = setting(1.0, "margin: the lead that is wanted for each wrong bracket", 0, 100)
    likelihood_weight: float = setting(0.1, "margin: weight of the generative loss", 0, 100)


class Lists(NamedTuple):
    """For each sentence its gold derivation, and then the first parser's other ones."""

    derivations: Derivations
    first_scores: Doubles  # shape (derivations,): a chart parser's; -inf if it missed the tree
    errors: Doubles  # shape (derivations,): wrong brackets plus missed ones
    tags: Ints  # shape (tokens,): those that the first parser read or chose


def _second_network(job: Job, first: Model) -> Model:
    """A generative network that is trained as `first` was, from another seed.

    A copy of `first` would share the errors that it is meant to correct.
    """
    origin = first.provenance
    while isinstance(origin.get("from"), dict):
        origin = origin["from"]
    groups = (group for group in GSSN.settings if not isinstance(group, GSSN.shape))
    values = {name: x for group in groups for name, x in asdict(group).items()}
    values = {name: origin.get("settings", {}).get(name, x) for name, x in values.items()}
    seed = (origin.get("seed", 0) + job.seed + 1) % 2**32
    untrained = replace(job, start=with_random_weights(first, seed), seed=seed)
    job.say("Training a second generative network, which will then be retrained.")
    assert job.train_another is not None
    return job.train_another(untrained, "gssn", values, origin.get("pass", 16))


def _are_equal(some: Derivations, others: Derivations) -> NDArray[np.bool_]:
    """Shape (derivations,): whether each of `some` equals `others[its owner]`."""
    own, wanted = (
        [x.decisions[a:b].tobytes() for a, b in pairwise(x.bounds.tolist())] for x in (some, others)
    )
    return np.array([x == wanted[i] for x, i in zip(own, some.owners.tolist(), strict=True)], bool)


class RetrainingLearner(GenerativeLearner):
    """Trains the DGSSN, which learns to prefer the gold parse to a first parser's wrong ones."""

    def __init__(self, job: Job) -> None:
        assert job.start is not None
        self.settings: Retraining = job.settings[Retraining]
        first = job.start
        if self.settings.lists_from:
            first = read_model(self.settings.lists_from).without_checkpoint()
        elif self.settings.second_network:
            job = replace(job, start=_second_network(job, first))
        super().__init__(job)
        self.tagger_features = None  # the tagger stays as it is
        self.is_copy, self.after_ssn = first is job.start, first.kind in SSN_KINDS
        options = Options(beam=self.settings.parses if self.after_ssn else None)
        self.reranker = reranker_for(first, self.model, options)
        job.say(f"Finding the best {self.settings.parses} parses of each sentence.")
        chunks = enumerate(in_chunks(self.trees, CHUNK_SENTENCES))
        parts = list(ordered_map(lambda pair: self._lists(*pair), chunks, job.threads))
        self.derivations = Derivations.concatenate([part.derivations for part in parts])
        self.first_scores = np.concatenate([part.first_scores for part in parts])
        self.errors = np.concatenate([part.errors for part in parts])
        self.tags = np.concatenate([part.tags for part in parts])
        self.dev_lists = self.reranker.candidates(request_of(job.dev), self.settings.parses)

    def _lists(self, chunk: int, gold: Forest) -> Lists:
        """An SSN is given the gold tags. A chart parser tags for itself, as it will in use."""
        request = request_of(gold, with_tags=self.after_ssn)
        found = self.reranker.candidates(request, self.settings.parses)
        assert found.owners is not None and found.scores is not None
        oracle, parses = self.ssn.labels.derive(gold), self.ssn.labels.derive(found)
        parses = parses._replace(owners=found.owners)
        # An SSN has learned these trees, so its scores for them are too optimistic. Without
        # them, the gold tree can join every list.
        is_gold, scores = _are_equal(parses, oracle), found.scores * (not self.after_ssn)
        gold_scores = np.full(len(gold), 0 if self.after_ssn else -np.inf)
        gold_scores[found.owners[is_gold]] = scores[is_gold]
        errors = np.zeros(len(found))
        if self.settings.loss == "margin":
            whole = self.job.settings[Data].function_tags
            counts = count(gold.take(found.owners), found, function_tags=whole).tallies
            errors[:] = [row.gold + row.predicted - 2 * row.matched for row in counts]
        both = Derivations.concatenate([oracle, parses])
        rows = np.argsort(both.owners, kind="stable")
        rows = rows[np.append(np.ones(len(gold), bool), ~is_gold)[rows]]
        both, tags = both.take(rows), sentence_tags(found)
        return Lists(
            both._replace(owners=both.owners + np.int32(chunk * CHUNK_SENTENCES)),
            np.append(gold_scores, scores)[rows],
            np.append(np.zeros(len(gold)), errors)[rows],
            self.ssn.tag_rows(tags.names).clip(0)[tags.ids],
        )

    def _criterion(self, forward: ForwardPass, rows: Indices) -> tuple[float, Gradient]:
        s = self.settings
        if s.loss == "conditional":
            return criteria.conditional(forward, s.rivals, s.whole_gradient)
        first_scores, costs = self.first_scores[rows], s.margin * self.errors[rows]
        weight = self.reranker.weight
        return criteria.margin(forward, first_scores, costs, weight, s.likelihood_weight)

    def _dev_scores(self, model: Model) -> Doubles:
        engine = SsnEngine(SsnModel(model), SSN_BEAM, exact=False)
        return engine.scores(request_of(self.job.dev), self.dev_lists)

    def _reranked_f1(self, scores: Doubles, weight: float) -> float:
        lists, whole = self.dev_lists, self.job.settings[Data].function_tags
        assert lists.scores is not None
        best = best_of(lists, self.reranker.first_weight * lists.scores + weight * scores)
        return evaluate(self.job.dev, best, function_tags=whole).f1

    def _with_reranking(self, scores: dict[str, float], model: Model) -> dict[str, float]:
        if self.is_copy:
            return scores
        f1 = self._reranked_f1(self._dev_scores(model), self.reranker.weight)
        return scores | {"dev_reranked_f1": f1}

    def score(self, model: Model) -> dict[str, float]:
        return self._with_reranking(super().score(model), model)

    def score_start(self) -> dict[str, float]:
        assert self.job.start is not None
        return self._with_reranking(super().score_start(), self.job.start)

    def measures(self) -> tuple[str, ...]:
        return super().measures() if self.is_copy else ("dev_reranked_f1",)

    def finish(self, model: Model) -> Model:
        """After a chart parser, choose on dev how much the network's score counts."""
        if self.after_ssn:
            return model
        f1_of = partial(self._reranked_f1, self._dev_scores(model))
        weight = max(WEIGHTS, key=f1_of)
        self.job.say(f"Dev F1 {f1_of(0):.2f} at rerank_weight 0, {f1_of(weight):.2f} at {weight}.")
        return replace(
            model,
            settings=model.settings | {"rerank_weight": weight},
            provenance=model.provenance | {"dev_reranked_f1": f1_of(weight)},
        )


DGSSN = replace(
    GSSN,
    learner=RetrainingLearner,
    settings=(*GSSN.settings, Retraining()),
    needs_start=True,
    fine_tuning={**GSSN.fine_tuning, "rerank_ssn_weight": 1},
)
