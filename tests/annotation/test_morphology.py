"""The hashed features of the morphology layer against plain twins, and its lemma table."""

from collections import Counter

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from support.dependency_trees import conllu_text
from support.random_layers import bucket, word_hash

from fastrnn.annotation._linked import LinkedTrees
from fastrnn.annotation._morphology import KeyTable, Spellings
from fastrnn.annotation.guidelines import roles_of
from fastrnn.forest.lemmas import apply_rule, rule_for
from fastrnn.io.conllu.reader import read_conllu
from fastrnn.training.annotation.lemmas import Example, learn_lemmas


@pytest.fixture
def read(tmp_path):
    def forest_and_spellings(*sentences):
        (tmp_path / "x").write_text(conllu_text(*sentences), "utf-8")
        forest = next(read_conllu([tmp_path / "x"])).forest
        symbols = np.full(len(forest.names), 7, np.int32)
        return forest, Spellings(LinkedTrees(forest, 0, len(forest), symbols, 8))

    return forest_and_spellings


def test_rows_describe_a_word_its_subject_and_its_function_words(read):
    forest, spellings = read(
        "Ülkü/N/4/nsubj and/C/3/cc Bo/N/1/conj sang/V/0/root and/C/7/cc ’d/A/7/aux leave/V/4/conj"
    )
    heads = np.where(forest.heads < 0, 3, forest.heads)
    relations, tags, words = forest.relations, forest.universal_tags, forest.words()
    rows, expressions = spellings.morphology_rows(heads, relations, tags, roles_of(forest.names))
    for word, (form, tag) in enumerate(zip(words, tags.tolist(), strict=True)):
        capital = form.istitle() * (2 if word else 1)
        wanted = [bucket(i, word_hash(form, size), tag) for i, size in enumerate([None, 2, 3])]
        wanted += [bucket(3, 7, tag, capital), bucket(4, int(relations[word]), tag)]
        has_subject = form in ("sang", "’d", "leave")
        wanted += [bucket(5, word_hash("ülkü")), bucket(6, 7, 1024)] if has_subject else [-1, -1]
        wanted += [bucket(7, word_hash("'d"), int(relations[5])) if form == "leave" else -1, -1]
        assert rows[word].tolist() == wanted
    assert not expressions.any()


def test_lemma_keys_run_from_the_word_to_its_tag(read):
    _, spellings = read("Oh/X/0/root Liverpool/X/1/dep")
    keys = spellings.lemma_keys(np.array([2, 2], np.int32), np.array([5, 5], np.int32))
    whole, endings = word_hash("liverpool"), [word_hash("liverpool", n) for n in range(5, 0, -1)]
    parts = [(17, whole), (8, whole), (2, whole), *((2, x) for x in endings), (5, 0), (2, 0)]
    assert keys[1].tolist() == [i << 52 | a << 32 | b for i, (a, b) in enumerate(parts, 1)]


@given(
    st.dictionaries(st.integers(1, 40), st.integers(0, 9)), st.lists(st.integers(1, 40), min_size=1)
)
def test_the_table_finds_what_a_dictionary_finds(entries, keys):
    wanted = next((entries[key] for key in keys if key in entries), -1)
    assert KeyTable(entries).first_found(np.array([keys], np.uint64), -1).tolist() == [wanted]


@given(st.text(min_size=1), st.text(min_size=1))
def test_a_rule_gives_its_lemma(word, lemma):
    assert apply_rule(rule_for(word, lemma), word) == lemma


def test_lemma_rules_carry_over_to_unseen_words_and_keep_exceptions(read):
    def examples(pairs):
        words, lemmas = zip(*(pair.split(">") for pair in pairs.split()), strict=True)
        _, spellings = read(*(f"{word}/X/0/root" for word in words))
        keys = spellings.lemma_keys(*np.zeros((2, len(words)), np.int32)).tolist()
        return Counter(map(Example, words, lemmas, map(tuple, keys)))

    def check(table, pairs):
        for word, lemma, keys in examples(pairs):
            assert apply_rule(next(table[key] for key in keys if key in table), word) == lemma

    seen = "cats>cat Dogs>dog owls>owl hens>hen flies>fly cries>cry spies>spy ties>tie mice>mouse"
    table = learn_lemmas(examples(seen), {})
    check(table, f"{seen} Rooks>rook ponies>pony Mice>mouse")
    check(learn_lemmas(examples("geese>goose"), table), f"{seen} geese>goose bats>bat")
