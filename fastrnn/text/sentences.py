"""Splitting a stream of text into tokenized sentences, by the rules of any language."""

import re
from collections.abc import Callable, Iterable, Iterator

from fastrnn.base.arrays import Ints
from fastrnn.text.tokenizer import Tokens, settled_length, skeleton

LONGEST_SENTENCE = 1 << 16  # characters; a longer one is cut at a space
LOOK_BEHIND = 512  # characters before a sentence that a language's rules may read
LOOK_AHEAD = 768  # characters of a line, after a place, that they may read
WIDEST_WRAP = 160  # characters; a longer line was not hard-wrapped

_NEXT_LINE = re.compile(rb"([ \r\n]{0,256})([^\r\n]{0,256})")


def ready_length(skeleton: bytes) -> int:
    """The places before this offset have the rest of their line, or as much as any rule reads."""
    first = max(len(skeleton) - LOOK_AHEAD, 0)
    last_line_end = max(skeleton.rfind(b"\n", first), skeleton.rfind(b"\r", first))
    return max(last_line_end, len(skeleton) - LOOK_AHEAD) + 1


def next_line(skeleton: bytes, at: int) -> tuple[int, bytes, int]:
    """How many lines end in the white space at `at`, the rest of the line after it, and its end."""
    found = _NEXT_LINE.match(skeleton, at)
    assert found is not None
    gap, ahead = found.groups()
    return 0 if gap == b" " else len((gap + b".").splitlines()) - 1, ahead, found.end()


class SentenceStream:
    """Holds the unfinished end of a document. The arguments are methods of a `Language`."""

    def __init__(
        self,
        find_sentences: Callable[[str, bytes, int, int], tuple[Ints, int, int]],
        tokenize: Callable[[str, Ints, bytes], Tokens],
    ) -> None:
        self.find_sentences, self.tokenize = find_sentences, tokenize
        self.text, self.skeleton = "", b""
        self.offset = 0  # of `text` in the document
        self.start = 0  # of the unfinished sentence
        self.scanned = 0  # no sentence ends between `start` and here

    def feed(self, chunk: str, chunk_skeleton: bytes, final: bool) -> Iterator[tuple[Tokens, int]]:
        """Yield any sentences that a chunk completes, as one batch with its offset."""
        text = self.text + chunk
        # With a blank line after it, the document's end needs no rule of its own.
        classes = self.skeleton + chunk_skeleton + b"\n\n" * final
        ranges, start, scanned = self.find_sentences(text, classes, self.start, self.scanned)
        if len(ranges):
            first, last = int(ranges[0, 0]), int(ranges[-1, 1])
            tokens = self.tokenize(text[first:last], ranges - first, classes[first:last])
            tokens.ranges[:, 1] = tokens.offsets[tokens.bounds[1:] - 1, 1]
            yield tokens, self.offset + first
        done = max(start - LOOK_BEHIND, 0)
        self.text, self.skeleton, self.offset = text[done:], classes[done:], self.offset + done
        self.start, self.scanned = start - done, scanned - done

    def split(self, chunks: Iterable[str]) -> Iterator[tuple[Tokens, int]]:
        """Feed all the chunks of a document, without cutting a terminal code in two."""
        held = ""
        for chunk in chunks:
            text = held + chunk
            cut = settled_length(text)
            text, held = text[:cut], text[cut:]
            yield from self.feed(text, skeleton(text), final=False)
        yield from self.feed(held, skeleton(held), final=True)
