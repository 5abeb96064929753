"""The learner that trains every weight of the recursive network."""

from __future__ import annotations

from concurrent.futures import Executor
from contextlib import AbstractContextManager

import numpy as np

from fastrnn.base.arrays import Gradient, Tensors
from fastrnn.chart.model import ChartModel
from fastrnn.chart.network import Network
from fastrnn.modelfile import Model
from fastrnn.nn.dense import Dense
from fastrnn.training.chart.calibration import calibrated
from fastrnn.training.chart.corpus import Corpus, Examples
from fastrnn.training.chart.distillation import Distillation, Teacher
from fastrnn.training.chart.initial import initial_model
from fastrnn.training.chart.noise import Noise, NoisyExamples
from fastrnn.training.chart.objective import Objective, loss_and_gradient
from fastrnn.training.chart.states import States, StepSpaces
from fastrnn.training.learner import Indices, Job, Learner
from fastrnn.training.optimizer import Schedule
from fastrnn.tree import trees_of


def _pack(layers: list[Dense]) -> None:
    for layer in layers:
        _ = layer.matrix, layer.transposed


class ChartLearner(Learner):
    """Learns from gold trees, and from a teacher if the job has one."""

    def __init__(self, job: Job) -> None:
        super().__init__(job)
        corpus = Corpus(job.trees)
        self.model, self.lengths = initial_model(corpus, job), corpus.lengths
        self.checked, self.states = ChartModel(self.model), States()
        self.gradient_spaces = StepSpaces()
        examples = Examples(corpus, self.checked)
        self.examples = NoisyExamples(examples, job.settings[Noise])
        self.teacher = None
        if job.teacher is not None:
            share = job.settings[Distillation].teacher_share
            self.teacher = Teacher(ChartModel(job.teacher), examples, share)

    def masks(self) -> Tensors:
        return self.checked.encoder.masks()

    def running(self) -> AbstractContextManager[object]:
        return self.checked.encoder.training(self.job.settings[Schedule].precision)

    def begin_step(self, pool: Executor) -> None:
        """Pack the weights as they now are."""
        precision = self.job.settings[Schedule].precision
        self.network = Network(self.checked, precision)
        self.gradient_spaces.reclaim()
        threads, layers = (
            self.job.threads,
            sorted(self.network.layers, key=lambda x: x.weights.size),
        )
        packing = pool.map(_pack, [layers[i::threads] for i in range(threads)])
        self.scorer = self.network.scorer(precision="int8")
        list(packing)

    def gradient(self, examples: Indices, rng: np.random.Generator) -> tuple[float, Gradient]:
        batch, seed = self.examples.batch(examples, rng), int(rng.integers(1 << 32))
        objective: Objective = self.job.settings[Objective]
        with self.states.borrow() as state:
            if self.teacher is not None:
                batch = batch._replace(soft_targets=self.teacher.soft_targets(batch, state.space))
            return loss_and_gradient(
                self.network,
                batch,
                objective,
                seed,
                state,
                self.scorer,
                self.gradient_spaces.take(),
            )

    def binarized(self) -> bool:
        return self.checked.architecture.follows_paper

    def start_competes(self) -> bool:
        return self.job.start is not None

    def finish(self, model: Model) -> Model:
        return calibrated(model, trees_of(self.job.dev))
