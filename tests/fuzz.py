"""A seeded fuzzer for the tokenizer, the tree reader, the model loader, the parsers and patterns.

Usage: python tests/fuzz.py SECONDS [FIRST_SEED]. A failure names its round's seed.
Anything but a result or an InputError is a failure; `make sanitize` adds the memory checks.
"""

import itertools
import random
import sys
import tempfile
import time
import warnings
from dataclasses import replace
from functools import cache
from pathlib import Path

import numpy as np
from support.paths import STORED
from support.random_patterns import random_pattern, random_tree
from support.sentences import ENGLISH

import fastrnn
from fastrnn.forest.binarize import binarize, unbinarize
from fastrnn.kernels import _kernels
from fastrnn.modelfile import read_model, write_model
from fastrnn.text.request import Request
from fastrnn.tree import forest_of, trees_of

MODELS = sorted((STORED).glob("*.safetensors"))
TREES = (STORED / "trees.mrg").read_bytes()
PIECES = [
    *"()[]{}.,;:!?'\"`-/\\@#$%&*_ \t\n\r0aZ",
    *"“”’—…é\u0301\u200b\u200d\ufeff\u00a0東。🧺🇫🏽\ud800\0",
    *[
        "  ",
        "\n\n",
        "n't",
        "Mr.",
        "e.g.",
        "http://",
        "www.",
        ".com",
        "-LRB-",
        "3.5",
        ":-)",
        " the ",
    ],
]
PATTERN_PIECES = [
    *"()[]{}<>|&!?=~^+*.a1",
    *[
        "<...",
        "=n0",
        "#1%x",
        "(?",
        "(?i)",
        "(?u)",
        "(?L)",
        "(?V0)",
        "(?<",
        "[^",
        "&&",
        "{2}",
        "{9,",
    ],
    *[r"\p{", r"\p{L}", r"\Q", r"\x{", r"\k<a>", r"\1", r"\W", r"\N{", r"\u"],
]
VALUES = [None, -1, 0, 1, 2, 7, 10**9, 0.5, float("nan"), True, "", "window", "a b", [], [1], {}]


def text_of(rng):
    pieces = rng.choices(PIECES, k=rng.choice([0, 1, 3, 10, 40, 200]))
    pieces += [chr(rng.randrange(0x110000)) for _ in range(rng.randrange(3))]
    pieces += [rng.choice(PIECES) * rng.choice([1, 1, 1, 47, 49, 300])]
    rng.shuffle(pieces)
    return "".join(pieces)


def mutated(rng, content):
    content = bytearray(content)
    for _ in range(rng.randint(1, 5)):
        at = rng.randrange(len(content) + 1)
        new = rng.choice([b"", b"(", b")", b" ", b"\n", b"9", rng.randbytes(2), b"(X " * 50])
        content[at : at + rng.choice([0, 1, 1, 30])] = new
    return bytes(content)


def tokenizer(rng, folder):
    text = text_of(rng)
    offsets = ENGLISH.tokenize_strings([text, text_of(rng)]).offsets.ravel()
    assert (np.diff(offsets) >= 0).all()
    cut = rng.randint(0, len(text))
    whole, parts = (
        [
            span
            for tokens, base in ENGLISH.split_sentences(pieces)
            for span in (tokens.offsets + base).tolist()
        ]
        for pieces in ([text], [text[:cut], text[cut:]])
    )
    assert whole == parts


def tree_reader(rng, folder):
    (folder / "trees").write_bytes(mutated(rng, TREES))
    with warnings.catch_warnings(action="ignore"):
        trees = fastrnn.read_trees(folder / "trees", skip_malformed=rng.random() < 0.5)
    for tree in trees:
        assert trees_of(unbinarize(binarize(forest_of([tree])))) == [tree]
        assert str(fastrnn.Tree.from_string(str(tree))) == str(tree)


