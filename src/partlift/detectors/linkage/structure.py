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

    def table(self) -> Array:
        """`placements` as (V, P, 2, 3), with NaN where a pose does not show a part."""
        table = np.full((len(self.pose_starts) - 1, len(self.canonical), 2, 3), np.nan)
        table[self.poses, self.shown] = self.placements
        return table

    def links(self) -> Array:
        """(P, P, 2, 3) the homography H and translation t of part j, when part i is seen from the front.

        It is NaN where j is then out of sight. Parts with H = I between them form one canonical view.
        """
        links = self.table()[self.canonical]
        links[..., 2] -= np.einsum("iik->ik", links[..., 2])[:, None]
        return links

    def passages(self) -> tuple[Array, Array]:
        """Between two poses: the mean [H | t] (V, V, 2, 3) of the parts that both show, and their count."""
        table = self.table()
        shows = np.isfinite(table[..., 0, 0])
        table = np.nan_to_num(table)
        inverses = np.zeros((*shows.shape, 3, 3))
        inverses[shows] = np.linalg.inv(np.insert(table[shows], 2, [0, 0, 1], axis=1))
        shared = shows.astype(float) @ shows.T
        sums = np.einsum("wpij,upjk->uwik", table, inverses, optimize=True)
        return sums / np.where(shared, shared, np.nan)[..., None, None], shared

    def aspects(self) -> tuple[Array, Array]:
        """The aspect graph: the N poses that are canonical views, and (N, N) the parts that join them.

        A part joins its own canonical view to each other one in which it shows.
        """
        views, joins = np.unique(self.canonical), np.zeros((len(self.pose_starts) - 1,) * 2, int)
        np.add.at(joins, (self.poses, self.canonical[self.shown]), 1)
        np.fill_diagonal(joins, 0)
        return views, (joins + joins.T)[np.ix_(views, views)]
