"""The sentences of whole documents, plain or marked up, in batches."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from itertools import pairwise
from typing import TYPE_CHECKING, NamedTuple

import numpy as np
from numpy.typing import NDArray

from fastrnn.base.arrays import Ints, bounds_of
from fastrnn.errors import InputError
from fastrnn.languages import Language
from fastrnn.text.tokenizer import Tokens, skeleton

if TYPE_CHECKING:
    from fastrnn.io.markup.plain import PlainText

MARKUPS = ("markdown", "html")
# A blank line ends any sentence, and no rule of the splitter looks across one.
_BETWEEN = "\n\n"


class Sentences(NamedTuple):
    """Tokenized sentences, and where they come from. `tokens.text` has no markup."""

    tokens: Tokens
    owners: Ints  # shape (sentences,): the index of each one's document, in rising order
    bases: NDArray[np.int64]  # shape (sentences,): the offset of each in its document
    # Shape (tokens, 2): the offsets of each token in its document, if that has markup.
    source_offsets: NDArray[np.int64] | None


def check_markup(markup: object) -> None:
    """Refuse anything but None and the names in `MARKUPS`."""
    if markup is not None and markup not in MARKUPS:
        raise InputError(f"markup must be 'markdown', 'html' or None, not {markup!r}")


def _plain_text(document: str, markup: str) -> PlainText:
    if markup == "html":
        from fastrnn.io.markup.html import read_html

        return read_html(document)
    from fastrnn.io.markup.markdown import read_markdown

    return read_markdown(document)


def split_documents(
    documents: Sequence[str], language: Language, markup: str | None = None
) -> Sentences:
    """Split and tokenize many documents in one pass. Each gives what it would give alone."""
    check_markup(markup)
    if markup is None:
        texts, text = documents, _BETWEEN.join(documents)
        read_as = skeleton(text)
    else:
        plain = [_plain_text(document, markup) for document in documents]
        texts = [each.text for each in plain]
        text = _BETWEEN.join(texts)
        read_as = _BETWEEN.encode().join(each.skeleton() for each in plain)
    tokens, first = language.split_whole(text, read_as)
    lengths = np.fromiter(map(len, texts), np.int32, len(texts))
    starts = bounds_of(lengths + len(_BETWEEN)).astype(np.int64) - first  # in `tokens.text`
    owners = (np.searchsorted(starts, tokens.ranges[:, 0], "right") - 1).astype(np.int32)
    if markup is None:
        return Sentences(tokens, owners, tokens.ranges[:, 0] - starts[owners], None)
    source_offsets = np.empty((len(tokens.offsets), 2), np.int64)
    token_bounds = np.searchsorted(tokens.offsets[:, 0], starts).tolist()
    for each, start, (a, b) in zip(plain, starts, pairwise(token_bounds), strict=False):
        source_offsets[a:b] = each.source_offsets(tokens.offsets[a:b] - start)
    return Sentences(tokens, owners, source_offsets[tokens.bounds[:-1], 0], source_offsets)


def split_marked_up(
    document: str, language: Language, markup: str, size: int = 49152
) -> Iterator[Sentences]:
    """One document's sentences, in batches of about `size` characters of plain text."""
    (text, offsets, bounds, ranges), owners, bases, sources = split_documents(
        [document], language, markup
    )
    cuts = np.flatnonzero(np.diff(ranges[:, 0] // size, prepend=-1)).tolist()
    for first, last in pairwise([*cuts, len(ranges)]):
        start, end, inside = ranges[first, 0], ranges[last - 1, 1], slice(*bounds[[first, last]])
        tokens = Tokens(
            text[start:end],
            offsets[inside] - start,
            bounds[first : last + 1] - bounds[first],
            ranges[first:last] - start,
        )
        in_source = None if sources is None else sources[inside]
        yield Sentences(tokens, owners[first:last], bases[first:last], in_source)
