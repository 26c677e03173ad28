"""An object known only by which cells are its own: its box, and the window that shows it from close by."""

from dataclasses import dataclass

import cv2
import numpy as np
from scipy import ndimage

from partlift.arrays import Array, Box, Points2D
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

    def logits(self, features: Array) -> Array:
        return features.astype(np.float32) @ self.weights + self.offset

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
    margin = _MARGIN * np.sqrt(boxes.area(box))
    wide = box + margin * np.array([-1, -1, 2, 2])
    within = boxes.intersection(wide, frame)
    return covering(within if within[2:].min() >= 1 else wide, CLOSE_CELLS)


def main_blob(mask: Array) -> Array:
    """The largest connected region of probabilities (rows, columns), as a finer grid of bools."""
    fine = cv2.resize(mask.astype(np.float32), None, fx=_FINER, fy=_FINER, interpolation=cv2.INTER_LINEAR)
    labels, _ = ndimage.label(fine >= min(0.5, 0.5 * fine.max()), np.ones((3, 3)))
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
