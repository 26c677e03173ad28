"""From a classifier's scores to probabilities, fitted on held-out objects."""

from dataclasses import dataclass

import numpy as np
from scipy.optimize import minimize
from scipy.special import log_softmax

from partlift.arrays import Array

_FAR_BEHIND = 3.0  # Scores are cut off this far below the best. That is more than an SVM's two margins.


@dataclass(frozen=True, eq=False)
class Calibration:
    """A softmax of `sharpness` times the scores, plus `offsets` (C,).

    The offsets undo a classifier's leaning towards the categories of which it has seen most variety.
    """

    sharpness: float
    offsets: Array

    def log_chances(self, scores: Array) -> Array:
        """(N, C) of scores (N, C)."""
        return log_softmax(self.sharpness * _behind(scores) + self.offsets, axis=1)


def calibrate(scores: Array, truth: Array, weights: Array) -> tuple[Calibration, float]:
    """The calibration with the least log loss under `weights`, which sum to 1; and that loss."""
    count, behind = scores.shape[1], _behind(scores)
    # One object's worth of doubt, as in Platt's scaling: a few right answers cannot show certainty.
    doubt = float(weights @ weights)
    targets = (1 - doubt) * np.eye(count)[truth] + doubt / count

    def cost(values: Array) -> tuple[float, Array]:
        offsets = values[1:]
        log_chances = Calibration(values[0], offsets).log_chances(scores)
        slopes = weights[:, None] * (np.exp(log_chances) - targets)
        loss = -weights @ (targets * log_chances).sum(1) + doubt * offsets @ offsets / 2
        return loss, np.append((slopes * behind).sum(), slopes.sum(0) + doubt * offsets)

    bounds = [(0.5, 200.0), *[(None, None)] * count]
    best = minimize(cost, np.append(3.0, np.zeros(count)), jac=True, bounds=bounds, method="L-BFGS-B")
    return Calibration(float(best.x[0]), best.x[1:]), float(best.fun)


def _behind(scores: Array) -> Array:
    return np.maximum(scores - scores.max(1, keepdims=True), -_FAR_BEHIND)
