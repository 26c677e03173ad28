"""The scales at which a photo is searched."""

from collections.abc import Iterable
from dataclasses import dataclass, replace

import numpy as np

from partlift.arrays import Array
from partlift.parts.windows import Window

SMALLEST_CELLS = 2.0  # The least that an object can span and be found.
LARGEST_CELLS = 28.0  # The coarsest level shows the whole photo within this.
WHOLE_PHOTO_CELLS = 400  # The area of the coarsest level, which sets the time for a small photo.
# The area of the finest level at most, which bounds the time for a large photo. It may be far more where the
# training objects were themselves so small a share of their photos.
_MOST_CELLS, _MOST_CELLS_EVER = 4000, 60_000
_LEVEL_RATIO = 4.0
_SHARED_RATIO = 1.4  # A finest level no more than this above the coarsest serves as both.
_SMALL_OBJECT_PX = 48


@dataclass(frozen=True)
class Scales:
    """The smallest object to look for: in pixels, and as a share of the root of the photo's area."""

    smallest_px: float
    smallest_share: float
    photo_cells: int = WHOLE_PHOTO_CELLS

    @classmethod
    def of(cls, sides_px: Array, photo_areas_px: Array) -> "Scales":
        """From the longer sides of the training objects. Few labels reach down to a user's real limit."""
        small_px = float(np.percentile(sides_px, 10))
        share = float(np.percentile(sides_px / np.sqrt(photo_areas_px), 10))
        return cls(max(min(small_px, max(_SMALL_OBJECT_PX, small_px / 3)), 8.0), max(share, 1e-3))

    @classmethod
    def finest(cls, several: Iterable["Scales"]) -> "Scales":
        """Those that serve every category."""
        return cls(*np.min([(each.smallest_px, each.smallest_share) for each in several], axis=0).tolist())

    def down_to(self, side_px: float, width: int, height: int) -> "Scales":
        """Those that reach objects of `side_px` in a photo of this size, as far as any search can."""
        return replace(self, smallest_px=side_px, smallest_share=side_px / np.sqrt(width * height))

    def levels(self, width: int, height: int) -> list[float]:
        """Cells per pixel of each level, coarse to fine."""
        root = np.sqrt(width * height)
        coarsest = min(np.sqrt(self.photo_cells) / root, LARGEST_CELLS / max(width, height))
        by_pixels = min(SMALLEST_CELLS / self.smallest_px, np.sqrt(_MOST_CELLS) / root)
        by_share = min(SMALLEST_CELLS / self.smallest_share, np.sqrt(_MOST_CELLS_EVER)) / root
        finest = max(min(max(by_pixels, by_share), _MOST_CELLS / max(width, height)), coarsest)
        if finest <= _SHARED_RATIO * coarsest:
            return [finest]
        count = int(np.ceil(np.log(finest / coarsest) / np.log(_LEVEL_RATIO))) + 1
        return np.geomspace(coarsest, finest, count).tolist()

    def windows(self, width: int, height: int) -> list[Window]:
        """A window that covers the photo exactly, for each level."""
        size = np.array([width, height])
        grids = (np.maximum(np.rint(size * level), 1).astype(int) for level in self.levels(width, height))
        return [Window(size / 2, grid / size, (int(grid[0]), int(grid[1]))) for grid in grids]
