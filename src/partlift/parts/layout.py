"""A shape's parts: its landmarks, and then the midpoints of its straight edges (Hejrati 2015, 3.7.3)."""

from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from partlift.arrays import Array, Points2D, Rotations
from partlift.geometry.pose import angle_between_deg
from partlift.shape.fitting import Fits
from partlift.shape.morphable import ShapeModel


@dataclass(frozen=True, eq=False)
class Layout:
    shape: ShapeModel

    @cached_property
    def ends(self) -> Array:
        """(P, 2) the two landmarks that each part lies between; a landmark lies between itself and itself."""
        own = np.arange(len(self.shape.mean))
        return np.vstack([np.column_stack([own, own]), np.sort(self.shape.edges, axis=1)])

    @cached_property
    def part_shape(self) -> ShapeModel:
        """The shape with a point for every part, which is enough to fit it."""
        shape, ends = self.shape, self.ends
        return replace(
            shape,
            mean=shape.mean[ends].mean(axis=1),
            basis=shape.basis[:, ends].mean(axis=2),
            noise=shape.noise[ends].mean(axis=1),
        )

    def landmarks_of(self, fits: Fits) -> Fits:
        """Fits of `part_shape` as fits of `shape`."""
        per_point = ("points_px", "points_sigma_px", "noise_px", "jacobian")
        return replace(fits, **{name: getattr(fits, name)[:, : len(self.shape.mean)] for name in per_point})

    def positions(self, landmarks_px: Points2D, depths: Array) -> Points2D:
        """Parts (P, 2) from landmarks (K, 2). Under perspective a midpoint shows nearer the farther end."""
        weights = depths[self.ends][..., None]
        return (landmarks_px[self.ends] * weights).sum(axis=1) / weights.sum(axis=1)

    def order(self, landmark_order: Array) -> Array:
        """The renumbering of the parts that goes with one of the landmarks."""
        index = {pair: part for part, pair in enumerate(map(tuple, self.ends.tolist()))}
        return np.array([index[tuple(pair)] for pair in np.sort(landmark_order[self.ends], axis=1).tolist()])

    def distinct(self, views: Rotations, scores: Array, apart_deg: float, count: int) -> list[int]:
        """The best `count` views, no two of them within `apart_deg` however the shape is turned."""
        left, chosen = np.array(scores, float), list[int]()
        while len(chosen) < count and np.isfinite(left.max()):
            chosen.append(int(left.argmax()))
            gaps = angle_between_deg(views[:, None], views[chosen[-1]] @ self.shape.turns).min(axis=1)
            left[gaps < apart_deg] = -np.inf
        return chosen
