"""Word look-up and printing against plain Python."""

import re

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from fastrnn.base.escaping import printable
from fastrnn.text._words import Lexicon, keys_of
from fastrnn.text.request import Request, from_words
from fastrnn.text.spelling import plain_form
from fastrnn.tree import trees_of

WORDS = st.text(min_size=1, max_size=60) | st.sampled_from(
    ["Owl", "owl", "-LRB-", "''", "x\\", "R2d7"]
)


def cased_key(word):
    plain = re.sub("[0-9]", "2", plain_form(word))
    return plain if len(plain) <= 48 else plain[:24] + plain[-24:]


def lowered(key):
    return "".join(letter.lower()[0] for letter in key)


def bucket(salt, codes):
    state = 2166136261
    for code in [salt, *codes]:
        state = (state ^ code) * 16777619 % 2**32
    return (state ^ state >> 15) % 1009


def shape(key):
    kinds = [
        65 if c.isupper() else 97 if c.islower() else ord(c) if c.isascii()
        else 128 + (ord(c) >> (5 if ord(c) < 0x3100 else 14))
        for c in key
    ]  # fmt: skip
    return [
        k
        for i, k in enumerate(kinds)
        if kinds[max(0, i - 1 - (k == 65)) : i] != [k] * (1 + (k == 65))
    ][:6]


@given(st.lists(WORDS, min_size=1, max_size=12), st.booleans())
def test_look_up(words, cased):
    keys = [cased_key(word) if cased else lowered(cased_key(word)) for word in words]
    assert keys_of(words, cased) == keys
    known = list(dict.fromkeys(keys[::2]))
    rows, features = Lexicon(known, 1009, cased).look_up(*from_words([words])[:2])
    assert len(features) == len(set(words))
    for word, key, found in zip(words, keys, features[rows].tolist(), strict=True):
        row = next((known.index(k) + 1 for k in (key, lowered(key)) if k in known), 0)
        codes = [ord(letter) for letter in lowered(key)]
        affixes = [*(codes[-size:] for size in range(1, 5)), codes[:1], codes[:3]]
        assert found == [row, *map(bucket, range(7), [shape(cased_key(word)), *affixes])]


@pytest.mark.parametrize(
    ("typed", "plain"),
    [
        ("“", '"'),
        ("``", '"'),
        ("n’t", "n't"),
        ("—", "--"),
        ("…", "..."),
        ("-LSB-", "["),
        ("e\u0301", "é"),
    ],
)
def test_typed_forms_are_looked_up_as_plain_ones(typed, plain):
    assert keys_of([typed], False) == [plain]


@given(st.lists(st.lists(WORDS, max_size=8), max_size=4))
def test_the_compiled_printer_prints_what_trees_do(en, sentences):
    request = Request(from_words(sentences))
    lines = [str(tree) if tree.end else "" for tree in trees_of(en._pipeline.parse(request))]
    printed = en._pipeline.parse(request).brackets(blank_empty=True)
    assert printed.decode() == printable("".join(f"{line}\n" for line in lines))


def test_offsets_outside_the_text_are_refused():
    with pytest.raises(ValueError, match="outside"):
        Lexicon([], 0, False).look_up("ab", np.array([[1, 3]], np.int32))
