"""The training trees as arrays."""

from collections import Counter

import numpy as np

from fastrnn.forest.binarize import binary_spans
from fastrnn.training.chart import corpus
from fastrnn.tree import forest_of


def test_binarizing_in_parts_changes_nothing(sample, monkeypatch):
    monkeypatch.setattr(corpus, "BINARIZED_TOGETHER", 7)
    forest = forest_of(sample[:50])
    found, whole = corpus.Corpus(forest), binary_spans(forest)
    np.testing.assert_array_equal([found.starts, found.ends], [whole.starts, whole.ends])
    chains = [whole.chains[chain] for chain in whole.chain_ids]
    assert [found.chains[chain] for chain in found.chain_ids] == chains
    assert found.chain_counts == Counter(chains)
