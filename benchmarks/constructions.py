"""The precision and recall of each named construction, against the gold annotation of UD EWT.

Usage: python benchmarks/constructions.py [--model MODEL] [--conllu FILE]

Each sentence's text is tokenized and parsed as one sentence. It is found if the pattern matches
anywhere in it, and a gold positive if any of its words passes the construction's test in GOLD.
The patterns were developed on EWT train. The default file is EWT dev.
"""

from __future__ import annotations

import argparse
from collections.abc import Callable
from dataclasses import dataclass, field
from pathlib import Path

from machine import DATA, table

import fastrnn
from fastrnn.io.files import read_lines
from fastrnn.languages.english.constructions import CONSTRUCTIONS
from fastrnn.syntax.search import Searcher
from fastrnn.tree import forest_of


@dataclass
class Word:
    """A gold word. `misc` holds EWT's annotation of constructions, such as questions."""

    lemma: str
    tag: str
    features: str
    relation: str
    misc: str
    children: list[Word] = field(default_factory=list)

    def has(self, relations: str, lemmas: str = "") -> bool:
        """Whether a dependent has one of these relations and, if any are given, of these lemmas."""
        return any(
            x.relation in relations.split() and (not lemmas or x.lemma in lemmas.split())
            for x in self.children
        )

    def is_finite(self) -> bool:
        """Whether it, or its auxiliary or copula, is a finite verb."""
        helpers = [x for x in self.children if x.relation in ("aux", "aux:pass", "cop")]
        return any("VerbForm=Fin" in x.features for x in [self, *helpers])


GOLD: dict[str, Callable[[Word], bool]] = {
    "passive": lambda x: x.relation == "aux:pass",
    "passive-agent": lambda x: x.relation == "obl:agent",
    "perfect": lambda x: x.relation == "aux" and x.lemma == "have",
    "progressive": lambda x: (
        x.has("aux", "be")
        and any(
            y.tag == "VBG"
            for y in [x, *(y for y in x.children if y.relation in ("aux:pass", "cop"))]
        )
    ),
    "modal": lambda x: x.tag == "MD",
    "imperative": lambda x: "Mood=Imp" in x.features,
    "to-infinitive": lambda x: x.tag == "TO" and x.relation == "mark",
    "phrasal-verb": lambda x: x.relation == "compound:prt",
    "double-object": lambda x: x.has("iobj") and x.has("obj"),
    "relative-clause": lambda x: x.relation == "acl:relcl",
    "reduced-relative": lambda x: (
        x.relation == "acl" and x.tag in ("VBN", "VBG") and not x.has("mark aux aux:pass nsubj")
    ),
    "complement-clause": lambda x: x.relation == "ccomp" and x.is_finite(),
    "adverbial-clause": lambda x: x.relation == "advcl" and x.is_finite(),
    "conditional": lambda x: "Conditional-" in x.misc,
    "existential": lambda x: x.has("expl", "there"),
    "extraposition": lambda x: x.has("expl", "it") and x.has("csubj csubj:pass"),
    "it-cleft": lambda x: "rc-cleft" in x.misc,
    "wh-cleft": lambda x: (
        x.has("cop")
        and any(
            y.relation.startswith("nsubj") and y.lemma == "what" and y.has("acl:relcl")
            for y in x.children
        )
    ),
    "wh-question": lambda x: "Interrogative-WHInfo-Direct" in x.misc,
    "yes-no-question": lambda x: "Interrogative-Polar-Direct" in x.misc,
}


def read_gold(path: Path) -> list[tuple[str, list[Word]]]:
    """The text and the words of each sentence."""
    sentences = []
    for block in "\n".join(line.rstrip("\n") for line in read_lines(path)).strip().split("\n\n"):
        lines = block.split("\n")
        text = next(x.removeprefix("# text = ") for x in lines if x.startswith("# text = "))
        rows = [row for row in (line.split("\t") for line in lines) if row[0].isdigit()]
        words = [Word(row[2].lower(), row[4], row[5], row[7], row[9]) for row in rows]
        for row, word in zip(rows, words, strict=True):
            if row[6] != "0":
                words[int(row[6]) - 1].children.append(word)
        sentences.append((text, words))
    return sentences


def scores(found: list[bool], gold: list[bool]) -> list[object]:
    """The gold sentences, those found, precision, recall and F1, as a row of the table."""
    right = 100 * sum(x and y for x, y in zip(found, gold, strict=True))
    ratios = [(right, sum(found)), (right, sum(gold)), (2 * right, sum(found) + sum(gold))]
    return [sum(gold), sum(found), *(f"{a / b:.1f}" if b else "-" for a, b in ratios)]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--model", default="en")
    parser.add_argument("--conllu", type=Path, default=DATA / "ud" / "ewt" / "dev.conllu.xz")
    options = parser.parse_args()
    sentences = read_gold(options.conllu)
    forest = forest_of(fastrnn.load(options.model).parse_many(text for text, _ in sentences))
    results = Searcher(*(CONSTRUCTIONS[name] for name in GOLD)).search(forest, unique=True)
    rows = []
    for (name, test), result in zip(GOLD.items(), results, strict=True):
        gold = [any(map(test, words)) for _, words in sentences]
        rows.append([name, *scores((result.counts > 0).tolist(), gold)])
    print(f"{options.model} on the {len(sentences):,} sentences of {options.conllu.name}")
    table(["Construction", "Gold", "Found", "Precision", "Recall", "F1"], rows)


if __name__ == "__main__":
    main()
