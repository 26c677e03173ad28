"""The parametric box of Hejrati (2015), section 3.7.3, with its corners in whatever order the labels use."""

import itertools
from dataclasses import replace
from pathlib import Path

import numpy as np

from partlift.arrays import Array, Points3D, Rotations
from partlift.data.dataset import Category
from partlift.errors import InputError
from partlift.geometry.pose import MIRROR
from partlift.shape import axes, observations, symmetry
from partlift.shape.morphable import ShapeModel
from partlift.shape.observations import Observations

_CORNERS = np.array(list(itertools.product((-0.5, 0.5), repeat=3)))
_TELLING = 6  # The labelled corners that show how a box is numbered.
_MISFIT = 0.1  # The median error, as a share of the corners' spread, above which they are not a box's.


def rough_box(
    source: Path, category: Category, seen: Observations, rng: np.random.Generator
) -> tuple[Points3D, Rotations, Observations]:
    """The corners (8, 3) up to a flip in depth, with the views (N, 3, 3) of a sample of the objects."""
    if len(category.landmarks) != 8:
        raise InputError(
            f'{source}: --shape cuboid needs 8 corners, and "{category.name}" has {len(category.landmarks)} '
            "landmarks. Leave out the others with --drop, or use --shape learned."
        )
    seen = seen[seen.labelled.sum(1) >= _TELLING]
    observations.require_objects(source, category, len(seen), _TELLING)
    seen = seen.sample(100, rng)
    weights = seen.labelled[..., None] / seen.labelled.sum(1)[:, None, None]
    points = (seen.points_px - (seen.points_px * weights).sum(1, keepdims=True)) * seen.labelled[..., None]
    points /= np.linalg.norm(points, axis=(1, 2), keepdims=True) + 1e-9

    # Any box under an affine camera is a cube under another, so each numbering is a linear problem.
    numberings = _numberings()
    corners = numberings[:, None]
    corners = (corners - (corners * weights).sum(2, keepdims=True)) * seen.labelled[..., None]
    cameras = np.linalg.solve(corners.swapaxes(2, 3) @ corners, corners.swapaxes(2, 3) @ points)
    errors = np.linalg.norm(corners @ cameras - points, axis=(2, 3))
    best = np.log(errors + 0.02).mean(1).argmin()
    if np.median(errors[best]) > 2 * _MISFIT:
        raise InputError(
            f'{source}: the landmarks of "{category.name}" are not the corners of a box, in any one order. '
            "Go round every box in the same direction, or use --shape learned."
        )
    edges = cameras[best] @ np.array([1, 1j])
    sides = _sides(edges)
    plane = edges / sides
    left, _, right = np.linalg.svd(np.stack([plane.real, plane.imag], axis=1), full_matrices=False)
    rows = left @ right
    views = np.concatenate([rows, np.cross(rows[:, 0], rows[:, 1])[:, None]], axis=1)
    points = numberings[best] * sides
    # The refinement begins under the usual view prior, which expects z to be the vertical.
    frame = _upright(views, np.zeros(3))
    return points @ frame.T, views @ frame.T, seen


def oriented(shape: ShapeModel, views: Rotations, hints: Array, mirrored: bool, turns: int) -> ShapeModel:
    """The box in the object frame, with its symmetries: those of a cube unless the names give a front."""
    up = _upright(views, axes.named_direction(shape.mean, hints[:, 2]))[2]
    options = np.array([axis for axis in np.vstack([np.eye(3), -np.eye(3)]) if abs(axis @ up) < 0.5])
    frame = axes.frame_of(options[axes.forwardness(shape.mean, views, hints, up, options).argmax()], up)
    signs = np.sign(shape.mean @ frame.T)
    plain = turns == 1 and abs(hints[:, 0] @ signs[:, 0]) < 4
    group = symmetry.box_turns() if plain else symmetry.upright_turns(turns)
    sides = np.abs(group) @ np.ptp(shape.mean @ frame.T, axis=0)
    return replace(
        shape,
        mean=signs * sides.mean(0) / sides.mean(0).max() / 2,
        mirror=symmetry.renumbering(signs, np.diag(MIRROR)) if mirrored else None,
        turns=group,
        orders=np.array([symmetry.renumbering(signs, turn) for turn in group]),
        edges=np.argwhere(np.triu(signs @ signs.T == 1)),
    )


def faces(corners: Points3D) -> Array:
    """(12, 3) two triangles for each side, wound outwards."""
    triangles = []
    for axis, sign in itertools.product(range(3), (1, -1)):
        side = np.flatnonzero(corners[:, axis] * sign > 0)
        ring = side[
            np.argsort(sign * np.arctan2(corners[side, (axis + 2) % 3], corners[side, (axis + 1) % 3]))
        ]
        triangles += [ring[[0, 1, 2]], ring[[0, 2, 3]]]
    return np.array(triangles)


def _numberings() -> Array:
    """(840, 8, 3) the ways to number a cube's corners that no rotation or reflection makes the same."""
    orders = np.array([(0, *rest) for rest in itertools.permutations(range(1, 8))])
    place = np.argsort(orders, axis=1)
    return _CORNERS[orders[(place[:, 1] < place[:, 2]) & (place[:, 2] < place[:, 4])]]


def _sides(edges: Array) -> Array:
    """The box's proportions (3,) from its projected edges (N, 3), which are complex numbers.

    The squares of a cube's projected edges sum to zero (Gauss's theorem of axonometry).
    """
    squares = np.vstack([(edges**2).real, (edges**2).imag])
    lengths = np.sqrt((np.abs(edges) ** 2).mean(0))
    squares /= lengths**2
    # Views too alike to tell leave the box with the proportions that it shows.
    inverse = np.linalg.solve(squares.T @ squares / len(edges) + 0.02 * np.eye(3), np.ones(3))
    sides = lengths / np.sqrt(np.maximum(inverse, 0.05 * inverse.max()))
    return sides / sides.max()


def _upright(views: Rotations, named_up: Points3D) -> Array:
    """The rotation (3, 3) among a cube's that makes z the side that is named, or else seen, as the top."""
    up = named_up if named_up.any() else axes.up_axis(views, symmetric=False)
    turns = symmetry.box_turns()
    return turns[(turns[:, 2] @ up).argmax()]
