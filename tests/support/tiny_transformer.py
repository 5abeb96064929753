"""A tiny random transformer, made without PyTorch, and its forward pass in plain float64."""

import json
from dataclasses import replace
from math import erf

import numpy as np
from safetensors.numpy import load_file, save_file
from tokenizers import Tokenizer, models, pre_tokenizers, processors

from fastrnn.training.chart.corpus import Corpus
from fastrnn.training.chart.initial import initial_model
from fastrnn.training.learner import Job
from fastrnn.training.recipes import RECIPES
from fastrnn.tree import forest_of

WIDTH, HEADS, WIDE, LAYERS, POSITIONS = 40, 4, 56, 2, 34
SETTINGS = {"width": 12, "leaf_width": 20, "key_width": 6, "adapter_rank": 3, "frozen_layers": 1}
LETTERS = "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789.,'"
VOCABULARY = ["<s>", "<pad>", "</s>", "<unk>", "the", *LETTERS, *(f"##{x}" for x in LETTERS)]


def write_tokenizer(folder):
    ids = {piece: number for number, piece in enumerate(VOCABULARY)}
    tokenizer = Tokenizer(models.WordPiece(ids, unk_token="<unk>"))
    tokenizer.pre_tokenizer = pre_tokenizers.BertPreTokenizer()
    tokenizer.add_special_tokens(VOCABULARY[:4])
    tokenizer.post_processor = processors.TemplateProcessing(
        single="<s> $A </s>", special_tokens=[("<s>", 0), ("</s>", 2)]
    )
    tokenizer.save(str(folder / "tokenizer.json"))


def write_pretrained(folder, seed=0, **config):
    """The three files of a RoBERTa, as Hugging Face has them."""
    folder.mkdir(parents=True)
    write_tokenizer(folder)
    sizes = {"hidden_size": WIDTH, "num_attention_heads": HEADS, "intermediate_size": WIDE}
    sizes |= {"num_hidden_layers": LAYERS, "max_position_embeddings": POSITIONS}
    base = {"model_type": "roberta", "pad_token_id": 1, "layer_norm_eps": 1e-5}
    (folder / "config.json").write_text(json.dumps(base | sizes | config))
    rows = {"word": len(VOCABULARY), "position": POSITIONS, "token_type": 1}
    shapes = {f"embeddings.{name}_embeddings.weight": (n, WIDTH) for name, n in rows.items()}
    norms = ["embeddings.LayerNorm"]
    for layer in (f"encoder.layer.{i}" for i in range(LAYERS)):
        linear = {f"attention.self.{x}": (WIDTH, WIDTH) for x in ("query", "key", "value")}
        linear |= {"attention.output.dense": (WIDTH, WIDTH), "intermediate.dense": (WIDE, WIDTH)}
        for name, shape in (linear | {"output.dense": (WIDTH, WIDE)}).items():
            shapes |= {f"{layer}.{name}.weight": shape, f"{layer}.{name}.bias": shape[:1]}
        norms += [f"{layer}.attention.output.LayerNorm", f"{layer}.output.LayerNorm"]
    shapes |= {f"{name}.{part}": (WIDTH,) for name in norms for part in ("weight", "bias")}
    rng = np.random.default_rng(seed)
    tensors = {
        f"roberta.{name}": rng.normal(name.endswith("Norm.weight"), 0.2, shape).astype("f")
        for name, shape in shapes.items()
    }
    save_file(tensors, folder / "model.safetensors")
    return folder


def random_transformer_model(source, trees, **changes):
    """A chart model over the transformer at `source`, with adapters that are not zero."""
    groups = RECIPES["transformer"].configured(SETTINGS | {"compact": False} | changes, False, None)
    forest, rng = forest_of(trees), np.random.default_rng(1)
    model = initial_model(Corpus(forest), Job(forest, forest, groups, encoder=str(source)))
    noisy = {
        name: x + rng.normal(0, 0.2, x.shape).astype("f")
        for name, x in model.tensors.items()
        if name.endswith((".up", "hints", ".bias"))
    }
    return replace(model, tensors=model.tensors | noisy, provenance={"recipe": "transformer"})


def normalized(x, gain, bias, epsilon=1e-5):
    centred = x - x.mean(axis=1, keepdims=True)
    return centred / np.sqrt(centred.var(axis=1, keepdims=True) + epsilon) * gain + bias


def gelu(x):
    return x * (1 + np.vectorize(erf)(x / 2**0.5)) / 2


def attention(query, key, value, heads):
    query, key, value = (x.reshape(len(x), heads, -1).swapaxes(0, 1) for x in (query, key, value))
    scores = query @ key.swapaxes(1, 2)
    weights = np.exp(scores - np.logaddexp.reduce(scores, axis=2, keepdims=True))
    return np.hstack(list(weights @ value))


def outputs_of(folder, adapters, ids):
    """The last layer's output for one sequence of word pieces."""
    stored = load_file(folder / "model.safetensors")
    t = {name.removeprefix("roberta."): x.astype(float) for name, x in stored.items()}

    def norm(x, name):
        return normalized(x, t[f"{name}.LayerNorm.weight"], t[f"{name}.LayerNorm.bias"])

    def linear(x, name):
        return x @ t[f"{name}.weight"].T + t[f"{name}.bias"]

    def adapter(x, layer, name):
        down, up = (adapters.get(f"transformer.{layer}.{name}.{part}") for part in ("down", "up"))
        return 0 if down is None else x @ down @ up

    x = t["embeddings.word_embeddings.weight"][ids] + t["embeddings.token_type_embeddings.weight"]
    x = norm(x + t["embeddings.position_embeddings.weight"][2 : 2 + len(ids)], "embeddings")
    for i in range(LAYERS):
        own = f"encoder.layer.{i}"
        parts = [linear(x, f"{own}.attention.self.{name}") for name in ("query", "key", "value")]
        parts[0] /= (WIDTH // HEADS) ** 0.5
        mixed = attention(*np.hsplit(np.hstack(parts) + adapter(x, i, "qkv"), 3), HEADS)
        x += linear(mixed, f"{own}.attention.output.dense") + adapter(mixed, i, "attention_output")
        x = norm(x, f"{own}.attention.output")
        hidden = gelu(linear(x, f"{own}.intermediate.dense") + adapter(x, i, "intermediate"))
        x += linear(hidden, f"{own}.output.dense") + adapter(hidden, i, "output")
        x = norm(x, f"{own}.output")
    return x
