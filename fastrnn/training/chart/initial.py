"""The chart model that training starts from: a new one, or a given one grown to fit the trees."""

from __future__ import annotations

from collections import Counter
from dataclasses import asdict, dataclass, replace

import numpy as np

from fastrnn.base.arrays import Floats, bounds_of, runs
from fastrnn.base.settings import setting
from fastrnn.chart.model import (
    KIND,
    Architecture,
    Chain,
    ChartModel,
    Inventory,
    is_phrase,
    tensor_shapes,
)
from fastrnn.encoders import encoder_class, encoder_of
from fastrnn.encoders.interface import TABLES, Encoder, Words
from fastrnn.modelfile import Model
from fastrnn.text._words import keys_of
from fastrnn.training.chart.agreement import inherit_costs, learn_costs
from fastrnn.training.chart.corpus import Corpus, word_features
from fastrnn.training.learner import Job
from fastrnn.training.vectors import fitted, read_vectors

SAMPLE_TOKENS = 1500
# What fine-tuning drops, by the setting that shows that a model has it.
FITTED_LAYERS = {
    "rbm_units": ("RBM", "--recipe rbm adds one"),
    "function_width": ("function layer", "--recipe functions adds one"),
    "dependency_width": ("dependency layer", "--recipe dependencies adds one"),
    "calibrated": ("calibration", "it is fitted again on dev at the end"),
}


@dataclass(frozen=True)
class Vocabulary:
    """The settings of what a model knows by name."""

    word_count: int = setting(1, "times a word must occur to get its own vector", 1, 10**9)
    chain_count: int = setting(1, "times a unary chain must occur to be kept whole", 1, 10**9)
    binarized_labels: bool = setting(
        True, "nodes made by binarizing have labels of their own, not one class for no phrase"
    )
    vector_words: int = setting(50000, "also know this many first words of --vectors", 0, 10**7)
    compact: bool = setting(False, "save in 8 and 16 bits: a file a quarter of the size")


def _random_tensor(name: str, shape: tuple[int, ...], rng: np.random.Generator) -> Floats:
    if name.endswith((".bias", "edges")) or name == "hints":
        return np.zeros(shape, np.float32)
    spread = 0.1 if name in TABLES else shape[0] ** -0.5
    if name in ("children", "before", "after", "score", "keys"):
        spread /= 2
    return rng.standard_normal(shape, np.float32) * np.float32(spread)


def _chains(corpus: Corpus, wanted: Vocabulary, old: ChartModel | None) -> list[Chain]:
    """The label chains, in the order that `Inventory` needs."""
    chains: set[Chain] = {(label,) for chain in corpus.chains for label in chain}
    counts = corpus.chain_counts.items()
    chains.update(chain for chain, count in counts if count >= wanted.chain_count)
    if not wanted.binarized_labels or (old is not None and old.inventory.first_phrase == 1):
        chains = set(filter(is_phrase, chains))
    chains.update([()], old.inventory.chains if old else ())
    return sorted(chains, key=lambda chain: (is_phrase(chain), chain))


def _inherit(model: Model, old: ChartModel) -> None:
    """Copy a model's weights into a larger one. New words start as unknown ones."""
    known = {name: model.vocabularies[name] for name in ("tags", "chains")}
    tags = [known["tags"].index(tag) for tag in old.inventory.tags]
    chains = [known["chains"].index(" ".join(chain)) for chain in old.inventory.chains]
    for name, tensor in model.tensors.items():
        source = old.tensors[name]
        if name == "words":
            tensor[:] = source[0]
            tensor[: len(source)] = source
        elif name == "hints":
            tensor[tags] = source
        elif name.startswith(("tag", "chain")):
            tensor[:] = source.mean(axis=-1, keepdims=True)
            tensor[..., tags if name.startswith("tag") else chains] = source
        else:
            tensor[:] = source


def _say_what_is_dropped(start: Model, job: Job) -> None:
    for key, (layer, remedy) in FITTED_LAYERS.items():
        if start.settings.get(key):
            job.say(f"Dropped the {layer}, which fits only the old weights; {remedy}.")


def _sample(corpus: Corpus, encoder: Encoder) -> Words:
    """About SAMPLE_TOKENS tokens of sentences from all over the corpus."""
    sentences = np.arange(len(corpus.lengths))[:: 1 + len(corpus.word_ids) // SAMPLE_TOKENS]
    lengths = corpus.lengths[sentences]
    word_ids = corpus.word_ids[runs(corpus.bounds[sentences], lengths)]
    return Words(bounds_of(lengths), word_features([corpus.words[i] for i in word_ids], encoder))


def initial_model(corpus: Corpus, job: Job) -> Model:
    """A model with a row for the words, tags and chains of the corpus."""
    old = None if job.start is None else ChartModel(job.start)
    wanted: Vocabulary = job.settings[Vocabulary]
    if old is not None:
        _say_what_is_dropped(old.file, job)
    a: Architecture = old.architecture if old else job.settings[Architecture]
    a = replace(a, rbm_units=0, calibrated=False)
    cased = a.normaliser == "cased-1"
    counts: Counter[str] = Counter()
    for key, count in zip(keys_of(corpus.words, cased), corpus.word_counts.tolist(), strict=True):
        counts[key] += count
    words = [
        *(old.words if old else ()),
        *(w for w, n in counts.most_common() if n >= wanted.word_count),
    ]
    if job.vectors is not None:
        vector_words, vectors = read_vectors(
            job.vectors,
            encoding=job.encoding,
            first=wanted.vector_words,
            wanted={*words, *(word.lower() for word in words)},
            cased=cased,
        )
        vector_keys = keys_of(vector_words, cased)
        words += vector_keys[: wanted.vector_words]
    words = list(dict.fromkeys(words)) if encoder_class(a).has_vocabulary else []
    tags = sorted({*corpus.tags, *(old.inventory.tags if old else ())})
    chains = _chains(corpus, wanted, old)
    if old is None:
        pretrained = encoder_class(a).describe_pretrained(job.encoder or "")
    else:
        pretrained = {key: x for key, x in old.file.settings.items() if key == "pretrained"}
    vocabularies = {"words": words, "tags": tags, "chains": [" ".join(chain) for chain in chains]}
    model = Model(KIND, asdict(a) | pretrained, vocabularies, {})
    rng, encoder = np.random.default_rng(job.seed), encoder_of(a, model)
    inventory = Inventory(tags, chains)
    shapes = tensor_shapes(replace(a, joint_decoding=False), encoder, inventory)
    model.tensors = {name: _random_tensor(name, shape, rng) for name, shape in shapes.items()}
    model.compact = [name for name in TABLES if name in shapes and wanted.compact]
    if old is None:
        encoder.initialize(_sample(corpus, encoder))
    else:
        _inherit(model, old)
    if a.joint_decoding:
        model.tensors |= (
            inherit_costs(old, job.trees, inventory) if old else learn_costs(job.trees, inventory)
        )
    if job.vectors is not None:
        first = {key: row for row, key in reversed(list(enumerate(vector_keys)))}
        rows = np.array([first.get(word, first.get(word.lower(), -1)) for word in words])
        found = np.flatnonzero(rows >= 0)
        job.say(f"{len(found):,} of {len(words):,} words have a vector.")
        if len(found):
            model.tensors["words"][found + 1] = fitted(vectors[rows[found]], a.word_width)
    return model
