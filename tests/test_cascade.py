"""The example that sends doubtful sentences to a second model."""

import runpy

from support.paths import ROOT, STORED

import fastrnn


def test_the_most_doubtful_sentences_within_the_share_go_to_the_second_model(en, sample):
    example = runpy.run_path(str(ROOT / "examples" / "cascade.py"))
    sentences, other = [tree.text for tree in sample[:40]], str(STORED / "chart-1.safetensors")
    trees = example["parse_in_cascade"](sentences, 0.3, other)
    first = list(fastrnn.load(confidence=True).parse_many(sentences))
    sent = [index for index, tree in enumerate(trees) if tree.confidence is None]
    kept = [index for index in range(40) if index not in sent]
    assert [trees[i] for i in sent] == list(
        fastrnn.load(other).parse_many(sentences[i] for i in sent)
    )
    assert [trees[i] for i in kept] == [en.parse(sentences[i]) for i in kept]
    assert 0.2 < sum(trees[i].end for i in sent) / sum(tree.end for tree in trees) <= 0.3
    doubts = list(map(example["doubt"], first))
    assert min(doubts[i] for i in sent) >= max(doubts[i] for i in kept)
