"""The recipes `functions` and `dependencies`."""

import re
from dataclasses import replace

import numpy as np
import pytest
from support.cli import output_of
from support.paths import STORED
from support.tiny_layers import dependency_treebank, function_treebank, layered_model

import fastrnn
from fastrnn.modelfile import read_model, write_model
from fastrnn.training.annotation import frozen

TREEBANKS = {"functions": function_treebank(), "dependencies": dependency_treebank()}
PREFIXES = {"functions": "function.", "dependencies": ("dependency.", "morphology.")}
QUICK = {"rate": 0.03, "warm_up": 0, "batch_tokens": 64}

pytestmark = pytest.mark.filterwarnings("ignore:an earlier run's checkpoint")


@pytest.fixture
def train(tmp_path):
    def run(recipe, text=None, start=None, passes=1, settings=QUICK, **options):
        data, output = tmp_path / "data", tmp_path / "out"
        data.write_text(text or TREEBANKS[recipe])
        options |= {"start": start or layered_model(), "passes": passes, "settings": settings}
        fastrnn.train(data, dev=data, recipe=recipe, output=output, threads=1, **options)
        return output

    return run


@pytest.mark.parametrize("recipe", TREEBANKS)
@pytest.mark.parametrize("start", ["chart-1", "paper-1", "compact"])
def test_only_the_layer_is_trained(train, tmp_path, recipe, start):
    path = STORED / f"{start}.safetensors"
    if start == "compact":
        path = tmp_path / "compact"
        write_model(replace(read_model(layered_model()), compact=["words"]), path)
    # With classes that are new to it, training beats any layer that the model has.
    text = TREEBANKS[recipe].replace("TMP", "ADV").replace("obl:tmod", "iobj")
    before, after = read_model(path), read_model(train(recipe, text, start=path, passes=6))
    changed = {k for k, x in after.tensors.items() if not np.array_equal(x, before.tensors.get(k))}
    assert changed == {name for name in after.tensors if name.startswith(PREFIXES[recipe])}
    assert after.provenance == before.provenance | {recipe: after.provenance[recipe]}


def test_a_layer_goes_on_from_the_models_and_gains_classes(train):
    still = QUICK | {"rate": 0}
    model = train("dependencies", dependency_treebank().replace("obl:tmod", "when"), settings=still)
    old, new = read_model(layered_model()), read_model(model)
    assert new.provenance["dependencies"]["from"] == old.provenance["dependencies"]
    assert new.vocabularies["relations"] == [*old.vocabularies["relations"], "when"]
    assert (new.tensors["dependency.relation"][:, :-1] == old.tensors["dependency.relation"]).all()
    model = train("functions", function_treebank().replace("TMP", "ZZ-ADV-2"), passes=6)
    tree = fastrnn.load(model, function_tags=True).parse("We left today.")
    assert [phrase.label for phrase in tree.find("@NP")] == ["NP-SBJ", "NP-ADV-ZZ"]


@pytest.mark.parametrize("recipe", TREEBANKS)
def test_a_layer_that_no_pass_improves_is_kept(train, recipe):
    old, new = read_model(layered_model()), read_model(train(recipe, settings=QUICK | {"rate": 0}))
    assert new.provenance == old.provenance


def test_a_width_starts_a_new_layer_and_missing_tags_are_no_class(train):
    text = dependency_treebank().replace("NOUN", "_").replace("root", "ROOT")
    model = read_model(train("dependencies", text, settings={"hidden_units": 8}))
    assert model.tensors["dependency.hidden.bias"].shape == (8,)
    assert model.vocabularies["universal_tags"] == ["PRON", "PUNCT", "VERB"]
    assert model.vocabularies["relations"] == ["root", "nsubj", "obj", "obl:tmod", "punct", "dep"]


