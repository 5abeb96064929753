"""The trees of a run: read, cleaned, checked, and split into training and dev."""

from __future__ import annotations

import os
import zlib
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass
from itertools import groupby, islice, pairwise

import numpy as np

from fastrnn.base.paths import FilePath
from fastrnn.errors import InputError
from fastrnn.forest.cleaning import clean
from fastrnn.forest.forest import Forest
from fastrnn.io.treebank.reader import FileTrees
from fastrnn.modelfile import Model
from fastrnn.training.learner import Data, Indices, copied
from fastrnn.tree import Tree, forest_of

SAMPLE = os.path.join(os.path.dirname(os.path.dirname(__file__)), "data", "sample.mrg")
DEV_SHARE, LARGEST_DEV = 0.1, 2000
WARNINGS_SHOWN = 10
Trees = FilePath | Iterable[Tree | FilePath]
Sources = Sequence[Tree | FilePath]


def listed(source: Trees) -> Sources:
    """A list of trees and paths."""
    if isinstance(source, Tree | bytes) or not isinstance(source, Iterable | os.PathLike):
        raise InputError(f"expected trees or a treebank's path, not {type(source).__name__}")
    items = [source] if isinstance(source, str | os.PathLike) else list(source)
    for index, item in enumerate(items):
        if not isinstance(item, Tree | str | os.PathLike):
            raise InputError(f"item {index} is neither a Tree nor a path: {type(item).__name__}")
    return items


def _paths(sources: Sources) -> list[str]:
    return [os.fspath(item) for item in sources if not isinstance(item, Tree)]


def _name(sources: Sources) -> str:
    """What to call some trees in a message."""
    return ", ".join(_paths(sources)) or "the trees"


def corpus_names(sources: Sources) -> list[str]:
    """Each file's name, with its folder's where the name alone says only which split it is."""
    names = []
    for path in _paths(sources):
        folder, name = os.path.split(os.path.abspath(path))
        is_split = name.split(".")[0] in ("train", "dev", "test")
        names.append(f"{os.path.basename(folder)} {name}" if is_split else name)
    return list(dict.fromkeys(names))


@dataclass
class Reader:
    """How to read. With `skip_malformed`, a bad tree is named through `say` and left out."""

    read: Callable[..., Iterable[FileTrees]]
    data: Data
    encoding: str | None
    skip_malformed: bool
    say: Callable[[str], None]
    skipped: int = 0

    def _skip(self, error: InputError) -> None:
        self.skipped += 1
        self.say(f"warning: {error}")

    def _batches(self, sources: Sources) -> Iterator[FileTrees]:
        """A batch of given trees has no name, and its lines are their places in `sources`."""
        keep, first = self.data.function_tags, 0
        for _, group in groupby(sources, lambda item: isinstance(item, Tree)):
            items = list(group)
            if trees := [item for item in items if isinstance(item, Tree)]:
                forest, kept = clean(forest_of(trees), function_tags=keep)
                yield FileTrees(forest, "", first + kept.astype(np.int64))
            else:
                skip = self._skip if self.skip_malformed else None
                yield from self.read(
                    _paths(items), function_tags=keep, on_malformed=skip, encoding=self.encoding
                )
            first += len(items)

    def __call__(self, sources: Sources) -> list[FileTrees]:
        """The trees that have words."""
        batches = []
        for forest, name, lines in self._batches(sources):
            kept = np.flatnonzero(forest.lengths)
            if len(kept):
                with_words = forest if len(kept) == len(forest) else forest.take(kept)
                batches.append(FileTrees(with_words, name, lines[kept]))
        if not batches:
            raise InputError(f"{_name(sources)}: there is no tree with words")
        return batches


def _joined(batches: list[FileTrees]) -> Forest:
    return Forest.concatenate([batch.forest for batch in batches])


