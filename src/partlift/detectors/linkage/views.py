"""One object's features, and the frame in which its parts are laid out."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from partlift.arrays import Array, Points2D
from partlift.learning.embedding import Embedding
from partlift.matching.dense import unit
from partlift.parts.foreground import own_cells
from partlift.parts.windows import cell_centres

_LEAST = 2.0  # Cells of radius. Parts that were squeezed onto a speck could fit it by chance.


@dataclass(frozen=True, eq=False)
class View:
    """`features` (rows, columns, C), and the probability `mask` (rows, columns) that a cell is the object's.

    The object's frame has its origin at the mask's centroid, and the mask's radius of gyration as its unit.
    """

    features: Array
    mask: Array

    @classmethod
    def of(cls, features: Array, mask: Array, embedding: Embedding) -> "View":
        """With the features in a category's own `embedding`, and of length 1."""
        return cls(unit(embedding(features)), mask)

    @cached_property
    def own(self) -> Array:
        """Which cells are the object's. There is at least one."""
        return own_cells(self.mask)

    @cached_property
    def cells(self) -> Points2D:
        """The centres (N, 2) of those."""
        return cell_centres(*self.mask.shape)[self.own].astype(float)

    @cached_property
    def frame(self) -> Array:
        """The similarity (3, 3) from the object's frame to cells."""
        places, weights = cell_centres(*self.mask.shape).reshape(-1, 2), self.mask.ravel() ** 2 + 1e-9
        x, y = centre = np.average(places, axis=0, weights=weights)
        radius = max(np.sqrt(np.average(((places - centre) ** 2).sum(axis=1), weights=weights)), _LEAST)
        return np.array([[radius, 0, x], [0, radius, y], [0, 0, 1]])

    def sample(self, points: Points2D) -> Array:
        """The features (N, C) at points (N, 2) in cells, interpolated."""
        last = np.array(self.mask.shape[::-1]) - 1
        inside = np.clip(points - 0.5, 0, last)
        low = inside.astype(int)
        (left, top), (right, bottom) = low.T, np.minimum(low + 1, last).T
        across, down = (inside - low).T[..., None].astype(np.float32)
        grid = self.features
        upper = grid[top, left] * (1 - across) + grid[top, right] * across
        return upper * (1 - down) + (grid[bottom, left] * (1 - across) + grid[bottom, right] * across) * down
