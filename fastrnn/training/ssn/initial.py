"""The vocabularies and initial weights of an SSN."""

from __future__ import annotations

from collections import Counter
from dataclasses import asdict, replace

import numpy as np

from fastrnn.base.arrays import Floats, Ints
from fastrnn.errors import InputError
from fastrnn.forest.forest import Forest
from fastrnn.modelfile import Model, read_model, shipped_models
from fastrnn.pipeline import Options, Pipeline
from fastrnn.ssn.model import MOST_LABELS, TABLES, Architecture, SsnModel, tensor_shapes
from fastrnn.ssn.transitions import frequent_chains
from fastrnn.text._words import keys_of
from fastrnn.training.learner import Job, request_of

# `en` is used as the tagger if it is this accurate on a sample of this many sentences.
LEAST_ACCURACY, SENTENCES_TRIED = 0.85, 200


def _tagger_for(trees: Forest) -> str:
    if "en" not in shipped_models():
        return "own"
    some = trees.take(np.arange(0, len(trees), -(-len(trees) // SENTENCES_TRIED)))
    parsed = Pipeline(read_model("en"), Options()).parse(request_of(some))
    found, gold = (np.array(forest.names, object)[forest.tags] for forest in (parsed, some))
    return "en" if np.mean(found == gold) >= LEAST_ACCURACY else "own"


def known_pairs(pairs: Counter[tuple[str, str]], a: Architecture) -> list[tuple[str, str]]:
    """The (tag, word) pairs in the network's vocabulary, commonest first.

    The rest are their tag's unknown word. While that has too few instances to be learned, the
    tag's rarest word joins it: Henderson (2004), footnote 5.
    """
    unknown: Counter[str] = Counter()
    known = []
    for (tag, word), count in reversed(pairs.most_common()):
        if count < a.word_count or unknown[tag] < a.unknown_count:
            unknown[tag] += count
        else:
            known.append((tag, word))
    return known[::-1]


def _vocabularies(
    trees: Forest, word_ids: Ints, written: list[str], a: Architecture
) -> dict[str, list[str]]:
    keys = keys_of(written, False)
    codes, firsts, counts = np.unique(
        trees.tags.astype(np.int64) << 32 | word_ids, return_index=True, return_counts=True
    )
    # Of those that are equally common, the first to appear comes first.
    order = np.argsort(firsts)
    pairs: Counter[tuple[str, str]] = Counter()
    words: Counter[str] = Counter()
    for code, count in zip(codes[order].tolist(), counts[order].tolist(), strict=True):
        tag, word = divmod(code, 1 << 32)
        pairs[trees.names[tag], keys[word]] += count
        words[keys[word]] += count
    tags = {tag: i for i, (tag, _) in enumerate(Counter(tag for tag, _ in pairs).most_common())}
    known = known_pairs(pairs, a)
    chains = frequent_chains(trees, a.chain_count)
    if len(chains) > MOST_LABELS:
        raise InputError(f"an SSN takes up to {MOST_LABELS} labels and chains, not {len(chains)}")
    return {
        "tags": list(tags),
        "chains": [" ".join(names) for names in chains],
        "words": [" ".join(pair) for pair in sorted(known, key=lambda pair: tags[pair[0]])],
        # Words seen once are left out, so that they train the row of unknown words.
        "tagger_words": [w for w, count in words.most_common() if count > 1 and a.tagger == "own"],
    }


def _random_tensor(name: str, shape: tuple[int, ...], rng: np.random.Generator) -> Floats:
    spread = 0.1 if name in (*TABLES, "symbols") else shape[0] ** -0.5 * (len(shape) > 1)
    return rng.standard_normal(shape, np.float32) * np.float32(spread)


def new_model(kind: str, job: Job, word_ids: Ints, words: list[str]) -> Model:
    """Random weights, with a row for the frequent words, the tags and the labels of the trees.

    `word_ids` has each token's index in `words`.
    """
    a: Architecture = job.settings[Architecture]
    if a.tagger == "auto":
        a = replace(a, tagger=_tagger_for(job.trees))
    vocabularies = _vocabularies(job.trees, word_ids, words, a)
    return with_random_weights(Model(kind, asdict(a), vocabularies, {}), job.seed)


def with_random_weights(model: Model, seed: int) -> Model:
    """An untrained network with the shape and the vocabularies of `model`."""
    rng = np.random.default_rng(seed)
    shapes = tensor_shapes(model.kind, model.settings_as(Architecture()), model.vocabularies)
    tensors = {name: _random_tensor(name, shape, rng) for name, shape in shapes.items()}
    return replace(model, tensors=tensors, provenance={})


def compatible_trees(start: SsnModel, job: Job) -> Forest:
    """The trees whose labels and tags are all known to a model, since training adds none."""
    trees = job.trees
    has_label = trees.named(start.labels.plain.__contains__)
    phrases = np.flatnonzero(~has_label[trees.labels] & (trees.parents >= 0))
    tokens = np.flatnonzero((start.tag_rows(trees.names) < 0)[trees.tags])
    incompatible = np.union1d(
        trees.phrase_bounds.searchsorted(phrases, "right") - 1,
        trees.token_bounds.searchsorted(tokens, "right") - 1,
    )
    if not len(incompatible):
        return trees
    lacking = Counter(np.append(trees.labels[phrases], trees.tags[tokens]).tolist())
    names = ", ".join(trees.names[name] for name, _ in lacking.most_common(5))
    cause = (
        f"{len(incompatible):,} trees have labels that {start.file.source} lacks, such as {names}"
    )
    if 2 * len(incompatible) > len(trees):
        raise InputError(f"the label sets do not match: {cause}")
    job.say(f"warning: {cause}; they are left out")
    return trees.take(np.delete(np.arange(len(trees)), incompatible))
