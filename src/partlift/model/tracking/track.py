"""One object over time: one shape, and a smoothed pose."""

from dataclasses import replace

import numpy as np

from partlift.arrays import Array
from partlift.geometry.pose import turn_between
from partlift.model.tracking import bearing
from partlift.model.tracking.identity import Trace
from partlift.model.tracking.motion import Steady
from partlift.parts.alignment import Alignment, Sighting
from partlift.shape.descent import COEFFICIENTS, LOG_FOCAL, LOG_SCALE
from partlift.shape.fitting import Prior, fit
from partlift.shape.morphable import ShapeModel

_INDEPENDENT_FRAMES = 4  # However many frames there are, their errors are shared: they count as this many.
_PATIENCE_SECONDS = 2.0  # How long an object may be hidden and keep its number.
_PATIENCE_FRAMES = 4  # Times the frames in which it was seen: one stray sighting is soon forgotten.
_SCORE_MEMORY = 0.6
_LEAST_SCALE_SIGMA, _SCALE_RATE, _SCALE_AGILITY = 0.02, np.array([0.6]), np.array([0.25])


class Pooled:
    """A quantity that does not change, from many fits that each saw it under the same Gaussian prior."""

    def __init__(self, mean: Array, sigma: float) -> None:
        self._mean, self._precision = mean, np.eye(len(mean)) / sigma**2
        self._information, self._pull, self._count = 0 * self._precision, np.zeros(len(mean)), 0

    def add(self, value: Array, covariance: Array) -> None:
        precision = np.linalg.inv(covariance)
        self._information += precision - self._precision
        self._pull += precision @ (value - self._mean)
        self._count += 1

    @property
    def value(self) -> Array:
        weight = min(1.0, _INDEPENDENT_FRAMES / max(self._count, 1))
        return self._mean + np.linalg.solve(self._precision + weight * self._information, weight * self._pull)


class Track:
    def __init__(self, number: int, shape: ShapeModel | None, trace: Trace, time: float) -> None:
        self.number, self.trace, self.seen_at, self.frames = number, trace, time, 0
        self._shape, self._score = shape, 0.0
        self._bearings: list[bearing.Bearing] = []
        self._coefficients = Pooled(np.zeros(len(shape.basis) if shape else 0), 1.0)
        self._log_distance: Steady | None = None

    def is_alive(self, time: float, interval: float) -> bool:
        """Whether it may be in the frame at `time`, which came `interval` after the one before."""
        patience = min(_PATIENCE_SECONDS, _PATIENCE_FRAMES * self.frames * interval)
        return time - self.seen_at <= interval + patience + 1e-9 and not self.trace.has_left

    def follow(self, sighting: Sighting, trace: Trace, time: float, focal_px: float | None) -> Sighting:
        """`sighting` in the light of all the earlier ones. `focal_px` is for a camera that is not known."""
        seconds, self.seen_at = time - self.seen_at, time
        self.trace = self.trace.seeing(trace)
        self._score = max(sighting.score, _SCORE_MEMORY * self._score + (1 - _SCORE_MEMORY) * sighting.score)
        self.frames += 1
        if self._shape is None or sighting.alignment is None:
            return replace(sighting, score=self._score)
        alignment = self._steadied(self._shape, sighting.alignment, seconds, focal_px)
        return Sighting(sighting.box, self._score, alignment)

    def _steadied(
        self, shape: ShapeModel, seen: Alignment, seconds: float, focal_px: float | None
    ) -> Alignment:
        self._bearings = bearing.revised(self._bearings, seen, shape, seconds)
        seen = bearing.turned(seen, shape, self._bearings)
        given = shape, seen.measured_px, seen.measured_sigma_px, seen.fits.frames
        free = fit(*given, seen.fits, iterations=6)
        self._coefficients.add(free.coefficients[0], free.covariance[0, COEFFICIENTS:, COEFFICIENTS:])
        held = Prior(self._coefficients.value, coefficient_sigma=0, focal_px=focal_px, log_focal_sigma=0)
        fits = fit(*given, free, held, iterations=6)

        # The turn and the distance are set to their filters' values, and the rest moves as it must with them.
        covariance, state = fits.covariance[0], fits.state.copy()
        log_distance = state[0, [LOG_FOCAL]] - state[0, LOG_SCALE]
        sigma = np.hypot(np.sqrt(covariance[LOG_SCALE, [LOG_SCALE]]), _LEAST_SCALE_SIGMA)
        if self._log_distance is None:
            self._log_distance = Steady.at(log_distance, sigma, _SCALE_RATE, _SCALE_AGILITY)
        else:
            self._log_distance = self._log_distance.after(seconds).seeing(log_distance, sigma)
        rotation, set_ = fits.rotation.copy(), [0, 1, 2, LOG_SCALE]
        rotation[0] = self._bearings[0].turning.rotation
        change = np.append(
            turn_between(fits.rotation[0], rotation[0]), log_distance - self._log_distance.value
        )
        state[0, 3:] += covariance[3:, set_] @ np.linalg.solve(covariance[np.ix_(set_, set_)], change)
        smoothed = fit(*given, replace(fits, rotation=rotation, state=state), held, iterations=0)
        # Holding the shape fixed does not make it known.
        return replace(seen, fits=replace(smoothed, covariance=free.covariance))
