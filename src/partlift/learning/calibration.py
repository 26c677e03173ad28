"""Turning a detector's raw outputs into honest probabilities and standard deviations, from few examples."""

from dataclasses import dataclass

import numpy as np

from partlift.arrays import Array
from partlift.probability import SIGMAS_FOR_90_PERCENT, logistic_step, sigmoid

_PRIOR_SIGMA = np.array([0.7, 1.0])  # Of the slope and the offset: a few photos move them only a little.
_PRIOR_OBJECTS = 3  # The default gain of sigma counts as much as this many objects.


@dataclass(frozen=True)
class Calibration:
    """The defaults are what several categories had in common."""

    slope: float = 1.0
    offset: float = 0.0
    sigma_gain: float = 1.0

    def probability(self, evidence: Array | float) -> Array:
        return sigmoid(self.slope * np.asarray(evidence) + self.offset)

    @classmethod
    def fit(cls, evidence: Array, hits: Array, errors_in_sigmas: Array, objects: int) -> "Calibration":
        """Platt's scaling under a prior, and the gain at which sigma covers 90% of `objects`' landmarks."""
        inputs, start = np.column_stack([evidence, np.ones(len(evidence))]), np.array([1.0, 0.0])
        line = start
        for _ in range(100):
            stepped = logistic_step(line[None], inputs[None], hits[None], 1.0, start, _PRIOR_SIGMA)[0]
            line = (line + stepped) / 2  # Whole steps could swing to and fro.
        gain = np.percentile(errors_in_sigmas, 90) / SIGMAS_FOR_90_PERCENT if len(errors_in_sigmas) else 1.0
        gain = max(gain, 0.1) ** (objects / (objects + _PRIOR_OBJECTS))
        return cls(max(float(line[0]), 0.3), float(line[1]), float(gain))
