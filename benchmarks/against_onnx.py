"""A transformer encoder's speed against ONNX Runtime's int8, in turn on one thread of one core.

Both run the same pretrained layers on the word pieces of a fixed random sample of MASC dev. ONNX
Runtime gets the fusions that its optimizer finds, dynamic quantization, and batches of sequences of
one length, so that it has no padding. This needs torch, transformers, onnx and onnxruntime.
"""

from __future__ import annotations

import argparse
import random
import tempfile
import time
from collections.abc import Callable
from itertools import groupby
from pathlib import Path
from statistics import median

import numpy as np
import onnx
import onnxruntime
import torch
import transformers
from machine import DATA, introduce, one_core, table
from onnxruntime.quantization import QuantType, quantize_dynamic
from onnxruntime.transformers.optimizer import optimize_model

import fastrnn
from fastrnn.base.arrays import bounds_of
from fastrnn.chart.model import ChartModel
from fastrnn.encoders.interface import Words
from fastrnn.encoders.transformer import Transformer
from fastrnn.modelfile import read_model
from fastrnn.training.chart.corpus import word_features

PAIRS = 5


class LastLayer(torch.nn.Module):
    """The library's encoder, from word pieces to the last layer's outputs."""

    def __init__(self, encoder: Transformer) -> None:
        super().__init__()
        self.network = transformers.AutoModel.from_pretrained(
            encoder.pretrained.name,
            num_hidden_layers=encoder.layers,
            add_pooling_layer=False,
            attn_implementation="eager",
        )

    def forward(self, ids: torch.Tensor) -> torch.Tensor:
        return self.network(ids).last_hidden_state


def onnx_session(encoder: Transformer, folder: Path) -> onnxruntime.InferenceSession:
    """Export, fuse and quantize the encoder's network."""
    plain, fused, rounded = (str(folder / f"{x}.onnx") for x in ("plain", "fused", "rounded"))
    torch.onnx.export(
        LastLayer(encoder).eval(),
        (torch.full((2, 9), 5),),
        plain,
        input_names=["ids"],
        dynamic_axes={"ids": {0: "sequences", 1: "pieces"}},
        dynamo=False,
    )
    shape = encoder.pretrained.heads, encoder.pretrained.width
    optimized = optimize_model(plain, "bert", *shape)
    print("Fused:", {name: n for name, n in optimized.get_fused_operator_statistics().items() if n})
    optimized.save_model_to_file(fused)
    default_type = {"DefaultTensorType": onnx.TensorProto.FLOAT}
    quantize_dynamic(fused, rounded, weight_type=QuantType.QInt8, extra_options=default_type)
    options = onnxruntime.SessionOptions()
    options.intra_op_num_threads = options.inter_op_num_threads = 1
    return onnxruntime.InferenceSession(rounded, options)


def seconds(work: Callable[[], object]) -> float:
    start = time.perf_counter()
    work()
    return time.perf_counter() - start


def main() -> None:
    options = argparse.ArgumentParser(description=__doc__)
    options.add_argument("--data", type=Path, default=DATA)
    options.add_argument("--model", default="en-transformer")
    options.add_argument("--sentences", type=int, default=150)
    args = options.parse_args()
    introduce(__doc__)
    trees = random.Random(0).sample(fastrnn.read_trees(args.data / "masc/dev.mrg"), args.sentences)
    encoder = ChartModel(read_model(args.model)).encoder
    assert isinstance(encoder, Transformer)
    features = word_features([word for tree in trees for word in tree.leaves()], encoder)
    sequences = encoder.sequences(Words(bounds_of([tree.end for tree in trees]), features))
    rows = np.split(sequences.ids.astype(np.int64), sequences.bounds[1:-1])
    batches = [np.stack(list(same)) for _, same in groupby(rows, len)]
    with tempfile.TemporaryDirectory() as folder:
        session = onnx_session(encoder, Path(folder))
    stack = encoder.stack(int8=True)
    peers = lambda: stack(sequences), lambda: [session.run(None, {"ids": x}) for x in batches]
    with one_core():
        pairs = [[seconds(peer) for peer in peers] for _ in range(1 + PAIRS)][1:]
    rates = [len(sequences.ids) / median(times) for times in zip(*pairs, strict=True)]
    ratio = median(theirs / ours for ours, theirs in pairs)
    table(["Word pieces a second", "ONNX Runtime's", "Ratio"], [[*rates, ratio]])


if __name__ == "__main__":
    main()
