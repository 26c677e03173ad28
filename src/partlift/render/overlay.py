"""A transparent sheet over part of a photo, for smooth lines of any width."""

from typing import TypeAlias

import cv2
import numpy as np

from partlift.arrays import Array, Pixels, Points2D

Colour: TypeAlias = tuple[int, int, int]

_SHIFT = 4  # OpenCV takes positions in fixed point with this many bits after the point.
_SHEET_PX = 1200  # A smaller sheet is drawn enlarged, because OpenCV's line widths are whole numbers.


class Overlay:
    """Marks in the photo's own coordinates, kept within `low`..`high`. Later marks replace earlier."""

    def __init__(self, pixels: Pixels, low: Points2D, high: Points2D) -> None:
        size = pixels.shape[1::-1]
        self._low = np.floor(np.clip(low, 0, size)).astype(int)
        self._high = np.maximum(np.ceil(np.clip(high, 0, size)).astype(int), self._low)
        self._under = pixels[self._low[1] : self._high[1], self._low[0] : self._high[0]]
        height, width = self._under.shape[:2]
        self._zoom = int(np.clip(_SHEET_PX // max(height, width, 1), 1, 4))
        self._sheet = np.zeros((max(height, 1) * self._zoom, max(width, 1) * self._zoom, 4), np.uint8)

    def line(
        self, a: Points2D, b: Points2D, colour: Colour, width: float, opacity: float = 1, dash: float = 0
    ) -> None:
        ends = _clipped(a, b, self._low - width, self._high + width)
        if ends is None:
            return
        a, b = ends
        count = 2 * int(np.linalg.norm(b - a) / dash / 2) + 2 if dash else 2
        strokes = self._fixed(np.linspace(a, b, count)).reshape(-1, 2, 2)
        ink = _premultiplied(colour, opacity)
        cv2.polylines(self._sheet, list(strokes), False, ink, self._width(width), cv2.LINE_AA, _SHIFT)

    def polygon(self, corners: Points2D, colour: Colour, width: float, opacity: float = 1) -> None:
        for a, b in zip(corners, np.roll(corners, -1, axis=0), strict=True):
            self.line(a, b, colour, width, opacity)

    def circle(
        self, centre: Points2D, radius: float, colour: Colour, width: float = 0, opacity: float = 1
    ) -> None:
        """A ring, or with no `width` a disc."""
        if (centre + radius < self._low).any() or (centre - radius > self._high).any():
            return
        cv2.circle(
            self._sheet,
            self._fixed(centre).tolist(),
            round(radius * self._zoom * 2**_SHIFT),
            _premultiplied(colour, opacity),
            self._width(width) if width else cv2.FILLED,
            cv2.LINE_AA,
            _SHIFT,
        )

    def press(self) -> None:
        """Blend the marks into the photo."""
        if not self._under.size:
            return
        sheet = cv2.resize(self._sheet, self._under.shape[1::-1], interpolation=cv2.INTER_AREA)
        clear = cv2.cvtColor(255 - sheet[..., 3], cv2.COLOR_GRAY2RGB)
        showing = cv2.multiply(self._under, clear, scale=1 / 255)
        self._under[:] = cv2.add(showing, cv2.cvtColor(sheet, cv2.COLOR_RGBA2RGB))

    def _fixed(self, points_px: Points2D) -> Array:
        return np.round(((points_px - self._low) * self._zoom - 0.5) * 2**_SHIFT).astype(np.int32)

    def _width(self, width: float) -> int:
        return max(round(width * self._zoom) - 1, 1)  # Smoothing adds a pixel.


def _premultiplied(colour: Colour, opacity: float) -> list[float]:
    return [channel * opacity for channel in (*colour, 255)]


def _clipped(a: Points2D, b: Points2D, low: Points2D, high: Points2D) -> tuple[Points2D, Points2D] | None:
    """The part of a segment inside a rectangle (Liang and Barsky), so that far points cost nothing."""
    step = np.where(np.abs(b - a) < 1e-9, 1e-9, b - a)
    crossings = np.sort([(low - a) / step, (high - a) / step], axis=0)
    start, stop = max(crossings[0].max(), 0), min(crossings[1].min(), 1)
    if not start <= stop:
        return None
    return np.clip(a + start * step, low, high), np.clip(a + stop * step, low, high)
