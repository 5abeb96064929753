"""Parsing with a tiny random transformer. None of this needs PyTorch or the network."""

import errno
import pickle
import shutil
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace

import huggingface_hub
import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from support import tiny_transformer as tiny
from support.cli import invoke, output_of

import fastrnn
from fastrnn import InputError
from fastrnn.base.arrays import bounds_of
from fastrnn.chart.engine import ChartEngine
from fastrnn.chart.model import ChartModel
from fastrnn.chart.search import Search
from fastrnn.encoders.interface import Words
from fastrnn.encoders.transformer import _transformer, cache, pretrained
from fastrnn.encoders.transformer.pieces import sequences_of
from fastrnn.modelfile import read_model, write_model
from fastrnn.text.request import Request, from_words
from fastrnn.training.chart.calibration import calibrated
from fastrnn.training.chart.corpus import word_features

WORDS = ["the", "owl", "saw", "a", "mouse", "."]


@pytest.fixture(autouse=True)
def own_cache(tmp_path, monkeypatch):
    """An empty cache, no folder that is known already, and no network."""

    def refuse(*arguments, **options):
        raise ConnectionError("the network is down")

    monkeypatch.setenv("FASTRNN_CACHE", str(tmp_path / "cache"))
    monkeypatch.setattr(pretrained, "_known_folders", {})
    monkeypatch.setattr(huggingface_hub, "hf_hub_download", refuse)


@pytest.fixture
def folder(tmp_path):
    return tiny.write_pretrained(tmp_path / "tiny-roberta")


@pytest.fixture
def path(folder, sample, tmp_path):
    write_model(tiny.random_transformer_model(folder, sample[:12]), tmp_path / "model")
    return tmp_path / "model"


def forget(tmp_path):
    """Leave things as they are on another machine."""
    pretrained._known_folders.clear()
    shutil.rmtree(tmp_path / "cache", ignore_errors=True)


@pytest.mark.parametrize("width", [1, 7, 16, 45, 64, 83])
def test_the_kernels_equal_their_twins(isa, width):
    rng = np.random.default_rng(width)
    x, addend = rng.normal(0, 4, (2, 5, width)).astype("f")
    norm, found = rng.normal(size=(2, width)).astype("f"), x.copy()
    _transformer.gelu(found)
    np.testing.assert_allclose(found, tiny.gelu(x), atol=1e-3)
    found = x.copy()
    _transformer.add_and_normalize(found, addend, norm, 1e-5)
    np.testing.assert_allclose(found, tiny.normalized(x + addend, *norm), atol=1e-4)
    qkv, found = rng.normal(0, 0.7, (44, 6 * width)).astype("f"), np.empty((44, 2 * width), "f")
    _transformer.attend(qkv, np.array([0, 35, 43, 43, 44], np.int32), 2, found)
    expected = [tiny.attention(*np.hsplit(own, 3), 2) for own in np.split(qkv, [35, 43])]
    np.testing.assert_allclose(found, np.vstack(expected), atol=1e-4)


@pytest.mark.parametrize(("int8", "tolerance"), [(False, 1e-3), (True, 0.06)])
def test_the_layers_equal_their_twin(isa, folder, path, int8, tolerance):
    model = ChartModel(read_model(path))
    words = Words(bounds_of([2, 4]), word_features(WORDS, model.encoder))
    sequences = model.encoder.sequences(words)
    expected = [
        tiny.outputs_of(folder, model.tensors, ids)
        for ids in np.split(sequences.ids, sequences.bounds[1:-1])
    ]
    assert np.abs(model.encoder.stack(int8)(sequences) - np.vstack(expected)).mean() < tolerance


def test_the_annotation_layers_read_the_states_of_the_network(isa, path):
    engine = ChartEngine(read_model(path), Search())
    encoder, tensors = engine.model.encoder, engine.model.tensors
    words = Words(bounds_of([2, 4]), word_features(WORDS, encoder))
    expected = encoder.network(tensors, "int8").states(words)
    found = engine.encode(Request(from_words([WORDS[:2], WORDS[2:]]))).floats()
    assert expected.std() > 0.3
    np.testing.assert_allclose(found, expected.clip(-4, 4), atol=0.02)


