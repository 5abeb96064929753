"""What is fitted after the weights, and what fine-tuning drops."""

from dataclasses import replace

import numpy as np
from support.chart_checks import with_rbm
from support.chart_twin import random_model

import fastrnn
from fastrnn.pipeline import Options, Pipeline
from fastrnn.training.chart.calibration import calibrated, with_best_nudge_step


def parses(model, trees, **options):
    parser = fastrnn.Parser(Pipeline(model, Options(**options)))
    return list(parser.parse_many((tree.leaves() for tree in trees), threads=1))


def test_calibrating_changes_no_weight(sample):
    before = random_model("default", sample[:40])[0].file
    after = calibrated(before, sample[:40])
    assert all(after.tensors[name] is tensor for name, tensor in before.tensors.items())
    assert np.mean([tree.confidence for tree in parses(after, sample[:40], confidence=True)]) < 0.1


def test_the_chosen_nudge_step_is_the_best_on_dev(sample):
    model = random_model("default", sample[:60], nudge_step=200)[0].file
    # Against its own parses with a step of zero, any change is a loss.
    dev = parses(
        replace(model, settings=model.settings | {"nudge_step": 0}), sample[:60], nudge=True
    )
    assert parses(model, dev, nudge=True) != dev
    chosen = with_best_nudge_step(model, dev)
    before, after = (fastrnn.evaluate(dev, parses(x, dev, nudge=True)).f1 for x in (model, chosen))
    assert chosen.settings["nudge_step"] > 0 and after > before


def test_fine_tuning_says_what_it_drops(sample, capsys):
    model = with_rbm(random_model("default", sample[:40])[0], 1, 1).file
    start = fastrnn.Parser(Pipeline(calibrated(model, sample[:40]), Options()))
    tuned = fastrnn.train(sample[:40], start=start, passes=1, progress=True)._pipeline.model
    said = capsys.readouterr().err
    assert "Dropped the RBM" in said and "Dropped the calibration" in said
    assert "rbm" not in tuned.tensors and "dependency layer" not in said
