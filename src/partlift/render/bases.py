"""A morphable shape's basis as a sheet of wireframes; Hejrati (2015), figure 3.3."""

from collections.abc import Sequence

import numpy as np

from partlift.arrays import Array, Pixels, Points2D
from partlift.data.dataset import Category
from partlift.geometry.pose import view_rotation
from partlift.render import glyphs
from partlift.render.drawing import neighbour_edges
from partlift.render.overlay import Colour, Overlay
from partlift.shape.morphable import ShapeModel

_MOST_BASES, _SIGMAS = 6, 2.5
_VIEWS_DEG = {"": (50, 20, 0), "from the side": (90, 0, 0)}
_UNIT_PX = 170
_MEAN, _LESS, _MORE, _DOT = (120, 120, 120), (64, 224, 255), (255, 214, 64), (255, 255, 255)


def edges_of(category: Category, shape: ShapeModel) -> Sequence[tuple[int, int]]:
    return category.edges or neighbour_edges(shape.mean)


def wireframe(
    picture: Pixels,
    points_px: Points2D,
    edges: Sequence[tuple[int, int]],
    facing: Array,
    colour: Colour,
    width: float = 1.5,
) -> Pixels:
    """`picture` with a shape drawn on it. Landmarks that are not `facing` end dashed edges."""
    marks = Overlay(picture, np.zeros(2), np.array(picture.shape[1::-1]))
    for a, b in edges:
        near = facing[a] and facing[b]
        marks.line(points_px[a], points_px[b], colour, width if near else 0.7 * width, dash=0 if near else 4)
    for point in points_px[facing]:
        marks.circle(point, 1.7 * width, colour)
    marks.press()
    return picture


def basis_shapes(category: Category, shape: ShapeModel) -> Pixels:
    """A column for the mean and for each leading basis shape, at both ends of its range, over the mean."""
    count, edges = min(len(shape.basis), _MOST_BASES), edges_of(category, shape)
    amounts = _SIGMAS * np.eye(count, len(shape.basis))
    rows: list[list[Pixels | str | None]] = [[None, "mean", *(f"basis {i + 1}" for i in range(count))]]
    for where, angles_deg in _VIEWS_DEG.items():
        view = view_rotation(np.array(angles_deg))
        facing, mean = shape.facing(view) > 0.5, _UNIT_PX * shape.mean @ view[:2].T
        ends = _UNIT_PX * shape.instance(np.array([-amounts, amounts])) @ view[:2].T
        half = np.abs(np.vstack([mean, ends.reshape(-1, 2)])).max(axis=0) + 10
        blank = np.zeros((*np.ceil(2 * half[::-1]).astype(int), 3), np.uint8)
        faint = wireframe(blank.copy(), mean + half, edges, facing, _MEAN, 1.0)
        first: Pixels | None = wireframe(blank, mean + half, edges, facing, _DOT)
        for sign, colour, shapes in (("-", _LESS, ends[0]), ("+", _MORE, ends[1]))[: 2 if count else 1]:
            drawn = (wireframe(faint.copy(), points + half, edges, facing, colour) for points in shapes)
            rows.append([f"{f'{sign}{_SIGMAS} sigma' if count else ''} {where}", first, *drawn])
            first = None
    return glyphs.sheet(rows)
