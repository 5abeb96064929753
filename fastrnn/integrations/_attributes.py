"""benepar's attributes of spaCy's spans and tokens, worked out on demand from a stored string."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from functools import lru_cache

from spacy.tokens import Doc, Span, Token

from fastrnn.errors import InputError
from fastrnn.integrations._common import NonConstituentException
from fastrnn.tree import Tree


def _key(first: Token) -> tuple[str, str, int, None]:
    """The form of a token's own data, which `Doc.from_docs` and `Span.as_doc` move with it."""
    return "._.", "fastrnn", first.idx, None


def store(doc: Doc, start: int, tree: Tree, length: int, spaces: Sequence[int]) -> None:
    """Keep the tree of the `length` tokens from `start`. It lacks the tokens at `spaces`."""
    doc.user_data[_key(doc[start])] = (str(tree), length, tuple(spaces))


@dataclass
class _Constituent:
    """A range of a sentence's tokens, with the unary chain over it. White space has no tree."""

    start: int
    end: int
    tree: Tree | None
    parent: _Constituent | None
    labels: tuple[str, ...] = ()
    children: list[_Constituent] = field(default_factory=list)


@lru_cache(maxsize=256)
def _constituents(
    brackets: str, length: int, spaces: tuple[int, ...]
) -> dict[tuple[int, int], _Constituent]:
    """Each constituent of a sentence by its range. The root takes in white space at either end."""
    places = sorted(set(range(length)).difference(spaces))
    tree = Tree.from_string(brackets)
    root = _Constituent(0, length, tree.children[0] if len(tree.children) == 1 else tree, None)
    found = {(places[0], places[-1] + 1): root} if places else {}
    around = dict.fromkeys(spaces, root)
    pending = [root]
    while pending:
        this = pending.pop()
        found[this.start, this.end] = this
        below: Sequence[Tree] = (this.tree,) if this.tree else ()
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
    return found


def _find(span: Span) -> tuple[_Constituent, Span]:
    """The constituent that a span is, and its sentence."""
    if not len(span):
        raise NonConstituentException("an empty span is not a constituent")
    sentence = span[0].sent
    brackets, length, spaces = span.doc.user_data.get(_key(sentence[0]), ("", 0, ()))
    if length != len(sentence):
        raise InputError(
            f"the sentence at token {sentence.start} has no parse: put the fastrnn component "
            "after any that change tokens or sentences, and give DocBin store_user_data=True"
        )
    place = span.start - sentence.start, span.end - sentence.start
    found = _constituents(brackets, length, tuple(spaces)).get(place)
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


def install() -> None:
    """Register the attributes with spaCy."""
    for getter in (labels, parse_string, parent, children, constituents):
        Span.set_extension(getter.__name__, getter=getter, force=True)
    for getter in (labels, parse_string, parent):
        Token.set_extension(getter.__name__, getter=getter, force=True)
