"""The attributes of spaCy's spans and tokens, computed on demand from a stored string."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from functools import lru_cache
from itertools import product

from spacy.attrs import ORTH
from spacy.tokens import Doc, Span, Token

from fastrnn.errors import InputError
from fastrnn.forest.brackets import escape_words
from fastrnn.forest.labels import functions
from fastrnn.integrations._common import NonConstituentException
from fastrnn.tree import Tree, phrases_of


def _key(first: Token) -> tuple[str, str, int, None]:
    """A key of the form of a token extension's, so `Doc.from_docs` and `Span.as_doc` keep it."""
    return "._.", "fastrnn", first.idx, None


def store(
    doc: Doc,
    start: int,
    tree: Tree,
    length: int,
    spaces: Sequence[int],
    confidences: Sequence[float] | None = None,
) -> None:
    """Keep the tree of the `length` tokens from `start`. It lacks the tokens at `spaces`.

    `confidences` has one for each phrase, in preorder.
    """
    more = (tuple(confidences),) if confidences else ()
    doc.user_data[_key(doc[start])] = (str(tree), length, tuple(spaces), *more)


@dataclass
class _Constituent:
    """A range of a sentence's tokens, with the unary chain over it. White space has no tree."""

    start: int
    end: int
    tree: Tree | None
    parent: _Constituent | None
    labels: tuple[str, ...] = ()
    children: list[_Constituent] = field(default_factory=list)
    confidence: float | None = None


class _Parse:
    """A stored sentence. `constituents` has each by its range of tokens.

    The root takes in white space at either end. `places` has the token for each word of the tree.
    """

    def __init__(
        self, brackets: str, length: int, spaces: Sequence[int], confidences: Sequence[float] = ()
    ) -> None:
        self.places = places = sorted(set(range(length)).difference(spaces))
        tree = Tree.from_string(brackets)
        self._length, self._words = length, list(escape_words(tree.leaves()))
        self._checked = b""
        # Of a unary chain, the top phrase comes last and stays.
        rated = reversed(list(zip(phrases_of(tree), confidences, strict=False)))
        sure = {(start, end): value for (_, start, end), value in rated}
        root = _Constituent(0, length, tree.children[0] if len(tree.children) == 1 else tree, None)
        self.constituents = found = {(places[0], places[-1] + 1): root} if places else {}
        around = dict.fromkeys(spaces, root)
        pending = [root]
        while pending:
            this = pending.pop()
            assert this.tree is not None
            found[this.start, this.end] = this
            this.confidence = sure.get((this.tree.start, this.tree.end))
            below: Sequence[Tree] = (this.tree,)
            while len(below) == 1 and below[0].word is None:
                this.labels += (below[0].label,)
                below = below[0].children
            if this.end - this.start > 1:
                around.update((space, this) for space in spaces if this.start <= space < this.end)
                this.children = [
                    _Constituent(places[child.start], places[child.end - 1] + 1, child, this)
                    for child in below
                ]
                pending += this.children
        for space, parent in around.items():
            found.setdefault((space, space + 1), _Constituent(space, space + 1, None, parent))

    def fits(self, sentence: Span) -> bool:
        """Whether a sentence has the tokens that were parsed."""
        spellings = sentence.to_array([ORTH]).tobytes()
        if spellings != self._checked:
            words = [token.text for token in sentence if not token.text.isspace()]
            if len(sentence) != self._length or list(escape_words(words)) != self._words:
                return False
            if any(sentence[place].text.isspace() for place in self.places):
                return False
            self._checked = spellings
        return True


_read = lru_cache(maxsize=256)(_Parse)


def _parse_of(sentence: Span) -> _Parse:
    if stored := sentence.doc.user_data.get(_key(sentence[0])):
        # Saving may have turned the tuples into lists.
        parse = _read(*stored[:2], *map(tuple, stored[2:]))
        if parse.fits(sentence):
            return parse
    raise InputError(
        f"the sentence at token {sentence.start} has no parse: put the fastrnn component "
        "after any that change tokens or sentences, and give DocBin store_user_data=True"
    )


def _find(span: Span) -> tuple[_Constituent, Span]:
    """The constituent that a span is, and its sentence."""
    if not len(span):
        raise NonConstituentException("an empty span is not a constituent")
    sentence = span[0].sent
    place = span.start - sentence.start, span.end - sentence.start
    found = _parse_of(sentence).constituents.get(place)
    if found is None:
        raise NonConstituentException(f"doc[{span.start}:{span.end}] is not a constituent")
    return found, sentence


def _as_span(item: Span | Token) -> Span:
    return item.doc[item.i : item.i + 1] if isinstance(item, Token) else item


def labels(item: Span | Token) -> tuple[str, ...]:
    """The phrase labels over exactly these tokens, from the top down."""
    return _find(_as_span(item))[0].labels


def parse_string(item: Span | Token) -> str:
    """The constituent in brackets, on one line."""
    return str(_find(_as_span(item))[0].tree or "")


def parent(item: Span | Token) -> Span | None:
    """The constituent just above, or None for a sentence."""
    this, sentence = _find(_as_span(item))
    if this.parent is not None:
        return sentence[this.parent.start : this.parent.end]
    # spaCy often makes a sentence of a final line end, and white space always has a parent.
    return sentence if isinstance(item, Token) and item.is_space else None


def children(span: Span) -> Iterator[Span]:
    """The constituents just below, from left to right."""
    this, sentence = _find(span)
    return (sentence[child.start : child.end] for child in this.children)


def constituents(span: Span) -> Iterator[Span]:
    """This constituent and all below it, in preorder."""
    this, sentence = _find(span)
    ordered, pending = [], [this]
    while pending:
        ordered.append(pending.pop())
        pending += reversed(ordered[-1].children)
    return (sentence[each.start : each.end] for each in ordered)


def function_tags(item: Span | Token) -> tuple[str, ...]:
    """The function tags of those labels: `("SBJ",)`, of `NP-SBJ`."""
    return tuple(dict.fromkeys(tag for label in labels(item) for tag in functions(label)))


def head_word(item: Span | Token) -> Token | None:
    """The token that heads the constituent, or None for white space."""
    this, sentence = _find(_as_span(item))
    places = _parse_of(sentence).places
    word = this.tree.head_word if this.tree is not None and places else None
    return None if word is None else sentence[places[word.start]]


def parse_confidence(item: Span | Token) -> float | None:
    """How likely the top phrase is to be right; for a sentence, its whole tree."""
    return _find(_as_span(item))[0].confidence


def install() -> None:
    """Register the attributes with spaCy."""
    for getter in (labels, parse_string, parent, children, constituents):
        Span.set_extension(getter.__name__, getter=getter, force=True)
    for getter in (labels, parse_string, parent):
        Token.set_extension(getter.__name__, getter=getter, force=True)
    # These names are not benepar's, so a program that has its own use for one keeps it.
    for added, kind in product((function_tags, head_word, parse_confidence), (Span, Token)):
        if not kind.has_extension(added.__name__):
            kind.set_extension(added.__name__, getter=added)
