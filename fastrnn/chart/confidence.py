"""Confidence is a logistic regression from the model's own probabilities to being right."""

from __future__ import annotations

import numpy as np

from fastrnn.base.arrays import Floats, Tensors
from fastrnn.forest.forest import Forest


def _logit(p: Floats) -> Floats:
    p = p.clip(1e-4, 1 - 1e-4)
    return np.asarray(np.log(p / (1 - p)))


def phrase_features(forest: Forest, probabilities: Floats) -> Floats:
    """A row for each phrase but the roots, from the probabilities of its span and its label."""
    inner = forest.parents >= 0
    span, label = probabilities[:, 0][inner], probabilities[:, 1][inner]
    widths, both = (forest.ends - forest.starts)[inner].astype(np.float32), span * label
    columns = [_logit(span), _logit(label), _logit(both), both, np.log(widths), widths == 1]
    return np.array(columns, np.float32).T


def sentence_features(forest: Forest, confidences: Floats) -> Floats:
    """A row for each sentence, from the confidences of its phrases, without the root."""
    owners = np.repeat(np.arange(len(forest)), np.diff(forest.phrase_bounds) - 1)
    surprise = np.bincount(owners, -np.log(confidences.clip(1e-6)), len(forest))
    columns = [surprise, np.log(surprise + 1e-3), np.log1p(np.diff(forest.token_bounds))]
    return np.array(columns, np.float32).T


def predict(features: Floats, weights: Floats) -> Floats:
    """Probabilities. `weights` starts with the intercept."""
    odds = sum(map(np.multiply, features.T, weights[1:]), weights[0])
    return np.asarray(0.5 + 0.5 * np.tanh(odds / 2), np.float32)


def confidences(forest: Forest, features: Floats, tensors: Tensors) -> Floats:
    """A confidence for each phrase, given `phrase_features`. A root's is its sentence's."""
    phrases = predict(features, tensors["confidence.phrase"])
    sentences = predict(sentence_features(forest, phrases), tensors["confidence.sentence"])
    result = np.empty(len(forest.labels), np.float32)
    result[forest.parents >= 0] = phrases
    result[forest.phrase_bounds[:-1]] = np.where(np.diff(forest.token_bounds), sentences, 1)
    return result


def fit(features: Floats, right: np.typing.NDArray[np.bool_]) -> Floats:
    """The weights for `predict`. With only one outcome to learn from, its smoothed rate."""
    weights = np.zeros(1 + features.shape[1], np.float32)
    if right.all() or not right.any():
        weights[0] = np.log((right.sum() + 1) / ((~right).sum() + 1))
        return weights
    from sklearn.linear_model import LogisticRegression

    regression = LogisticRegression(solver="newton-cholesky").fit(features.astype(float), right)
    weights[0], weights[1:] = regression.intercept_[0], regression.coef_[0]
    return weights
