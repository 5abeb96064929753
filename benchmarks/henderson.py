"""Table 1 of Henderson (2004) on MASC dev. Stop it at any time: the same command goes on.

Usage: python benchmarks/henderson.py [--data FOLDER] [--work FOLDER] [--threads N]
"""

import argparse
import json
from dataclasses import replace
from functools import cached_property
from pathlib import Path

import numpy as np
from machine import DATA, ROOT, table

import fastrnn
from fastrnn.evaluation.significance import compare
from fastrnn.forest.forest import Forest
from fastrnn.modelfile import read_model
from fastrnn.ssn.engine import SsnEngine
from fastrnn.ssn.model import SsnModel
from fastrnn.ssn.reranking import best_of
from fastrnn.training.learner import request_of
from fastrnn.tree import forest_of

METHOD = """
Each network has 80 units and is trained on MASC train with its gold tags, once. Its best pass is
chosen on every fourth dev sentence, with the tags of the shipped `en`. For the tables, all of dev
is tagged by one tagger that is trained on MASC train alone. As in the paper, the DSSN parses with a
beam of 5 and the others with 100, and a reranker orders the 20 best parses of a GSSN. A p-value is
that of the difference in F1, by 10,000 random exchanges.
"""
COMMON = {"anneal": True, "decay": 0, "precision": "bfloat16"}
LIST = 20
# The recipe, passes, seed and settings of each kind of model. A number after its name is the
# frequency threshold. TAGGER is trained only for its tagger. SECOND is the control, and the
# retrained networks start from it and learn from GSSN's lists.
MODELS = {
    "TAGGER": ("dssn", 6, 0, {"tagger": "own", "width": 16, "word_width": 16, "dropout": 0.2}),
    "DSSN": ("dssn", 12, 0, {"tagger": "en"}),
    "GSSN": ("gssn", 16, 0, {"tagger": "en"}),
    "SECOND": ("gssn", 16, 1, {"tagger": "en"}),
    "DGSSN": ("dgssn", 2, 0, {"rerank_ssn_weight": 0}),
    "MARGIN": ("dgssn", 2, 0, {"rerank_ssn_weight": 0, "loss": "margin"}),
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
RERANKERS = {
    "SECOND": "A second generative network (the control)",
    "DGSSN": "That one, retrained by the paper's criterion",
    "MARGIN": "That one, retrained with the margin",
}


class Experiment:
    """Models and their lists, each made once and kept in the work folder."""

    def __init__(self, data: Path, work: Path, threads: int | None) -> None:
        self.masc, self.work, self.threads = data / "masc", work, threads
        self.dev = fastrnn.read_trees(self.masc / "dev.mrg")
        work.mkdir(parents=True, exist_ok=True)

    def model(self, name: str) -> Path:
        path, unfinished = self.work / f"{name}.safetensors", self.work / f"{name}.training"
        if not path.exists():
            kind, _, threshold = name.partition("-")
            (recipe, passes, seed, settings), start = MODELS[kind], None
            if recipe == "dgssn":
                start = self.model(f"SECOND-{threshold}")
                settings = settings | {"lists_from": str(self.model(f"GSSN-{threshold}"))}
            elif threshold:
                settings = settings | {"word_count": threshold}
            fastrnn.train(
                self.masc / "train.mrg",
                dev=self.dev[::4],
                recipe=recipe,
                start=start,
                settings=COMMON | settings,
                passes=passes,
                patience=0,
                seed=seed,
                threads=self.threads,
                output=unfinished,
                resume=True,
                progress=True,
            )
            unfinished.replace(path)
        return path

    @cached_property
    def tagged(self) -> list[fastrnn.Tree]:
        """Each dev sentence with its predicted tags."""
        tagger = fastrnn.load(self.model("TAGGER"), beam=1)
        return list(tagger.parse_many([tree.leaves() for tree in self.dev], threads=1))

    def lists(self, name: str) -> Forest:
        """A parser's best trees for each dev sentence."""
        path = self.work / f"{name}.json"
        if not path.exists():
            beam, count = (5, 1) if name.startswith("DSSN") else (100, LIST)
            parser, rows = fastrnn.load(self.model(name), beam=beam), []
            for owner, tagged in enumerate(self.tagged):
                trees = parser.nbest(tagged.leaves(), count, tags=[tag for _, tag in tagged.pos()])
                rows += [(owner, tree.score, str(tree)) for tree in trees]
            path.with_suffix(".part").write_text(json.dumps(rows))
            path.with_suffix(".part").replace(path)
        owners, scores, lines = zip(*json.loads(path.read_text()), strict=True)
        forest = forest_of(map(fastrnn.Tree.from_string, lines))
        return replace(forest, owners=np.array(owners, np.int32), scores=np.array(scores))

    def parses(self, name: str, reranker: str | None = None) -> tuple[Forest, Forest]:
        """The trees that the reranker chooses by its score alone, and by the sum of both."""
        lists = self.lists(name)
        scores = lists.scores
        if reranker:
            ssn = SsnEngine(SsnModel(read_model(self.model(reranker))), 1, exact=False)
            scores = ssn.scores(request_of(forest_of(self.dev)), lists)
        return best_of(lists, scores), best_of(lists, scores + lists.scores)

    def gain(self, first: Forest, second: Forest) -> list[str]:
        """The change in F1, and its p-value."""
        f1 = compare(forest_of(self.dev), first, second).f1
        return [f"{f1.difference:+.2f}", f"{f1.p_value:.4f}"]


def retraining_table(experiment: Experiment) -> None:
    first, control = experiment.parses("GSSN-20")[0], experiment.parses("GSSN-20", "SECOND-20")[0]
    rows = []
    for kind, about in RERANKERS.items():
        alone, summed = experiment.parses("GSSN-20", f"{kind}-20")
        over = ["", ""] if kind == "SECOND" else experiment.gain(control, alone)
        rows.append([about, *experiment.gain(first, alone), *over, *experiment.gain(first, summed)])
    table(["Reranker of GSSN-20", "Gain", "p", "Over the control", "p", "Summed", "p"], rows)


def papers_table(experiment: Experiment) -> None:
    rows, above = [], None
    for parser, reranker, published in ROWS:
        trees = experiment.parses(parser, reranker)[0]
        score = fastrnn.evaluate(experiment.dev, trees)
        step = ["", ""] if above is None else experiment.gain(above, trees)
        name = f"{reranker}, reranking" if reranker else parser
        rows.append([name, score.recall, score.precision, score.f1, *step, f"{published}"])
        above = trees
    table(["Model", "Recall", "Precision", "F1", "Over the row above", "p", "Paper's F1"], rows)
    print(f"\nTags: {score.tag_accuracy:.2f}% right")


def main() -> None:
    arguments = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    arguments.add_argument("--data", type=Path, default=DATA)
    arguments.add_argument("--work", type=Path, default=ROOT / "build" / "henderson")
    arguments.add_argument("--threads", type=int, help="for training")
    given = arguments.parse_args()
    print(METHOD.strip())
    experiment = Experiment(given.data, given.work, given.threads)
    retraining_table(experiment)
    papers_table(experiment)


if __name__ == "__main__":
    main()
