"""How alike some views of one object are, place by place."""

from collections.abc import Sequence

import numpy as np

from partlift.arrays import Array, Points2D
from partlift.matching.dense import unit
from partlift.parts.windows import cell_centres

# Where views are compared, about the object's centroid and in its root mean square radius.
_SPOTS = (cell_centres(8, 8).reshape(-1, 2) / 4 - 1) * 1.7
_SPOT_SQUARE = 0.06


def distinctive(grids: Sequence[Array], masks: Sequence[Array]) -> list[Array]:
    """Unit features (..., C), less what the object's cells, which boolean `masks` mark, have in common."""
    means = [grid[mask].astype(np.float32).mean(axis=0) for grid, mask in zip(grids, masks, strict=True)]
    common = np.mean(means, axis=0)
    return [unit(grid - common) for grid in grids]


def resemblances(grids: Sequence[Array], masks: Sequence[Array], points: Sequence[Points2D]) -> Array:
    """Cosines (F, F) between views, from their `distinctive` features and all their cells' places."""
    sketches = []
    for grid, mask, places in zip(grids, masks, points, strict=True):
        gaps = ((_SPOTS[:, None] - places[mask.ravel()]) ** 2).sum(axis=2) / _SPOT_SQUARE
        sketches.append((np.exp(-np.minimum(gaps, 30)).astype(np.float32) @ grid[mask]).ravel())
    directions = unit(np.array(sketches))
    return directions @ directions.T
