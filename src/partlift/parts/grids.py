"""Features under a window, on a grid of about the same fineness whatever their kind."""

import itertools
from dataclasses import dataclass

import numpy as np

from partlift.arrays import Array, Pixels
from partlift.features.protocol import Extractor
from partlift.parts.windows import Window

_TILE_CELLS, _TILE_MARGIN = 32, 2  # Attention's cost is quadratic in a picture's area, so levels are tiled.
_LEAST_CELL_PX = 12


@dataclass(frozen=True)
class Grids:
    """Features under windows. Small cells, such as HOG's, are grouped, so that every kind sees as much."""

    extractor: Extractor

    @property
    def _group(self) -> int:
        return -(-_LEAST_CELL_PX // self.extractor.cell_px)

    @property
    def cell_px(self) -> int:
        return self._group * self.extractor.cell_px

    def of_picture(self, picture: Pixels) -> Array:
        """Features (rows, columns, channels) of a picture that `Window.cut` made."""
        fine, group = self.extractor(picture), self._group
        rows, columns = fine.shape[0] // group, fine.shape[1] // group
        return fine.reshape(rows, group, columns, -1).swapaxes(1, 2).reshape(rows, columns, -1)

    def under(self, window: Window, pixels: Pixels) -> Array:
        """Features (rows, columns, channels) of any window."""
        picture, side = window.cut(pixels, self.cell_px), self.cell_px
        down, across = (_tiles(cells) for cells in window.cells[::-1])

        def tile(spans: tuple[tuple[slice, slice], tuple[slice, slice]]) -> Array:
            (rows, kept_rows), (columns, kept_columns) = spans
            part = picture[rows.start * side : rows.stop * side, columns.start * side : columns.stop * side]
            return self.of_picture(np.ascontiguousarray(part))[kept_rows, kept_columns]

        tiles = [tile(spans) for spans in itertools.product(down, across)]
        return np.vstack([np.hstack(tiles[i : i + len(across)]) for i in range(0, len(tiles), len(across))])


def _tiles(cells: int) -> list[tuple[slice, slice]]:
    """Overlapping spans that cover `cells`, each with the part of itself that is kept."""
    count = 1 if cells <= _TILE_CELLS else -(-cells // (_TILE_CELLS - 2 * _TILE_MARGIN))
    spans = []
    for start, stop in itertools.pairwise(np.linspace(0, cells, count + 1).astype(int)):
        first = max(start - _TILE_MARGIN, 0)
        spans.append((slice(first, min(stop + _TILE_MARGIN, cells)), slice(start - first, stop - first)))
    return spans
