"""The generative model of one category, with G key views, T faces of C corners, K parts and W words.

A photo has a face T and a morphing parameter S. Its proportions are drawn from a Dirichlet, and from them
each cell's part. A part draws the cell's words from multinomials and its position from a Gaussian, both
morphed between the face's key views. The last proportion is the clutter's, which lies anywhere.
"""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from partlift.arrays import Array
from partlift.detectors.morphing.sphere import Places, Sphere


@dataclass(frozen=True, eq=False)
class Layout:
    """Where a category's parts are, and how large.

    Attributes:
        points: (K, 3) the parts' places on the walk-around's object, which say how they move between views.
        concentrations: (G, K + 1) the Dirichlet's parameters, alpha.
        means: (T, K, C, 2) each part's place at each corner, pre-warped.
        covariances: (T, K, 2, 2) pre-warped.
    """

    sphere: Sphere
    points: Array
    concentrations: Array
    means: Array
    covariances: Array

    def morphed(self, places: Places) -> "Views":
        means = np.einsum("pkci,pc->pki", self.means[places.faces], places.blends)
        warps = places.postwarps[:, None]
        shares = self.sphere.weights(places) @ self.concentrations
        return Views(
            shares / shares.sum(axis=1, keepdims=True),
            (warps @ means[..., None])[..., 0],
            warps @ self.covariances[places.faces] @ warps.swapaxes(2, 3),
        )


@dataclass(frozen=True, eq=False)
class Views:
    """The parts in P pictures: `shares` (P, K + 1), `means` (P, K, 2) and `covariances` (P, K, 2, 2)."""

    shares: Array
    means: Array
    covariances: Array

    @cached_property
    def extents(self) -> tuple[Array, Array]:
        """The whole object's centroid (P, 2) and root mean square radius (P,)."""
        shares = self.shares[:, :-1] / self.shares[:, :-1].sum(axis=1, keepdims=True)
        centres = np.einsum("pk,pki->pi", shares, self.means)
        squares = ((self.means - centres[:, None]) ** 2).sum(axis=2) + np.einsum("pkii->pk", self.covariances)
        return centres, np.sqrt((shares * squares).sum(axis=1))

    def standardised(self) -> "Views":
        """Each with its centroid at 0 and a radius of 1."""
        centres, radii = self.extents
        radii = radii[:, None, None]
        return Views(
            self.shares, (self.means - centres[:, None]) / radii, self.covariances / radii[..., None] ** 2
        )


@dataclass(frozen=True, eq=False)
class PartModel:
    """`word_scores` (G, W, K) is the weighted log of each word's probability, eta, over the clutter's."""

    layout: Layout
    word_scores: Array


def monomials(points: Array) -> Array:
    """1, x, y, xx, xy, yy (N, 6) of points (N, 2), in which a Gaussian's logarithm is linear."""
    x, y = points.T
    return np.stack([np.ones_like(x), x, y, x * x, x * y, y * y], axis=1)


def log_gaussians(means: Array, covariances: Array) -> Array:
    """The coefficients (..., 6) of `monomials` for Gaussians (..., 2) and (..., 2, 2)."""
    a, b, c = covariances[..., 0, 0], covariances[..., 0, 1], covariances[..., 1, 1]
    determinant = a * c - b * b
    xx, xy, yy = c / determinant, -b / determinant, a / determinant
    x, y = xx * means[..., 0] + xy * means[..., 1], xy * means[..., 0] + yy * means[..., 1]
    constant = -(x * means[..., 0] + y * means[..., 1] + np.log(4 * np.pi**2 * determinant)) / 2
    return np.stack([constant, x, y, -xx / 2, -xy, -yy / 2], axis=-1)


def outline(mean: Array, covariance: Array, sigmas: float) -> Array:
    """A Gaussian's ellipse as a polygon (12, 2)."""
    turns = np.arange(12) * np.pi / 6
    return mean + sigmas * np.column_stack([np.cos(turns), np.sin(turns)]) @ np.linalg.cholesky(covariance).T
