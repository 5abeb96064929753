"""`fastrnn.train`: checks a run's arguments, and joins its trees, its learner and the loop."""

from __future__ import annotations

import os
import warnings
from collections.abc import Mapping
from dataclasses import asdict, dataclass, replace
from typing import Any

import numpy as np

from fastrnn.base.extras import require
from fastrnn.base.paths import FilePath
from fastrnn.base.settings import SettingError, whole_number
from fastrnn.base.threads import one_blas_thread, thread_count
from fastrnn.chart.model import KIND as CHART
from fastrnn.encoders import use_pretrained_folder
from fastrnn.errors import InputError
from fastrnn.languages import guess_language
from fastrnn.modelfile import Model, locate, read_model
from fastrnn.parser import Parser
from fastrnn.pipeline import Options, Pipeline
from fastrnn.training import treebanks
from fastrnn.training.checkpoint import Checkpoint, fingerprint_of_weights
from fastrnn.training.learner import Data, Job, Learner, Recipe
from fastrnn.training.loop import DivergedError, Plan, Run
from fastrnn.training.optimizer import Schedule
from fastrnn.training.outputs import Outputs
from fastrnn.training.plot import check_plot
from fastrnn.training.progress import Progress
from fastrnn.training.recipes import RECIPES
from fastrnn.training.treebanks import SAMPLE, Trees

# The settings whose value is a model's name or path.
MODEL_SETTINGS = {"lists_from"}
# The values of `encoder` that name no pretrained transformer.
LEARNED_ENCODERS = ("bilstm", "window")
LANGUAGES = ("english", "generic")
_NO_TREEBANK = "No treebank was given, so training is on the package's small model-labelled sample."


class DivergedWarning(RuntimeWarning):
    """Training stopped early because its numbers overflowed, and kept its best model."""


def _recipe(name: str, start: object, vectors: object, teacher: object) -> Recipe:
    if name not in RECIPES:
        raise SettingError(f"no recipe {name!r}; there are {', '.join(RECIPES)}")
    recipe = RECIPES[name]
    if recipe.needs_start and start is None:
        raise SettingError(f"the {name} recipe needs a model to start from (--from)")
    if vectors is not None and (start is not None or not recipe.takes_vectors):
        raise SettingError("--vectors is only for a new model of the default or paper recipe")
    if teacher is not None and not recipe.takes_teacher:
        raise SettingError(f"the {name} recipe takes no --teacher")
    return recipe


def _model(given: FilePath | Parser | None, kind: str) -> Model | None:
    if given is None:
        return None
    model = given._pipeline.model.widened() if isinstance(given, Parser) else read_model(given)
    if model.kind != kind:
        raise InputError(f"{model.source}: its kind is {model.kind}, and this recipe needs {kind}")
    return model.without_checkpoint()


def _uses_transformer(
    recipe: str, changes: Mapping[str, object], encoder: str | None, start: Model | None
) -> bool:
    """Whether the run fine-tunes a transformer. Beside `start`, `encoder` locates its weights."""
    if start is not None:
        if encoder is not None:
            use_pretrained_folder(start, encoder)
        return recipe in ("default", "transformer") and "pretrained" in start.settings
    if encoder is None and "transformer" in (recipe, changes.get("encoder")):
        raise SettingError("name the pretrained transformer with --encoder")
    if encoder is not None and (recipe not in ("default", "transformer") or "encoder" in changes):
        raise SettingError("a pretrained --encoder takes no other recipe and no `encoder` setting")
    return encoder is not None


@dataclass(frozen=True)
class _Session:
    """A run's arguments, apart from those that its learner is given."""

    recipe: str
    passes: int
    patience: int
    corpora: list[str]
    inputs: list[object]  # no output may be one of these
    outputs: Outputs
    resume: bool
    progress: Progress

    def checkpoint(self, seed: int) -> Checkpoint | None:
        """The checkpoint to go on from, if any."""
        if not self.resume:
            return None
        if (path := self.outputs.checkpoint) is None:
            raise SettingError("resume needs the output path of the run")
        if not os.path.exists(path):
            self.progress.say(f"There is no {path} yet, so training starts afresh.")
            return None
        checkpoint = Checkpoint(path)
        checkpoint.check({"recipe": self.recipe, "seed": seed})
        return checkpoint

    def _plan(self, learner: Learner) -> Plan:
        job = learner.job
        values: dict[str, Any] = {
            name: value
            for kind, group in job.settings.items()
            for name, value in asdict(group).items()
            if kind is not RECIPES[self.recipe].shape
        }
        provenance = {"recipe": self.recipe, "corpora": self.corpora, "seed": job.seed}
        # A model may be handed on, so it names other files without their folders.
        names = {name: os.path.basename(values[name]) for name in values.keys() & MODEL_SETTINGS}
        provenance |= {"trees": len(job.trees), "settings": values | names}
        for role, model in (("from", job.start), ("teacher", job.teacher)):
            if model is not None and model.provenance:
                provenance[role] = model.provenance
        identity: dict[str, Any] = {
            "recipe": self.recipe,
            "seed": job.seed,
            "settings": learner.model.settings | values,
            "passes": self.passes if job.settings[Schedule].anneal else None,
            "teacher": job.teacher and fingerprint_of_weights(job.teacher),
        }
        if self.outputs.checkpoint is not None:
            identity["trees"] = [treebanks.fingerprint(job.trees), treebanks.fingerprint(job.dev)]
        return Plan(self.passes, self.patience, self.outputs, identity, provenance)

    def _train_another(
        self, job: Job, recipe: str, changes: Mapping[str, object], passes: int
    ) -> Model:
        """`Job.train_another`. Its model and checkpoint lie beside this run's."""
        outputs = Outputs(self.outputs.model and f"{self.outputs.model}.second")
        outputs.check(self.inputs)
        if not self.resume:
            self.outputs.keep_earlier_checkpoint(job.say)
        unlogged = Progress(self.progress.shown)
        other = replace(
            self, recipe=recipe, passes=passes, patience=0, outputs=outputs, progress=unlogged
        )
        resumed = other.checkpoint(job.seed)
        settings = RECIPES[recipe].configured(changes, True, resumed.settings if resumed else None)
        return other.run(replace(job, settings=settings), resumed)

    def run(self, job: Job, resumed: Checkpoint | None) -> Model:
        """Train, and return the best model."""
        with one_blas_thread():
            job = replace(job, train_another=self._train_another)
            learner = RECIPES[self.recipe].learner(job)
        learner.model.settings = learner.model.settings | {"language": job.language}
        plan = self._plan(learner)
        job.say(f"Training on {len(job.trees):,} trees, with {len(job.dev):,} for dev.")
        if resumed:
            resumed.check(plan.identity)
            job.say(f"Resuming {resumed.place()}.")
        else:
            self.outputs.keep_earlier_checkpoint(job.say)
        try:
            return Run(learner, plan, self.progress, resumed)()
        except DivergedError as error:
            if error.model is None:
                raise
            kept = f"the model of pass {error.model.provenance['pass']} is kept"
            warnings.warn(f"{error}; {kept}", DivergedWarning, stacklevel=3)
            return error.model


