"""Checkpoints: a model file that also holds all that a run needs in order to go on."""

from __future__ import annotations

import zlib
from dataclasses import asdict, dataclass, field, replace
from typing import Any

from fastrnn.errors import InputError
from fastrnn.modelfile import STATE, Model, read_model
from fastrnn.training.optimizer import Optimizer

Record = dict[str, Any]  # one pass's figures: a line of the log
# What a resumed run must share with its checkpoint, apart from its settings, as messages name it.
_IDENTITY = {
    "recipe": "another recipe",
    "seed": "another seed",
    "passes": "another number of passes, which `anneal` fixes",
    "teacher": "another teacher",
    "trees": "other trees",
}


@dataclass
class UnfinishedPass:
    """How far a pass has come. The thread count that it began with decides its steps."""

    threads: int
    steps: int = 0
    loss: float = 0.0
    tokens: int = 0


@dataclass
class State:
    """Where a run stands. `optimizer.weights` are the weights in training."""

    optimizer: Optimizer
    history: list[Record] = field(default_factory=list)
    best: Model | None = None
    unfinished: UnfinishedPass | None = None


def fingerprint_of_weights(model: Model) -> int:
    """A checksum by which a resumed run knows a model that it reads again."""
    total = 0
    for name in sorted(model.tensors):
        total = zlib.crc32(model.tensors[name].tobytes(), total)
    return total


def checkpoint_of(state: State, model: Model, identity: dict[str, Any]) -> Model:
    """The best model, or `model` until there is one, with the weights and optimizer's state."""
    optimizer, model = state.optimizer, state.best or model
    tensors = {f"weights.{name}": x for name, x in optimizer.weights.items()} | optimizer.state
    # Times stay out of it, so that equal runs give equal files.
    history = [record | {"seconds": None} for record in state.history]
    where = {"run": identity, "steps": optimizer.steps, "history": history}
    if state.unfinished:
        where["unfinished"] = asdict(state.unfinished)
    tensors = model.tensors | {STATE + name: x for name, x in tensors.items()}
    return replace(model, tensors=tensors, checkpoint=where)


class Checkpoint:
    """A checkpoint that has been read."""

    def __init__(self, path: str) -> None:
        self.file = read_model(path)
        self.identity = self.file.checkpoint.get("run", {})
        if not isinstance(self.identity, dict) or "settings" not in self.identity:
            raise InputError(f"{self.file.source}: a model, but not a checkpoint")
        # The run's own settings, whatever the defaults have become.
        self.settings: dict[str, Any] = self.identity["settings"]

    def place(self) -> str:
        """Where the run stopped, such as "after pass 3"."""
        done = len(self.file.checkpoint["history"])
        return (
            f"in pass {done + 1}" if "unfinished" in self.file.checkpoint else f"after pass {done}"
        )

    def check(self, identity: dict[str, Any]) -> None:
        """Refuse to go on as another run."""
        changes = [
            change
            for key, change in _IDENTITY.items()
            if key in identity and self.identity.get(key) != identity[key]
        ]
        changes += [
            f"another value of {name}"
            for name, value in identity.get("settings", {}).items()
            if self.settings.get(name, value) != value
        ]
        if changes:
            raise InputError(f"{self.file.source}: cannot resume: the run had {changes[0]}")

    def restore(self, optimizer: Optimizer, source: str) -> State:
        """Put the saved weights and moments in `optimizer`. `source` names the best model."""
        file, weights, where = self.file, optimizer.weights, self.file.checkpoint
        file.check_shapes({f"{STATE}weights.{name}": x.shape for name, x in weights.items()})
        for key, tensor in file.tensors.items():
            if key.startswith(STATE):
                kind, _, name = key.removeprefix(STATE).partition(".")
                if name not in weights or tensor.shape != weights[name].shape:
                    raise file.refuse(f"tensor {key!r} has no place in it")
                if kind == "weights":
                    weights[name][:] = tensor
                else:
                    optimizer.state[f"{kind}.{name}"] = tensor.copy()
        optimizer.steps = where["steps"]
        return State(
            optimizer,
            where["history"],
            replace(file.without_checkpoint(), source=source) if where["history"] else None,
            UnfinishedPass(**where["unfinished"]) if "unfinished" in where else None,
        )