def _set_aside(total: int, say: Callable[[str], None]) -> tuple[Indices, Indices]:
    """Which trees are for training and which for dev. No seed changes that, so runs compare."""
    count = min(int(total * DEV_SHARE), LARGEST_DEV)
    if not count:
        say("There are too few trees to set any aside, so dev scores are on the training trees.")
        return np.arange(total), np.arange(total)
    say(f"Set {count:,} of {total:,} trees aside for dev.")
    order = np.random.default_rng(0).permutation(total)
    return np.sort(order[count:]), np.sort(order[:count])


def labels_and_tags(trees: Forest) -> set[str]:
    """The names that some trees use."""
    used = np.zeros(len(trees.names), bool)
    used[trees.labels] = used[trees.tags] = True
    return {trees.names[name] for name in np.flatnonzero(used).tolist()}


def _unseen_labels(dev: list[FileTrees], trees: Forest, start: Model | None) -> Iterator[str]:
    """A warning for each label or tag of dev that the model cannot learn."""
    known = start.vocabularies if start else {}
    seen = set(" ".join(map(str, [*known.get("tags", ()), *known.get("chains", ())])).split())
    seen |= labels_and_tags(trees)
    for forest, name, lines in dev:
        for tree in range(len(forest) if labels_and_tags(forest) - seen else 0):
            for label in sorted(labels_and_tags(forest.take(np.array([tree]))) - seen):
                seen.add(label)
                place = f"{name}, line {lines[tree]}" if name else f"dev tree {lines[tree]}"
                yield f"warning: {place}: the label {label} is in no training tree"


def gather(
    reader: Reader,
    sources: Sources,
    dev_sources: Sources | None,
    start: Model | None,
    *,
    warn_of_labels: bool,
) -> tuple[Forest, Forest]:
    """A run's training trees and dev trees."""
    trees, longest, say = _joined(reader(sources)), reader.data.longest, reader.say
    if dev_sources is None:
        for_training, for_dev = _set_aside(len(trees), say)
        dev = copied(trees, for_dev)
    else:
        batches = reader(dev_sources)
        for_training, dev = np.arange(len(trees)), _joined(batches)
        unseen = _unseen_labels(batches, trees, start) if warn_of_labels else ()
        for warning in islice(unseen, WARNINGS_SHOWN):
            say(warning)
    if reader.skipped:
        say(f"Skipped {reader.skipped:,} malformed tree{'s' * (reader.skipped > 1)}.")
    short = for_training[trees.lengths[for_training] <= longest]
    if not len(short):
        raise InputError(f"{_name(sources)}: every tree has over {longest} tokens (see `longest`)")
    if left_out := len(for_training) - len(short):
        say(f"Left out {left_out:,} trees of over {longest} tokens (see `longest`).")
    return trees if len(short) == len(trees) else trees.take(short), dev


def fingerprint(trees: Forest) -> int:
    """A checksum of trees: for each in turn, its words, tags and labels, and then its spans.

    Any dependencies count too.
    """
    total = 0
    for indices in np.array_split(np.arange(len(trees)), 1 + len(trees) // 4096):
        chunk = trees.take(indices)
        words, names = chunk.words(), np.array(chunk.names, object)
        tags, labels = names[chunk.tags].tolist(), names[chunk.labels].tolist()
        tokens, phrases = (pairwise(x.tolist()) for x in (chunk.token_bounds, chunk.phrase_bounds))
        for (a, b), (c, d) in zip(tokens, phrases, strict=True):
            text = " ".join(words[a:b] + tags[a:b] + labels[c:d]).encode(errors="surrogatepass")
            total = zlib.crc32(text, total)
            total = zlib.crc32(chunk.ends[c:d].data, zlib.crc32(chunk.starts[c:d].data, total))
        if chunk.heads is not None:
            labelled = [*names[chunk.relations], *names[chunk.universal_tags]]
            total = zlib.crc32(" ".join(labelled).encode(), zlib.crc32(chunk.heads.data, total))
    return total
