"""The transformer's forward pass in PyTorch, for fine-tuning and for parsing on a GPU."""

from __future__ import annotations

from collections.abc import Callable, Iterator
from typing import NamedTuple

import numpy as np
import torch
import torch.nn.functional as F
from torch import Tensor

from fastrnn.base.arrays import Floats, Ints, Tensors
from fastrnn.encoders.transformer.layers import tensor_name
from fastrnn.encoders.transformer.pieces import Sequences
from fastrnn.encoders.transformer.pretrained import MATRICES, WeightsFile

# Given a layer's index, the name of one of its MATRICES and the input, this returns the output.
Linear = Callable[[int, str, Tensor], Tensor]
# PyTorch's fused attention needs a mask whose width is a multiple of this.
MASK_ALIGNMENT = 8
# The units by which each sublayer's dropout mask is shifted from the one before.
MASK_SHIFT = 16


class Device(NamedTuple):
    """Where the layers run, and the type of their numbers."""

    name: str
    dtype: torch.dtype

    def floats(self, x: Floats) -> Tensor:
        """An array of floats on this device."""
        return torch.from_numpy(x).to(self.name).to(self.dtype)

    def indices(self, x: Ints) -> Tensor:
        """An array of integers on this device."""
        return torch.from_numpy(x.astype(np.int64)).to(self.name)


def best_device() -> Device:
    """A GPU if PyTorch finds one, with bfloat16 if the GPU has it, or else the CPU."""
    if not torch.cuda.is_available():
        return Device("cpu", torch.float32)
    # cuDNN would compile its attention afresh for almost every batch, since their shapes differ.
    torch.backends.cuda.enable_cudnn_sdp(False)
    has_bfloat16 = torch.cuda.is_bf16_supported(including_emulation=False)
    return Device("cuda", torch.bfloat16 if has_bfloat16 else torch.float32)


class PaddedGroup(NamedTuple):
    """Sequences that are padded to one length, so that they attend in one call."""

    pieces: Tensor  # shape (sequences * length,): the piece in each slot; padding holds any
    mask: Tensor  # shape (sequences, 1, 1, length): minus infinity for padding, and otherwise 0
    filled: Tensor  # the slots that are not padding


def _padded_groups(bounds: Ints, device: Device) -> Iterator[PaddedGroup]:
    """A group ends before the first sequence that is under half as long as its longest."""
    lengths, first = np.diff(bounds), 0
    while first < len(lengths):
        last = np.count_nonzero(2 * lengths >= lengths[first])
        places = np.arange(-(-lengths[first] // MASK_ALIGNMENT) * MASK_ALIGNMENT)
        is_filled = places < lengths[first:last, None]
        yield PaddedGroup(
            device.indices((bounds[first:last, None] + places).ravel() % bounds[-1]),
            device.floats(np.where(is_filled, 0, -np.inf).astype(np.float32)[:, None, None]),
            device.indices(np.flatnonzero(is_filled).astype(np.int32)),
        )
        first = int(last)


def _attend(qkv: Tensor, groups: list[PaddedGroup], heads: int) -> Tensor:
    """Self-attention within each sequence."""
    results = []
    for pieces, mask, filled in groups:
        padded = qkv.index_select(0, pieces).view(len(mask), mask.shape[-1], 3, heads, -1)
        query, key, value = (part.transpose(1, 2) for part in padded.unbind(2))
        attended = F.scaled_dot_product_attention(query, key, value, mask, scale=1.0)
        results.append(attended.transpose(1, 2).reshape(len(pieces), -1).index_select(0, filled))
    return torch.cat(results) if len(results) > 1 else results[0]


def _dropout_masks(x: Tensor, layers: int, rate: float, seed: int) -> Tensor:
    """A mask for each sublayer, of shape (layers, 2, pieces, width).

    Random numbers are slow to draw, so the masks are shifted views of one sequence of them.
    """
    draws = x.new_empty(x.numel() + 2 * layers * MASK_SHIFT)
    draws.uniform_(generator=torch.Generator(x.device).manual_seed(seed))
    strides = 2 * MASK_SHIFT, MASK_SHIFT, x.shape[1], 1
    return draws.ge_(rate).div_(1 - rate).as_strided((layers, 2, *x.shape), strides)


class TorchLayers:
    """All of a pretrained transformer but its matrices, which the caller supplies."""

    def __init__(self, file: WeightsFile, layers: int, device: Device) -> None:
        self.pretrained, self.device = file.pretrained, device
        self.embeddings = [torch.from_numpy(x).to(device.name) for x in file.embeddings()]
        self.norms = [
            [tuple(norm) for norm in device.floats(file.norms(index))] for index in range(layers)
        ]

    def _embed(self, sequences: Sequences) -> Tensor:
        (pieces, positions, norm), indices = self.embeddings, self.device.indices
        x = pieces[indices(sequences.ids)] + positions[indices(sequences.positions())]
        return F.layer_norm(x, x.shape[1:], *norm, self.pretrained.epsilon).to(self.device.dtype)

    def __call__(
        self, sequences: Sequences, linear: Linear, dropout: float = 0, seed: int = 0
    ) -> Tensor:
        """The last layer's output, of shape (pieces, width). Dropout follows each sublayer."""
        x, groups = self._embed(sequences), list(_padded_groups(sequences.bounds, self.device))
        masks = _dropout_masks(x, len(self.norms), dropout, seed) if dropout else None

        def add_and_normalize(x: Tensor, output: Tensor, layer: int, sublayer: int) -> Tensor:
            x = x + output if masks is None else torch.addcmul(x, output, masks[layer, sublayer])
            gain, bias = self.norms[layer][sublayer]
            return F.layer_norm(x, x.shape[1:], gain, bias, self.pretrained.epsilon)

        for i in range(len(self.norms)):
            attended = _attend(linear(i, "qkv", x), groups, self.pretrained.heads)
            x = add_and_normalize(x, linear(i, "attention_output", attended), i, 0)
            x = add_and_normalize(
                x, linear(i, "output", F.gelu(linear(i, "intermediate", x))), i, 1
            )
        return x


class TorchStack:
    """The whole transformer on a device, with the adapters merged into its matrices."""

    def __init__(self, file: WeightsFile, tensors: Tensors, layers: int, device: Device) -> None:
        self.layers, self.matrices = TorchLayers(file, layers, device), {}
        exact = device._replace(dtype=torch.float32)
        for index in range(layers):
            layer = file.layer(index)
            for name in MATRICES:
                weights = exact.floats(layer.weights[name])
                down, up = (tensors.get(tensor_name(index, name, x)) for x in ("down", "up"))
                if down is not None and up is not None:
                    weights = torch.addmm(weights, exact.floats(down), exact.floats(up))
                bias = device.floats(layer.biases[name])
                self.matrices[index, name] = weights.to(device.dtype), bias

    def _linear(self, index: int, name: str, x: Tensor) -> Tensor:
        weights, bias = self.matrices[index, name]
        return torch.addmm(bias, x, weights)

    def __call__(self, sequences: Sequences) -> Floats:
        """The last layer's output for each word piece: shape (pieces, width)."""
        if not len(sequences.ids):
            return np.empty((0, self.layers.pretrained.width), np.float32)
        return np.asarray(self.layers(sequences, self._linear).cpu().float())
