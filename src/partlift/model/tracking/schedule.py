"""Which frames are searched. It goes by the pictures and their times, never by the clock, so runs repeat."""

import math
from collections.abc import Iterable
from dataclasses import replace

import cv2
import numpy as np

from partlift.arrays import Array, Box
from partlift.geometry import boxes
from partlift.model.tracking.flow import Flow, shrunk
from partlift.parts.look import Look
from partlift.parts.scales import Scales

_SPARSE_SECONDS = 0.08  # Frames this far apart differ so much that any change earns a full search.
_SOONEST_SECONDS = 0.23  # Between key frames otherwise. Less finds a new object sooner, and costs more.
_LATEST_SECONDS = 1.0  # Between key frames when nothing changes.
_FINE_CELLS_A_SECOND = 750  # The ration for the levels that find small objects in large frames.
_OBJECT_PX = 6  # The smallest object's side in the pictures that are compared.
_CHANGED_LEVELS, _CHANGED_PX = 16, 5  # By how much a pixel differs, and how many do, when something has come.
_OWN_MARGIN = 0.2  # Of a moving object's box: changes within it are the object's own, or its shadow's.


class Schedule:
    """Its seconds are counted at the camera's own rate, so a dropped frame takes none."""

    def __init__(self) -> None:
        self._seconds, self._fine_seconds, self._step = math.inf, math.inf, 0.0
        self._key: Array | None = None

    def advance(self, step: float) -> None:
        self._seconds, self._fine_seconds, self._step = self._seconds + step, self._fine_seconds + step, step

    def is_due(self, look: Look, flow: Flow, moving: Iterable[Box], wanted: bool) -> bool:
        """Whether it is time, and a search is `wanted` or the picture has changed outside `moving` boxes."""
        if self._seconds < _SOONEST_SECONDS and self._step < _SPARSE_SECONDS:
            return False
        if wanted or self._key is None or self._seconds >= _LATEST_SECONDS:
            return True
        changed = cv2.absdiff(_small(look, flow), self._key) > _CHANGED_LEVELS
        for box in moving:
            sides = boxes.sides(boxes.grown(box, _OWN_MARGIN * box[2:]))
            left, top, right, bottom = (sides * np.tile(np.divide(changed.shape[::-1], look.size), 2)).clip(0)
            changed[int(top) : math.ceil(bottom), int(left) : math.ceil(right)] = False
        return bool(np.count_nonzero(changed) >= _CHANGED_PX)

    def scales(self, look: Look, whole: bool) -> Scales:
        """A key frame's: the model's own if `whole` or if the ration allows, or else the coarsest."""
        coarse = replace(look.scales, smallest_px=math.inf, smallest_share=math.inf)
        more = _cells(look, look.scales) - _cells(look, coarse)
        if whole or self._step >= _SPARSE_SECONDS or self._fine_seconds >= more / _FINE_CELLS_A_SECOND:
            self._fine_seconds = 0.0
            return look.scales
        return coarse

    def searched(self, look: Look, flow: Flow) -> None:
        self._seconds, self._key = 0.0, _small(look, flow)


def _cells(look: Look, scales: Scales) -> int:
    return sum(math.prod(window.cells) for window in scales.windows(*look.size))


def _small(look: Look, flow: Flow) -> Array:
    return shrunk(flow.after, min(_OBJECT_PX / look.scales.smallest_px / flow.zoom[0], 0.5))
