"""A tiny treebank with both kinds of annotation, and a tiny model that has learned it."""

from functools import cache
from itertools import product
from pathlib import Path
from tempfile import TemporaryDirectory

import fastrnn
from support.dependency_trees import conllu_text

CLAUSES = [
    (subject, verb, last)
    for subject, verb, last in product(
        ["Ann", "Bo", "She", "We"], ["left", "saw", "met"], ["London", "them", "today", "yesterday"]
    )
]
TIMES = {"today", "yesterday"}
LEMMAS = {"left": "leave", "saw": "see", "met": "meet", "them": "they", "She": "she", "We": "we"}


def dependency_treebank():
    def word(form, tag, head, relation, features="_"):
        return f"{form}/{tag}/{head}/{relation}/{LEMMAS.get(form, form)}/{features}"

    def clause(subject, verb, last):
        number = "Number=Plur" if subject == "We" else "Number=Sing"
        words = [
            word(subject, "PRON", 2, "nsubj", number),
            word(verb, "VERB", 0, "root", f"{number}|Tense=Past"),
            word(last, "NOUN", 2, "obl:tmod" if last in TIMES else "obj"),
            word(".", "PUNCT", 2, "punct"),
        ]
        return " ".join(words)

    return conllu_text(*(clause(*words) for words in CLAUSES))


def function_treebank():
    # Times have a tag of their own, so that even a tiny encoder tells them from objects.
    phrases = {True: "NP-TMP (NN", False: "NP (NNP"}
    return "".join(
        f"(TOP (S (NP-SBJ (PRP {s})) (VP (VBD {v}) ({phrases[o in TIMES]} {o}))) (. .)))\n"
        for s, v, o in CLAUSES
    )


@cache
def layered_model():
    """The file of a tiny parser that has learned the treebank, and both layers on top."""
    folder = TemporaryDirectory()
    layered_model.folder = folder  # It goes when the tests end.
    brackets, conllu, model = (Path(folder.name, name) for name in ("a.mrg", "a.conllu", "model"))
    brackets.write_text(function_treebank())
    conllu.write_text(dependency_treebank())
    tiny = {"word_width": 24, "lstm_width": 12, "width": 16, "key_width": 8, "layers": 1}
    quick = {"rate": 0.03, "warm_up": 0, "batch_tokens": 64}
    options = {"passes": 12, "threads": 1}
    parser = fastrnn.train(
        brackets, dev=brackets, settings=quick | tiny | {"buckets": 64}, **options
    )
    for recipe, data in (("functions", brackets), ("dependencies", conllu)):
        settings = quick | {"hidden_units": 16}
        parser = fastrnn.train(
            data, dev=data, recipe=recipe, start=parser, settings=settings, **options
        )
    parser.save(model)
    return model
