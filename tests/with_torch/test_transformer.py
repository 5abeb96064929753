"""The transformer against the `transformers` library, and its training. `make test-transformer`."""

import numpy as np
import pytest
import torch
import transformers
from support import tiny_transformer as tiny
from support.chart_checks import check_gradient
from support.cli import invoke

import fastrnn
from fastrnn.base.arrays import bounds_of
from fastrnn.chart.model import ChartModel
from fastrnn.encoders.interface import Words
from fastrnn.encoders.transformer.pretrained import WeightsFile
from fastrnn.encoders.transformer.torch_layers import TorchStack, best_device
from fastrnn.modelfile import read_model
from fastrnn.nn.workspace import Workspace
from fastrnn.training.chart.corpus import word_features
from fastrnn.training.treebanks import SAMPLE

WORDS = ["the", "owl", "saw", "a", "mouse", ".", "it", "ran"]
ARCHITECTURES = {
    "bert": transformers.BertForMaskedLM,
    "roberta": transformers.RobertaModel,
    "xlm-roberta": transformers.XLMRobertaForMaskedLM,
}


@pytest.fixture(autouse=True)
def own_cache(tmp_path, monkeypatch):
    monkeypatch.setenv("FASTRNN_CACHE", str(tmp_path / "cache"))


@pytest.fixture
def folder(tmp_path):
    return tiny.write_pretrained(tmp_path / "tiny")


def words_for(model):
    hints = np.array([-1, 0, 1, -1, 2, -1, -1, 0], np.int32)
    return Words(bounds_of([4, 2, 2]), word_features(WORDS, model.encoder), hints)


@pytest.mark.parametrize("architecture", ARCHITECTURES)
def test_the_encoder_equals_the_library(tmp_path, sample, architecture):
    torch.manual_seed(0)
    kind = ARCHITECTURES[architecture]
    config = kind.config_class(
        vocab_size=len(tiny.VOCABULARY),
        hidden_size=48,
        num_hidden_layers=3,
        num_attention_heads=3,
        intermediate_size=80,
        max_position_embeddings=40,
    )
    network = kind(config).eval()
    for parameter in network.parameters():
        parameter.data += 0.15 * torch.randn_like(parameter)
    network.save_pretrained(tmp_path / "network")
    tiny.write_tokenizer(tmp_path / "network")
    file = tiny.random_transformer_model(tmp_path / "network", sample[:9], frozen_layers=3)
    encoder = (model := ChartModel(file)).encoder
    sequences = encoder.sequences(words_for(model))
    with torch.no_grad():
        expected = np.vstack(
            [
                network.base_model(torch.from_numpy(ids).long()[None]).last_hidden_state[0]
                for ids in np.split(sequences.ids, sequences.bounds[1:-1])
            ]
        )
    np.testing.assert_allclose(encoder.stack(int8=False)(sequences), expected, atol=5e-3)
    assert np.abs(encoder.stack(int8=True)(sequences) - expected).mean() < 0.05


def test_pytorch_parses_as_the_kernels_do(folder, sample):
    """This runs on a GPU if there is one."""
    file = tiny.random_transformer_model(folder, sample[:9], frozen_layers=1)
    encoder, device = ChartModel(file).encoder, best_device()
    bounds = bounds_of([17, 16, 9, 3, 2, 1])
    sequences = encoder.sequences(Words(bounds, word_features(WORDS * 6, encoder)))
    stack = TorchStack(WeightsFile(encoder.pretrained), file.tensors, encoder.layers, device)
    error = np.abs(stack(sequences) - encoder.stack(int8=False)(sequences))
    assert error.max() < (5e-3 if device.dtype == torch.float32 else 0.2)


def test_a_device_that_is_not_there_is_refused(folder, sample, monkeypatch):
    encoder = ChartModel(tiny.random_transformer_model(folder, sample[:9])).encoder
    monkeypatch.setattr(torch.cuda, "is_available", lambda: False)
    for device, cause in (("cuda", "finds no GPU"), ("tpu", "must be cpu or cuda")):
        monkeypatch.setenv("FASTRNN_DEVICE", device)
        with pytest.raises(fastrnn.InputError, match=cause):
            encoder.stack(int8=True)


