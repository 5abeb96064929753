"""No work is lost: resuming, signals, and output files that cannot be had."""

import json
import os
import shutil
import signal
import subprocess
import sys
from dataclasses import dataclass, replace

import numpy as np
import pytest
from support.cli import invoke
from support.paths import STORED

import fastrnn
from fastrnn import InputError
from fastrnn.base.settings import setting
from fastrnn.modelfile import read_model
from fastrnn.training import loop
from fastrnn.training.optimizer import Optimizer, Schedule
from fastrnn.training.outputs import Outputs
from fastrnn.training.recipes import RECIPES

TINY = {"word_width": 8, "buckets": 16, "layers": 1, "lstm_width": 8, "width": 8, "key_width": 4}
TINY_FLAGS = [flag for pair in TINY.items() for flag in ("--set", "{}={}".format(*pair))]
posix = pytest.mark.skipif(os.name != "posix", reason="needs POSIX signals and pipes")


@pytest.fixture
def train(sample, tmp_path):
    def run(name, settings=(), **options):
        options = {"passes": 2, "threads": 1, "dev": sample[:5]} | options
        fastrnn.train(
            sample[:60], settings=TINY | dict(settings), output=tmp_path / name, **options
        )
        return (tmp_path / name).read_bytes()

    return run


def after_step(monkeypatch, number, act):
    step = Optimizer.step

    def spy(optimizer, *arguments):
        step(optimizer, *arguments)
        if optimizer.steps == number:
            act()

    monkeypatch.setattr(Optimizer, "step", spy)


def test_a_checkpoint_keeps_its_settings_when_the_defaults_change(train, monkeypatch, tmp_path):
    @dataclass(frozen=True)
    class Later:
        boost: float = setting(2.0, "a setting that the checkpoint lacks", 0, 9)

    whole = read_model(train("whole") and tmp_path / "whole")
    train("parts", passes=1)
    recipe = RECIPES["default"]
    groups = [replace(g, rate=0.5) if isinstance(g, Schedule) else g for g in recipe.settings]
    monkeypatch.setitem(RECIPES, "default", replace(recipe, settings=(*groups, Later())))
    with pytest.raises(InputError, match="the run had another value of rate"):
        train("parts", {"rate": 0.5}, resume=True)
    resumed = read_model(train("parts", resume=True) and tmp_path / "parts")
    # The best pass may be the first, which was saved before there was such a setting.
    assert resumed.provenance["settings"].pop("boost", 2.0) == 2.0
    assert resumed.provenance["settings"] == whole.provenance["settings"]
    np.testing.assert_equal(resumed.tensors, whole.tensors)


def test_a_checkpoint_of_the_first_release_resumes(tmp_path):
    run = json.loads((STORED / "chart-1-run.json").read_text()) | {"passes": 62, "settings": {}}
    shutil.copy(STORED / "chart-1.safetensors.checkpoint", tmp_path / "model.checkpoint")
    before = read_model(tmp_path / "model.checkpoint").checkpoint
    fastrnn.train(STORED / "trees.mrg", output=tmp_path / "model", resume=True, **run)
    after = read_model(tmp_path / "model.checkpoint").checkpoint
    assert after["history"][:60] == before["history"]
    assert after["run"]["trees"] == before["run"]["trees"] is not None
    assert after["run"]["settings"]["rate"] == 0.05
    # The losses with which that release goes on.
    assert [row["loss"] for row in after["history"][60:]] == pytest.approx([1.391, 1.338], rel=0.01)


@posix
@pytest.mark.parametrize("number", [signal.SIGINT, signal.SIGTERM])
@pytest.mark.parametrize("step", [2, 7])
def test_a_signal_saves_the_very_step(train, monkeypatch, tmp_path, capsys, number, step):
    whole, before = train("whole", passes=3), signal.signal(number, signal.default_int_handler)
    try:
        after_step(monkeypatch, step, lambda: signal.raise_signal(number))
        with pytest.raises(KeyboardInterrupt):
            train("parts", passes=3, progress=True)
        assert signal.getsignal(number) is signal.default_int_handler
    finally:
        signal.signal(number, before)
    assert "--resume goes on from" in capsys.readouterr().err
    assert read_model(tmp_path / "parts.checkpoint").checkpoint["steps"] == step
    assert not list(tmp_path.glob(".*"))
    assert train("parts", passes=3, resume=True) == whole
    assert (tmp_path / "parts.checkpoint").read_bytes() == (
        tmp_path / "whole.checkpoint"
    ).read_bytes()


