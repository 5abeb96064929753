"""Documents with ids: folders, JSONL and CSV, in `fastrnn parse` and in `parse_documents`."""

import bz2
import codecs
import gzip
import json
import lzma
import tracemalloc
from itertools import count, islice
from pathlib import Path

import pytest
from hypothesis import given
from hypothesis import strategies as st
from support.cli import invoke
from support.paths import STORED
from support.sentences import ENGLISH

import fastrnn
from fastrnn.io import batching, files, reader
from fastrnn.io.reader import Reader
from fastrnn.io.sources import plan_reading
from fastrnn.io.tables import csv
from fastrnn.io.tables import jsonl as jsonl_reader

TINY = str(STORED / "chart-1.safetensors")
CSV = 'id,text\n007,"Owls hoot, softly. Bats fly."\nb,\nc,"She said ""no""\nand left."\n'
SENTENCES = [
    ("007", 0, "Owls hoot , softly ."),
    ("007", 1, "Bats fly ."),
    ("c", 0, 'She said " no " and left .'),
]
DEEP = "> " * 200 + "Too deep."


@pytest.fixture(autouse=True)
def in_empty_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


@pytest.fixture(scope="module")
def parser():
    return fastrnn.load(TINY)


def save(name, content):
    Path(name).parent.mkdir(parents=True, exist_ok=True)
    Path(name).write_bytes(content.encode() if isinstance(content, str) else content)


def call(options, stdin=b""):
    args = ["parse", "--model", TINY, "--format", "json", *options.split()]
    return invoke(*args, stdin=stdin)


def records(result):
    return [json.loads(line) for line in result.stdout.splitlines()]


def sentences(result):
    return [(x["id"], x["sentence"], " ".join(x["tokens"])) for x in records(result)]


def jsonl(*rows):
    return "".join(f"{json.dumps(row)}\n" for row in rows)


def test_a_folder_is_its_files_by_name():
    save("essays/b.txt", "Bats fly. Owls hoot.")
    save("essays/a/z.txt.gz", gzip.compress(b"Rain\nfell."))
    save("essays/empty.txt", "")
    save("essays/.DS_Store", b"\0\xff")
    first, second = str(Path("essays/a/z.txt.gz")), str(Path("essays/b.txt"))
    assert sentences(call("essays --input text")) == [
        (first, 0, "Rain fell ."),
        (second, 0, "Bats fly ."),
        (second, 1, "Owls hoot ."),
    ]
    assert [x[:2] for x in sentences(call("essays"))] == [(first, 0), (first, 1), (second, 0)]


@pytest.mark.parametrize("pack", [bytes, gzip.compress, bz2.compress, lzma.compress])
def test_jsonl_ids_stay_as_written(pack):
    ids = ['"007"', "12345678901234567890123", "1.10", '"é\\u001b"']
    rows = "".join(f'{{"ID": {each}, "Text": "Go."}}\r\n\n' for each in ids) + '{"text": "Go."}'
    result = call("--input jsonl", pack(rows.encode("utf-8-sig")))
    printed = [line.split(", ")[0] for line in result.stdout.splitlines()]
    assert printed[:3] == [f'{{"id": {each}' for each in ids[:3]]
    assert [x["id"] for x in records(result)[3:]] == ["é\x1b", "-:5"]
    assert "\x1b" not in result.stdout


@pytest.mark.parametrize("options", ["", "--nbest 2", "--markup markdown --nbest 2"])
@pytest.mark.parametrize("size", [20, 49152])
def test_offsets_index_each_document(monkeypatch, options, size):
    monkeypatch.setattr(batching, "BATCH_CHARACTERS", size)
    texts = ["  Owls hoot. *Bats* fly.\n\nRain fell on 🫖 us.", "", "Go.", "We ran."]
    rows = jsonl(*({"key": n, "body": text} for n, text in enumerate(texts)))
    found = records(call(f"--input jsonl --id-field key --text-field body {options}", rows))
    assert [(x["id"], x["sentence"]) for x in found] == [(0, 0), (0, 1), (0, 2), (2, 0), (3, 0)]
    for x in found:
        assert [texts[x["id"]][start:end] for start, end in x["offsets"]] == x["tokens"]


def test_select_prints_phrases_without_markup():
    page = "<h1>News</h1><p>Owls <b>hoot</b> now.</p><script>x()</script>"
    result = call("--markup html --select TOP --format brackets", page)
    assert result.stdout == "News\nOwls hoot now.\n"
    [span] = records(call("--markup html --select TOP", page))[1]["spans"]
    assert page[span["start_char"] : span["end_char"]] == "Owls <b>hoot</b> now."