@pytest.mark.parametrize("recipe", TREEBANKS)
def test_a_resumed_run_ends_as_an_unbroken_one(train, recipe):
    options = {"start": STORED / "chart-1.safetensors", "settings": QUICK | {"hidden_units": 4}}
    whole = train(recipe, passes=3, **options).read_bytes()
    train(recipe, passes=1, **options)
    assert train(recipe, passes=3, resume=True, **options).read_bytes() == whole
    changed = TREEBANKS[recipe].replace("SBJ", "TPC").replace("nsubj", "obj")
    with pytest.raises(fastrnn.InputError, match="cannot resume"):
        train(recipe, changed, passes=4, resume=True, **options)


@pytest.mark.parametrize("recipe", TREEBANKS)
def test_keeping_the_parses_changes_no_result(train, recipe, monkeypatch):
    kept = train(recipe).read_bytes()
    monkeypatch.setattr(frozen, "CACHE_BYTES", 0)
    assert train(recipe).read_bytes() == kept


def fields_of(model, text):
    """The fields of each word of a parse, in CoNLL-U."""
    lines = output_of("parse", "--format", "conllu", "--model", model, stdin=text).splitlines()
    return [line.split("\t") for line in lines if "\t" in line]


def test_sentences_with_no_lemmas_or_features_teach_none(train):
    bare = re.sub(r"(?m)^(\d\t\w+)\t\w+(\t\w+\t_)\t\S+", r"\1\t_\2\t_", dependency_treebank())
    bare = bare.replace(".\t.", ".\t_")
    kept = fields_of(train("dependencies", bare, passes=5), "We saw them.")
    assert (kept[1][2], kept[1][5]) == ("see", "Number=Plur|Tense=Past")
    anew = train("dependencies", bare, settings=QUICK | {"hidden_units": 8})
    assert {(word[2], word[5]) for word in fields_of(anew, "We saw them.")} == {("_", "_")}


@pytest.mark.parametrize(
    ("change", "settings", "obeys"),
    [
        (("", ""), {}, True),
        (("", ""), {"guidelines": False}, False),
        (("\tobj", "\tdobj"), {}, False),
        (("PUNCT", "SYM"), {}, False),
    ],
)
def test_the_guidelines_apply_only_to_a_treebank_that_follows_them(train, change, settings, obeys):
    model = train("dependencies", dependency_treebank().replace(*change), settings=settings)
    assert read_model(model).settings["guidelines"] == obeys


def test_a_layer_of_format_2_gains_lemmas_and_features(train):
    old = STORED / "layered-2.safetensors"
    assert {(word[2], word[5]) for word in fields_of(old, "We saw them.")} == {("_", "_")}
    words = fields_of(train("dependencies", start=old, passes=5), "We saw them.")
    assert "_" not in {word[2] for word in words} and "Number=" in words[0][5]


def test_training_the_parser_further_drops_the_layers(train, capsys):
    model = train("default", function_treebank().replace("VP", "XP"), passes=8, progress=True)
    assert "--recipe dependencies" in capsys.readouterr().err
    with pytest.raises(fastrnn.InputError, match="has no layer for dependencies"):
        fastrnn.load(model, dependencies=True)


@pytest.mark.parametrize(
    ("recipe", "text", "cause"),
    [
        ("functions", "(TOP (NP (NN a)))", "no training tree has a function tag"),
        ("functions", "(TOP (IP-MAT (NN a)))", "none of the labels .* such as IP"),
        ("dependencies", "1\ta\t_\tX\t_\t_\t0\troot\t_\t_", "no word .* depends on another"),
        ("dependencies", "1\ta\t_\tX\t_\t_\t1\tobj\t_\t_", "data, line 1: the heads of word 1"),
    ],
)
def test_data_that_can_teach_nothing_is_refused(train, recipe, text, cause):
    with pytest.raises(fastrnn.InputError, match=cause):
        train(recipe, text)


def test_dependencies_are_not_learned_from_bracketed_trees():
    trees = [fastrnn.Tree.from_string("(TOP (NN a) (NN b))")]
    with pytest.raises(fastrnn.InputError, match="needs CoNLL-U files"):
        fastrnn.train(trees, recipe="dependencies", start=layered_model())
