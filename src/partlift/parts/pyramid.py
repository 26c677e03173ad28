"""The feature pyramid, on HOG or a network's features.

HOG is computed afresh for each level. A network costs a hundred times as much and changes little with
scale, so it runs once or twice, and the levels are resampled from that.
"""

from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np

from partlift.arrays import Array, Box, Pixels, Points2D
from partlift.geometry import boxes
from partlift.learning.embedding import Embedding
from partlift.parts.grids import Grids
from partlift.parts.levels import Level
from partlift.parts.look import Look
from partlift.parts.windows import Window

# The area of the finest level at most, which bounds the time for a large photo. It may be far more where the
# training objects were themselves so small a share of their photos.
_MOST_CELLS, _MOST_CELLS_EVER = 8000, 120_000
_LONGEST_CELLS = 2000
_LARGEST_OBJECT = 1.25  # Of the photo's diagonal, since the border may cut it.
_CONTEXT = 0.12  # Of a box's diagonal: how much a close look shows on each side of it.
# Of a time budget, for HOG. Searching a level takes several times as long as making it.
_FEATURES_SHARE = 0.13
_MOST_UPSAMPLING = 2.5  # Beyond this a level comes from a finer pass of the network, if there is one.


def diagonal(points: Points2D) -> Array:
    """The size (...) of objects with parts (..., P, 2), which decides their level."""
    return np.linalg.norm(np.ptp(points, axis=-2), axis=-1)


@dataclass(frozen=True)
class Geometry:
    """How finely a detector sees.

    Attributes:
        object_cells: An object belongs to the level on which its `diagonal` is this many cells.
        side: Of a template, in cells; odd.
        channels: Principal components of the features, and one more that marks the outside of the photo.
        per_octave: Levels for each halving of the size.
    """

    object_cells: float
    side: int
    channels: int
    per_octave: int

    @property
    def step(self) -> float:
        return 2 ** (1 / self.per_octave)

    @property
    def template_size(self) -> int:
        return self.side**2 * self.channels


def is_dense(grids: Grids) -> bool:
    """Whether the features are cheap enough to compute for every level."""
    return grids.extractor.identity.name == "hog"


def raw_features(grids: Grids, window: Window, pixels: Pixels) -> Array:
    """The extractor's features (rows, columns, C) under a window, before they are embedded."""
    if is_dense(grids):
        return grids.extractor(window.cut(pixels, grids.extractor.cell_px))
    return grids.under(window, pixels)


def window_over(box: Box, cells_per_px: float) -> Window:
    """The upright window at that scale whose whole cells come nearest to the box."""
    columns, rows = np.maximum(np.rint(box[2:] * cells_per_px), 1).astype(int).tolist()
    return Window(boxes.centre(box), np.full(2, cells_per_px), (columns, rows))


@dataclass(frozen=True, eq=False)
class Stack:
    """Levels, coarse to fine and each `Geometry.step` finer than the last, in little memory until used."""

    windows: Sequence[Window]
    sources: Sequence[Level]

    @property
    def cells(self) -> int:
        return sum(window.cells[0] * window.cells[1] for window in self.windows)

    def compact(self) -> "Stack":
        return replace(
            self, sources=[replace(s, features=s.features.astype(np.float16)) for s in self.sources]
        )

    def levels(self) -> list[Level]:
        return [self.level(window) for window in self.windows]

    def level(self, window: Window) -> Level:
        """Under one of `windows`, or any other upright window."""
        if own := [source for source in self.sources if source.window is window]:
            return replace(own[0])
        wanted = window.cells_per_px[0] / _MOST_UPSAMPLING
        source = next((s for s in self.sources if s.window.cells_per_px[0] >= wanted), self.sources[-1])
        first, last = source.window.to_cells(window.to_px(np.array([(0, 0), window.cells])))
        across, down = map(_resampling, first, last, window.cells, source.window.cells)
        return Level(window, across @ np.tensordot(down, source.features.astype(np.float32), 1), source.side)


def _resampling(first: float, last: float, count: int, available: int) -> Array:
    """(count, available) linear interpolation, which averages where it shrinks."""
    step = (last - first) / count
    places = np.clip(first + step * (np.arange(count) + 0.5), 0.5, available - 0.5)
    weights = np.maximum(1 - np.abs(places[:, None] - np.arange(available) - 0.5) / max(step, 1), 0)
    return (weights / weights.sum(axis=1, keepdims=True)).astype(np.float32)


@dataclass(frozen=True, eq=False)
class Pyramid:
    """The smallest `diagonal` to look for is `smallest_px`, or `smallest_share` of the root of the area."""

    geometry: Geometry
    embedding: Embedding
    smallest_px: float
    smallest_share: float

    def windows(self, width: int, height: int) -> list[Window]:
        root, cells = np.sqrt(width * height), self.geometry.object_cells
        by_pixels = min(cells / self.smallest_px, np.sqrt(_MOST_CELLS) / root)
        by_share = min(cells / self.smallest_share, np.sqrt(_MOST_CELLS_EVER)) / root
        finest = min(
            max(by_pixels, by_share), 2 * cells / self.smallest_px, _LONGEST_CELLS / max(width, height)
        )
        coarsest = cells / (_LARGEST_OBJECT * np.hypot(width, height))
        count = max(round(np.log2(finest / coarsest) * self.geometry.per_octave), 0)
        scales = max(finest, coarsest) * self.geometry.step ** np.arange(-count, 1.0)
        return [window_over(np.array([0, 0, width, height], float), scale) for scale in scales]

    def of_photo(self, look: Look) -> Stack:
        def compute() -> Stack:
            windows = self.windows(*look.size)
            if is_dense(look.grids):
                timely = look.in_time(windows, _FEATURES_SHARE)
                raw = [(window, raw_features(look.grids, window, look.pixels)) for window in timely]
                windows = windows[: len(raw)]
            else:
                raw = look.pyramid()
            return Stack(windows, [self.embedded(window, features) for window, features in raw])

        return look.once(self, compute)

    def close_windows(self, box: Box, sizes: Array) -> list[Window]:
        """A window round `box` for objects of each of the falling diagonals `sizes`, in pixels."""
        seen = boxes.grown(box, _CONTEXT * np.hypot(*box[2:]))
        return [window_over(seen, self.geometry.object_cells / size) for size in sizes]

    def close_sources(self, grids: Grids, box: Box, windows: list[Window]) -> list[Window]:
        """Where features are computed for `close_windows`: under each for HOG, and once for a network."""
        return windows if is_dense(grids) else self.close_windows(box, np.hypot(*box[2:, None]))

    def of_box(self, look: Look, box: Box, sizes: Array) -> Stack:
        """A close look, with the levels of `close_windows`. It costs one small pass of a network."""
        windows = self.close_windows(box, sizes)
        computed = self.close_sources(look.grids, box, windows)
        return Stack(windows, [self.under(look.grids, window, look.pixels) for window in computed])

    def under(self, grids: Grids, window: Window, pixels: Pixels) -> Level:
        """The level under any window, which may be turned, mirrored or partly outside the photo."""
        level = self.embedded(window, raw_features(grids, window, pixels))
        return level.within(np.array([0, 0, *pixels.shape[1::-1]]))

    def embedded(self, window: Window, raw: Array) -> Level:
        """Scaled so that a patch's length is about 1."""
        features = np.zeros((*raw.shape[:2], self.geometry.channels), np.float32)
        features[..., :-1] = self.embedding(raw) * np.float32(self.geometry.template_size**-0.5)
        return Level(window, features, self.geometry.side)
