"""Which sighting belongs to which track: by where each object should be, and by its colours."""

from collections.abc import Sequence
from dataclasses import dataclass

import cv2
import numpy as np
from scipy.optimize import linear_sum_assignment

from partlift.arrays import Array, Box, Pixels
from partlift.geometry import boxes
from partlift.model.tracking.motion import Steady

# For the centre's x and y, in box sides, and for the logarithms of width and height.
_BOX_SIGMA = np.array([0.06, 0.06, 0.12, 0.12])
_SPEED = np.array([2.5, 1.2, 0.6, 0.6])  # A second, of an object that has been seen once.
_AGILITY = np.array([1.5, 0.7, 0.4, 0.4])
_GATE = 20.0  # The squared distance, in standard deviations, beyond which a box is another object's.
_COLOUR_WEIGHT = 25.0
_COLOUR_MEMORY = 0.8
_BINS = 6


@dataclass(frozen=True, eq=False)
class Trace:
    """An object's box, as shares of the frame so that a change of frame size is nothing, and its colours."""

    motion: Steady
    colours: Array

    @classmethod
    def of(cls, box: Box, pixels: Pixels) -> "Trace":
        sides = np.maximum(box[2:], 1) / pixels.shape[1::-1]
        value = np.concatenate([boxes.centre(box) / pixels.shape[1::-1], np.log(sides)])
        units = _units(value)
        return cls(
            Steady.at(value, _BOX_SIGMA * units, _SPEED * units, _AGILITY * units), _colours(box, pixels)
        )

    def after(self, seconds: float) -> "Trace":
        return Trace(self.motion.after(seconds), self.colours)

    def seeing(self, new: "Trace") -> "Trace":
        motion = self.motion.seeing(new.motion.value, np.sqrt(new.motion.variance))
        colours = _COLOUR_MEMORY * self.colours + (1 - _COLOUR_MEMORY) * new.colours
        return Trace(Steady(motion.state, motion.covariance, new.motion.agility), colours)

    def cost(self, new: "Trace") -> float:
        """Twice the negative log likelihood that `new` is the same object, or infinity if it cannot be."""
        variance = self.motion.variance + new.motion.variance
        distance = ((new.motion.value - self.motion.value) ** 2 / variance).sum()
        unlike = _COLOUR_WEIGHT * (1 - np.sqrt(self.colours * new.colours).sum())
        if distance + unlike > _GATE:
            return np.inf
        return float(distance + unlike + np.log(variance / new.motion.variance).sum())


def match(known: Sequence[Trace], new: Sequence[Trace]) -> list[tuple[int, int]]:
    """Pairs of indices into `known` and `new`."""
    costs = np.reshape([old.cost(each) for old in known for each in new], (len(known), len(new)))
    # No pair may cost more than leaving both alone, or a far match would be bought with a near one.
    rows, columns = linear_sum_assignment(np.minimum(costs, 2 * _GATE))
    return [
        (row, column) for row, column in zip(rows, columns, strict=True) if np.isfinite(costs[row, column])
    ]


def _units(value: Array) -> Array:
    return np.array([*np.exp(value[2:]), 1, 1])


def _colours(box: Box, pixels: Pixels) -> Array:
    """A histogram of the middle of the box, which is nearly all object."""
    low = (box[:2] + 0.2 * box[2:]).astype(int)
    high = np.maximum((box[:2] + 0.8 * box[2:]).astype(int), low + 1)
    middle = cv2.resize(pixels[low[1] : high[1], low[0] : high[0]], (32, 32), interpolation=cv2.INTER_NEAREST)
    counts = cv2.calcHist([middle], [0, 1, 2], None, [_BINS] * 3, [0, 256] * 3).ravel()
    return counts / counts.sum()
