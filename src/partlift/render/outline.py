"""Which pixels of a photo belong to a detected object."""

from dataclasses import dataclass, replace

import cv2
import numpy as np

from partlift.arrays import Array, Pixels, Points2D
from partlift.data.detection import Detection
from partlift.geometry import boxes
from partlift.render.raster import rasterize
from partlift.render.texture import Texture

_CELLS = 176  # Along the longer side of the mask. GrabCut's time grows faster than its area.
_CONTEXT = 0.12  # The share of the object's size, all round it, in which the background's colours are learnt.
_STRAY_CELLS = 6  # How far the object may stick out past its surface, as a mirror or an aerial does.
_GRABCUT_ROUNDS = 2
# Of the object's size. More keeps more background off a face, and crops more of its print.
_MOST_DOUBT = 0.025


@dataclass(frozen=True, eq=False)
class Outline:
    """Masks (rows, columns) uint8 of 0 and 1, whose cells are `cell_px` wide and start at `origin_px`."""

    mask: Array
    doubtful: Array  # What else may be the object, and so must not be left behind when it moves.
    origin_px: Points2D
    cell_px: float

    @classmethod
    def round(cls, points_px: Points2D, doubt_px: float = 0) -> "Outline":
        """The convex hull of points (N, 2), and as doubtful what is within `doubt_px` of it."""
        box = boxes.around(points_px)
        margin = _CONTEXT * max(float(boxes.longer_side(box)), 1)
        cell_px = float(boxes.longer_side(box) + 2 * margin) / _CELLS
        columns, rows = np.ceil((box[2:] + 2 * margin) / cell_px).astype(int)
        blank = np.zeros((rows, columns), np.uint8)
        empty = cls(blank, blank, box[:2] - margin, cell_px)
        mask = empty.hull(points_px)
        return replace(empty, mask=mask, doubtful=_grown(mask, int(doubt_px / cell_px)))

    def hull(self, points_px: Points2D) -> Array:
        """The convex hull of points (N, 2) as a mask on this outline's cells."""
        corners = cv2.convexHull(self.fixed(points_px))
        return cv2.fillConvexPoly(np.zeros_like(self.mask), corners, 1, cv2.LINE_8, 4)

    def may_hold(self, points_px: Points2D, photo_size: tuple[int, ...]) -> Array:
        """Whether each point (..., 2) is on the object, or beyond the photo, where nothing is known."""
        cells = np.clip((points_px - self.origin_px) / self.cell_px, 0, np.array(self.mask.shape[::-1]) - 1)
        on_mask = self.mask[cells[..., 1].astype(int), cells[..., 0].astype(int)] > 0
        return on_mask | ~boxes.contains(np.array([0, 0, *photo_size]), points_px)

    @property
    def distances(self) -> Texture:
        """How many cells it is to the object, and to all that may be the object, in two channels."""
        masks = self.mask, self.mask | self.doubtful
        cells = np.dstack([cv2.distanceTransform(1 - mask, cv2.DIST_L2, 5) for mask in masks])
        return Texture(cells, self.origin_px, self.cell_px)

    def fixed(self, points_px: Points2D) -> Array:
        """Positions in the masks for OpenCV's drawing, with 4 bits after the point."""
        return np.round(((points_px - self.origin_px) / self.cell_px - 0.5) * 16).astype(np.int32)


def doubt_px(found: Detection) -> float:
    """How far a cuboid's true edges may be from those between its detected corners."""
    typical = np.median(found.sigma) if len(found.sigma) else 0
    return float(min(typical, _MOST_DOUBT * boxes.longer_side(boxes.around(found.keypoints[:, :2]))))


def cut_outline(
    pixels: Pixels, inner_px: Points2D, outer_px: Points2D, faces: Array, found: Detection
) -> Outline:
    """GrabCut, told that a mesh's `faces` cover only object at `inner_px`, and most of it at `outer_px`."""
    likely = Outline.round(outer_px)
    size = likely.mask.shape[::-1]
    window = np.array([*likely.origin_px, *np.multiply(size, likely.cell_px)])
    picture = Texture.of(pixels, window).window(window, size)
    box = likely.hull(boxes.corners(found.bbox))
    inner = rasterize((inner_px - likely.origin_px) / likely.cell_px, np.ones(len(inner_px)), faces, size)
    sure = (inner.face >= 0).view(np.uint8)
    for point in likely.fixed(found.keypoints[found.keypoints[:, 2] == 2, :2]).tolist():
        cv2.circle(sure, point, 16, 1, cv2.FILLED, cv2.LINE_8, 4)
    sure[size[1] // 2, size[0] // 2] |= not sure.any()  # GrabCut needs some object to learn from.
    possible = _grown(likely.mask, _STRAY_CELLS) & _grown(box, 1)
    labels = np.select(
        [sure > 0, likely.mask & box > 0, possible > 0],
        [cv2.GC_FGD, cv2.GC_PR_FGD, cv2.GC_PR_BGD],
        cv2.GC_BGD,
    ).astype(np.uint8)
    cv2.setRNGSeed(0)
    background, foreground = np.zeros((2, 1, 65))  # Room for its two colour models.
    cv2.grabCut(picture, labels, (0, 0, 0, 0), background, foreground, _GRABCUT_ROUNDS, cv2.GC_INIT_WITH_MASK)
    cut = cv2.bitwise_or(cv2.medianBlur(labels & 1, 5), sure)
    pieces = cv2.findContours(cut, cv2.RETR_EXTERNAL, cv2.CHAIN_APPROX_SIMPLE)[0]
    mask = cv2.drawContours(np.zeros_like(sure), [max(pieces, key=cv2.contourArea)], 0, 1, cv2.FILLED)
    return replace(likely, mask=mask, doubtful=likely.mask & box)


def _grown(mask: Array, cells: int) -> Array:
    return cv2.dilate(mask, np.ones((2 * cells + 1, 2 * cells + 1), np.uint8))
