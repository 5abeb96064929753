"""Reading plain text line by line."""

from __future__ import annotations

from collections.abc import Callable, Iterable, Iterator

from fastrnn.base.arrays import bounds_of
from fastrnn.errors import InputError
from fastrnn.forest.brackets import escape_label
from fastrnn.io.batching import in_parts, sentence_part
from fastrnn.io.documents import Batch, Document, SentenceBatch
from fastrnn.io.files import LINE_LIMIT, Block, blocks_of, decoding_fault
from fastrnn.io.line_sentences import LineBatch, split_lines
from fastrnn.languages import Language
from fastrnn.text._lines import count_line_feeds, line_ranges
from fastrnn.text.request import Request
from fastrnn.text.tokenizer import split_spaces, split_tagged


def read_line_batches(
    file: Document,
    texts: Iterable[str],
    mode: str,
    language: Language,
    report: Callable[[str], object],
) -> Iterator[Batch]:
    """A batch for each block of lines. A line that cannot be read is reported, and made blank.

    Besides the values of `--input`, `mode` may be "side by side", which parses the sentences of a
    line apart and puts them under one root, or "apart", which gives each its own tree.
    """

    def prepared(text: str) -> SentenceBatch | LineBatch:
        if fault := decoding_fault(text):
            raise InputError(fault[1])
        if mode == "apart":
            return sentence_part(file, Request(split_lines(text, language)[0]))
        if mode == "tagged":
            tokens, tags = split_tagged(text, line_ranges(text))
            request = Request(tokens, [escape_label(tag) for tag in tags])
            return sentence_part(file, request, unit="line")
        if mode == "tokens":
            return sentence_part(file, Request(split_spaces(text, line_ranges(text))), unit="line")
        return LineBatch(
            ids=[file.id],
            has_text=[not text.isspace()],
            bounds=bounds_of([count_line_feeds(text)]),
            text=text,
            file=file.place,
            language=language,
            split=mode == "side by side",
        )

    def checked(number: int, line: str) -> str:
        try:
            prepared(f"{line}\n")
        except InputError as error:
            report(f"{file.place}, line {number}: refused: {error}")
            return "\n"
        return f"{line}\n"

    def part(block: Block) -> SentenceBatch | LineBatch:
        for number in block.refused:
            report(f"{file.place}, line {number}: refused: it is longer than 1 MiB")
        try:
            return prepared(block.text)
        except InputError:
            lines = enumerate(block.text[:-1].split("\n"), block.first_line)
            return prepared("".join(checked(number, line) for number, line in lines))

    return in_parts(file, map(part, blocks_of(texts, LINE_LIMIT)))
