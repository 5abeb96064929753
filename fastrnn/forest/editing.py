"""Making trees out of the nodes of others, with a text that is spaced as a writer would space it.

A result has its own text, which its offsets index. It has no scores and no dependencies.
"""

from collections.abc import Iterable, Sequence
from itertools import accumulate, pairwise

from fastrnn.errors import InputError
from fastrnn.forest._columns import Columns
from fastrnn.forest.brackets import escape_label
from fastrnn.forest.building import Phrase, make_columns
from fastrnn.forest.labels import WRAPPERS
from fastrnn.forest.punctuation import Token, spacing, tokens_of
from fastrnn.forest.removal import kept_tokens

# A sentence and one of its nodes: phrase i is node i, and word i is node ~i.
Part = tuple[Columns, int]


def make_word(tag: str, word: str) -> Columns:
    """A tree of one tagged word."""
    if not word.strip():
        raise InputError(f"the word under {tag!r} is empty")
    return make_columns([word], [_checked_label(tag)], [])


def make_phrase(label: str, children: Sequence[Part]) -> Columns:
    """A phrase over some nodes. Only a root such as TOP may have none."""
    label = _checked_label(label)
    if not children and label not in WRAPPERS:
        raise InputError(f"the phrase {label!r} needs at least one child")
    tokens: list[Token] = []
    phrases: list[Phrase] = []
    for child in children:
        phrases += _phrases_from(child, len(tokens))
        tokens += tokens_of(*child)
    # A word that was made alone has the default language, which says nothing.
    languages = (sentence.language for sentence, _ in children if sentence.language != "english")
    return _assemble(tokens, [(label, 0, len(tokens)), *phrases], next(languages, "english"))


def remove_nodes(whole: Part, nodes: Iterable[int]) -> Columns:
    """A tree without some nodes, their punctuation, and the phrases left empty.

    The nodes are numbered as in `whole` taken alone.
    """
    tree, tokens = Columns.subtree(*whole), tokens_of(*whole)
    keep = kept_tokens(tree, tokens, [(tree.start(node), tree.end(node)) for node in nodes])
    if keep and not any(keep):
        raise InputError("nothing would be left of the tree")
    moved = [0, *accumulate(keep)]
    phrases = [(label, moved[start], moved[end]) for label, start, end in tree.spans()]
    tokens = [token for token, kept in zip(tokens, keep, strict=True) if kept]
    filled = phrases[:1] + [phrase for phrase in phrases[1:] if phrase[1] < phrase[2]]
    return _assemble(tokens, filled, tree.language)


def replace_node(whole: Part, node: int, new: Part) -> Columns:
    """A tree with `new` in the place of one of its nodes, numbered as for `remove_nodes`."""
    tree, tokens, added = Columns.subtree(*whole), tokens_of(*whole), tokens_of(*new)
    start, end = tree.start(node), tree.end(node)
    growth = len(added) - (end - start)
    spans = tree.spans()
    # In preorder, a node follows its ancestors and the phrases that end before it starts.
    place = node if node >= 0 else sum(first <= start for _, first, _ in spans)
    phrases = [
        *((label, a, b + growth * (b > start)) for label, a, b in spans[:place]),
        *_phrases_from(new, start),
        *((label, a + growth, b + growth) for label, a, b in spans[place:] if a >= end > start),
    ]
    return _assemble(tokens[:start] + added + tokens[end:], phrases, tree.language)


def _checked_label(label: str) -> str:
    if not isinstance(label, str) or label.split() != [label]:
        raise InputError(f"a label is a string with no white space, such as 'NP', not {label!r}")
    return escape_label(label)


def _phrases_from(part: Part, start: int) -> list[Phrase]:
    """The phrases of a part whose first token is to be at `start`."""
    tree = Columns.subtree(*part)
    if not tree.tokens:
        raise InputError("a tree with no words cannot be part of another")
    return [(label, start + a, start + b) for label, a, b in tree.spans()]


def _assemble(tokens: list[Token], phrases: list[Phrase], language: str) -> Columns:
    words = [token.word for token in tokens]
    parts = words[:1]
    for left, right in pairwise(tokens):
        parts += spacing(left, right), right.word
    # Words and gaps alternate, so these are the start and the end of each word.
    offsets = [0, *accumulate(map(len, parts))] if parts else []
    tags = [token.tag for token in tokens]
    return make_columns(
        words, tags, phrases, text="".join(parts), offsets=offsets, language=language
    )
