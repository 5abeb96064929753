"""What users stored with a release opens whole."""

import json
import lzma
import pickle
import shutil

import pytest
from support.cli import invoke
from support.paths import STORED

import fastrnn
from fastrnn import parser as parser_module
from fastrnn.modelfile import read_model
from fastrnn.tree import tree as tree_module

from .store import TEXT, describe_dependencies, describe_doc, describe_tokens, describe_tree

each_version = pytest.mark.parametrize("version", [1, 2])
PARSES = json.loads((STORED / "chart-1.json").read_bytes())
PARSES |= json.loads((STORED / "chart-2.json").read_bytes())


@pytest.mark.parametrize("name", PARSES)
def test_files_of_each_format_parse_as_they_did(name):
    for case in PARSES[name]:
        tree = fastrnn.load(STORED / name, exact=True, **case["options"]).parse(case["sentence"])
        assert (str(tree), tree.score) == (case["tree"], pytest.approx(case["score"], abs=1e-2))


def expected(version, name):
    return json.loads((STORED / f"stored-{version}.json").read_text())[name]


def unpickled(name, version):
    path = STORED / f"{name}-{version}.pickle"
    if path.exists():
        return pickle.loads(path.read_bytes())
    return pickle.loads(lzma.decompress(path.with_suffix(".pickle.xz").read_bytes()))


@each_version
def test_a_checkpoint_resumes(tmp_path, version):
    checkpoint = STORED / f"chart-{version}.safetensors.checkpoint"
    shutil.copy(checkpoint, tmp_path / "model.checkpoint")
    run = json.loads((STORED / f"chart-{version}-run.json").read_text())
    run["passes"] += 1
    fastrnn.train(STORED / "trees.mrg", output=tmp_path / "model", resume=True, **run)
    old, new = (
        read_model(p).checkpoint["history"] for p in (checkpoint, tmp_path / "model.checkpoint")
    )
    assert new[:-1] == old and new[-1]["loss"] < old[0]["loss"] / 2


@each_version
def test_info_gives_the_format_of_the_file(version):
    result = invoke("info", str(STORED / f"chart-{version}.safetensors"))
    assert f"format: {version}\n" in result.stdout


@each_version
def test_pickled_trees(version):
    trees = unpickled("trees", version)
    assert [describe_tree(tree) for tree in trees] == expected(version, "trees")
    assert trees[1].parent.parent == trees[0]
    if version > 1:
        assert describe_dependencies(trees[0]) == expected(version, "dependencies")


@each_version
def test_pickled_parsers(version):
    *own, shipped = unpickled("parsers", version)
    assert [str(parser.parse("the cat sat")) for parser in own] == expected(version, "parses")
    assert own[0].parse("the cat sat").confidence is not None
    assert shipped.parse("Owls hoot.").leaves() == ["Owls", "hoot", "."]
    if version > 1:
        found = describe_dependencies(own[0].parse("The cat sat."))
        assert found == expected(version, "parsed_dependencies")


def test_pickles_of_a_later_release_are_refused(monkeypatch):
    for module in (parser_module, tree_module):
        monkeypatch.setattr(module, "PICKLE_VERSION", 99)
    parser = fastrnn.load(STORED / "chart-1.safetensors")
    pickles = pickle.dumps(parser), pickle.dumps(parser.parse("the cat sat"))
    monkeypatch.undo()
    for content in pickles:
        with pytest.raises(fastrnn.InputError, match="later fastrnn"):
            pickle.loads(content)


@each_version
def test_docbin(version):
    spacy = pytest.importorskip("spacy")
    pytest.importorskip("fastrnn.integrations.spacy")

    docs = spacy.tokens.DocBin().from_disk(STORED / f"docs-{version}.spacy")
    (doc,) = docs.get_docs(spacy.blank("en").vocab)
    assert describe_doc(doc) == expected(version, "doc")
    if version > 1:
        assert describe_tokens(doc) == expected(version, "tokens")


@each_version
def test_saved_spacy_pipeline(version):
    spacy = pytest.importorskip("spacy")
    doc = spacy.load(STORED / f"pipeline-{version}")(TEXT)
    assert describe_doc(doc) == expected(version, "doc")


def test_pickled_spacy_pipeline():
    pytest.importorskip("spacy", "3.8")  # The pickle holds objects that earlier versions lack.
    doc = unpickled("pipeline", 2)(TEXT)
    assert describe_doc(doc) == expected(2, "doc") and doc.has_annotation("DEP")
