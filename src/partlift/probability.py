"""Between probabilities and their logarithms. `xp` is numpy or, in training, JAX."""

from typing import Any

import numpy as np

SIGMAS_FOR_90_PERCENT = 2.146  # The radius that holds 90% of a round 2D Gaussian.


def sigmoid(logits: Any, xp: Any = np) -> Any:
    return 0.5 + 0.5 * xp.tanh(logits / 2)


def log_softmax(logits: Any, axis: int, xp: Any = np) -> Any:
    shifted = logits - logits.max(axis=axis, keepdims=True)
    return shifted - xp.log(xp.exp(shifted).sum(axis=axis, keepdims=True))
