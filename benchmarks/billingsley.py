"""Billingsley and Curran (2012) on MASC: Table 1, Table 2 and the size of the scoring weights.

Two networks are trained on MASC train, for at most 500 passes: the `paper` recipe, and the same
with the paper's own loss and optimizer. The first also gets an RBM and, as its control, a linear
scorer that is refitted in the same way. A p-value compares a method's F1 with its baseline's, by
10,000 stratified shuffles. A stopped run goes on from its checkpoints.
"""

from __future__ import annotations

import argparse
import json
import time
from dataclasses import replace
from pathlib import Path

import numpy as np
from machine import DATA, FASTRNN, ROOT, introduce, run, table

import fastrnn
from fastrnn.chart.model import ChartModel
from fastrnn.chart.network import Network, State, search
from fastrnn.chart.nudging import nudged_leaves
from fastrnn.evaluation.significance import compare
from fastrnn.forest.forest import Forest
from fastrnn.modelfile import Model, read_model
from fastrnn.pipeline import Options, Pipeline
from fastrnn.training.chart.corpus import Corpus, Examples
from fastrnn.training.learner import request_of
from fastrnn.tree import forest_of

LITERAL = (
    "squash=true margin=0 hinge=false every_node=false rival_beam=1 dropout=0 optimizer=sgd "
    "rate=0.005 table_rate=1 decay=0.02 warm_up=0 batch_tokens=1024 clip=100 weight_decay=0 "
    "average=0 nudge_step=2"
)
# Each model's recipe, passes and settings. An RBM is added to "paper".
MODELS = {
    "paper": ("paper", 500, ""),
    "literal": ("paper", 500, LITERAL),
    "rbm": ("rbm", 3, ""),
    "linear": ("rbm", 3, "units=1"),
}
ALONE = {"network_weight": 0.0, "rbm_weight": 1.0}
# Each method's model, its search options, and the settings of the model that it overrules.
METHODS = {
    "Baseline": ("paper", {}, {}),
    "RBM alone": ("rbm", {"rbm": True}, ALONE),
    "Refitted linear scorer": ("linear", {"rbm": True}, ALONE),
    "RBM, mixed as dev chose": ("rbm", {"rbm": True}, {}),
    "Nudging": ("paper", {"nudge": True}, {}),
    "Nudging, the paper's step": ("paper", {"nudge": True}, {"nudge_step": 2.0}),
    "Beam 2": ("paper", {"beam": 2}, {}),
    "RBM alone and nudging": ("rbm", {"rbm": True, "nudge": True}, ALONE),
    "Beam 8": ("paper", {"beam": 8}, {}),
}
CONTROLS = {"RBM alone": "Refitted linear scorer", "Nudging": "Beam 2"}
SHORT, FREQUENT, SENTENCES_AT_ONCE = 15, 20, 64


def trained(name: str, args: argparse.Namespace) -> Model:
    """A model, trained if it is not there yet."""
    final, log = args.work / f"{name}.safetensors", args.work / f"{name}.log"
    recipe, passes, settings = MODELS[name]
    if not final.exists():
        unfinished = final.with_suffix(".unfinished")
        command = [*FASTRNN, "train", args.data / "train.mrg", "--dev", args.data / "dev.mrg"]
        command += ["--recipe", recipe, "--passes", min(passes, args.passes), "--resume"]
        command += ["--threads", args.threads, "--log", log, "--output", unfinished]
        command += [f"--set={pair}" for pair in settings.split()]
        command += ["--from", args.work / "paper.safetensors"] if recipe == "rbm" else []
        run([str(argument) for argument in command])
        unfinished.replace(final)
    records = [json.loads(line) for line in log.read_text().splitlines()]
    scores = " ".join(f"{record['dev_binarized_f1']:.2f}" for record in records)
    print(f"\n{name}: binarized dev F1 after each pass: {scores}", flush=True)
    return read_model(final)


def gain(gold: Forest, a: Forest, b: Forest, **measure: object) -> str:
    f1 = compare(gold, a, b, **measure).f1
    return f"{f1.b:.2f}" + ("" if a is b else f" ({f1.difference:+.2f}, {f1.p_value:.2g})")


def table_1(methods: dict[str, tuple], models: dict[str, Model], gold: Forest) -> None:
    rows, parses = [], {}
    for method, (name, options, settings) in methods.items():
        model = replace(models[name], settings=models[name].settings | settings)
        pipeline, start = Pipeline(model, Options(**options)), time.process_time()
        parses[method] = pipeline.parse(request_of(gold))
        cost = 1e6 * (time.process_time() - start) / len(gold.tags)
        pair = gold, parses["Baseline"], parses[method]
        short = gain(*pair, binarized=True, max_length=SHORT)
        rows.append([method, gain(*pair, binarized=True), short, gain(*pair), round(cost)])
    table(["Method", "Binarized", f"Binarized, ≤ {SHORT}", "Full trees", "µs a token"], rows)
    for method, control in CONTROLS.items():
        if control in parses:
            against = gain(gold, parses[control], parses[method], binarized=True)
            print(f"{method} against its control, {control}: {against}")


def table_2(file: Model, gold: Forest) -> None:
    """The frequent words whose leaves move most: the mean of the squared length of the step."""
    model, corpus, state = ChartModel(file), Corpus(gold), State()
    network, examples = Network(model, "int8"), Examples(corpus, model)
    order, moved = np.argsort(-corpus.lengths), np.zeros(len(corpus.words))
    for sentences in np.array_split(order, 1 + len(order) // SENTENCES_AT_ONCE):
        batch = examples.batch(sentences)
        context = network.forward(batch.words, state.space)
        nodes = search(network.scorer(), context, context.span_scores, state).nodes
        steps = nudged_leaves(network, context, nodes, state.space) - context.leaves
        np.add.at(moved, batch.word_ids, (steps**2).sum(axis=1))
        state.space.clear()
    means = moved / corpus.word_counts * (corpus.word_counts >= FREQUENT)
    most = np.argsort(-means)[:10]
    table(["Word", "Squared step"], [[f"`{corpus.words[i]}`", f"{means[i]:.2g}"] for i in most])


def main() -> None:
    options = argparse.ArgumentParser(description=__doc__)
    options.add_argument("--data", type=Path, default=DATA / "masc")
    options.add_argument("--work", type=Path, default=ROOT / "build" / "billingsley")
    options.add_argument("--passes", type=int, default=500, help="at most so many for any model")
    options.add_argument("--threads", type=int, default=1)
    options.add_argument("--test", action="store_true", help="report on test, not dev, to publish")
    args = options.parse_args()
    args.work.mkdir(parents=True, exist_ok=True)
    introduce(__doc__)
    models = {name: trained(name, args) for name in MODELS}
    print(f"\nThe RBM's share of the score, as dev chose: {models['rbm'].settings['rbm_weight']}")
    trees = fastrnn.read_trees(args.data / ("test.mrg" if args.test else "dev.mrg"))
    gold = forest_of(trees)
    for name in ("paper", "literal"):
        print(f"\n## {name}")
        plain = {"Baseline": (name, {}, {}), "Beam 8": (name, {"beam": 8}, {})}
        table_1(METHODS if name == "paper" else plain, models, gold)
        size = np.abs(models[name].tensors["score"]).mean()
        print(f"\nMean |R| is {size:.2f}, or {2 * size:.2f} for sigmoid units; 4 is predicted.")
    print("\n## The steps of nudging")
    table_2(models["paper"], gold)


if __name__ == "__main__":
    main()
