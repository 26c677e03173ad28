"""One object over time: one shape, and a smoothed pose."""

from dataclasses import replace

import numpy as np

from partlift.arrays import Array, Box, Pixels
from partlift.geometry import boxes
from partlift.geometry.pose import turn_between
from partlift.model.tracking import bearing
from partlift.model.tracking.flow import Flow
from partlift.model.tracking.grip import Grip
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
_SLIDE = 0.15  # Of its side: a box that the flow has left this far off was followed for too long.
_LONGEST_AGE = 1000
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
    """`grip` holds the object between key frames. `frames` counts those in which it showed."""

    def __init__(self, number: int, shape: ShapeModel | None, trace: Trace, time: float) -> None:
        self.number, self.trace, self.score, self.frames = number, trace, 0.0, 0
        self.grip: Grip | None = None
        self._shape, self._time, self._seen_at, self._key_time = shape, time, time, time
        self._key: Sighting | None = None  # While the latest frame is a key frame in which it was seen.
        self._age, self._trusted_age = 0, _LONGEST_AGE  # In frames since then.
        self._bearings: list[bearing.Bearing] = []
        self._coefficients = Pooled(np.zeros(len(shape.basis) if shape else 0), 1.0)
        self._log_distance: Steady | None = None

    @property
    def is_shown(self) -> bool:
        return self._key is not None or self.grip is not None

    @property
    def is_trusted(self) -> bool:
        """Whether the flow still has it, and has proved able to hold it for so long."""
        return self.grip is not None and self._age < self._trusted_age

    def is_alive(self, time: float, interval: float) -> bool:
        """Whether it may be in the frame at `time`, which came `interval` after the one before."""
        patience = min(_PATIENCE_SECONDS, _PATIENCE_FRAMES * self.frames * interval)
        return time - self._seen_at <= interval + patience + 1e-9 and not self.trace.has_left

    def sighting(self, frame: Box) -> Sighting | None:
        """In the latest frame, if it shows."""
        return self._key or (self.grip.sighting(self._shape, frame) if self.grip else None)

    def carry(self, flow: Flow | None, pixels: Pixels, time: float) -> None:
        """Into the next frame."""
        seconds, self._time, size = time - self._time, time, np.array(pixels.shape[1::-1])
        grip = self.grip.followed(flow, self.trace.speed * seconds * size) if self.grip and flow else None
        self.trace = self.trace.carried(grip.box / np.tile(size, 2) if grip else None, pixels, seconds)
        self.grip, self._key, self._age = None if self.trace.blind_seconds else grip, None, self._age + 1
        if self.grip:
            self.frames, self._seen_at = self.frames + 1, time

    def miss(self) -> None:
        """A key frame did not find it, so the flow may be following something else."""
        self.grip = None

    def take_hold(self, flow: Flow) -> None:
        self.grip = Grip.on(self._key, self._shape, flow) if self._key else None

    def follow(self, sighting: Sighting, trace: Trace, time: float, focal_px: float | None) -> Sighting:
        """`sighting` in the light of all the earlier ones. `focal_px` is for a camera that is not known."""
        if self.grip:
            # Flow goes with the background where that shows through, as with a bicycle.
            gap = np.linalg.norm(boxes.centre(self.grip.box) - boxes.centre(sighting.box))
            slid = gap > _SLIDE * boxes.longer_side(sighting.box)
            self._trusted_age = self._age // 2 if slid else min(2 * self._trusted_age + 1, _LONGEST_AGE)
        seconds, self._key_time, self._seen_at = time - self._key_time, time, time
        self.trace, self.frames, self._age = self.trace.seeing(trace), self.frames + (not self.grip), 0
        self.score = max(sighting.score, _SCORE_MEMORY * self.score + (1 - _SCORE_MEMORY) * sighting.score)
        alignment = sighting.alignment
        if self._shape is not None and alignment is not None:
            alignment = self._steadied(self._shape, alignment, seconds, focal_px)
        self._key = replace(sighting, score=self.score, alignment=alignment)
        return self._key

    def _steadied(
        self, shape: ShapeModel, seen: Alignment, seconds: float, focal_px: float | None
    ) -> Alignment:
        flowed = self.grip.turn if self.grip else None
        self._bearings = bearing.revised(self._bearings, seen, shape, seconds, flowed)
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
