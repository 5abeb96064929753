"""Clauses and T-units, as the counts C, T and CT of Lu (2010) define them."""

from __future__ import annotations

from dataclasses import replace
from functools import cache

import numpy as np

from fastrnn.forest.cleaning import clean, renamed
from fastrnn.forest.forest import Forest
from fastrnn.forest.labels import category
from fastrnn.languages import language_named
from fastrnn.syntax.finder import SpanFinder
from fastrnn.syntax.query import Place
from fastrnn.syntax.spans import Indices, Spans, phrase_spans


def clauses(forest: Forest) -> list[Place]:
    """The clauses that C counts in a forest of one tree, in preorder."""
    return _places(forest, "C")


def t_units(forest: Forest) -> list[Place]:
    """The T-units that T counts in a forest of one tree, in preorder."""
    return _places(forest, "T")


def separate_t_units(forest: Forest, main_clauses: Spans, first_conjuncts: Spans) -> Spans:
    """The T-units: the pattern T's matches, with each coordination replaced by its first clause."""
    return phrase_spans(forest, _first_clauses(forest, main_clauses.phrases, first_conjuncts))


def complex_t_units(
    forest: Forest, main_clauses: Spans, first_conjuncts: Spans, dependent_clauses: Spans
) -> Spans:
    """The T-units that have a dependent clause. Fragments do not count.

    A dependent clause belongs to the nearest match of the pattern T above it, so one that stands
    beside coordinated clauses belongs to the first of them.
    """
    is_main = np.zeros(len(forest.labels), bool)
    is_main[main_clauses.phrases] = True
    is_complex = np.zeros_like(is_main)
    roots, phrases = forest.phrase_bounds[dependent_clauses.trees], dependent_clauses.phrases
    while len(phrases):
        phrases = roots + forest.parents[phrases]
        is_complex[phrases] = found = is_main[phrases]
        climbing = ~found & (phrases > roots)
        roots, phrases = roots[climbing], phrases[climbing]
    phrases = np.flatnonzero(is_complex)
    phrases = phrases[~forest.named("FRAG".__eq__)[forest.labels[phrases]]]
    return phrase_spans(forest, _first_clauses(forest, phrases, first_conjuncts))


def _first_clauses(forest: Forest, phrases: Indices, first_conjuncts: Spans) -> Indices:
    firsts = first_conjuncts.phrases
    below = np.arange(len(forest.labels))
    below[forest.phrase_bounds[first_conjuncts.trees] + forest.parents[firsts]] = firsts
    while (below[phrases] != phrases).any():
        phrases = below[phrases]
    return np.sort(phrases)


@cache
def _finder(language: str, structure: str) -> SpanFinder:
    patterns = language_named(language).patterns()
    return SpanFinder({structure: patterns.structures[structure], "first": patterns.first_conjunct})


def _places(forest: Forest, structure: str) -> list[Place]:
    finder = _finder(forest.language, structure)
    # Cleaning renumbers the phrases, so each clause carries its number through as a function tag.
    numbered = {*language_named(forest.language).patterns().sentence_labels, "FRAG"}
    labels = [category(forest.names[label]) for label in forest.labels.tolist()]
    labels = [f"{x}-n{number}" if x in numbered else x for number, x in enumerate(labels)]
    names = [*map(category, forest.names), *labels]
    ids = np.arange(len(forest.names), len(names), dtype=np.int32)
    tagged, _ = clean(replace(forest, names=names, labels=ids, functions=None), function_tags=True)
    cleaned = replace(renamed(tagged, category), language=forest.language)
    words, spans = finder.find(cleaned)
    if not words.is_lexical.any():
        return []
    found, first_conjuncts = spans.values()
    if structure == "T":
        found = separate_t_units(cleaned, found, first_conjuncts)
    phrases = [int(tagged.names[x].rpartition("-n")[2]) for x in tagged.labels[found.phrases]]
    return [(phrase, int(forest.starts[phrase])) for phrase in phrases]
