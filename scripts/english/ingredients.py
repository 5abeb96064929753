"""What each ingredient of the recipe is worth: short runs that differ from a base in one thing.

The base is two passes over MASC train with the teacher's word vectors. Each row is one run with one
seed, so under half a point of F1 means little.
"""

from __future__ import annotations

import argparse
from pathlib import Path

import fastrnn
from fastrnn.modelfile import read_model

BASE = {"anneal": True, "decay": 0, "dropout": 0.15, "average": 0, "chain_count": 20}
BASE |= {"vector_words": 20000, "precision": "bfloat16"}
MUON = {"optimizer": "muon", "batch_tokens": 3072, "rate": 0.008, "table_rate": 2, "warm_up": 20}
CHANGES = {
    "base": {},
    "no-vectors": {},
    "no-word-dropout": {"word_dropout": 0},
    "no-recursive-loss": {"tree_weight": 0},
    "averaging-for-annealing": {"anneal": False, "average": 0.25},
    "muon": MUON,
    "2x128": {"layers": 2, "lstm_width": 128},
    "3x224": {"lstm_width": 224},
    "teacher-trees": {},
}
TEACHER_TREES = 20000


def megaflops(path: Path) -> float:
    """The encoder's products for a token."""
    tensors = read_model(path).tensors
    return 2e-6 * sum(x.size for name, x in tensors.items() if name.startswith(("lstm", "leaf")))


def main() -> None:
    """Train what is missing, and print a table."""
    options = argparse.ArgumentParser(description=__doc__)
    options.add_argument("data", type=Path)
    options.add_argument("work", type=Path)
    args = options.parse_args()
    folder = args.work / "ingredients"
    folder.mkdir(exist_ok=True)
    with (args.work / "silver.mrg").open(encoding="utf-8") as silver:
        some = [fastrnn.Tree.from_string(next(silver)) for _ in range(TEACHER_TREES)]
    for name, changes in CHANGES.items():
        if not (path := folder / f"{name}.safetensors").exists():
            fastrnn.train(
                [args.work / "masc.mrg", *some * (name == "teacher-trees")],
                dev=args.data / "masc" / "dev.mrg",
                passes=2,
                settings=BASE | changes,
                vectors=None if name == "no-vectors" else args.work / "vectors.txt",
                threads=1,
            ).save(path)
        about = read_model(path).provenance
        figures = (about["dev_f1"], about["dev_tag_accuracy"], megaflops(path))
        print(f"| {name} |", *(f"{figure:.1f} |" for figure in figures), flush=True)


if __name__ == "__main__":
    main()
