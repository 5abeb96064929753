"""The compiled columns of text, against plain Python."""

import json
import re

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from fastrnn.base.arrays import bounds_of
from fastrnn.base.escaping import printable
from fastrnn.io.writers._cells import Cells, fields, json_strings, lists, numerals, rows

AWKWARD = 'a "\\/\b\t\n\v\f\r\x1b\x1c\x7f\x85\x9b\xa0é\u2028\u2029鯨\ud800🫖'
texts = st.lists(st.text(st.sampled_from(AWKWARD), max_size=12), max_size=5)
strings = st.lists(st.binary(max_size=40), max_size=6)


def each(cells):
    return [cells.take([index]).tobytes() for index in range(len(cells))]


def ranges(parts):
    bounds = bounds_of([len(part) for part in parts])
    return "".join(parts), np.stack([bounds[:-1], bounds[1:]], axis=1)


@given(texts)
def test_json_strings(parts):
    def twin(text):
        printed = json.dumps(text, ensure_ascii=False)
        unsafe = "[\x7f-\x9f\u2028\u2029\ud800]"
        return re.sub(unsafe, lambda found: f"\\u{ord(found[0]):04x}", printed).encode()

    assert each(json_strings(*ranges(parts))) == [twin(part) for part in parts]


long_texts = st.lists(
    st.lists(st.sampled_from([*" \t\x7fé’\u0120", "a plain run", " " * 9, "~" * 16])).map("".join)
)


@given(texts | long_texts)
def test_fields(parts):
    def twin(text):
        text = re.sub(r"\s*[\t\n\v\f\r\x1c-\x1e\x85\u2028\u2029]\s*", " ", text)
        return printable(text).encode(errors="backslashreplace")

    assert each(fields(*ranges(parts))) == [twin(part) for part in parts]


@given(st.lists(st.integers(-1, 2**63 - 1)))
def test_numerals(numbers):
    assert each(numerals(numbers)) == [b"%d" % x if x >= 0 else b"null" for x in numbers]


@given(strings, st.binary(max_size=20))
def test_rows(cells, between):
    column = Cells.of(cells)
    backwards = column.take(np.arange(len(cells))[::-1])
    expected = [a + between + b for a, b in zip(cells, reversed(cells), strict=True)]
    assert each(rows(column, between, backwards)) == expected


@given(st.lists(strings, max_size=4), st.binary(max_size=20))
def test_lists(runs, between):
    column = Cells.of([cell for run in runs for cell in run])
    joined = lists(column, bounds_of([len(run) for run in runs]), between)
    assert each(joined) == [between.join(run) for run in runs]


def test_ranges_and_lengths_are_checked():
    with pytest.raises(ValueError, match="outside the text"):
        fields("ab", np.array([[1, 3]], np.int32))
    with pytest.raises(ValueError, match="outside the cells"):
        lists(numerals([1]), np.array([0, 2], np.int32), b"")
    with pytest.raises(ValueError, match="one length"):
        rows(numerals([1]), numerals([1, 2]))
