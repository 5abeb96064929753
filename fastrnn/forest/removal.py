"""Finding the punctuation that only set off a part of a sentence, when that part is removed.

The rules look at one gap at a time: the tokens between two words that stay. They know the Penn
Treebank's labels. With other labels, a comma that also served another purpose may be lost.
"""

from collections.abc import Iterable
from itertools import accumulate, pairwise

from fastrnn.forest._columns import Columns
from fastrnn.forest.labels import category
from fastrnn.forest.punctuation import Token, is_punctuation

_CLAUSES = ("S", "SINV", "SQ", "SBARQ")
_SUBJECTS_AND_CLAUSES = ("NP", "WHNP", "WHADVP", *_CLAUSES)


def kept_tokens(
    tree: Columns, tokens: list[Token], ranges: Iterable[tuple[int, int]]
) -> list[bool]:
    """Whether each token of a tree stays, when some half-open ranges of tokens are removed."""
    removal = _Removal(tree, tokens, ranges)
    words = [at for at, stays in enumerate(removal.keep) if stays and removal.is_word[at]]
    for left, right in pairwise([-1, *words, len(tokens)]):
        removal.drop_empty_brackets(left, right)
        removal.drop_hyphens(left, right)
        removal.drop_separators(left, right)
    return removal.keep


class _Removal:
    """`left` and `right` are the words around a gap, or the positions just outside the tree."""

    def __init__(self, tree: Columns, tokens: list[Token], ranges: Iterable[tuple[int, int]]):
        self.tree, self.tokens, self.keep = tree, tokens, [True] * len(tokens)
        for start, end in ranges:
            self.keep[start:end] = [False] * (end - start)
        self.is_word = [not is_punctuation(token.word) for token in tokens]
        # The number of removed words before each position.
        self.removed = [0, *accumulate(a > b for a, b in zip(self.is_word, self.keep, strict=True))]

    def loses_words(self, start: int, end: int) -> bool:
        return self.removed[max(start, 0)] < self.removed[end]

    def marks(self, left: int, right: int) -> list[int]:
        """The punctuation of a gap that has stayed so far."""
        return [at for at in range(left + 1, right) if self.keep[at]]

    def drop_empty_brackets(self, left: int, right: int) -> None:
        """Brackets and quotation marks whose words are all gone, and any marks between them."""
        opened = []
        for at in self.marks(left, right):
            if self.tokens[at].opens:
                opened.append(at)
            elif self.tokens[at].closes and opened and self.loses_words(start := opened.pop(), at):
                # A stop inside them may be the only one that ends the sentence.
                others = self.marks(left, start) + self.marks(at, right)
                ended = right < len(self.tokens) or any(self.tokens[x].is_stop for x in others)
                for inner in range(start, at + 1):
                    self.keep[inner] &= self.tokens[inner].is_stop and not ended

    def drop_hyphens(self, left: int, right: int) -> None:
        """Hyphens that joined a word to one that is gone."""
        for at in self.marks(left, right):
            if self.tokens[at].is_hyphen and self.loses_words(at - 1, min(at + 2, right)):
                self.keep[at] = False

    def drop_separators(self, left: int, right: int) -> None:
        """Commas, dashes and colons. At most one stays of those that stood around removed words."""
        marks = [at for at in self.marks(left, right) if self.tokens[at].is_separator]
        staying = [at for at in marks if not self.is_stranded(at, left, right)]
        if marks and self.loses_words(marks[0], marks[-1]):
            staying = self.one_of_several(marks, staying, left, right)
        for at in marks:
            self.keep[at] = at in staying

    def is_stranded(self, mark: int, left: int, right: int) -> bool:
        """Whether a separator has lost all the words that it set off on one side."""
        parent = self.tree.parent(~mark)
        if parent < 0:
            return False
        start, end = self.tree.start(parent), self.tree.end(parent)
        # It stands first or last now, in its phrase or in the tree.
        if left < start and self.loses_words(start if left >= 0 else 0, mark):
            return True
        if right >= end and self.loses_words(mark, end if right < len(self.tokens) else right):
            return True
        # It stands next to a conjunction now: "But when it rained, we left."
        return self.tokens[mark].is_comma and (
            (self.is_conjunction(left) and self.loses_words(left, mark))
            or (self.is_conjunction(right) and self.loses_words(mark, right))
        )

    def is_conjunction(self, position: int) -> bool:
        return 0 <= position < len(self.tokens) and self.tokens[position].tag == "CC"

    def one_of_several(self, marks: list[int], free: list[int], left: int, right: int) -> list[int]:
        """The separator that stays, if any. `free` are those of `marks` that are not stranded."""
        if colons := [at for at in free if self.tokens[at].is_colon]:
            return colons[:1]
        first = marks[0]
        if first in free and self.tree.end(self.tree.parent(~first)) == first + 1:
            return [first]  # It closes the phrase before the removed words.
        if self.tokens[first].word != self.tokens[marks[-1]].word:
            return sorted(free, key=lambda at: self.tokens[at].is_comma)[:1]
        inside = left >= 0 and right < len(self.tokens)
        return marks[-1:] if inside and self.needs_separator(left, right) else []

    def needs_separator(self, left: int, right: int) -> bool:
        """Whether two words would have a comma between them, even with nothing else there."""
        tree, above = self.tree, self.tree.parent(~left)
        while tree.end(above) <= right:
            above = tree.parent(above)
        children = tree.children(above)
        before = [category(tree.label(x)) for x in children if tree.start(x) <= left][-1]
        later = [category(tree.label(x)) for x in children if tree.end(x) > right]
        if category(tree.label(above)) in _CLAUSES:
            # What comes before the subject is set off, and so is a clause from the next one.
            is_fronted = before == "SBAR" or any(x in _SUBJECTS_AND_CLAUSES for x in later)
            is_subject = later[0] == "VP" and self.tokens[right].tag != "VB"  # not an imperative
            if is_fronted and not is_subject and before[:2] not in ("CC", "VB", "MD"):
                return True
        # The items of a list are of one kind, such as NP, NN and NNS.
        removed = [
            tree.label(x)
            for x in children
            if left < tree.start(x) and tree.end(x) <= right
            if self.loses_words(tree.start(x), tree.end(x))
        ]
        return bool(removed) and before[0] == removed[0][0] == later[0][0]
