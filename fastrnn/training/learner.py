"""What the training loop needs from a recipe, and what a recipe is given."""

from __future__ import annotations

import os
from abc import ABC, abstractmethod
from collections.abc import Callable, Iterable, Iterator, Mapping
from concurrent.futures import Executor
from contextlib import AbstractContextManager, nullcontext
from dataclasses import dataclass, field, fields
from typing import TYPE_CHECKING, Any

import numpy as np

from fastrnn.base.arrays import Gradient, Ints, Tensors
from fastrnn.base.settings import SettingError, changed, setting
from fastrnn.base.threads import ordered_map
from fastrnn.forest.forest import Forest
from fastrnn.io.treebank.reader import FileTrees, read_forests
from fastrnn.modelfile import Model
from fastrnn.pipeline import Options, Pipeline
from fastrnn.text.request import Request
from fastrnn.text.tokenizer import Tokens
from fastrnn.training.optimizer import Schedule
from fastrnn.treebanks import evaluate

if TYPE_CHECKING:
    from _typeshed import DataclassInstance

Indices = np.typing.NDArray[np.intp]
# `train_f1` is measured on at most this many training trees.
WATCHED_TREES = 300
PARSED_TOGETHER = 256


def copied(trees: Forest, indices: Indices) -> Forest:
    """A few trees with only their own text. After `take`, scoring would copy all of it."""
    return Forest.join(trees.take(indices).split())


def in_chunks(trees: Forest, size: int) -> Iterator[Forest]:
    """The trees in order, `size` at a time."""
    for first in range(0, len(trees), size):
        yield copied(trees, np.arange(first, min(first + size, len(trees))))


def request_of(trees: Forest, *, with_tags: bool = False) -> Request:
    """The sentences of some trees, for a parser."""
    tags = [trees.names[tag] for tag in trees.tags.tolist()] if with_tags else None
    return Request(Tokens(trees.text, trees.offsets, trees.token_bounds, trees.ranges), tags)


@dataclass(frozen=True)
class Data:
    """The settings that every recipe has for its trees."""

    function_tags: bool = setting(False, "keep function tags in labels, as in NP-SBJ")
    longest: int = setting(120, "leave out training sentences with more tokens", 1, 400)


@dataclass
class Job:
    """One training run's inputs. Trees are cleaned, rooted at TOP and not empty."""

    trees: Forest
    dev: Forest
    settings: dict[type, Any]  # an instance of each of the recipe's classes of settings
    start: Model | None = None
    vectors: str | os.PathLike[str] | None = None
    seed: int = 0
    threads: int = 1
    say: Callable[[str], None] = field(default=lambda message: None)
    encoding: str | None = None  # of the treebanks and the vectors
    teacher: Model | None = None  # a chart model whose scores are learned beside the trees
    encoder: str | None = None  # the name or folder of a pretrained transformer
    language: str = "english"
    # Trains a model that this run needs first, from its job, recipe, settings and passes.
    train_another: Callable[[Job, str, Mapping[str, object], int], Model] | None = None