def test_a_word_keeps_its_ends_and_a_marker_in_the_text_stays_text(path):
    pieces = ChartModel(read_model(path)).encoder.word_pieces
    spelled = [
        [tiny.VOCABULARY[piece] for piece in row if piece >= 0]
        for row in pieces(["the", "mouse", "</s>", "\ud800"]).tolist()
    ]
    as_text = ["<unk>", "<unk>", "s", "<unk>"]
    assert spelled == [["the"], ["m", "##o", "##u", "##e"], as_text, ["<unk>"]]


@given(st.lists(st.lists(st.integers(1, 4), max_size=40), max_size=4), st.integers(6, 30))
def test_every_word_lies_whole_in_a_sequence_that_fits(sentences, positions):
    sizes = np.array([size for sentence in sentences for size in sentence], np.int32)
    pieces = np.where(np.arange(4) < sizes[:, None], np.arange(4 * len(sizes)).reshape(-1, 4), -1)
    bounds = bounds_of(list(map(len, sentences)))
    found = sequences_of(pieces.astype(np.int32), bounds, (-5, -6), positions)
    lengths = np.diff(found.bounds)
    assert (lengths <= positions).all() and (np.diff(lengths) <= 0).all()
    assert {*found.ids[found.bounds[:-1]]} <= {-5} and {*found.ids[found.bounds[1:] - 1]} <= {-6}
    for row, first, last in zip(pieces, found.firsts, found.lasts, strict=True):
        assert found.ids[first : last + 1].tolist() == row[row >= 0].tolist()


def test_a_tree_does_not_depend_on_its_batch_and_long_sentences_get_one(path, sample):
    parser = fastrnn.load(path)
    sentences = [[], *(tree.leaves() for tree in sample[:20]), ["mouse"] * 90, []]
    together = list(parser.parse_many(sentences, threads=2))
    assert [tree.leaves() for tree in together] == sentences
    alone = map(parser.parse, sentences)
    assert [(x, x.score) for x in together] == [(x, x.score) for x in alone]


def test_every_option_works(path, sample, tmp_path):
    parser, best = fastrnn.load(path), fastrnn.load(path).parse(WORDS)
    assert len(set(parser.nbest(WORDS, 5))) == 5
    assert (1, 3) in [(x.start, x.end) for x in parser.parse(WORDS, spans=[(1, 3)]).subtrees()]
    assert parser.parse(WORDS, tags=["NN"] * 6).score != best.score
    assert pickle.loads(pickle.dumps(parser)).parse(WORDS).score == best.score
    for option in ("exact", "nudge"):
        found = fastrnn.load(path, **{option: True}).parse(WORDS)
        assert found.score == pytest.approx(best.score, abs=0.5)
    write_model(calibrated(read_model(path), sample[:12]), tmp_path / "calibrated")
    assert 0 < fastrnn.load(tmp_path / "calibrated", confidence=True).parse(WORDS).confidence < 1


@pytest.mark.slow
def test_it_takes_annotation_layers_and_teaches_a_student(path, sample, tmp_path):
    rows = [
        "1\towls\towl\tNOUN\tNNS\t_\t2\tnsubj\t_\t_",
        "2\tfly\tfly\tVERB\tVBP\t_\t0\troot\t_\t_",
    ]
    (tmp_path / "a.conllu").write_text("\n".join([*rows, "", ""]) * 5)
    options = {"threads": 1, "passes": 15, "settings": {"hidden_units": 8, "rate": 0.05}}
    fastrnn.train(tmp_path / "a.conllu", recipe="dependencies", start=path, **options).save(path)
    tree = fastrnn.load(path, dependencies=True).parse(["owls", "fly"])
    assert tree.dependencies() == [(1, "nsubj"), (None, "root")]
    small = {"layers": 1, "lstm_width": 4, "width": 4, "word_width": 4, "buckets": 0}
    students = [
        fastrnn.train(sample[:12], passes=1, threads=1, settings=small, teacher=teacher)
        for teacher in (None, path)
    ]
    assert students[0].parse(WORDS).score != students[1].parse(WORDS).score


def test_parsing_imports_no_torch_and_needs_only_the_cache(folder, path):
    expected = fastrnn.load(path).parse(WORDS)
    shutil.rmtree(folder)
    program = (
        f"import sys, fastrnn; print(fastrnn.load({str(path)!r}).parse({WORDS}));"
        "assert not {'torch', 'transformers', 'huggingface_hub'} & set(sys.modules)"
    )
    assert subprocess.check_output([sys.executable, "-c", program], text=True) == f"{expected}\n"


