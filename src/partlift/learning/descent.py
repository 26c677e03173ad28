"""Gradient descent on a network's weights. Only training imports this, and with it JAX."""

from collections.abc import Callable
from typing import Any

import jax
import numpy as np
import optax

from partlift.learning.network import Weights

_RATE = 0.02
_VECTOR_RATE = 0.25  # Of the rate, for what Adam moves.
_DECAY = 0.1
_AVERAGED_SHARE = 0.05  # The weights in use are a running mean over about this share of the steps.
_RETURNS = ("_bias", "_out", "_glance", "place")


def _optimizer(steps: int) -> optax.GradientTransformation:
    """Muon (Jordan et al. 2024) for the hidden matrices, and Adam for the rest."""
    schedule = optax.warmup_cosine_decay_schedule(0.0, _RATE, steps // 25 + 1, steps + 2, _RATE / 10)
    matrix = optax.contrib.MuonDimensionNumbers()
    return optax.contrib.muon(
        schedule,
        ns_steps=4,
        beta=0.9,
        weight_decay=_DECAY,
        adam_learning_rate=lambda step: _VECTOR_RATE * schedule(step),
        adam_b2=0.99,
        muon_weight_dimension_numbers=lambda weights: {
            name: None if name.endswith(_RETURNS) else matrix for name in weights
        },
    )


class Descent:
    """Minimises `loss(weights, batch)` over `steps` steps in all. `weights` is usable after any of them."""

    def __init__(self, weights: Weights, loss: Callable[[Weights, Any], Any], steps: int) -> None:
        optimizer = _optimizer(steps)

        def step(state: Any, batch: Any, share: float) -> Any:
            current, moments, mean = state
            change, moments = optimizer.update(jax.grad(loss)(current, batch), moments, current)
            current = optax.apply_updates(current, change)
            return current, moments, optax.incremental_update(current, mean, share)

        self.steps, self.done = steps, 0
        self._step = jax.jit(step)
        self._state = weights, jax.jit(optimizer.init)(weights), weights

    def step(self, batch: Any) -> None:
        self.done += 1
        share = 1 / max(1.0, min(self.done / 4, _AVERAGED_SHARE * self.steps))
        self._state = jax.block_until_ready(self._step(self._state, batch, share))

    @property
    def weights(self) -> Weights:
        return {name: np.asarray(value) for name, value in self._state[2].items()}