def leaves_and_gradient(model, precision, tensors, weights):
    network, gradient = model.encoder.network(tensors, precision), {}
    leaves, backward = network.forward(words_for(model), Workspace(), 0.2, 7)
    found = float((leaves * weights).sum())
    backward(weights.copy(), gradient)
    return found, gradient


def test_the_gradient_in_floats_and_in_int8(folder, sample, monkeypatch):
    monkeypatch.setattr(torch.cuda, "is_available", lambda: False)
    model = ChartModel(tiny.random_transformer_model(folder, sample[:9], frozen_layers=0))
    weights = np.random.default_rng(0).normal(size=(8, 20)).astype("f")

    def loss(tensors):
        floats = {name: x.astype("f") for name, x in tensors.items()}
        return leaves_and_gradient(model, "float32", floats, weights)[0]

    with model.encoder.training("float32"):
        exact = leaves_and_gradient(model, "float32", model.tensors, weights)[1]
        check_gradient(loss, model.tensors, exact, 3e-3, 0.03)
        network = model.encoder.network(model.tensors, "float32")
        trained = network.forward(words_for(model), Workspace(), 0, 0)[0]
        np.testing.assert_allclose(
            trained, network.leaves(words_for(model), Workspace()), atol=5e-3
        )
    with model.encoder.training("int8"):
        rounded = leaves_and_gradient(model, "int8", model.tensors, weights)[1]
    adapters = [name for name in exact if name.endswith((".down", ".up"))]
    assert len(adapters) == 2 * 4 * tiny.LAYERS
    for name in adapters:
        assert np.corrcoef(exact[name].ravel(), rounded[name].ravel())[0, 1] > 0.9, name


def test_it_learns_resumes_and_is_fine_tuned(folder, sample, tmp_path):
    trees, threads = sample[:40], torch.get_num_threads()
    settings = tiny.SETTINGS | {"rate": 0.02, "anneal": False, "warm_up": 5, "run_ons": 0.1}
    options = {
        "dev": trees,
        "encoder": folder,
        "threads": 2,
        "settings": settings | {"typos": 0.02},
    }
    parser = fastrnn.train(trees, passes=8, output=tmp_path / "whole", **options)
    assert torch.get_num_threads() == threads
    fastrnn.train(trees, passes=3, output=tmp_path / "parts", **options)
    fastrnn.train(trees, passes=8, output=tmp_path / "parts", resume=True, **options)
    assert (tmp_path / "whole").read_bytes() == (tmp_path / "parts").read_bytes()
    history = read_model(tmp_path / "whole.checkpoint").checkpoint["history"]
    assert history[-1]["loss"] < 0.7 * history[0]["loss"]
    assert history[-1]["dev_f1"] > history[0]["dev_f1"] + 5
    assert read_model(tmp_path / "whole").tensors["transformer.1.output.up"].any()
    assert 0 < fastrnn.load(tmp_path / "whole", confidence=True).parse(WORDS).confidence < 1
    tuned = fastrnn.train(trees, dev=trees, start=parser, passes=2, threads=1)
    scores = (
        fastrnn.evaluate(trees, p.parse_many(x.leaves() for x in trees)) for p in (parser, tuned)
    )
    assert next(scores).f1 <= next(scores).f1


def test_the_command(folder, tmp_path):
    flags = [part for pair in tiny.SETTINGS.items() for part in ("--set", "{}={}".format(*pair))]
    command = ["train", SAMPLE, "--encoder", folder, "--passes", 1, "-o", tmp_path / "model"]
    assert invoke(*command, *flags).exit_code == 0
    assert invoke("parse", "--model", tmp_path / "model", stdin="Owls hoot.").stdout.startswith(
        "(TOP"
    )
    refused = invoke(*command, "--recipe", "paper")
    assert refused.exit_code and "takes no other recipe" in refused.stderr
