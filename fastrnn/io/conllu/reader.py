"""Reading dependency treebanks in CoNLL-U."""

from __future__ import annotations

import os
import re
from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from itertools import chain, count
from typing import NamedTuple

import numpy as np

from fastrnn.base.arrays import Ints, bounds_of
from fastrnn.errors import InputError
from fastrnn.forest.forest import Forest
from fastrnn.forest.labels import TOP
from fastrnn.io.files import FilePath, display_name, files_under, read_lines, suffix_of
from fastrnn.io.treebank.reader import Batch, OnMalformed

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
    if "" in fields:
        raise _MalformedError(number, f"{FIELDS[fields.index('')]} is empty; write _ for nothing")
    return fields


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


def _sentence(first: int, lines: Sequence[str]) -> _Words | None:
    """The words of a sentence's lines. Comments, multiword tokens and empty nodes are skipped."""
    words: list[tuple[str, str, str, int, str, bool]] = []
    numbers: list[int] = []
    token_end, token_line, token_space = 0, 0, True  # of the latest multiword token
    for number, line in enumerate(lines, first):
        if line[0] == "#":
            if words:
                raise _MalformedError(number, "a comment inside a sentence; is a blank line lost?")
            continue
        name, form, _, universal_tag, tag, _, head, relation, _, misc = _fields(number, line)
        space_after, expected = "SpaceAfter=No" not in misc, len(words) + 1
        if name != str(expected):
            token, empty = _RANGE.fullmatch(name), _EMPTY_NODE.fullmatch(name)
            if token and token_end < int(token[1]) == expected < int(token[2]):
                token_end, token_line, token_space = int(token[2]), number, space_after
            elif not (empty and int(empty[1]) == len(words)):
                raise _MalformedError(
                    number, f"ID is {name[:20]!r} where word {expected} is expected"
                )
            continue
        if not (head.isascii() and head.isdigit() and len(head) < 10):
            raise _MalformedError(number, f"HEAD is {head[:20]!r}, not a word's number or 0")
        if relation == "_":
            raise _MalformedError(number, "the word has no relation in DEPREL")
        if (universal_tag + relation).split() != [universal_tag + relation]:
            raise _MalformedError(number, "UPOS or DEPREL has white space")
        if expected <= token_end:
            space_after = token_space and expected == token_end
        words.append((form, universal_tag, tag, int(head) - 1, relation, space_after))
        numbers.append(number)
    if token_end > len(words):
        raise _MalformedError(token_line, "the multiword token runs past the end of its sentence")
    if not words:
        return None
    columns = _Words(*zip(*words, strict=True))
    _check_tree(columns.heads, numbers)
    return columns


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


def _forest(sentences: Sequence[_Words]) -> Forest:
    words = _Words(*(list(chain(*column)) for column in zip(*sentences, strict=True)))
    ids: dict[str, int] = defaultdict(count().__next__)

    def numbered(names: Sequence[str]) -> Ints:
        return np.fromiter(map(ids.__getitem__, names), np.int32, len(names))

    bounds = bounds_of([len(sentence.forms) for sentence in sentences])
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
        names=list(ids),
    )


def _batches(path: FilePath, on_malformed: OnMalformed, encoding: str | None) -> Iterator[Batch]:
    name, size = display_name(path), 0
    sentences: list[_Words] = []
    lines: list[int] = []
    for first, block in _blocks(read_lines(path, encoding=encoding)):
        try:
            words = _sentence(first, block)
        except _MalformedError as error:
            if on_malformed is None:
                raise InputError(f"{name}, {error}") from None
            on_malformed(InputError(f"{name}, {error}"))
            continue
        if words is not None:
            sentences.append(words)
            lines.append(first)
            size += len(words.forms)
        if size >= _BATCH_WORDS:
            yield Batch(_forest(sentences), name, np.array(lines, np.int64))
            sentences, lines, size = [], [], 0
    if sentences:
        yield Batch(_forest(sentences), name, np.array(lines, np.int64))


def is_conllu(path: str) -> bool:
    """Whether a file's name says that it is CoNLL-U, compressed or not."""
    return suffix_of(path) == ".conllu"


def read_conllu(
    paths: Iterable[FilePath], *, on_malformed: OnMalformed = None, encoding: str | None = None
) -> Iterator[Batch]:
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
