"""Principal components of features: fewer channels, of similar size, which a small network learns fast."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from partlift.arrays import Array

_WHITENING = 0.5  # At 1 all components are equally large, which learns faster and amplifies noise.


@dataclass(frozen=True, eq=False)
class Embedding:
    """A linear map, kept in half precision because it is the largest part of a model file."""

    mean: Array
    components: Array

    @classmethod
    def fit(cls, features: Array, channels: int) -> "Embedding":
        """The leading `channels` components of `features` (N, C), scaled to a mean variance of 1."""
        mean = features.mean(axis=0)
        centred = features - mean
        variances, directions = np.linalg.eigh((centred.T @ centred / len(centred)).astype(float))
        variances, directions = variances[::-1][:channels], directions[:, ::-1][:, :channels]
        variances = np.maximum(variances, 1e-4 * variances[0] + 1e-6)
        gains = variances ** (-_WHITENING / 2)
        gains /= np.sqrt(np.mean(variances * gains**2))
        return cls(mean.astype(np.float32), (directions * gains).astype(np.float16))

    @cached_property
    def _matrix(self) -> Array:
        return self.components.astype(np.float32)

    @cached_property
    def _origin(self) -> Array:
        return self.mean @ self._matrix

    def __call__(self, features: Array) -> Array:
        flat = features.reshape(-1, features.shape[-1]) @ self._matrix
        return (flat - self._origin).reshape(*features.shape[:-1], -1)

    def compact(self, features: Array) -> Array:
        """Embedded, in the half precision in which training keeps its many views."""
        return self(features).astype(np.float16)
