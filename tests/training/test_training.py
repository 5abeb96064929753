"""`fastrnn.train`, on small models."""

import json

import numpy as np
import pytest
from support.paths import STORED

import fastrnn
from fastrnn import FastrnnError, InputError, Tree
from fastrnn.modelfile import read_model
from fastrnn.training import loop
from fastrnn.training.chart import learner as chart
from fastrnn.training.optimizer import orthogonalised
from fastrnn.training.vectors import fitted, read_vectors

SMALL = {
    "word_width": 24,
    "buckets": 256,
    "layers": 1,
    "lstm_width": 32,
    "width": 32,
    "key_width": 16,
}
SMALL |= {"rate": 0.02, "warm_up": 5, "dropout": 0.1}


def train(trees, settings=(), **options):
    return fastrnn.train(
        trees, settings=SMALL | dict(settings), **{"passes": 2, "threads": 2} | options
    )


def log_of(path):
    return [json.loads(line) for line in path.read_text().splitlines()]


def tensors_of(parser):
    return {name: x.tobytes() for name, x in parser._pipeline.model.tensors.items()}


def f1(parser, trees, **options):
    return fastrnn.evaluate(trees, parser.parse_many(t.leaves() for t in trees), **options).f1


def test_it_learns_and_returns_the_best_pass(sample, tmp_path):
    parser = train(sample[30:], dev=sample[:30], passes=35, patience=0, log=tmp_path / "log")
    log = log_of(tmp_path / "log")
    assert [record["pass"] for record in log] == list(range(1, 36))
    assert log[-1]["train_f1"] > 95 and log[-1]["loss"] < log[0]["loss"] / 5
    assert f1(parser, sample[:30]) == max(record["dev_f1"] for record in log) > 75


@pytest.mark.parametrize("optimizer", ["adam", "muon"])
def test_a_sparse_model_learns_and_stays_sparse(sample, optimizer):
    settings = {"layers": 2, "lstm_width": 64, "input_density": 0.25, "recurrent_density": 0.5}
    parser = train(sample[:60], settings | {"optimizer": optimizer}, dev=sample[:60], passes=30)
    assert f1(parser, sample[:60]) > 70
    tuned = fastrnn.train(sample[60:], dev=sample[60:], start=parser, passes=1, threads=1)
    assert tensors_of(tuned) != tensors_of(parser)
    for tensors in (parser._pipeline.model.tensors, tuned._pipeline.model.tensors):
        assert (tensors["lstm.0"] != 0).mean() > 0.99
        assert ((tensors["lstm.1"] != 0).sum(axis=0) == 32).all()
        assert ((tensors["lstm.1"] != 0).sum(axis=1) >= 64).all()
        own_block = np.arange(64)[:, None] // 32 == np.arange(192) % 64 // 32
        assert np.array_equal(tensors["lstm.1.backward"] != 0, own_block)


def test_the_paper_recipe_learns(sample):
    assert (
        f1(
            fastrnn.train(
                sample, recipe="paper", passes=12, patience=0, settings={"decay": 0, "warm_up": 5}
            ),
            sample,
            binarized=True,
        )
        > 80
    )


def test_patience_stops_a_run_that_does_not_improve(sample, tmp_path):
    train(sample[:40], {"rate": 0}, passes=50, patience=3, log=tmp_path / "log")
    assert [record["best"] for record in log_of(tmp_path / "log")] == [True, False, False, False]


def test_the_seed_decides_the_tensors(sample):
    first, again, other = (tensors_of(train(sample, seed=s, threads=3)) for s in (1, 1, 2))
    assert first == again != other


def test_a_resumed_run_equals_an_unbroken_one(sample, tmp_path):
    settings = {"batch_tokens": 64, "average": 2, "compact": True}
    train(sample, settings, passes=5, output=tmp_path / "whole")
    for passes in (4, 5):
        train(
            sample,
            settings,
            passes=passes,
            output=tmp_path / "parts",
            resume=True,
            log=tmp_path / "log",
        )
    for suffix in ("", ".checkpoint"):
        assert (tmp_path / f"whole{suffix}").read_bytes() == (
            tmp_path / f"parts{suffix}"
        ).read_bytes()
    assert "training.average.score" in read_model(tmp_path / "parts.checkpoint").tensors
    assert [record["seconds"] > 0 for record in log_of(tmp_path / "log")] == [True] * 5
    for trees, change, cause in (
        (sample[1:], {}, "trees"),
        (sample, {"rate": 0.1}, "value of rate"),
    ):
        with pytest.raises(InputError, match=f"cannot resume: the run had .*{cause}"):
            train(trees, settings | change, output=tmp_path / "parts", resume=True)


