"""`Tree`: an immutable view of one node of a forest's columns."""

from __future__ import annotations

import json
import sys
from collections.abc import Callable, Iterable, Iterator, Sequence
from functools import lru_cache, reduce
from operator import getitem
from typing import TYPE_CHECKING, Any

import numpy as np
from numpy.typing import NDArray

from fastrnn.base.settings import whole_number
from fastrnn.errors import InputError
from fastrnn.forest._columns import Columns, from_lists, unpack
from fastrnn.forest._printer import print_trees
from fastrnn.forest._reader import read_one_tree
from fastrnn.forest.brackets import quote
from fastrnn.forest.building import Phrase, make_columns
from fastrnn.forest.forest import Forest
from fastrnn.forest.labels import WRAPPERS, category, functions
from fastrnn.forest.morphology import features_of, lemmas_of
from fastrnn.migrations import PICKLE_VERSION, check_version
from fastrnn.syntax.templates import Production, productions_of, template_of

if TYPE_CHECKING:
    from fastrnn.migrations.trees import StoredTree
    from fastrnn.syntax.query import Query


class Tree:
    """A phrase, or a tagged word. Trees are equal when their labels, words and shape are.

    >>> tree = Tree.from_string("(TOP (S (NP (NNS Owls)) (VP (VBP hoot))))")
    >>> [phrase.text for phrase in tree.subtrees("VP")]
    ['hoot']
    >>> Tree("NP", [Tree("DT", "the"), Tree("NN", "cat")]).text
    'the cat'
    """

    # The columns hold one sentence. Phrase i is node i, and word i is node ~i.
    __slots__ = ("_columns", "_node")
    _columns: Columns
    _node: int

    def __init__(self, label: str, children: str | Iterable[Tree] | Iterable[str]) -> None:
        """A phrase over copies of some trees or, given a string, a tagged word."""
        from fastrnn.forest.editing import make_phrase, make_word

        if isinstance(children, Tree) or not isinstance(children, Iterable):
            raise InputError(f"expected a word or a list of trees, found {type(children).__name__}")
        items = [children] if isinstance(children, str) else list(children)
        if len(items) == 1 and isinstance(items[0], str):
            self._columns = make_word(label, items[0])
        else:
            self._columns = make_phrase(label, [_part(item) for item in items])
        self._node = 0 if self._columns.phrases else ~0

    @classmethod
    def from_string(cls, text: str) -> Tree:
        """Read one bracketed tree as it is written. An unlabelled root is named TOP."""
        if not isinstance(text, str):
            raise InputError(f"expected a string, found {type(text).__name__}")
        return tree_at(read_one_tree(str(text)))

    @classmethod
    def from_nltk(cls, tree: Any) -> Tree:
        """Convert an `nltk.Tree` in which each word stands alone under its tag."""
        from fastrnn.tree.nltk_trees import from_nltk

        return tree_at(from_nltk(tree))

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
        return tuple(
            [tree_at(self._columns, child) for child in self._columns.children(self._node)]
        )

    @property
    def parent(self) -> Tree | None:
        """The phrase just above, or None for the root."""
        parent = self._columns.parent(self._node)
        return None if parent < 0 else tree_at(self._columns, parent)

    @property
    def head(self) -> Tree | None:
        """The child that heads the phrase, by Collins's rules. None if there is no child."""
        from fastrnn.languages import language_named

        children = self._columns.children(self._node)
        if not children:
            return None
        rules = language_named(self._columns.language).head_rules()
        position = rules.head_position(self.label, [self._columns.label(x) for x in children])
        return tree_at(self._columns, children[position])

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
            return filter(label, (tree_at(columns, node) for node in nodes))
        given = (
            list(label) if isinstance(label, Iterable) and not isinstance(label, str) else [label]
        )
        if isinstance(label, Tree) or not all(isinstance(each, str) for each in given):
            raise InputError(f"subtrees takes a label, some labels or a function, not {label!r}")
        labels = set(given)
        return (tree_at(columns, node) for node in nodes if columns.label(node) in labels)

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

    def clauses(self) -> list[Tree]:
        """The clauses that `fastrnn.complexity` counts as C, in preorder."""
        from fastrnn.syntax.clauses import clauses

        return [node_within(self, *place) for place in clauses(forest_of([self]))]

    def t_units(self) -> list[Tree]:
        """The T-units that it counts as T: each a main clause with all that depends on it."""
        from fastrnn.syntax.clauses import t_units

        return [node_within(self, *place) for place in t_units(forest_of([self]))]

    def without(self, nodes: Tree | Iterable[Tree] | str | Query) -> Tree:
        """A new tree without some of this one's nodes, or without those that match a pattern.

        Phrases that become empty go too, and so does punctuation that only set those nodes off.
        """
        from fastrnn.forest.editing import remove_nodes

        if isinstance(nodes, Tree):
            nodes = [nodes]
        elif isinstance(nodes, str) or not isinstance(nodes, Iterable):
            nodes = self.find(nodes)
        return tree_at(remove_nodes(_part(self), [self._number_of(node) for node in nodes]))

    def replace(self, node: Tree, new: Tree) -> Tree:
        """A new tree with a copy of `new` in the place of one of this one's nodes."""
        from fastrnn.forest.editing import replace_node

        return tree_at(replace_node(_part(self), self._number_of(node), _part(new)))

    def productions(self) -> list[Production]:
        """Each phrase's label with those of its children, in preorder: `("NP", ("DT", "NN"))`."""
        return productions_of(columns_of(self))

    def template(self, levels: int | None = None) -> str:
        """The brackets of this node and of so many levels below it, or all, without the words."""
        levels = None if levels is None else whole_number("levels", levels, 0, sys.maxsize)
        return template_of(columns_of(self), levels)

    def dependencies(self) -> list[tuple[int | None, str]]:
        """A (head, relation) for each word. A head indexes `leaves()`, and is None for the root.

        In a subtree, the head is None for each word that depends on one outside.
        """
        columns = columns_of(self)
        if (heads := columns.items("heads")) is None:
            raise self._lacks("dependencies")
        return [
            (None if head < 0 else head, columns.names[relation])
            for head, relation in zip(heads, columns.items("relations"), strict=True)
        ]

    def lemmas(self) -> list[str]:
        """The lemma of each word, from a parser that was loaded with `dependencies=True`."""
        if (lemmas := lemmas_of(columns_of(self))) is None:
            raise self._lacks("lemmas")
        return lemmas

    def features(self) -> list[dict[str, str]]:
        """The morphological features of each word, such as {"Number": "Sing"}. See `lemmas`."""
        if (features := features_of(columns_of(self))) is None:
            raise self._lacks("features")
        return features

    def pretty(self) -> str:
        """A drawing for a terminal."""
        from fastrnn.io.pictures.terminal import draw

        return draw(columns_of(self))

    def to_dict(self) -> dict[str, Any]:
        """The object that `--format json` prints. Spans index its own `tokens`."""
        from fastrnn.io.writers._json import Records

        return dict(json.loads(Records(columns_of(self), self.label not in WRAPPERS).lines()))

    def to_nltk(self) -> Any:
        """An `nltk.Tree` with the words as they were written. Needs `fastrnn[nltk]`."""
        from fastrnn.tree.nltk_trees import to_nltk

        return to_nltk(columns_of(self))

    def to_svg(self) -> str:
        """An SVG image of the tree."""
        from fastrnn.io.pictures import svg

        return svg.document([svg.draw(columns_of(self))])

    def to_latex(self) -> str:
        """A `forest` environment, for a document with `\\usepackage[linguistics]{forest}`."""
        from fastrnn.io.pictures import latex

        return latex.draw(columns_of(self))

    _repr_svg_ = to_svg  # Jupyter shows a tree through this method.

    def _number_of(self, node: Tree) -> int:
        """The number that one of this tree's nodes has in `columns_of(self)`."""
        if _checked(node)._columns is not self._columns:
            raise InputError(f"the node {quote(node.text)} belongs to another tree")
        is_above = node._node >= 0 and not 0 <= self._node <= node._node
        if is_above or node.start < self.start or node.end > self.end:
            raise InputError(f"the node {quote(node.text)} is not inside {quote(self.text)}")
        return node._node - self._node if node._node >= 0 else ~(node.start - self.start)

    def _lacks(self, annotation: str) -> InputError:
        if self._columns.items("heads") is None:
            return InputError(f"this tree has no {annotation}; use fastrnn.load(dependencies=True)")
        return InputError(
            f"this tree has no {annotation}, because its model's dependency layer has not learned "
            "them; train the layer again on CoNLL-U that has them"
        )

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

    def __getstate__(self) -> tuple[Any, ...]:
        if self._node == 0 or not self._columns.phrases:
            return PICKLE_VERSION, self._node, self._columns.pack()
        return PICKLE_VERSION, self._node, _root(self._columns)

    def __setstate__(self, state: tuple[Any, ...]) -> None:
        check_version(state[0], "tree")
        _, self._node, sentence = state
        self._columns = sentence._columns if isinstance(sentence, Tree) else unpack(*sentence)

    def __str__(self) -> str:
        return print_trees(columns_of(self))[:-1].decode(errors="surrogatepass")

    def __repr__(self) -> str:
        return f"Tree.from_string({str(self)!r})"


