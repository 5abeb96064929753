"""`Tree`: an immutable view of one node of a forest's columns."""

from __future__ import annotations

from collections.abc import Callable, Iterable, Iterator, Sequence
from functools import reduce
from itertools import accumulate
from operator import getitem
from typing import TYPE_CHECKING, Any

import numpy as np
from numpy.typing import NDArray

from fastrnn.base.extras import require
from fastrnn.errors import FastrnnError, InputError
from fastrnn.forest._columns import Columns, from_lists
from fastrnn.forest._printer import print_trees
from fastrnn.forest._reader import TreeReader, new_names
from fastrnn.forest.brackets import escape_label
from fastrnn.forest.forest import Forest
from fastrnn.forest.labels import TOP, WRAPPERS, category, functions

if TYPE_CHECKING:
    from fastrnn.syntax.query import Query

# A label, and a half-open range of tokens.
Phrase = tuple[str, int, int]


class Tree:
    """A phrase, or a tagged word. Trees are equal when their labels, words and shape are.

    >>> tree = Tree.from_string("(TOP (S (NP (NNS Owls)) (VP (VBP hoot))))")
    >>> [phrase.text for phrase in tree.subtrees("VP")]
    ['hoot']
    """

    # The columns hold one sentence. Phrase i is node i, and word i is node ~i.
    __slots__ = ("_columns", "_node")

    def __init__(self, columns: Columns, node: int | None = None) -> None:
        self._columns = columns
        self._node = node if node is not None else 0 if columns.phrases else ~0

    @classmethod
    def from_string(cls, text: str) -> Tree:
        """Read one bracketed tree as it is written. An unlabelled root is named TOP."""
        if not isinstance(text, str):
            raise InputError(f"expected a string, found {type(text).__name__}")
        reader = TreeReader(str(text), new_names())
        reader.read(0, len(text))
        if reader.trees != 1:
            raise InputError(f"expected one tree, found {reader.trees}")
        return cls(Columns(reader.fields()).cut(0))

    @classmethod
    def from_nltk(cls, tree: Any) -> Tree:
        """Convert an `nltk.Tree` in which each word stands alone under its tag."""
        if not (isinstance(tree, list) and hasattr(tree, "label")):
            raise InputError(f"expected an nltk.Tree, found {type(tree).__name__}")
        words: list[str] = []
        tags: list[str] = []
        phrases: list[Phrase] = []
        # Each entry is a node to enter, or None and the phrase to close.
        pending: list[tuple[Any, int]] = [(tree, 0)]
        while pending:
            node, phrase = pending.pop()
            if node is None:
                phrases[phrase] = (*phrases[phrase][:2], len(words))
            elif len(node) == 1 and isinstance(node[0], str):
                words.append(node[0])
                tags.append(str(node.label()))
            elif (node or node is tree) and all(hasattr(child, "label") for child in node):
                if phrases and not str(node.label()):
                    raise InputError("a bracket inside the tree has no label")
                pending.append((None, len(phrases)))
                pending.extend((child, 0) for child in reversed(node))
                phrases.append((escape_label(str(node.label())) or TOP, len(words), 0))
            else:
                raise InputError(f"{node.label()!r} must hold either one word or only subtrees")
        return cls(make_tree(words, tags, phrases)._columns)

    @property
    def label(self) -> str:
        """The phrase's label with any function tags, or the word's tag."""
        return self._columns.label(self._node)

    @property
    def category(self) -> str:
        """The label without function tags or indices: `NP`, of `NP-SBJ-1`."""
        return category(self.label)

    @property
    def functions(self) -> tuple[str, ...]:
        """The label's function tags: `("SBJ",)`, of `NP-SBJ-1`."""
        return functions(self.label)

    @property
    def word(self) -> str | None:
        """The word as it was written, or None for a phrase."""
        return None if self._node >= 0 else self._columns.words(~self._node, -self._node)[0]

    @property
    def children(self) -> tuple[Tree, ...]:
        """The phrases and tagged words just below. A tagged word has none."""
        return tuple([Tree(self._columns, child) for child in self._columns.children(self._node)])

    @property
    def parent(self) -> Tree | None:
        """The phrase just above, or None for the root."""
        parent = self._columns.parent(self._node)
        return None if parent < 0 else Tree(self._columns, parent)

    @property
    def head(self) -> Tree | None:
        """The child that heads the phrase, by Collins's rules. None if there is no child."""
        from fastrnn.languages import language_named

        children = self._columns.children(self._node)
        if not children:
            return None
        rules = language_named(self._columns.language).head_rules()
        position = rules.head_position(self.label, [self._columns.label(x) for x in children])
        return Tree(self._columns, children[position])

    @property
    def head_word(self) -> Tree | None:
        """The tagged word that the heads lead down to. None in a tree with no words."""
        node = self
        while (head := node.head) is not None:
            node = head
        return node if node._node < 0 else None

    @property
    def start(self) -> int:
        """The position of the first token in the sentence."""
        return self._columns.start(self._node)

    @property
    def end(self) -> int:
        """The position after the last token."""
        return self._columns.end(self._node)

    @property
    def start_char(self) -> int:
        """The offset of the first character in the text that was parsed, in code points."""
        return self._document_offset(2 * self.start)

    @property
    def end_char(self) -> int:
        """The offset after the last character."""
        return self._document_offset(2 * self.end - 1)

    @property
    def text(self) -> str:
        """The text that this node covers, as it was written but without any markup."""
        columns = self._columns
        if not columns.tokens:
            return ""
        start = columns.item("offsets", 2 * self.start)
        return columns.text[start : columns.item("offsets", 2 * self.end - 1)]

    @property
    def score(self) -> float | None:
        """The model's score for the whole tree. None below the root, and in a treebank."""
        return self._columns.item("scores", 0) if self._node == 0 else None

    @property
    def confidence(self) -> float | None:
        """How likely the phrase is to be right (at the root, the sentence), if it was asked for."""
        return self._columns.item("confidences", self._node) if self._node >= 0 else None

    def leaves(self) -> list[str]:
        """The words."""
        return self._columns.words(self.start, self.end)

    def pos(self) -> list[tuple[str, str]]:
        """Each word with its tag."""
        return list(zip(self.leaves(), self._columns.tags(self.start, self.end), strict=True))

    def subtrees(
        self, label: str | Iterable[str] | Callable[[Tree], object] | None = None
    ) -> Iterator[Tree]:
        """This node and all below it in preorder, tagged words included.

        Given a label, some labels or a function of a `Tree`, only the nodes that fit.
        """
        columns = self._columns
        nodes = columns.preorder(self._node)
        if label is None or callable(label):
            return filter(label, (Tree(columns, node) for node in nodes))
        given = (
            list(label) if isinstance(label, Iterable) and not isinstance(label, str) else [label]
        )
        if isinstance(label, Tree) or not all(isinstance(each, str) for each in given):
            raise InputError(f"subtrees takes a label, some labels or a function, not {label!r}")
        labels = set(given)
        return (Tree(columns, node) for node in nodes if columns.label(node) in labels)

    def height(self) -> int:
        """The nodes on the longest path down, as in NLTK: a tagged word has the height 2."""
        columns = columns_of(self)
        depths = {-1: 0}
        for phrase in range(columns.phrases):
            depths[phrase] = depths[columns.parent(phrase)] + 1
        return max(depths.values()) + (2 if columns.tokens else 0)

    def find(self, pattern: str | Query) -> list[Tree]:
        """The distinct nodes that match a Tregex pattern, in preorder, with this one as root."""
        from fastrnn.syntax.query import Query, distinct_places

        query = pattern if isinstance(pattern, Query) else Query(pattern)
        return [node_within(self, *place) for place in distinct_places(query, forest_of([self]))]

    def dependencies(self) -> list[tuple[int | None, str]]:
        """A (head, relation) for each word. A head indexes `leaves()`, and is None for the root.

        In a subtree, the head is None for each word that depends on one outside.
        """
        columns = columns_of(self)
        if (heads := columns.items("heads")) is None:
            raise InputError("this tree has no dependencies; use fastrnn.load(dependencies=True)")
        return [
            (None if head < 0 else head, columns.names[relation])
            for head, relation in zip(heads, columns.items("relations"), strict=True)
        ]

    def pretty(self) -> str:
        """A drawing for a terminal."""
        from fastrnn.io.pictures.terminal import draw

        return draw(columns_of(self))

    def to_dict(self) -> dict[str, Any]:
        """The object that `--format json` prints. Spans index its own `tokens`."""
        columns = columns_of(self)
        base = columns.item("bases", 0) or 0
        offsets = columns.items("source_offsets") or [base + x for x in columns.items("offsets")]
        spans: list[dict[str, Any]] = [
            {"label": label, "start": start, "end": end} for label, start, end in columns.spans()
        ]
        result = {
            "tokens": self.leaves(),
            "tags": columns.tags(0, columns.tokens),
            "offsets": [offsets[at : at + 2] for at in range(0, len(offsets), 2)],
            "tree": str(self),
            "spans": spans[1:] if spans and self.label in WRAPPERS else spans,
            "score": self.score,
        }
        if confidences := columns.items("confidences"):
            result["confidence"] = confidences[0]
            for span, confidence in zip(spans, confidences, strict=True):
                span["confidence"] = confidence
        if columns.items("heads") is not None:
            dependencies = self.dependencies()
            result["heads"] = [head for head, _ in dependencies]
            result["relations"] = [relation for _, relation in dependencies]
        return result

    def to_nltk(self) -> Any:
        """An `nltk.Tree` with the words as they were written. Needs `fastrnn[nltk]`."""
        require("nltk", "nltk")
        from fastrnn.tree.nltk_trees import class_for

        return self._build(class_for(self.leaves()))

    def to_svg(self) -> str:
        """An SVG image of the tree."""
        from fastrnn.io.pictures import figure, svg

        return svg.document([svg.draw(figure.preorder(self))])

    def to_latex(self) -> str:
        """A `forest` environment, for a document with `\\usepackage[linguistics]{forest}`."""
        from fastrnn.io.pictures import figure, latex

        return latex.draw(figure.preorder(self))

    def _repr_svg_(self) -> str | None:
        """A picture for Jupyter, which shows the brackets instead when this gives None."""
        from fastrnn.io.pictures.figure import shown

        def node(label: str, children: list[Any]) -> tuple[Any, ...]:
            return shown(label), *(shown(x) if isinstance(x, str) else x for x in children)

        try:
            svgling = require("svgling", "draw")
            return str(svgling.draw_tree(self._build(node))._repr_svg_())
        except (FastrnnError, RecursionError):
            return None

    def _build(self, make: Callable[[str, list[Any]], Any]) -> Any:
        """Nested objects, built from the leaves up by `make(label, children)`."""
        columns = columns_of(self)
        built = {~at: make(tag, [word]) for at, (word, tag) in enumerate(self.pos())}
        for phrase in reversed(range(columns.phrases)):
            children = [built.pop(child) for child in columns.children(phrase)]
            built[phrase] = make(columns.label(phrase), children)
        return built.popitem()[1]

    def _document_offset(self, index: int) -> int:
        """Where word i starts in its document, given 2i; where it ends, given 2i + 1."""
        columns = self._columns
        base: int = columns.item("bases", 0) or 0
        if not columns.tokens:
            return base
        offset = columns.item("source_offsets", index)
        return int(base + columns.item("offsets", index) if offset is None else offset)

    def _items(self) -> Sequence[Tree | str]:
        return self.children if self._node >= 0 else self.leaves()

    def _key(self) -> tuple[object, ...]:
        return tuple(self.pos()), tuple(phrases_of(self))

    def __len__(self) -> int:
        return len(self._items())

    def __iter__(self) -> Iterator[Tree | str]:
        return iter(self._items())

    def __getitem__(self, index: int | slice | tuple[int, ...] | list[int]) -> Any:
        """As in NLTK: a child, or a tagged word's word; a list for a slice; or a path's end."""
        if isinstance(index, tuple | list):
            return reduce(getitem, index, self)
        try:
            return list(self._items())[index]
        except IndexError:
            raise IndexError(f"{self.label} has no child {index}") from None

    def __bool__(self) -> bool:
        return True

    def __array__(self, dtype: object = None, copy: object = None) -> NDArray[np.object_]:
        """To NumPy a tree is one object, so that `np.array(trees)` does not take them apart."""
        array = np.empty(1, object)
        array[0] = self
        return array.reshape(())

    def __eq__(self, other: object) -> bool:
        return self._key() == other._key() if isinstance(other, Tree) else NotImplemented

    def __hash__(self) -> int:
        return hash(self._key())

    def __reduce__(self) -> tuple[Any, ...]:
        return _view, (self._columns, self._node)

    def __str__(self) -> str:
        return print_trees(columns_of(self))[:-1].decode(errors="surrogatepass")

    def __repr__(self) -> str:
        return f"Tree.from_string({str(self)!r})"


