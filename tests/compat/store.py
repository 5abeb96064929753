"""Writes what a user can store, for a release: `python store.py FOLDER FORMAT_VERSION`.

Run it with that release installed. `stored-N.json` records what each file must give when opened.
It uses only names that the manual shows.
"""

import contextlib
import json
import lzma
import pickle
import sys
from pathlib import Path

import fastrnn

TEXT = "The cat sat on the mat. Owls hoot (at night)."
TINY = {"word_width": 6, "buckets": 16, "layers": 1, "lstm_width": 6, "width": 8, "key_width": 4}
LAYERS = {"function_tags": True, "dependencies": True}
CONLLU = """\
1\tThe\tthe\tDET\tDT\t_\t2\tdet\t_\t_
2\tcat\tcat\tNOUN\tNN\tNumber=Sing\t3\tnsubj\t_\t_
3\tsat\tsit\tVERB\tVBD\tTense=Past\t0\troot\t_\t_
4\t.\t.\tPUNCT\t.\t_\t3\tpunct\t_\t_

"""


def describe_tree(tree):
    """All that a tree of the first release holds."""
    return [
        [n.label, n.word, n.start, n.end, n.start_char, n.end_char, n.text, n.score, n.confidence]
        for n in tree.subtrees()
    ]


def describe_doc(doc):
    """The phrases that the spaCy component leaves in a Doc."""
    return [
        [s._.parse_string, [[c.start, c.end, list(c._.labels)] for c in s._.constituents]]
        for s in doc.sents
    ]


def describe_tokens(doc):
    """The attributes that the spaCy component sets."""
    return [[token.tag_, token.pos_, token.dep_, token.head.i] for token in doc]


def describe_dependencies(tree):
    return [list(pair) for pair in tree.dependencies()]


def train_layered_model(version):
    """A tiny model with both annotation layers, and a checkpoint of its parser's training."""
    run = {"passes": 40, "patience": 0, "seed": 3, "threads": 1}
    run["settings"] = TINY | {"rate": 0.05, "dropout": 0.0, "warm_up": 5, "compact": True}
    Path(f"chart-{version}-run.json").write_text(json.dumps(run))
    parser = fastrnn.train("trees.mrg", output=f"run-{version}", **run)
    Path(f"run-{version}").unlink()
    Path(f"run-{version}.checkpoint").rename(f"chart-{version}.safetensors.checkpoint")
    trees = [
        fastrnn.Tree.from_string(line.replace("(S (NP", "(S (NP-SBJ"))
        for line in Path("trees.mrg").read_text().splitlines()
    ]
    layer = {"passes": 20, "threads": 1, "settings": {"hidden_units": 2, "rate": 0.05}}
    parser = fastrnn.train(trees, recipe="functions", start=parser, **layer)
    Path("layer.conllu").write_text(CONLLU * 5)
    parser = fastrnn.train("layer.conllu", recipe="dependencies", start=parser, **layer)
    Path("layer.conllu").unlink()
    parser.save(f"layered-{version}.safetensors")
    return f"layered-{version}.safetensors"


def main(version):
    import spacy

    model = train_layered_model(version)
    tree = fastrnn.load(confidence=True, **LAYERS).parse_text(
        "# Birds\n\nOwls *hoot* (at night).", markup="markdown"
    )[1]
    trees = [tree, tree.children[0].children[1], fastrnn.Tree.from_string("(S (A a) (B b))")]
    parsers = [
        fastrnn.load(model, beam=2, confidence=True, **LAYERS),
        fastrnn.load("gssn-1.safetensors", reranker="dssn-1.safetensors"),
        fastrnn.load("en", beam=2, reranker=True),
    ]
    nlp = spacy.blank("xx")
    nlp.add_pipe("sentencizer", config={"punct_chars": ["."]})
    nlp.add_pipe("fastrnn", config={"model": model, **LAYERS})
    nlp.to_disk(f"pipeline-{version}")
    for name, stored in (("trees", trees), ("parsers", parsers), ("pipeline", nlp)):
        with lzma.open(f"{name}-{version}.pickle.xz", "wb") as file:
            pickle.dump(stored, file)
    doc = nlp(TEXT)
    spacy.tokens.DocBin(docs=[doc], store_user_data=True).to_disk(f"docs-{version}.spacy")
    expected = {
        "trees": [describe_tree(tree) for tree in trees],
        "dependencies": describe_dependencies(tree),
        "parses": [str(parser.parse("the cat sat")) for parser in parsers[:2]],
        "parsed_dependencies": describe_dependencies(parsers[0].parse("The cat sat.")),
        "doc": describe_doc(doc),
        "tokens": describe_tokens(doc),
    }
    Path(f"stored-{version}.json").write_text(json.dumps(expected) + "\n")


if __name__ == "__main__":
    with contextlib.chdir(sys.argv[1]):
        main(sys.argv[2])
