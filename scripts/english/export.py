"""Turns the JSON that the teacher wrote into treebanks and CoNLL-U, which training reads."""

from __future__ import annotations

import argparse
import json
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from questions import repaired
from texts import UNSEEN, read_held_out, signature

from fastrnn.text.spelling import plain_form


def records(work: Path, prefix: str) -> Iterator[dict[str, Any]]:
    """The sentences of some labelled parts. The recipe stops if one is in a dev or test set."""
    held_out = read_held_out(work)
    for path in sorted((work / "labels").glob(f"{prefix}[0-9]*.jsonl")):
        with open(path, encoding="utf-8") as file:
            for record in map(json.loads, file):
                if signature(record["tokens"]) in held_out:
                    raise ValueError(f"{path}: {record['tokens']} is in a dev or test set")
                yield record


def as_conllu(record: dict[str, Any]) -> str:
    words = [plain_form(word) or word for word in record["tokens"]]
    lemmas = [plain_form(lemma) or lemma for lemma in record["lemmas"]]
    features = ["|".join(map("=".join, own.items())) or "_" for own in record["features"]]
    heads = [0 if head is None else head + 1 for head in record["heads"]]
    # Penn tags are left out, so that only gold data says which universal tags agree with them.
    columns = words, lemmas, record["universal_tags"], "_" * len(words), features, heads
    rows = enumerate(zip(*columns, record["relations"], strict=True), 1)
    return "".join("\t".join(map(str, (n, *row, "_", "_\n"))) for n, row in rows) + "\n"


def main() -> None:
    """Write silver.mrg, unseen.mrg and silver.conllu in WORK."""
    options = argparse.ArgumentParser(description=__doc__)
    options.add_argument("work", type=Path)
    options.add_argument("--dependency-tokens", type=int, required=True)
    args = options.parse_args()
    with open(args.work / "unseen.mrg", "w", encoding="utf-8") as unseen:
        for record in records(args.work, UNSEEN):
            print(repaired(record["tree"]), file=unseen)
    tokens = 0
    with (
        open(args.work / "silver.mrg", "w", encoding="utf-8") as silver,
        open(args.work / "silver.conllu", "w", encoding="utf-8") as dependencies,
    ):
        for record in records(args.work, ""):
            print(repaired(record["tree"]), file=silver)
            tokens += len(record["tokens"])
            if tokens <= args.dependency_tokens:
                dependencies.write(as_conllu(record))


if __name__ == "__main__":
    main()
