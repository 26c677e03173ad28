"""Labelled photos as detectors are taught them: every landmark placed, and every object's viewpoint."""

from dataclasses import dataclass

import numpy as np

from partlift.arrays import Array, Box, Points2D, Rotations
from partlift.data.dataset import Photo
from partlift.geometry import boxes
from partlift.parts.windows import Window

_ANGLES = np.linspace(0, 2 * np.pi, 16, endpoint=False)
_OVAL = 0.5 + 0.5 * np.column_stack([np.cos(_ANGLES), np.sin(_ANGLES)])


@dataclass(frozen=True, eq=False)
class Placement:
    """One object's parts, from its labels where it has them and from the 3D shape where not."""

    points_px: Points2D  # (P, 2)
    sigma_px: Array  # (P,) 0 for a point that was labelled as visible
    trust: Array  # (P,) in 0..1
    visible: Array  # (P,) bool
    sight_from_object: Rotations
    pose_trust: float


@dataclass(frozen=True, eq=False)
class Example:
    box: Box
    placement: Placement | None = None

    def box_in(self, window: Window) -> Box:
        """Its box in the window's cells. A turned box would be too large, so an outline is turned instead."""
        outline = _OVAL
        if self.placement:
            inside = np.clip(self.placement.points_px, self.box[:2], self.box[:2] + self.box[2:])
            span = boxes.around(inside)
            if (span[2:] > self.box[2:] / 2).all():
                outline = (inside - span[:2]) / span[2:]
        return boxes.around(window.to_cells(self.box[:2] + outline * self.box[2:]))


@dataclass(frozen=True, eq=False)
class Scene:
    """A photo's examples of one category, and the regions (C, 4) that are neither object nor background."""

    photo: Photo
    examples: tuple[Example, ...]
    crowds: Box

    def crowds_in(self, window: Window) -> Box:
        return boxes.around(window.to_cells(boxes.corners(self.crowds)))

    @property
    def frame(self) -> Box:
        return self.photo.frame
