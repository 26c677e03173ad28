"""The close look at one box."""

import numpy as np

from partlift.arrays import Box
from partlift.geometry import boxes
from partlift.parts.windows import Window

_MARGIN = 1.2  # Of the box. Wider sees more hidden landmarks, and places each less exactly.
_MOST_STRETCH = 2.2  # A long box is widened to fill the crop; features bear only so much of it.


def crop_window(box: Box, cells: int) -> Window:
    """A square of `cells` a side."""
    sides = np.maximum(box[2:], 1.0)
    stretch = np.minimum(sides.max() / sides, _MOST_STRETCH)
    return Window(boxes.centre(box), cells / (_MARGIN * sides.max()) * stretch, (cells, cells))
