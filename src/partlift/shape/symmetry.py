"""Mirror and turn symmetries, as linear maps of a flattened shape."""

import itertools

import numpy as np

from partlift.arrays import Array, Points3D, Rotations
from partlift.geometry.pose import MIRROR
from partlift.shape.morphable import ShapeModel


def upright_turns(count: int) -> Rotations:
    """The `count` (1, 2 or 4) equal turns about z, the identity first."""
    quarter = np.array([[0.0, -1, 0], [1, 0, 0], [0, 0, 1]])
    return np.array([np.linalg.matrix_power(quarter, step * 4 // count) for step in range(count)])


def box_turns() -> Rotations:
    """The 24 rotations of a cube, the identity first."""
    signed = [
        np.eye(3)[list(axes)] * signs
        for axes in itertools.permutations(range(3))
        for signs in itertools.product((1, -1), repeat=3)
    ]
    return np.array([turn for turn in signed if np.linalg.det(turn) > 0])


def renumbering(points: Points3D, turn: Array) -> Array:
    """The permutation (K,) for which `points[order]` is nearest to `points @ turn.T`."""
    from scipy.optimize import linear_sum_assignment

    return linear_sum_assignment((((points @ turn.T)[:, None] - points) ** 2).sum(-1))[1]


def turn_maps(shape: ShapeModel) -> list[Array]:
    """A (3 K, 3 K) matrix for each of the shape's turns. Each leaves the mean as it is."""
    return [_map(turn, order) for turn, order in zip(shape.turns, shape.orders, strict=True)]


def mirror_projection(shape: ShapeModel) -> Array:
    """The (3 K, 3 K) matrix that makes a shape mirror-symmetric; the identity if it need not be."""
    identity = np.eye(shape.mean.size)
    return identity if shape.mirror is None else (identity + _map(np.diag(MIRROR), shape.mirror)) / 2


def pooled(shape: ShapeModel, values: Array) -> Array:
    """Per-landmark `values` (K,) averaged over the landmarks that symmetry makes alike."""
    values = values[shape.orders].mean(0)
    return values if shape.mirror is None else (values + values[shape.mirror]) / 2


def _map(turn: Array, order: Array) -> Array:
    return np.kron(np.eye(len(order))[order], turn.T)
