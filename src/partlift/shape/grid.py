"""Weak-perspective fits from a grid of views, in closed form: where every search for a pose begins.

Image points are complex numbers here, so that scale and tilt together are one factor.
"""

from dataclasses import dataclass

import numpy as np

from partlift.arrays import Array, Points3D, Rotations
from partlift.geometry.pose import view_rotation


def sphere_views(count: int, lowest_deg: float = -90, highest_deg: float = 90) -> Rotations:
    """`count` views without tilt, spread evenly between two elevations on a Fibonacci spiral."""
    low, high = np.sin(np.radians([lowest_deg, highest_deg]))
    elevation = np.degrees(np.arcsin(low + (high - low) * (np.arange(count) + 0.5) / count))
    azimuth = np.arange(count) * 180 * (3 - np.sqrt(5))
    return view_rotation(np.stack([azimuth, elevation, np.zeros(count)], axis=-1))


def tilted(views: Rotations, turn: Array) -> Rotations:
    """`views` (..., 3, 3) after turning their pictures by the angle of the complex `turn` (...)."""
    plane = (views[..., 0, :] + 1j * views[..., 1, :]) * np.exp(1j * np.angle(turn))[..., None]
    return np.stack([plane.real, plane.imag, np.broadcast_to(views[..., 2, :], plane.shape)], axis=-2)


@dataclass(frozen=True, eq=False)
class Moments:
    """Weighted sums that give the similarity from each of V projected shapes to each of N point sets.

    Attributes:
        projected: (V, K) the shape in each view.
        shape_centre: (N, V) its centroid under each object's weights.
        shape_energy: (N, V) its squared spread about that.
        centred: (N, K) the points about their centroid.
        energy: (N, 1) their squared spread.
        cross: (N, V) the correlation of the two.
    """

    projected: Array
    shape_centre: Array
    shape_energy: Array
    centred: Array
    energy: Array
    cross: Array

    @classmethod
    def of(cls, shape: Points3D, views: Rotations, points: Array, weights: Array) -> "Moments":
        """For a shape (K, 3), views (V, 3, 3), complex points (N, K) and their weights (N, K)."""
        projected = (views[:, 0] + 1j * views[:, 1]) @ shape.T
        total = weights.sum(1, keepdims=True) + 1e-12
        centred = points - (weights * points).sum(1, keepdims=True) / total
        shape_centre = (weights / total) @ projected.T
        shape_energy = weights @ squared(projected).T - total * squared(shape_centre)
        energy = (weights * squared(centred)).sum(1, keepdims=True)
        cross = (weights * centred) @ projected.conj().T
        return cls(projected, shape_centre, np.maximum(shape_energy, 1e-9), centred, energy, cross)

    def error(self, factor: Array) -> Array:
        """The weighted squared error (N, V) that is left after scaling and turning by `factor` (N, V)."""
        explained = 2 * (factor.conj() * self.cross).real - squared(factor) * self.shape_energy
        return np.maximum(self.energy - explained, 0)


def squared(values: Array) -> Array:
    return values.real**2 + values.imag**2


def distinct_best(costs: Array, views: Rotations, count: int, apart_deg: float) -> Array:
    """Indices (N, count) of the cheapest of `costs` (N, V) whose views are at least `apart_deg` apart."""
    close = views[:, 2] @ views[:, 2].T > np.cos(np.radians(apart_deg))
    costs, chosen = costs.copy(), []
    for _ in range(count):
        chosen.append(costs.argmin(1))
        costs[close[chosen[-1]]] = np.inf
    return np.stack(chosen, axis=1)
