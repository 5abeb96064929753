"""SuPar's side of `speed.py`, run by the Python of SuPar's own environment.

`build TREEBANK MODEL` makes its BiLSTM CRF parser at the published size. The weights are untrained,
which does not change the arithmetic. `parse MODEL SENTENCES BATCH` parses tokenized lines, and
prints the seconds that took, with loading left out.
"""

import os
import sys
import time

import torch
from supar import CRFConstituencyParser, Parser
from supar.utils import Config

# Zhang, Zhou and Li (2020): word and character inputs under a 3 x 400 BiLSTM.
PUBLISHED = {
    "encoder": "lstm", "feat": ["char"], "n_embed": 100, "n_char_embed": 50, "n_feat_embed": 100,
    "n_lstm_hidden": 400, "n_lstm_layers": 3, "n_span_mlp": 500, "n_label_mlp": 100,
}  # fmt: skip


def build(treebank: str, path: str) -> None:
    """Save a parser with the vocabularies of a treebank."""
    config = Config(train=treebank, path=path, build=True, embed=None, device="cpu", **PUBLISHED)
    CRFConstituencyParser.build(**config).save(path)


def parse(path: str, sentences: str, batch: str) -> None:
    """Parse and print as SuPar does by default, but for the size of a batch in tokens."""
    parser = Parser.load(path)
    with open(sentences, encoding="utf-8") as file:
        # SuPar fails on a word that ends in a backslash.
        tokens = [line.replace("\\", "/").split() for line in file]
    start = time.perf_counter()
    buckets = min(32, len(tokens))
    parser.predict(tokens, pred=os.devnull, buckets=buckets, batch_size=int(batch), verbose=False)
    print(time.perf_counter() - start, flush=True)


if __name__ == "__main__":
    torch.set_num_threads(1)
    {"build": build, "parse": parse}[sys.argv[1]](*sys.argv[2:])
