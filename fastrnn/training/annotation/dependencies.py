"""The recipe `dependencies`."""

from __future__ import annotations

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import asdict, dataclass
from statistics import fmean
from typing import Any

import numpy as np

from fastrnn.annotation._morphology import Spellings
from fastrnn.annotation.dependencies import Dependencies
from fastrnn.annotation.guidelines import NO_VALUE, Analysis, is_universal, roles_of
from fastrnn.annotation.morphology import lemma_entries, lemma_table_of
from fastrnn.annotation.shapes import ROOT
from fastrnn.base.arrays import Gradient, Ints
from fastrnn.base.paths import FilePath
from fastrnn.base.settings import setting
from fastrnn.chart.model import KIND, Architecture
from fastrnn.errors import InputError
from fastrnn.evaluation.attachment import Parses, score_attachment
from fastrnn.forest.forest import Forest
from fastrnn.io.conllu.reader import read_conllu
from fastrnn.io.treebank.reader import FileTrees
from fastrnn.modelfile import Model
from fastrnn.training.annotation.frozen import Layer, LayerLearner
from fastrnn.training.annotation.losses import dependency_loss, morphology_loss
from fastrnn.training.annotation.morphology import GoldMorphology, obeys_guidelines, tag_pairs
from fastrnn.training.learner import Data, Indices, Job, Recipe
from fastrnn.training.optimizer import Schedule

ROW_DROPOUT = 0.2


@dataclass(frozen=True)
class Morphology:
    """The settings that only the dependency layer has."""

    morphology_units: int = setting(
        32, "width of a new layer for features and lemmas; 0 for none, and no guidelines", 0, 2048
    )
    guidelines: bool = setting(
        True, "obey the guidelines of Universal Dependencies, if the treebank does"
    )


def _read(paths: Iterable[FilePath], *, function_tags: bool, **options: Any) -> Iterator[FileTrees]:
    return read_conllu(paths, **options)


def _names_in(forest: Forest, column: Ints) -> list[str]:
    return sorted(forest.names[name] for name in np.flatnonzero(np.bincount(column)).tolist())


def _dropped(rows: Ints, rng: np.random.Generator) -> Ints:
    """Rows of a table with some left out, so that the layer can do without an unseen word's."""
    return np.where(rng.random(rows.shape, np.float32) < ROW_DROPOUT, -1, rows)


def _classes(forest: Forest, column: Ints, vocabulary: Sequence[str]) -> Ints:
    """The index of each word's name in a vocabulary, or -1."""
    classes = {name: number for number, name in enumerate(vocabulary)}
    return np.array([classes.get(name, -1) for name in forest.names], np.int32)[column]


