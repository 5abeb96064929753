"""Builds a model's transformer from the pretrained weights and its adapters, or from the cache."""

from __future__ import annotations

import hashlib
import os
from typing import TYPE_CHECKING, Any

import numpy as np
from numpy.typing import NDArray

from fastrnn.base.arrays import Tensors
from fastrnn.base.extras import require
from fastrnn.encoders.transformer.cache import Arrays, read_cached, write_cached
from fastrnn.encoders.transformer.layers import (
    Layer,
    Linear,
    ScaledLinear,
    Stack,
    merged_matrix,
    tensor_name,
)
from fastrnn.encoders.transformer.pretrained import (
    MATRICES,
    TOKENIZER,
    Embeddings,
    Pretrained,
    WeightsFile,
    checked_file,
)
from fastrnn.errors import InputError
from fastrnn.kernels import _kernels
from fastrnn.nn._products import Matrix

if TYPE_CHECKING:
    from fastrnn.encoders.transformer.torch_layers import TorchStack

# Change this whenever the packed arrays, or the kernels' layout of an int8 matrix, change.
PACKING_VERSION = 2
_ARRAYS = (*MATRICES, *(f"{name}.bias" for name in MATRICES), "norms", *Embeddings._fields)


def _linear(tensors: Tensors, index: int, name: str, matrix: Matrix) -> Linear:
    return ScaledLinear(matrix, tensors[tensor_name(index, name, "input_scale")])


def float_stack(pretrained: Pretrained, tensors: Tensors, layers: int) -> Stack:
    """The transformer in float32."""
    file, result = WeightsFile(pretrained), []
    for index in range(layers):
        layer = file.layer(index)
        matrices = {x: merged_matrix(tensors, index, x, layer, "float32") for x in MATRICES}
        linear = {name: _linear(tensors, index, name, x) for name, x in matrices.items()}
        result.append(Layer(linear, layer.norms))
    return Stack(pretrained, file.embeddings(), result)


def wants_gpu() -> bool:
    """Whether FASTRNN_DEVICE asks for a GPU to take the place of the int8 kernels."""
    device = os.environ.get("FASTRNN_DEVICE") or "cpu"
    if device not in ("cpu", "cuda"):
        raise InputError(f"FASTRNN_DEVICE is {device!r}, and must be cpu or cuda")
    return device == "cuda"


def gpu_stack(pretrained: Pretrained, tensors: Tensors, layers: int) -> TorchStack:
    """The transformer on a GPU."""
    require("torch", "train-transformer")
    from fastrnn.encoders.transformer.torch_layers import TorchStack, best_device

    if (device := best_device()).name != "cuda":
        raise InputError("FASTRNN_DEVICE is cuda, and PyTorch finds no GPU")
    return TorchStack(WeightsFile(pretrained), tensors, layers, device)


def _pack(pretrained: Pretrained, tensors: Tensors, layers: int) -> Arrays:
    """The arrays of the cache. Those of the layers have a row for each layer."""
    file = WeightsFile(pretrained)
    arrays: dict[str, NDArray[Any]] = file.embeddings()._asdict()
    for index in range(layers):
        layer = file.layer(index)
        rows: dict[str, NDArray[Any]] = {"norms": layer.norms}
        for name in MATRICES:
            rows[name] = merged_matrix(tensors, index, name, layer, "int8").packed_bytes()
            rows[f"{name}.bias"] = layer.biases[name]
        for name, row in rows.items():
            if index == 0:
                arrays[name] = np.empty((layers, *row.shape), row.dtype)
            arrays[name][index] = row
    return arrays


def _cache_key(pretrained: Pretrained, tensors: Tensors) -> str:
    digest = hashlib.sha256(f"{PACKING_VERSION} {_kernels.in_use()} {pretrained}".encode())
    for name in sorted(name for name in tensors if name.startswith("transformer.")):
        digest.update(name.encode() + tensors[name].tobytes())
    return digest.hexdigest()[:32]


def int8_stack(pretrained: Pretrained, tensors: Tensors, layers: int, *, cached: bool) -> Stack:
    """The transformer in int8. With `cached`, it is packed only the first time."""
    key = _cache_key(pretrained, tensors)
    arrays = read_cached(key, _ARRAYS) if cached else None
    if arrays is None:
        arrays = _pack(pretrained, tensors, layers)
        if cached:
            write_cached(key, arrays)
            # Mapped pages are shared between processes, and unused ones are never read.
            arrays = read_cached(key, _ARRAYS) or arrays
    result = []
    for index in range(layers):
        linear = {}
        for name, (inputs, _) in pretrained.matrix_shapes().items():
            data, bias = arrays[name][index], arrays[f"{name}.bias"][index]
            linear[name] = _linear(
                tensors, index, name, Matrix.from_packed_bytes(data, inputs, bias)
            )
        result.append(Layer(linear, arrays["norms"][index]))
    return Stack(pretrained, Embeddings(*(arrays[name] for name in Embeddings._fields)), result)


def tokenizer_definition(pretrained: Pretrained) -> str:
    """The text of the pretrained `tokenizer.json`, which is cached beside the packed weights."""
    key = pretrained.tokenizer_sha256[:32]
    if (arrays := read_cached(key, ["tokenizer"])) is None:
        content = checked_file(pretrained, TOKENIZER).read_bytes()
        arrays = {"tokenizer": np.frombuffer(content, np.uint8)}
        write_cached(key, arrays)
    return arrays["tokenizer"].tobytes().decode()
