"""What an SSN's file holds: its settings, its vocabularies and the shapes of its tensors."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from fastrnn.base.arrays import Ints, bounds_of
from fastrnn.base.settings import setting
from fastrnn.forest.brackets import escape_label
from fastrnn.modelfile import Model
from fastrnn.ssn.transitions import KINDS, LONGEST_CHAIN, Chain, LabelSet
from fastrnn.text._words import Lexicon

GENERATIVE, CONDITIONAL = "gssn", "dssn"
TABLES = ("terminals", "words", "tagger.words")
LINKS, WINDOW = 4, 5
MOST_LABELS = 4096


@dataclass(frozen=True)
class Architecture:
    """The settings that fix an SSN's shape."""

    width: int = setting(80, "hidden units, and those of the look-ahead", 1, 1024)
    word_width: int = setting(80, "width of a terminal's vector", 1, 1024)
    word_count: int = setting(20, "times a tag-word pair must occur to be known", 1, 10**9)
    unknown_count: int = setting(
        5, "times a tag's unknown word must occur, or rare words join it", 0, 10**9
    )
    chain_count: int = setting(500, "times a unary chain must occur to be fused", 1, 10**9)
    buckets: int = setting(0, "rows for hashed affixes and shapes; 0 for none", 0, 1 << 20)
    tagger: str = setting(
        "auto", "auto takes en if that tags the treebank well", choices=("auto", "en", "own")
    )
    tagger_width: int = setting(48, "width of a word vector in its own tagger", 1, 1024)
    tagger_buckets: int = setting(8192, "that tagger's rows for affixes and shapes", 1, 1 << 20)
    normaliser: str = setting("lower-1", "how words are looked up", choices=("lower-1",))
    feature_hash: str = setting("fnv1a-1", "how affixes are hashed", choices=("fnv1a-1",))


@dataclass(frozen=True)
class Reranking:
    """The settings for reranking, which are saved with the model."""

    rerank_weight: float = setting(0.3, "weight of its score beside a chart parser's", 0, 100)
    rerank_ssn_weight: float = setting(0.0, "weight of a first SSN's score beside its own", 0, 100)
    rerank_list: int = setting(20, "trees that it chooses from", 1, 100)
    rerank_gap: float = setting(
        4.0, "drop a chart parser's trees this far behind its best; 0 never", 0, 1000
    )


class Terminals(NamedTuple):
    """The tag-word pairs of some sentences, concatenated."""

    bounds: Ints  # shape (sentences + 1,)
    tags: Ints  # shape (tokens,)
    options: Ints  # shape (tokens,): the index among the tag's words; 0 is its unknown word
    features: Ints  # shape (tokens, features): rows of the table `terminals`, or -1


def tensor_shapes(
    kind: str, a: Architecture, vocabularies: dict[str, list[str]]
) -> dict[str, tuple[int, ...]]:
    """The shape of each tensor. A matrix is (inputs, outputs), but `words` is the transpose."""
    tags, labels = len(vocabularies["tags"]), len(vocabularies["chains"])
    pairs = tags + len(vocabularies["words"])
    outputs = KINDS + labels + tags * (kind == GENERATIVE)
    shapes: dict[str, tuple[int, ...]] = {
        "terminals": (tags + pairs + a.buckets, a.word_width),
        "terminal": (a.word_width, 2 * a.width),
        "symbols": (KINDS + 2 + labels, a.width),
        "recurrent": (LINKS * a.width, a.width),
    }
    layers = {"output": (a.width, outputs)}
    if kind == GENERATIVE:
        shapes |= {"words": (pairs, a.width), "words.bias": (pairs,)}
    else:
        layers["ahead.input"] = (a.word_width, a.width)
        shapes |= {"ahead.recurrent": (a.width, a.width), "ahead.output": (a.width, outputs)}
    if a.tagger == "own":
        rows = 1 + len(vocabularies["tagger_words"]) + a.tagger_buckets
        shapes["tagger.words"] = (rows, a.tagger_width)
        layers["tagger.hidden"] = (WINDOW * a.tagger_width, 2 * a.tagger_width)
        layers["tagger.tags"] = (2 * a.tagger_width, tags)
    return shapes | layers | {name + ".bias": shape[1:] for name, shape in layers.items()}


