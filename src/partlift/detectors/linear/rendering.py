"""From shapes and cameras to parts in a pyramid: Render of Hejrati (2015), eq. 3.4."""

from dataclasses import dataclass, fields
from functools import cached_property
from typing import Any

import numpy as np

from partlift.arrays import Array, Box, Points2D, Rotations
from partlift.detectors.linear.mixtures import Mixtures
from partlift.geometry import boxes
from partlift.parts.layout import Layout
from partlift.parts.pyramid import Geometry, diagonal
from partlift.parts.templates import Templates

_MOST_LIFT = 1  # Levels. Each further one adds to the tables, for the sake of a rare close-up.
_RIDGE = 0.02  # Of the line from a shape to its box. More gives every view the same margins.
_LEAST_BOX_SIGMA = 0.015


@dataclass(frozen=True, eq=False)
class Rendered:
    """V shapes of P parts, each about the middle of its parts and of the size that a level is searched for.

    Attributes:
        views: (V, 3, 3) from the object to the line of sight.
        points: (V, P, 2) in cells.
        scales: (V, P) how much larger each part is for being nearer (eq. 3.5), to the nearest level.
        mixtures: (V, P) the template of each.
        boxes: (V, 4) in cells.
    """

    views: Rotations
    points: Points2D
    scales: Array
    mixtures: Array
    boxes: Box

    def __len__(self) -> int:
        return len(self.views)

    def __getitem__(self, index: Any) -> "Rendered":
        return Rendered(*(getattr(self, field.name)[index] for field in fields(self)))

    @cached_property
    def cells(self) -> Array:
        """(V, P, 2) whole cells from the one that the shape is centred on."""
        return np.rint(self.points).astype(int)


def _unit(points: Points2D) -> tuple[Points2D, Points2D, Array]:
    """Shapes (V, P, 2) with a diagonal of 1 about their middles; those middles, and the diagonals."""
    middles, sizes = boxes.centre(boxes.around(points)), diagonal(points) + 1e-9
    return (points - middles[:, None]) / sizes[:, None, None], middles, sizes


def _terms(unit: Points2D) -> Array:
    return np.column_stack([unit.reshape(len(unit), -1), np.full(len(unit), 10.0)])


@dataclass(frozen=True, eq=False)
class Margins:
    """How far an object's box reaches beyond its parts, in diagonals, as a linear function of their places.

    `weights` is (2 P + 1, 4), and `sigmas` (4,) is the error of the left, top, right and bottom.
    """

    weights: Array
    sigmas: Array

    @classmethod
    def of(cls, points_px: Points2D, labelled: Box, free: Array) -> "Margins":
        """From N objects' parts (N, P, 2) and boxes, and the sides (N, 4) that the border does not cut."""
        unit, _, sizes = _unit(points_px)
        gaps = (boxes.sides(labelled) - boxes.sides(boxes.around(points_px))) / sizes[:, None]
        terms, weights, sigmas = _terms(unit), [], []
        for gap, known in zip(gaps.T, free.T, strict=True):
            trust, errors = known.astype(float), gap
            for _ in range(3):  # A box round the part in view of a half-hidden object is an outlier.
                stiffness = terms.T * trust @ terms + _RIDGE * len(terms) * np.eye(terms.shape[1])
                line = np.linalg.solve(stiffness, terms.T * trust @ gap)
                errors = np.abs(gap - terms @ line)
                sigma = max(1.48 * np.median(errors[known]), _LEAST_BOX_SIGMA) if known.any() else 1.0
                trust = known / (1 + (errors / (2 * sigma)) ** 2)
            weights.append(line)
            sigmas.append(sigma)
        return cls(np.array(weights).T, np.array(sigmas))

    def box(self, points: Points2D) -> Box:
        """The boxes (V, 4) of objects with parts (V, P, 2)."""
        unit, _, sizes = _unit(points)
        sides = boxes.sides(boxes.around(points)) + _terms(unit) @ self.weights * sizes[:, None]
        return boxes.from_corners(sides[:, :2], sides[:, 2:])


@dataclass(frozen=True, eq=False)
class Renderer:
    """Render of eq. 3.4: called on a set of shapes and cameras, it places their parts in a pyramid."""

    layout: Layout
    mixtures: Mixtures
    margins: Margins

    def __call__(self, templates: Templates, geometry: Geometry) -> Rendered:
        shape = self.layout.part_shape
        points, depths = _unit(templates.render(shape))[0], templates.in_camera(shape)[..., 2]
        lifts = np.log(depths.mean(axis=1, keepdims=True) / depths) / np.log(geometry.step)
        return Rendered(
            templates.views.astype(float),
            points * geometry.object_cells,
            geometry.step ** np.rint(lifts).clip(-_MOST_LIFT, _MOST_LIFT),
            self.mixtures.chosen(self.layout, templates),
            self.margins.box(points) * geometry.object_cells,
        )
