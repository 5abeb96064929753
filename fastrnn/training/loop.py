"""The one training loop: passes, dev scores, early stopping, and when to save."""

from __future__ import annotations

import os
import time
from collections.abc import Iterator
from concurrent.futures import Executor
from contextlib import contextmanager
from dataclasses import dataclass, replace
from operator import itemgetter
from typing import Any

import numpy as np

from fastrnn.base.arrays import Gradient, Ints, bounds_of
from fastrnn.base.threads import one_blas_thread, pool_of
from fastrnn.errors import FastrnnError, InputError
from fastrnn.modelfile import Model, as_saved, is_sane, write_model
from fastrnn.training.checkpoint import Checkpoint, Record, State, UnfinishedPass, checkpoint_of
from fastrnn.training.interrupts import HeldInterrupts
from fastrnn.training.learner import Indices, Learner
from fastrnn.training.optimizer import Optimizer, Schedule
from fastrnn.training.outputs import Outputs
from fastrnn.training.plot import draw
from fastrnn.training.progress import Progress, describe

FEWEST_STEPS, SMALLEST_SHARD, LARGEST_SHARD = 16, 128, 2048
# Files are written after a pass unless that would take more than this share of the time.
SAVING_SHARE = 0.1
# Within a long pass, they are written this often.
SECONDS_BETWEEN_SAVES = 300


class DivergedError(FastrnnError):
    """Training stopped because its numbers overflowed. `model` is the best before that, if any."""

    model: Model | None = None


@dataclass(frozen=True)
class Plan:
    """How long to train, where to write, and what the files say of the run."""

    passes: int
    patience: int
    outputs: Outputs
    identity: dict[str, Any]  # what a resumed run must share
    provenance: dict[str, Any]


