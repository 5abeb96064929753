"""The input modes in which each line is answered by one tree."""

from __future__ import annotations

from collections.abc import Callable, Iterable, Iterator

from fastrnn.errors import InputError
from fastrnn.forest.brackets import escape_label
from fastrnn.io.batching import in_parts, sentence_part
from fastrnn.io.documents import Batch, Document, SentenceBatch
from fastrnn.io.files import LINE_LIMIT, Block, blocks_of, decoding_fault
from fastrnn.languages import Language
from fastrnn.text.request import Request
from fastrnn.text.tokenizer import line_ranges, split_spaces, split_tagged


def read_line_batches(
    file: Document,
    texts: Iterable[str],
    mode: str,
    language: Language,
    report: Callable[[str], object],
) -> Iterator[Batch]:
    """A batch for each block of lines. A line that cannot be read is reported, and made blank."""

    def tokenized(text: str) -> Request:
        if fault := decoding_fault(text):
            raise InputError(fault[1])
        if mode == "tagged":
            tokens, tags = split_tagged(text, line_ranges(text))
            return Request(tokens, [escape_label(tag) for tag in tags])
        split = language.tokenize if mode == "lines" else split_spaces
        return Request(split(text, line_ranges(text)))

    def checked(number: int, line: str) -> str:
        try:
            tokenized(f"{line}\n")
        except InputError as error:
            report(f"{file.place}, line {number}: refused: {error}")
            return "\n"
        return f"{line}\n"

    def part(block: Block) -> SentenceBatch:
        for number in block.refused:
            report(f"{file.place}, line {number}: refused: it is longer than 1 MiB")
        try:
            request = tokenized(block.text)
        except InputError:
            lines = enumerate(block.text[:-1].split("\n"), block.first_line)
            request = tokenized("".join(checked(number, line) for number, line in lines))
        return sentence_part(file, request, unit="line")

    return in_parts(file, map(part, blocks_of(texts, LINE_LIMIT)))
