"""The search for an object whose box is known, which tells much of its view."""

import numpy as np

from partlift.arrays import Array, Box
from partlift.detectors.linear.search import Hits, Search
from partlift.geometry import boxes
from partlift.parts.outline import free_sides

_SHIFTS = np.arange(-2, 3)  # Cells, round the place at which a shape fills the box.
_OUTWARDS = np.array([[-1], [-1], [1], [1]])
_GRID_SIGMA = 0.02  # Of the diagonal: what whole cells and whole levels add to the error of a shape's box.
_BOX_DOF = 4.0


def in_box(search: Search, batch: slice, box: Box, frame: Box, sigmas: Array) -> tuple[Hits, Array]:
    """A batch of shapes near the box on every level, and each hit's negative log chance of having it.

    `sigmas` (4,) are the errors of its sides, in diagonals. A shape may go on beyond a side that is cut.
    """
    shapes, free = np.arange(len(search.shapes))[batch], free_sides(box, frame)
    own, say = boxes.sides(search.shapes.boxes[batch]), (free + 1e-3).reshape(2, 2)
    spreads = np.outer(np.hypot(*search.shapes.boxes[batch, 2:].T), np.hypot(sigmas, _GRID_SIGMA)) + 1e-9
    found, costs = [], []
    for number, level in enumerate(search.levels):
        wanted = level.window.to_cells(boxes.sides(box).reshape(2, 2)).ravel() - 0.5
        filling = ((wanted - own).reshape(-1, 2, 2) * say).sum(axis=1) / say.sum(axis=0)
        last = np.subtract(level.window.cells, 1)[:, None]
        tried = np.clip(np.rint(filling)[..., None] + _SHIFTS, 0, last).astype(int)
        beyond = (np.tile(tried, (2, 1)) + (own - wanted)[..., None]) * _OUTWARDS
        gaps = np.where(free[:, None], beyond, np.minimum(beyond, 0)) / spreads[..., None]
        sides = (_BOX_DOF + 1) / 2 * np.log1p(gaps**2 / _BOX_DOF)
        across, down = (sides[:, :2] + sides[:, 2:]).swapaxes(0, 1)
        cells = np.stack(np.broadcast_arrays(tried[:, 0, None], tried[:, 1, :, None]), axis=-1)
        found.append(search.scored(number, shapes, cells.reshape(len(shapes), -1, 2)))
        costs.append((across[:, None] + down[..., None]).ravel())
    return Hits.joined(found), np.concatenate(costs)
