"""Reading evalb's files: its parameters, and trees that stand one on each line."""

import re
from collections.abc import Iterable
from itertools import accumulate, pairwise

from fastrnn.errors import InputError
from fastrnn.evaluation.evalb import Parameters
from fastrnn.forest._reader import TreeReader, new_names
from fastrnn.forest.brackets import BracketError, quote
from fastrnn.forest.forest import Forest
from fastrnn.io.files import display_name, read_lines
from fastrnn.io.treebank.dialects import is_failed_parse

_NUMBER = re.compile("[0-9]{1,18}")


def read_parameters(path: str) -> Parameters:
    """Read a parameter file, such as COLLINS.prm."""
    parameters = Parameters()
    labels = {
        "DELETE_LABEL": parameters.deleted,
        "DELETE_LABEL_FOR_LENGTH": parameters.deleted_for_length,
        "QUOTE_LABEL": parameters.quote_labels,
    }
    pairs = {"EQ_LABEL": parameters.equal_labels, "EQ_WORD": parameters.equal_words}
    expected = dict.fromkeys(parameters.numbers, "a whole number") | dict.fromkeys(
        labels, "a label"
    )
    expected |= {"EQ_LABEL": "two labels", "EQ_WORD": "two words"}
    for number, line in enumerate(read_lines(path), 1):
        match line.split():
            case [key, value, *_] if key in parameters.numbers and _NUMBER.fullmatch(value):
                parameters.numbers[key] = int(value)
            case [key, label, *_] if key in labels:
                labels[key].add(label)
            case [key, left, right, *_] if key in pairs:
                pairs[key].add(frozenset((left, right)))
            case [key, *values] if not key.startswith("#"):
                cause = f"{quote(key)} is not a supported evalb parameter"
                if key in expected:
                    cause = f"{key} takes {expected[key]}, not {quote(' '.join(values))}"
                raise InputError(f"{display_name(path)}, line {number}: {cause}")
    return parameters


def read_sentences(lines: Iterable[str], name: str) -> Forest:
    """Read each line as it is written, under a TOP root: evalb allows several trees on a line."""
    lines = (line.lstrip("\ufeff") for line in lines)
    rooted = [f"(TOP {'' if is_failed_parse(line) else line})" for line in lines]
    reader = TreeReader("".join(rooted), new_names(), strict=False)
    for number, (start, end) in enumerate(pairwise(accumulate(map(len, rooted), initial=0)), 1):
        try:
            reader.read(start, end)
            if reader.trees > number:
                raise BracketError("a ')' closes nothing")
        except BracketError as error:
            raise InputError(
                f"{name}, line {number}: {error}; --evalb takes one tree a line, "
                "which 'fastrnn treebank clean' gives"
            ) from None
    return Forest(**reader.fields())
