"""The M step for the parts' Gaussians, under the within- and across-triangle constraints.

The walk-around gives each part a 3D point, and so an expected place at each corner of each face. Both
constraints are quadratic penalties on the means' departures from those places.

Within a triangle, the map M from one key view to another is the shift that the walk-around showed for the
part between their pre-warped pictures. So the departures at a face's corners should be equal.

Across triangles, the faces that share a key view should put the part at one place in its picture.
"""

from dataclasses import replace

import numpy as np

from partlift.arrays import Array
from partlift.detectors.morphing.parts import Layout
from partlift.detectors.morphing.recipe import Recipe

PART_VARIANCE = 0.06  # Of a part that no photo shows, along one axis.
_VARIANCE_CELLS = 6.0  # What that counts for.
_TETHER = 1.0  # The precision that keeps a part that nothing else holds at its expected place.
_ROUNDS = 3


def placed(layout: Layout, moments: Array, recipe: Recipe) -> Layout:
    """Means and covariances that fit `moments` better, by coordinate ascent."""
    expected = layout.sphere.prewarped(layout.points)
    corners = expected.shape[2]
    blends, crossed = moments[..., :corners, :corners], moments[..., :corners, corners:]
    springs = recipe.within * (corners * np.eye(corners) - 1) + (recipe.across + _TETHER) * np.eye(corners)
    means, covariances = layout.means, layout.covariances
    for _ in range(_ROUNDS):
        precisions = np.linalg.inv(covariances)
        system = np.einsum("tkab,tkij->tkaibj", blends, precisions).reshape(*means.shape[:2], 2 * corners, -1)
        pull = (crossed - blends @ expected) @ precisions + recipe.across * _agreed(layout, means - expected)
        moved = np.linalg.solve(system + np.kron(springs, np.eye(2)), pull.reshape(*means.shape[:2], -1, 1))
        means = expected + moved.reshape(means.shape)
        scatter, cells = _scatter(means, moments)
        covariances = scatter / cells[..., None, None]
    return replace(layout, means=means, covariances=covariances)


def log_density(layout: Layout, moments: Array, recipe: Recipe) -> float:
    """What `placed` raises: the log density of the positions behind `moments`, less the penalties."""
    departures = layout.means - layout.sphere.prewarped(layout.points)
    scatter, cells = _scatter(layout.means, moments)
    misfit = (np.linalg.inv(layout.covariances) * scatter).sum()
    misfit += (cells * np.linalg.slogdet(layout.covariances)[1]).sum()
    within = ((departures[:, :, :, None] - departures[:, :, None]) ** 2).sum() / 2
    across = ((departures - _agreed(layout, departures)) ** 2).sum()
    return (
        -float(misfit + recipe.within * within + recipe.across * across + _TETHER * (departures**2).sum()) / 2
    )


def _agreed(layout: Layout, departures: Array) -> Array:
    """The nearest departures (T, K, C, 2) on which all faces round each key view agree."""
    sphere = layout.sphere
    pulls = np.zeros((len(sphere.angles_deg), departures.shape[1], 2))
    stiffness = np.tile(1e-9 * np.eye(2), (len(pulls), 1, 1))
    np.add.at(pulls, sphere.faces, departures.swapaxes(1, 2) @ sphere.prewarps)
    np.add.at(stiffness, sphere.faces, sphere.prewarps.swapaxes(2, 3) @ sphere.prewarps)
    return ((pulls @ np.linalg.inv(stiffness))[sphere.faces] @ sphere.prewarps.swapaxes(2, 3)).swapaxes(1, 2)


def _scatter(means: Array, moments: Array) -> tuple[Array, Array]:
    """The cells' scatter (T, K, 2, 2) about the morphed means, and their number, each with its prior."""
    corners = means.shape[2]
    to_residual = np.concatenate([-means, np.broadcast_to(np.eye(2), (*means.shape[:2], 2, 2))], axis=2)
    scatter = to_residual.swapaxes(2, 3) @ moments @ to_residual + _VARIANCE_CELLS * PART_VARIANCE * np.eye(2)
    return scatter, moments[..., :corners, :corners].sum(axis=(2, 3)) + _VARIANCE_CELLS
