"""The programs in examples/ that work on trees."""

import json
import runpy
import sys

import pytest
from support.paths import ROOT
from support.tiny_layers import layered_model

from fastrnn import Tree

EXAMPLES = ROOT / "examples"
TOM = "(NP (NP (NNP Tom)) (, ,) (SBAR (WHNP (WP who)) (S (VP (VBZ sings)))) (, ,))"


@pytest.fixture
def run(tmp_path, monkeypatch, capsys):
    """Runs an example on a file with some text, and returns what it prints."""

    def run(example, text, *arguments):
        (tmp_path / "input").write_text(text, "utf-8")
        monkeypatch.setattr(sys, "argv", list(map(str, [example, tmp_path / "input", *arguments])))
        runpy.run_path(str(EXAMPLES / example), run_name="__main__")
        return capsys.readouterr().out

    return run


def test_clauses_are_split(run):
    split = runpy.run_path(str(EXAMPLES / "split_clauses.py"))["split"]
    tree = Tree.from_string(f"(TOP (S {TOM} (VP (VBD left))))")
    assert [text for _, text in split(tree)] == ["Tom left", "who sings"]
    assert run("split_clauses.py", "We left. It\nrained.") == "0\t8\tWe left.\n9\t19\tIt rained.\n"


@pytest.mark.parametrize(
    ("brackets", "shortened"),
    [
        (f"(S (PP (IN In) (NNP May)) (, ,) {TOM} (VP (VBD left)))", "Tom left"),
        ("(S (ADVP (RB So)) (, ,) (NP (PRP we)) (VP (VBD left)))", "We left"),
        ("(NP (NP (NN a)) (, ,) (NP (NN b)) (CC and) (NP (NN c)))", "a , b and c"),
        ("(NP (NN a) (-LRB- -LRB-) (NN b) (-RRB- -RRB-))", "a"),
        ("(PRN (NN aside))", "aside"),
    ],
)
def test_asides_are_removed(brackets, shortened):
    shorten = runpy.run_path(str(EXAMPLES / "shorten_sentences.py"))["shorten"]
    assert shorten(Tree.from_string(f"(TOP {brackets})")) == shortened


def test_a_text_is_shortened(run):
    assert run("shorten_sentences.py", "However, we left. It rained.") == "We left.\nIt rained.\n"


def test_answers_with_one_structure_have_no_diversity(run):
    assert run("syntactic_diversity.py", "We left.\n\nThey won.\n").splitlines() == [
        "mean edit distance: 0.00",
        "mean similarity: 1.000",
        "distinct templates: 1 in 2 sentences",
        "2\t(TOP (S (NP) (VP) (.)))",
    ]


@pytest.mark.slow
def test_subjects_verbs_and_objects_have_their_offsets(run):
    rows = [{"id": "a", "text": "We left today. Bo  saw London."}, {"text": ""}]
    text = "".join(json.dumps(row) + "\n" for row in rows)
    assert json.loads(run("subject_verb_object.py", text, layered_model())) == {
        "id": "a",
        "subject": {"text": "Bo", "start": 15, "end": 17},
        "verb": {"text": "saw", "start": 19, "end": 22},
        "object": {"text": "London", "start": 23, "end": 29},
    }
