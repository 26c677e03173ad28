"""Noise to add to features in training, which keeps a network from leaning on any one channel."""

import numpy as np

from partlift.arrays import Array

_BANK = 1 << 22


class Noise:
    """Random stretches of one long sample: drawing afresh would cost a quarter of each training step."""

    def __init__(self, rng: np.random.Generator) -> None:
        self._rng = rng
        self._bank = rng.standard_normal(_BANK, np.float32)

    def like(self, grids: Array, spread: float) -> Array:
        start = self._rng.integers(_BANK - grids.size)
        return spread * self._bank[start : start + grids.size].reshape(grids.shape)