def _view(sentence: Any, node: int) -> Tree:
    """Pickles name this function. Those of version 1 give it a `fastrnn.nodes.Nodes`."""
    return Tree(sentence if isinstance(sentence, Columns) else sentence.unpickled, node)


def columns_of(tree: Tree) -> Columns:
    """The columns behind a tree. A subtree gets its own, with tokens counted from its first."""
    return tree._columns.subtree(tree._node)


def trees_of(forest: Forest) -> list[Tree]:
    """A `Tree` for each tree of a forest."""
    return list(map(Tree, forest.split()))


def forest_of(trees: Iterable[Tree]) -> Forest:
    """The forest of some trees or subtrees."""
    return Forest.join(map(columns_of, trees))


def node_within(tree: Tree, phrase: int, token: int) -> Tree:
    """A phrase, counted from `tree`; or, if that is -1, a tagged word, counted from its first."""
    return Tree(tree._columns, tree._node + phrase if phrase >= 0 else ~(tree.start + token))


def phrases_of(tree: Tree) -> list[Phrase]:
    """The phrases of a tree in preorder, with tokens counted from its first."""
    return columns_of(tree).spans()


def make_tree(
    words: Sequence[str], tags: Sequence[str], phrases: Iterable[Phrase], **fields: Any
) -> Tree:
    """A tree from its phrases in preorder. `fields` are more of `Forest`'s, as flat lists.

    Unless they say otherwise, the text is the words joined by spaces.
    """
    ids: dict[str, int] = {}
    phrases = list(phrases)
    starts = accumulate((len(word) + 1 for word in words), initial=0)
    spaced = [(at, at + len(word)) for at, word in zip(starts, words, strict=False)]
    fields = {"text": " ".join(words), "offsets": spaced} | fields
    fields |= {
        "token_bounds": [0, len(words)],
        "phrase_bounds": [0, len(phrases)],
        "ranges": [0, len(fields["text"])],
        "tags": [ids.setdefault(tag, len(ids)) for tag in tags],
        "labels": [ids.setdefault(label, len(ids)) for label, _, _ in phrases],
        "starts": [start for _, start, _ in phrases],
        "ends": [end for _, _, end in phrases],
    }
    return Tree(from_lists(fields | {"names": ids}))