# Pickles name the class by its public name, which stays when the module moves.
Tree.__module__ = "fastrnn"


def tree_at(columns: Columns, node: int | None = None) -> Tree:
    """The view of one node of a sentence. The default is its root."""
    tree = object.__new__(Tree)
    tree._columns = columns
    tree._node = node if node is not None else 0 if columns.phrases else ~0
    return tree


# Subtrees that are pickled together refer to one root object, so their sentence is stored once.
_root = lru_cache(maxsize=16)(tree_at)


def _view(sentence: StoredTree, node: int) -> Tree:
    """Trees that the first two releases pickled name this function."""
    sentence.opened = sentence.opened or from_lists(sentence.fields)
    return tree_at(sentence.opened, node)


def columns_of(tree: Tree) -> Columns:
    """The columns behind a tree. A subtree gets its own, with tokens counted from its first."""
    return tree._columns.subtree(tree._node)


def checked_columns(tree: Tree) -> Columns:
    """`columns_of` for an argument that a user gave."""
    return columns_of(_checked(tree))


def _checked(tree: object) -> Tree:
    if not isinstance(tree, Tree):
        raise InputError(f"expected a fastrnn.Tree, found {type(tree).__name__}")
    return tree


def _part(tree: object) -> tuple[Columns, int]:
    """A node as `forest.editing` takes it."""
    node = _checked(tree)
    return node._columns, node._node


def trees_of(forest: Forest) -> list[Tree]:
    """A `Tree` for each tree of a forest."""
    return list(map(tree_at, forest.split()))


def forest_of(trees: Iterable[Tree]) -> Forest:
    """The forest of some trees or subtrees."""
    return Forest.join(map(columns_of, trees))


def node_within(tree: Tree, phrase: int, token: int) -> Tree:
    """The node at a `Place`: a phrase or, if that is -1, a word. Both count from `tree`."""
    return tree_at(tree._columns, tree._node + phrase if phrase >= 0 else ~(tree.start + token))


def phrases_of(tree: Tree) -> list[Phrase]:
    """The phrases of a tree in preorder, with tokens counted from its first."""
    return columns_of(tree).spans()


def make_tree(
    words: Sequence[str], tags: Sequence[str], phrases: Iterable[Phrase], **fields: Any
) -> Tree:
    """A `Tree` from the arguments of `make_columns`."""
    return tree_at(make_columns(words, tags, phrases, **fields))
