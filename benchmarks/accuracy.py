"""Accuracy of a model on MASC, CRAFT and MCTB, from the treebanks' own tokens.

F1 is labelled bracket F1 as `fastrnn eval` scores it. A phrase counts as right for calibration when
gold has its label over exactly its tokens; the expected calibration error uses ten equal bins.
"""

from __future__ import annotations

import argparse
import re
import time
from collections import Counter, deque
from collections.abc import Callable, Sequence
from dataclasses import replace
from pathlib import Path

import numpy as np
from machine import DATA, introduce, table
from tokenizing import letters, tree_words

import fastrnn
from fastrnn import Tree
from fastrnn.evaluation.scoring import count, summarize
from fastrnn.modelfile import read_model
from fastrnn.pipeline import Options, Pipeline
from fastrnn.text.spelling import plain_form
from fastrnn.tree import forest_of, make_tree, phrases_of

LENGTHS = ((1, 10), (11, 20), (21, 40), (41, 1000))
Trees = Sequence[Tree]


def parsed(parser: fastrnn.Parser, gold: Trees, change: Callable[[str], str] = str) -> list[Tree]:
    """Parses of the changed words, with the original ones put back for scoring."""
    sentences = ([change(word) for word in tree.leaves()] for tree in gold)
    return [
        make_tree(
            tree.leaves(),
            [tag for _, tag in parse.pos()],
            phrases_of(parse),
            confidences=None if parse.confidence is None else confidences(parse),
        )
        for tree, parse in zip(gold, parser.parse_many(sentences), strict=True)
    ]


def confidences(tree: Tree) -> list[float]:
    return [node.confidence for node in tree.subtrees() if node.word is None]


def f1_of(gold: Trees, predicted: Trees, chosen: Sequence[int]) -> float:
    return fastrnn.evaluate([gold[i] for i in chosen], [predicted[i] for i in chosen]).f1


def genres_of(folder: Path, gold: Trees) -> list[str]:
    """Each dev tree's genre: that of the document with its text, or else of the tree before."""
    rows = (folder / "documents.tsv").read_text("utf-8").splitlines()
    genre_of = dict(row.split("\t")[1:] for row in rows)
    paths = sorted((folder / "untokenized" / "dev").iterdir())
    texts = [letters(path.read_text("utf-8"))[0] for path in paths]
    genres, current = [], 0
    for tree in gold:
        wanted = letters("".join(tree_words(str(tree))))[0]
        if wanted not in texts[current]:
            reach = current + (4 if len(wanted) >= 30 else 2 if len(wanted) >= 12 else 0)
            ahead = range(current, min(reach, len(texts)))
            current = next((i for i in ahead if wanted in texts[i]), current)
        genres.append(genre_of[paths[current].stem])
    return genres


def breakdown(folder: Path, gold: Trees, systems: dict[str, Trees]) -> None:
    """Print F1 by genre and by length."""
    genres = genres_of(folder, gold)
    groups = {name: [i for i, g in enumerate(genres) if g == name] for name in sorted(set(genres))}
    for low, high in LENGTHS:
        name = f"{low} to {high} tokens" if high < 1000 else f"over {low - 1} tokens"
        groups[name] = [i for i, tree in enumerate(gold) if low <= tree.end <= high]
    table(
        [f"{folder.name} dev", "Sentences", *systems],
        [
            [
                name,
                len(chosen),
                *(f"{f1_of(gold, trees, chosen):.1f}" for trees in systems.values()),
            ]
            for name, chosen in groups.items()
        ],
    )


def phrases(tree: Tree) -> list[tuple[str, int, int]]:
    return phrases_of(tree)[1:]


def calibration_error(sure: np.ndarray, right: np.ndarray) -> float:
    bins = np.minimum((sure * 10).astype(int), 9)
    return float(np.abs(np.bincount(bins, sure - right)).sum() / len(sure))


def calibration(name: str, gold: Trees, predicted: Trees) -> None:
    """Print the calibration error, and precision against the share of phrases kept."""
    sure = np.array([c for tree in predicted for c in confidences(tree)[1:]])
    pairs = [(phrases(a), phrases(b)) for a, b in zip(gold, predicted, strict=True)]
    right = np.array([phrase in wanted for wanted, found in pairs for phrase in found])
    whole = calibration_error(
        np.array([tree.confidence for tree in predicted]), np.array([a == b for a, b in pairs])
    )
    error = calibration_error(sure, right)
    print(f"\n{name}: calibration error {error:.3f}; of sentences {whole:.3f}")
    kept = {least: sure >= least for least in (0, 0.5, 0.8, 0.9, 0.95)}
    table(
        ["Confidence at least", "Phrases kept, %", "Precision, %"],
        [[least, 100 * some.mean(), 100 * right[some].mean()] for least, some in kept.items()],
    )


def oracle(parser: fastrnn.Parser, gold: Trees, count: int) -> None:
    """Print the F1 of the first trees of n-best lists, and of the best tree of each."""
    lists = [parser.nbest(tree.leaves(), count) for tree in gold]

    def nearest(wanted: Tree, trees: Trees) -> Tree:
        right, found = Counter(phrases(wanted)), [Counter(phrases(tree)) for tree in trees]
        return trees[np.argmax([2 * (right & some).total() - some.total() for some in found])]

    first = fastrnn.evaluate(gold, [trees[0] for trees in lists]).f1
    best = fastrnn.evaluate(gold, map(nearest, gold, lists)).f1
    print(f"\n{count}-best: first {first:.2f} F1, best of each list {best:.2f}")


