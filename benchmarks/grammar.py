"""The accuracy of dependencies and function tags, and the time that each adds to a parse.

Usage: python benchmarks/grammar.py MODEL CONLLU TREEBANK [--validate] [--spacy PYTHON]

CONLLU is a dependency treebank, and TREEBANK has function tags. PYTHON is an interpreter that has
spaCy's en_core_web_sm, such as that of `micromamba create -p DIR spacy-model-en_core_web_sm`.
"""

import argparse
import json
import os
import subprocess
import sys
import tempfile
import time

import numpy as np

import fastrnn
from fastrnn.evaluation.attachment import Parses, score_attachment
from fastrnn.evaluation.function_tags import count_function_tags
from fastrnn.forest.forest import Forest
from fastrnn.io.conllu.reader import read_for_scoring
from fastrnn.io.documents import ParsedBatch
from fastrnn.io.files import read_lines
from fastrnn.io.writers.conllu import ConlluWriter
from fastrnn.languages import language_named
from fastrnn.modelfile import read_model
from fastrnn.pipeline import Options, Pipeline
from fastrnn.text.request import Request
from fastrnn.tree import forest_of, trees_of

RUNS, BATCH_SENTENCES, TAGS_SHOWN = 15, 500, 8
# spaCy's tokenizer, tagger and parser. Its first pass fills its caches, and is not counted.
SPACY = """
import json, sys, time, spacy
nlp = spacy.load("en_core_web_sm", exclude=["ner", "lemmatizer"])
sentences, times = json.load(sys.stdin), []
for _ in range(3):
    start = time.process_time()
    for _ in nlp.pipe(sentences):
        pass
    times.append(time.process_time() - start)
print(json.dumps([spacy.__version__, min(times[1:])]))
"""


def paragraphs_of(path: str) -> list[list[str]]:
    """The text of each sentence of each paragraph, from the file's comments."""
    paragraphs: list[list[str]] = [[]]
    for line in read_lines(path):
        if line.startswith(("# newdoc", "# newpar")) and paragraphs[-1]:
            paragraphs.append([])
        elif line.startswith("# text = "):
            paragraphs[-1].append(line.removeprefix("# text = "))
    return paragraphs


def parses(parser: fastrnn.Parser, gold: Forest) -> Forest:
    return forest_of(parser.parse_many([t.leaves() for t in trees_of(gold)], threads=1))


def dependency_accuracy(model: str, path: str, validate: bool) -> None:
    gold, gold_tokens = read_for_scoring(path)
    found = parses(fastrnn.load(model, dependencies=True), gold.forest)
    scores = {"gold tokens": score_attachment(Parses(gold.forest), Parses(found))}
    text = "\n\n".join(" ".join(paragraph) for paragraph in paragraphs_of(path))
    with tempfile.TemporaryDirectory() as folder:
        output = os.path.join(folder, "parsed.conllu")
        command = ["parse", "--input", "text", "--model", model, "--threads", "1", "-o", output]
        command = [sys.executable, "-m", "fastrnn", *command, "--format", "conllu"]
        subprocess.run(command, input=text.encode(), check=True)
        raw, raw_tokens = read_for_scoring(output)
        sides = Parses(gold.forest, gold_tokens), Parses(raw.forest, raw_tokens)
        scores["raw text"] = score_attachment(*sides)
        if validate:
            subprocess.run(["udvalidate", "--lang", "en", "--no-warnings", output], check=False)
    print(f"{path}: {len(gold.forest):,} sentences, {len(gold.forest.tags):,} words")
    print("input            UAS      LAS     UPOS features   lemmas  word F1")
    for name, s in scores.items():
        row = s.uas, s.las, s.upos_accuracy, s.feature_accuracy, s.lemma_accuracy, s.word_f1
        print(f"{name:11}" + "".join(f"{figure:9.2f}" for figure in row))


def function_accuracy(model: str, path: str) -> None:
    gold = forest_of(fastrnn.read_trees(path, function_tags=True))
    total, each = count_function_tags(gold, parses(fastrnn.load(model, function_tags=True), gold))
    print(f"\n{path}: {total.gold:,} function tags on phrases that are otherwise right")
    rows = [("all", total), *list(each.items())[:TAGS_SHOWN]]
    print("F1: " + ", ".join(f"{tag} {counts.f1:.2f}" for tag, counts in rows))


def seconds(pipeline: Pipeline, sentences: list[str]) -> float:
    """The CPU time to tokenize, parse and write: CoNLL-U with dependencies, or else brackets."""
    start = time.process_time()
    forest = pipeline.parse(Request(pipeline.language.tokenize_strings(sentences)))
    if forest.heads is None:
        forest.brackets()
    else:
        writer, bounds = ConlluWriter(), np.array([0, len(forest)], np.int32)
        writer.place(writer.render(ParsedBatch(ids=["text"], forest=forest, bounds=bounds)))
    return time.process_time() - start


def speed(model: str, path: str, spacy: str | None) -> None:
    sentences = [sentence for paragraph in paragraphs_of(path) for sentence in paragraph]
    tokens, file = (
        len(language_named("english").tokenize_strings(sentences).offsets),
        read_model(model, widen=False),
    )
    pipelines = {
        "trees": Pipeline(file, Options()),
        "trees and function tags": Pipeline(file, Options(function_tags=True)),
        "trees and dependencies": Pipeline(file, Options(dependencies=True)),
        "trees and both": Pipeline(file, Options(function_tags=True, dependencies=True)),
    }
    batches = [
        sentences[i : i + BATCH_SENTENCES] for i in range(0, len(sentences), BATCH_SENTENCES)
    ]
    # Each batch's best time counts, and the pipelines take turns, so that noise hits all alike.
    runs = [
        [[seconds(x, batch) for x in pipelines.values()] for batch in batches] for _ in range(RUNS)
    ]
    times = dict(zip(pipelines, np.min(runs, axis=0).sum(axis=0).tolist(), strict=True))
    if spacy:
        one_thread = os.environ | {"OMP_NUM_THREADS": "1", "OPENBLAS_NUM_THREADS": "1"}
        given = json.dumps(sentences).encode()
        answer = subprocess.check_output([spacy, "-c", SPACY], input=given, env=one_thread)
        version, taken = json.loads(answer)
        times[f"spaCy {version} en_core_web_sm"] = taken
    print(f"\n{tokens:,} tokens, from the text of each sentence; one thread's best CPU time")
    print(f"{'':30} tokens/s  µs/token  against trees")
    for name, taken in times.items():
        ratio = taken / times["trees"]
        print(f"{name:30} {tokens / taken:8,.0f} {1e6 * taken / tokens:9.2f} {ratio:14.2f}")


def main() -> None:
    options = argparse.ArgumentParser(description=__doc__)
    for name in ("model", "conllu", "treebank"):
        options.add_argument(name)
    options.add_argument("--spacy", metavar="PYTHON", help="time en_core_web_sm too")
    options.add_argument("--validate", action="store_true", help="run udvalidate on raw text")
    given = options.parse_args()
    dependency_accuracy(given.model, given.conllu, given.validate)
    function_accuracy(given.model, given.treebank)
    speed(given.model, given.conllu, given.spacy)


if __name__ == "__main__":
    main()
