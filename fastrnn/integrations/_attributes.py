"""The attributes of spaCy's spans and tokens, computed on demand from a stored string."""

from __future__ import annotations

import weakref
from collections import deque
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, field
from itertools import pairwise, product
from typing import Any

from spacy.tokens import Doc, Span, Token

from fastrnn.errors import InputError
from fastrnn.forest.brackets import escape_words
from fastrnn.forest.labels import functions
from fastrnn.integrations._common import NonConstituentException
from fastrnn.tree import Tree, make_tree, phrases_of


def storage_key(start_char: int) -> tuple[str, str, int, None]:
    """The key in `doc.user_data` of the sentence that starts at a character.

    It has the form of a token extension's key, so `Doc.from_docs` and `Span.as_doc` move it along.
    The value holds the arguments of `_Parse` after the first, and may leave out the last two.
    """
    return "._.", "fastrnn", start_char, None


@dataclass
class _Constituent:
    """A range of a Doc's tokens, with the unary chain over it. White space has no tree."""

    start: int
    end: int
    tree: Tree | None
    parent: _Constituent | None
    labels: tuple[str, ...] = ()
    children: list[_Constituent] = field(default_factory=list)
    confidence: float | None = None


def _boundary(doc: Doc, index: int) -> tuple[int, bool] | None:
    """The offset of a token and whether it starts a sentence, or None at the end of the Doc."""
    if index == len(doc):
        return None
    token = doc[index]
    return token.idx, bool(token.is_sent_start)


def _no_parse(start: int) -> InputError:
    return InputError(
        f"the sentence at token {start} has no parse: put the fastrnn component "
        "after any that change tokens or sentences, and give DocBin store_user_data=True"
    )


class _Parse:
    """A sentence with its tree. Building one takes time in proportion to its length.

    The tree lacks the white-space tokens, whose positions in the sentence are `spaces`.
    `confidences` has one for each phrase, in preorder.
    """

    def __init__(
        self,
        sentence: Span,
        brackets: str,
        length: int,
        spaces: Sequence[int],
        confidences: Sequence[float] = (),
        language: str = "english",
    ) -> None:
        doc, self.start, self.end = sentence.doc, sentence.start, sentence.end
        tree, texts = Tree.from_string(brackets), [token.text for token in sentence]
        # The index in the Doc of each word of the tree.
        self.places = [at for at, text in enumerate(texts, self.start) if not text.isspace()]
        if (
            len(texts) != length
            or [at for at, text in enumerate(texts) if text.isspace()] != list(spaces)
            or escape_words(x for x in texts if not x.isspace()) != escape_words(tree.leaves())
        ):
            raise _no_parse(self.start)
        if language != "english":  # It decides the head rules.
            tags = [tag for _, tag in tree.pos()]
            tree = make_tree(tree.leaves(), tags, phrases_of(tree), language=language)
        self.constituents = self._constituents(tree, confidences)
        self._doc: Callable[[], Any] = weakref.ref(doc)
        self._doc_length = len(doc)
        self._key = storage_key(sentence.start_char)
        self._stored = doc.user_data[self._key]
        self._boundaries = {at: _boundary(doc, at) for at in range(self.start, self.end + 1)}

    def _constituents(
        self, tree: Tree, confidences: Sequence[float]
    ) -> dict[tuple[int, int], _Constituent]:
        """Each constituent by its range of tokens. The root takes in white space at either end."""
        # Of a unary chain, the top phrase comes last and so is kept.
        rated = reversed(list(zip(phrases_of(tree), confidences, strict=False)))
        confidence_of = {(start, end): value for (_, start, end), value in rated}
        places, top = self.places, tree.children[0] if len(tree.children) == 1 else tree
        root = _Constituent(self.start, self.end, top, None)
        found = {(places[0], places[-1] + 1): root} if places else {}
        pending = [root]
        while pending:
            this = pending.pop()
            found[this.start, this.end] = this
            if this.tree is None:
                continue
            this.confidence = confidence_of.get((this.tree.start, this.tree.end))
            below: Sequence[Tree] = (this.tree,)
            while len(below) == 1 and below[0].word is None:
                this.labels += (below[0].label,)
                below = below[0].children
            if this.end - this.start > 1:
                ranges = [(places[child.start], places[child.end - 1] + 1) for child in below]
                this.children = [
                    _Constituent(*own, child, this)
                    for own, child in zip(ranges, below, strict=True)
                ]
                pending += this.children
                # The tokens that no child covers are white space.
                for (_, start), (end, _) in pairwise([(0, this.start), *ranges, (this.end, 0)]):
                    pending += (_Constituent(at, at + 1, None, this) for at in range(start, end))
        return found

    def is_current(self, doc: Doc, start: int, end: int) -> bool:
        """Whether `doc[start:end]` starts in this sentence, and neither's ends have changed."""
        ends = self.start, start, min(end, self.end), self.end
        return (
            self.start <= start < self.end
            and len(doc) == self._doc_length
            and doc.user_data.get(self._key) is self._stored
            and self._doc() is doc
            and all(_boundary(doc, at) == self._boundaries[at] for at in ends)
        )

    def span(self, doc: Doc, constituent: _Constituent) -> Span:
        if not self.is_current(doc, constituent.start, constituent.end):
            raise _no_parse(self.start)
        return doc[constituent.start : constituent.end]


