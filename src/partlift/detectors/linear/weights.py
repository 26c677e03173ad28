"""What the SVM learns: beta of Hejrati (2015), eq. 3.15, and the feature vector that it multiplies."""

from dataclasses import dataclass

import numpy as np

from partlift.arrays import Array
from partlift.detectors.linear.mixtures import Mixtures
from partlift.learning.svm import Vector

_CONSTANT = 0.1  # The feature that a bias multiplies. With a larger one the usual views win whatever shows.
_OFFSET = 3.0  # The same for the one bias that all shapes share.


@dataclass(frozen=True, eq=False)
class Weights:
    """A shape scores an offset and, for each part, its mixture's bias and the better of two readings.

    Either the part shows, and its template responds, or something else is in front of it, which has a score
    of its own. `flat` holds the F templates, the F biases, the F scores of occlusion, and the offset.
    """

    mixtures: Mixtures
    flat: Array

    @classmethod
    def of(
        cls, mixtures: Mixtures, templates: Array, biases: Array, occluded: Array, offset: float
    ) -> "Weights":
        parts = templates.ravel(), biases / _CONSTANT, occluded / _CONSTANT, [offset / _OFFSET]
        return cls(mixtures, np.concatenate(parts, dtype=np.float32))

    @property
    def _first_bias(self) -> int:
        return len(self.flat) - 2 * len(self.mixtures) - 1

    @property
    def templates(self) -> Array:
        return self.flat[: self._first_bias].reshape(len(self.mixtures), -1)

    @property
    def occluded(self) -> Array:
        """(F,) what stands in for each template's response where something else is in front."""
        return _CONSTANT * self.flat[-len(self.mixtures) - 1 : -1]

    def biases(self, mixtures: Array) -> Array:
        """(V,) of shapes whose parts have the `mixtures` (V, P)."""
        return _CONSTANT * self.flat[self._first_bias + mixtures].sum(axis=-1) + _OFFSET * self.flat[-1]

    def lowered(self, score: float) -> "Weights":
        """Under which every shape scores that much less."""
        return Weights(self.mixtures, np.append(self.flat[:-1], self.flat[-1:] - np.float32(score / _OFFSET)))

    def faint(self, mixtures: Array, patches: Array) -> Array:
        """(P,) whether occlusion explains each of `patches` (P, D) better than its template does."""
        return (patches * self.templates[mixtures]).sum(axis=1) < self.occluded[mixtures]

    def vector(self, mixtures: Array, patches: Array, occluded: Array) -> Vector:
        """Phi of one shape, from its parts' `mixtures` (P,), `patches` (P, D), and which are `occluded`."""
        read = ~self.mixtures.blank[mixtures]
        constants = np.concatenate([mixtures, len(self.mixtures) + mixtures[read & occluded]])
        return Vector.of(
            (mixtures[read & ~occluded] * patches.shape[1], patches[read & ~occluded]),
            (self._first_bias + constants, np.full(len(constants), _CONSTANT)),
            ([len(self.flat) - 1], [_OFFSET]),
        )
