"""One step of non-rigid structure from motion; Hejrati (2015), section 2.4.

Each object's pose and coefficients are integrated out about its fit, which leaves a linear Gaussian model
of the mean shape and its covariance. The mean takes a Gauss-Newton step, and the covariance the
minorise-maximise step for variance components, which needs a tenth of the rounds of plain EM.
"""

from dataclasses import dataclass, replace

import numpy as np

from partlift.arrays import Array, Points3D
from partlift.shape import symmetry
from partlift.shape.descent import COEFFICIENTS, LOG_FOCAL, LOG_SCALE, U
from partlift.shape.fitting import Fits
from partlift.shape.morphable import STUDENT_DOF, ShapeModel, ViewPrior
from partlift.shape.observations import Observations
from partlift.shape.posing import residuals

MOST_BASES = 12  # More describe large data sets a little better, and slow every fit.
_PRIOR_OBJECTS = 4.0  # What the generic deformations, noise and views each weigh against the data.
# Of a Gauss-Newton step, whose curvature lacks that of the volume and can be half the truth.
_STEP_SHARE = 0.6
_STRETCH, _BEND_REACH = 0.1, 0.35  # Of the generic deformations, in model units.
_BEND, _JITTER = 1.0, 0.5  # Theirs too, in units of the noise that the first shape leaves.
# How far the mean may stretch from the first shape, and move otherwise: it holds what the views leave open.
_ANCHOR_STRETCH, _ANCHOR_SIGMA = 0.25, 0.01
_LONGEST_STEP = 0.1  # Of a landmark, in model units: about as far as the linear model holds.
_WIDEST_MODE = 0.15  # How far a basis shape may move the average landmark. More would turn shapes inside out.
# A stretch along the line of sight passes for a turn, so it soaks up any error that the model lacks. This is
# the share of a stretch that an object must reveal, on average, for its variance to be believed.
_STRETCH_DOUBT = 0.25
_LEAST_NOISE = 0.001
_LEAST_VIEW_SIGMA = 0.05  # Radians. Less would let a fixed rig's photos hold a pose against the landmarks.


@dataclass(frozen=True, eq=False)
class Variation:
    """A shape in the course of learning.

    Attributes:
        shape: As it stands. Its basis is the leading part of `covariance`.
        anchor: (K, 3) the first shape.
        covariance: (3 K, 3 K) of the objects' shapes.
        usual: (3,) the variances to expect of stretches, of bends and of single points.
        amounts: (3,) the objects' own, as multiples of those.
    """

    shape: ShapeModel
    anchor: Points3D
    covariance: Array
    usual: Array
    amounts: Array

    @classmethod
    def generic(cls, shape: ShapeModel) -> "Variation":
        """The variation that any object might have."""
        space, onto = _deformations(shape, np.ones(3))
        noise = np.median(shape.noise)
        usual = np.square(
            [2 * _STRETCH, 0, 0] if shape.kind == "cuboid" else [_STRETCH, _BEND * noise, _JITTER * noise]
        )
        start = cls(shape, shape.mean, np.zeros(0), usual, np.ones(3))
        return start.with_covariance(space, onto.T @ _generic(shape, usual).sum(0) @ onto)

    def with_covariance(self, space: Array, covariance: Array) -> "Variation":
        """`covariance` (D, D) is in the coordinates of `space` (3 K, D)."""
        variances, axes = np.linalg.eigh(covariance)
        sigmas = np.sqrt(variances.clip(0, _WIDEST_MODE**2 * len(self.anchor)))
        modes = (space @ (axes * sigmas)).T[::-1]
        shape = replace(self.shape, basis=modes[:MOST_BASES].reshape(-1, *self.anchor.shape))
        return replace(self, shape=shape, covariance=modes.T @ modes)

    def turned(self, frame: Array) -> "Variation":
        """The same in another object frame, whose axes are the rows of `frame` (3, 3)."""
        shape = replace(self.shape, mean=self.shape.mean @ frame.T, basis=self.shape.basis @ frame.T)
        each = np.kron(np.eye(len(shape.mean)), frame)
        return replace(
            self, shape=shape, anchor=self.anchor @ frame.T, covariance=each @ self.covariance @ each.T
        )


