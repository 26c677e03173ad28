"""The photos that readings come from: their size and, where known, their camera."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from typing import Any

import numpy as np

from partlift.arrays import Array, Points2D
from partlift.data.dataset import Photo
from partlift.geometry.camera import Camera


@dataclass(frozen=True, eq=False)
class Frames:
    """One photo per reading, or a single one for all of them.

    A photo with no camera has square pixels and its principal point in the middle. That is untrue of a
    crop, but a crop has a long lens for its size, and under a long lens the principal point hardly matters.

    Attributes:
        table: (N, 6) width, height, cx, cy, fx (NaN where unknown) and fy / fx.
        cameras: (N,) objects: each a `Camera` or None.
    """

    table: Array
    cameras: Array

    @classmethod
    def one(cls, width: float, height: float, camera: Camera | None = None) -> "Frames":
        return cls(np.array([_row(width, height, camera)], float), np.array([camera], object))

    @classmethod
    def of(cls, photos: Iterable[Photo]) -> "Frames":
        photos = list(photos)
        table = np.array([_row(photo.width, photo.height, photo.camera) for photo in photos], float)
        return cls(table.reshape(-1, 6), np.array([photo.camera for photo in photos], object))

    def __getitem__(self, index: Any) -> "Frames":
        return (
            self
            if len(self.table) == 1
            else Frames(
                self.table[index].reshape(-1, 6), np.atleast_1d(np.asarray(self.cameras[index], object))
            )
        )

    @property
    def size_px(self) -> Array:
        return self.table[:, :2]

    @property
    def focal_px(self) -> Array:
        """(N,), NaN where there is no camera."""
        return self.table[:, 4]

    def to_pinhole(self, points_px: Points2D, sigma_px: Array) -> tuple[Points2D, Array]:
        """Points (N, K, 2) and their sigma (N, K) in square, undistorted pixels from the principal point."""
        points, sigma = points_px - self.table[:, None, 2:4], np.array(sigma_px, float)
        points[..., 1] /= self.table[:, 5:]
        for camera, rows in self._distorted():
            nudged = points_px[rows] + np.array([[0, 0], [1, 0], [0, 1]])[:, None, None]
            here, right, below = camera.rays(nudged)[..., :2] * camera.fx
            points[rows] = here
            sigma[rows] *= np.sqrt(np.abs(np.linalg.det(np.stack([right - here, below - here], -1))) + 1e-6)
        return points, sigma

    def from_pinhole(self, points: Points2D) -> Points2D:
        """The photo's own pixels (N, K, 2): the inverse of `to_pinhole`."""
        points_px = points.copy()
        points_px[..., 1] *= self.table[:, 5:]
        points_px += self.table[:, None, 2:4]
        for camera, rows in self._distorted():
            points_px[rows] = camera.project(np.insert(points[rows], 2, camera.fx, axis=-1))
        return points_px

    def _distorted(self) -> Iterator[tuple[Camera, Any]]:
        rows: dict[Camera, list[int]] = {}
        for row in np.flatnonzero(np.isfinite(self.focal_px)).tolist():
            if any(self.cameras[row].distortion):
                rows.setdefault(self.cameras[row], []).append(row)
        for camera, chosen in rows.items():
            yield camera, slice(None) if len(self.cameras) == 1 else chosen


def _row(width: float, height: float, camera: Camera | None) -> tuple[float, ...]:
    if camera is None:
        return width, height, width / 2, height / 2, np.nan, 1.0
    return width, height, camera.cx, camera.cy, camera.fx, camera.fy / camera.fx
