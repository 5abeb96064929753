"""The spaCy component itself. Importing it registers the attributes."""

from __future__ import annotations

import os
from collections.abc import Callable, Iterable, Iterator, Mapping
from functools import cached_property, partial
from itertools import groupby
from operator import attrgetter
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

import srsly  # type: ignore[import-untyped]  # It comes with spaCy.
from spacy.tokens import Doc
from spacy.util import load_config, minibatch, raise_error

from fastrnn.base.settings import SettingError
from fastrnn.base.threads import thread_count
from fastrnn.errors import InputError
from fastrnn.forest.forest import Forest
from fastrnn.integrations import _attributes
from fastrnn.integrations._common import model_for
from fastrnn.integrations._docs import parse_docs
from fastrnn.integrations._noun_chunks import LANGUAGES_WITHOUT_UD, noun_chunks
from fastrnn.migrations.spacy import pickled_component, serialized_component
from fastrnn.modelfile import Model, shipped_models, write_model
from fastrnn.parser import Parser, load
from fastrnn.text.request import Request, from_words

# The file in a saved component for each setting that names a model.
_FILES = {"model": "model.safetensors", "reranker": "reranker.safetensors"}
# The column of a Forest that each of these token attributes comes from.
_COLUMNS = {
    "token.head": "heads",
    "token.dep": "relations",
    "token.pos": "universal_tags",
    "token.lemma": "lemma_rules",
    "token.morph": "features",
}

ErrorHandler = Callable[[str, "Component", list[Doc], Exception], object]

_attributes.install()


