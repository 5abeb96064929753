"""From spaCy's Docs to lists of words, and from their trees back to the Docs."""

from __future__ import annotations

from collections.abc import Callable, Iterator, Sequence
from dataclasses import replace
from itertools import pairwise
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray
from spacy.attrs import DEP, HEAD, LEMMA, MORPH, ORTH, POS, SENT_START, TAG
from spacy.parts_of_speech import IDS
from spacy.tokens import Doc
from spacy.vocab import Vocab

from fastrnn.base.arrays import Ints
from fastrnn.base.threads import ordered_map, thread_count
from fastrnn.errors import InputError
from fastrnn.forest._columns import Columns
from fastrnn.forest.brackets import escape_label
from fastrnn.forest.forest import Forest
from fastrnn.forest.morphology import lemmas_of
from fastrnn.integrations._attributes import storage_key

_SENTENCES_PER_TASK = 500

# spaCy's ID for each attribute, and its values in the form of `Doc.from_array`, shape (tokens,).
_Values = dict[int, NDArray[np.uint64]]


class _Sentence(NamedTuple):
    """The tokens `doc[start:end]`. White-space tokens are left out of `words`."""

    doc: Doc
    start: int
    end: int
    start_char: int
    words: list[str]
    spaces: tuple[int, ...]  # counted from `start`


def parse_docs(
    docs: Sequence[Doc],
    parse: Callable[[list[list[str]]], Forest],
    threads: int | None,
    keep_tags: bool,
) -> None:
    """Store each sentence's tree in its Doc, and set the tokens' attributes.

    The Docs share one vocabulary.
    """
    sentences = list(_sentences(docs))
    starts = range(0, len(sentences), _SENTENCES_PER_TASK)
    groups = [sentences[start : start + _SENTENCES_PER_TASK] for start in starts]
    words = ([sentence.words for sentence in group] for group in groups)
    forests = ordered_map(parse, words, thread_count(threads) if len(groups) > 1 else 1)
    values: _Values = {}
    rows = []
    for group, forest in zip(groups, forests, strict=True):
        _store(group, _with_own_tags(forest, group) if keep_tags else forest)
        if values := _token_values(group, forest, docs[0].vocab, keep_tags):
            rows.append(np.array(list(values.values())).T)
    if rows:
        table, attributes, end = np.concatenate(rows), list(values), 0
        for doc in filter(len, docs):
            start, end = end, end + len(doc)
            doc.from_array(attributes, table[start:end])


def _sentences(docs: Sequence[Doc]) -> Iterator[_Sentence]:
    """The Docs' sentences, read from arrays, since making a Token or a Span of each is slow."""
    table = np.concatenate([doc.to_array([ORTH, SENT_START]) for doc in docs])
    texts = list(map(docs[0].vocab.strings.__getitem__, table[:, 0].tolist()))
    white_space = set(filter(str.isspace, texts))
    marks = table[:, 1].astype(np.int8).tobytes()
    base = 0  # the number of tokens in the earlier Docs
    for doc in docs:
        length = len(doc)
        for start, end in _sentence_ranges(doc, marks[base : base + length]):
            words = texts[base + start : base + end]
            spaces: tuple[int, ...] = ()
            if white_space and not white_space.isdisjoint(words):
                spaces = tuple(place for place, word in enumerate(words) if word in white_space)
                words = [word for word in words if word not in white_space]
            yield _Sentence(doc, start, end, doc[start].idx if start else 0, words, spaces)
        base += length


def _sentence_ranges(doc: Doc, marks: bytes) -> list[tuple[int, int]]:
    """The ranges of `doc.sents`. Each token's mark is 1 if it starts a sentence, or 0 if unset."""
    # A Doc that is plainly one sentence needs no Span.
    if marks and 0 not in marks and 1 not in marks[1:] and "sents" not in doc.user_hooks:
        return [(0, len(marks))]
    try:
        return [(span.start, span.end) for span in doc.sents]
    except ValueError:
        raise InputError(
            'the fastrnn component needs sentences: put nlp.add_pipe("sentencizer") before it'
        ) from None


