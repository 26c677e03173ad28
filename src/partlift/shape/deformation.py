"""One step of non-rigid structure from motion; Hejrati (2015), section 2.4.

Each object's pose and coefficients are integrated out about its fit, which leaves a linear Gaussian model
of the mean shape and its covariance. The mean takes a Gauss-Newton step, and the covariance the
minorise-maximise step for variance components, which needs a tenth of the rounds of plain EM.
"""

from dataclasses import dataclass, replace

import numpy as np

from partlift.arrays import Array, Points3D
from partlift.shape import symmetry
from partlift.shape.descent import LOG_FOCAL, U
from partlift.shape.fitting import Fits
from partlift.shape.morphable import STUDENT_DOF, ShapeModel, ViewPrior
from partlift.shape.observations import Observations
from partlift.shape.posing import label_variance, residuals

MOST_BASES = 12  # More describe large data sets a little better, and slow every fit.
_PRIOR_OBJECTS = 4.0  # What the generic deformations, noise and views each weigh against the data.
_STRETCH, _BEND, _BEND_REACH = 0.1, 0.02, 0.35  # The generic deformations, in model units.
_ANCHOR_SIGMA = 0.06  # Of the mean about the first shape: it holds what the views leave open.
_LEAST_NOISE = 0.001
_LEAST_VIEW_SIGMA = 0.05  # Radians. Less would let a fixed rig's photos hold a pose against the landmarks.


@dataclass(frozen=True, eq=False)
class Variation:
    """A shape in the course of learning.

    Attributes:
        shape: As it stands. Its basis is the leading part of `covariance`.
        covariance: (3 K, 3 K) of the objects' shapes.
        anchor: (K, 3) the first shape.
    """

    shape: ShapeModel
    covariance: Array
    anchor: Points3D

    @classmethod
    def generic(cls, shape: ShapeModel) -> "Variation":
        """The variation that any object might have."""
        return _with_covariance(shape, _generic(shape), shape.mean)

    def turned(self, frame: Array) -> "Variation":
        """The same in another object frame, whose axes are the rows of `frame` (3, 3)."""
        shape = replace(self.shape, mean=self.shape.mean @ frame.T, basis=self.shape.basis @ frame.T)
        each = np.kron(np.eye(len(shape.mean)), frame)
        return Variation(shape, each @ self.covariance @ each.T, self.anchor @ frame.T)


def improve(variation: Variation, seen: Observations, fits: Fits, vary: bool = True) -> Variation:
    """A likelier mean, noise, view prior and, if `vary`, covariance, given the `fits` of `seen`."""
    shape = variation.shape
    gaps, weights = residuals(seen, fits)
    shape = replace(shape, noise=_noise(shape, seen, fits, gaps, weights), views=_views(shape, fits))
    if shape.kind == "known":
        return replace(variation, shape=shape)
    gradients, curvature = _linearised(fits, gaps, weights)

    space = _deformations(shape)
    free = _span(np.mean(symmetry.turn_maps(shape), axis=0) @ space @ space.T)
    pull = gradients.sum(0) + (variation.anchor - shape.mean).ravel() / _ANCHOR_SIGMA**2
    stiffness = free.T @ curvature @ free + np.eye(free.shape[1]) / _ANCHOR_SIGMA**2
    step = free @ np.linalg.solve(stiffness, free.T @ pull)
    shape = replace(shape, mean=shape.mean + step.reshape(-1, 3))
    if not vary:
        return replace(variation, shape=shape)

    gradients -= gradients.mean(0)
    maps = [each @ space for each in symmetry.turn_maps(shape)]
    scatter = np.mean([(gradients @ each).T @ (gradients @ each) for each in maps], axis=0)
    curvature = np.mean([each.T @ curvature @ each for each in maps], axis=0)
    current = space.T @ variation.covariance @ space + 1e-9 * np.eye(space.shape[1])
    root = _power(curvature + _PRIOR_OBJECTS * np.linalg.inv(current), 0.5)
    target = current @ scatter @ current + _PRIOR_OBJECTS * space.T @ _generic(shape) @ space
    back = space @ np.linalg.inv(root)
    return _with_covariance(shape, back @ _power(root @ target @ root, 0.5) @ back.T, variation.anchor)


def _linearised(fits: Fits, gaps: Array, weights: Array) -> tuple[Array, Array]:
    """Each object's gradient (N, 3 K) of its log evidence in its shape, and their total curvature."""
    count, landmarks = weights.shape
    # Moving a landmark is moving the origin by as much, whose effect the Jacobian holds already.
    inverse_depth = fits.jacobian[:, :, 0, U, None, None]
    undistorted, _ = fits.frames.to_pinhole(fits.points_px, weights)
    sideways = (
        fits.rotation[:, None, :2]
        - (undistorted / fits.focal_px[:, None, None])[..., None] * fits.rotation[:, None, 2:]
    )
    slopes = sideways * inverse_depth * fits.scale_px[:, None, None, None]
    weighted = (slopes * weights[..., None, None]).swapaxes(-1, -2)
    gradients = (weighted @ gaps[..., None]).reshape(count, -1)
    coupling = (weighted @ fits.jacobian).reshape(count, 3 * landmarks, -1)
    curvature = -np.tensordot(coupling @ fits.covariance, coupling, axes=([0, 2], [0, 2]))
    blocks, each = curvature.reshape(landmarks, 3, landmarks, 3), np.arange(landmarks)
    blocks[each, :, each] += (weighted @ slopes).sum(0)
    return gradients, blocks.reshape(curvature.shape)


