"""Matches between two grids of features, which need no texture."""

import numpy as np

from partlift.arrays import Array, Points2D

_SHARPNESS = 20.0  # How strongly the best cell outweighs its neighbours, for each unit of cosine.
_ROUND_TRIP = 1.5  # Cells. A surface that turns away shrinks, so several cells may share one match.


def unit(features: Array) -> Array:
    """Feature vectors (..., C) scaled to length 1, in single precision."""
    vectors = features.astype(np.float32)
    return vectors / np.maximum(np.linalg.norm(vectors, axis=-1, keepdims=True), 1e-6)


def match(
    grid_a: Array, grid_b: Array, mask_a: Array | None = None, mask_b: Array | None = None
) -> tuple[Points2D, Points2D, Array]:
    """Cells of `grid_a`, their places in `grid_b`, and the cosines, where the match also leads back.

    Grids are (rows, columns, C), and only cells within the boolean masks take part. Places are x, y in
    cells, with the first cell's centre at 0.5, and finer than a cell in `grid_b`.
    """
    (cells_a, vectors_a), (cells_b, vectors_b) = _cells(grid_a, mask_a), _cells(grid_b, mask_b)
    if not len(cells_a) or not len(cells_b):
        return np.zeros((0, 2)), np.zeros((0, 2)), np.zeros(0)
    cosines = vectors_a @ vectors_b.T
    best = cosines.argmax(axis=1)
    kept = np.linalg.norm(cells_a[cosines.argmax(axis=0)[best]] - cells_a, axis=1) <= _ROUND_TRIP
    cosines, best = cosines[kept], best[kept]
    peaks = cosines.max(axis=1)
    beside = (np.abs(cells_b[best, :1] - cells_b[:, 0]) <= 1) & (
        np.abs(cells_b[best, 1:] - cells_b[:, 1]) <= 1
    )
    weights = beside * np.exp(_SHARPNESS * (cosines - peaks[:, None]))
    return cells_a[kept], weights @ cells_b / weights.sum(axis=1, keepdims=True), peaks


def _cells(grid: Array, mask: Array | None) -> tuple[Points2D, Array]:
    rows, columns = np.nonzero(np.ones(grid.shape[:2], bool) if mask is None else mask)
    return np.column_stack([columns, rows]) + 0.5, unit(grid[rows, columns])