def variations(model: str, gold: Trees, base: Trees) -> None:
    """Print what typing and the search options change."""
    rows: list[list[object]] = []
    cases = {
        "capitals": lambda w: plain_form(w).upper(),
        "lower case": lambda w: plain_form(w).lower(),
    }
    trials = [("default", {}, str), *((name, {}, change) for name, change in cases.items())]
    trials += [(f"--{name}", {name: True}, str) for name in ("exact", "rbm", "nudge")]
    trials += [("--beam 8", {"beam": 8}, str), ("--rerank", {"reranker": True}, str)]
    for name, options, change in trials:
        try:
            parser = fastrnn.load(model, **options)
        except fastrnn.InputError as error:
            print(error)
            continue
        trees = parsed(parser, gold, change)
        sentences = [list(map(change, tree.leaves())) for tree in gold]
        start = time.process_time()
        deque(parser.parse_many(sentences, threads=1), maxlen=0)
        cost = 1e6 * (time.process_time() - start) / sum(map(len, sentences))
        changed = sum(a != b for a, b in zip(base, trees, strict=True))
        rows.append([name, fastrnn.evaluate(gold, trees).f1, changed, f"{cost:.1f}"])
    table(["masc-2 dev", "F1", "Trees changed", "µs a token"], rows)


def other_domains(parser: fastrnn.Parser, folder: Path) -> dict[Path, Trees]:
    """Print F1 on each file of MCTB, which has no NML, and return the parses."""
    rows, found = [], {}
    for path in sorted(folder.glob("*.mrg")):
        gold = fastrnn.read_trees(path)
        found[path] = parsed(parser, gold)
        counts = count(forest_of(gold), forest_of(found[path]), ignore=["NML"])
        rows.append([path.stem, summarize(counts.tallies).f1])
    table(["MCTB", "F1"], [*rows, ["mean", float(np.mean([f1 for _, f1 in rows]))]])
    return found


def conventions(trees: Trees) -> None:
    """Print how often round brackets are split, years are CD, and "which" is WDT."""
    pairs, split = 0, 0
    for tree in trees:
        opened, spans = [], phrases(tree)
        for place, word in enumerate(map(plain_form, tree.leaves())):
            if word == "(":
                opened.append(place)
            elif word == ")" and opened:
                first, pairs = opened.pop(), pairs + 1
                split += any((a <= first < b) != (a <= place < b) for _, a, b in spans)
    print(f"\nPairs of round brackets that a phrase splits: {split} of {pairs:,}")
    tagged = [pair for tree in trees for pair in tree.pos()]
    for name, words, wanted in (("Years", r"(19|20)\d\d", "CD"), ("which", "[Ww]hich", "WDT")):
        tags = [tag for word, tag in tagged if re.fullmatch(words, word)]
        print(f"{name}: {100 * tags.count(wanted) / len(tags):.1f}% of {len(tags):,} are {wanted}")


def ingredients(name: str, gold: Trees) -> None:
    """Print F1 with the gold tags given, and without the recursive score."""
    parser, model = fastrnn.load(name), read_model(name)
    given = [parser.parse(tree.leaves(), tags=[tag for _, tag in tree.pos()]) for tree in gold]
    print(f"\nWith the gold tags given: {fastrnn.evaluate(gold, given).f1:.2f} F1")
    model = replace(model, tensors=model.tensors | {"score": 0 * model.tensors["score"]})
    flat = parsed(fastrnn.Parser(Pipeline(model, Options())), gold)
    print(f"With a recursive score of zero: {fastrnn.evaluate(gold, flat).f1:.2f} F1")


def main() -> None:
    options = argparse.ArgumentParser(description=__doc__)
    options.add_argument("--data", type=Path, default=DATA)
    options.add_argument("--model", default="en")
    options.add_argument("--test", action="store_true", help="score the test sets too, to publish")
    options.add_argument("--brief", action="store_true", help="only the main scores")
    args = options.parse_args()
    introduce(__doc__)
    parser = fastrnn.load(args.model, confidence=True)
    names = [f"{c} {s}" for s in ("dev", "test")[: 1 + args.test] for c in ("masc-2", "craft")]
    gold = {name: fastrnn.read_trees(args.data / f"{name.replace(' ', '/')}.mrg") for name in names}
    predicted = {name: parsed(parser, trees) for name, trees in gold.items()}
    scores = {name: fastrnn.evaluate(gold[name], predicted[name]) for name in names}
    table(
        ["Set", "F1", "Precision", "Recall", "Exact match", "Tags"],
        [
            [name, s.f1, s.precision, s.recall, s.exact_match, s.tag_accuracy]
            for name, s in scores.items()
        ],
    )
    others = other_domains(parser, args.data / "mctb").values()
    for name in names[-2:]:
        calibration(name, gold[name], predicted[name])
    if args.brief:
        return
    for folder, name in zip(("masc", "craft"), names, strict=False):
        breakdown(args.data / folder, gold[name], {args.model: predicted[name]})
    conventions([tree for x in (*map(predicted.get, names[:2]), *others) for tree in x])
    ingredients(args.model, gold["masc-2 dev"])
    variations(args.model, gold["masc-2 dev"], predicted["masc-2 dev"])
    long = [tree for name in names[:2] for tree in gold[name] if tree.end > 40]
    fast, exact = (
        fastrnn.evaluate(long, parsed(fastrnn.load(args.model, exact=exact), long)).f1
        for exact in (False, True)
    )
    print(f"\nOver 40 tokens, both dev sets: {fast:.2f} F1, and {exact:.2f} with --exact")
    oracle(parser, gold["masc-2 dev"], 20)


if __name__ == "__main__":
    main()
