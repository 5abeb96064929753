"""`fastrnn complexity`."""

import csv
import io
import json
from collections import Counter
from dataclasses import replace
from pathlib import Path

import numpy as np
import pytest
from support.cli import invoke, output_of
from support.paths import STORED

import fastrnn
from fastrnn.io.documents import ParsedBatch
from fastrnn.io.writers.measures import MeasureWriter
from fastrnn.modelfile import read_model, write_model
from fastrnn.syntax.measures import STRUCTURES, Measures
from fastrnn.tree import forest_of

TINY = ("--model", str(STORED / "chart-1.safetensors"))
BANK = """( (S (NP-SBJ-1 (DT The) (JJ old) (JJ red) (NN van))
     (VP (VBD was) (VP (VBN towed) (NP (-NONE- *-1)))) (. .)) )
(TOP)
(TOP (S (NP (SYM =) (NN x) (HYPH -) (NN ray)) (VP (VBZ works))))
"""


@pytest.fixture(autouse=True)
def with_a_treebank(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    Path("bank.mrg").write_text(BANK)


def rows_of(text):
    return list(csv.DictReader(io.StringIO(text, newline="")))


def table(*arguments, **options):
    return rows_of(output_of("complexity", *arguments, **options))


def records(*arguments):
    return list(
        map(json.loads, output_of("complexity", *arguments, "--format", "json").splitlines())
    )


def test_each_document_has_a_row():
    Path("=empty.mrg").write_text("")
    Path("long.mrg").write_text(BANK * 4000)
    short, empty, long = table("bank.mrg", "=empty.mrg", "long.mrg", "--measures", "all")
    measures = fastrnn.complexity(fastrnn.read_trees("bank.mrg"), "all")
    printed = {name: f"{x:.4f}" if isinstance(x, float) else str(x) for name, x in measures.items()}
    assert list(short.items()) == [("id", "bank.mrg"), *printed.items(), ("skipped", "0")]
    assert (empty["id"], empty["W"], empty["MLT"]) == ("'=empty.mrg", "0", "0.0000")
    assert (long["W"], long["passive"], long["yngve"]) == ("32000", "4000", short["yngve"])
    rounded = {name: round(x, 4) for name, x in measures.items()}
    assert records("bank.mrg", "--measures", "all") == [{"id": "bank.mrg", **rounded, "skipped": 0}]


def test_a_document_that_a_fault_cuts_short_gets_no_row():
    Path("bad.mrg").write_text(BANK + "(TOP (S (NN)))\n")
    result = invoke("complexity", "bank.mrg", "bad.mrg")
    assert result.exit_code == 1 and "bad.mrg, line 5" in result.stderr
    assert [row["id"] for row in rows_of(result.stdout)] == ["bank.mrg"]


def test_the_rows_of_sentences_add_up_to_the_documents():
    (whole,), sentences = records("bank.mrg"), records("bank.mrg", "--per", "sentence")
    assert [(x["sentence"], x["text"]) for x in sentences] == [
        (0, "The old red van was towed ."),
        (2, "= x - ray works"),
    ]
    assert all(sum(x[name] for x in sentences) == whole[name] for name in STRUCTURES)


@pytest.mark.parametrize(
    "saved",
    [
        "adjectives\tNP < JJ\ndéjà\tVBD|VBZ\n",
        "\ufeffname\tpattern\r\n# mine\r\n\r\n\tadjectives \t'NP < JJ'\r\n\"déjà\"\t\tVBD|VBZ\t",
    ],
)
def test_a_users_patterns_are_columns_of_distinct_matches(saved):
    Path("own.tsv").write_bytes(saved.encode())
    (row,) = records("bank.mrg", "--patterns", "own.tsv")
    assert list(row.items())[-4:] == [("CN/C", 0.5), ("adjectives", 1), ("déjà", 2), ("skipped", 0)]


@pytest.mark.parametrize(
    ("saved", "cause"),
    [
        ("a\tNP\nb NP < JJ\n", "own.tsv, line 2: expected a name, a tab and a pattern"),
        ("a\tNP\na\tVP\n", "own.tsv, line 2: an earlier pattern has the name 'a'"),
        ("\na\tNP < (JJ\n", "own.tsv, line 2: the pattern is malformed at character 9"),
        ("NP < JJ\tadjectives\n", "line 1: the name 'NP < JJ' looks like a pattern"),
        ("# nothing\n", "own.tsv: it holds no patterns"),
        ("skipped\tNP\n", "named 'skipped', which is a column's name"),
    ],
)
def test_a_malformed_patterns_file_is_refused(saved, cause):
    Path("own.tsv").write_text(saved)
    result = invoke("complexity", "bank.mrg", "--patterns", "own.tsv", "-o", "out.csv")
    assert result.exit_code == 1 and cause in result.stderr and not list(Path().glob("*out*"))


def test_matches_lists_every_span_that_was_counted():
    options = ["--measures", "l2sca", "--measures", "constructions", "--matches"]
    (row,) = records("bank.mrg", *options, "spans.csv")
    spans = rows_of(Path("spans.csv").read_text("utf-8-sig"))
    counts = {name: x for name, x in row.items() if x and isinstance(x, int)}
    assert Counter(span["measure"] for span in spans) == counts
    described = [list(span.values())[1:] for span in spans]
    assert ["0", "passive", "VP", "4", "6", "16", "25", "was towed"] in described
    assert ["2", "W", "", "1", "4", "2", "9", "x - ray"] in described
    records("bank.mrg", *options, "spans.jsonl")
    assert len(list(map(json.loads, Path("spans.jsonl").read_text().splitlines()))) == len(spans)


@pytest.mark.parametrize(
    "options",
    ["--matches bank.mrg", "--matches own.tsv", "--matches a -o a", "-o own.tsv", "--matches -"],
)
def test_no_output_overwrites_an_input_or_the_other_output(options):
    Path("own.tsv").write_text("a\tNP\n")
    assert invoke("complexity", "bank.mrg", "--patterns", "own.tsv", *options.split()).exit_code
    assert (Path("bank.mrg").read_text(), Path("own.tsv").read_text()) == (BANK, "a\tNP\n")


def test_a_csv_file_has_a_byte_order_mark_and_standard_output_has_none():
    printed = output_of("complexity", "bank.mrg")
    for name in ("a.csv", "a.json"):
        output_of("complexity", "bank.mrg", "-o", name)
    assert printed.startswith("id,") and Path("a.csv").read_text("utf-8") == "\ufeff" + printed
    assert json.loads(Path("a.json").read_bytes().decode())["S"] == 2


def test_all_measures_of_text_include_those_of_its_dependencies():
    text = "The van that we hired was towed away."
    (row,) = table("--measures", "all", stdin=text)
    expected = fastrnn.complexity(fastrnn.load(dependencies=True).parse(text), "all")
    assert expected["dependency_distance"] > 1
    assert {name: float(row[name]) for name in expected} == pytest.approx(expected, abs=1e-4)
    assert "dependency_distance" not in table("--measures", "all", *TINY, stdin=text)[0]
    assert invoke("complexity", "--measures", "dependencies", *TINY, stdin=text).exit_code


def test_rows_measure_as_their_texts_do():
    texts = ["We ran and they hid. Why?", "", "Go home."]
    Path("rows.csv").write_text("id,text\n" + "".join(f"00{n},{x}\n" for n, x in enumerate(texts)))
    parser = fastrnn.load(TINY[1])
    for number, (record, text) in enumerate(zip(records("rows.csv", *TINY), texts, strict=True)):
        assert (record.pop("id"), record.pop("skipped")) == (f"00{number}", 0)
        assert record == pytest.approx(fastrnn.complexity(parser.parse_text(text)), abs=1e-4)


def test_kept_fields_stay_as_they_were_but_cannot_run_in_a_spreadsheet():
    Path("rows.jsonl").write_text(
        '{"id": "a\\rb", "text": "Go. Stay.", "mark": -1.50, "S": "=x", "more": {"k": [2, null]}}\n'
    )
    options = ["rows.jsonl", "--keep", "mark", "--keep", "S", "--keep", "more", *TINY]
    (record,) = records(*options)
    kept = [("id", "a\rb"), ("mark", -1.5), ("S (input)", "=x"), ("more", {"k": [2, None]})]
    assert list(record.items())[:4] == kept and record["S"] == 2
    output_of("complexity", *options, "--per", "sentence", "-o", "out.csv")
    rows = rows_of(Path("out.csv").read_bytes().decode("utf-8-sig"))
    assert list(rows[1].values())[:6] == ["a\rb", "1", "Stay.", "-1.50", "'=x", '{"k": [2, null]}']
    result = invoke("complexity", "rows.jsonl", "--keep", "grade", *TINY)
    assert result.exit_code == 1 and "'grade'" in result.stderr


@pytest.mark.parametrize(
    ("tree", "starts_line", "words", "skipped"),
    [
        ("(NP (DT A) (NN Title))", True, 0, 2),
        ("(FRAG (NN Menu) (: :))", True, 0, 1),
        ("(NP (DT A) (NN fragment))", False, 2, 0),
        ("(NP (DT A) (NN fragment) (. !) ('' ”) (SYM 🙂))", True, 2, 0),
        ("(S (NP (PRP we)) (VP (VBD left)))", True, 2, 0),
        ("(X (SYM ------))", True, 0, 0),
    ],
)
def test_only_prose_is_measured_in_running_text(tree, starts_line, words, skipped):
    measures, warnings = Measures(["l2sca"], {}, "english"), []
    options = {"per_sentence": False, "keep": (), "on_spans": None}
    writer = MeasureWriter(measures, "json", None, warn=warnings.append, **options)
    batch = ParsedBatch(
        forest=forest_of([fastrnn.Tree.from_string(f"(TOP {tree})")]),
        ids=["essay"],
        first=1,
        bounds=np.array([0, 1], np.int32),
        has_text=[True],
        line_breaks=np.array([int(starts_line)]),
    )
    row = json.loads(b"".join(writer.place(writer.render(batch))))
    assert (row["W"], row["S"], row["skipped"]) == (words, int(words > 0), skipped)
    assert words or row["T"] == row["C"] == 0
    assert warnings == ["essay: it has no prose, so its measures are all 0"] * (not words)


def test_a_title_is_skipped_in_text_and_measured_as_a_given_line():
    text = "Room 12\n\nWe left at noon.\n\n* * *\n"
    assert [(x["S"], x["W"], x["skipped"]) for x in table(stdin=text)] == [("1", "4", "2")]
    lines = table("--input", "lines", stdin=text)
    assert [(x["S"], x["W"], x["skipped"]) for x in lines] == [("2", "6", "0")]


def test_many_documents_without_prose_are_counted_and_not_all_named():
    Path("rows.csv").write_text("text\n" + "***\n" * 30)
    warnings = invoke("complexity", "rows.csv", *TINY).stderr.splitlines()
    assert len(warnings) == 21 and warnings[-1] == "warning: 30 documents in all have no prose"


def test_a_generic_model_says_what_it_lacks_and_does_the_rest():
    english = read_model(TINY[1])
    write_model(replace(english, settings={**english.settings, "language": "generic"}), "generic")
    Path("own.tsv").write_text("words\t__ !< __\n")
    Path("a.txt").write_text("Kami pergi ke pasar")
    given = ["a.txt", "--model", "generic"]
    for command, cause in [
        (["complexity"], "no clauses, complexity indices"),
        (["complexity", "--measures", "constructions"], "defined for English"),
        (["search", "--named", "passive"], "named constructions"),
        (["search", "__ <# __"], "no English head rules"),
    ]:
        result = invoke(*command, *given)
        assert (result.exit_code, result.stdout) == (1, "") and cause in result.stderr
    assert output_of("search", "pasar", "--count", *given) == "1\n"
    assert table("--patterns", "own.tsv", *given) == [{"id": "a.txt", "words": "4", "skipped": "0"}]
    assert list(table("--measures", "all", *given)[0]) == ["id", "height", "yngve", "skipped"]
    tree = fastrnn.load("generic").parse("Kami pergi")
    with pytest.raises(fastrnn.InputError, match="defined for English"):
        fastrnn.complexity(tree)
