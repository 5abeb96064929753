"""Tables as surveys, spreadsheets and data tools save them."""

import datetime
import gzip
import json
from dataclasses import replace
from pathlib import Path

import pytest
from support.sentences import ENGLISH

from fastrnn import InputError
from fastrnn.io.reader import Reader
from fastrnn.io.sources import plan_reading
from fastrnn.io.writers.records import Number


@pytest.fixture(autouse=True)
def in_empty_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def documents(name, content=None, keep=(), **options):
    if content is not None:
        Path(name).write_bytes(content.encode())
    reading = replace(plan_reading([name], **options), keep=keep)
    return [each for batch in Reader(reading, ENGLISH, print) for each in batch.documents]


def rows(*arguments, **options):
    return [(each.id, each.text) for each in documents(*arguments, **options)]


@pytest.mark.parametrize(
    "texts",
    [
        ['"Wait for me.', "It got dark.", 'Then we left."'],
        ['"Never closed', "Next row"],
        ["First row", '"Never closed'],
        ['"Go," we said.', '"', 'He is 6" tall.'],
    ],
)
def test_a_quotation_mark_in_unquoted_tsv_is_text(texts):
    table = "id\ttext\n" + "".join(f"{n}\t{text}\n" for n, text in enumerate(texts))
    assert rows("a.tsv", table) == [(str(n), text) for n, text in enumerate(texts)]


def test_quoted_tsv_keeps_its_line_ends():
    table = 'id\ttext\tnote\n1\t"We sat.\nWe ""ate""."\t"a\nb"\n2\tGo.\t"c\nd"\n'
    assert rows("a.tsv", table) == [("1", 'We sat.\nWe "ate".'), ("2", "Go.")]


def test_a_header_may_have_line_ends():
    table = '"Score\r\n(of 5)";id;"Your\r\nanswer"\r\n4;a;Yes, often.\r\n'
    assert rows("a.csv", table, text_field="your\r\nanswer") == [("a", "Yes, often.")]


@pytest.mark.parametrize("first", ["", "0,video,\n"])
@pytest.mark.parametrize("header", ["n,kind,message", ",kind,message"])
def test_a_data_row_is_not_taken_for_the_header(header, first):
    with pytest.raises(InputError, match=r"line 1: there is no field 'text'.*'message'"):
        rows("a.csv", f"{header}\n{first}1,text,On my way.\n2,text,Here now.\n")


def test_a_stray_separator_is_refused_but_a_trailing_one_is_not():
    with pytest.raises(InputError, match="line 2: the row has 4 cells"):
        rows("a.csv", "id,text,remark\n1,If it snows, stay home.,\n")
    assert rows("a.csv", "id,text\n1,Stay home.,\n") == [("1", "Stay home.")]


@pytest.mark.parametrize(
    "labels",
    [
        'Who?,Why?\n"{""ImportId"":""a""}","{""ImportId"":""b""}"\n',
        "Response ID,Why?\n",
        ",Open-Ended Response\n",
    ],
)
def test_the_extra_header_rows_of_a_survey_are_no_documents(labels):
    table = f"ResponseId,Q1\n{labels}R_1,Start Date\nR_2,To learn.\n"
    found = rows("a.csv", table, text_field="Q1", id_field="ResponseId")
    assert found == [("R_1", "Start Date"), ("R_2", "To learn.")]


def test_json_fields_may_be_null_nested_or_missing():
    table = '{"text": null}\n{"id": 7, "text": NaN}\n{"x": 1, "TEXT": "Go."}\n'
    assert rows("a.jsonl", table) == [("a.jsonl:1", ""), ("7", ""), ("a.jsonl:3", "Go.")]
    row = {"meta": {"key": "k", "stars": 4}, "turns": [{"said": "Hi."}, {"said": "Bye."}]}
    options = {"text_field": "turns.1.said", "id_field": "meta.key", "keep": ["meta.stars"]}
    [found] = documents("a.jsonl", json.dumps(row), **options)
    assert (found.id, found.text, found.fields) == ("k", "Bye.", {"meta.stars": "4"})


def test_parquet_is_read_across_its_row_groups():
    arrow, parquet = pytest.importorskip("pyarrow"), pytest.importorskip("pyarrow.parquet")
    texts = [None if n % 7 == 0 else f"Row {n}." for n in range(1200)]
    columns = {
        "id": range(1200),
        "Text": arrow.array(texts).dictionary_encode(),
        "post": [{"body": text, "day": datetime.date(2031, 4, 9)} for text in texts],
    }
    parquet.write_table(arrow.table(columns), "a.parquet", row_group_size=500)
    Path("a.parquet.gz").write_bytes(gzip.compress(Path("a.parquet").read_bytes()))
    wanted = [(str(n), text or "") for n, text in enumerate(texts)]
    assert rows("a.parquet") == rows("a.parquet.gz") == wanted
    found = documents("a.parquet", text_field="post.body", keep=["post.day"])
    assert [(x.id, x.text) for x in found] == wanted and isinstance(found[0].id, Number)
    assert found[0].fields == {"post.day": "2031-04-09"}
    with pytest.raises(InputError, match=r"a\.parquet: the field 'id' has the type int64"):
        rows("a.parquet", text_field="id")
    with pytest.raises(InputError, match=r"b\.parquet: cannot read it as Parquet"):
        rows("b.parquet", "id,text\n")
