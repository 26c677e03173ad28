"""Finding the object in photos that have no label: it is what their middles share and their corners lack."""

from collections.abc import Sequence

import numpy as np
from scipy import sparse
from scipy.signal import find_peaks
from scipy.sparse.linalg import cg

from partlift.arrays import Array
from partlift.matching.dense import unit
from partlift.parts.foreground import Separator
from partlift.parts.windows import cell_centres
from partlift.probability import sigmoid

_RIDGE = 0.1  # Against the mean variance.
_SHARPNESS = 10.0  # Logits between the mean object cell and the mean cell of the surroundings.
_MOST_CELLS = 3000  # Of the graph, whose cost is quadratic.
_NEIGHBOURS = 12
_ANCHORING = 0.01  # How firmly a cell keeps its own hint. More leaves the outer parts off a large object.
_LARGEST_SHARE = 0.9  # Of all cells, that the object may have.
_WORST_CUT = 0.24  # Against 1 for a random one.
_GAP = 1.5  # A cut is at an object's edge if those on both sides of it sever this many times as much.


def separator(grids: Sequence[Array], hints: Sequence[Array] | None = None) -> Separator | None:
    """Learn the object's cells from grids (rows, columns, C), and rough masks or else the grids' middles.

    The hints spread among cells that look alike, and the normalised cut (Shi and Malik 2000) of the result
    is where the object ends. Fisher's discriminant carries that over to any other cell. The result is
    None if the features show no such end.
    """
    cells = np.vstack([grid.reshape(-1, grid.shape[-1]) for grid in grids]).astype(np.float32)
    if hints is None:
        radii = np.concatenate([_radii(*grid.shape[:2]).ravel() for grid in grids])
        inside, outside = np.exp(-((radii / 0.2) ** 2)), sigmoid(12 * (radii - 1.0))
    else:
        inside = np.concatenate([hint.ravel() for hint in hints])
        outside = 1 - inside
    some = np.random.default_rng(0).permutation(len(cells))[:_MOST_CELLS]
    cells = cells[some]
    own = _cut(_graph(cells), inside[some] + 1e-6, outside[some] + 1e-6)
    if own is None:
        return None
    on, off = cells[own].mean(axis=0), cells[~own].mean(axis=0)
    spread = np.cov(cells - np.where(own[:, None], on, off), rowvar=False)
    spread += (_RIDGE * np.trace(spread) / len(spread) + 1e-6) * np.eye(len(spread))
    direction = np.linalg.solve(spread, on - off)
    weights = _SHARPNESS * direction / max(float(direction @ (on - off)), 1e-6)
    return Separator(weights.astype(np.float32), -float(weights @ (on + off)) / 2)


def filling(grid: Array) -> Array:
    """The mask of an object that is taken to fill its picture."""
    return sigmoid(10 * (1.05 - _radii(*grid.shape[:2]))).astype(np.float32)


def _radii(rows: int, columns: int) -> Array:
    """Each cell's distance from the middle, which is 1 at the middle of a side."""
    return np.linalg.norm(2 * cell_centres(rows, columns) / np.array([columns, rows]) - 1, axis=-1)


def _graph(cells: Array) -> sparse.csr_array:
    """Each cell joined to those that look most like it."""
    looks = unit(cells)
    nearest = np.argpartition(-looks @ looks.T, _NEIGHBOURS, axis=1)[:, :_NEIGHBOURS]
    starts = _NEIGHBOURS * np.arange(len(cells) + 1)
    edges = sparse.csr_array((np.ones(nearest.size), nearest.ravel(), starts), shape=(len(cells),) * 2)
    return edges + edges.T


def _cut(graph: sparse.csr_array, inside: Array, outside: Array) -> Array | None:
    """Which nodes are the object's: up to the first gap, since the next is round what it stands on."""
    degrees = graph.sum(axis=1)
    system = sparse.diags_array((1 + _ANCHORING) * degrees) - graph
    inside, outside = inside / inside.sum(), outside / outside.sum()
    order = np.argsort(-cg(system, degrees * (inside - outside), rtol=1e-4)[0])
    ordered = graph[order][:, order]
    severed = np.cumsum(degrees[order] - ordered.diagonal() - 2 * sparse.tril(ordered, -1).sum(axis=1))
    count = int(_LARGEST_SHARE * len(order))
    share = np.cumsum(degrees[order])[:count] / degrees.sum()
    cost = (severed[:count] / degrees.sum() + 1e-3) / (share * (1 - share))
    obeyed = np.cumsum((inside - outside)[order])[:count]
    gaps = [at for at in find_peaks(-np.log(cost), prominence=np.log(_GAP))[0] if obeyed[at] > 0.5]
    last = gaps[0] if gaps else (np.maximum(obeyed, 0) / cost).argmax()
    return np.isin(np.arange(len(order)), order[: last + 1]) if cost[last] < _WORST_CUT else None
