"""One level of a feature pyramid, and every part's response on it; Hejrati (2015), eq. 3.13."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view

from partlift.arrays import Array, Box, Points2D
from partlift.geometry import boxes
from partlift.parts.windows import Window, cell_centres

BEYOND = 0.1  # The last channel of a cell outside the photo. The others are 0 there, and it is 0 inside.
_CHUNK_CELLS = 512  # Their patches stay in the processor's cache until they are multiplied.


@dataclass(frozen=True, eq=False)
class Level:
    """`features` (rows, columns, C) under `window`. A template sees `side` x `side` cells, and `side` is odd.

    A part at the whole cell (x, y) is at `window.to_px((x, y) + 0.5)`. It may be any distance outside.
    """

    window: Window
    features: Array
    side: int

    @cached_property
    def _patches(self) -> Array:
        """A view (rows + side + 1, columns + side + 1, side, side * C), whose rim is wholly outside."""
        (rows, columns, channels), side = self.features.shape, self.side
        padded = np.zeros((rows + 2 * side, columns + 2 * side, channels), np.float32)
        padded[..., -1] = BEYOND
        padded[side:-side, side:-side] = self.features
        return sliding_window_view(padded.reshape(len(padded), -1), (side, side * channels))[:, ::channels]

    def within(self, frame: Box) -> "Level":
        """With the cells that are not in `frame` marked as outside the photo."""
        features = self.features.copy()
        outside = ~boxes.contains(frame, self.window.to_px(cell_centres(*features.shape[:2])))
        features[outside] = BEYOND * np.eye(features.shape[-1])[-1]
        return Level(self.window, features, self.side)

    def cells_of(self, points_px: Points2D) -> Array:
        """The whole cells (..., 2) that hold points."""
        return np.floor(self.window.to_cells(points_px)).astype(int)

    def points_of(self, cells: Array) -> Points2D:
        return self.window.to_px(cells + 0.5)

    def patches(self, cells: Array) -> Array:
        """What templates see (N, D) at whole cells (N, 2): a response is a template times its patch."""
        at = np.clip(cells + self.side // 2 + 1, 0, np.array(self._patches.shape[1::-1]) - 1)
        return self._patches[at[:, 1], at[:, 0]].reshape(len(cells), -1)

    def responses(self, templates: Array, margin: int) -> Array:
        """Of templates (F, D) float32: (F, rows + 2 margin, columns + 2 margin), with cell 0 at `margin`.

        From `side // 2 + 1` cells outside, which `margin` is at least, a template's response is constant.
        """
        inner, (rows, columns) = self._patches[1:-1, 1:-1], self.features.shape[:2]
        out = np.empty((len(templates), rows + 2 * margin, columns + 2 * margin), np.float32)
        out[:] = (templates @ self._patches[0, 0].ravel())[:, None, None]
        rim, step = margin - self.side // 2, max(_CHUNK_CELLS // inner.shape[1], 1)
        for top in range(0, len(inner), step):
            chunk = inner[top : top + step]
            product = templates @ chunk.reshape(-1, templates.shape[1]).T
            out[:, rim + top : rim + top + len(chunk), rim:-rim] = product.reshape(len(out), len(chunk), -1)
        return out
