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
from fastrnn.io.documents import BATCH_CHARACTERS, Document, Piece, batched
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

_TOKEN_CHARACTERS = 5  # what a token counts for in the size of a batch

_Sentence = str | Sequence[str]


def _chunks(sentences: Iterable[_Sentence]) -> Iterator[list[_Sentence]]:
    """What one thread parses at a time. If the source raises, what it gave is yielded first."""
    chunk: list[_Sentence] = []
    size = 0
    try:
        for index, sentence in enumerate(sentences):
            if isinstance(sentence, str):
                size += len(sentence) + _TOKEN_CHARACTERS
            else:
                try:
                    sentence = checked_strings(sentence)
                except InputError as error:
                    raise InputError(f"sentence {index}: {error}") from None
                size += _TOKEN_CHARACTERS * (len(sentence) + 1)
            chunk.append(sentence)
            if size >= BATCH_CHARACTERS:
                yield chunk
                chunk, size = [], 0
    except Exception:
        yield chunk
        raise
    if chunk:
        yield chunk


def _documents(texts: Iterable[str], markup: str | None) -> Iterator[Document]:
    for index, text in enumerate(texts):
        if not isinstance(text, str):
            raise InputError(f"document {index}: expected a string, not {type(text).__name__}")
        yield Document("", text, markup, f"document {index}", 0)


def _raising_faults(items: Iterable[Piece | InputError]) -> Iterator[Piece]:
    for item in items:
        if isinstance(item, InputError):
            raise item
        yield item


def _by_document(parsed: Iterable[tuple[Piece, list[Tree]]]) -> Iterator[list[Tree]]:
    begun: list[Tree] = []
    for piece, trees in parsed:
        for first, last in pairwise(piece.bounds.tolist()):
            begun += trees[first:last]
            if piece.finished:
                yield begun
                begun = []


def _warn_of_pieces(request: Request) -> Request:
    for _, length in request.too_long():
        message = f"a sentence of {length} tokens is parsed in pieces of up to {LONGEST_SENTENCE}"
        warnings.warn(message, stacklevel=3)
    return request


def _one(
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
        return trees_of(
            self._pipeline.parse(
                _warn_of_pieces(_one(self._pipeline.language, sentence, tags, spans))
            )
        )[0]

    def nbest(
        self,
        sentence: str | Sequence[str],
        k: int,
        *,
        tags: Sequence[str] | None = None,
        spans: Iterable[tuple[int, int]] | None = None,
    ) -> list[Tree]:
        """Up to `k` distinct trees for one sentence, best first. `k` is at most 100."""
        return trees_of(
            self._pipeline.parse_nbest(
                _warn_of_pieces(_one(self._pipeline.language, sentence, tags, spans)), k
            )
        )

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
        chunks = ordered_map(self._parse_chunk, _chunks(sentences), thread_count(threads))
        return chain.from_iterable(chunks)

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
        pieces = _raising_faults(batched(_documents(texts, markup), self._pipeline.language))
        return _by_document(ordered_map(self._parse_piece, pieces, thread_count(threads)))

    def save(self, path: str | os.PathLike[str]) -> None:
        """Write the model file. The options given to `load` are not part of it."""
        write_model(self._pipeline.model, path)

    def _forest(self, request: Request) -> Forest:
        return self._pipeline.parse(_warn_of_pieces(request))

    def _parse_piece(self, piece: Piece) -> tuple[Piece, list[Tree]]:
        return piece, trees_of(piece.parsed(self._forest).forest)

    def _parse_chunk(self, chunk: list[_Sentence]) -> list[Tree]:
        strings = [sentence for sentence in chunk if isinstance(sentence, str)]
        lists = [sentence for sentence in chunk if not isinstance(sentence, str)]
        tokenize = self._pipeline.language.tokenize_strings
        of_strings = iter(trees_of(self._forest(Request(tokenize(strings)))) if strings else ())
        of_lists = iter(trees_of(self._forest(Request(from_words(lists)))) if lists else ())
        return [next(of_strings if isinstance(s, str) else of_lists) for s in chunk]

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
