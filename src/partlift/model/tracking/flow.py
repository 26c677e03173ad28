"""Carrying a box from one frame to the next by optical flow (the median flow of Kalal et al. 2010)."""

from dataclasses import dataclass

import cv2
import numpy as np

from partlift.arrays import Array, Box, Pixels, Points2D
from partlift.geometry import boxes

_LONGEST_SIDE_PX = 1280  # Larger frames are shrunk: a box needs no more.
_AXIS = np.linspace(0.2, 0.8, 6)
_GRID = np.stack(np.meshgrid(_AXIS, _AXIS), axis=-1).reshape(-1, 2)
_PAIRS = np.triu_indices(len(_GRID), 1)
_RETURN_PX = 1.5  # A point that is followed there and back must come home within this.
_FEWEST_POINTS = 8


@dataclass(frozen=True, eq=False)
class Flow:
    """Two grey frames of one size. Boxes are shares of the frame, so its own size may change."""

    before: Array | None = None
    after: Array | None = None

    def advanced(self, pixels: Pixels) -> "Flow":
        shrink = min(1.0, _LONGEST_SIDE_PX / max(pixels.shape[:2]))
        size = np.maximum(np.multiply(pixels.shape[1::-1], shrink).astype(int), 1)
        grey = cv2.resize(
            cv2.cvtColor(pixels, cv2.COLOR_RGB2GRAY), size.tolist(), interpolation=cv2.INTER_AREA
        )
        return Flow(None if self.after is None else cv2.resize(self.after, size.tolist()), grey)

    def moved(self, box: Box, guess: Box) -> Box | None:
        """Where `box` has gone, looking first at `guess`; None if too few of its points can be followed."""
        if self.before is None or self.after is None:
            return None
        size = np.array(self.after.shape[::-1])
        start, hint = ((each[:2] + _GRID * each[2:]) * size for each in (box, guess))
        end, found = _follow(self.before, self.after, start, hint)
        back, returned = _follow(self.after, self.before, end, end + start - hint)
        good = found & returned & (np.linalg.norm(back - start, axis=1) < _RETURN_PX)
        if good.sum() < _FEWEST_POINTS:
            return None
        both = good[_PAIRS[0]] & good[_PAIRS[1]]
        spans = [np.linalg.norm(each[_PAIRS[0]] - each[_PAIRS[1]], axis=1)[both] for each in (start, end)]
        growth = np.median(spans[1] / (spans[0] + 1e-9))
        centre = np.median((end - growth * (start - boxes.centre(box) * size))[good], axis=0) / size
        return np.concatenate([centre - growth * box[2:] / 2, growth * box[2:]])


def _follow(first: Array, second: Array, points: Points2D, hints: Points2D) -> tuple[Points2D, Array]:
    ends, found, _ = cv2.calcOpticalFlowPyrLK(
        first,
        second,
        points.astype(np.float32),
        hints.astype(np.float32),
        winSize=(15, 15),
        flags=cv2.OPTFLOW_USE_INITIAL_FLOW,
    )
    return ends.reshape(-1, 2), found.ravel() > 0