# The sentences that were read last, newest first. With them, an attribute takes constant time.
_recent: deque[_Parse] = deque(maxlen=32)


def _parse_around(span: Span) -> _Parse:
    for parse in _recent.copy():
        if parse.is_current(span.doc, span.start, span.end):
            return parse
    sentence = span[0].sent
    stored: Sequence[Any] | None = span.doc.user_data.get(storage_key(sentence.start_char))
    if not stored:
        raise _no_parse(sentence.start)
    parse = _Parse(sentence, *stored)
    _recent.appendleft(parse)
    return parse


def _find(item: Span | Token) -> tuple[_Constituent, _Parse]:
    """The constituent that a span or token is, and its sentence."""
    span = item.doc[item.i : item.i + 1] if isinstance(item, Token) else item
    if not len(span):
        raise NonConstituentException("an empty span is not a constituent")
    parse = _parse_around(span)
    found = parse.constituents.get((span.start, span.end))
    if found is None:
        raise NonConstituentException(f"doc[{span.start}:{span.end}] is not a constituent")
    return found, parse


def labels(item: Span | Token) -> tuple[str, ...]:
    """The phrase labels over exactly these tokens, from the top down."""
    return _find(item)[0].labels


def parse_string(item: Span | Token) -> str:
    """The constituent in brackets, on one line."""
    return str(_find(item)[0].tree or "")


def parent(item: Span | Token) -> Span | None:
    """The constituent just above, or None for a sentence."""
    this, parse = _find(item)
    if this.parent is not None:
        return parse.span(item.doc, this.parent)
    # spaCy often makes a sentence of a final line end, and white space always has a parent.
    return parse.span(item.doc, this) if isinstance(item, Token) and item.is_space else None


def children(span: Span) -> Iterator[Span]:
    """The constituents just below, from left to right."""
    this, parse = _find(span)
    return (parse.span(span.doc, child) for child in this.children)


def constituents(span: Span) -> Iterator[Span]:
    """This constituent and all below it, in preorder."""
    this, parse = _find(span)
    ordered, pending = [], [this]
    while pending:
        ordered.append(pending.pop())
        pending += reversed(ordered[-1].children)
    return (parse.span(span.doc, each) for each in ordered)


def function_tags(item: Span | Token) -> tuple[str, ...]:
    """The function tags of those labels: `("SBJ",)`, of `NP-SBJ`."""
    return tuple(dict.fromkeys(tag for label in labels(item) for tag in functions(label)))


def head_word(item: Span | Token) -> Token | None:
    """The token that heads the constituent, or None for white space."""
    this, parse = _find(item)
    word = this.tree.head_word if this.tree is not None and parse.places else None
    return None if word is None else item.doc[parse.places[word.start]]


def parse_confidence(item: Span | Token) -> float | None:
    """The probability that the top phrase is right, or for a sentence its whole tree."""
    return _find(item)[0].confidence


# Each getter, with a class that it extends.
_BENEPAR_GETTERS: list[tuple[Any, Any]] = [
    *product((labels, parse_string, parent), (Span, Token)),
    *product((children, constituents), (Span,)),
]
_OTHER_GETTERS = list(product((function_tags, head_word, parse_confidence), (Span, Token)))
NAMES = [
    f"{kind.__name__.lower()}._.{getter.__name__}"
    for getter, kind in (*_BENEPAR_GETTERS, *_OTHER_GETTERS)
]


def install() -> None:
    """Register the attributes with spaCy."""
    for getter, kind in _BENEPAR_GETTERS:
        kind.set_extension(getter.__name__, getter=getter, force=True)
    # A program that has its own use for one of these names keeps it.
    for getter, kind in _OTHER_GETTERS:
        if not kind.has_extension(getter.__name__):
            kind.set_extension(getter.__name__, getter=getter)
