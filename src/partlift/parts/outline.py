"""What an object's box says about its parts: the outermost lie at a usual distance from its sides."""

from dataclasses import dataclass

import numpy as np

from partlift.arrays import Array, Box, Points2D
from partlift.geometry import boxes

_AXES = np.array([0, 1, 0, 1])  # Of the sides left, top, right and bottom.
_LEAST_SIGMA = 0.01  # Of the box.
_UNKNOWN_SIGMA = 0.5
_FEWEST = 5
_BORDER = 0.02  # Of the box. A side this near the photo's border says where the photo ends, not the object.


def free_sides(box: Box, frame: Box) -> Array:
    """(..., 4) whether the left, top, right and bottom are the object's own, and not the photo's."""
    return boxes.room(box, frame) > np.maximum(_BORDER * box[..., 2:][..., _AXES], 2)


@dataclass(frozen=True, eq=False)
class Outline:
    """For each side (4,), how far the outermost part lies from it, in box sides, and how much that varies."""

    offsets: Array
    sigmas: Array

    @classmethod
    def of(cls, points_px: Points2D, labelled: Box, frames: Box) -> "Outline":
        """From N objects' parts (N, P, 2), their boxes and their photos' frames."""
        outermost = np.concatenate([points_px.min(axis=1), points_px.max(axis=1)], axis=-1)
        gaps, offsets, sigmas = (outermost - boxes.sides(labelled)) / labelled[:, 2:][:, _AXES], [], []
        for gap, free in zip(gaps.T, free_sides(labelled, frames).T, strict=True):
            known = free.sum() >= _FEWEST
            low, middle, high = np.percentile(gap[free], [10, 50, 90]) if known else (0, 0, 0)
            offsets.append(middle)
            sigmas.append(max((high - low) / 2.56, _LEAST_SIGMA) if known else _UNKNOWN_SIGMA)
        return cls(np.array(offsets, float), np.array(sigmas))

    def box(self, points_px: Points2D) -> Box:
        """The boxes (..., 4) that objects with these parts (..., P, 2) usually have."""
        low, high = points_px.min(axis=-2), points_px.max(axis=-2)
        spans = (high - low) / np.maximum(1 + self.offsets[2:] - self.offsets[:2], 0.1)
        return np.concatenate([low - self.offsets[:2] * spans, spans], axis=-1)

    def joined(
        self,
        box: Box,
        doubt: float,
        frame: Box,
        expected_px: Points2D,
        measured_px: Points2D,
        sigma_px: Array,
    ) -> tuple[Points2D, Array]:
        """Measurements (H, P, 2) with what `box` adds for the parts that are `expected` outermost.

        `doubt` is the error of the box's own sides, as a share of it.
        """
        precision = sigma_px**-2.0
        weighted, rows = measured_px * precision[..., None], np.arange(len(expected_px))
        spans = box[2:][_AXES]
        places, weights = (
            boxes.sides(box) + self.offsets * spans,
            (np.hypot(self.sigmas, doubt) * spans + 0.5) ** -2,
        )
        for side in np.flatnonzero(free_sides(box, frame)):
            along = expected_px[..., _AXES[side]]
            part = along.argmin(axis=1) if side < 2 else along.argmax(axis=1)
            wanted = expected_px[rows, part]
            wanted[:, _AXES[side]] = places[side]
            weighted[rows, part] += weights[side] * wanted
            precision[rows, part] += weights[side]
        return weighted / precision[..., None], precision**-0.5
