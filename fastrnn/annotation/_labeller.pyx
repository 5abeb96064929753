"""Chooses the relation and universal tag of each word together, within the guidelines."""

cimport cython
from libc.math cimport INFINITY
from libc.stdint cimport uint8_t, uint64_t

from fastrnn.annotation._linked cimport LinkedTrees

import numpy as np


cdef enum:
    UNIQUE = SUBJECT | OBJECT  # a word has at most one dependent with each of these roles


cdef struct Choice:
    int relation, tag
    float score


cdef struct Dependents:
    uint64_t types
    int roles
    int unlabelled
    int subject, object  # each is valid if `roles` has its bit


@cython.final
cdef class Rules:
    """The tables of `guidelines.py` for one model. It is read-only.

    roles, shape (relations,), and dependent_bits, shape (relations, 2), are described there.
    permitted, shape (relations, 4, tags): the tags for each relation and kind of expression.
    nominal_tags, shape (tags,): which tags are those of nouns and pronouns.
    """

    cdef const int[::1] roles
    cdef const uint64_t[:, ::1] dependent_bits
    cdef const uint8_t[:, :, ::1] permitted
    cdef const uint8_t[::1] nominal_tags
    cdef int root, relations, tags

    def __init__(self, roles, dependent_bits, permitted, nominal_tags, int root):
        self.relations, self.tags, self.root = len(roles), len(nominal_tags), root
        if not 0 <= root < self.relations or (dependent_bits.shape, permitted.shape) != (
            (self.relations, 2), (self.relations, EXPRESSION + 1, self.tags)
        ):
            raise ValueError("the tables do not fit each other")
        self.roles, self.dependent_bits = roles, dependent_bits
        self.permitted, self.nominal_tags = permitted, nominal_tags