def test_divergence_keeps_the_best_model(sample, tmp_path, monkeypatch):
    judge = loop.Run._end_pass

    def spoil(run, *args):
        judge(run, *args)
        run.state.optimizer.weights["children"][:] = np.nan

    expected = tensors_of(train(sample, passes=1))
    monkeypatch.setattr(loop.Run, "_end_pass", spoil)
    with pytest.warns(RuntimeWarning, match="diverged in pass 2.*pass 1 is kept"):
        train(sample, passes=5, output=tmp_path / "model")
    assert tensors_of(fastrnn.load(tmp_path / "model")) == expected


def test_divergence_in_the_first_pass_is_an_error(sample):
    with pytest.raises(FastrnnError, match="diverged in pass 1"):
        train(sample, {"rate": 1e6})


@pytest.mark.parametrize(
    ("options", "cause"),
    [
        ({"output": "no/folder/model"}, "cannot write"),
        ({"output": "."}, "names a folder"),
        ({"output": "trees.mrg"}, "also an input"),
        ({"output": "model", "log": "model"}, "also an input"),
        ({"settings": {"depth": 3}}, "no setting 'depth'"),
        ({"settings": {"width": "wide"}}, "width must be a whole number"),
        ({"settings": {"width": 8}, "start": "en"}, "width is fixed"),
        ({"recipe": "rbm"}, "needs a model"),
        ({"resume": True}, "needs the output"),
        ({"passes": 0}, "passes must be"),
    ],
)
def test_faults_are_found_before_training(options, cause, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr(chart.ChartLearner, "__init__", None)
    (tmp_path / "trees.mrg").write_text("(S (V Go))")
    with pytest.raises(InputError, match=cause):
        fastrnn.train("trees.mrg", **options)


def test_it_learns_the_labels_and_shapes_of_any_treebank():
    texts = [
        "(TOP (文 (句 (名 犬) (助 が)) (!述 (語 (動 走る))) (PU 。)))",
        "(TOP (句 (名 猫)) (句 (名 鳥)) (PU ！))",
        "(TOP (感 はい))",
        "(TOP (句-主 (名 雨)))",
    ]
    trees = [Tree.from_string(text) for text in texts]
    settings = {"function_tags": True, "word_dropout": 0, "decay": 0}
    parser = train(
        [*trees, Tree.from_string("(TOP)")] * 8, settings, dev=trees, passes=40, patience=0
    )
    assert f1(parser, trees, function_tags=True) == 100


def test_one_class_for_no_phrase_outlasts_fine_tuning(sample):
    parser = train(sample, {"binarized_labels": False, "leaf_width": 40}, passes=8)
    tuned = fastrnn.train(sample, start=parser, passes=1)
    chains = tuned._pipeline.model.strings("chains")
    assert chains == parser._pipeline.model.strings("chains") and f1(tuned, sample) > 60
    assert not any(chain.startswith("!") for chain in chains)


def test_trees_without_phrases_train():
    parser = train([Tree.from_string("(UH Hi)")])
    assert str(parser.parse("Hi there")) == "(TOP (UH Hi) (UH there))"
    assert len(parser.nbest("Hi there now", 3)) == 1


def test_a_dev_label_that_training_lacks_is_named(sample, tmp_path):
    (tmp_path / "dev.mrg").write_text("(S (VB Go))\n(S (ODD (VB Go)))\n")
    with pytest.warns(UserWarning, match=r"dev.mrg, line 2: the label ODD"):
        train(sample, dev=tmp_path / "dev.mrg", passes=1)


def test_going_on_from_en_adds_words_tags_and_labels(sample):
    new = Tree.from_string("(TOP (S (NP (PRP We)) (VP (VBD saw) (BEAST (ART a) (NN zorblat)))))")
    parser = fastrnn.train([new] * 100 + sample[:100], dev=[new], start="en", passes=8, patience=0)
    assert parser.parse(new.leaves()) == new and f1(parser, sample[100:]) > 80
    assert "zorblat" in parser._pipeline.model.strings("words")


GLOVE = "the 1 0 -2.5\nice cream 0.5 1e-1 3\nzebu 0 2 1\n"


def test_vectors_give_unseen_words_a_row(sample, tmp_path):
    (tmp_path / "vectors").write_text(GLOVE)
    model = train(sample, {"rate": 0}, vectors=tmp_path / "vectors", passes=1)._pipeline.model
    model = model.widened()
    rows = [model.strings("words").index(word) + 1 for word in ("the", "ice_cream", "zebu")]
    np.testing.assert_allclose(
        model.tensors["words"][rows], fitted(read_vectors(tmp_path / "vectors")[1], 24), atol=1e-6
    )


@pytest.mark.parametrize("shape", [(20, 50), (50, 20)])
def test_muon_keeps_directions_and_evens_out_their_sizes(shape):
    gradient = np.random.default_rng(0).standard_normal(shape, np.float32) * 40
    left, _, right = np.linalg.svd(gradient, full_matrices=False)
    inner = left.T @ orthogonalised(gradient, "float32") @ right.T
    np.testing.assert_allclose(inner, np.diag(inner.diagonal()), atol=1e-3)
    assert 0.6 < inner.diagonal().min() <= inner.diagonal().max() < 1.3


def test_muon_learns(sample):
    assert f1(train(sample, {"optimizer": "muon", "rate": 0.03}, passes=10), sample) > 75


@pytest.mark.parametrize(("batch_tokens", "shards"), [(1536, 2), (4096, 2), (16000, 8)])
def test_a_large_step_has_more_shards_and_every_example_comes_once(batch_tokens, shards):
    rng = np.random.default_rng(0)
    lengths = rng.integers(1, 60, 20000)
    steps = loop.plan_steps(lengths, batch_tokens, 2, rng)
    assert {len(step) for step in steps[:-1]} == {shards}
    assert len(steps) == pytest.approx(lengths.sum() / batch_tokens, abs=1)
    assert sorted(np.concatenate([x for step in steps for x in step])) == list(range(20000))


@pytest.mark.parametrize("recipe", ["default", "gssn"])
def test_int8_learns_as_floats_do(sample, tmp_path, recipe):
    small = SMALL | {"optimizer": "muon"} if recipe == "default" else {"width": 24}
    losses = []
    for precision in ("float32", "int8"):
        log, settings = tmp_path / precision, small | {"precision": precision}
        fastrnn.train(
            sample[5:], dev=sample[:5], recipe=recipe, settings=settings, passes=3, log=log
        )
        losses.append([record["loss"] for record in log_of(log)])
    assert losses[1] != losses[0]
    assert losses[1] == pytest.approx(losses[0], rel=0.05)


def test_fine_tuning_that_only_does_harm_keeps_the_model_that_it_started_from(sample, tmp_path):
    start = fastrnn.load(STORED / "layered-2.safetensors")
    dev = list(start.parse_many(tree.leaves() for tree in sample[:10]))
    options = {"dev": dev, "start": start, "threads": 1, "settings": {"rate": 0.05}}
    fastrnn.train(sample[:30], passes=1, output=tmp_path / "model", **options)
    fastrnn.train(sample[:30], passes=2, output=tmp_path / "model", resume=True, **options)
    kept = fastrnn.load(tmp_path / "model", dependencies=True)
    assert list(kept.parse_many(tree.leaves() for tree in dev)) == dev
    history = read_model(tmp_path / "model.checkpoint").checkpoint["history"]
    assert [(row["best"], row["dev_f1"] < 100) for row in history] == [(False, True)] * 2


def test_the_language_follows_the_treebank_unless_it_is_given(sample):
    foreign = [fastrnn.Tree.from_string("(TOP (S (NP (NNO saya)) (VP (VBI tidur))))")] * 12
    options = {"passes": 1, "threads": 1, "settings": {"layers": 1, "lstm_width": 4, "buckets": 0}}
    english, generic = (fastrnn.train(trees, **options) for trees in (sample[:12], foreign))
    assert english.parse("I don't").leaves() == ["I", "do", "n't"]
    assert generic.parse("I don't").leaves() == ["I", "don't"]
    with pytest.raises(InputError, match="head rules"):
        _ = generic.parse("saya tidur").head
    assert fastrnn.train(foreign, language="english", **options).parse("saya tidur").head
    tuned = fastrnn.train(sample[:12], start=generic, passes=1, threads=1)
    assert tuned.parse("I don't").leaves() == ["I", "don't"]
    with pytest.raises(InputError, match="language must be english or generic, not 'id'"):
        fastrnn.train(foreign, language="id")