def plan_steps(
    lengths: Ints, batch_tokens: int, threads: int, rng: np.random.Generator
) -> list[list[Indices]]:
    """One pass as steps, whose shards the threads share. A shard has examples of like length."""
    shards_in_step = max(2, threads)
    step_tokens = min(batch_tokens, max(int(lengths.sum()) // FEWEST_STEPS, 2 * SMALLEST_SHARD))
    shards_in_step *= -(-step_tokens // (shards_in_step * LARGEST_SHARD))
    shard_tokens = max(step_tokens // shards_in_step, min(step_tokens // 2, SMALLEST_SHARD), 1)
    order = rng.permutation(len(lengths))
    order = order[np.argsort(-lengths[order], kind="stable")]
    shard_of = bounds_of(lengths[order])[:-1] // shard_tokens
    shards = np.split(order, np.flatnonzero(np.diff(shard_of)) + 1)
    shards = [shards[i] for i in rng.permutation(len(shards))]
    return [shards[i : i + shards_in_step] for i in range(0, len(shards), shards_in_step)]


def _as_saved(model: Model) -> Model:
    return replace(model, tensors=as_saved(model)) if model.compact else model


class Run:
    """One run. A step depends only on the state before it, so a resumed run ends the same."""

    def __init__(
        self, learner: Learner, plan: Plan, progress: Progress, resumed: Checkpoint | None = None
    ) -> None:
        self.learner, self.job, self.plan, self.progress = learner, learner.job, plan, progress
        self.schedule: Schedule = self.job.settings[Schedule]
        optimizer = Optimizer(learner.model.tensors, self.schedule, learner.masks())
        source = learner.model.source
        self.state = resumed.restore(optimizer, source) if resumed else State(optimizer)
        self.saved_at, self.saving_seconds = time.perf_counter(), 0.0
        self.starting: list[Record] = []  # pass 0, if there is a model to start from

    def _gradient(self, examples: Indices, rng: np.random.Generator) -> tuple[float, Gradient]:
        with np.errstate(all="ignore"):
            return self.learner.gradient(examples, rng)

    def _rates(self, done: int, position: float) -> tuple[float, float]:
        """The share of the learning rate that is left at `position`, and the weight decay."""
        s = self.schedule
        fallen = s.anneal * (1 - s.anneal_to) * position / self.plan.passes
        faded = min(1, position / s.weight_decay_passes) if s.weight_decay_passes else 0
        return (1 - s.decay) ** done * (1 - fallen), s.weight_decay * (1 - faded)

    def _steps(self, so_far: UnfinishedPass, pool: Executor) -> Iterator[None]:
        """Take the rest of a pass's steps, and yield after each."""
        lengths, optimizer = self.learner.lengths, self.state.optimizer
        done = len(self.state.history)
        rng = np.random.default_rng([self.job.seed, done])
        steps = plan_steps(lengths, self.schedule.batch_tokens, so_far.threads, rng)
        for index, shards in enumerate(steps):
            generators = rng.spawn(len(shards))
            if index < so_far.steps:
                continue
            self.learner.begin_step(pool)
            losses, gradients = zip(*pool.map(self._gradient, shards, generators), strict=True)
            if not np.isfinite(sum(losses)):
                raise FloatingPointError
            tokens = sum(int(lengths[shard].sum()) for shard in shards)
            position = done + index / len(steps)
            optimizer.step(list(gradients), *self._rates(done, position), tokens, pool)
            optimizer.average(len(steps))
            so_far.steps += 1
            so_far.loss += sum(losses)
            so_far.tokens += tokens
            self.progress.advance(position, so_far.loss / so_far.tokens)
            yield

    def _snapshot(self) -> Model:
        """The model as it would be if it were saved now."""
        tensors = self.state.optimizer.snapshot()
        if not all(map(is_sane, tensors.values())):
            raise FloatingPointError
        return _as_saved(replace(self.learner.model, tensors=tensors))

    def _end_pass(self, loss: float, seconds: float) -> None:
        """Score the pass that has just ended, and keep its model if it is the best."""
        state, model, measures = self.state, self._snapshot(), self.learner.measures()
        scores = self.learner.score(model)
        record: Record = {"pass": len(state.history) + 1, "loss": loss, **scores}
        record["seconds"] = round(seconds, 3)
        merit = itemgetter(*measures)
        record["best"] = state.best is None or merit(record) > merit(state.best.provenance)
        if record["best"]:
            on_dev = {name: value for name, value in scores.items() if name.startswith("dev_")}
            provenance = self.plan.provenance | {"pass": record["pass"]} | on_dev
            state.best = replace(model, provenance=provenance)
        state.history.append(record)
        state.unfinished = None
        self.progress.passed(record, measures[0])

    def _save(self) -> None:
        """Write the checkpoint, the best model and the plot.

        A file that cannot be written now, such as one that is open elsewhere on Windows, is
        tried again at the next save.
        """
        state, outputs, started = self.state, self.plan.outputs, time.perf_counter()
        if not all(map(is_sane, state.optimizer.weights.values())):
            raise FloatingPointError
        if outputs.checkpoint is not None:
            checkpoint = checkpoint_of(state, self.learner.model, self.plan.identity)
            with self._warning_of_faults():
                write_model(checkpoint, outputs.checkpoint)
        if outputs.model is not None and state.best is not None:
            with self._warning_of_faults():
                write_model(state.best, outputs.model)
        if outputs.plot is not None and state.history:
            with self._warning_of_faults():
                draw(outputs.plot, [*self.starting, *state.history], self.learner.measures()[0])
        self.saved_at = time.perf_counter()
        self.saving_seconds = self.saved_at - started

    @contextmanager
    def _warning_of_faults(self) -> Iterator[None]:
        try:
            yield
        except InputError as error:
            self.job.say(f"warning: {error}; training goes on")

    def _is_over(self) -> bool:
        done, best = len(self.state.history), self.state.best
        stale = done - best.provenance["pass"] if best else 0
        return done >= self.plan.passes or 0 < self.plan.patience <= stale

    def _train(self, pool: Executor) -> Iterator[None]:
        """Train until the run is over, and yield wherever its state could be saved."""
        state = self.state
        while not self._is_over():
            started = time.perf_counter()
            so_far = state.unfinished = state.unfinished or UnfinishedPass(self.job.threads)
            for _ in self._steps(so_far, pool):
                if time.perf_counter() - self.saved_at > SECONDS_BETWEEN_SAVES:
                    self._save()
                yield
            self._end_pass(so_far.loss / so_far.tokens, time.perf_counter() - started)
            waited = time.perf_counter() - self.saved_at
            if not self._is_over() and waited * SAVING_SHARE >= self.saving_seconds:
                self._save()
            yield
        self._save()

    def _score_start(self) -> None:
        """Score the model that training starts from as pass 0. It may remain the best."""
        state, start = self.state, self.job.start
        competes = self.learner.start_competes() and not state.history
        is_wanted = competes or self.progress.shown or self.plan.outputs.plot
        if is_wanted and (scores := self.learner.score_start()):
            self.starting = [{"pass": 0, "best": self.learner.start_competes(), **scores}]
            self.job.say(f"start  {describe(scores)}")
            if competes and start is not None:
                state.best = replace(start, provenance=start.provenance | scores | {"pass": 0})

    def _finished(self, best: Model) -> Model:
        if best.provenance["pass"] == 0 and self.job.start is not None:
            self.job.say(
                "No pass did better on dev, so the model that training started from is kept."
            )
            best = self.job.start
        model = _as_saved(self.learner.finish(best))
        self.plan.outputs.write_finished(model)
        return model

    def _train_to_the_end(self) -> Model:
        state = self.state
        try:
            with (
                self.learner.running(),
                pool_of(self.job.threads) as pool,
                self.progress.running(self.plan.passes, state.history),
                HeldInterrupts() as interrupts,
            ):
                for _ in self._train(pool):
                    if interrupts.pending is not None:
                        self._save()
                        interrupts.deliver()
        except FloatingPointError:
            error = DivergedError(
                f"training diverged in pass {len(state.history) + 1}; try a lower rate"
            )
            has_learned = state.best is not None and state.best.provenance["pass"] > 0
            error.model = self._finished(state.best) if state.best and has_learned else None
            raise error from None
        assert state.best is not None
        return self._finished(state.best)

    def __call__(self) -> Model:
        """Train, and return the best model."""
        try:
            with one_blas_thread():
                self._score_start()
                return self._train_to_the_end()
        except KeyboardInterrupt:
            checkpoint = self.plan.outputs.checkpoint
            if checkpoint is not None and os.path.exists(checkpoint):
                self.job.say(f"Stopped. The same command with --resume goes on from {checkpoint}.")
            raise
