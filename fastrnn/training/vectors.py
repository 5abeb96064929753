"""Word vectors in word2vec or GloVe text form, reduced to a model's width."""

from __future__ import annotations

import os
import re
from collections.abc import Collection, Iterator
from contextlib import suppress
from itertools import chain, islice

import numpy as np

from fastrnn.base.arrays import Floats
from fastrnn.base.paths import FilePath
from fastrnn.errors import InputError
from fastrnn.io.files import display_name, read_lines, read_text
from fastrnn.text._words import keys_of

# The root mean square of the values that a model starts from.
SCALE = 0.4
LINES_SKIMMED_TOGETHER = 256
Line = tuple[int, str]  # its number and its text

_HEADER = re.compile(r"[ \t]*([0-9]{1,18})[ \t]+([0-9]{1,18})[ \t]*")
_FIELD = re.compile(r"[^ \t]+")
# In Latin-1: fastText's magic number, or word2vec's header and a word with raw bytes after it.
_BINARY = re.compile(r"\xba\x16O/|[0-9]+ [0-9]+\n[^ ]+ [\t\r -~]{0,64}[^\t\n\r -~]")


def _is_number(text: str) -> bool:
    try:
        float(text)
    except ValueError:
        return False
    return True


def _fields(line: str) -> list[str]:
    return [part for part in line.replace("\t", " ").split(" ") if part]


def _entry(line: str, width: int, place: str) -> tuple[str, Floats]:
    """A line's word, which may have spaces in it, and its vector."""
    parts = _fields(line)
    if not width or len(parts) <= width or (parts[1:-width] and _is_number(parts[-width - 1])):
        wanted = f"{width} numbers" if width else "its numbers"
        raise InputError(f"{place}: expected a word and {wanted}, found {len(parts)} fields")
    try:
        with np.errstate(over="ignore"):
            vector = np.array(parts[-width:], np.float32)
    except ValueError:
        wrong = next(part for part in parts[-width:] if not _is_number(part))
        raise InputError(f"{place}: {wrong[:40]!r} is not a number") from None
    if not (np.abs(vector) < 1e9).all():
        raise InputError(f"{place}: a value is infinite, huge or not a number")
    return " ".join(parts[:-width]), vector


def _chosen(
    lines: Iterator[Line], first: int | None, wanted: Collection[str], cased: bool
) -> Iterator[Line]:
    """The `first` lines, and later ones that start with a wanted word, until none is missing."""
    missing = set(wanted)

    def key_of_each(some: list[Line]) -> list[str]:
        return keys_of([next(_FIELD.finditer(line))[0] for _, line in some], cased)

    leading = islice(lines, first)
    while some := list(islice(leading, LINES_SKIMMED_TOGETHER)):
        missing.difference_update(key_of_each(some))
        yield from some
    while missing and (some := list(islice(lines, LINES_SKIMMED_TOGETHER))):
        for line, key in zip(some, key_of_each(some), strict=True):
            if key in missing:
                missing.remove(key)
                yield line


def _is_binary(path: FilePath) -> bool:
    with suppress(InputError):
        if os.path.isfile(path):
            return bool(_BINARY.match(next(read_text(path, encoding="latin-1"), "")))
    return False


def read_vectors(
    path: FilePath,
    *,
    encoding: str | None = None,
    first: int | None = None,
    wanted: Collection[str] = (),
    cased: bool = True,
) -> tuple[list[str], Floats]:
    """Some of a file's words, in its order, and their vectors, shape (words, width).

    They are its `first` words, or all, and then those whose key in a lexicon is `wanted`. Only
    their numbers are read. The count in a header is not used, so a file may have been cut short.
    """
    name = display_name(path)
    lines = (line for line in enumerate(read_lines(path, encoding=encoding), 1) if line[1].strip())
    try:
        top = next(lines, None)
        if header := top and _HEADER.fullmatch(top[1]):
            top = next(lines, None)
        if top is None:
            raise InputError(f"{name}: there are no word vectors in it")
        width = int(header[2]) if header else len(_fields(top[1])) - 1
        # One line is always read whole, which shows whether these are vectors at all.
        chosen = _chosen(chain([top], lines), 1 if first == 0 else first, wanted, cased)
        entries = [_entry(line, width, f"{name}, line {number}") for number, line in chosen]
    except InputError:
        if _is_binary(path):
            raise InputError(
                f"{name}: these vectors are in a binary form, and only text can be read; "
                "use the .vec or .txt file, or gensim's save_word2vec_format(binary=False)"
            ) from None
        raise
    return [word for word, _ in entries], np.stack([vector for _, vector in entries])


def fitted(vectors: Floats, width: int) -> Floats:
    """Centred, scaled, and brought to `width` columns by PCA or by adding zeros."""
    if len(vectors) > 1:
        vectors = vectors - vectors.mean(axis=0)
    if vectors.shape[1] > width and vectors.any():
        from sklearn.decomposition import PCA

        solver = "covariance_eigh" if len(vectors) > vectors.shape[1] else "full"
        with np.errstate(all="ignore"):
            vectors = PCA(min(width, len(vectors)), svd_solver=solver).fit_transform(vectors)
    result = np.zeros((len(vectors), width), np.float32)
    result[:, : vectors.shape[1]] = vectors[:, :width]
    return result * np.float32(SCALE / (np.sqrt(np.mean(result**2)) or 1))