def improve(variation: Variation, seen: Observations, fits: Fits, vary: bool = True) -> Variation:
    """A likelier mean, noise, view prior and, if `vary`, covariance, given the `fits` of `seen`."""
    shape = variation.shape
    gaps, variance, weights = residuals(seen, fits)
    shape = replace(
        shape,
        noise=_noise(shape, fits, gaps, weights, fits.noise_px**2 / variance),
        views=_views(shape, fits),
    )
    if shape.kind == "known":
        return replace(variation, shape=shape)
    gradients, curvature = _linearised(shape, fits, gaps, weights)
    exposure = np.abs(shape.turns).mean(0) @ (1.05 - fits.sight_from_object[:, 2] ** 2).mean(0)
    space, onto = _deformations(shape, exposure)
    turn_maps = symmetry.turn_maps(shape)

    free = _span(np.mean(turn_maps, axis=0) @ space @ space.T)
    stretches = _ANCHOR_STRETCH * _stretches(shape)
    hold = np.linalg.inv(stretches.T @ stretches + _ANCHOR_SIGMA**2 * np.eye(shape.mean.size))
    pull = gradients.sum(0) + hold @ (variation.anchor - shape.mean).ravel()
    stiffness = free.T @ (curvature + hold) @ free
    step = _STEP_SHARE * free @ np.linalg.solve(stiffness, free.T @ pull)
    step *= _LONGEST_STEP / max(np.abs(step).max(), _LONGEST_STEP)
    variation = replace(variation, shape=replace(shape, mean=shape.mean + step.reshape(-1, 3)))
    if not vary:
        return variation

    # A box's mean is held to be a cube, so the objects' common departure from it is variation too.
    gradients -= gradients.mean(0) * (len(turn_maps) == 1)
    maps = [each @ space for each in turn_maps]
    scatter = np.mean([(gradients @ each).T @ (gradients @ each) for each in maps], axis=0)
    curvature = np.mean([each.T @ curvature @ each for each in maps], axis=0)
    generic = onto.T @ _generic(shape, variation.usual) @ onto
    current = onto.T @ variation.covariance @ onto + 1e-9 * np.eye(space.shape[1])
    doubt = _STRETCH_DOUBT * len(seen) / (1 + variation.amounts[0])
    curvature += doubt * np.linalg.pinv(generic[0], 1e-4, hermitian=True)
    observed, expected = (variation.amounts * (generic * each).sum((1, 2)) for each in (scatter, curvature))
    amounts = variation.amounts * np.clip((observed + 2 / variation.amounts) / (expected + 2), 0.5, 2)
    # With fewer objects than dimensions behind it, a covariance finds patterns in noise.
    weight = _PRIOR_OBJECTS + space.shape[1]
    root = _power(curvature + weight * np.linalg.inv(current), 0.5)
    target = current @ scatter @ current + weight * np.tensordot(amounts, generic, 1)
    back = np.linalg.inv(root)
    return replace(variation, amounts=amounts).with_covariance(
        space, back @ _power(root @ target @ root, 0.5) @ back.T
    )


def _linearised(shape: ShapeModel, fits: Fits, gaps: Array, weights: Array) -> tuple[Array, Array]:
    """Each object's gradient (N, 3 K) of its log evidence in its shape, and their total curvature."""
    count, landmarks = weights.shape
    # Moving a landmark is moving the origin by as much, whose effect the Jacobian holds already.
    scale = fits.jacobian[:, :, 0, U, None, None] * fits.scale_px[:, None, None, None]
    rays = fits.pinhole_px / fits.focal_px[:, None, None]
    slopes = scale * (fits.rotation[:, None, :2] - rays[..., None] * fits.rotation[:, None, 2:])
    weighted = (slopes * weights[..., None, None]).swapaxes(-1, -2)
    gradients = (weighted @ gaps[..., None]).reshape(count, -1)
    coupling = (weighted @ fits.jacobian).reshape(count, 3 * landmarks, -1)
    response = coupling @ fits.covariance
    curvature = -np.tensordot(response, coupling, axes=([0, 2], [0, 2]))
    blocks, each = curvature.reshape(landmarks, 3, landmarks, 3), np.arange(landmarks)
    blocks[each, :, each] += (weighted @ slopes).sum(0)
    return gradients + _volume_gradient(shape, fits, response), blocks.reshape(curvature.shape)