def _language_of(job: Job, resumed: Checkpoint | None) -> str:
    """That of the run or model to go on from, or else the one that the treebank's names suggest."""
    if resumed or job.start:
        model = resumed.file if resumed else job.start
        assert model is not None
        return model.language
    names = job.trees.names
    tags, labels = (
        {name: int(n) for name, n in zip(names, np.bincount(column), strict=False) if n}
        for column in (job.trees.tags, job.trees.labels)
    )
    language = guess_language(tags, labels)
    if language != "english":
        job.say("The tags and labels are not Penn's, so the model's language is generic.")
    return language


def train(
    trees: Trees | None = None,
    *,
    dev: Trees | None = None,
    passes: int | None = None,
    patience: int = 10,
    recipe: str = "default",
    settings: Mapping[str, object] | None = None,
    encoder: FilePath | None = None,
    language: str | None = None,
    start: FilePath | Parser | None = None,
    teacher: FilePath | Parser | None = None,
    vectors: FilePath | None = None,
    seed: int = 0,
    threads: int | None = None,
    output: FilePath | None = None,
    resume: bool = False,
    log: FilePath | None = None,
    plot: FilePath | None = None,
    skip_malformed: bool = False,
    encoding: str | None = None,
    progress: bool = False,
) -> Parser:
    """Train a parser, and return it as it was at its best pass on dev.

    `trees` and `dev` are `Tree`s or the paths of treebanks. The other arguments are the options of
    `fastrnn train`: `start` is `--from` and `settings` is `--set`. With `output`, the best model
    and a checkpoint are written as training goes on. `progress` reports to standard error.
    """
    chosen, changes = _recipe(recipe, start, vectors, teacher), dict(settings or {})
    if language is not None and language not in LANGUAGES:
        raise SettingError(f"language must be {' or '.join(LANGUAGES)}, not {language!r}")
    first = _model(start, chosen.starts_from)
    if encoder in LEARNED_ENCODERS:
        changes["encoder"], encoder = encoder, None
    encoder = None if encoder is None else os.fspath(encoder)
    if _uses_transformer(recipe, changes, encoder, first):
        require("torch", "train-transformer")  # This is reported before anything is downloaded.
        recipe, chosen = "transformer", _recipe("transformer", start, vectors, teacher)
    seed, threads = whole_number("seed", seed, 0, 2**32 - 1), thread_count(threads)
    sources = treebanks.listed(SAMPLE if trees is None else trees)
    dev_sources = None if dev is None else treebanks.listed(dev)
    models = (start, teacher, *(changes.get(name) or None for name in MODEL_SETTINGS))
    files = [locate(model) if isinstance(model, str) else model for model in models]
    outputs = Outputs.of(output, log, plot)
    session = _Session(
        recipe,
        whole_number("passes", chosen.passes if passes is None else passes, 1, 10**6),
        whole_number("patience", patience, 0, 10**6),
        treebanks.corpus_names(sources),
        [*sources, *(dev_sources or ()), vectors, *files],
        outputs,
        resume,
        Progress(progress, outputs.log),
    )
    outputs.check(session.inputs)
    if outputs.plot is not None:
        check_plot(outputs.plot)

    with outputs.claimed():
        resumed, say = session.checkpoint(seed), session.progress.say
        groups = chosen.configured(
            changes, start is not None, resumed.settings if resumed else None
        )
        teaching = _model(teacher, CHART)
        if trees is None:
            say(_NO_TREEBANK)
        reader = treebanks.Reader(chosen.read, groups[Data], encoding, skip_malformed, say)
        training, held_out = treebanks.gather(
            reader, sources, dev_sources, first, warn_of_labels=chosen.learns_labels
        )
        job = Job(
            training,
            held_out,
            groups,
            first,
            vectors,
            seed,
            threads,
            say,
            encoding,
            teaching,
            encoder,
        )
        job.language = language or _language_of(job, resumed)
        return Parser(Pipeline(session.run(job, resumed), Options()))
