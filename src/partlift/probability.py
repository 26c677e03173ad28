"""Between probabilities and their logarithms. `xp` is numpy or, in training, JAX."""

from typing import Any

import numpy as np

from partlift.arrays import Array

SIGMAS_FOR_90_PERCENT = 2.146  # The radius that holds 90% of a round 2D Gaussian.


def sigmoid(logits: Any, xp: Any = np) -> Any:
    return 0.5 + 0.5 * xp.tanh(logits / 2)


def log_softmax(logits: Any, axis: int, xp: Any = np) -> Any:
    shifted = logits - logits.max(axis=axis, keepdims=True)
    return shifted - xp.log(xp.exp(shifted).sum(axis=axis, keepdims=True))


def cross_entropy(logits: Any, wanted: Any, xp: Any = np) -> Any:
    return xp.logaddexp(logits, 0) - wanted * logits


def logistic_step(
    weights: Array, features: Array, hits: Array, trials: Array | float, centre: Array, sigma: Array | float
) -> Array:
    """One bounded Newton step of K logistic regressions, with a Gaussian prior on `weights` (K, F).

    `features` is (K, N, F); `hits` and `trials` broadcast to (K, N).
    """
    likely = sigmoid((features @ weights[..., None])[..., 0])
    gradient = ((hits - trials * likely)[:, None] @ features)[:, 0] + (centre - weights) / sigma**2
    curvature = trials * np.maximum(likely * (1 - likely), 0.02)
    prior = np.eye(weights.shape[1]) / sigma**2
    hessian = (features * curvature[..., None]).swapaxes(1, 2) @ features + prior
    return weights + np.linalg.solve(hessian, gradient[..., None])[..., 0].clip(-2, 2)