def _volume_gradient(shape: ShapeModel, fits: Fits, response: Array) -> Array:
    """How each posterior's log volume grows with the shape (N, 3 K), with each Jacobian taken as affine.

    Without this term a shape stretches in depth without end, since smaller turns then explain the same
    pictures. `response` (N, 3 K, P) is how each fit's state gives way as a landmark moves.
    """
    count = len(fits)
    per_landmark = response.reshape(count, -1, 3, response.shape[-1])
    turns = per_landmark[..., :3] @ fits.rotation[:, None]
    direct = _axial(turns) + per_landmark[..., LOG_SCALE]
    bases = shape.basis.reshape(len(shape.basis), shape.mean.size)
    bent = np.einsum("bki,nkjb->nij", shape.basis, per_landmark[..., COEFFICIENTS:], optimize=True)
    moment = shape.instance(fits.coefficients).swapaxes(1, 2) @ direct + bent
    direct = direct.reshape(count, -1)
    by_state = np.zeros_like(fits.state)
    by_state[:, :3] = (fits.rotation @ _axial(moment)[..., None])[..., 0]
    by_state[:, LOG_SCALE] = np.trace(moment, axis1=1, axis2=2)
    by_state[:, COEFFICIENTS:] = direct @ bases.T
    return (response @ by_state[..., None])[..., 0] - direct


def _axial(outer: Array) -> Points3D:
    """The cross product (..., 3) of two vectors, from their outer product (..., 3, 3)."""
    return outer[..., [1, 2, 0], [2, 0, 1]] - outer[..., [2, 0, 1], [1, 2, 0]]


def _noise(shape: ShapeModel, fits: Fits, gaps: Array, weights: Array, share: Array) -> Array:
    """Each landmark's noise, scaled by its squared residuals over the freedom that the fits left it.

    `share` (N, K) is the part of each label's variance that the noise makes up.
    """
    observed = symmetry.pooled(shape, (share * weights * (gaps**2).sum(-1)).sum(0))
    expected = symmetry.pooled(shape, (share * 2 * (1 - weights * fits.points_sigma_px**2)).sum(0)) + 1e-9
    variance = shape.noise**2 * np.clip(observed / expected, 0.25, 4)
    typical = np.average(variance, weights=expected)
    variance = (expected * variance + _PRIOR_OBJECTS * typical) / (expected + _PRIOR_OBJECTS)
    return np.sqrt(variance).clip(_LEAST_NOISE, 0.2)


def _views(shape: ShapeModel, fits: Fits) -> ViewPrior:
    """The prior on the up axis and the focal length that the fits imply, held towards the generic one."""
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


def _deformations(shape: ShapeModel, exposure: Array) -> tuple[Array, Array]:
    """The changes of shape that no change of pose imitates: an orthonormal basis, and the map onto it.

    Both are (3 K, D). `exposure` (3,) is how much of each axis the photos show. Weighing by it keeps a
    stretch along the line of sight from passing for a change of size.
    """
    centred = shape.mean - shape.mean.mean(0)
    shifts = np.tile(np.eye(3), len(centred))
    rigid = np.vstack([shifts, np.cross(np.eye(3)[:, None], centred).reshape(3, -1), centred.ravel()])
    weighted = rigid * np.tile(exposure, len(centred))
    freedom = _freedom(shape)
    space = _span(freedom - freedom @ np.linalg.pinv(weighted) @ weighted @ freedom)
    return space, space - weighted.T @ np.linalg.pinv(rigid @ weighted.T) @ rigid @ space


def _generic(shape: ShapeModel, variances: Array) -> Array:
    """The covariances (3, 3 K, 3 K) of stretches along the axes, of smooth bends, and of single points."""
    bends = np.exp(-((shape.mean[:, None] - shape.mean) ** 2).sum(-1) / (2 * _BEND_REACH**2))
    kinds = [_stretches(shape).T @ _stretches(shape), np.kron(bends, np.eye(3)), np.eye(shape.mean.size)]
    return variances[:, None, None] * np.array(kinds)


def _span(projection: Array) -> Array:
    """An orthonormal basis of what a projection keeps."""
    values, vectors = np.linalg.eigh((projection + projection.T) / 2)
    return vectors[:, values > 0.9]


def _power(matrix: Array, exponent: float) -> Array:
    values, vectors = np.linalg.eigh(matrix)
    return vectors * np.maximum(values, 1e-18) ** exponent @ vectors.T