@pytest.mark.parametrize(
    "saved",
    [
        CSV,
        CSV.encode("utf-8-sig"),
        CSV.replace("\n", "\r\n").encode("utf-16"),
        CSV.replace("\n", "\r").rstrip(),
        CSV.replace("id,text", " ID , Text"),
        CSV.replace("id,", "id, ").replace('7,"', '7, "').replace('c,"', 'c, "'),
        "sep=;\n" + CSV.replace(",", ";").replace("hoot;", "hoot,"),
        CSV.replace(",", "\t").replace("hoot\t", "hoot,"),
        "Night notes,\nSpring, 2031\n\n" + CSV.replace("\nb,", "\n,\n\nb,") + ",,\n",
        CSV.replace("text\n", "text,,\n").replace('."\n', '.",,\n'),
        CSV.replace("\nb,", "\n\ufeffid,text\nb,"),
        "Text\n\n" + CSV,
        "Text,\n" + CSV.replace("id,text", '"id","text"'),
    ],
    ids=range(13),
)
def test_csv_as_people_save_it(saved):
    result = call("--input csv", saved)
    assert (sentences(result), result.stderr) == (SENTENCES, "")


def test_a_quoted_line_end_keeps_its_place():
    [record] = records(call("--input csv", 'text\r\n"Rain\r\nfell."\r\n'))
    assert record["offsets"] == [[0, 4], [6, 10], [10, 11]]


def test_one_column_and_unquoted_tabs():
    result = call("--input csv", 'Text\nYes, go.\n""\n\n"No; stay."\n')
    assert sentences(result) == [("-:1", 0, "Yes , go ."), ("-:3", 0, "No ; stay .")]
    result = call("--input csv", 'id\ttext\n1\t"Go," we said.\n2\tStay.\n')
    assert sentences(result) == [("1", 0, '" Go , " we said .'), ("2", 0, "Stay .")]


