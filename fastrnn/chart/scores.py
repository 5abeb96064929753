"""A parent's score in plain NumPy, for the code that needs its gradient.

The discriminative RBM of Billingsley and Curran (2012), section 4.2, has the energy h M p + h V s,
with a bias b for h and a prior for s. Summing out h gives the log odds that a parent p is in the
gold tree: prior + the sum of softplus(M p + b + V) - softplus(M p + b).
"""

from __future__ import annotations

from typing import NamedTuple

import numpy as np

from fastrnn._layers import Scorer
from fastrnn.base.arrays import Floats, Tensors
from fastrnn.chart.model import Architecture
from fastrnn.nn._products import Matrix


def sigmoid(x: Floats) -> Floats:
    """The logistic function, which cannot overflow in this form."""
    return np.asarray(0.5 + 0.5 * np.tanh(x / 2))


def _softplus(x: Floats) -> Floats:
    return np.asarray(np.maximum(x, 0) + np.log1p(np.exp(-np.minimum(np.abs(x), 30))))


class RbmOdds(NamedTuple):
    """The RBM's log odds for some parents, and their derivatives."""

    odds: Floats  # shape (parents,)
    by_input: Floats  # shape (parents, units): with respect to M p + b
    by_shift: Floats  # shape (parents, units): with respect to V


def rbm_odds(tensors: Tensors, products: Floats) -> RbmOdds:
    """Section 4.2.2: the RBM is computed once for s = 0 and once for s = 1. `products` is M p."""
    off = products + tensors["rbm.bias"]
    on = off + tensors["rbm.shift"]
    odds = tensors["rbm.prior"] + (_softplus(on) - _softplus(off)).sum(axis=1)
    hidden_on = sigmoid(on)
    return RbmOdds(odds, hidden_on - sigmoid(off), hidden_on)


def scorer_of(
    a: Architecture, tensors: Tensors, matrices: list[Matrix], rbm: Matrix | None
) -> Scorer:
    """The chart's scorer, from W1 to W4 and perhaps the RBM's weights, packed in one precision."""
    if rbm is None:
        return Scorer(matrices, tensors["score"], squash=a.squash)
    return Scorer(
        matrices,
        tensors["score"],
        squash=a.squash,
        weight=a.network_weight,
        rbm=rbm,
        shift=tensors["rbm.shift"],
        rbm_bias=float(tensors["rbm.prior"][0]),
        rbm_weight=a.rbm_weight,
    )
