"""Copies the gold corpora to WORK/gold, leaving out any training sentence that is held out."""

from __future__ import annotations

import argparse
import lzma
from itertools import pairwise
from pathlib import Path

from texts import signature

from fastrnn.forest.forest import Forest
from fastrnn.io.conllu.reader import read_conllu
from fastrnn.io.treebank.reader import read_forests

# The name of each treebank here, and of its folder in the data.
TREEBANKS = {"masc": "masc-2", "craft": "craft"}
DEPENDENCIES = ("ewt", "eslspok", "gum")
SPLITS = ("train", "dev", "test")


def signatures(forest: Forest) -> list[str]:
    """The signature of each sentence."""
    words = forest.words()
    return [signature(words[first:last]) for first, last in pairwise(forest.token_bounds.tolist())]


def read_treebank(path: Path) -> list[tuple[str, str]]:
    """Each tree's signature and its line, with function tags."""
    forest = Forest.concatenate(batch.forest for batch in read_forests([path], function_tags=True))
    return [(x, f"{line}\n") for x, line in zip(signatures(forest), forest.strings(), strict=True)]


def read_dependencies(path: Path) -> list[tuple[str, str]]:
    """Each sentence's signature and its lines, as they stand in the file."""
    forest = Forest.concatenate(batch.forest for batch in read_conllu([path]))
    blocks = lzma.decompress(path.read_bytes()).decode().strip().split("\n\n")
    return [(x, f"{block}\n\n") for x, block in zip(signatures(forest), blocks, strict=True)]


def main() -> None:
    """Write WORK/gold and WORK/held-out.txt."""
    options = argparse.ArgumentParser(description=__doc__)
    options.add_argument("data", type=Path)
    options.add_argument("work", type=Path)
    options.add_argument("--most", type=int, help="sentences of each corpus to keep")
    args = options.parse_args()
    corpora = {}
    for split in SPLITS:
        for name, folder in TREEBANKS.items():
            path = args.data / folder / "functions" / f"{split}.mrg"
            corpora[f"{name}-{split}.mrg"] = read_treebank(path)
        for name in DEPENDENCIES:
            path = args.data / "ud" / name / f"{split}.conllu.xz"
            corpora[f"{name}-{split}.conllu"] = read_dependencies(path)
    scored = [sentences for file, sentences in corpora.items() if "-train." not in file]
    scored += map(read_treebank, sorted(args.data.glob("mctb/*.mrg")))
    held_out = {key for sentences in scored for key, _ in sentences}
    (args.work / "gold").mkdir(parents=True, exist_ok=True)
    for file, sentences in corpora.items():
        if "-test." not in file:
            kept = [text for key, text in sentences if "-dev." in file or key not in held_out]
            (args.work / "gold" / file).write_text("".join(kept[: args.most]), "utf-8")
            print(f"{file}: kept {len(kept[: args.most]):,} of {len(sentences):,} sentences")
    (args.work / "held-out.txt").write_text("\n".join(sorted(held_out)), "utf-8")


if __name__ == "__main__":
    main()