def test_a_model_holds_no_path_and_asks_for_its_folder_elsewhere(folder, path, tmp_path):
    expected = output_of("parse", "--model", path, stdin="the owl\n")
    assert str(tmp_path).encode() not in path.read_bytes()
    forget(tmp_path)
    assert "tiny-roberta" in output_of("info", path)
    result = invoke("parse", "--model", path, stdin="the owl\n")
    assert result.exit_code == 1 and "tiny-roberta; name its folder with --encoder" in result.stderr
    moved = folder.rename(tmp_path / "moved")
    assert output_of("parse", "--model", path, "--encoder", moved, stdin="the owl\n") == expected
    pretrained._known_folders.clear()
    assert fastrnn.load(path, exact=True).parse(WORDS).leaves() == WORDS


def test_other_weights_and_other_architectures_are_refused_by_name(path, tmp_path, sample):
    other = tiny.write_pretrained(tmp_path / "other", seed=1)
    with pytest.raises(InputError, match=r"other.model\.safetensors: the checksum is wrong"):
        fastrnn.load(path, encoder=other)
    with pytest.raises(InputError, match=r"nowhere: there is no model\.safetensors"):
        fastrnn.load(path, encoder=tmp_path / "nowhere")
    with pytest.raises(InputError, match="en has no pretrained encoder"):
        fastrnn.load(encoder=other)
    with pytest.raises(
        InputError, match="gpt: its architecture is gpt2, and fastrnn has only BERT"
    ):
        pretrained.describe(str(tiny.write_pretrained(tmp_path / "gpt", model_type="gpt2")))


def test_weights_come_from_the_hub_at_their_revision(folder, path, tmp_path, monkeypatch):
    model, expected = read_model(path), fastrnn.load(path).parse(WORDS)
    record = model.settings["pretrained"] | {"name": "maker/tiny", "revision": "abc"}
    write_model(replace(model, settings=model.settings | {"pretrained": record}), path)
    forget(tmp_path)
    with pytest.raises(InputError, match=r"of maker/tiny from Hugging Face: the network is down\."):
        fastrnn.load(path)

    def download(name, file, revision):
        assert (name, revision) == ("maker/tiny", "abc")
        return str(folder / file)

    monkeypatch.setattr(huggingface_hub, "hf_hub_download", download)
    whole = (folder / "model.safetensors").read_bytes()
    (folder / "model.safetensors").write_bytes(whole[:1000])
    with pytest.raises(InputError, match=r"the checksum is wrong.*to fetch it again"):
        fastrnn.load(path)
    (folder / "model.safetensors").write_bytes(whole)
    assert fastrnn.load(path).parse(WORDS).score == expected.score


def test_a_damaged_or_full_cache_and_a_race_change_no_result(path, tmp_path, monkeypatch):
    def score(_=None):
        return fastrnn.load(path).parse(WORDS).score

    expected = score()
    for file in (tmp_path / "cache").glob("*/*.npy"):
        content = file.read_bytes()
        file.unlink()
        file.write_bytes(content[: len(content) // 2])
    with ThreadPoolExecutor(2) as pool:
        assert list(pool.map(score, range(2))) == [expected] * 2

    def no_space(*arguments):
        raise OSError(errno.ENOSPC, "No space left on device")

    shutil.rmtree(tmp_path / "cache")
    monkeypatch.setattr(np, "save", no_space)
    assert score() == expected and not list((tmp_path / "cache").glob("packed-*"))


def test_the_cache_keeps_only_what_was_used_last(tmp_path):
    for key in range(cache.KEPT + 3):
        cache.write_cached(str(key), {"x": np.full(3, key)})
    assert len(list((tmp_path / "cache").iterdir())) == cache.KEPT
    assert cache.read_cached(str(key), ["x"])["x"].tolist() == [key] * 3


def test_training_without_the_extra_names_it(folder, sample, monkeypatch):
    monkeypatch.setitem(sys.modules, "torch", None)
    with pytest.raises(fastrnn.FastrnnError, match=r"pip install .*\[train-transformer\]"):
        fastrnn.train(sample[:12], encoder=folder)