class Component:
    """Parses each of a Doc's sentences, and sets its tags unless `disable_tagger`.

    `options` are those of `fastrnn.load`. `assigns` lists the attributes that it sets.
    """

    def __init__(
        self,
        name: str,
        model: str,
        threads: int | None,
        disable_tagger: bool,
        options: Mapping[str, Any],
    ) -> None:
        self.name = name
        self._error_handler: ErrorHandler | None = None
        self._model, self._options = model_for(model), dict(options)
        self._threads = None if threads is None else thread_count(threads)
        self._disable_tagger = disable_tagger
        self.assigns = [*_attributes.NAMES, *["token.tag"] * (not disable_tagger)]
        # The model is loaded now, so that the processes of `nlp.pipe` inherit it.
        try:
            self._parser = self._load(self._model, self._options)
        except SettingError:
            raise
        except InputError:
            # A saved pipeline names a file that is not there, and then passes its own copy to
            # `from_disk`. So a model that cannot be read is an error only once it is needed.
            pass

    @cached_property
    def _parser(self) -> Parser:
        return self._load(self._model, self._options)

    def _load(self, model: str | os.PathLike[str], options: Mapping[str, Any]) -> Parser:
        """Load a parser, and bring `assigns` up to date. spaCy's metadata shares that list."""
        parser = load(model, **options)
        self.assigns[:] = [name for name in self.assigns if name not in _COLUMNS]
        if options.get("dependencies"):
            forest = _parse(parser, [["a"]])
            self.assigns += [name for name, x in _COLUMNS.items() if getattr(forest, x) is not None]
        return parser

    def __setstate__(self, state: dict[str, Any]) -> None:
        vars(self).update(pickled_component(state))

    def __call__(self, doc: Doc) -> Doc:
        self._annotate(self._parser, [doc])
        return doc

    def pipe(self, docs: Iterable[Doc], *, batch_size: int = 1000) -> Iterator[Doc]:
        """Parse the sentences of `batch_size` Docs together.

        A Doc that causes an error goes to the error handler, and is left out if that returns.
        """
        parser = self._parser
        for batch in minibatch(docs, batch_size):
            try:
                self._annotate(parser, batch)
            except Exception:
                yield from self._one_by_one(batch)
            else:
                yield from batch

    def _one_by_one(self, docs: list[Doc]) -> Iterator[Doc]:
        for doc in docs:
            try:
                self(doc)
            except Exception as error:
                self.get_error_handler()(self.name, self, [doc], error)
            else:
                yield doc

    def _annotate(self, parser: Parser, docs: list[Doc]) -> None:
        for vocab, group in groupby(docs, attrgetter("vocab")):
            own = list(group)
            parse_docs(own, partial(_parse, parser), self._threads, self._disable_tagger)
            for doc in own if self.replaces_noun_chunks(vocab.lang) else ():
                doc.noun_chunks_iterator = noun_chunks

    def replaces_noun_chunks(self, language: str) -> bool:
        """Whether spaCy's own noun chunks in a language cannot use the relations that are set."""
        return bool(self._options.get("dependencies")) and language in LANGUAGES_WITHOUT_UD

    def set_error_handler(self, error_handler: ErrorHandler) -> None:
        """Call this function in place of raising an error, as spaCy's own components do."""
        self._error_handler = error_handler

    def get_error_handler(self) -> ErrorHandler:
        """The function that is called when a Doc causes an error."""
        return self._error_handler or raise_error

    def to_disk(self, path: str | os.PathLike[str], *, exclude: Iterable[str] = ()) -> None:
        """Save a copy of the model, and of any reranker that is not shipped."""
        folder = Path(path)
        folder.mkdir(parents=True, exist_ok=True)
        self._save_models(folder)
        _remove_paths(folder.parent / "config.cfg", folder.name)

    def from_disk(self, path: str | os.PathLike[str], *, exclude: Iterable[str] = ()) -> Component:
        """Use the models that were saved with the pipeline, unless they are already loaded."""
        if "_parser" not in vars(self) or _read_models(Path(path)) != self._model_files():
            reranker = Path(path, _FILES["reranker"])
            options = self._options | ({"reranker": reranker} if reranker.exists() else {})
            self._parser = self._load(Path(path, _FILES["model"]), options)
        return self

    def to_bytes(self, *, exclude: Iterable[str] = ()) -> bytes:
        """The files that `to_disk` writes, in one string of bytes."""
        return bytes(srsly.msgpack_dumps(self._model_files()))

    def from_bytes(self, content: bytes, *, exclude: Iterable[str] = ()) -> Component:
        """Use the models that `to_bytes` gave."""
        files = serialized_component(content) or srsly.msgpack_loads(content)
        with TemporaryDirectory() as folder:
            for name in files.keys() & _FILES.values():
                Path(folder, name).write_bytes(files[name])
            return self.from_disk(folder)

    def _save_models(self, folder: Path) -> None:
        self._parser.save(folder / _FILES["model"])
        if isinstance(reranker := self._parser._pipeline.options.reranker, Model):
            write_model(reranker, folder / _FILES["reranker"])
        else:
            (folder / _FILES["reranker"]).unlink(missing_ok=True)

    def _model_files(self) -> dict[str, bytes]:
        with TemporaryDirectory() as folder:
            self._save_models(Path(folder))
            return _read_models(Path(folder))


# New pickles name the class by its public module. Those of the second release name this one.
Component.__module__ = "fastrnn.integrations.spacy"


def _parse(parser: Parser, sentences: list[list[str]]) -> Forest:
    return parser._forest(Request(from_words(sentences)))


def _read_models(folder: Path) -> dict[str, bytes]:
    paths = (folder / name for name in _FILES.values())
    return {path.name: path.read_bytes() for path in paths if path.exists()}


def _remove_paths(config_path: Path, component: str) -> None:
    """Take this machine's paths out of a saved pipeline's configuration.

    spaCy writes that file before its components, and gives them no say in it.
    """
    if not config_path.is_file():
        return
    config = load_config(config_path, interpolate=False)
    settings = config.get("components", {}).get(component, {})
    if settings.get("factory") != "fastrnn":
        return
    for key, file in _FILES.items():
        if isinstance(settings.get(key), str) and model_for(settings[key]) not in shipped_models():
            settings[key] = f"{component}/{file}"
    settings["encoder"] = None
    config.to_disk(config_path, interpolate=False)
