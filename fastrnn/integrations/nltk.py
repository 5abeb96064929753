"""fastrnn as one of NLTK's parsers, with the methods of its `CoreNLPParser`."""

from __future__ import annotations

import os
from collections.abc import Iterable, Iterator, Mapping, Sequence
from typing import Any

import fastrnn
from fastrnn.base.extras import require
from fastrnn.errors import InputError

__all__ = ["Parser"]

_ParserI = require("nltk.parse.api", "nltk").ParserI
_TaggerI = require("nltk.tag.api", "nltk").TaggerI
_TokenizerI = require("nltk.tokenize.api", "nltk").TokenizerI

_Sentence = str | Sequence[str]
_Properties = Mapping[str, object] | None
_Tagged = list[tuple[str, str]]


def _is_on(properties: _Properties, name: str) -> bool:
    return str((properties or {}).get(name)).lower() == "true"


class Parser(_ParserI, _TokenizerI, _TaggerI):  # type: ignore[misc, valid-type]
    """A parser, tokenizer and tagger. `model` is a shipped name, a file or a `fastrnn.Parser`.

    The other arguments are `CoreNLPParser`'s, and are ignored; a URL as `model` stands for "en".
    So are the methods' `verbose`, `timeout` and any further arguments, as in `CoreNLPParser`.
    Of CoreNLP's `properties`, `tokenize.whitespace`, `ssplit.eolonly` and `ssplit.isOneSentence`
    take effect.
    """

    def __init__(
        self,
        model: str | os.PathLike[str] | fastrnn.Parser = "en",
        encoding: str | None = None,
        tagtype: str | None = None,
        strict_json: bool = True,
        *,
        url: str | None = None,
    ) -> None:
        if tagtype not in (None, "pos"):
            raise InputError(f"fastrnn tags parts of speech: tagtype is 'pos', not {tagtype!r}")
        if isinstance(model, str) and model.startswith(("http://", "https://")):
            model = "en"
        self._parser = model if isinstance(model, fastrnn.Parser) else fastrnn.load(model)

    def _trees(self, sents: Iterable[_Sentence], properties: _Properties) -> Iterator[fastrnn.Tree]:
        if _is_on(properties, "tokenize.whitespace"):
            sents = (sent.split() if isinstance(sent, str) else sent for sent in sents)
        return self._parser.parse_many(sents)

    def _tree(self, sent: _Sentence, properties: _Properties) -> fastrnn.Tree:
        if isinstance(sent, str) and _is_on(properties, "tokenize.whitespace"):
            sent = sent.split()
        return self._parser.parse(sent)

    def _text_trees(self, text: str, properties: _Properties) -> Iterable[fastrnn.Tree]:
        if _is_on(properties, "ssplit.isOneSentence"):
            return [self._tree(text, properties)]
        if _is_on(properties, "ssplit.eolonly"):
            return self._trees((line for line in text.split("\n") if line.strip()), properties)
        trees = self._parser.parse_text(text)
        if _is_on(properties, "tokenize.whitespace"):
            return self._trees((text[t.start_char : t.end_char] for t in trees), properties)
        return trees

    def parse(
        self,
        sent: _Sentence,
        verbose: bool = False,
        properties: _Properties = None,
        *_: Any,
        **__: Any,
    ) -> Iterator[Any]:
        """An iterator over the one best `nltk.Tree` for a list of tokens, or for a string."""
        return iter([self._tree(sent, properties).to_nltk()])

    def parse_sents(
        self,
        sents: Iterable[_Sentence] | None = None,
        verbose: bool = False,
        properties: _Properties = None,
        *_: Any,
        sentences: Iterable[_Sentence] = (),
        **__: Any,
    ) -> Iterator[Iterator[Any]]:
        """Yield the result of `parse` for each sentence. They are parsed in batches.

        `sents` is NLTK's name for the first argument, and `sentences` is `CoreNLPParser`'s.
        """
        trees = self._trees(sentences if sents is None else sents, properties)
        return (iter([tree.to_nltk()]) for tree in trees)

    def raw_parse(
        self, sentence: str, properties: _Properties = None, *_: Any, **__: Any
    ) -> Iterator[Any]:
        """The same as `parse`, but `properties` is the second argument."""
        return self.parse(sentence, properties=properties)

    raw_parse_sents = parse_sents

    def parse_text(
        self, text: str, properties: _Properties = None, timeout: float | None = None
    ) -> Iterator[Any]:
        """An `nltk.Tree` for each sentence of a document."""
        return (tree.to_nltk() for tree in self._text_trees(text, properties))

    def tokenize(self, text: str, properties: _Properties = None) -> Iterator[str]:
        """The tokens of a document, as they were written."""
        return (word for tree in self._text_trees(text, properties) for word in tree.leaves())

    def tag(self, sentence: _Sentence, properties: _Properties = None) -> _Tagged:
        """Each token with its part of speech."""
        return self._tree(sentence, properties).pos()

    def tag_sents(
        self, sentences: Iterable[_Sentence], properties: _Properties = None
    ) -> list[_Tagged]:
        """The result of `tag` for each sentence."""
        return [tree.pos() for tree in self._trees(sentences, properties)]

    def raw_tag_sents(
        self, sentences: Iterable[str], properties: _Properties = None
    ) -> Iterator[list[_Tagged]]:
        """For each string, yield a list that holds the result of `tag`."""
        return ([tree.pos()] for tree in self._trees(sentences, properties))
