"""The spaCy component itself. Importing it registers the attributes."""

from __future__ import annotations

import os
from collections import defaultdict
from collections.abc import Iterable, Iterator, Mapping
from contextlib import suppress
from functools import cache, cached_property
from itertools import pairwise, tee
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any, NamedTuple

import numpy as np
from spacy.attrs import DEP, HEAD, ORTH, POS, TAG
from spacy.parts_of_speech import IDS
from spacy.tokens import Doc
from spacy.util import minibatch

from fastrnn.base.threads import thread_count
from fastrnn.errors import InputError
from fastrnn.integrations import _attributes
from fastrnn.integrations._common import model_for
from fastrnn.migrations.spacy import pickled_component
from fastrnn.parser import Parser, load
from fastrnn.tree import Tree, make_tree, phrases_of
from fastrnn.tree.tree import columns_of

_MODEL_FILE = "model.safetensors"
# Fewer tokens than this are not worth starting threads for.
_THREADED_TOKENS = 10_000

_attributes.install()


class _Sentence(NamedTuple):
    """The tokens `doc[start:end]`: the words, and where in the sentence white space was."""

    doc: Doc
    start: int
    end: int
    words: list[str]
    spaces: list[int]


def _sentences(doc: Doc) -> Iterator[_Sentence]:
    try:
        bounds = [*(sentence.start for sentence in doc.sents), len(doc)]
    except ValueError:
        raise InputError(
            'the fastrnn component needs sentences: put nlp.add_pipe("sentencizer") before it'
        ) from None
    texts = list(map(doc.vocab.strings.__getitem__, doc.to_array(ORTH).tolist()))
    for start, end in pairwise(bounds):
        words, spaces = texts[start:end], []
        if any(map(str.isspace, words)):
            spaces = [place for place, word in enumerate(words) if word.isspace()]
            words = [word for word in words if not word.isspace()]
        yield _Sentence(doc, start, end, words, spaces)


class Component:
    """Parses each of a Doc's sentences, and sets its tags unless `disable_tagger`.

    `options` are those of `fastrnn.load`.
    """

    def __init__(
        self, model: str, threads: int | None, disable_tagger: bool, options: Mapping[str, Any]
    ) -> None:
        self._options = options
        self._model, self._disable_tagger = model_for(model), disable_tagger
        self._threads = None if threads is None else thread_count(threads)
        # A saved pipeline names a file that may be gone, and then brings its copy to `from_disk`.
        # So a model that cannot be read is an error only once it is needed.
        with suppress(InputError):
            self._parser = load(self._model, **self._options)

    @cached_property
    def _parser(self) -> Parser:
        return load(self._model, **self._options)

    def __setstate__(self, state: dict[str, Any]) -> None:
        vars(self).update(pickled_component(state))

    def __call__(self, doc: Doc) -> Doc:
        self._annotate([doc])
        return doc

    def pipe(self, docs: Iterable[Doc], *, batch_size: int = 1000) -> Iterator[Doc]:
        """Parse the sentences of `batch_size` Docs together."""
        for batch in minibatch(docs, batch_size):
            self._annotate(batch)
            yield from batch

    def _annotate(self, docs: list[Doc]) -> None:
        sentences, ahead = tee(sentence for doc in docs for sentence in _sentences(doc))
        threads = self._threads if sum(map(len, docs)) >= _THREADED_TOKENS else 1
        trees = self._parser.parse_many((each.words for each in ahead), threads=threads)
        # Adding a string to a vocabulary is slow, so each tag is added to each only once.
        hasher = cache(lambda vocab: cache(vocab.strings.add))
        heads: list[int] = []
        strings: dict[int, list[str]] = defaultdict(list)  # a Doc's attributes so far
        for sentence, tree in zip(sentences, trees, strict=True):
            doc, start, end, _, spaces = sentence
            columns = columns_of(tree)
            if self._options.get("dependencies"):
                own = _dependencies(tree, sentence)
                heads += own[0]
                strings[DEP] += own[1]
                strings[POS] += own[2]
            if self._disable_tagger:
                tree = _with_own_tags(tree, sentence)
            else:
                strings[TAG] += _spread(columns.tags(0, columns.tokens), spaces, "_SP")
            _attributes.store(doc, start, tree, end - start, spaces, columns.items("confidences"))
            if end == len(doc) and strings:
                hashed = hasher(doc.vocab)
                values = {x: np.fromiter(map(hashed, strings[x]), np.uint64) for x in strings}
                if heads:
                    values[HEAD] = np.array(heads, np.int64).view(np.uint64)
                doc.from_array(list(values), np.array(list(values.values())).T)
                heads, strings = [], defaultdict(list)

    def to_disk(self, path: str | os.PathLike[str], *, exclude: Iterable[str] = ()) -> None:
        """Save a copy of the model with the pipeline."""
        Path(path).mkdir(parents=True, exist_ok=True)
        self._parser.save(Path(path, _MODEL_FILE))

    def from_disk(self, path: str | os.PathLike[str], *, exclude: Iterable[str] = ()) -> Component:
        """Use the model that was saved with the pipeline."""
        self._parser = load(Path(path, _MODEL_FILE), **self._options)
        return self

    def to_bytes(self, *, exclude: Iterable[str] = ()) -> bytes:
        """The model file."""
        with TemporaryDirectory() as folder:
            self.to_disk(folder)
            return Path(folder, _MODEL_FILE).read_bytes()

    def from_bytes(self, content: bytes, *, exclude: Iterable[str] = ()) -> Component:
        """Use the model that `to_bytes` gave."""
        with TemporaryDirectory() as folder:
            Path(folder, _MODEL_FILE).write_bytes(content)
            return self.from_disk(folder)


# New pickles name the class by its public module. Those of the second release name this one.
Component.__module__ = "fastrnn.integrations.spacy"


def _with_own_tags(tree: Tree, sentence: _Sentence) -> Tree:
    """A tree with the Doc's tags, where it has them."""
    tokens = sentence.doc[sentence.start : sentence.end]
    given = [token.tag_ for token in tokens if not token.text.isspace()]
    tags = [tag or own for tag, (_, own) in zip(given, tree.pos(), strict=True)]
    return make_tree(sentence.words, tags, phrases_of(tree))


def _spread(values: list[str], spaces: list[int], filler: str) -> list[str]:
    """A value for each token of a sentence, from one for each word."""
    for place in spaces:
        values.insert(place, filler)
    return values


def _dependencies(tree: Tree, sentence: _Sentence) -> tuple[list[int], list[str], list[str]]:
    """spaCy's HEAD, which counts from each token, DEP and POS.

    White space depends on the token before it, or at the start of a sentence on the one after.
    """
    columns, spaces, length = columns_of(tree), sentence.spaces, sentence.end - sentence.start
    places = sorted(set(range(length)).difference(spaces)) if spaces else range(length)
    first = places[0] if places else 0
    heads, relations = [1] * first + [0] + [-1] * (length - first - 1), ["dep"] * length
    for place, (head, relation) in zip(places, tree.dependencies() if places else (), strict=True):
        heads[place], relations[place] = 0 if head is None else places[head] - place, relation
    relations[heads.index(0)] = "ROOT"
    tags = [columns.names[tag] for tag in columns.items("universal_tags") or ()]
    # spaCy takes no universal tag but its own.
    return heads, relations, _spread([tag if tag in IDS else "X" for tag in tags], spaces, "SPACE")
