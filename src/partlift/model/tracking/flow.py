"""Following points from one frame to the next by optical flow."""

from dataclasses import dataclass

import cv2
import numpy as np

from partlift.arrays import Array, Box, Pixels, Points2D
from partlift.geometry import boxes
from partlift.matching import optical_flow

_WINDOW_PX = (13, 13)
_REACH_PX = 40  # How far from its hint a point is looked for.
_RETURN_PX = 1.0  # A point that is followed there and back must come home within this.
_LEAST_CORRELATION = 0.6  # Of a point's surroundings before and after.
_PATCH = np.stack(np.meshgrid(*[np.linspace(-6, 6, 7)] * 2), axis=-1).reshape(-1, 2)
_FAINTEST_CORNER = 0.005  # As a share of the strongest.


def shrunk(picture: Array, zoom: float) -> Array:
    """Halving is several times faster than any other exact shrinking, so most of the way is by halves."""
    size = np.maximum(np.multiply(picture.shape[1::-1], zoom), 1).astype(int)
    while (2 * size <= picture.shape[1::-1]).all():
        picture = cv2.resize(picture, (picture.shape[1] // 2, picture.shape[0] // 2))
    return cv2.resize(picture, size.tolist())


@dataclass(frozen=True, eq=False)
class Flow:
    """Two grey frames in a row, which have `zoom` (2,) of their pixels to one of the video's."""

    before: Array
    after: Array
    zoom: Array

    @classmethod
    def onto(cls, pixels: Pixels, earlier: "Flow | None", longest_px: int) -> "Flow":
        """From the last frame of `earlier`, or else from `pixels` themselves."""
        grey = cv2.cvtColor(pixels, cv2.COLOR_RGB2GRAY) if pixels.ndim == 3 else pixels
        grey = shrunk(grey, min(1.0, longest_px / max(grey.shape)))
        before = grey if earlier is None else cv2.resize(earlier.after, grey.shape[::-1])
        return cls(before, grey, np.divide(grey.shape[::-1], pixels.shape[1::-1]))

    def corners(self, box: Box, count: int) -> Points2D:
        """At most `count` points of the later frame that are good to follow, spread over `box`."""
        low, region = self._region(boxes.corners(box) * self.zoom, 0)
        grey = self.after[region]
        if min(grey.shape) < 4:
            return np.zeros((0, 2))
        found = cv2.goodFeaturesToTrack(grey, count, _FAINTEST_CORNER, max(np.sqrt(grey.size / count) / 2, 2))
        return np.zeros((0, 2)) if found is None else (found[:, 0] + low + 0.5) / self.zoom

    def follow(self, points: Points2D, shift: Array) -> tuple[Points2D, Array]:
        """Where `points` (N, 2) have gone, looking first `shift` away; and whether each was found."""
        start, shift = points * self.zoom - 0.5, shift * self.zoom
        low, region = self._region(np.vstack([start, start + shift]), _REACH_PX)
        before, after, start = self.before[region], self.after[region], start - low
        if not before.size:
            return points, np.zeros(len(points), bool)
        end, found = optical_flow.follow(before, after, start, start + shift, _RETURN_PX, winSize=_WINDOW_PX)
        alike = (_patches(before, start) * _patches(after, end)).sum(axis=1) > _LEAST_CORRELATION
        return (end + low + 0.5) / self.zoom, found & alike

    def _region(self, points: Points2D, margin: int) -> tuple[Array, tuple[slice, slice]]:
        span = [points.min(axis=0) - margin, points.max(axis=0) + margin]
        low, high = np.clip(span, 0, self.after.shape[::-1]).astype(int)
        return low, np.s_[low[1] : high[1], low[0] : high[0]]


def _patches(grey: Array, points: Points2D) -> Array:
    """The surroundings of each point, with no mean and a length of 1."""
    places = (points[:, None] + _PATCH).astype(np.float32)
    levels = cv2.remap(
        grey, places[..., 0], places[..., 1], cv2.INTER_LINEAR, borderMode=cv2.BORDER_REPLICATE
    )
    levels = levels - levels.mean(axis=1, keepdims=True)
    return levels / (np.linalg.norm(levels, axis=1, keepdims=True) + 1e-6)