def _are_names(names: Sequence[str]) -> bool:
    """Whether each is distinct, and can be printed in a bracketed tree as it is."""
    text = "".join(names)
    printable = escape_label(text) == text == text.encode(errors="ignore").decode()
    return printable and all(names) and 0 < len(set(names)) == len(names)


def _checked_chains(model: Model) -> list[Chain]:
    chains = [tuple(names.split(" ")) for names in model.strings("chains")]
    plain, known = [names[0] for names in chains if len(names) == 1], set(chains)
    if not _are_names(plain) or not len(known) == len(chains) <= MOST_LABELS:
        raise model.refuse(f"its labels are repeated, unprintable, or not 1 to {MOST_LABELS}")
    for names in chains[len(plain) :]:
        if not (
            1 < len(names) <= LONGEST_CHAIN
            and names[-1] != names[-2]
            and {names[:1], names[1:]} <= known
        ):
            raise model.refuse("a chain of labels is out of order, or has an unknown part")
    return chains


class SsnModel:
    """A model file's contents, checked so that compiled code can trust them.

    The vocabulary `words` has "TAG word" for each known pair, in the order of `tags`. The first
    tag has the most rare words, and stands in for any tag that the model lacks.
    """

    def __init__(self, model: Model) -> None:
        self.file, self.conditional = model, model.kind == CONDITIONAL
        self.architecture = a = model.settings_as(Architecture())
        self.reranking = model.settings_as(Reranking())
        vocabularies = {name: model.strings(name) for name in model.vocabularies}
        for name in ("tags", "words", "tagger_words"):
            model.strings(name)
        self.tags, chains = vocabularies["tags"], _checked_chains(model)
        if not _are_names(self.tags):
            raise model.refuse("its tags are missing, repeated or unprintable")
        if a.tagger == "auto":
            raise model.refuse("it neither names nor holds a tagger")
        shapes = tensor_shapes(model.kind, a, vocabularies)
        model.check_shapes(shapes)
        if extra := sorted(model.tensors.keys() - shapes.keys()):
            raise model.refuse(f"tensor {extra[0]!r} has no place in it")
        self.labels = LabelSet(chains, self.conditional)
        self.tag_ids = {tag: i for i, tag in enumerate(self.tags)}
        self._index_pairs([pair.partition(" ") for pair in vocabularies["words"]])

    def _index_pairs(self, pairs: list[tuple[str, str, str]]) -> None:
        tags = np.array([self.tag_ids.get(tag, -1) for tag, _, _ in pairs], np.int64)
        if (np.diff(tags, prepend=0) < 0).any():
            raise self.file.refuse("its words are out of order, or one has an unknown tag")
        rows = {word: row for row, word in enumerate(dict.fromkeys(p[2] for p in pairs), 1)}
        self.lexicon = Lexicon(list(rows), self.architecture.buckets, False)
        self.word_bounds = bounds_of(1 + np.bincount(tags, minlength=len(self.tags)))
        keys = tags << 32 | np.array([rows[word] for _, _, word in pairs], np.int64)
        options = np.arange(len(pairs)) + tags + 1 - self.word_bounds[tags]
        order = np.argsort(keys)
        # The last key is beyond every other, so a search always lands on one.
        self._keys = np.append(keys[order], 1 << 62)
        self._options = np.append(options[order], 0).astype(np.int32)

    def tag_rows(self, names: Sequence[str]) -> Ints:
        """The id of each of these tags, and -1 for one that the model lacks."""
        return np.array([self.tag_ids.get(name, -1) for name in names], np.int32)

    def terminals(self, words: Ints, tags: Ints, bounds: Ints) -> Terminals:
        """The terminals of tokens with these lexicon features, (tokens, features), and tags."""
        keys = tags.astype(np.int64) << 32 | words[:, 0]
        places = self._keys.searchsorted(keys)
        options = self._options[places] * (self._keys[places] == keys)
        columns = [tags, len(self.tags) + self.word_bounds[tags] + options]
        if self.architecture.buckets:
            columns.append(len(self.tags) + self.word_bounds[-1] + words[:, 1:])
        return Terminals(bounds, tags, options, np.column_stack(columns))
