"""The layers above the encoder, packed for the compiled forward pass."""

from __future__ import annotations

import numpy as np

from fastrnn._layers import Scorer
from fastrnn.base.arrays import Floats, Tensors
from fastrnn.chart._agreement import AgreementCosts
from fastrnn.chart._forward import Weights
from fastrnn.chart.model import Architecture, ChartModel
from fastrnn.chart.scores import scorer_of
from fastrnn.nn.packing import pack_layer, pack_matrix, pad_vectors


def _scorer(a: Architecture, tensors: Tensors, rbm: bool) -> Scorer:
    matrices = [pack_matrix(half, None) for half in np.split(tensors["children"], 2)]
    matrices += [pack_layer(tensors, name, 1 + a.wide_context) for name in ("before", "after")]
    return scorer_of(a, tensors, matrices, pack_layer(tensors, "rbm") if rbm else None)


def _edge_shares(tensors: Tensors, first: str, last: str) -> Floats:
    """What a sentence's first edge adds to one product, and its last to another."""
    edges = tensors["edges"]
    units = edges.shape[1]
    halves = np.stack([tensors[first][:units], tensors[last][-units:]])
    # Not by BLAS, whose threads and buffers parsing has no other use for.
    return np.asarray((edges[:, :, None] * halves).sum(axis=1))


def pack(model: ChartModel, rbm: bool) -> Weights:
    """The weights of a model, with or without its RBM."""
    a, tensors = model.architecture, model.tensors
    context_edges = _edge_shares(tensors, "before", "after")
    context_edges[0] += tensors["before.bias"]
    return Weights(
        a,
        scorer=_scorer(a, tensors, rbm),
        tag=pack_layer(tensors, "tag"),
        keys=pack_layer(tensors, "keys", 2) if a.key_width else None,
        chain=pack_layer(tensors, "chain", 1 + a.label_context),
        key_edges=_edge_shares(tensors, "keys", "keys") if a.key_width else None,
        context_edges=pad_vectors(context_edges, 1),
    )


def agreement_costs(model: ChartModel) -> AgreementCosts | None:
    """The costs of joint decoding, if the model has them."""
    if not model.architecture.joint_decoding:
        return None
    children, heads, headless = (
        model.tensors[f"agreement.{name}"].clip(0) for name in ("children", "heads", "headless")
    )
    return AgreementCosts(model.inventory, children, (heads > 0).view(np.uint8), headless)
