"""Splitting whole documents, plain or marked up, into sentences."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from itertools import pairwise
from typing import TYPE_CHECKING, NamedTuple

import numpy as np
from numpy.typing import NDArray

from fastrnn.base.arrays import Ints, bounds_of
from fastrnn.base.forks import without_fork
from fastrnn.errors import InputError
from fastrnn.languages import Language
from fastrnn.text.tokenizer import Tokens, skeleton

if TYPE_CHECKING:
    from fastrnn.io.markup.plain import PlainText

# A blank line ends any sentence, and no rule of the splitter looks across one.
_SEPARATOR = "\n\n"


class Sentences(NamedTuple):
    """Tokenized sentences, and where they come from. `tokens.text` has no markup."""

    tokens: Tokens
    owners: Ints  # shape (sentences,): the index of each one's document, in rising order
    bases: NDArray[np.int64]  # shape (sentences,): the offset of each in its document
    # Shape (tokens, 2): the offsets of each token in its document, if any document has markup.
    source_offsets: NDArray[np.int64] | None


def count_line_breaks(gap: str) -> int:
    """The number of line breaks in some white space."""
    return max(gap.count("\n"), gap.count("\r"))


def check_markup(markup: object) -> None:
    """Refuse anything but None and the name of a markup language that can be read."""
    if markup not in (None, "markdown", "html"):
        raise InputError(f"markup must be 'markdown', 'html' or None, not {markup!r}")


def without_markup(document: str, markup: str) -> PlainText:
    """The prose of a Markdown or HTML document, with its offsets in the document."""
    check_markup(markup)
    with without_fork():  # The first call imports modules.
        if markup == "html":
            from fastrnn.io.markup.html import read_html

            return read_html(document)
        from fastrnn.io.markup.markdown import read_markdown

        return read_markdown(document)


def split_documents(documents: Sequence[str | PlainText], language: Language) -> Sentences:
    """Split and tokenize many documents in one pass. Each gives what it would give alone."""
    texts = [each if isinstance(each, str) else each.text for each in documents]
    text, has_markup = _SEPARATOR.join(texts), set(map(type, documents)) - {str}
    if has_markup:
        skeletons = [skeleton(x) if isinstance(x, str) else x.skeleton() for x in documents]
        classes = _SEPARATOR.encode().join(skeletons)
    else:
        classes = skeleton(text)
    with without_fork():  # The first call imports modules.
        tokens, first = language.split_whole(text, classes)
    lengths = np.fromiter(map(len, texts), np.int32, len(texts))
    starts = bounds_of(lengths + len(_SEPARATOR)).astype(np.int64) - first  # in `tokens.text`
    owners = (np.searchsorted(starts, tokens.ranges[:, 0], "right") - 1).astype(np.int32)
    if not has_markup:
        return Sentences(tokens, owners, tokens.ranges[:, 0] - starts[owners], None)
    source_offsets = np.empty((len(tokens.offsets), 2), np.int64)
    token_bounds = np.searchsorted(tokens.offsets[:, 0], starts).tolist()
    for each, start, (a, b) in zip(documents, starts, pairwise(token_bounds), strict=False):
        offsets = tokens.offsets[a:b] - start
        source_offsets[a:b] = offsets if isinstance(each, str) else each.source_offsets(offsets)
    return Sentences(tokens, owners, source_offsets[tokens.bounds[:-1], 0], source_offsets)


def split_in_parts(
    document: PlainText, language: Language, size: int
) -> Iterator[tuple[Sentences, int]]:
    """The sentences of one marked-up document, in parts of about `size` characters of prose.

    Each part comes with the number of line breaks before it.
    """
    (text, offsets, bounds, ranges), owners, bases, sources = split_documents([document], language)
    assert sources is not None
    cuts = np.flatnonzero(np.diff(ranges[:, 0] // size, prepend=-1)).tolist()
    for first, last in pairwise([*cuts, len(ranges)]):
        start, end, inside = ranges[first, 0], ranges[last - 1, 1], slice(*bounds[[first, last]])
        tokens = Tokens(
            text[start:end],
            offsets[inside] - start,
            bounds[first : last + 1] - bounds[first],
            ranges[first:last] - start,
        )
        gap = text[ranges[first - 1, 1] : start] if first else ""
        part = Sentences(tokens, owners[first:last], bases[first:last], sources[inside])
        yield part, count_line_breaks(gap)