class DependencyLearner(LayerLearner):
    """Learns heads, relations, universal tags, features and lemmas.

    A UPOS of `_` is left out of the loss.
    """

    prefixes, default_units = ("dependency", "morphology"), 192
    matrices = (
        *(f"dependency.{name}" for name in ("hidden", "parts", "relation", "tag")),
        *(f"morphology.{name}" for name in ("hidden", "analysis")),
    )

    def __init__(self, job: Job) -> None:
        trees = job.trees
        if trees.relations is None or trees.universal_tags is None or job.dev.heads is None:
            raise InputError("the dependencies recipe needs CoNLL-U files, not trees")
        self.heads = np.asarray(trees.heads)
        # Whatever a treebank calls the root's relation, it is `root` here.
        relations = _names_in(trees, trees.relations[self.heads >= 0])
        if not set(relations) - {ROOT}:
            raise InputError("no word of the training data depends on another")
        super().__init__(job)
        relations = self.extended("relations", [ROOT, *relations])
        tags = [tag for tag in _names_in(trees, trees.universal_tags) if tag != NO_VALUE]
        tags = self.extended("universal_tags", tags) or ["X"]
        self.relations = _classes(trees, trees.relations, relations)
        self.relations[self.heads < 0] = relations.index(ROOT)
        self.tags, self.roles = _classes(trees, trees.universal_tags, tags), roles_of(relations)

        wanted: Morphology = job.settings[Morphology]
        vocabularies = {"relations": relations, "universal_tags": tags}
        self.analyses: Ints | None = None
        width, guidelines = wanted.morphology_units, False
        if width:
            if self.continues:
                width = self.start.settings.get("morphology_width") or width
            vocabularies |= self._morphology_vocabularies(tags)
            guidelines = wanted.guidelines and self._can_obey_guidelines(relations, tags)
        if guidelines and "dep" not in relations:
            relations.append("dep")  # for a word that no other relation suits
        settings = {"morphology_width": width, "guidelines": guidelines}
        self.model = self.initial_model(vocabularies, settings)

    def _morphology_vocabularies(self, tags: Sequence[str]) -> dict[str, list[str]]:
        """What is learned by counting. It also sets `analyses`, the class of each word."""
        gold = GoldMorphology(self.job.trees)
        analyses = self.extended("analyses", gold.analyses)
        covered = {analysis.split()[0] for analysis in analyses}
        analyses += [str(Analysis(tag, NO_VALUE)) for tag in tags if tag not in covered]
        self.analyses = gold.classes(analyses)
        old_lemmas = lemma_table_of(self.start) if self.extended("lemmas", []) else {}
        pairs = tag_pairs(self.job.trees, self.engine.model.inventory.tags)
        return {
            "analyses": analyses,
            "copulas": self.extended("copulas", gold.copulas),
            "tag_pairs": self.extended("tag_pairs", pairs),
            "lemmas": lemma_entries(gold.lemma_table(self.tags, self.analyses, old_lemmas)),
        }

    def _can_obey_guidelines(self, relations: Sequence[str], tags: Sequence[str]) -> bool:
        obeys = obeys_guidelines(self.job.trees)
        if obeys is None:
            obeys = self.continues and bool(self.start.settings.get("guidelines"))
        if obeys and is_universal(relations, tags):
            return True
        self.job.say("The relations and tags are not those of UD, so its guidelines do not apply.")
        return False

    def gradient(self, examples: Indices, rng: np.random.Generator) -> tuple[float, Gradient]:
        forest, linked, states = self.parsed(examples, rng)
        tokens, firsts = self.tokens_of(examples), forest.token_bounds[forest.token_trees()]
        is_root, relations, tags = self.heads[tokens] < 0, self.relations[tokens], self.tags[tokens]
        heads = np.where(
            is_root, np.arange(len(tokens), dtype=np.int32), self.heads[tokens] + firsts
        )
        gold = Dependencies(heads, np.where(is_root, -1, relations), tags)
        tensors, precision = self.model.tensors, self.job.settings[Schedule].precision
        if self.analyses is None:
            return dependency_loss(tensors, precision, states, linked, gold)
        spellings = Spellings(linked)
        word_rows = _dropped(spellings.word_rows(), rng)
        loss, gradient = dependency_loss(tensors, precision, states, linked, gold, word_rows)
        rows = _dropped(spellings.morphology_rows(heads, relations, tags, self.roles)[0], rng)
        more = morphology_loss(tensors, precision, states, rows, self.analyses[tokens])
        return loss + more[0], gradient | more[1]

    def measures(self) -> tuple[str, ...]:
        return ("dev_las", "dev_uas") if self.analyses is None else ("dev_mean", "dev_las")

    def score(self, model: Model) -> dict[str, float]:
        parses = self.annotated_dev(model, functions=False)
        score = asdict(score_attachment(Parses(self.job.dev), Parses(parses)))
        names = ["las", "upos_accuracy"]
        names += ["feature_accuracy"] * (parses.features is not None)
        names += ["lemma_accuracy"] * (parses.lemma_rules is not None)
        scores = {f"dev_{name}": score[name] for name in ("uas", *names)}
        return scores | {"dev_mean": fmean(score[name] for name in names)}


DEPENDENCIES = Recipe(
    DependencyLearner,
    (Layer(), Morphology(), Schedule(rate=0.002, decay=0.15), Data()),
    KIND,
    Architecture,
    needs_start=True,
    learns_labels=False,
    derived=frozenset({"function_tags"}),
    read=_read,
)
