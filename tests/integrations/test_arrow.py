"""`parse_batches`, against real pyarrow."""

import importlib
import sys
import weakref
from itertools import count, islice

import pyarrow as pa
import pytest
from hypothesis import given
from hypothesis import strategies as st
from support.arrow_tables import sample_table, trees_of_texts

import fastrnn
from fastrnn.integrations import arrow
from fastrnn.integrations.arrow import TREES, parse_batches


def test_other_columns_and_metadata_pass_through(en):
    table = sample_table(30).replace_schema_metadata({"origin": "survey"})
    parsed = pa.Table.from_batches(parse_batches(table, en))
    assert parsed.drop_columns("trees").equals(table, check_metadata=True)
    assert parsed.schema.field("trees") == TREES
    assert parsed["trees"].to_pylist() == trees_of_texts(en, table["text"].to_pylist())


TEXTS = st.lists(st.sampled_from([None, "", " \n", "Owls hoot.", "We left. (Née) Bo stayed."]))


@given(st.lists(TEXTS, max_size=5), st.integers(1, 2))
def test_each_batch_comes_back_with_the_trees_of_its_rows(en, groups, threads):
    batches = [pa.record_batch({"body": pa.array(texts, pa.string())}) for texts in groups]
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(arrow, "_ROWS", 3)
        parsed = list(parse_batches(batches, en, "body", threads=threads))
    assert [batch["trees"].to_pylist() for batch in parsed] == [
        trees_of_texts(en, texts) for texts in groups
    ]


@pytest.mark.parametrize(
    "texts",
    [
        pa.array(["Go.", None], pa.large_string()),
        pa.array(["Go.", None]).dictionary_encode(),
        pa.array(["Go.", None]).dictionary_encode(null_encoding="encode"),
        pa.array(["Stay.", "Go.", None]).slice(1),
        pa.array([None, None]),
        pa.array([None, None], pa.float64()),
    ],
)
def test_every_way_of_holding_texts(en, texts):
    [batch] = parse_batches(pa.record_batch({"text": texts}), en)
    assert batch["trees"].to_pylist() == trees_of_texts(en, texts.to_pylist())
    assert batch["text"].type == texts.type


def test_markup(en):
    [batch] = parse_batches(pa.record_batch({"text": ["<p>Owls <b>hoot</b>."]}), en, markup="html")
    assert batch["trees"].to_pylist() == trees_of_texts(en, ["Owls hoot."])


def test_it_is_lazy_and_keeps_no_batch_that_it_has_yielded(en):
    read = []

    def endless():
        for _ in count():
            batch = pa.record_batch({"text": ["Go." + " " * 1000] * 60})
            read.append(weakref.ref(batch))
            yield batch

    parsed = parse_batches(endless(), en, threads=1)
    assert not read
    assert len(list(islice(parsed, 10))) == 10
    assert len(read) <= 12 and not any(batch() for batch in read[:9])


def test_batches_before_an_error_are_yielded(en):
    batches = [pa.record_batch({"text": ["Go."]}), pa.record_batch({"text": [7]})]
    parsed = parse_batches(batches, en)
    assert next(parsed).num_rows == 1
    with pytest.raises(fastrnn.InputError, match="'text' holds int64, not strings"):
        next(parsed)


@pytest.mark.parametrize(
    ("batches", "cause"),
    [
        (pa.table({"id": [1], "Text": ["a"]}), "no column 'text'; the columns are id, Text"),
        (pa.table([["a"], ["b"]], ["text", "text"]), "more than one column 'text'"),
        (pa.table({"text": ["a"], "trees": [1]}), "already a column 'trees'"),
        (pa.table({"text": [b"a"]}), "holds binary"),
        (pa.table({"text": pa.array([b"caf\xe9"]).view(pa.string())}), "not valid UTF-8"),
        (["Owls hoot."], "RecordBatches, not str"),
        (None, "not NoneType"),
    ],
)
def test_errors_name_their_cause(en, batches, cause):
    with pytest.raises(fastrnn.InputError, match=cause):
        list(parse_batches(batches, en))


def test_a_name_is_not_a_parser():
    with pytest.raises(fastrnn.InputError, match=r"fastrnn\.load"):
        parse_batches([], "en")


def test_without_pyarrow_the_error_names_the_extra(monkeypatch):
    monkeypatch.setitem(sys.modules, "pyarrow", None)
    monkeypatch.delitem(sys.modules, "fastrnn.integrations.arrow")
    with pytest.raises(fastrnn.FastrnnError, match=r"\[arrow\]"):
        importlib.import_module("fastrnn.integrations.arrow")
