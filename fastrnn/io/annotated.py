"""Reading files whose sentences are divided already: CoNLL-U, and the JSON of `fastrnn parse`."""

from __future__ import annotations

import re
from collections import deque
from collections.abc import Callable, Iterable, Iterator
from itertools import chain

import numpy as np

from fastrnn.base.arrays import bounds_of
from fastrnn.errors import InputError
from fastrnn.forest.forest import Forest
from fastrnn.io.documents import Document
from fastrnn.io.files import Block
from fastrnn.io.tables.jsonl import numbered_lines, read_object
from fastrnn.io.treebank.reader import FileReader, cleaned_batches
from fastrnn.text.tokenizer import Tokens

OnError = Callable[[InputError], object]

_NEW_DOCUMENT = re.compile(r"#\s*newdoc(?:\s+id\s*=\s*(.+)|\s*)")
_WORD_ID = re.compile(r"\d{1,9}(?:-(?P<last>\d{1,9})|(?P<empty>\.\d+))?")

_Word = tuple[str, bool]  # its form, and whether a space follows it


def read_records(
    file: Document, blocks: Iterable[Block], on_error: OnError, *, clean: bool
) -> Iterator[tuple[Forest, list[Document]]]:
    """The trees in the JSON that `fastrnn parse` wrote, with the document of each."""
    owners: deque[tuple[int, Document]] = deque()  # for the line of each tree that is to come

    def trees() -> Iterator[Block]:
        """Blocks that have each record's tree on the record's own line."""
        document, latest = file, -1
        for block in blocks:
            lines = [""] * block.text.count("\n")
            for number, line in numbered_lines(block):
                try:
                    name, sentence, tree = _record(line, file.id)
                except InputError as error:
                    on_error(InputError(f"{file.place}, line {number}: {error}"))
                    continue
                if name != document.id or sentence <= latest or document is file:
                    document = Document(name, "", file.file, number)
                latest = sentence
                if " " in tree:  # The tree of a blank line is a bare root.
                    lines[number - block.first_line] = tree.replace("\n", " ")
                    owners.append((number, document))
            yield block._replace(text="\n".join(lines) + "\n")

    def owner(line: int) -> Document:
        while owners[0][0] < line:
            owners.popleft()
        return owners[0][1]

    found = FileReader(file.place, on_error).read(trees())
    for batch in cleaned_batches(found, False) if clean else found:
        yield batch.forest, list(map(owner, batch.lines.tolist()))


def _record(line: str, default_id: str) -> tuple[str, int, str]:
    """A record's document, its sentence's number, and its tree."""
    record = read_object(line)
    name, sentence, tree = record.get("id", default_id), record.get("sentence"), record.get("tree")
    if not (
        isinstance(name, str) and isinstance(tree, str) and re.fullmatch(r"\d{1,18}", str(sentence))
    ):
        raise InputError("a record of fastrnn parse needs an id, a sentence number and a tree")
    return name, int(str(sentence)), tree


def read_conllu_words(
    file: Document, blocks: Iterable[Block], on_error: OnError
) -> Iterator[tuple[Tokens, list[Document]]]:
    """The words of each sentence in CoNLL-U, with its document. Other columns may be empty.

    A `# newdoc` comment starts a document.
    """
    document = file
    lines: list[tuple[int, str]] = []  # of the current sentence
    for block in chain(blocks, [Block("\n", 0, ())]):
        sentences, owners = [], []
        for number, line in enumerate(block.text[:-1].split("\n"), block.first_line):
            line = line.lstrip("\ufeff").rstrip()
            if new := _NEW_DOCUMENT.fullmatch(line):
                document = Document(new[1] or f"{file.id}:{number}", "", file.file, number)
            elif line and not line.startswith("#"):
                lines.append((number, line))
            elif not line and lines:
                try:
                    sentences.append(_words(lines))
                    owners.append(document)
                except InputError as error:
                    on_error(InputError(f"{file.place}, {error}"))
                lines = []
        if sentences:
            yield _tokens(sentences), owners


def _words(lines: list[tuple[int, str]]) -> list[_Word]:
    words: list[_Word] = []
    token_end, token_space = 0, True  # of the latest multiword token
    for number, line in lines:
        fields = line.split("\t")
        if len(fields) != 10 or not fields[1] or not (name := _WORD_ID.fullmatch(fields[0])):
            raise InputError(
                f"line {number}: CoNLL-U has an ID, a word and 8 more fields on a line"
            )
        space, due = "SpaceAfter=No" not in fields[9], len(words) + 1
        if name["last"]:
            token_end, token_space = int(name["last"]), space
        elif not name["empty"]:
            if int(name[0]) != due:
                raise InputError(f"line {number}: ID is {name[0]} where word {due} is due")
            words.append(
                (fields[1], space if due > token_end else token_space and due == token_end)
            )
    if not words:
        raise InputError(f"line {lines[0][0]}: the sentence has no words")
    return [*words[:-1], (words[-1][0], True)]


def _tokens(sentences: list[list[_Word]]) -> Tokens:
    words = list(chain.from_iterable(sentences))
    spaced = [form + " " * space for form, space in words]
    starts = bounds_of(list(map(len, spaced)))[:-1]
    ends = starts + np.array([len(form) for form, _ in words], np.int32)
    bounds = bounds_of(list(map(len, sentences)))
    ranges = np.stack([starts[bounds[:-1]], ends[bounds[1:] - 1]], axis=1)
    return Tokens("".join(spaced), np.stack([starts, ends], axis=1), bounds, ranges)