def _noise(shape: ShapeModel, seen: Observations, fits: Fits, gaps: Array, weights: Array) -> Array:
    """Each landmark's noise, scaled by its squared residuals over the freedom that the fits left it."""
    share = fits.noise_px**2 / label_variance(seen, fits)
    observed = symmetry.pooled(shape, (share * weights * (gaps**2).sum(-1)).sum(0))
    expected = symmetry.pooled(shape, (share * 2 * (1 - weights * fits.points_sigma_px**2)).sum(0)) + 1e-9
    variance = shape.noise**2 * np.clip(observed / expected, 0.25, 4)
    typical = np.average(variance, weights=expected)
    variance = (expected * variance + _PRIOR_OBJECTS * typical) / (expected + _PRIOR_OBJECTS)
    return np.sqrt(variance).clip(_LEAST_NOISE, 0.2)


def _views(shape: ShapeModel, fits: Fits) -> ViewPrior:
    prior, generic = shape.views, ViewPrior()
    candidates = shape.up_axes @ fits.sight_from_object.swapaxes(1, 2)
    costs = prior.cost(candidates)
    up = candidates[np.arange(len(fits)), costs.argmin(1)]
    weights = np.exp(-2 * costs.min(1) / (STUDENT_DOF + 2)) * (STUDENT_DOF + 2) / STUDENT_DOF
    centre = weights @ up / weights.sum() * [0, 1, 1]
    cross = np.cross(np.eye(3), up[:, None])
    scatter = (up - centre)[:, :, None] * (up - centre)[:, None]
    scatter = np.tensordot(weights, scatter + cross @ fits.covariance[:, :3, :3] @ cross.swapaxes(1, 2), 1)
    scatter = (scatter + _PRIOR_OBJECTS * np.linalg.inv(generic.up_precision)) / (len(up) + _PRIOR_OBJECTS)
    scatter *= [[1, 0, 0], [0, 1, 1], [0, 1, 1]]  # A tilt to the left is as likely as one to the right.
    variances, axes = np.linalg.eigh(scatter)
    precision = axes / np.maximum(variances, _LEAST_VIEW_SIGMA**2) @ axes.T

    unknown, variance = np.isnan(fits.frames.focal_px), prior.log_focal_sigma**2
    gaps = (fits.state[:, LOG_FOCAL] - np.log(fits.frames.size_px.max(1)) - prior.log_focal)[unknown]
    known = (1 - fits.covariance[unknown, LOG_FOCAL, LOG_FOCAL] / variance).sum()
    hold = variance / generic.log_focal_sigma**2 * _PRIOR_OBJECTS
    shift = (gaps.sum() + hold * (generic.log_focal - prior.log_focal)) / (known + hold)
    spread = ((gaps**2).sum() + generic.log_focal_sigma**2) / (known + 1)
    return ViewPrior(
        centre,
        precision,
        prior.log_focal + float(np.clip(shift, -0.3, 0.3)),
        float(np.clip(np.sqrt(spread), 0.1, 0.8)),
    )


def _stretches(shape: ShapeModel) -> Array:
    """(3, 3 K) the shape's own coordinates along x, y and z, one axis a row."""
    return ((shape.mean - shape.mean.mean(0)) * np.eye(3)[:, None]).reshape(3, -1)


def _freedom(shape: ShapeModel) -> Array:
    """The (3 K, 3 K) projection on the changes that keep a shape of its kind."""
    if shape.kind == "cuboid":
        return np.linalg.pinv(_stretches(shape)) @ _stretches(shape)
    return symmetry.mirror_projection(shape) * (shape.kind == "learned")


def _deformations(shape: ShapeModel) -> Array:
    """An orthonormal basis (3 K, D) of the changes of shape that no change of pose imitates."""
    centred = shape.mean - shape.mean.mean(0)
    shifts = np.tile(np.eye(3), len(centred))
    rigid = np.vstack([shifts, np.cross(np.eye(3)[:, None], centred).reshape(3, -1), centred.ravel()])
    freedom = _freedom(shape)
    return _span(freedom - freedom @ np.linalg.pinv(rigid) @ rigid @ freedom)


def _generic(shape: ShapeModel) -> Array:
    """The covariance (3 K, 3 K) of stretches along the axes, and of smooth bends."""
    if shape.kind == "cuboid":
        return (2 * _STRETCH) ** 2 * _stretches(shape).T @ _stretches(shape)
    distances = ((shape.mean[:, None] - shape.mean) ** 2).sum(-1)
    bends = np.exp(-distances / (2 * _BEND_REACH**2)) + 0.1 * np.eye(len(distances))
    return _STRETCH**2 * _stretches(shape).T @ _stretches(shape) + _BEND**2 * np.kron(bends, np.eye(3))


def _with_covariance(shape: ShapeModel, covariance: Array, anchor: Points3D) -> Variation:
    space = _deformations(shape)
    variances, axes = np.linalg.eigh(space.T @ covariance @ space)
    modes = (space @ (axes * np.sqrt(variances.clip(0)))).T[::-1]
    return Variation(
        replace(shape, basis=modes[:MOST_BASES].reshape(-1, *shape.mean.shape)), modes.T @ modes, anchor
    )


def _span(projection: Array) -> Array:
    """An orthonormal basis of what a projection keeps."""
    values, vectors = np.linalg.eigh((projection + projection.T) / 2)
    return vectors[:, values > 0.9]


def _power(matrix: Array, exponent: float) -> Array:
    values, vectors = np.linalg.eigh(matrix)
    return vectors * np.maximum(values, 1e-18) ** exponent @ vectors.T
