"""Reading dependency treebanks in CoNLL-U."""

from __future__ import annotations

import os
import re
from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from functools import cache
from itertools import chain, count
from typing import NamedTuple

import numpy as np

from fastrnn.base.arrays import Ints, bounds_of
from fastrnn.base.paths import FilePath
from fastrnn.errors import InputError
from fastrnn.forest.forest import Forest
from fastrnn.forest.labels import TOP
from fastrnn.forest.lemmas import NO_LEMMA, rule_for
from fastrnn.io.files import display_name, files_under, read_lines, suffix_of
from fastrnn.io.treebank.reader import FileTrees, OnMalformed

FIELDS = ("ID", "FORM", "LEMMA", "UPOS", "XPOS", "FEATS", "HEAD", "DEPREL", "DEPS", "MISC")
_BATCH_WORDS = 50_000
_RANGE, _EMPTY_NODE = re.compile(r"([0-9]{1,9})-([0-9]{1,9})"), re.compile(r"([0-9]{1,9})\.[0-9]+")


class _Words(NamedTuple):
    forms: Sequence[str]
    universal_tags: Sequence[str]
    tags: Sequence[str]
    heads: Sequence[int]  # from 0; the root's is -1
    relations: Sequence[str]
    spaces_after: Sequence[bool]
    lemmas: Sequence[str]
    features: Sequence[str]


MultiwordToken = tuple[int, int, str]  # its first word from 0, its end, and its form


class _Sentence(NamedTuple):
    line: int
    words: _Words
    multiword_tokens: list[MultiwordToken]


class _MalformedError(Exception):
    def __init__(self, line: int, cause: str) -> None:
        super().__init__(f"line {line}: {cause}")


def _fields(number: int, line: str) -> list[str]:
    fields = line.split("\t")
    if len(fields) != len(FIELDS):
        if line.lstrip().startswith("("):
            raise _MalformedError(number, "this is a bracketed tree, not CoNLL-U")
        cause = (
            f"CoNLL-U has {len(FIELDS)} fields separated by tabs, and this line has {len(fields)}"
        )
        raise _MalformedError(number, cause)
    return fields


def _check_labels(number: int, fields: Sequence[str]) -> None:
    """Refuse a word that a model could not learn from."""
    if "" in fields:
        raise _MalformedError(number, f"{FIELDS[fields.index('')]} is empty; write _ for nothing")
    if fields[7] == "_":
        raise _MalformedError(number, "the word has no relation in DEPREL")
    labels = fields[3] + fields[5] + fields[7]
    if labels.split() != [labels]:
        raise _MalformedError(number, "UPOS, FEATS or DEPREL has white space")


def _check_tree(heads: Sequence[int], lines: Sequence[int]) -> None:
    if max(heads) >= len(heads):
        cause = f"HEAD is {max(heads) + 1}, but the sentence has {len(heads)} words"
        raise _MalformedError(lines[heads.index(max(heads))], cause)
    if heads.count(-1) > 1:
        second = heads.index(-1, heads.index(-1) + 1)
        raise _MalformedError(lines[second], "a second word has HEAD 0; a sentence has one root")
    reached_from = [-1] * len(heads)
    for first in range(len(heads)):
        word = first
        while word >= 0 and reached_from[word] < 0:
            reached_from[word], word = first, heads[word]
        if word >= 0 and reached_from[word] == first:
            raise _MalformedError(lines[word], f"the heads of word {word + 1} lead back to it")


def _sentence(first: int, lines: Sequence[str], check_labels: bool) -> _Sentence | None:
    """The sentence in some lines, if they have words. Comments and empty nodes are skipped."""
    words: list[tuple[str, str, str, int, str, bool, str, str]] = []
    multiword_tokens: list[MultiwordToken] = []
    numbers: list[int] = []
    token_end, token_line, token_space = 0, 0, True  # of the latest multiword token
    for number, line in enumerate(lines, first):
        if line[0] == "#":
            if words:
                raise _MalformedError(number, "a comment inside a sentence; is a blank line lost?")
            continue
        fields = _fields(number, line)
        name, form, lemma, universal_tag, tag, features, head, relation, _, misc = fields
        space_after, expected = "SpaceAfter=No" not in misc, len(words) + 1
        if name != str(expected):
            token, empty = _RANGE.fullmatch(name), _EMPTY_NODE.fullmatch(name)
            if token and token_end < int(token[1]) == expected < int(token[2]):
                token_end, token_line, token_space = int(token[2]), number, space_after
                multiword_tokens.append((len(words), token_end, form))
            elif not (empty and int(empty[1]) == len(words)):
                raise _MalformedError(
                    number, f"ID is {name[:20]!r} where word {expected} is expected"
                )
            continue
        if not (head.isascii() and head.isdigit() and len(head) < 10):
            raise _MalformedError(number, f"HEAD is {head[:20]!r}, not a word's number or 0")
        if check_labels:
            _check_labels(number, fields)
        if expected <= token_end:
            space_after = token_space and expected == token_end
        words.append(
            (form, universal_tag, tag, int(head) - 1, relation, space_after, lemma, features)
        )
        numbers.append(number)
    if token_end > len(words):
        raise _MalformedError(token_line, "the multiword token runs past the end of its sentence")
    if not words:
        return None
    columns = _Words(*zip(*words, strict=True))
    _check_tree(columns.heads, numbers)
    return _Sentence(first, columns, multiword_tokens)


