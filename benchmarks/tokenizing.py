"""Token and sentence F1 on the dev documents of CRAFT, MASC and EWT, and the speed of both.

The generic language is scored on ICON (Indonesian) and Keyaki (Japanese).

Usage: python benchmarks/tokenizing.py [DATA_FOLDER] [--no-parse]
"""

import argparse
import re
import time
from bisect import bisect, bisect_left
from collections import Counter
from collections.abc import Callable, Iterator
from difflib import SequenceMatcher
from itertools import accumulate, pairwise
from pathlib import Path
from typing import NamedTuple

import fastrnn
from fastrnn.io.files import read_lines, read_text
from fastrnn.languages import Language, language_named
from fastrnn.text._lines import line_ranges

METHOD = """\
Each dev tree's words are looked for in the documents, in order, ignoring white space and the style
of quotes. A tree with no exact place there is left out, with the text around it that no tree
covers. A token or sentence is right when both its ends are. A predicted one counts if it overlaps
a placed tree. A parse's bracket is right when its label and its first and last letter or digit
are. Speeds are the best CPU time of five runs over the same documents, on one thread.
EWT's text is its paragraphs, each with its sentences joined by spaces, and a blank line between.
ICON and Keyaki have no raw text, so their dev trees' words are joined: ICON's by spaces, except
inside punctuation, and Keyaki's by nothing.
"""
ENGLISH = language_named("english")
ESCAPES = {"-LRB-": "(", "-RRB-": ")", "-LSB-": "[", "-RSB-": "]", "-LCB-": "{", "-RCB-": "}"}
PLAIN_QUOTES = str.maketrans("“”‘’`", "\"\"'''")

Range = tuple[int, int]


class Gold(NamedTuple):
    """A tree, and the range of each of its words in the text."""

    tree: str
    tokens: list[Range]


def tree_words(tree: str) -> list[str]:
    words = re.findall(r" ([^() ]+)\)", tree)
    return [re.sub("-[LR][RSC]B-", lambda found: ESCAPES[found[0]], word) for word in words]


def letters(text: str) -> tuple[str, list[Range]]:
    """The visible characters with plain quotes, and the range of text that each stands for."""
    found = list(re.finditer(r"``|''|[^\s\ufeff]", text))
    plain = "".join('"' if len(each[0]) == 2 else each[0] for each in found)
    return plain.translate(PLAIN_QUOTES), [each.span() for each in found]


def place_trees(trees: list[str], text: str) -> list[Gold]:
    """The trees that can be found in the text, which holds them in order among other things."""
    plain, places = letters(text)
    words = [[letters(word)[0] for word in tree_words(tree)] for tree in trees]
    wanted = ["".join(sentence) for sentence in words]
    # Long sentences that occur once are anchors, and the others are looked for between them.
    anchors = {
        index: start
        for index, sentence in enumerate(wanted)
        if len(sentence) >= 30
        and (start := plain.find(sentence)) >= 0
        and plain.find(sentence, start + 1) < 0
    }
    by_place = sorted(anchors, key=anchors.__getitem__)
    blocks = SequenceMatcher(None, list(anchors), by_place, False).get_matching_blocks()
    ordered = [index for _, start, size in blocks for index in by_place[start : start + size]]
    placed, at = [], 0
    for index, sentence in enumerate(wanted):
        ahead = ordered[bisect_left(ordered, index) :][:1]
        if ahead == [index]:
            start = anchors[index] if anchors[index] >= at else -1
        else:
            start = plain.find(sentence, at, anchors[ahead[0]] if ahead else len(plain))
        if start >= 0:
            tokens, at = [], start
            for word in words[index]:
                tokens.append((places[at][0], places[at + len(word) - 1][1]))
                at += len(word)
            placed.append(Gold(trees[index], tokens))
    return placed


def read_corpus(folder: Path) -> tuple[list[str], list[str], list[str]]:
    """The dev documents, their genres and the dev trees, in the same order."""
    paths = sorted((folder / "untokenized" / "dev").iterdir())
    genres = dict(line.split("\t")[1:] for line in read_lines(folder / "documents.tsv"))
    return (
        ["".join(read_text(path)) for path in paths],
        [genres[path.stem] for path in paths],
        list(read_lines(folder / "dev.mrg")),
    )


def predict(documents: list[str], language: Language = ENGLISH) -> Iterator[list[Range]]:
    """The tokens of each sentence, as ranges of the joined documents."""
    before = 0
    for document in documents:
        for tokens, offset in language.split_sentences([document]):
            offsets = [(a, b) for a, b in (tokens.offsets + before + offset).tolist()]
            for first, last in pairwise(tokens.bounds):
                yield offsets[first:last]
        before += len(document)


def f1(gold: list[Range], predicted: list[Range], covered: bytearray) -> str:
    predicted = [(start, end) for start, end in predicted if any(covered[start:end])]
    right = (Counter(gold) & Counter(predicted)).total()
    return (
        f"F1 {200 * right / (len(gold) + len(predicted)):.2f} "
        f"(precision {100 * right / len(predicted):.2f}, recall {100 * right / len(gold):.2f})"
    )


def best_time(work: Callable[[], object]) -> float:
    times = []
    for _ in range(5):
        start = time.process_time()
        work()
        times.append(time.process_time() - start)
    return min(times)


def hard_wrap(text: str, width: int) -> str:
    """The text with some spaces turned into line feeds, so that offsets stay as they are."""
    return re.sub(rf"(?=.{{{width + 1}}})(.{{1,{width}}}) ", "\\1\n", text)