class Learner(ABC):
    """A model in training. The loop changes `model.tensors` in place, between calls."""

    model: Model
    lengths: Ints  # the tokens in each training example

    def __init__(self, job: Job) -> None:
        self.job = job

    def masks(self) -> Tensors:
        """A mask for each sparse matrix, which is 0 where a weight must stay at zero."""
        return {}

    def running(self) -> AbstractContextManager[object]:
        """The context in which the steps run."""
        return nullcontext()

    def begin_step(self, pool: Executor) -> None:  # noqa: B027  (most learners need none)
        """Prepare what all of a step's calls of `gradient` share."""

    @abstractmethod
    def gradient(self, examples: Indices, rng: np.random.Generator) -> tuple[float, Gradient]:
        """The summed loss of some examples, longest first, and its gradient. Thread-safe."""

    def options(self) -> Options:
        """How to parse while training."""
        return Options()

    def pipeline(self, model: Model) -> Pipeline:
        """What parses for a snapshot of the model."""
        return Pipeline(model, self.options())

    def parse(self, model: Model, trees: Forest) -> Forest:
        """The parses of these trees' words, by a snapshot of the model."""
        return self._parse(self.pipeline(model), trees)

    def _parse(self, pipeline: Pipeline, trees: Forest) -> Forest:
        requests = map(request_of, in_chunks(trees, PARSED_TOGETHER))
        return Forest.concatenate(list(ordered_map(pipeline.parse, requests, self.job.threads)))

    def watched(self) -> Forest:
        """The training trees that are scored after each pass."""
        trees = self.job.trees
        return copied(trees, np.random.default_rng(0).permutation(len(trees))[:WATCHED_TREES])

    def binarized(self) -> bool:
        """Whether the best model is chosen by binarized F1."""
        return False

    def measures(self) -> tuple[str, ...]:
        """The figure of `score` that chooses the best pass, and then those that break ties."""
        return "dev_binarized_f1" if self.binarized() else "dev_f1", "dev_tag_accuracy"

    def _scores(self, pipeline: Pipeline) -> dict[str, float]:
        watched, dev = self.watched(), self.job.dev
        whole = self.job.settings[Data].function_tags
        parsed = self._parse(pipeline, dev)
        on_dev = evaluate(dev, parsed, function_tags=whole)
        scores = {
            "train_f1": evaluate(watched, self._parse(pipeline, watched), function_tags=whole).f1,
            "dev_f1": on_dev.f1,
            "dev_tag_accuracy": on_dev.tag_accuracy,
        }
        if self.binarized():
            scores["dev_binarized_f1"] = evaluate(dev, parsed, binarized=True).f1
        return scores

    def score(self, model: Model) -> dict[str, float]:
        """A snapshot's figures, in percent. Each name starts with "train_" or "dev_"."""
        return self._scores(self.pipeline(model))

    def start_competes(self) -> bool:
        """Whether the model that training starts from is the result if no pass does better."""
        return False

    def score_start(self) -> dict[str, float]:
        """The same figures for the model that training starts from, or none."""
        return {} if self.job.start is None else self._scores(Pipeline(self.job.start, Options()))

    def finish(self, model: Model) -> Model:
        """The best model, with whatever is fitted on dev afterwards."""
        return model


@dataclass(frozen=True)
class Recipe:
    """A way to train. `settings` has its defaults, a `Schedule` and a `Data` among them.

    `starts_from` is the kind of model that `--from` takes, and `shape` the class of the settings
    that such a model fixes.
    """

    learner: Callable[[Job], Learner]
    settings: tuple[DataclassInstance, ...]
    starts_from: str
    shape: type
    passes: int = 50
    needs_start: bool = False
    takes_vectors: bool = False
    learns_labels: bool = True  # if so, a label that only dev has is worth a warning
    takes_teacher: bool = False
    # Reads its files, given their paths, `function_tags`, `on_malformed` and `encoding`.
    read: Callable[..., Iterable[FileTrees]] = read_forests
    # Changes to the defaults when training starts from a model.
    fine_tuning: Mapping[str, object] = field(default_factory=dict)
    # Settings that the recipe works out, and that `--set` therefore refuses.
    derived: frozenset[str] = frozenset()

    def names(self) -> list[str]:
        """The settings that `--set` takes."""
        return sorted({f.name for group in self.settings for f in fields(group)} - self.derived)

    def configured(
        self, changes: Mapping[str, object], has_start: bool, resumed: Mapping[str, object] | None
    ) -> dict[type, Any]:
        """The settings with a user's changes. `resumed` has those of a checkpoint, if any."""
        names = self.names()
        for name in changes:
            if name not in names:
                raise SettingError(f"no setting {name!r}; there are {', '.join(names)}")
            if has_start and name in {f.name for f in fields(self.shape)}:
                raise SettingError(f"{name} is fixed by the model that training goes on from")
        defaults = self.fine_tuning if has_start else {}
        if resumed is not None:
            defaults = {x: resumed[x] for x in names if x in resumed}
        groups = {type(group): changed(group, {**defaults, **changes}) for group in self.settings}
        assert Schedule in groups and Data in groups
        return groups