def _with_own_tags(forest: Forest, sentences: list[_Sentence]) -> Forest:
    """The trees with the tags of their Docs, for the tokens that have one."""
    tokens = (token for each in sentences for token in each.doc[each.start : each.end])
    given = [escape_label(token.tag_) for token in tokens if not token.text.isspace()]
    names = [*forest.names, *sorted(set(given).difference(forest.names))]
    ids = {name: number for number, name in enumerate(names)}
    tags = [ids[tag] if tag else own for tag, own in zip(given, forest.tags.tolist(), strict=True)]
    return replace(forest, names=names, tags=np.array(tags, np.int32))


def _store(sentences: list[_Sentence], forest: Forest) -> None:
    """Keep each tree in `user_data`, as plain values that DocBin can save."""
    optional: list[tuple[object, ...]] = [()] * len(sentences)
    if forest.confidences is not None or forest.language != "english":
        values = () if forest.confidences is None else tuple(forest.confidences.tolist())
        bounds = pairwise(forest.phrase_bounds.tolist())
        optional = [(values[start:end], forest.language) for start, end in bounds]
    for sentence, brackets, more in zip(sentences, forest.strings(), optional, strict=True):
        doc, start, end, start_char, _, spaces = sentence
        doc.user_data[storage_key(start_char)] = (brackets, end - start, spaces, *more)


def _token_values(
    sentences: list[_Sentence], forest: Forest, vocab: Vocab, keep_tags: bool
) -> _Values:
    """The attributes of every token of the sentences, white space included."""
    firsts, spaces, total = [], [], 0
    for sentence in sentences:
        firsts.append(total)
        if sentence.spaces:
            spaces += [total + place for place in sentence.spaces]
        total += sentence.end - sentence.start
    is_word = np.ones(total, bool)
    is_word[spaces] = False

    def column(ids: Ints, add: Callable[[str], int], for_spaces: str) -> NDArray[np.uint64]:
        hashes = np.zeros(len(forest.names), np.uint64)
        for number in np.bincount(ids).nonzero()[0].tolist():
            hashes[number] = add(forest.names[number])
        values = np.full(total, add(for_spaces), np.uint64)
        values[is_word] = hashes[ids]
        return values

    result = {} if keep_tags else {TAG: column(forest.tags, vocab.strings.add, "_SP")}
    if forest.heads is not None and forest.relations is not None:
        heads = _head_offsets(forest, forest.heads, is_word, firsts)
        result[HEAD] = heads.view(np.uint64)
        result[DEP] = column(forest.relations, vocab.strings.add, "dep")
        result[DEP][heads == 0] = vocab.strings.add("ROOT")
    if forest.universal_tags is not None:
        # spaCy takes no universal tag but its own.
        result[POS] = column(forest.universal_tags, lambda tag: IDS.get(tag, IDS["X"]), "SPACE")
    if forest.features is not None:
        result[MORPH] = column(forest.features, vocab.morphology.add, "_")
    if forest.lemma_rules is not None:
        result[LEMMA] = np.empty(total, np.uint64)
        result[LEMMA][is_word] = list(
            map(vocab.strings.add, lemmas_of(Columns(vars(forest))) or ())
        )
        # White space is its own lemma, as elsewhere in spaCy.
        result[LEMMA][spaces] = [x.doc[x.start + at].orth for x in sentences for at in x.spaces]
    return result


def _head_offsets(
    forest: Forest, heads: Ints, is_word: NDArray[np.bool_], firsts: list[int]
) -> NDArray[np.int64]:
    """The distance from each token to its head, which is 0 for a root.

    White space depends on the token before it, or at the start of a sentence on the one after.
    """
    places = np.flatnonzero(is_word)
    governors = places[heads.clip(0) + forest.token_bounds[forest.token_trees()]]
    offsets = np.full(len(is_word), -1, np.int64)
    offsets[places] = np.where(heads < 0, 0, governors - places)
    for sentence in np.flatnonzero(~is_word[firsts]).tolist():
        first, (word, end) = firsts[sentence], forest.token_bounds[sentence : sentence + 2]
        if word < end:
            offsets[first : places[word]] = 1
        else:
            offsets[first] = 0
    return offsets