def test_a_second_signal_stops_at_once(train, monkeypatch, tmp_path):
    after_step(monkeypatch, 2, lambda: [signal.raise_signal(signal.SIGINT) for _ in range(2)])
    with pytest.raises(KeyboardInterrupt):
        train("model")
    assert not list(tmp_path.iterdir())


def test_a_long_pass_is_saved_on_the_way(train, monkeypatch):
    whole = train("whole")
    with monkeypatch.context() as patch, pytest.raises(ZeroDivisionError):
        patch.setattr(loop, "SECONDS_BETWEEN_SAVES", 0)
        after_step(patch, 3, lambda: 1 / 0)
        train("parts")
    after_step(monkeypatch, 2, lambda: pytest.fail("a saved step was taken again"))
    assert train("parts", resume=True) == whole


def test_an_earlier_checkpoint_is_kept(train, tmp_path):
    earlier = []
    train("model")
    for seed in (1, 2):
        earlier.append((tmp_path / "model.checkpoint").read_bytes())
        with pytest.warns(UserWarning, match=f"is kept as .*model.checkpoint.{seed}"):
            train("model", seed=seed)
    assert [(tmp_path / f"model.checkpoint.{n}").read_bytes() for n in (1, 2)] == earlier


def test_a_second_run_with_the_same_output_is_refused(train, tmp_path):
    with Outputs(str(tmp_path / "model")).claimed():
        with pytest.raises(InputError, match="model: another run is training"):
            train("model")
        assert train("other")
    assert train("model")


@posix
def test_a_pipe_is_refused_as_the_output(train, tmp_path):
    os.mkfifo(tmp_path / "pipe")
    with pytest.raises(InputError, match="pipe: cannot write"):
        train("pipe")
    with open(tmp_path / "log", "ab") as log:
        (tmp_path / "stream").symlink_to(f"/dev/fd/{log.fileno()}")
        with pytest.raises(InputError, match="stream: cannot write"):
            train("stream")


@posix
@pytest.mark.parametrize("closing", ["2>&-", "2>&1 | true", "--log /dev/stdout | true"])
def test_nobody_need_read_the_reports(tmp_path, closing):
    command = [sys.executable, "-m", "fastrnn", "train", STORED / "trees.mrg", *TINY_FLAGS]
    script = f'"$@" --passes 2 -o model {closing}'
    subprocess.run(["sh", "-c", script, "sh", *command], cwd=tmp_path, check=True)
    assert len(read_model(tmp_path / "model.checkpoint").checkpoint["history"]) == 2
    assert read_model(tmp_path / "model").settings["calibrated"]


def test_training_outlasts_a_file_that_cannot_be_replaced(train, monkeypatch, tmp_path):
    whole, move = train("whole"), os.replace

    def refuse(source, target):
        if os.path.basename(target) == "model":
            raise PermissionError(13, "Access is denied")
        move(source, target)

    (tmp_path / "model").write_bytes(b"older")
    monkeypatch.setattr(os, "replace", refuse)
    with (
        pytest.warns(UserWarning, match="Access is denied; training goes on"),
        pytest.raises(InputError, match=r"the model is in .*model\.1 instead"),
    ):
        train("model")
    assert [(tmp_path / name).read_bytes() for name in ("model", "model.1")] == [b"older", whole]


def test_the_plot_and_the_starting_score(tmp_path, sample):
    pytest.importorskip("matplotlib")
    start, trees = STORED / "chart-1.safetensors", STORED / "trees.mrg"
    arguments = ["train", trees, "--dev", trees, "--from", start, "-o", tmp_path / "model"]

    def call(plot):
        options = ["--passes", 30, "--patience", 0, "--set", "rate=0.05", "--plot", plot]
        return invoke(*list(map(str, [*arguments, *options])))

    assert "must end in .png, .svg, .pdf" in call(tmp_path / "curve.txt").stderr
    assert not list(tmp_path.iterdir())
    gold = fastrnn.read_trees(trees)
    f1 = fastrnn.evaluate(gold, fastrnn.load(start).parse_many(t.leaves() for t in gold)).f1
    assert f"start  train F1 {f1:.2f}  dev F1 {f1:.2f}" in call(tmp_path / "curve.SVG").stderr
    best = read_model(tmp_path / "model").provenance
    picture = (tmp_path / "curve.SVG").read_text(encoding="utf-8")
    assert f"best: {best['dev_f1']:.2f} at pass {best['pass']}" in picture