@cython.final
cdef class Labeller:
    """Labels some dependency trees, given their heads. A root is its own head.

    Words are labelled from the leaves up. Each takes the pair of a relation and a tag with the
    highest sum of scores among those that suit its place and its dependents. Only a word marked
    in `is_punctuation` can have the relation `punct`.
    """

    cdef Rules rules
    cdef const int[:, ::1] offsets
    cdef const int[::1] heads
    cdef const uint8_t[::1] is_punctuation
    cdef const float[:, ::1] relation_scores, tag_scores
    cdef int[::1] relations, tags
    cdef unsigned char[::1] memory
    cdef Dependents *dependents
    cdef int words

    def __init__(
        self, Rules rules not None, LinkedTrees linked not None, heads, is_punctuation,
        relation_scores, tag_scores,
    ):
        self.words = linked.words
        if (len(heads), len(is_punctuation), relation_scores.shape, tag_scores.shape) != (
            self.words, self.words, (self.words, rules.relations), (self.words, rules.tags)
        ):
            raise ValueError("the arrays do not fit the trees")
        self.rules, self.offsets, self.heads = rules, linked.offsets, heads
        self.is_punctuation = is_punctuation
        self.relation_scores, self.tag_scores = relation_scores, tag_scores

    def label(self, int[::1] relations, int[::1] tags):
        """Correct, in place, the relation and the tag that score best alone for each word."""
        if not relations.shape[0] == tags.shape[0] == self.words:
            raise ValueError("there must be a relation and a tag for each word")
        self.relations, self.tags = relations, tags
        self.memory = np.zeros(self.words * sizeof(Dependents) + 1, np.uint8)
        self.dependents = <Dependents *>&self.memory[0]
        cdef int first, word, head
        with nogil:
            for word in range(self.words):
                self.dependents[self.heads[word]].unlabelled += self.heads[word] != word
            for first in range(self.words):
                word = first
                while self.dependents[word].unlabelled == 0:
                    self.dependents[word].unlabelled, head = -1, self.heads[word]
                    if not self.is_permitted(word, relations[word], tags[word]):
                        self.take(word, self.best(word, 0, False))
                    if head != word:
                        self.attach(word)
                        self.dependents[head].unlabelled -= 1
                    word = head
            for word in range(self.words):
                if self.is_oblique_of_noun(word):
                    self.take(word, self.best(word, OBLIQUE | UNIQUE | EXPRESSION, True))

    cdef inline bint suits(self, int word, int relation) noexcept nogil:
        """Whether a relation suits a word's place and its dependents."""
        cdef int head = self.heads[word], roles = self.rules.roles[relation]
        if (relation == self.rules.root) != (head == word):
            return False
        if roles & GOESWITH and (
            head != word - 1 or self.offsets[head, 1] == self.offsets[word, 0]
        ):
            return False
        return not (
            roles & FOLLOWS_HEAD and head > word
            or roles & PUNCTUATION and not self.is_punctuation[word]
            or self.dependents[word].types & self.rules.dependent_bits[relation, 1]
        )

    cdef inline bint is_permitted(self, int word, int relation, int tag) noexcept nogil:
        cdef int expression = self.dependents[word].roles & EXPRESSION
        return self.rules.permitted[relation, expression, tag] and self.suits(word, relation)

    cdef inline Choice choice(self, int word, int relation, int tag) noexcept nogil:
        cdef float score = self.relation_scores[word, relation] + self.tag_scores[word, tag]
        return Choice(relation, tag, score)

    cdef Choice best(self, int word, int excluded_roles, bint keep_tag) noexcept nogil:
        """The best permitted choice. If there is none, the present one with a score of -inf."""
        cdef Choice best = Choice(self.relations[word], self.tags[word], -INFINITY), other
        cdef int relation, tag, expression = self.dependents[word].roles & EXPRESSION
        cdef int first = best.tag if keep_tag else 0
        cdef int last = best.tag + 1 if keep_tag else self.rules.tags
        for relation in range(self.rules.relations):
            if not self.rules.roles[relation] & excluded_roles and self.suits(word, relation):
                for tag in range(first, last):
                    other = self.choice(word, relation, tag)
                    if other.score > best.score and self.rules.permitted[relation, expression, tag]:
                        best = other
        return best

    cdef inline void take(self, int word, Choice choice) noexcept nogil:
        self.relations[word], self.tags[word] = choice.relation, choice.tag

    cdef void attach(self, int word) noexcept nogil:
        """Record a word among its head's dependents, once it has settled any contest for a role."""
        cdef Dependents *siblings = &self.dependents[self.heads[word]]
        cdef int taken = siblings.roles & UNIQUE, roles = self.rules.roles[self.relations[word]]
        if roles & taken:
            if roles & SUBJECT:
                word = self.settle(word, &siblings.subject, taken)
            else:
                word = self.settle(word, &siblings.object, taken)
            roles = self.rules.roles[self.relations[word]]
        siblings.types |= self.rules.dependent_bits[self.relations[word], 0]
        siblings.roles |= roles
        if roles & SUBJECT:
            siblings.subject = word
        elif roles & OBJECT:
            siblings.object = word

    cdef int settle(self, int word, int *holder, int taken) noexcept nogil:
        """Of two words that want one role, relabel the one that loses less, and return it."""
        cdef int rival = holder[0]
        cdef Choice own = self.best(word, taken, False), other = self.best(rival, taken, False)
        if (
            self.choice(word, self.relations[word], self.tags[word]).score - own.score
            <= self.choice(rival, self.relations[rival], self.tags[rival]).score - other.score
        ):
            self.take(word, own)
            return word
        self.take(rival, other)
        holder[0] = word
        return rival

    cdef inline bint is_oblique_of_noun(self, int word) noexcept nogil:
        """Whether a word is an `obl` of a noun that heads no clause, where `nmod` is required."""
        cdef int head = self.heads[word]
        return (
            self.rules.roles[self.relations[word]] & OBLIQUE
            and self.rules.nominal_tags[self.tags[head]]
            and self.rules.roles[self.relations[head]] & NOMINAL
            and not self.dependents[head].roles & SHOWS_CLAUSE
        )
