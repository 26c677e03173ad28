"""Where to look closer, for the methods that never saw a box: the blobs of cells that look like objects."""

from dataclasses import dataclass

import cv2
import numpy as np
from scipy import ndimage

from partlift.arrays import Array, Box
from partlift.geometry import boxes
from partlift.learning.embedding import Embedding
from partlift.parts.foreground import Separator, close_window, covering
from partlift.parts.look import Look
from partlift.parts.windows import Window

_CELL_PX = 18  # Of the whole photo's window. An object has to span about three cells.
_CELLS = (100, 700)  # Its least and largest area. The largest takes half of a photo's time.
_LEVELS = (0.0, -2.0, 2.5)  # Logits at which blobs are cut out: the usual, faint objects, touching objects.
_LEAST_CELLS = 1.5
_SAME_IOU = 0.6
_FINER = 2


def whole_window(frame: Box) -> Window:
    return covering(frame, float(np.clip(boxes.area(frame) / _CELL_PX**2, *_CELLS)))


@dataclass(frozen=True, eq=False)
class Finder:
    """The same for all heads of a model, which share what it computes for a photo."""

    embedding: Embedding
    separator: Separator

    def whole(self, look: Look) -> tuple[Window, Array]:
        """The window on the whole photo, and its embedded features."""
        window = whole_window(look.frame)
        return look.once("whole", lambda: (window, self.embedding(look.under(window))))

    def close(self, look: Look, box: Box) -> tuple[Window, Array]:
        """The window on one box, as training lays it, and its embedded features."""
        window = close_window(box, look.frame)
        return look.once(("close", *box.tolist()), lambda: (window, self.embedding(look.under(window))))

    def proposals(self, look: Look) -> list[Box]:
        """Boxes that may hold an object of any category, the likeliest first. There is at least one."""
        window, features = self.whole(look)
        logits = cv2.resize(self.separator.logits(features), None, fx=_FINER, fy=_FINER)
        found: list[Box] = []
        for level in (*_LEVELS, float(np.median(logits))):
            if found and level not in _LEVELS:
                break
            labels, count = ndimage.label(logits >= level)
            strengths = np.bincount(labels.ravel(), (logits - level + 1).ravel())[1:]
            spans = ndimage.find_objects(labels, count)
            for rows, columns in (spans[index] for index in np.argsort(-strengths)):
                corners = np.array([[columns.start, rows.start], [columns.stop, rows.stop]]) / _FINER
                box = boxes.around(window.to_px(corners))
                fresh = all(boxes.iou(box, other) < _SAME_IOU for other in found)
                if fresh and np.ptp(corners, axis=0).max() >= _LEAST_CELLS:
                    found.append(box)
        return found or [look.frame]
