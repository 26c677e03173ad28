"""The rasteriser: triangles to pixels, with a depth buffer and perspective-correct interpolation."""

from dataclasses import dataclass

import numpy as np

from partlift.arrays import Array, Points2D
from partlift.compiling import kernel

_ON_EDGE = -1e-7  # A pixel on a shared edge belongs to both triangles, so rounding opens no seam.


@dataclass(frozen=True, eq=False)
class Raster:
    """What each pixel sees. Pixel (row, column) looks through the point (column + 0.5, row + 0.5)."""

    face: Array  # (height, width) the nearest triangle, or -1
    nearness: Array  # (height, width) 1 / depth, or 0
    faces: Array  # (F, 3) vertex indices
    planes: Array  # (F, 3, 3) per corner, its barycentric weight / its depth as a plane over x, y, 1

    def interpolate(self, values: Array) -> Array:
        """Values per vertex (V, C) as a float32 picture (height, width, C), 0 where there is no triangle."""
        picture = np.zeros((*self.face.shape, values.shape[1]), np.float32)
        _evaluate(self.face, self.nearness, np.swapaxes(values[self.faces], 1, 2) @ self.planes, picture)
        return picture

    def sees(self, points_px: Points2D, depth: Array, slack: float) -> Array:
        """Whether each point (N, 2) is in the picture, and at most `slack` behind the surface there."""
        size = np.array(self.face.shape[::-1])
        inside = ((points_px >= 0) & (points_px < size)).all(axis=1)
        column, row = np.clip(points_px, 0, size - 1).astype(int).T
        return inside & (self.nearness[row, column] * (depth - slack) <= 1)


def rasterize(points_px: Points2D, depth: Array, faces: Array, size: tuple[int, int]) -> Raster:
    """Draw triangles (F, 3) over vertices (V, 2) into a picture of `size` (width, height).

    Both sides of a triangle are drawn. One with a corner at or behind the camera is left out.
    """
    corners = np.column_stack([points_px, depth]).astype(float)[faces]
    planes = np.zeros((len(faces), 3, 3))
    face, nearness = np.full(size[::-1], -1, np.int32), np.zeros(size[::-1], np.float32)
    _fill(corners, planes, face, nearness)
    return Raster(face, nearness, faces, planes)


@kernel()
def _fill(corners: Array, planes: Array, face: Array, nearness: Array) -> None:
    """Scan each triangle (F, 3 corners, x y depth) by rows, within the span that its three edges leave."""
    height, width = face.shape
    for index in range(len(corners)):
        p, plane = corners[index], planes[index]
        twice_area = (p[1, 0] - p[0, 0]) * (p[2, 1] - p[0, 1]) - (p[2, 0] - p[0, 0]) * (p[1, 1] - p[0, 1])
        if not (1e-9 < abs(twice_area) < np.inf and p[0, 2] > 0 and p[1, 2] > 0 and p[2, 2] > 0):
            continue
        for corner in range(3):
            a, b, scale = (corner + 1) % 3, (corner + 2) % 3, 1 / (twice_area * p[corner, 2])
            plane[corner, 0] = (p[a, 1] - p[b, 1]) * scale
            plane[corner, 1] = (p[b, 0] - p[a, 0]) * scale
            plane[corner, 2] = (p[a, 0] * p[b, 1] - p[b, 0] * p[a, 1]) * scale
        slope = plane[0, 0] + plane[1, 0] + plane[2, 0]
        top = min(max(min(p[0, 1], p[1, 1], p[2, 1]), 0.0), height + 0.0)
        bottom = min(max(p[0, 1], p[1, 1], p[2, 1], 0.0) + 0.501, height + 0.0)
        for row in range(int(top), int(bottom)):
            left, right, start = 0.5, width - 0.5, 0.0
            for corner in range(3):
                rise, level = plane[corner, 0], plane[corner, 1] * (row + 0.5) + plane[corner, 2]
                start += level
                least = _ON_EDGE / p[corner, 2] - level
                if rise > 0 and left * rise < least:
                    left = least / rise
                elif rise <= 0 and right * rise < least:
                    right = least / rise if rise < 0 else -1.0
            if left <= right:
                for column in range(int(np.ceil(left - 0.5)), int(right + 0.5)):
                    near = slope * (column + 0.5) + start
                    if near > nearness[row, column]:
                        nearness[row, column] = near
                        face[row, column] = index


@kernel()
def _evaluate(face: Array, nearness: Array, planes: Array, picture: Array) -> None:
    for row in range(face.shape[0]):
        for column in range(face.shape[1]):
            index = face[row, column]
            if index >= 0:
                depth = 1.0 / nearness[row, column]
                x, y = (column + 0.5) * depth, (row + 0.5) * depth
                for c in range(planes.shape[1]):
                    picture[row, column, c] = (
                        planes[index, c, 0] * x + planes[index, c, 1] * y + planes[index, c, 2] * depth
                    )
