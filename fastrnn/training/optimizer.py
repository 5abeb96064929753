"""Adam, Muon and SGD over named tensors, with sparse look-up tables and weight averaging."""

from __future__ import annotations

from collections.abc import Sequence
from concurrent.futures import Executor
from dataclasses import dataclass

import numpy as np

from fastrnn.base.arrays import Floats, Gradient, Ints, Rows, Tensors
from fastrnn.base.settings import setting
from fastrnn.nn import _operations
from fastrnn.nn._products import Matrix

BETA1, BETA2, EPSILON = 0.9, 0.98, 1e-9
# Muon (Jordan et al., 2024): its momentum, and its quintic in a matrix's singular values.
MOMENTUM, NEWTON_SCHULZ = 0.95, (3.4445, -4.7750, 2.0315)
# The chart model's softmax layers. Muon leaves them, and thin tensors, to Adam.
SOFTMAXES, THIN = ("tag", "chain"), 8
# Averaging reads whole look-up tables, so it is done only at every so many steps.
AVERAGE_EVERY = 16


@dataclass(frozen=True)
class Schedule:
    """The settings of the optimizer."""

    optimizer: str = setting(
        "adam", "how to step (SGD by a batch's summed gradient)", choices=("adam", "muon", "sgd")
    )
    rate: float = setting(0.003, "the first learning rate", 0, 1e6)
    table_rate: float = setting(4.0, "multiplies the rate for word and affix vectors", 0, 1000)
    label_rate: float = setting(1.0, "multiplies the rate for the tag and label layers", 0, 1000)
    decay: float = setting(0.03, "share by which the rate falls after each pass")
    anneal: bool = setting(False, "the rate also falls in a line, over all of the passes")
    anneal_to: float = setting(0.0, "share of the rate at which that line ends")
    warm_up: int = setting(50, "steps over which the rate rises at first", 0, 10**6)
    batch_tokens: int = setting(1536, "tokens in a step; fewer for a small treebank", 1, 10**6)
    clip: float = setting(0.0, "largest norm of a matrix's gradient; 0 for any", 0, 1e6)
    weight_decay: float = setting(0.02, "Adam shrinks matrices by this times the rate", 0, 100)
    weight_decay_passes: int = setting(
        0, "passes over which weight decay falls to zero; 0 keeps it", 0, 10**6
    )
    average: float = setting(0.25, "passes that the saved average of the weights spans", 0, 1000)
    precision: str = setting(
        "float32",
        "of products; bfloat16 is faster on a CPU that has it, and int8 on any",
        choices=("float32", "bfloat16", "int8"),
    )


def _merged(parts: Sequence[Rows]) -> tuple[Ints, Floats]:
    """The distinct rows that some gradients of a table touch, and the sum for each."""
    ids = np.concatenate([part.ids for part in parts])
    rows, places = np.unique(np.append(ids, -1), return_inverse=True)
    summed = np.zeros((len(rows) - 1, parts[0].values.shape[1]), np.float32)
    values = np.concatenate([part.values for part in parts])
    _operations.scatter_rows(summed, places[:-1].reshape(ids.shape).astype(np.int32) - 1, values)
    return rows[1:].astype(np.int32), summed


def orthogonalised(gradient: Floats, precision: str) -> Floats:
    """The matrix with its singular values brought near 1, by Muon's Newton-Schulz iteration."""
    if precision == "int8":  # the iteration would blow its rounding errors up
        precision = "bfloat16"
    wide = gradient.shape[0] <= gradient.shape[1]
    x = np.ascontiguousarray(gradient if wide else gradient.T)
    x = x / (np.sqrt(np.square(x).sum()) + np.float32(1e-12))
    first, third, fifth = NEWTON_SCHULZ
    for _ in range(5):
        gram = Matrix(x.T, None, precision)(x)
        polynomial = fifth * Matrix(gram, None, precision)(gram) + third * gram
        polynomial.flat[:: len(gram) + 1] += first
        x = Matrix(x, None, precision)(polynomial)
    return x if wide else x.T


def _matrix(x: Floats) -> Floats:
    return x.reshape(-1, x.shape[-1])


