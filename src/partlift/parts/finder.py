"""Where to look closer, for the methods that never saw a box: the blobs of cells that look like objects."""

import itertools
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
_FINER, _FINEST = 2, 3
_OUTLINE_LEVELS = np.arange(-1.5, 3.1, 0.75)
_WHOLENESS = 0.2  # Favours a large blob over its pieces. More joins objects that stand side by side.
_BEYOND = -2.0  # The logit of a rim that is outside the photo.
_MOST_OUTLINES = 200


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
        logits = self._logits(features, _FINER)
        found: list[Box] = []
        for level in (*_LEVELS, float(np.median(logits))):
            if found and level not in _LEVELS:
                break
            for span, _ in _blobs(logits, level):
                box = _box(span, window, _FINER)
                fresh = all(boxes.iou(box, other) < _SAME_IOU for other in found)
                if fresh and max(each.stop - each.start for each in span) >= _LEAST_CELLS * _FINER:
                    found.append(box)
        return found or [look.frame]

    def outlines(self, window: Window, features: Array) -> list[tuple[Box, float]]:
        """Tight, separate boxes in a `whole` photo, with how much each stands out, the clearest first.

        An object beside another that is a little like it is one blob with it at most levels, but not at all.
        """
        logits = self._logits(features, _FINEST)
        scored = []
        for span, size in itertools.chain(*(_blobs(logits, level) for level in _OUTLINE_LEVELS)):
            if (cells := size / _FINEST**2) >= _LEAST_CELLS:
                inner = logits[span]
                outer = logits[
                    tuple(slice(max(each.start - _FINEST, 0), each.stop + _FINEST) for each in span)
                ]
                rim = (outer.sum() - inner.sum() + _BEYOND) / (outer.size - inner.size + 1)
                scored.append(
                    (_box(span, window, _FINEST), float(inner.mean() - rim + _WHOLENESS * np.log(cells)))
                )
        kept: list[tuple[Box, float]] = []
        for box, contrast in sorted(scored, key=lambda each: -each[1])[:_MOST_OUTLINES]:
            if all(max(boxes.covered(box, other), boxes.covered(other, box)) < 0.5 for other, _ in kept):
                kept.append((box, contrast))
        return kept

    def _logits(self, features: Array, finer: int) -> Array:
        return cv2.resize(self.separator.logits(features), None, fx=finer, fy=finer)


def _blobs(logits: Array, level: float) -> list[tuple[tuple[slice, slice], int]]:
    """The rows and columns, and the size, of each connected region above `level`, the strongest first."""
    labels, count = ndimage.label(logits >= level)
    strengths = np.bincount(labels.ravel(), (logits - level + 1).ravel())[1:]
    spans, sizes = ndimage.find_objects(labels, count), np.bincount(labels.ravel())[1:]
    return [(spans[index], int(sizes[index])) for index in np.argsort(-strengths)]


def _box(span: tuple[slice, slice], window: Window, finer: int) -> Box:
    rows, columns = span
    return boxes.around(
        window.to_px(np.array([[columns.start, rows.start], [columns.stop, rows.stop]]) / finer)
    )
