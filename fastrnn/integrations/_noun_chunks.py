"""spaCy's `noun_chunks` over Universal Dependencies."""

from __future__ import annotations

from collections.abc import Iterator

from spacy.errors import Errors
from spacy.tokens import Doc

# spaCy's own rules for these languages expect other relations, and would miss most chunks.
LANGUAGES_WITHOUT_UD = ("en", "de")

_NOUNS = ("NOUN", "PROPN", "PRON")
# The last two are spaCy's English relations, for a Doc that its own parser has annotated.
_MODIFIERS = ("det", "amod", "compound", "nummod", "nmod:poss", "nmod:desc", "poss", "predet")


def noun_chunks(doc: Doc) -> Iterator[tuple[int, int, int]]:
    """Yield the start, end and label of each base noun phrase, as a syntax iterator does.

    A chunk is a noun or pronoun with the modifiers before it and the rest of its name after it.
    """
    if not doc.has_annotation("DEP"):
        raise ValueError(Errors.E029)
    label, chunks, limit = doc.vocab.strings.add("NP"), [], len(doc)
    # From right to left, a chunk is found before the nouns that modify it.
    for token in reversed(list(doc)):
        if token.i >= limit or token.pos_ not in _NOUNS or token.dep_.startswith("flat"):
            continue
        before = [child.left_edge.i for child in token.lefts if child.dep_.startswith(_MODIFIERS)]
        after = [child.i for child in token.rights if child.dep_.startswith("flat")]
        start, end = min([token.i, *before]), min(limit, max([token.i, *after]) + 1)
        while doc[start].is_space and start < token.i:
            start += 1
        chunks.append((start, end, label))
        limit = start
    yield from reversed(chunks)


# A pickled vocabulary names this function, so it has its public name.
noun_chunks.__module__ = "fastrnn.integrations.spacy"