def report_accuracy(name: str, documents: list[str], placed: list[Gold]) -> None:
    gold = [each.tokens for each in placed]
    sides = gold, list(predict(documents))
    covered = bytearray(sum(map(len, documents)))
    for sentence in gold:
        start, end = sentence[0][0], sentence[-1][1]
        covered[start:end] = b"\1" * (end - start)
    tokens = [[token for sentence in side for token in sentence] for side in sides]
    sentences = [[(each[0][0], each[-1][1]) for each in side] for side in sides]
    print(f"  {name}: tokens {f1(*tokens, covered)}; sentences {f1(*sentences, covered)}")


def report_parses(documents: list[str], placed: list[Gold]) -> None:
    """Labelled brackets from raw text, each known by its first and last letter or digit."""
    text, parser = "".join(documents), fastrnn.load()
    letters_before = [0, *accumulate(map(str.isalnum, text))]
    covered = {
        n
        for _, tokens in placed
        for n in range(letters_before[tokens[0][0]], letters_before[tokens[-1][1]])
    }

    def brackets(tree: fastrnn.Tree, tokens: list[Range]) -> Iterator[tuple[str, int, int]]:
        for node in tree.subtrees():
            start, end = (
                letters_before[tokens[node.start][0]],
                letters_before[tokens[node.end - 1][1]],
            )
            if node.children and node.parent and start < end and start in covered:
                yield node.label, start, end

    gold, given, raw = Counter(), Counter(), Counter()
    for each in placed:
        tree = fastrnn.Tree.from_string(each.tree)
        gold.update(brackets(tree, each.tokens))
        given.update(brackets(parser.parse(tree.leaves()), each.tokens))
    for tokens in predict(documents):
        raw.update(brackets(parser.parse([text[start:end] for start, end in tokens]), tokens))
    for name, found in (("gold tokens and sentences", given), ("raw text", raw)):
        print(
            f"  parse F1 from {name}: {200 * (gold & found).total() / (gold + found).total():.2f}"
        )


def report_speed(documents: list[str]) -> None:
    text, sentences = "".join(documents), list(predict(documents))
    lines = "".join(" ".join(text[each[0][0] : each[-1][1]].split()) + "\n" for each in sentences)
    for name, work in [
        ("tokenizing", lambda: ENGLISH.tokenize(lines, line_ranges(lines))),
        (
            "splitting and tokenizing",
            lambda: [list(ENGLISH.split_sentences([d])) for d in documents],
        ),
    ]:
        each = best_time(work) / sum(map(len, sentences))
        print(f"  {name}: {1e6 * each:.3f} microseconds a token")


def report(folder: Path, parse: bool) -> None:
    documents, genres, trees = read_corpus(folder)
    placed = place_trees(trees, "".join(documents))
    print(f"{folder.name}: {len(documents)} documents, {len(placed)} of {len(trees)} trees placed")
    report_accuracy("all", documents, placed)
    if len(set(genres)) == 1:
        report_accuracy("wrapped at 72", [hard_wrap(each, 72) for each in documents], placed)
    else:
        ends = list(accumulate(map(len, documents)))
        for genre in sorted(set(genres)):
            chosen = [each for each in placed if genres[bisect(ends, each.tokens[0][0])] == genre]
            report_accuracy(genre, documents, chosen)
    if parse:
        report_parses(documents, placed)
    report_speed(documents)


def report_ewt(folder: Path, part: str) -> None:
    pieces: list[str] = []
    gold: list[Range] = []
    gap, length = "", 0
    for line in read_lines(folder / f"{part}.conllu.xz"):
        if line.startswith(("# newdoc", "# newpar")):
            gap = "\n\n"
        elif line.startswith("# text = "):
            sentence = line.removeprefix("# text = ")
            pieces += gap, sentence
            length += len(gap) + len(sentence)
            gold.append((length - len(sentence), length))
            gap = " "
    text = "".join(pieces)
    found = [(each[0][0], each[-1][1]) for each in predict([text])]
    print(f"ewt {part}: {len(gold)} sentences")
    print(f"  sentences {f1(gold, found, bytearray([1]) * length)}")
    lowered = list(text)
    for start, _ in gold:
        lowered[start] = text[start].lower()[0]
    found = [(each[0][0], each[-1][1]) for each in predict(["".join(lowered)])]
    print(f"  with no capital to start them: {f1(gold, found, bytearray([1]) * length)}")
    report_speed([text])


def report_generic(folder: Path, space: str) -> None:
    text, gold = "", []
    for tree in read_lines(folder / "dev.mrg"):
        tokens, joins_next, in_quotes = [], False, False
        for word in tree_words(tree):
            in_quotes ^= word == '"'
            joins_last = word in tuple(",.:;?!)%") or (word == '"' and not in_quotes)
            text += word if joins_last or joins_next else space + word
            tokens.append((len(text) - len(word), len(text)))
            joins_next = word == "(" or (word == '"' and in_quotes)
        gold.append(tokens)
    sides = gold, list(predict([text], language_named("generic")))
    tokens = [[token for sentence in side for token in sentence] for side in sides]
    sentences = [[(each[0][0], each[-1][1]) for each in side] for side in sides]
    covered = bytearray([1]) * len(text)
    print(f"{folder.name}: tokens {f1(*tokens, covered)}; sentences {f1(*sentences, covered)}")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", nargs="?", type=Path, default=Path("../shared/data"))
    parser.add_argument("--no-parse", dest="parse", action="store_false", help="skip parse F1")
    arguments = parser.parse_args()
    data = arguments.data
    print(METHOD)
    for corpus in ("craft", "masc"):
        report(data / corpus, arguments.parse)
    report_ewt(data / "ud" / "ewt", "dev")
    report_generic(data / "icon", " ")
    report_generic(data / "keyaki", "")


if __name__ == "__main__":
    main()