class Optimizer:
    """Changes `weights` in place. `state` is all that a checkpoint needs besides `steps`.

    A weight stays at zero where its matrix's mask is 0.
    """

    def __init__(self, weights: Tensors, schedule: Schedule, masks: Tensors | None = None) -> None:
        self.weights, self.schedule, self.masks = weights, schedule, masks or {}
        self.state: Tensors = {}
        self.steps = 0
        self._moved: set[str] = set()  # the tensors that have had a gradient

    def _state(self, kind: str, name: str) -> Floats:
        key = f"{kind}.{name}"
        if key not in self.state:
            self.state[key] = np.zeros_like(self.weights[name])
        return _matrix(self.state[key])

    def _update(
        self, name: str, parts: list[Floats | Rows], rate: float, weight_decay: float, tokens: int
    ) -> None:
        s, weights = self.schedule, _matrix(self.weights[name])
        rows, keep = None, 1.0
        rate *= s.label_rate if name in SOFTMAXES else 1
        if sparse := [part for part in parts if isinstance(part, Rows)]:
            rate *= s.table_rate
            if s.optimizer == "sgd":
                for part in sparse:
                    _operations.scatter_rows(weights, part.ids, part.values * np.float32(-rate))
                return
            rows, gradient = _merged(sparse)
        else:
            gradient, *others = (_matrix(np.asarray(part)) for part in parts)
            for other in others:
                gradient += other
            if name in self.masks:
                gradient *= self.masks[name]
            if s.clip and (norm := float(np.linalg.norm(gradient))) > s.clip:
                gradient *= s.clip / norm
            keep -= rate * weight_decay * (len(weights) > 1)
        if s.optimizer == "sgd":
            gradient *= rate
            weights -= gradient
            return
        if (
            s.optimizer == "muon"
            and not sparse
            and min(weights.shape) > THIN
            and name not in SOFTMAXES
        ):
            momentum = self._state("mean", name)
            momentum += gradient
            momentum *= MOMENTUM
            change = orthogonalised(gradient + momentum, s.precision)
            # This gives the step about the size of Adam's, so that one rate serves both.
            change *= 0.2 * rate * max(weights.shape) ** 0.5
            weights *= keep
            weights -= change
            return
        rate *= (1 - BETA2**self.steps) ** 0.5 / (1 - BETA1**self.steps)
        step = {"rate": rate, "gradient_scale": 1 / tokens, "keep": keep}
        step |= {"beta1": BETA1, "beta2": BETA2, "epsilon": EPSILON}
        moments = self._state("mean", name), self._state("square", name)
        _operations.adam(weights, *moments, gradient, rows, step)

    def step(
        self,
        gradients: list[Gradient],
        scale: float,
        weight_decay: float,
        tokens: int,
        pool: Executor,
    ) -> None:
        """One update from the sum of some gradients, which are used up, at `scale` of the rate."""
        self.steps += 1
        rate = self.schedule.rate * scale * min(1, self.steps / max(1, self.schedule.warm_up))
        names = sorted({name for gradient in gradients for name in gradient})
        self._moved.update(names)
        names.sort(key=lambda name: -self.weights[name].size)

        def update(share: list[str]) -> None:
            with np.errstate(all="ignore"):
                for name in share:
                    parts = [g[name] for g in gradients if name in g]
                    self._update(name, parts, rate, weight_decay, tokens)
                    if name in self.masks:
                        self.weights[name] *= self.masks[name]

        list(pool.map(update, [names[i :: len(gradients)] for i in range(len(gradients))]))

    def average(self, steps_in_pass: int) -> None:
        """Move the running average towards the weights, if it is time to."""
        span = min(self.schedule.average * steps_in_pass, self.steps / 4)
        if span > 2 * AVERAGE_EVERY and self.steps % AVERAGE_EVERY == 0:
            for name, weights in self.weights.items():
                if (mean := self.state.get(f"average.{name}")) is not None:
                    mean += (weights - mean) * np.float32(AVERAGE_EVERY / span)
                elif name in self._moved or f"mean.{name}" in self.state:
                    self.state[f"average.{name}"] = weights.copy()

    def snapshot(self) -> Tensors:
        """A copy of the weights to parse with: their running average, once there is one."""
        return {
            name: self.state.get(f"average.{name}", x).copy() for name, x in self.weights.items()
        }
