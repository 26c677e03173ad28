"""Pictures of linear templates, and sheets of captioned pictures."""

from collections.abc import Sequence
from functools import cache

import cv2
import numpy as np

from partlift.arrays import Array, Pixels, Points2D
from partlift.features import hog
from partlift.render import lettering

CELL_PX = 15
_GAP_PX, _CAPTION_PX = 6, 13
_PAPER = 48


def glyphs(templates: Array, components: Array) -> Pixels:
    """Pictures (F, side * CELL_PX, side * CELL_PX, 3) of templates (F, side, side, C).

    `components` (raw channels, c) made the first c channels. On HOG a stroke is an edge that the template
    rewards. On a network a cell's colour is its weights' direction, and its brightness their size.
    """
    count, side = templates.shape[:2]
    weights = templates[..., : components.shape[1]].astype(np.float32)
    if len(components) == hog.CHANNELS:
        raw, bins = weights @ components.T.astype(np.float32), hog.DIRECTIONS // 2
        edges = np.maximum(raw[..., : 3 * bins].reshape(count, side, side, 3, bins).sum(axis=-2), 0)
        cells = (edges[..., None, None] * _strokes(bins)).max(axis=3)[..., None].repeat(3, axis=-1)
    else:
        main = weights @ np.linalg.svd(weights.reshape(-1, weights.shape[-1]), full_matrices=False)[2][:3].T
        hues = 0.55 + 0.45 * main / (np.abs(main).max(axis=-1, keepdims=True) + 1e-12)
        block = np.pad(np.ones((CELL_PX - 2, CELL_PX - 2)), 1)[..., None]
        cells = (hues * np.linalg.norm(weights, axis=-1, keepdims=True))[:, :, :, None, None] * block
    pictures = cells.swapaxes(2, 3).reshape(count, side * CELL_PX, side * CELL_PX, 3)
    return (255 * np.clip(pictures / (np.percentile(pictures, 99.7) + 1e-12), 0, 1)).astype(np.uint8)


@cache
def _strokes(bins: int) -> Array:
    """(bins, CELL_PX, CELL_PX) the edge that runs across each direction of the gradient."""
    y, x = np.indices((CELL_PX, CELL_PX)) - CELL_PX // 2
    angles = np.arange(bins)[:, None, None] * np.pi / bins
    return np.maximum(1 - np.abs(x * np.cos(angles) + y * np.sin(angles)), 0) * (np.hypot(x, y) < CELL_PX / 2)


def composed(pictures: Pixels, cells: Points2D) -> tuple[Pixels, Points2D]:
    """Parts' `glyphs` (P, ...) laid over each other at `cells` (P, 2), and their centres in that picture."""
    corners, side_px = np.rint((cells - cells.min(axis=0)) * CELL_PX).astype(int), pictures.shape[1]
    canvas = np.zeros((*(corners.max(axis=0)[::-1] + side_px), 3), np.uint8)
    for picture, (x, y) in zip(pictures, corners, strict=True):
        place = canvas[y : y + side_px, x : x + side_px]
        np.maximum(place, picture, out=place)
    return canvas, corners + side_px / 2


def sheet(rows: Sequence[Sequence[Pixels | str | None]]) -> Pixels:
    """A table whose cells are pictures, words or empty. Each column is as wide as its widest."""
    table = [[_cell(each) for each in row] for row in rows]
    sizes = np.zeros((len(table), max(map(len, table)), 2), int)
    for row, cells in zip(sizes, table, strict=True):
        row[: len(cells)] = [cell.shape[:2] for cell in cells]
    heights, widths = sizes[..., 0].max(axis=1) + _GAP_PX, sizes[..., 1].max(axis=0) + _GAP_PX
    page = np.full((heights.sum() + _GAP_PX, widths.sum() + _GAP_PX, 3), _PAPER, np.uint8)
    for bottom, height, cells in zip(np.cumsum(heights), heights, table, strict=True):
        for left, cell in zip(np.cumsum(widths) - widths + _GAP_PX, cells, strict=False):
            top = bottom - (height - _GAP_PX + len(cell)) // 2
            page[top : top + len(cell), left : left + cell.shape[1]] = cell
    return page


def _cell(content: Pixels | str | None) -> Pixels:
    if content is None:
        return np.zeros((0, 0, 3), np.uint8)
    if isinstance(content, str):
        ink = lettering.line((content,), _CAPTION_PX) * ((255 - _PAPER) / 255) + _PAPER
        return cv2.cvtColor(ink.astype(np.uint8), cv2.COLOR_GRAY2RGB)
    return content
