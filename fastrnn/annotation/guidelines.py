"""The rules of Universal Dependencies that hold in every language, as tables for the decoder.

They are those of https://universaldependencies.org/validation-rules.html. What depends on the
language, such as the features that a noun can have, is learned from the treebank.
"""

from __future__ import annotations

from collections.abc import Collection, Sequence
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from fastrnn.annotation._labeller import Role
from fastrnn.base.arrays import Ints

NO_VALUE = "_"
RELATIONS = (  # noqa: SIM905
    "acl advcl advmod amod appos aux case cc ccomp clf compound conj cop csubj dep det discourse "
    "dislocated expl fixed flat goeswith iobj list mark nmod nsubj nummod obj obl orphan parataxis "
    "punct reparandum root vocative xcomp"
).split()
TAGS = (  # noqa: SIM905
    "ADJ ADP ADV AUX CCONJ DET INTJ NOUN NUM PART PRON PROPN PUNCT SCONJ SYM VERB X"
).split()
NOMINAL_TAGS = ("NOUN", "PROPN", "PRON")
# Every combination of the roles FIXED and GOESWITH among a word's dependents.
EXPRESSIONS = range(4)

# The tags that a word with each relation may have. With any other relation, all but PUNCT.
_TAGS_BY_RELATION = {
    "advmod": "ADJ ADV CCONJ DET PART SYM",
    "aux": "AUX",
    "case": "ADP ADV CCONJ INTJ NOUN PART SCONJ SYM VERB X",
    "cc": "ADP ADV CCONJ PART SCONJ SYM X",
    "cop": "AUX DET PRON SYM",
    "det": "DET PRON",
    "expl": "DET PART PRON",
    "goeswith": "X",
    "mark": "ADP ADV CCONJ PART SCONJ SYM VERB X",
    "nummod": "NOUN NUM SYM",
    "punct": "PUNCT",
}
# The dependents that each kind of function word may have.
_BASIC = "conj fixed goeswith punct reparandum"
_DEPENDENTS = {
    "aux": f"{_BASIC} cc",
    "case": f"{_BASIC} cc advmod obl",
    "cc": _BASIC,
    "clf": f"{_BASIC} cc advmod obl",
    "cop": f"{_BASIC} cc",
    "det": f"{_BASIC} cc advmod obl case clf compound det discourse flat parataxis",
    "fixed": "conj goeswith punct reparandum",
    "goeswith": "",
    "mark": f"{_BASIC} cc advmod obl",
    "punct": "punct",
}
_ROLES = {
    Role.FIXED: "fixed",
    Role.GOESWITH: "goeswith",
    Role.SUBJECT: "csubj nsubj",
    Role.OBJECT: "obj",
    Role.PUNCTUATION: "punct",
    Role.OBLIQUE: "obl",
    Role.FOLLOWS_HEAD: "appos conj fixed flat goeswith",
    Role.NOMINAL: "dislocated expl iobj nmod nsubj obj obl vocative",
    Role.SHOWS_CLAUSE: "cop csubj nsubj",
    Role.AUXILIARY: "aux cop",
    Role.CONJUNCT: "conj",
    Role.MARKER: "case mark",
}


class Analysis(NamedTuple):
    """One class of the morphology layer.

    It has a lemma only where the guidelines limit the choice: for auxiliaries and copulas, which
    each language lists, and for the later parts of a word that was typed with a space.
    """

    tag: str
    features: str
    lemma: str = ""

    def __str__(self) -> str:
        return " ".join(filter(None, self))


def type_of(relation: str) -> str:
    """A relation without its subtype."""
    return relation.partition(":")[0]


def is_universal(relations: Collection[str], tags: Collection[str]) -> bool:
    """Whether these are relations and tags of Universal Dependencies."""
    return set(map(type_of, relations)) <= set(RELATIONS) and set(tags) <= set(TAGS)


def roles_of(relations: Sequence[str]) -> Ints:
    """The `Role` bits of each relation. The outer subject of a nested clause is no SUBJECT."""
    roles = [
        sum(role for role, types in _ROLES.items() if type_of(name) in types.split())
        & ~(Role.SUBJECT * name.endswith(":outer"))
        for name in relations
    ]
    return np.array(roles, np.int32)


def dependent_bits(relations: Sequence[str]) -> NDArray[np.uint64]:
    """For each relation, the bit of its type and the bits of the types that cannot depend on it."""
    bits = {name: 1 << number for number, name in enumerate(RELATIONS)}
    forbidden = {
        name: sum(bits.values()) - sum(bits[x] for x in allowed.split())
        for name, allowed in _DEPENDENTS.items()
    }
    return np.array([(bits[x], forbidden.get(x, 0)) for x in map(type_of, relations)], np.uint64)


def permits(relation: str, tag: str) -> bool:
    """Whether a word with this type of relation can have this universal tag."""
    if relation in _TAGS_BY_RELATION:
        return tag in _TAGS_BY_RELATION[relation].split()
    return relation == "root" or (tag != "PUNCT" and (relation, tag) != ("fixed", "PROPN"))


def permitted_analyses(
    relations: Sequence[str], analyses: Sequence[Analysis], copulas: Collection[str]
) -> NDArray[np.bool_]:
    """Which analyses a word can have, shape (relations, len(EXPRESSIONS), analyses).

    The first word of a fixed expression is judged by its feature ExtPos, if it has that.
    """
    features = [dict(x.partition("=")[::2] for x in a.features.split("|")) for a in analyses]
    external = [own.get("ExtPos", a.tag) for own, a in zip(features, analyses, strict=True)]
    tags, external_ids = np.unique(external, return_inverse=True)
    types = np.array([type_of(name) for name in relations])
    by_relation = np.array([[permits(x, tag) for tag in tags] for x in types])[:, external_ids]
    lemmas = np.array([a.lemma for a in analyses])
    if copulas:
        by_relation[types == "cop"] &= np.isin(lemmas, list(copulas))
    by_relation[types != "goeswith"] &= lemmas != NO_VALUE
    by_relation[types == "goeswith"] &= lemmas == NO_VALUE

    by_expression = np.ones((len(EXPRESSIONS), len(analyses)), bool)
    for expression in EXPRESSIONS:
        if expression & Role.FIXED:
            by_expression[expression] &= np.array(external) != "PROPN"
        if expression & Role.GOESWITH and any(a.features != NO_VALUE for a in analyses):
            by_expression[expression] &= [own.get("Typo") == "Yes" for own in features]
    return np.asarray(by_relation[:, None] & by_expression)
