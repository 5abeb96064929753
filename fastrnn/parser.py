"""`Parser`: sentences in, trees out."""

from __future__ import annotations

import os
import warnings
from collections.abc import Iterable, Iterator, Sequence
from itertools import chain, pairwise
from typing import Any

from fastrnn.base.threads import ordered_map, thread_count
from fastrnn.errors import InputError
from fastrnn.forest.brackets import escape_label
from fastrnn.forest.forest import Forest
from fastrnn.io.batching import BATCH_CHARACTERS, Batcher, document_batcher, document_batches
from fastrnn.io.documents import Batch, Document, ParsedBatch
from fastrnn.io.splitting import check_markup
from fastrnn.languages import Language
from fastrnn.migrations import PICKLE_VERSION, check_version, upgrade_model
from fastrnn.modelfile import Model, read_model, shipped_models, write_model
from fastrnn.pipeline import Options, Pipeline
from fastrnn.text.request import (
    LONGEST_SENTENCE,
    Request,
    Span,
    checked_spans,
    checked_strings,
    from_words,
)
from fastrnn.tree import Tree, trees_of

_TOKEN_CHARACTERS = 5  # A token counts as this many characters in the size of a batch.

_Sentence = str | Sequence[str]


def _checked(sentences: Iterable[_Sentence]) -> Iterator[_Sentence]:
    for index, sentence in enumerate(sentences):
        try:
            yield sentence if isinstance(sentence, str) else checked_strings(sentence)
        except InputError as error:
            raise InputError(f"sentence {index}: {error}") from None


def _characters(sentence: _Sentence) -> int:
    return len(sentence) * (1 if isinstance(sentence, str) else _TOKEN_CHARACTERS)


def _documents(texts: Iterable[str], markup: str | None) -> Iterator[Document]:
    for index, text in enumerate(texts):
        if not isinstance(text, str):
            raise InputError(f"document {index}: expected a string, not {type(text).__name__}")
        document = Document("", text, f"document {index}")
        yield document.marked_up(markup) if markup else document


def _by_document(parsed: Iterable[tuple[ParsedBatch, list[Tree]]]) -> Iterator[list[Tree]]:
    document: list[Tree] = []
    for batch, trees in parsed:
        for first, last in pairwise(batch.bounds.tolist()):
            document += trees[first:last]
            if batch.finished:
                yield document
                document = []


def _warn_if_too_long(request: Request) -> Request:
    for _, length in request.too_long():
        message = f"a sentence of {length} tokens is parsed in pieces of up to {LONGEST_SENTENCE}"
        warnings.warn(message, stacklevel=3)
    return request


def _request(
    language: Language,
    sentence: _Sentence,
    tags: Sequence[str] | None,
    spans: Iterable[Span] | None,
) -> Request:
    if isinstance(sentence, str):
        tokens = language.tokenize_strings([sentence])
    else:
        tokens = from_words([checked_strings(sentence)])
    length = len(tokens.offsets)
    if tags is not None:
        tags = [escape_label(tag) for tag in checked_strings(tags, "tag")]
        if len(tags) != length:
            raise InputError(f"there are {length} tokens but {len(tags)} tags")
    return Request(tokens, tags, None if spans is None else [checked_spans(spans, length)])


