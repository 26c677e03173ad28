"""A window: a grid of cells laid on a photo at any place, size and angle."""

from dataclasses import dataclass

import cv2
import numpy as np

from partlift.arrays import Array, Box, Pixels, Points2D
from partlift.geometry import boxes

_BEYOND_THE_BORDER = (124, 116, 104)  # The mean colour of photos, which the networks read as nothing.


@dataclass(frozen=True, eq=False)
class Window:
    """`cells_per_px` (2,) has a negative x for a mirrored window; `cells` is columns, rows."""

    centre_px: Points2D
    cells_per_px: Array
    cells: tuple[int, int]
    turn_deg: float = 0.0

    @property
    def mirrored(self) -> bool:
        return bool(self.cells_per_px[0] < 0)

    @property
    def turn(self) -> Array:
        """The rotation (2, 2) that is applied to the photo before it is scaled."""
        cos, sin = np.cos(np.radians(self.turn_deg)), np.sin(np.radians(self.turn_deg))
        return np.array([[cos, -sin], [sin, cos]])

    def to_cells(self, points_px: Points2D) -> Points2D:
        return (points_px - self.centre_px) @ self.turn.T * self.cells_per_px + np.divide(self.cells, 2)

    def to_px(self, points: Points2D) -> Points2D:
        return (points - np.divide(self.cells, 2)) / self.cells_per_px @ self.turn + self.centre_px

    def boxes_to_px(self, in_cells: Box) -> Box:
        return boxes.around(self.to_px(boxes.corners(in_cells)))

    def cut(self, pixels: Pixels, cell_px: int) -> Pixels:
        """The picture under the window, with `cell_px` pixels to a cell's side."""
        size = self.cells[0] * cell_px, self.cells[1] * cell_px
        reach = self.boxes_to_px(np.array([0, 0, *self.cells], float))
        low, high = boxes.whole_pixels(boxes.grown(reach, 2), pixels)
        zoom = np.abs(self.cells_per_px).max() * cell_px
        region, step = _smoothed(pixels[low[1] : high[1], low[0] : high[0]], zoom)
        # OpenCV counts from the middle of the first pixel, and labels from its corner.
        anchors = np.array([[0, 0], [1000, 0], [0, 1000]])
        moved = self.to_cells(low + (anchors + 0.5) * step) * cell_px - 0.5
        matrix = np.column_stack([(moved[1:] - moved[0]).T / 1000, moved[0]])
        return cv2.warpAffine(region, matrix, size, flags=cv2.INTER_LINEAR, borderValue=_BEYOND_THE_BORDER)


def _smoothed(region: Pixels, zoom: float) -> tuple[Pixels, int]:
    """What a warp can sample at `zoom` without aliasing, and how many of the photo's pixels one of its spans.

    Halving and blurring takes a quarter of the time of OpenCV's averaging at an arbitrary ratio.
    """
    step = 1
    while zoom * step <= 0.5 and min(region.shape[:2]) > 1:
        rows, columns = region.shape[0] // 2, region.shape[1] // 2
        region = cv2.resize(region[: 2 * rows, : 2 * columns], (columns, rows), interpolation=cv2.INTER_AREA)
        step *= 2
    if zoom < 0.8:
        region = cv2.GaussianBlur(region, (3, 3), np.sqrt(max((zoom * step) ** -2 - 1, 0.01)) / 2)
    return region, step


def cell_centres(rows: int, columns: int) -> Points2D:
    """(rows, columns, 2) as x, y."""
    return np.stack(np.meshgrid(np.arange(columns), np.arange(rows)), axis=-1).astype(np.float32) + 0.5
