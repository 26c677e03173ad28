"""An object known only by which cells are its own: its box, and the window that shows it from close by."""

from dataclasses import dataclass

import cv2
import numpy as np
from scipy import ndimage

from partlift.arrays import Array, Box, Pixels, Points2D
from partlift.geometry import boxes
from partlift.parts.windows import Window, cell_centres
from partlift.probability import sigmoid

CLOSE_CELLS = 196  # The area of a close window. Time grows with it, and thin parts vanish below it.
_MARGIN = 0.1  # On each side, as a share of the root of the box's area.
_LONGEST_RATIO = 4.0
_FINER = 4  # A mask is enlarged this much, so that its edge falls between cells.


@dataclass(frozen=True, eq=False)
class Separator:
    """A linear classifier of cells."""

    weights: Array
    offset: float
    later: tuple["Separator", ...] = ()  # For categories that were added since. The surest one decides.

    def logits(self, features: Array) -> Array:
        return np.max(
            [features.astype(np.float32) @ s.weights + s.offset for s in (self, *self.later)], axis=0
        )

    def __call__(self, features: Array) -> Array:
        """The probability (...) that each cell of `features` (..., C) is on an object."""
        return sigmoid(self.logits(features))


def covering(region: Box, area_cells: float) -> Window:
    """The window of about `area_cells` that covers `region` exactly."""
    ratio = np.clip(region[2] / region[3], 1 / _LONGEST_RATIO, _LONGEST_RATIO)
    cells = np.maximum(np.rint(np.sqrt(area_cells * np.array([ratio, 1 / ratio]))), 1)
    return Window(boxes.centre(region), cells / region[2:], (int(cells[0]), int(cells[1])))


def close_window(box: Box, frame: Box) -> Window:
    """The window on an object's box and a margin, as far as the photo's `frame` reaches."""
    wide = boxes.grown(box, _MARGIN * np.sqrt(boxes.area(box)))
    within = boxes.intersection(wide, frame)
    return covering(within if within[2:].min() >= 1 else wide, CLOSE_CELLS)


def own_cells(mask: Array) -> Array:
    """Which of the cells with these probabilities count as the object's. At least one does."""
    return mask >= 0.5 * mask.max()


def main_blob(mask: Array) -> Array:
    """The largest connected region of probabilities (rows, columns), as a finer grid of bools."""
    fine = cv2.resize(mask.astype(np.float32), None, fx=_FINER, fy=_FINER, interpolation=cv2.INTER_LINEAR)
    labels, _ = ndimage.label(own_cells(fine), np.ones((3, 3)))
    return labels == 1 + np.bincount(labels.ravel())[1:].argmax()


def box_of(mask: Array, window: Window) -> Box:
    """The box, in the photo, of the main blob of a window's `mask`."""
    return window.boxes_to_px(np.array(cv2.boundingRect(main_blob(mask).view(np.uint8))) / _FINER)


def moments(mask: Array, window: Window) -> tuple[Points2D, float]:
    """The centroid and the root mean square radius, in the photo, of a window's `mask`."""
    points_px = window.to_px(cell_centres(*mask.shape)).reshape(-1, 2)
    weights = (mask.ravel() + 1e-3) / (mask + 1e-3).sum()
    centre_px = weights @ points_px
    return centre_px, float(max(np.sqrt(weights @ ((points_px - centre_px) ** 2).sum(axis=1)), 1e-3))


def resampled(mask: Array, source: Window, target: Window) -> Array:
    """The mask of one window on the cells of another."""
    x, y = np.moveaxis(source.to_cells(target.to_px(cell_centres(*target.cells[::-1]))) - 0.5, -1, 0)
    return ndimage.map_coordinates(mask, [y, x], order=1, mode="nearest")


def cut_out(pixels: Pixels, window: Window, mask: Array, source: Window) -> tuple[Pixels, Array]:
    """The picture under `window`, a pixel to a cell, and which of its pixels are the object's.

    GrabCut moves the edge of the `mask`, which is on the coarse cells of `source`, to where colours change.
    """
    picture = window.cut(pixels, 1)
    within = boxes.contains(
        np.array([0, 0, *source.cells]), source.to_cells(window.to_px(cell_centres(*picture.shape[:2])))
    )
    rough = resampled(ndimage.grey_closing(mask, 3, mode="nearest"), source, window) * within
    own = ndimage.binary_fill_holes(rough >= 0.5)
    cell = float(np.mean(window.cells_per_px / source.cells_per_px))
    depth, distance = (
        cv2.distanceTransform(each.view(np.uint8), cv2.DIST_L2, 3) / cell for each in (own, ~own)
    )
    labels = np.select(
        [depth > 1.8, depth > 0.5, (distance < 0.7) & within], [cv2.GC_FGD, cv2.GC_PR_FGD, cv2.GC_PR_BGD]
    )
    if (labels == cv2.GC_BGD).sum() < 10 or (depth > 0.5).sum() < 10:
        return picture, own
    cv2.setRNGSeed(0)
    found = cv2.grabCut(
        picture,
        labels.astype(np.uint8),
        (0, 0, 0, 0),
        np.zeros((1, 65)),
        np.zeros((1, 65)),
        2,
        cv2.GC_INIT_WITH_MASK,
    )[0]
    sharp = (found == cv2.GC_FGD) | (found == cv2.GC_PR_FGD)
    return picture, ndimage.binary_fill_holes(sharp) if sharp.any() else own
