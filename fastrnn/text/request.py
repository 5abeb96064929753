"""What every parser is asked: tokenized sentences, with any given tags and required phrases."""

from __future__ import annotations

from collections.abc import Iterable, Iterator, Sequence
from itertools import chain
from typing import NamedTuple, Protocol

import numpy as np

from fastrnn.base.arrays import Ints, bounds_of
from fastrnn.errors import InputError
from fastrnn.forest.forest import Forest
from fastrnn.text.tokenizer import Tokens

LONGEST_SENTENCE = 400
# The most trees in an n-best list.
LONGEST_LIST = 100
Span = tuple[int, int]
_STOPS = (frozenset(".!?;。！？"), frozenset(",:、"))


class Request(NamedTuple):
    """A batch of sentences. `tags` has one for each token, and `spans` a list for each sentence.

    `base` is the offset of `tokens.text` in its document. Without it, each sentence stands alone.
    """

    tokens: Tokens
    tags: Sequence[str] | None = None
    spans: Sequence[Sequence[Span]] | None = None
    base: int | None = None

    def too_long(self) -> list[tuple[int, int]]:
        """The index and length of each sentence that must be parsed in pieces."""
        if len(self.tokens.offsets) <= LONGEST_SENTENCE:
            return []
        lengths = np.diff(self.tokens.bounds)
        return [(int(i), int(lengths[i])) for i in np.flatnonzero(lengths > LONGEST_SENTENCE)]

    def required(self) -> Ints | None:
        """Any required phrases, in order, as (start, end) among all the request's tokens."""
        if not self.spans:
            return None
        spans = [
            (first + start, first + end)
            for first, given in zip(self.tokens.bounds.tolist(), self.spans, strict=False)
            for start, end in given
        ]
        return np.array(sorted(spans), np.int32) if spans else None

    def pieces(self) -> Ints:
        """Sentence bounds, shape (pieces + 1,), with empty sentences dropped and long ones cut."""
        bounds = self.tokens.bounds
        cuts = [cut for sentence, _ in self.too_long() for cut in self._cuts(sentence)]
        if cuts:
            bounds = np.sort(np.concatenate([bounds, np.array(cuts, np.int32)]))
        return np.concatenate([bounds[:1], bounds[1:][bounds[1:] > bounds[:-1]]])

    def _cuts(self, sentence: int) -> Iterator[int]:
        """Cut after punctuation where that is possible, and never inside a required phrase."""
        text, offsets, bounds, _ = self.tokens
        first, last = bounds[sentence : sentence + 2].tolist()
        spans = self.spans[sentence] if self.spans else ()
        inside = {first + place for start, end in spans for place in range(start + 1, end)}

        def merit(cut: int) -> tuple[int, int]:
            word = text[offsets[cut - 1, 0] : offsets[cut - 1, 1]]
            late = cut - first > LONGEST_SENTENCE // 4
            return late * (2 * (word in _STOPS[0]) + (word in _STOPS[1])), cut

        while last - first > LONGEST_SENTENCE:
            places = range(first + 1, first + LONGEST_SENTENCE + 1)
            first = max((cut for cut in places if cut not in inside), key=merit)
            yield first


class Engine(Protocol):
    """The interface shared by the chart parser, the SSN and the reranker."""

    def parse(self, request: Request) -> Forest:
        """The best tree of each sentence."""

    def parse_nbest(self, request: Request, count: int) -> Forest:
        """Up to `count` distinct trees for each sentence, best first, with their `owners`."""


def joined_ranges(lengths: Iterable[int]) -> Ints:
    """Where strings of these lengths lie once they are joined by one character."""
    ends = bounds_of(np.fromiter(lengths, np.int32) + 1)
    return np.stack([ends[:-1], ends[1:] - 1], axis=1)


def _from_one_list(words: Sequence[str]) -> Tokens:
    """For a few words, a loop is quicker than arithmetic on arrays."""
    text, start = " ".join(words), 0
    numbers = [0, len(words), 0, len(text)]
    for word in words:
        numbers += (start, start + len(word))
        start += len(word) + 1
    pairs = np.array(numbers, np.int32).reshape(-1, 2)
    return Tokens(text, pairs[2:], pairs[0], pairs[1:2])


def from_words(sentences: Sequence[Sequence[str]]) -> Tokens:
    """Sentences that are lists of tokens already."""
    if len(sentences) == 1:
        return _from_one_list(sentences[0])
    words = list(chain.from_iterable(sentences))
    offsets, bounds = joined_ranges(map(len, words)), bounds_of([len(s) for s in sentences])
    starts = np.append(offsets[:, 0], offsets[-1, 1] + 1 if words else 0).astype(np.int32)[bounds]
    ranges = np.stack([starts[:-1], np.maximum(starts[1:] - 1, starts[:-1])], axis=1)
    return Tokens(" ".join(words), offsets, bounds, ranges)


def checked_strings(values: object, kind: str = "token") -> list[str]:
    """A list of tokens or tags, none of them empty."""
    if isinstance(values, str | bytes | bytearray | set | dict) or not isinstance(values, Iterable):
        raise InputError(f"expected a list of {kind}s, not {type(values).__name__}")
    strings = list(values)
    if not set(map(type, strings)) <= {str} or not all(strings):
        for index, value in enumerate(strings):
            if not isinstance(value, str) or not value:
                raise InputError(f"{kind} {index} must be a non-empty string, not {value!r}")
    return strings


def checked_spans(spans: Iterable[Span], length: int) -> list[Span]:
    """Required phrases that lie in the sentence and can all be in one tree."""
    try:
        given = {(start.__index__(), end.__index__()) for start, end in spans}
    except (AttributeError, TypeError, ValueError):
        raise InputError("spans must be (start, end) pairs of whole numbers") from None
    ordered = sorted(given, key=lambda span: (span[0], -span[1]))
    around: list[Span] = []
    for span in ordered:
        if not 0 <= span[0] < span[1] <= length:
            raise InputError(f"span {span} is empty or lies outside the {length} tokens")
        if span[1] - span[0] > LONGEST_SENTENCE:
            raise InputError(f"span {span} is longer than {LONGEST_SENTENCE} tokens")
        while around and around[-1][1] <= span[0]:
            around.pop()
        if around and around[-1][1] < span[1]:
            raise InputError(f"spans {around[-1]} and {span} cross")
        around.append(span)
    return ordered