class Parser:
    """A constituency parser, from `fastrnn.load` or `fastrnn.train`.

    It is safe to share between threads, to fork and to pickle.
    """

    def __init__(self, pipeline: Pipeline) -> None:
        if not isinstance(pipeline, Pipeline):
            raise InputError("a Parser comes from fastrnn.load() or fastrnn.train()")
        self._pipeline = pipeline

    def parse(
        self,
        sentence: str | Sequence[str],
        *,
        tags: Sequence[str] | None = None,
        spans: Iterable[tuple[int, int]] | None = None,
    ) -> Tree:
        """Parse one sentence: a string to be tokenized, or a list of tokens.

        `tags`, one for each token, come back in the tree and steer the parse. Each half-open
        token range in `spans` is a phrase of the result.
        """
        request = _request(self._pipeline.language, sentence, tags, spans)
        return trees_of(self._pipeline.parse(_warn_if_too_long(request)))[0]

    def nbest(
        self,
        sentence: str | Sequence[str],
        k: int,
        *,
        tags: Sequence[str] | None = None,
        spans: Iterable[tuple[int, int]] | None = None,
    ) -> list[Tree]:
        """Up to `k` distinct trees for one sentence, best first. `k` is at most 100."""
        request = _request(self._pipeline.language, sentence, tags, spans)
        return trees_of(self._pipeline.parse_nbest(_warn_if_too_long(request), k))

    def parse_many(
        self, sentences: Iterable[str | Sequence[str]], *, threads: int | None = None
    ) -> Iterator[Tree]:
        """Parse lazily and in order, by default on every core that this process may use.

        If `sentences` raises, the trees of those that it gave come first.
        """
        if isinstance(sentences, str | bytes) or not isinstance(sentences, Iterable):
            raise InputError(
                f"parse_many takes an iterable of sentences, not {type(sentences).__name__}; "
                "use parse for one sentence, or parse_text for a document"
            )
        batches = Batcher(_characters).batched(_checked(sentences))
        return chain.from_iterable(ordered_map(self._parse_list, batches, thread_count(threads)))

    def parse_text(
        self, document: str, *, markup: str | None = None, threads: int | None = None
    ) -> list[Tree]:
        """Split a document into sentences and parse them. Offsets index the document.

        `markup` is "markdown" or "html", to parse the prose inside it.
        """
        if not isinstance(document, str):
            raise InputError(f"parse_text takes a string, not {type(document).__name__}")
        if threads is None and len(document) <= BATCH_CHARACTERS:
            threads = 1
        [trees] = self.parse_documents([document], markup=markup, threads=threads)
        return trees

    def parse_documents(
        self, texts: Iterable[str], *, markup: str | None = None, threads: int | None = None
    ) -> Iterator[list[Tree]]:
        """What `parse_text` gives for each text, lazily and in order. Short texts share a batch.

        If `texts` raises, the trees of those that it gave come first.
        """
        check_markup(markup)
        if isinstance(texts, str | bytes) or not isinstance(texts, Iterable):
            raise InputError(
                f"parse_documents takes an iterable of texts, not {type(texts).__name__}; "
                "use parse_text for one document"
            )
        lists = document_batcher().batched(_documents(texts, markup))
        batches = document_batches(lists, self._pipeline.language)
        return _by_document(ordered_map(self._parse_batch, batches, thread_count(threads)))

    def save(self, path: str | os.PathLike[str]) -> None:
        """Write the model file. The options given to `load` are not part of it."""
        write_model(self._pipeline.model, path)

    def _forest(self, request: Request) -> Forest:
        return self._pipeline.parse(_warn_if_too_long(request))

    def _parse_batch(self, batch: Batch) -> tuple[ParsedBatch, list[Tree]]:
        parsed = batch.parsed(self._forest)
        return parsed, trees_of(parsed.forest)

    def _parse_list(self, sentences: list[_Sentence]) -> list[Tree]:
        strings = [sentence for sentence in sentences if isinstance(sentence, str)]
        lists = [sentence for sentence in sentences if not isinstance(sentence, str)]
        tokenize = self._pipeline.language.tokenize_strings
        of_strings = iter(trees_of(self._forest(Request(tokenize(strings)))) if strings else ())
        of_lists = iter(trees_of(self._forest(Request(from_words(lists)))) if lists else ())
        return [next(of_strings if isinstance(s, str) else of_lists) for s in sentences]

    def __getstate__(self) -> dict[str, Any]:
        options = {name: _pickled(x) for name, x in vars(self._pipeline.options).items()}
        return {"version": PICKLE_VERSION, "model": _pickled(self._pipeline.model), **options}

    def __setstate__(self, state: dict[str, Any]) -> None:
        check_version(state.pop("version"), "parser")
        values = {name: _unpickled(x) for name, x in state.items()}
        self._pipeline = _rebuild(values.pop("model"), Options(**values))._pipeline

    def __repr__(self) -> str:
        return f"<fastrnn.Parser of {self._pipeline.model.source}>"


# Pickles name the class by its public name, which stays when the module moves.
Parser.__module__ = "fastrnn"


def _pickled(value: object) -> object:
    """A model as plain values. Every worker has the shipped models, so their names are enough."""
    if isinstance(value, Model):
        return value.source if value.source in shipped_models() else vars(value)
    return value


def _unpickled(value: Any) -> Any:
    return Model(**upgrade_model(value)) if isinstance(value, dict) else value


def _rebuild(model: Model | str, options: Options) -> Parser:
    """Parsers that the first two releases pickled name this function."""
    file = read_model(model, widen=False) if isinstance(model, str) else model
    return Parser(Pipeline(file, options))


def load(
    path: str | os.PathLike[str] = "en",
    *,
    beam: int | None = None,
    rbm: bool = False,
    nudge: bool = False,
    reranker: str | os.PathLike[str] | bool | None = None,
    confidence: bool = False,
    exact: bool = False,
    function_tags: bool = False,
    dependencies: bool = False,
    encoder: str | os.PathLike[str] | None = None,
) -> Parser:
    """Load a shipped model by name, or a model file. A shipped name wins over a file's.

    `beam` is at most 256, and by default 1 for a chart model and 5 for an SSN. `rbm` and `nudge`
    switch on Billingsley and Curran's two refinements. `reranker` is an SSN's file, or True for
    the shipped one. `confidence` fills in `Tree.confidence`. `exact` is float32 with no pruning.
    `function_tags` gives labels such as NP-SBJ, and `dependencies` fills in `Tree.dependencies()`.
    `encoder` is a folder with the model's pretrained transformer, to use in place of Hugging Face.
    """
    options = Options(
        beam, rbm, nudge, reranker, confidence, exact, function_tags, dependencies, encoder
    )
    return Parser(Pipeline(read_model(path, widen=False).without_checkpoint(), options))
