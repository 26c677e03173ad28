"""The planar groups of matches between neighbouring views of one instance."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from partlift.arrays import Array, Points2D
from partlift.detectors.linkage.views import View
from partlift.matching import dense, epipolar, sequential
from partlift.parts.resemblance import resemblances
from partlift.parts.windows import cell_centres

# In cells. An object has about a hundred matches, which are mostly true, so a short search is enough.
_SEARCH = sequential.Search(noise=0.3, extent=40.0, plane_price=5.0, samples=18, tries=1, rounds=3)
_FEWEST_MATCHES = 8
_NEIGHBOURS = 4


@dataclass(frozen=True, eq=False)
class Passage:
    """The planes that lead from one view to the view `target`.

    Attributes:
        labels: (rows, columns) the plane of each cell, counted from 1, or 0.
        homographies: (K, 3, 3) from cells to the target's cells.
        frontality: (K,) each plane's area in the target over its area here, had the cameras one scale.
    """

    target: int
    labels: Array
    homographies: Array
    frontality: Array


def resemblance(views: Sequence[View]) -> Array:
    """(V, V) how alike the views look, which stands in for nearness where no angle is known."""
    places = [(cell_centres(*v.mask.shape).reshape(-1, 2) - v.frame[:2, 2]) / v.frame[0, 0] for v in views]
    return resemblances([view.features for view in views], [view.own for view in views], places)


def passages(views: Sequence[View], nearness: Array, rng: np.random.Generator) -> list[list[Passage]]:
    """For each view, its passages to those that are nearest by `nearness` (V, V)."""
    ranked = np.argsort(-nearness + np.diag([np.inf] * len(views)), axis=1)[:, : len(views) - 1]
    pairs = {(min(i, j), max(i, j)) for i, row in enumerate(ranked[:, :_NEIGHBOURS].tolist()) for j in row}
    found: list[list[Passage]] = [[] for _ in views]
    for i, j in sorted(pairs):
        a, b, _ = dense.match(views[i].features, views[j].features, views[i].own, views[j].own)
        if len(a) < _FEWEST_MATCHES:
            continue
        fundamental = epipolar.distant(a, b, _SEARCH.noise)
        # Distances across the epipolar lines are not foreshortened, so they give the change of scale.
        across_a, across_b = np.linalg.norm(fundamental[2, :2]), np.linalg.norm(fundamental[:2, 2])
        if min(across_a, across_b) < 0.3:
            continue
        reading = sequential.Ransac(a, b, _SEARCH, fundamental).run(rng)
        planes = reading.homographies / reading.homographies[:, 2:, 2:]
        frontality = np.linalg.det(planes) * (across_b / across_a) ** 2
        if len(planes) and (frontality > 0).all():
            found[i].append(Passage(j, _labels(views[i], a, reading.labels), planes, frontality))
            found[j].append(
                Passage(i, _labels(views[j], b, reading.labels), np.linalg.inv(planes), 1 / frontality)
            )
    return found


def _labels(view: View, points: Points2D, labels: Array) -> Array:
    """Each cell takes the label of the nearest match, if that is within a cell of it."""
    gaps = np.linalg.norm(view.cells[:, None] - points, axis=-1)
    grid = np.zeros(view.mask.shape, int)
    grid[view.own] = labels[gaps.argmin(axis=1)] * (gaps.min(axis=1) < 0.9)
    return grid
