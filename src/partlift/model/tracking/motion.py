"""Kalman filters that assume a steady velocity, for frames at any spacing in time."""

from dataclasses import dataclass

import cv2
import numpy as np

from partlift.arrays import Array, Rotations
from partlift.geometry.pose import turn_between


@dataclass(frozen=True, eq=False)
class Steady:
    """D independent quantities.

    Attributes:
        state: (D, 2) each one's value and its rate of change.
        covariance: (D, 2, 2).
        agility: (D,) how much each rate changes in a second, as a standard deviation.
    """

    state: Array
    covariance: Array
    agility: Array

    @classmethod
    def at(cls, value: Array, sigma: Array, rate_sigma: Array, agility: Array) -> "Steady":
        covariance = np.zeros((len(value), 2, 2))
        covariance[:, 0, 0], covariance[:, 1, 1] = sigma**2, rate_sigma**2
        return cls(np.column_stack([value, np.zeros(len(value))]), covariance, agility)

    @property
    def value(self) -> Array:
        return self.state[:, 0]

    @property
    def variance(self) -> Array:
        return self.covariance[:, 0, 0]

    def after(self, seconds: float) -> "Steady":
        step = np.array([[1, seconds], [0, 1]])
        drift = np.array([[seconds**3 / 3, seconds**2 / 2], [seconds**2 / 2, seconds]])
        covariance = step @ self.covariance @ step.T + self.agility[:, None, None] ** 2 * drift
        return Steady(self.state @ step.T, covariance, self.agility)

    def moving(self, seconds: float, change: Array, sigma: Array) -> "Steady":
        """As `after`, where the `change` in that time has been measured, with errors that persist.

        Such errors do not average out, so the measurement counts only by as much as it lies beyond `sigma`
        from what was expected. That much is a manoeuvre, and the filter is less sure for it.
        """
        surprise = change - self.state[:, 1] * seconds
        beyond = np.sign(surprise) * np.maximum(np.abs(surprise) - sigma, 0)
        jolt = beyond[:, None] * (1, 1 / max(seconds, 1e-3))
        later = self.after(seconds)
        return Steady(later.state + jolt, later.covariance + jolt[:, :, None] * jolt[:, None], self.agility)

    def seeing(self, value: Array, sigma: Array) -> "Steady":
        gain = self.covariance[:, 0] / (self.variance + sigma**2)[:, None]
        covariance = self.covariance - gain[:, :, None] * self.covariance[:, None, 0]
        return Steady(self.state + gain * (value - self.value)[:, None], covariance, self.agility)


_SPIN_RAD = np.full(3, 0.2)  # A second: how fast an object may be turning when it is first seen.
_AGILITY_RAD = 0.1  # Lower is smoother, and slower to follow the start of a turn.
_WANDER_RAD = 0.05  # In a second, besides the steady turn. More forgets the errors of old frames sooner.
_SURPRISE_MEMORY = 0.75  # Errors that keep their direction for a few frames are a manoeuvre, not noise.


@dataclass(frozen=True, eq=False)
class Turning:
    """A rotation from the object to the camera. `turn` is the filter of small turns away from it."""

    rotation: Rotations
    turn: Steady
    lag: Array

    @classmethod
    def at(cls, rotation: Rotations, sigma_rad: Array) -> "Turning":
        return cls(
            rotation, Steady.at(np.zeros(3), sigma_rad, _SPIN_RAD, np.full(3, _AGILITY_RAD)), np.zeros(3)
        )

    def after(self, seconds: float, flowed: tuple[Array, Array] | None = None) -> "Turning":
        """`flowed` is the turn (3,) that the flow has measured in that time, and its standard deviations."""
        turn = self.turn.moving(seconds, *flowed) if flowed else self.turn.after(seconds)
        wander = np.diag([_WANDER_RAD**2 * seconds, 0])
        return self._rebased(Steady(turn.state, turn.covariance + wander, turn.agility), self.lag)

    def seeing(self, rotation: Rotations, sigma_rad: Array) -> "Turning":
        gap = turn_between(self.rotation, rotation)
        surprise = gap / np.sqrt(self.turn.variance + sigma_rad**2)
        lag = _SURPRISE_MEMORY * self.lag + (1 - _SURPRISE_MEMORY) * surprise.clip(-3, 3)
        turn = self.turn.seeing(gap, sigma_rad * np.sqrt(1 + surprise**2 / 8))
        return self._rebased(Steady(turn.state, turn.covariance, _AGILITY_RAD * (1 + (1.4 * lag) ** 4)), lag)

    def _rebased(self, turn: Steady, lag: Array) -> "Turning":
        rotation = cv2.Rodrigues(turn.value)[0] @ self.rotation
        return Turning(rotation, Steady(turn.state * (0, 1), turn.covariance, turn.agility), lag)