def _blocks(lines: Iterator[str]) -> Iterator[tuple[int, list[str]]]:
    """Each run of lines that are not blank, with the number of its first."""
    run: list[str] = []
    for number, line in enumerate(chain(lines, [""]), 1):
        # Files that were joined each bring their byte order mark.
        if line := line.lstrip("\ufeff").rstrip():
            run.append(line)
        elif run:
            yield number - len(run), run
            run = []


def _lemma_rule(form: str, lemma: str) -> str:
    return NO_LEMMA if lemma == "_" else rule_for(form, lemma)


def _forest(sentences: Sequence[_Sentence]) -> Forest:
    columns = zip(*(sentence.words for sentence in sentences), strict=True)
    words = _Words(*(list(chain(*column)) for column in columns))
    ids: dict[str, int] = defaultdict(count().__next__)

    def numbered(names: Sequence[str]) -> Ints:
        return np.fromiter(map(ids.__getitem__, names), np.int32, len(names))

    bounds = bounds_of([len(sentence.words.forms) for sentence in sentences])
    forms, gaps = words.forms, np.array(words.spaces_after)
    gaps[bounds[1:] - 1] = True
    lengths = np.fromiter(map(len, forms), np.int32, len(forms))
    starts = bounds_of(lengths + gaps)[:-1]
    offsets = np.stack([starts, starts + lengths], axis=1)
    return Forest(
        text="".join([form + " " * gap for form, gap in zip(forms, gaps.tolist(), strict=True)]),
        token_bounds=bounds,
        phrase_bounds=np.arange(len(bounds), dtype=np.int32),
        ranges=np.stack([starts[bounds[:-1]], offsets[bounds[1:] - 1, 1]], axis=1),
        offsets=offsets,
        tags=numbered(words.tags),
        labels=numbered([TOP] * len(sentences)),
        starts=np.zeros(len(sentences), np.int32),
        ends=np.diff(bounds),
        parents=np.full(len(sentences), -1, np.int32),
        heads=np.array(words.heads, np.int32),
        relations=numbered(words.relations),
        universal_tags=numbered(words.universal_tags),
        lemma_rules=numbered(list(map(cache(_lemma_rule), forms, words.lemmas))),
        features=numbered(words.features),
        names=list(ids),
    )


def _sentences(
    path: FilePath, on_malformed: OnMalformed, encoding: str | None, *, check_labels: bool
) -> Iterator[_Sentence]:
    for first, block in _blocks(read_lines(path, encoding=encoding)):
        try:
            if sentence := _sentence(first, block, check_labels):
                yield sentence
        except _MalformedError as error:
            located = InputError(f"{display_name(path)}, {error}")
            if on_malformed is None:
                raise located from None
            on_malformed(located)


def _batch(path: FilePath, sentences: Sequence[_Sentence]) -> FileTrees:
    lines = np.array([sentence.line for sentence in sentences], np.int64)
    return FileTrees(_forest(sentences), display_name(path), lines)


def _batches(
    path: FilePath, on_malformed: OnMalformed, encoding: str | None
) -> Iterator[FileTrees]:
    sentences, size = [], 0
    for sentence in _sentences(path, on_malformed, encoding, check_labels=True):
        sentences.append(sentence)
        size += len(sentence.words.forms)
        if size >= _BATCH_WORDS:
            yield _batch(path, sentences)
            sentences, size = [], 0
    if sentences:
        yield _batch(path, sentences)


def read_for_scoring(
    path: FilePath, *, encoding: str | None = None
) -> tuple[FileTrees, list[MultiwordToken]]:
    """A whole file, whose labels may be missing, and its multiword tokens among all its words."""
    sentences = list(_sentences(path, None, encoding, check_labels=False))
    if not sentences:
        raise InputError(f"{display_name(path)}: there are no sentences in it")
    batch = _batch(path, sentences)
    firsts = batch.forest.token_bounds.tolist()
    return batch, [
        (first + start, first + end, form)
        for first, sentence in zip(firsts, sentences, strict=False)
        for start, end, form in sentence.multiword_tokens
    ]


def is_conllu(path: str) -> bool:
    """Whether a file's name says that it is CoNLL-U, compressed or not."""
    return suffix_of(path) == ".conllu"


def read_conllu(
    paths: Iterable[FilePath], *, on_malformed: OnMalformed = None, encoding: str | None = None
) -> Iterator[FileTrees]:
    """The basic dependencies of some files, and of the `.conllu` files in some folders.

    Each tree is a root over its words, and its tags are the XPOS field. A malformed sentence
    raises `InputError` with its file and line, or goes to `on_malformed`.
    """
    for path in [os.fspath(path) for path in paths]:
        files = list(filter(is_conllu, files_under(path))) if os.path.isdir(path) else [path]
        if not files:
            raise InputError(f"{path}: the folder holds no .conllu files")
        for file in files:
            yield from _batches(file, on_malformed, encoding)
