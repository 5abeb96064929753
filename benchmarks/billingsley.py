"""Billingsley and Curran (2012) at their scale: Table 1, Table 2 and the size of the scorer.

For each of three seeds, the `paper` recipe is trained on MASC and CRAFT train, for at most 500
passes, from the word vectors of a spaCy pipeline. It also gets an RBM and, as its control, a linear
scorer that is refitted in the same way. One more network has the paper's own loss and optimizer.
A cell has the mean F1, the mean gain over the baseline, the range of that gain, and the largest
p-value, from 10,000 stratified shuffles. A stopped run goes on from its checkpoints.
"""

from __future__ import annotations

import argparse
import json
from dataclasses import replace
from itertools import islice
from pathlib import Path

import numpy as np
from machine import DATA, FASTRNN, ROOT, introduce, run, table

import fastrnn
from fastrnn.base.atomic import replacing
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
CORPORA, SEEDS = ("masc", "craft"), (0, 1, 2)
SHORT, FREQUENT, SENTENCES_AT_ONCE, VECTORS = 15, 20, 64, 150_000


def write_vectors(pipeline: str, path: Path) -> None:
    """Write a spaCy pipeline's word vectors as text, with the most frequent words first."""
    import spacy

    vocabulary = spacy.load(pipeline).vocab
    with replacing(path) as file:
        for key, row in islice(vocabulary.vectors.key2row.items(), VECTORS):
            if len((word := vocabulary.strings[key]).split()) == 1:
                values = " ".join(f"{x:.4g}" for x in vocabulary.vectors.data[row].tolist())
                file.write(f"{word} {values}\n".encode())


def trained(name: str, seed: int, args: argparse.Namespace) -> Model:
    """A model, trained if it is not there yet."""
    final, log = args.work / f"{name}-{seed}.safetensors", args.work / f"{name}-{seed}.log"
    recipe, passes, settings = MODELS[name]
    if not final.exists():
        unfinished = final.with_suffix(".unfinished")
        command = [*FASTRNN, "train", *(args.data / corpus / "train.mrg" for corpus in CORPORA)]
        command += [f"--dev={args.data / corpus / 'dev.mrg'}" for corpus in CORPORA]
        command += ["--recipe", recipe, "--passes", min(passes, args.passes), "--seed", seed]
        command += ["--threads", args.threads, "--log", log, "--output", unfinished, "--resume"]
        command += [f"--set={pair}" for pair in settings.split()]
        if recipe == "rbm":
            command += ["--from", args.work / f"paper-{seed}.safetensors"]
        else:
            command += ["--vectors", args.work / "vectors.txt"]
        run([str(argument) for argument in command])
        unfinished.replace(final)
    records = [json.loads(line) for line in log.read_text().splitlines()]
    scores = " ".join(f"{record['dev_binarized_f1']:.2f}" for record in records)
    print(f"\n{name}, seed {seed}: binarized dev F1 after each pass: {scores}", flush=True)
    return read_model(final)


def gain(gold: Forest, baselines: list[Forest], parses: list[Forest], **measure: object) -> str:
    """A cell of the table, from each seed's parses."""
    found = [compare(gold, a, b, **measure).f1 for a, b in zip(baselines, parses, strict=True)]
    cell, gains = f"{np.mean([x.b for x in found]):.2f}", [x.difference for x in found]
    if baselines is not parses:
        spread = f"{min(gains):+.2f} to {max(gains):+.2f}"
        cell += f" ({np.mean(gains):+.2f}; {spread}; {max(x.p_value for x in found):.2g})"
    return cell


def table_1(methods: dict[str, tuple], models: dict[str, list[Model]], gold: Forest) -> None:
    rows, parses = [], {}
    for method, (name, options, settings) in methods.items():
        changed = [replace(model, settings=model.settings | settings) for model in models[name]]
        parses[method] = [Pipeline(x, Options(**options)).parse(request_of(gold)) for x in changed]
        pair = gold, parses["Baseline"], parses[method]
        short = gain(*pair, binarized=True, max_length=SHORT)
        rows.append([method, gain(*pair, binarized=True), short, gain(*pair)])
    table(["Method", "Binarized", f"Binarized, ≤ {SHORT}", "Full trees"], rows)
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
    options.add_argument("--data", type=Path, default=DATA)
    options.add_argument("--vectors", default="en_core_web_lg", help="a spaCy pipeline")
    options.add_argument("--work", type=Path, default=ROOT / "build" / "billingsley")
    options.add_argument("--passes", type=int, default=500, help="at most so many for any model")
    options.add_argument("--threads", type=int, default=1)
    options.add_argument("--test", action="store_true", help="report on test, not dev, to publish")
    args = options.parse_args()
    args.work.mkdir(parents=True, exist_ok=True)
    introduce(__doc__)
    if not (args.work / "vectors.txt").exists():
        write_vectors(args.vectors, args.work / "vectors.txt")
    models = {
        name: [trained(name, seed, args) for seed in (SEEDS[:1] if name == "literal" else SEEDS)]
        for name in MODELS
    }
    shares = [model.settings["rbm_weight"] for model in models["rbm"]]
    print(f"\nThe RBM's share of the score, as dev chose: {shares}")
    paths = [args.data / corpus / ("test.mrg" if args.test else "dev.mrg") for corpus in CORPORA]
    gold = forest_of([tree for path in paths for tree in fastrnn.read_trees(path)])
    for name in ("paper", "literal"):
        print(f"\n## {name}")
        table_1(METHODS if name == "paper" else {"Baseline": (name, {}, {})}, models, gold)
        size = np.mean([np.abs(model.tensors["score"]).mean() for model in models[name]])
        print(f"\nMean |R| is {size:.2f}, or {2 * size:.2f} for sigmoid units; 4 is predicted.")
    print("\n## The steps of nudging")
    table_2(models["paper"][0], gold)


if __name__ == "__main__":
    main()
