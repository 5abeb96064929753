"""Distillation: a teacher's probabilities become part of the student's targets."""

from __future__ import annotations

from collections.abc import Hashable, Mapping, Sequence
from dataclasses import dataclass
from typing import TypeVar

import numpy as np
from numpy.typing import NDArray

from fastrnn.base.arrays import Floats, Ints
from fastrnn.base.settings import setting
from fastrnn.chart._spans import weigh_spans
from fastrnn.chart.model import ChartModel, is_phrase
from fastrnn.chart.network import Network
from fastrnn.encoders.interface import Words
from fastrnn.errors import InputError
from fastrnn.nn.workspace import Workspace
from fastrnn.training.chart.batch import SoftTargets, TrainingBatch
from fastrnn.training.chart.corpus import Examples, word_features

Class = TypeVar("Class", bound=Hashable)


@dataclass(frozen=True)
class Distillation:
    """The settings of learning from a teacher."""

    teacher_share: float = setting(0.5, "with --teacher, the share of each target that it sets")


def _softmax(scores: Floats) -> Floats:
    """In place, for each row."""
    scores -= scores.max(axis=1, keepdims=True)
    np.exp(scores.clip(-30, out=scores), out=scores)
    scores /= scores.sum(axis=1, keepdims=True)
    return scores


def _columns(student: Sequence[Class], teacher: Mapping[Class, int]) -> Ints:
    """For each of the student's classes, the teacher's of that name, or -1."""
    return np.array([teacher.get(name, -1) for name in student], np.int32)


def _translated(teacher: Floats, columns: Ints, gold: Ints, is_known: NDArray[np.bool_]) -> Floats:
    """The teacher's probabilities, shape (rows, its classes), over the student's classes.

    Gold gets what the teacher gives to classes that the student lacks. It gets everything in a row
    whose gold class the teacher does not know, since the teacher is then certain to be wrong.
    """
    student = np.ascontiguousarray(teacher[:, columns]) * (columns >= 0)
    student[~is_known] = 0
    student[np.arange(len(gold)), gold] += 1 - student.sum(axis=1)
    return np.asarray(student)


class Teacher:
    """A chart model of any shape, whose tags and chains are matched to the student's by name.

    It reads each sentence in its own letter case, with every word known. It is thread-safe.
    """

    def __init__(self, model: ChartModel, student: Examples, share: float) -> None:
        self.network, self.share = Network(model, "int8"), share
        self.features = word_features(student.corpus.words, model.encoder)
        own, inventory = model.inventory, student.inventory
        if not {*own.names} & {*inventory.names}:
            raise InputError(f"{model.file.source}: the teacher has no tag or label of the trees")
        self.first_phrase, self.students_first_phrase = own.first_phrase, inventory.first_phrase
        self.tags = _columns(inventory.tags, own.tag_ids)
        phrases = {chain: index for chain, index in own.chain_ids.items() if is_phrase(chain)}
        self.chains = _columns(inventory.chains, {(): 0, **phrases})

    def _chain_targets(self, probabilities: Floats, gold: Ints) -> Floats:
        """Models divide "no phrase" differently, so it is matched as a whole.

        It goes to the gold class if that is one of its kinds, and otherwise to the empty chain.
        """
        no_phrase = gold < self.students_first_phrase
        probabilities[:, 0] = probabilities[:, : self.first_phrase].sum(axis=1) * ~no_phrase
        return _translated(probabilities, self.chains, gold, no_phrase | (self.chains[gold] >= 0))

    def soft_targets(self, batch: TrainingBatch, space: Workspace) -> SoftTargets:
        """The teacher's view of every span, of the gold nodes' chains, and of the tags."""
        network, bounds = self.network, batch.words.bounds
        context = network.forward(Words(bounds, self.features[batch.word_ids]), space)
        spans = None
        if context.span_scores is not None:
            spans = weigh_spans(context.span_scores, bounds, space)[0]
        vectors = network.compose(context, batch.nodes, space).vectors
        chains = _softmax(network.label_scores(vectors, batch.nodes, space))
        tags = _softmax(network.tag(context.leaves, space))
        return SoftTargets(
            self.share,
            spans,
            self._chain_targets(chains, batch.chains),
            _translated(tags, self.tags, batch.tags, self.tags[batch.tags] >= 0),
        )