def wrong_model(rng):
    """A model with one thing wrong, whose checksum will be right."""
    model = read_model(rng.choice(MODELS))
    part = rng.choice(["tensors", "tensors", "settings", "vocabularies"])
    items = dict(getattr(model, part))
    name = rng.choice(sorted(items))
    old = items.pop(name)
    if part == "settings":
        options = VALUES
    elif part == "vocabularies":
        changed = [*old[1:], rng.choice([*old, text_of(rng), *VALUES])]
        options = [old[:-1], old * 2, old[::-1], changed, old[:1] * len(old), *VALUES]
    else:
        options = [old[:-1], old[..., 1:], old.T, old[None], old.ravel(), old * 0, -old]
        options += [old * 3000, np.full_like(old, rng.choice([9e3, -9e3, np.inf, np.nan]))]
    if rng.random() < 0.9:
        items[name] = rng.choice(options)
    return replace(model, compact=[], **{part: items})


def model_loader(rng, folder):
    if rng.random() < 0.2:
        (folder / "model").write_bytes(mutated(rng, rng.choice(MODELS).read_bytes()))
    else:
        write_model(wrong_model(rng), folder / "model")
    options = {name: rng.random() < 0.15 for name in ("rbm", "nudge", "confidence", "exact")}
    exercise(rng, fastrnn.load(folder / "model", **options), 12)


@cache
def parser_of(model, isa, beam, option):
    return fastrnn.load(model, beam=beam, **({option: True} if option else {}))


def chart(rng, folder):
    beam = rng.choice([1, 1, 2, 9, 256])
    option = rng.choice(["", "rbm", "nudge", "confidence", "exact"])
    parser = parser_of(rng.choice(MODELS), _kernels.in_use(), beam, option)
    exercise(rng, parser, 420 if beam == 1 and rng.random() < 0.02 else 10 if beam > 9 else 35)


def exercise(rng, parser, longest):
    words = [text_of(rng)[:60] or "x" for _ in range(rng.randint(0, longest))]
    tags = rng.choice([None, [rng.choice(["NN", "DT", "?"]) for _ in words]])
    spans = [tuple(sorted(rng.choices(range(len(words) + 1), k=2)))] * (rng.random() < 0.3)
    lines = [text_of(rng)[:longest] for _ in range(rng.randrange(6))]
    with warnings.catch_warnings(action="ignore", category=UserWarning):
        assert parser.parse(words, tags=tags, spans=spans).leaves() == words
        assert parser.nbest(words[:15], rng.randint(1, 12))[-1].leaves() == words[:15]
        assert len(list(parser.parse_many(lines, threads=1))) == len(lines)
    forest = parser._pipeline.parse(Request(ENGLISH.tokenize_strings(lines)))
    assert forest.brackets().count(b"\n") == len(lines)


def patterns(rng, folder):
    source = random_pattern(rng, rng.randint(1, 12))
    for _ in range(rng.choice([0, 1, 1, 4])):
        at = rng.randrange(len(source) + 1)
        new = rng.choice([*PIECES, *PATTERN_PIECES]) * rng.choice([1, 1, 1, 2, 120])
        source = source[:at] + new + source[at + rng.choice([0, 1, 5]) :]
    if rng.random() < 0.2:
        source = f"/{''.join(rng.choices(PATTERN_PIECES, k=rng.randint(1, 6)))}/"
    pattern = fastrnn.Pattern(source)
    for tree in (random_tree(rng), random_tree(rng, 0), fastrnn.Tree.from_string("(TOP)")):
        nodes = tree.find(pattern)
        for match in itertools.islice(pattern.finditer(tree), 50):
            assert match.node in nodes


TARGETS = [tokenizer, tree_reader, model_loader, chart, patterns]


def fuzz(seed, folder):
    """One round. Returns whether its input was accepted."""
    rng, before = random.Random(seed), _kernels.in_use()
    _kernels.use(rng.choice(_kernels.available()))
    try:
        TARGETS[seed % len(TARGETS)](rng, folder)
    except fastrnn.InputError:
        return False
    except Exception as error:
        error.add_note(f"seed {seed}")
        raise
    finally:
        _kernels.use(before)
    return True


if __name__ == "__main__":
    end, first = time.monotonic() + float(sys.argv[1]), int(sys.argv[2]) if sys.argv[2:] else 0
    with tempfile.TemporaryDirectory() as name:
        seeds = itertools.takewhile(lambda _: time.monotonic() < end, itertools.count(first))
        accepted = [fuzz(seed, Path(name)) for seed in seeds]
    print(f"{len(accepted)} rounds from seed {first}, {sum(accepted)} accepted, no failure")
