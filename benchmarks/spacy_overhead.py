"""The time that the spaCy component adds to `parse_many` on the same tokens, on one thread.

Usage: python benchmarks/spacy_overhead.py TREEBANK
"""

import argparse
import gc
import time
from collections import deque
from collections.abc import Iterable

import spacy
from spacy.tokens import Doc

import fastrnn

RUNS = 7


def seconds(results: Iterable[object]) -> float:
    """The CPU time that it takes to use up a lazy iterable."""
    gc.collect()  # Or one side pays for the garbage of the other.
    start = time.process_time()
    deque(results, maxlen=0)
    return time.process_time() - start


def make_docs(nlp: spacy.Language, sentences: list[list[str]], size: int) -> list[Doc]:
    """Docs of `size` sentences each."""
    groups = [sentences[first : first + size] for first in range(0, len(sentences), size)]
    return [
        Doc(
            nlp.vocab,
            words=[word for words in group for word in words],
            sent_starts=[place == 0 for words in group for place in range(len(words))],
        )
        for group in groups
    ]


def main() -> None:
    options = argparse.ArgumentParser(description=__doc__)
    options.add_argument("treebank", help="its words are the input")
    options.add_argument("--sentences", type=int, default=2000)
    given = options.parse_args()
    sentences = [tree.leaves() for tree in fastrnn.read_trees(given.treebank)][: given.sentences]
    tokens = sum(map(len, sentences))
    parser, nlp = fastrnn.load(), spacy.blank("en")
    component = nlp.add_pipe("fastrnn", config={"threads": 1})

    print(f"{len(sentences)} sentences, {tokens} tokens; best CPU time of {RUNS} runs")
    print("sentences a Doc  parse_many µs/token  component µs/token  added")
    for size in (1, 20):
        runs = []
        for _ in range(RUNS):
            # Making and freeing Docs is spaCy's own time, so they outlive the measurement.
            docs = make_docs(nlp, sentences, size)
            runs.append(
                (seconds(parser.parse_many(sentences, threads=1)), seconds(component.pipe(docs)))
            )
        plain, piped = (1e6 * min(times) / tokens for times in zip(*runs, strict=True))
        print(f"{size:15}  {plain:19.1f}  {piped:18.1f}  {piped / plain - 1:5.0%}")


if __name__ == "__main__":
    main()
