"""A walk-around's frames as geometry needs them: the object's cells, and their matches in other frames."""

from collections.abc import Sequence
from functools import cached_property
from typing import Any, NamedTuple

import cv2
import numpy as np
from scipy import ndimage

from partlift.arrays import Array, Points2D
from partlift.data import photos
from partlift.matching import dense, optical_flow
from partlift.parts import resemblance
from partlift.parts.foreground import moments, own_cells
from partlift.parts.windows import Window, cell_centres
from partlift.training.views.study import Specimen

_RADIUS_PX, _PICTURE_PX = 64, 272  # Of the object and of its picture, where matches are sharpened.
_KNOWS_CONTEXT = 0.3  # The cosine between neighbouring cells, which networks exceed.
_ROUND_TRIP_PX = 0.5
_LEAST_TEXTURE = 2e-3  # OpenCV's least eigenvalue. Below it a patch slides along its edge.
_FLOW: dict[str, Any] = {"winSize": (15, 15), "maxLevel": 1, "minEigThreshold": _LEAST_TEXTURE}


class Matches(NamedTuple):
    """`cells` of one frame, their `places` in another, how alike they look, and which texture pins down."""

    cells: Array
    places: Points2D
    cosines: Array
    sharp: Array


class Frames:
    """Each frame's object has its centroid at 0 and a root mean square radius of 1.

    Attributes:
        points: For each frame, where all its N cells are (N, 2).
        is_local: Whether a cell's features know nothing of its surroundings, and so often match wrongly.
        bulges: For each frame, a guess (N,) at how far each cell stands out towards the camera.
    """

    def __init__(self, specimens: Sequence[Specimen]) -> None:
        self.specimens = specimens
        self.masks = [own_cells(each.mask) for each in specimens]
        self.extents = [moments(each.mask, each.window) for each in specimens]
        grids = resemblance.distinctive([each.features for each in specimens], self.masks)
        self.is_local = (
            np.mean([(grid[1:] * grid[:-1]).sum(axis=2).mean() for grid in grids]) < _KNOWS_CONTEXT
        )
        self._grids = _with_context(grids) if self.is_local else grids
        self.points = [
            self._standard(i, cell_centres(*mask.shape).reshape(-1, 2)) for i, mask in enumerate(self.masks)
        ]
        self.bulges = [self._bulge(index) for index in range(len(specimens))]
        self._matches: dict[tuple[int, int], Matches] = {}
        self._sharp: dict[tuple[int, int], Matches] = {}
        self._pictures = [self._picture(index) for index in range(len(specimens))]

    def __len__(self) -> int:
        return len(self.specimens)

    def likeness(self, a: int, b: int) -> float:
        """From 0 to 1: how much of each frame's object is found in the other, and how well."""
        return sum(self.matches(x, y).cosines.sum() / self.masks[x].sum() for x, y in ((a, b), (b, a))) / 2

    def matches(self, a: int, b: int) -> Matches:
        """By the features alone, which is good to about half a cell."""
        if (a, b) not in self._matches:
            here, there, cosines = dense.match(self._grids[a], self._grids[b], self.masks[a], self.masks[b])
            cells = here.astype(int) @ np.array([1, self.masks[a].shape[1]])
            rough = np.zeros(len(cells), bool)
            self._matches[a, b] = Matches(cells, self._standard(b, there), np.maximum(cosines, 0), rough)
        return self._matches[a, b]

    def sharp_matches(self, a: int, b: int) -> Matches:
        """Moved by Lucas and Kanade's tracker, wherever that also finds its way back."""
        if (a, b) not in self._sharp:
            rough = self.matches(a, b)
            places, sharp = self._sharpened(a, b, self.points[a][rough.cells], rough.places)
            self._sharp[a, b] = rough._replace(places=places, sharp=sharp)
        return self._sharp[a, b]

    @cached_property
    def resemblances(self) -> Array:
        """How alike each two frames are (F, F), place by place."""
        return resemblance.resemblances(self._grids, self.masks, self.points)

    def _sharpened(self, a: int, b: int, here: Points2D, there: Points2D) -> tuple[Points2D, Array]:
        if not len(here):
            return there, np.zeros(0, bool)
        middle = (_PICTURE_PX - 1) / 2
        starts, guesses = ((_RADIUS_PX * each + middle).astype(np.float32) for each in (here, there))
        pictures = self._pictures[a], self._pictures[b]
        ends, sharp = optical_flow.follow(*pictures, starts, guesses, _ROUND_TRIP_PX, **_FLOW)
        return np.where(sharp[:, None], (ends - middle) / _RADIUS_PX, there), sharp

    def _picture(self, index: int) -> Array:
        centre_px, radius_px = self.extents[index]
        window = Window(centre_px, np.full(2, _RADIUS_PX / radius_px), (_PICTURE_PX, _PICTURE_PX))
        return cv2.cvtColor(
            window.cut(photos.load(self.specimens[index].photo).pixels, 1), cv2.COLOR_RGB2GRAY
        )

    def _standard(self, index: int, cells: Points2D) -> Points2D:
        centre_px, radius_px = self.extents[index]
        return (self.specimens[index].window.to_px(cells) - centre_px) / radius_px

    def _bulge(self, index: int) -> Array:
        """As if the outline were blown up like a balloon."""
        cell = 1 / (self.specimens[index].window.cells_per_px.mean() * self.extents[index][1])
        solid = np.pad(ndimage.binary_fill_holes(self.masks[index]), 1)
        inward = np.maximum(ndimage.distance_transform_edt(solid)[1:-1, 1:-1] - 0.7, 0)
        return (cell * np.sqrt(inward * (2 * inward.max() - inward))).ravel()


def _with_context(grids: list[Array]) -> list[Array]:
    """Local features, such as HOG's, match anywhere, so each cell is described by its neighbours too."""
    described = []
    for grid in grids:
        rows, columns = grid.shape[:2]
        wide = np.pad(ndimage.gaussian_filter(grid, (0.7, 0.7, 0)), ((1, 1), (1, 1), (0, 0)))
        around = [wide[y : y + rows, x : x + columns] for y, x in ((0, 1), (2, 1), (1, 0), (1, 2))]
        described.append(dense.unit(np.dstack([0.5 * grid, *around])))
    return described
