"""The documented interface of benepar, the Berkeley Neural Parser, on fastrnn's models."""

from __future__ import annotations

import os
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from itertools import tee
from typing import Any

from fastrnn.base.extras import require
from fastrnn.errors import InputError
from fastrnn.forest.brackets import escape_words
from fastrnn.integrations._common import NonConstituentException, model_for
from fastrnn.parser import load
from fastrnn.text.request import checked_strings
from fastrnn.tree import Tree, make_tree, phrases_of

__all__ = ["InputSentence", "NonConstituentException", "Parser", "download"]


@dataclass
class InputSentence:
    """A tokenized sentence. It needs `words` or `escaped_words`.

    `words` are parsed. `escaped_words` and `tags` are copied to the tree, and do not steer the
    parse. `space_after` is not used.
    """

    words: Sequence[str] | None = None
    space_after: Sequence[bool] | None = None
    tags: Sequence[str] | None = None
    escaped_words: Sequence[str] | None = None

    @property
    def tree(self) -> None:
        """The gold tree, which a sentence to be parsed does not have."""

    def leaves(self) -> list[str]:
        """The words as they will stand in the tree."""
        if self.escaped_words is None:
            return escape_words(_to_parse(self))
        return list(self.escaped_words)

    def pos(self) -> list[tuple[str, str]]:
        """Each leaf with its given tag, or with "UNK" if there are none."""
        leaves = self.leaves()
        return list(zip(leaves, self.tags or ["UNK"] * len(leaves), strict=True))


_Sentence = InputSentence | Sequence[str] | str


def download(info_or_id: str | Iterable[str] | None = None, *_: object, **__: object) -> bool:
    """Fetch nothing, since the English models are in the package. Other languages are refused."""
    for name in [info_or_id] if isinstance(info_or_id, str) else info_or_id or ():
        model_for(name)
    return True


def _to_parse(sentence: _Sentence) -> Sequence[str] | str:
    if not isinstance(sentence, InputSentence):
        return sentence
    # Models read -LRB- as a bracket and `` as a quote, so escaped words can be parsed as they are.
    words = sentence.escaped_words if sentence.words is None else sentence.words
    if words is None:
        raise InputError("an InputSentence needs words or escaped_words")
    words = checked_strings(words)
    for name, values in vars(sentence).items():
        if values is not None and len(values) != len(words):
            raise InputError(f"there are {len(words)} words but {len(values)} {name}")
    return words


def _to_nltk(tree: Tree, sentence: _Sentence) -> Any:
    words, tags = escape_words(tree.leaves()), [tag for _, tag in tree.pos()]
    if isinstance(sentence, InputSentence):
        if sentence.escaped_words is not None:
            words = checked_strings(sentence.escaped_words)
        if sentence.tags is not None:
            tags = checked_strings(sentence.tags, "tag")
    return make_tree(words, tags, phrases_of(tree)).to_nltk()


class Parser:
    """Gives each sentence an `nltk.Tree` under TOP.

    `name` is a shipped name, a file, or the name of one of benepar's English models. A large one
    stands for "en-large", and any other for "en". `batch_size` and `language_code` have no effect.
    """

    def __init__(
        self,
        name: str | os.PathLike[str] = "en",
        batch_size: int = 64,
        language_code: str | None = None,
    ) -> None:
        require("nltk", "nltk")
        self.batch_size = batch_size
        self._parser = load(model_for(name))

    def parse(self, sentence: InputSentence | Sequence[str] | str) -> Any:
        """Parse one sentence. A string is tokenized."""
        return _to_nltk(self._parser.parse(_to_parse(sentence)), sentence)

    def parse_sents(self, sents: Iterable[InputSentence | Sequence[str] | str]) -> Iterator[Any]:
        """Parse lazily and in order. A string is first split into sentences."""
        if isinstance(sents, str):
            return (_to_nltk(tree, sents) for tree in self._parser.parse_text(sents))
        sentences, ahead = tee(sents)
        return map(_to_nltk, self._parser.parse_many(map(_to_parse, ahead)), sentences)