@pytest.mark.parametrize(
    ("mode", "bad", "cause"),
    [
        ("jsonl", b'{"text": "Oh', "not valid JSON"),
        ("jsonl", b'["Oh"]', "it is a list"),
        ("jsonl", b"[" * 5000, "nested too deep"),
        ("jsonl", b'{"id": 2, "body": "Oh"}', "no field 'text'; the fields are 'id', 'body'"),
        ("jsonl", b'{"Text": "Oh", "TEXT": "Ah"}', "2 fields are named 'text'"),
        ("jsonl", b'{"text": 5}', "'text' is a number, not a string"),
        ("jsonl", b'{"id": {}, "text": "Oh"}', "the id is an object"),
        ("jsonl", '{"text": "é é'.encode() + b'\xe9"}', "byte 0xe9"),
        ("jsonl", b'{"text": "' + b"x" * 60000 + b'"}', "longer than 64 MiB"),
        ("jsonl --markup markdown", json.dumps({"text": DEEP}).encode(), "deep"),
        ("csv", b"2,Oh, no", "3 cells and the header, on line 1, has 2"),
        ("csv", b"Total", "1 cell and the header"),
        ("csv", b'2,"Oh" no', "goes on after its closing quotation mark"),
        ("csv", "2,é é".encode() + b"\xe9", "byte 0xe9"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_a_bad_row_is_named_and_can_be_passed_over(monkeypatch, mode, bad, cause):
    monkeypatch.setattr(jsonl_reader, "ROW_LIMIT", 50000)
    first, last = b"id,text\n1,Go.\n", b"\n3,Stay.\n"
    if mode != "csv":
        first, last = b'\n{"id": "1", "text": "Go."}\n', b'\n{"id": "3", "text": "Stay."}\n'
    save("rows", first + bad + last)
    for option, ids in (("", ["1"]), ("--keep-going", ["1", "3"])):
        result = call(f"rows --input {mode} {option}")
        assert (result.exit_code, [x["id"] for x in records(result)]) == (1, ids)
        assert result.stderr.startswith("Error: rows, line 3: ") and cause in result.stderr
        assert result.stderr.count("\n") == 1


@pytest.mark.parametrize("cell", ["x" * 60000, '"' + "x y\n" * 15000 + '"'], ids=["line", "lines"])
def test_a_csv_row_past_the_limit_ends_its_file(monkeypatch, cell):
    for module in (files, csv):
        monkeypatch.setattr(module, "ROW_LIMIT", 50000)
    result = call("--input csv", f"id,text\n1,Go.\n2,{cell}\n")
    assert (result.exit_code, sentences(result)) == (1, [("1", 0, "Go .")])
    assert "line 3: " in result.stderr and "longer than 64 MiB" in result.stderr


@pytest.mark.parametrize(
    ("options", "table", "cause"),
    [
        ("", "Notes\nkey;body\n1;Go, now, or never.\n", "line 2: there is no field 'text'; the "),
        ("", "key,kind,body\n1,text,Go.\n", "the fields are 'key', 'kind', 'body'"),
        ("--id-field key", CSV, "no field 'key'; the fields are 'id', 'text'"),
        ("", 'id,text\n1,"Go.\n2,Stay.\n', "line 2: a quotation mark opens a cell and never"),
    ],
)
def test_a_table_that_cannot_be_read_says_why(options, table, cause):
    result = call(f"--input csv {options}", table)
    assert (result.exit_code, result.stdout) == (1, "")
    assert cause in result.stderr


def test_keep_going_passes_over_a_bad_file_and_completes_the_output():
    for name, content in {
        "a": b"Go.",
        "b": codecs.BOM_UTF8 + b"Fine.\n\nThe caf\xe9.\nShut.",
        "c": b"Stay.",
    }.items():
        save(name, content)
    result = call("a absent b c --input text --keep-going --output out")
    assert result.exit_code == 1
    assert "absent: No such file" in result.stderr and "b, line 3: byte 0xe9" in result.stderr
    assert [json.loads(x)["id"] for x in Path("out").read_text().splitlines()] == ["a", "c"]
    lines = call("b --keep-going")
    assert [text for _, _, text in sentences(lines)] == ["Fine .", "", "", "Shut ."]
    assert lines.exit_code == 1 and "b, line 3: refused: byte 0xe9" in lines.stderr


@pytest.mark.parametrize(
    ("options", "status", "cause"),
    [
        ("a.txt absent", 1, "absent: no such file"),
        ("a.txt void", 1, "void: the folder holds no files"),
        (". --output out", 1, "inside an input folder"),
        ("a.txt --text-field body", 2, "need a table"),
        ("a.txt --input tokens --markup html", 2, "--markup is for"),
        ("a.txt --root A(", 2, "--root takes a label"),
    ],
)
def test_what_is_wrong_is_refused_before_any_work(options, status, cause):
    save("a.txt", "Go.")
    Path("void").mkdir()
    result = call(options)
    assert (result.exit_code, result.stdout) == (status, "")
    assert cause in result.stderr


def test_a_long_sentence_is_named_by_its_row():
    result = call("--input jsonl", jsonl({"text": "Go."}, {"text": "Go. So" + " so" * 400}))
    assert "standard input, line 2, sentence 2: its 401 tokens" in result.stderr


def test_batches_number_the_documents_of_a_run(monkeypatch):
    monkeypatch.setattr(reader, "_WHOLE_FILE", 10)
    save("a.csv", CSV)
    save("b.txt", b"Go on.\n\nStay here.\n\n\0")
    save("c.mrg", "(S (V Go))\n(S (V )\n(S (V Stay))\n")
    save("d.md", "# Go")
    reading = plan_reading(["a.csv", "b.txt", "c.mrg", "d.md"], trees=True, keep_going=True)
    faults = []
    batches = list(Reader(reading, ENGLISH, faults.append))
    serials = {x.serial + i: name for x in batches for i, name in enumerate(x.ids)}
    assert serials == dict(enumerate(["007", "b", "c", "b.txt", "c.mrg", "d.md"]))
    assert [x.ids[-1] for x in batches if x.finished] == ["c", "c.mrg", "d.md"]
    assert len(faults) == 2


@pytest.mark.parametrize(("mode", "row"), [("jsonl", '{"text": "Go."}\n'), ("csv", "Go.\n")])
def test_rows_are_not_held(mode, row):
    def peak(rows):
        save("rows", "text\n" * (mode == "csv") + row.replace("Go", "Go" * 200) * rows)
        tracemalloc.start()
        assert (
            sum(len(x.ids) for x in Reader(plan_reading(["rows"], mode=mode), ENGLISH, print))
            == rows
        )
        try:
            return tracemalloc.get_traced_memory()[1]
        finally:
            tracemalloc.stop()

    assert peak(500) * 1.5 > peak(3000)


@given(
    texts=st.lists(
        st.lists(st.sampled_from(["Go on. ", "Dr. Oz", "\n", "# A\n", "*b* "])).map("".join)
    ),
    markup=st.sampled_from([None, "markdown"]),
    size=st.sampled_from([8, 60, 49152]),
)
def test_parse_documents_gives_what_each_text_gives_alone(parser, texts, markup, size):
    def found(lists):
        return [[tree.to_dict() for tree in trees] for trees in lists]

    alone = found(parser.parse_text(text, markup=markup) for text in texts)
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(batching, "BATCH_CHARACTERS", size)
        assert found(parser.parse_documents(texts, markup=markup, threads=2)) == alone


def test_parse_documents_is_lazy_and_checks_its_arguments(parser):
    endless = parser.parse_documents(f"Go {n}. Stay." for n in count())
    assert [trees[0].text for trees in islice(endless, 2)] == ["Go 0.", "Go 1."]
    with pytest.raises(fastrnn.InputError, match="use parse_text"):
        parser.parse_documents("Go.")
    with pytest.raises(fastrnn.InputError, match="markup must be"):
        parser.parse_documents([], markup="rst")
    with pytest.raises(fastrnn.InputError, match="document 1: expected a string, not float"):
        list(parser.parse_documents(["Go.", float("nan")]))
    with pytest.raises(fastrnn.InputError, match=r"document 1: .*deep"):
        list(parser.parse_documents(["Go.", DEEP], markup="markdown"))


@pytest.mark.parametrize("threads", [1, 2])
@pytest.mark.parametrize("method", ["parse_many", "parse_documents"])
@pytest.mark.parametrize("given_first", [0, 3, 150])
def test_what_a_source_gave_before_it_raised_is_parsed(parser, method, threads, given_first):
    def source():
        yield from ["Go" + " " * 1000] * given_first
        raise ConnectionError("lost")

    results = []
    with pytest.raises(ConnectionError, match="lost"):
        results.extend(getattr(parser, method)(source(), threads=threads))
    assert len(results) == given_first
