"""The Tregex patterns with which a language defines its syntactic measures and constructions."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from typing import NamedTuple


class SyntaxPatterns(NamedTuple):
    """Patterns over cleaned trees. Whatever is counted is the distinct nodes that one matches."""

    # The structures VP, C, T, DC, CP and CN of Lu (2010). Of coordinated main clauses, T matches
    # the whole in place of the first.
    structures: Mapping[str, str]
    first_conjunct: str  # the first of some coordinated clauses
    finite_clause: str  # what C counts, without the fragments
    main_verb: str  # the verbs of main clauses
    phrase_labels: Sequence[str]  # the phrases whose rates and lengths are measured
    sentence_labels: Sequence[str]  # the nodes that weigh more in Frazier's score
    constructions: Mapping[str, str]
