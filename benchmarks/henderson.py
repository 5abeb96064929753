"""Table 1 of Henderson (2004) on MASC dev. Stop it at any time: the same command goes on.

Usage: python benchmarks/henderson.py [--data FOLDER] [--work FOLDER] [--threads N]
"""

import argparse
import json
import time
from functools import cache, cached_property
from pathlib import Path

from machine import DATA, ROOT, introduce, table

import fastrnn
from fastrnn.treebank.significance import compare

METHOD = """
Each network has 80 units and is trained on MASC train with its gold tags, once, with seed 0. Its
best pass is chosen on every fourth dev sentence, at beam 5, with the tags of the shipped `en`.
For the table, all of dev is tagged by one tagger that is trained on MASC train alone.
As in the paper, the DSSN parses with a beam of 5 and the others with 100, and a reranker orders
the 20 best parses of the GSSN that it came from. A p-value is that of the difference in F1, by
10,000 random exchanges. Speeds are by CPU time on one thread, one tagged sentence a call.
"""
COMMON = {"anneal": True, "decay": 0, "precision": "bfloat16"}
# The recipe, the passes and the settings of each model. TAGGER is trained only for its tagger.
MODELS = {
    "TAGGER": ("dssn", 6, {"tagger": "own", "width": 16, "word_width": 16, "dropout": 0.2}),
    "DSSN-5": ("dssn", 12, {"tagger": "en", "word_count": 5}),
    "GSSN-200": ("gssn", 16, {"tagger": "en", "word_count": 200}),
    "GSSN-20": ("gssn", 16, {"tagger": "en", "word_count": 20}),
    "DGSSN-200": ("dgssn", 2, {}),
    "DGSSN-20": ("dgssn", 2, {}),
}
# In the paper's order: the parser, its reranker, and the paper's F1 on WSJ section 24.
ROWS = [
    ("DSSN-5", None, 85.5),
    ("GSSN-200", None, 88.2),
    ("DGSSN-200", None, 88.3),
    ("GSSN-20", None, 88.8),
    ("GSSN-200", "DGSSN-200", 89.0),
    ("DGSSN-20", None, 89.1),
    ("GSSN-20", "DGSSN-20", 89.6),
]
CONTRASTS = [
    ("DSSN-5", "GSSN-20"),
    ("GSSN-200", "GSSN-20"),
    ("GSSN-200", "DGSSN-200"),
    ("GSSN-20", "DGSSN-20"),
    ("GSSN-200", "DGSSN-200, reranking"),
    ("GSSN-20", "DGSSN-20, reranking"),
]


class Experiment:
    """Models and parses, each made once and kept in the work folder."""

    def __init__(self, data: Path, work: Path, threads: int | None) -> None:
        self.masc, self.work, self.threads = data / "masc", work, threads
        self.dev = list(fastrnn.read_trees(self.masc / "dev.mrg"))
        work.mkdir(parents=True, exist_ok=True)

    def model(self, name: str) -> Path:
        path, unfinished = self.work / f"{name}.safetensors", self.work / f"{name}.training"
        if not path.exists():
            recipe, passes, settings = MODELS[name]
            fastrnn.train(
                self.masc / "train.mrg",
                dev=self.dev[::4],
                recipe=recipe,
                start=self.model(name.removeprefix("D")) if recipe == "dgssn" else None,
                settings=COMMON | settings,
                passes=passes,
                patience=0,
                threads=self.threads,
                output=unfinished,
                resume=True,
                progress=True,
            )
            unfinished.replace(path)
        return path

    @cached_property
    def tagged(self) -> list[tuple[list[str], list[str]]]:
        """Each dev sentence's words and predicted tags."""
        tagger = fastrnn.load(self.model("TAGGER"), beam=1)
        trees = tagger.parse_many([tree.leaves() for tree in self.dev], threads=1)
        return [(tree.leaves(), [tag for _, tag in tree.pos()]) for tree in trees]

    def parses(self, name: str, beam: int, reranker: str | None) -> tuple[list[fastrnn.Tree], int]:
        """The trees of dev, and the tokens parsed in a second."""
        path = self.work / f"{name}.{beam}.{reranker or 'alone'}.json"
        if not path.exists():
            parser = fastrnn.load(
                self.model(name), beam=beam, reranker=reranker and self.model(reranker)
            )
            sentences, start = self.tagged, time.process_time()
            trees = [parser.parse(words, tags=tags) for words, tags in sentences]
            speed = round(sum(tree.end for tree in trees) / (time.process_time() - start))
            path.with_suffix(".part").write_text(json.dumps([list(map(str, trees)), speed]))
            path.with_suffix(".part").replace(path)
        lines, speed = json.loads(path.read_text())
        return [fastrnn.Tree.from_string(line) for line in lines], speed


def report(experiment: Experiment) -> None:
    dev, parses, rows = experiment.dev, {}, []

    @cache
    def gain(first: str, second: str) -> list[str]:
        f1 = compare(dev, parses[first], parses[second]).f1
        return [f"{f1.difference:+.2f}", f"{f1.p_value:.4f}"]

    for parser, reranker, published in ROWS:
        name, beam = (
            f"{reranker}, reranking" if reranker else parser,
            5 if parser == "DSSN-5" else 100,
        )
        parses[name], speed = experiment.parses(parser, beam, reranker)
        score = fastrnn.evaluate(dev, parses[name])
        step = gain(rows[-1][0], name) if rows else ["", ""]
        rows.append(
            [name, score.recall, score.precision, score.f1, *step, f"{published}", f"{speed:,}"]
        )
    header = ["Model", "Recall", "Precision", "F1", "Over the row above", "p", "Paper's F1"]
    table([*header, "Tokens a second"], rows)
    table(["From", "To", "Change in F1", "p"], [[a, b, *gain(a, b)] for a, b in CONTRASTS])
    rows = []
    for name in (parser for parser, reranker, _ in ROWS if not reranker):
        trees, speed = experiment.parses(name, 5, None)
        rows.append([name, fastrnn.evaluate(dev, trees).f1, f"{speed:,}"])
    table(["Model, at beam 5", "F1", "Tokens a second"], rows)
    print(f"\nTags: {score.tag_accuracy:.2f}% right")


def main() -> None:
    arguments = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    arguments.add_argument("--data", type=Path, default=DATA)
    arguments.add_argument("--work", type=Path, default=ROOT / "build" / "henderson")
    arguments.add_argument("--threads", type=int, help="for training")
    given = arguments.parse_args()
    introduce(METHOD)
    report(Experiment(given.data, given.work, given.threads))


if __name__ == "__main__":
    main()
