"""The linkage structure: canonical parts, and where each lies as seen from every pose."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from partlift.arrays import Array, Points2D
from partlift.matching.dense import unit


@dataclass(frozen=True, eq=False)
class Linkage:
    """P canonical parts of Q points in all, which appear L times in V poses. Lengths are in `View.frame`.

    Attributes:
        points: (Q, 2) round their part's centre, as its canonical view shows them.
        appearance: (Q, C) the features there, whichever pose shows the part.
        part_starts: (P + 1,) each part's first point.
        canonical: (P,) the pose that sees each part most nearly from the front.
        shown: (L,) the parts that the poses show.
        placements: (L, 2, 3) the affine homography [H | t] of each, which has H = I in its canonical view.
        pose_starts: (V + 1,) each pose's first entry in `shown`.
    """

    points: Points2D
    appearance: Array
    part_starts: Array
    canonical: Array
    shown: Array
    placements: Array
    pose_starts: Array

    @cached_property
    def templates(self) -> Array:
        """`appearance`, with length 1."""
        return unit(self.appearance)

    @cached_property
    def wholes(self) -> Array:
        """(P, C) each part's look as one direction."""
        return unit(np.add.reduceat(self.templates, self.part_starts[:-1]))

    @cached_property
    def poses(self) -> Array:
        """The pose (L,) of each entry in `shown`."""
        return np.repeat(np.arange(len(self.pose_starts) - 1), np.diff(self.pose_starts))

    @cached_property
    def placed(self) -> tuple[Array, Points2D, Array]:
        """The points of all entries in `shown`: their numbers (T,), places (T, 2) and the starts (L + 1,)."""
        counts = np.diff(self.part_starts)[self.shown]
        starts = np.concatenate([[0], np.cumsum(counts)])
        numbers = np.arange(starts[-1]) + np.repeat(self.part_starts[self.shown] - starts[:-1], counts)
        maps = np.repeat(self.placements, counts, axis=0)
        return numbers, np.einsum("tij,tj->ti", maps[..., :2], self.points[numbers]) + maps[..., 2], starts

    @cached_property
    def _table(self) -> tuple[Array, Array, Array]:
        """Which pose shows which part (V, P), then the placements and their inverses (V, P, 3, 3), or 0."""
        shows = np.zeros((len(self.pose_starts) - 1, len(self.canonical)), bool)
        forth, back = np.zeros((2, *shows.shape, 3, 3))
        square, entries = np.insert(self.placements, 2, [0, 0, 1], axis=1), (self.poses, self.shown)
        shows[entries], forth[entries], back[entries] = True, square, np.linalg.inv(square)
        return shows, forth, back

    def links(self) -> Array:
        """(P, P, 2, 3) the homography H and translation t of part j, when part i is turned to face the front.

        It is read from i's canonical view or, if j is hidden there, from the pose with both in which i is
        largest. It is NaN where no pose shows both. Parts with H = I between them form a canonical view.
        """
        shows, forth, back = self._table
        parts = np.arange(len(self.canonical))
        areas = np.linalg.det(forth) + 1e3 * (np.arange(len(shows))[:, None] == self.canonical)
        poses = np.array([(area[:, None] * shows).argmax(axis=0) for area in areas.T])
        links = (back[poses, parts[:, None]] @ forth[poses, parts])[..., :2, :]
        return np.where((shows.T @ shows)[..., None, None], links, np.nan)

    def moves(self) -> tuple[Array, Array]:
        """Between two poses: the mean [H | t] (V, V, 2, 3) of the parts that both show, and their count."""
        shows, forth, back = self._table
        shared = shows.astype(float) @ shows.T
        sums = np.einsum("wpij,upjk->uwik", forth[..., :2, :], back, optimize=True)
        return sums / np.where(shared, shared, np.nan)[..., None, None], shared

    def aspects(self) -> tuple[Array, Array]:
        """The aspect graph: the N poses that are canonical views, and the number of links (N, N) between."""
        views = np.unique(self.canonical)
        members = (self.canonical == views[:, None]).astype(int)
        joins = members @ np.isfinite(self.links()[..., 0, 0]) @ members.T
        return views, joins - np.diag(np.diag(joins))
