"""`fastrnn search`."""

import gzip
import json
import random
from pathlib import Path

import pytest
from support.cli import invoke, output_of
from support.paths import STORED
from support.random_patterns import random_tree
from support.tiny_layers import layered_model

import fastrnn
from fastrnn.cli import reading

TINY = ("--model", str(STORED / "chart-1.safetensors"))
BANK = """( (S (NP-SBJ-1 (DT The) (JJ old) (JJ red) (NN van))
     (VP (VBD was) (VP (VBN towed) (NP (-NONE- *-1)))) (. .)) )
(TOP)
(TOP (S (NP (SYM =) (NN x)) (VP (VBZ works))))
"""
WIDE = f"(S{' (NN a)' * 200})\n"


@pytest.fixture(autouse=True)
def with_a_treebank(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    Path("bank.mrg").write_text(BANK)


def search(*args, **options):
    return output_of("search", *args, **options)


def records(output):
    return list(map(json.loads, output.splitlines()))


def test_the_concordance_marks_each_match_in_its_sentence():
    assert search("VP > S", "bank.mrg") == (
        "bank.mrg:1: The old red van [[was towed *-1]] .\nbank.mrg:3: = x [[works]]\n"
    )


def test_a_terminal_gets_colour(monkeypatch):
    monkeypatch.setattr(reading, "is_terminal", lambda stream: True)
    assert search("VBZ", "bank.mrg", env={"NO_COLOR": None}).endswith("x \x1b[1;31mworks\x1b[0m\n")
    assert search("VBZ", "bank.mrg", env={"NO_COLOR": "1"}).endswith("x [[works]]\n")


def test_counts():
    assert search("@NP < JJ", "bank.mrg", "--count") == "2\n"
    assert search("@NP < JJ", "bank.mrg", "--count", "--unique") == "1\n"
    assert search("ROOT", "--count", "--input", "trees", stdin=BANK) == "2\n"
    assert search("NP", "--count", *TINY) == "0\n"


@pytest.mark.parametrize("before", [(), ("--unique",), ("--",)])
def test_a_pattern_may_start_with_a_hyphen(before):
    assert "[[*-1]]" in search(*before, "-NONE- > (NP $- (VBN < towed))", "bank.mrg")


def test_json_and_csv_carry_ids_offsets_and_names():
    pattern = "NP > S < NN=noun ?< JJ=text"
    (record,) = records(search(pattern, "bank.mrg", "--format", "json"))
    noun = {"label": "NN", "start": 1, "end": 2, "start_char": 2, "end_char": 3, "text": "x"}
    assert record == {
        **{"id": "bank.mrg", "sentence": 2, "label": "NP", "start": 0, "end": 2},
        **{"start_char": 0, "end_char": 3, "text": "= x", "before": "", "after": " works"},
        "named": {"noun": noun, "text": None},
    }
    assert search(pattern, "bank.mrg", "--format", "csv") == (
        "id,sentence,label,start,end,start_char,end_char,before,text,after,noun,text (node)\n"
        "bank.mrg,2,NP,0,2,0,3,,'= x,works,x,\n"
    )


def test_the_formats_agree_with_the_python_api():
    trees = [random_tree(random.Random(seed)) for seed in range(40)]
    Path("random.mrg").write_text("".join(f"{tree}\n" for tree in trees))
    pattern = "__ ?$+ __=next"
    matches = list(fastrnn.Pattern(pattern).finditer(trees))
    printed = search(pattern, "random.mrg", "--format", "brackets")
    assert printed.splitlines() == [str(match.node) for match in matches]
    found = records(search(pattern, "random.mrg", "--format", "json"))
    for record, match in zip(found, matches, strict=True):
        for shown, node in ((record, match.node), (record["named"]["next"], match["next"])):
            keys = ("label", "start", "end", "start_char", "end_char", "text")
            assert shown is node is None or all(shown[x] == getattr(node, x) for x in keys)


def test_offsets_index_each_document_as_it_was_written():
    Path("in").mkdir()
    texts = {"in/a.md": "# Hi\n\nA *wren* sang.", "in/b.txt": "It rained.\n\nOne\nwren\x1b hid."}
    for name, text in texts.items():
        Path(name).write_text(text)
    Path("in/c.jsonl.gz").write_bytes(gzip.compress(b'{"id": 7, "text": "No wren."}\n'))
    texts[7] = "No wren."
    found = records(search("/^wren/ !< __", "in", "--format", "json", *TINY))
    assert [(x["id"], x["sentence"]) for x in found] == [("in/a.md", 1), ("in/b.txt", 1), (7, 0)]
    assert all(texts[x["id"]][x["start_char"] : x["end_char"]] == x["text"] for x in found)
    lines = search("/^wren/ !< __", "in", *TINY)
    assert lines.startswith("in/a.md:2: A [[wren]] sang.\nin/b.txt:2: One [[wren")
    assert "\x1b" not in lines


def test_function_tags_are_part_of_the_labels_when_asked_for():
    text, model = "We saw them today. Ann left.", str(layered_model())
    trees = fastrnn.load(model, function_tags=True).parse_text(text)
    tagged = [node for tree in trees for node in tree.subtrees() if node.functions]
    options = ("--model", model, "--format", "json")
    found = records(search("/-(SBJ|TMP)/", "--function-tags", *options, stdin=text))
    assert tagged and [(x["label"], x["text"]) for x in found] == [
        (x.label, x.text) for x in tagged
    ]
    assert [node for tree in trees for node in tree.find("/-(SBJ|TMP)/")] == tagged
    assert search("/-(SBJ|TMP)/", *options, stdin=text) == ""


def test_a_malformed_pattern_is_a_usage_error_and_writes_nothing():
    result = invoke("search", "NP < (VP", "bank.mrg", "-o", "out.txt")
    assert result.exit_code == 2 and not Path("out.txt").exists()
    assert result.stderr.count("\n") == 1 and "character 9" in result.stderr


@pytest.mark.parametrize(
    ("pattern", "warning"),
    [
        ("np|VP", "'np'; did you mean NP?"),
        ("VP < VBQ|VBD", "'VBQ'"),
        ("@NP-SBJ", "'NP-SBJ'; '@' compares categories, such as NP"),
        ("VBD < wsa", "'wsa'"),
    ],
)
def test_a_label_that_the_trees_never_use_gets_a_warning(pattern, warning):
    result = invoke("search", pattern, "bank.mrg")
    assert result.exit_code == 0
    assert result.stderr == f"warning: the trees have no label or word {warning}\n"


def test_alternative_words_need_not_all_occur():
    assert search("VBD < was|were", "bank.mrg", "--count") == "1\n"


def test_a_tree_with_too_many_ways_is_refused_by_number():
    Path("wide.mrg").write_text("(S (NN b))\n" + WIDE + "(S (NN c))\n")
    pattern = "S < NN < NN < NN < NN < NN"
    result = invoke("search", pattern, "wide.mrg")
    assert (result.exit_code, result.stdout) == (1, "wide.mrg:1: [[b]]\nwide.mrg:3: [[c]]\n")
    assert result.stderr.startswith("Error: wide.mrg, sentence 2: it matches in more than")
    assert invoke("search", pattern, "wide.mrg", "--count").stdout == ""
    assert search(pattern, "wide.mrg", "--unique", "--count") == "3\n"
    result = invoke("search", pattern, "--input", "trees", "--count", stdin=WIDE * 30)
    assert (result.exit_code, result.stdout, result.stderr.count("\n")) == (1, "", 11)


def test_a_named_construction_is_found_once_whatever_the_labels_carry():
    assert (
        search("--named", "passive", "bank.mrg") == "bank.mrg:1: The old red van [[was towed]] .\n"
    )
    result = invoke("search", "--named", "passiv", "bank.mrg")
    assert result.exit_code == 2 and "choose from passive, passive-agent" in result.stderr


def test_lemmas_need_trees_that_have_them():
    result = invoke("search", "--lemmas", "VBD < be", "bank.mrg")
    assert result.exit_code == 1 and "these trees have no lemmas" in result.stderr


def test_a_straight_apostrophe_finds_a_curly_one_without_a_warning():
    assert search("RB < n't", "--count", "--input", "trees", stdin="(S (RB n’t))") == "1\n"


def test_the_suffix_of_the_output_chooses_the_format():
    for name in ("a.csv", "a.TSV", "a.jsonl", "a.mrg", "a.txt"):
        search("VBZ", "bank.mrg", "-o", name)
    assert Path("a.csv").read_text("utf-8") == "\ufeff" + search(
        "VBZ", "bank.mrg", "--format", "csv"
    )
    assert Path("a.TSV").read_text("utf-8").endswith("\tworks\t\n")
    assert records(Path("a.jsonl").read_text())[0]["text"] == "works"
    assert Path("a.mrg").read_text() == "(VBZ works)\n"
    assert Path("a.txt").read_text() == search("VBZ", "bank.mrg")
    result = invoke("search", "VBZ", "bank.mrg", "-o", "a.xlsx")
    assert result.exit_code and "no .xlsx files" in result.stderr and not Path("a.xlsx").exists()


def test_a_very_long_sentence_is_not_repeated_for_each_match():
    Path("long.mrg").write_text(f"(S{''.join(f' (NN w{n})' for n in range(300))})")
    first, middle, last = records(search("w0|w100|w299", "long.mrg", "--format", "json"))
    assert middle["before"].split() == [f"w{n}" for n in range(75, 100)]
    assert middle["after"].split() == [f"w{n}" for n in range(101, 126)]
    assert first["before"] == last["after"] == ""
    assert len(search("S < NN", "--input", "trees", "--unique", stdin=WIDE).split()) == 201
