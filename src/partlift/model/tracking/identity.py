"""Which sighting belongs to which track: by where each object should be, and by its colours."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

import cv2
import numpy as np
from scipy.ndimage import gaussian_filter
from scipy.optimize import linear_sum_assignment

from partlift.arrays import Array, Box, Pixels
from partlift.geometry import boxes
from partlift.parts.alignment import Sighting

_FRAME = np.array([0.0, 0, 1, 1])
_LEAST_FIT = 0.2  # Of overlap times likeness. Less joins more broken tracks, and more strangers.
_STILL_ITSELF = 0.7  # The likeness below which the flow has been caught by something in front.
_SPREAD = 1.0  # Box sides a second, by which the place of an object that cannot be followed grows vague.
_LEAST_IN_VIEW = 0.3
_COLOUR_MEMORY, _SPEED_MEMORY = 0.7, 0.6
_BINS, _COLOUR_BLUR = 6, 0.7


@dataclass(frozen=True, eq=False)
class Trace:
    """Where an object is, as shares of the frame, and what it looks like.

    Attributes:
        box: The part in view.
        hidden: What must be added to `box` for the whole object.
        colours: A histogram.
        speed: (2,) of its centre, a second.
        blind_seconds: For how long its place has been a guess.
    """

    box: Box
    hidden: Array
    colours: Array
    speed: Array
    blind_seconds: float = 0.0

    @classmethod
    def of(cls, sighting: Sighting, pixels: Pixels) -> "Trace":
        points = [
            boxes.corners(sighting.box),
            *(sighting.alignment.keypoints_px[:1] if sighting.alignment else ()),
        ]
        box, whole = np.array([sighting.box, boxes.around(np.vstack(points))]) / np.tile(
            pixels.shape[1::-1], 2
        )
        return cls(box, whole - box, _colours(box, pixels), np.zeros(2))

    @property
    def has_left(self) -> bool:
        return bool(boxes.covered(self.box, _FRAME) < _LEAST_IN_VIEW)

    def carried(self, moved: Box | None, pixels: Pixels, seconds: float) -> "Trace":
        """Into the next frame: to where the flow has `moved` it if it shows there, else at its last speed."""
        guess = self.box + np.append(self.speed * seconds, (0, 0))
        if moved is None or _likeness(self.colours, _colours(moved, pixels)) < _STILL_ITSELF:
            return replace(self, box=guess, blind_seconds=self.blind_seconds + seconds)
        speed = (boxes.centre(moved) - boxes.centre(self.box)) / max(seconds, 1e-3)
        return replace(self, box=moved, speed=speed + _SPEED_MEMORY * self.speed.any() * (self.speed - speed))

    def seeing(self, new: "Trace") -> "Trace":
        missed = (
            (boxes.centre(new.box) - boxes.centre(self.box)) / self.blind_seconds if self.blind_seconds else 0
        )
        colours = new.colours + _COLOUR_MEMORY * (self.colours - new.colours)
        return Trace(new.box, new.hidden, colours, self.speed + (1 - _SPEED_MEMORY) * missed)

    def fit(self, new: "Trace") -> float:
        """How well `new` matches, from 0 to 1. Both boxes are widened by how vague the place is."""
        pairs = [(boxes.intersection(self.box, _FRAME), new.box)]
        if self.blind_seconds:  # It may have gone behind something by one end, and come out by the other.
            pairs.append((self.box + self.hidden, new.box + new.hidden))
        both = np.array(pairs)
        both = boxes.grown(both, _SPREAD * self.blind_seconds * both[..., 2:])
        overlap, likeness = boxes.iou(both[:, 0], both[:, 1]).max(), _likeness(self.colours, new.colours)
        return float(overlap * likeness ** (1 if self.blind_seconds else 2) / (1 + self.blind_seconds / 2))


def match(known: Sequence[Trace], new: Sequence[Trace]) -> list[tuple[int, int]]:
    """Pairs of indices into `known` and `new`."""
    fits = np.reshape([old.fit(each) for old in known for each in new], (len(known), len(new)))
    # Squares keep one good match from being traded for two poor ones.
    rows, columns = linear_sum_assignment(np.where(fits > _LEAST_FIT, fits**2, 0), maximize=True)
    return [
        (row, column) for row, column in zip(rows, columns, strict=True) if fits[row, column] > _LEAST_FIT
    ]


def _likeness(a: Array, b: Array) -> float:
    return float(np.sqrt(a * b).sum())


def _colours(box: Box, pixels: Pixels) -> Array:
    """A histogram of the middle of the box, which is nearly all object."""
    size = np.array(pixels.shape[1::-1])
    low = np.clip((box[:2] + 0.2 * box[2:]) * size, 0, size - 1).astype(int)
    high = np.maximum(((box[:2] + 0.8 * box[2:]) * size).astype(int), low + 1)
    middle = cv2.resize(pixels[low[1] : high[1], low[0] : high[0]], (32, 32), interpolation=cv2.INTER_NEAREST)
    counts = cv2.calcHist([middle], [0, 1, 2], None, [_BINS] * 3, [0, 256] * 3)
    # Shading changes as an object turns, so a colour also counts for its neighbours.
    counts = gaussian_filter(counts.reshape((_BINS,) * 3), _COLOUR_BLUR).ravel()
    return counts / counts.sum()
