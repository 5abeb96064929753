"""Function tags and dependencies from the command line: parse, search, eval and train."""

import json

import conllu
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from support.cli import invoke
from support.dependency_trees import conllu_text, is_tree, validation_errors
from support.paths import STORED
from support.tiny_layers import dependency_treebank, function_treebank, layered_model

BARE = str(STORED / "chart-1.safetensors")


@pytest.fixture(autouse=True)
def in_folder_with_treebanks(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "gold.conllu").write_text(dependency_treebank())
    (tmp_path / "gold.mrg").write_text(function_treebank())


def call(line, stdin="", model=None):
    arguments = [*line.split(), *(["--model", str(model or layered_model())] * (model != ""))]
    return invoke(*arguments, stdin=stdin.encode())


def test_conllu_has_ids_text_lemmas_features_and_spaces():
    rows = '{"id": "a 1", "text": "Oh! We\\n saw  London."}\n{"id": 2, "text": ""}\n'
    assert call("parse --input jsonl --format conllu", rows).stdout.split("\n\n")[1:] == [
        "# sent_id = a_1-1\n# text = We saw London.\n"
        "1\tWe\twe\tPRON\tPRP\tNumber=Plur\t2\tnsubj\t_\t_\n"
        "2\tsaw\tsee\tVERB\tVBD\tNumber=Plur|Tense=Past\t0\troot\t_\t_\n"
        "3\tLondon\tLondon\tNOUN\tNNP\t_\t2\tobj\t_\tSpaceAfter=No\n"
        "4\t.\t.\tPUNCT\t.\t_\t2\tpunct\t_\t_",
        "",
    ]


@pytest.mark.parametrize(
    "line", ["parse --format conllu", "parse --markup html", "search __ --format brackets"]
)
def test_no_escape_code_is_passed_on(line):
    row = json.dumps({"id": "a\x1b[2J", "text": "We saw <code>\x9bLondon</code>."})
    shown = call(f"{line} --input jsonl", row).stdout
    assert "saw" in shown and not {"\x1b", "\x9b"} & set(shown)


TEXTS = st.text(st.sampled_from(" .\n\t#_=\u2028") | st.characters(codec="utf-8"), max_size=60)


@settings(max_examples=12)
@given(st.lists(TEXTS, min_size=8, max_size=8))
def test_the_conllu_of_any_text_is_read_as_trees(texts):
    row = "".join(json.dumps({"id": text or 1, "text": text}) + "\n" for text in texts)
    written = call("parse --input jsonl --format conllu --threads 1", row).stdout_bytes.decode()
    records = call("parse --input jsonl --format json --threads 1", row).stdout.split("\n")[:-1]
    lengths = [len(json.loads(record)["tokens"]) for record in records]
    sentences = [sentence.filter(id=lambda x: type(x) is int) for sentence in conllu.parse(written)]
    assert list(map(len, sentences)) == list(filter(None, lengths))
    for sentence in sentences:
        assert is_tree([token["head"] - 1 if token["head"] else None for token in sentence])
        assert [token["deprel"] == "root" for token in sentence] == [
            token["head"] == 0 for token in sentence
        ]


def test_the_validator_accepts_the_output_for_a_folder(tmp_path):
    (tmp_path / "essays").mkdir()
    for name in ("a.txt", "b c.txt"):
        text = "We saw Ann's cafe\u0301. She didn't.\n\nBo left, today, we met them them."
        (tmp_path / "essays" / name).write_text(text, "utf-8")
    written = call("parse essays --input text --format conllu").stdout
    assert (written.count("# newdoc"), written.count("# newpar")) == (2, 4)
    assert validation_errors(written) == []


def test_json_has_both_layers():
    line = "parse --format json --dependencies --function-tags"
    record, blank = map(json.loads, call(line, "Bo left today.\n\n").stdout.splitlines())
    assert record["heads"] == [1, None, 1, 1]
    assert record["relations"] == ["nsubj", "root", "obl:tmod", "punct"]
    assert [span["label"] for span in record["spans"]] == ["S", "NP-SBJ", "VP", "NP-TMP"]
    assert (blank["heads"], blank["relations"]) == ([], [])


@pytest.mark.parametrize("line", ["parse --select NP-TMP", "search NP-TMP --format brackets"])
def test_phrases_are_found_by_function(line):
    found = call(f"{line} --function-tags", "We met them.\nWe met today.\n").stdout
    assert "today" in found and "them" not in found


@pytest.mark.parametrize(
    ("line", "model", "message"),
    [
        ("parse --function-tags", BARE, f"TREEBANK --recipe functions --from {BARE}"),
        ("parse --format conllu", BARE, f"CONLLU --recipe dependencies --from {BARE}"),
        ("eval gold.conllu", BARE, "has no layer for dependencies"),
        ("parse --format conllu", STORED / "gssn-1.safetensors", "is for a chart model"),
        ("parse --dependencies", None, "needs --format json or --format conllu"),
        ("eval gold.conllu --binarized", None, "--binarized cannot be used with CoNLL-U"),
        ("eval gold.conllu gold.mrg", "", "gold.mrg, line 1: this is a bracketed tree"),
        ("train gold.conllu --recipe dependencies", "", "needs a model to start from"),
        (f"train gold.mrg --recipe dependencies --from {BARE}", "", "gold.mrg, line 1: this is a"),
    ],
)
def test_a_refusal_names_its_cause(line, model, message):
    result = call(line, "We left.", model)
    assert result.exit_code != 0 and message in result.stderr and not result.stdout


def test_eval_scores_dependencies(tmp_path):
    score = json.loads(call("eval gold.conllu --json").stdout)
    assert (score["sentences"], score["words"], score["uas"], score["las"]) == (48, 192, 100, 100)
    assert (score["lemma_accuracy"], score["feature_accuracy"]) == (100, 100)
    (tmp_path / "other").write_text(dependency_treebank().replace("nsubj", "obj"))
    rows = [line.split() for line in call("eval gold.conllu other", model="").stdout.splitlines()]
    assert rows[2:4] == [["UAS", "100.00"], ["LAS", "75.00"]]
    (tmp_path / "other").write_text(conllu_text("Ann/PRON/2/nsubj left/VERB/0/root"))
    result = call("eval gold.conllu other", model="")
    assert "gold.conllu, line 1; other has ended: the texts differ" in result.stderr


def test_eval_scores_function_tags(tmp_path):
    score = json.loads(call("eval gold.mrg --function-tags --json").stdout)
    assert (score["f1"], score["function_f1"]) == (100, 100)
    assert score["functions"]["TMP"] == {"f1": 100, "gold": 24, "predicted": 24, "matched": 24}
    (tmp_path / "other").write_text(function_treebank().replace("-TMP", ""))
    lines = call("eval gold.mrg other --function-tags", model="").stdout.splitlines()
    assert [line.split() for line in (lines[-5], lines[-1])] == [
        ["function", "F1", "80.00"],
        ["TMP", "0.00", "24", "0"],
    ]
    result = call("eval gold.mrg --function-tags", model=BARE)
    assert result.exit_code == 0 and "--recipe functions" in result.stderr
