"""The choice between a shape and its mirror image, which give the same pictures but for perspective."""

from dataclasses import replace

import numpy as np

from partlift.arrays import Array, Rotations
from partlift.geometry.pose import MIRROR
from partlift.probability import sigmoid
from partlift.shape import axes
from partlift.shape.deformation import Variation, improve
from partlift.shape.fitting import Fits, fit
from partlift.shape.morphable import ShapeModel
from partlift.shape.observations import Observations
from partlift.shape.rigid import outward_directions
from partlift.shape.visibility import flag_weight

_STEPS = 5
_PERSPECTIVE = 0.5  # What the fit's evidence counts for, since the shape is still rough.
_FROM_ABOVE = 0.5  # Log odds per object that a camera looks down at it and not up.
_NAMES = 0.5  # Log odds per object that left and right are the object's own.


def unflipped(
    shape: ShapeModel, views: Rotations, seen: Observations, hints: Array
) -> tuple[ShapeModel, Rotations]:
    """The likelier of the two, refined under perspective, with its `views` (N, 3, 3) of `seen`.

    `hints` (K, 3) are the directions that the names give.
    """
    flipped = replace(shape, mean=shape.mean * MIRROR), views * np.outer([1, 1, -1], MIRROR)
    settled = [_settled(each, start, seen) for each, start in ((shape, views), flipped)]
    best, fits = max(settled, key=lambda each: _log_evidence(each[0], each[1], seen, hints))
    return replace(best, basis=shape.basis), fits.sight_from_object


def _settled(shape: ShapeModel, views: Rotations, seen: Observations) -> tuple[ShapeModel, Fits]:
    variation = Variation.generic(shape)
    fits = fit(variation.shape, seen.points_px, seen.sigma_px, seen.frames, views)
    for _ in range(_STEPS):
        variation = improve(variation, seen, fits, vary=False)
        fits = fit(variation.shape, seen.points_px, seen.sigma_px, seen.frames, fits, iterations=8)
    return variation.shape, fits


def _log_evidence(shape: ShapeModel, fits: Fits, seen: Observations, hints: Array) -> float:
    """Of the fit, the flags (the near side shows), the cameras (more are above than below) and the names."""
    normaliser = np.linalg.slogdet(shape.views.up_precision)[1] / 2 - np.log(shape.views.log_focal_sigma)
    perspective = (np.linalg.slogdet(fits.covariance)[1] / 2 - fits.cost + normaliser).sum()

    towards = -fits.sight_from_object[:, 2]
    nearness = towards @ outward_directions(shape.mean).T
    shown = sigmoid(2 * (nearness - nearness.mean(1, keepdims=True)))
    flags = flag_weight(seen) * np.log(np.where(seen.visible, shown, 1 - shown)).sum()

    up = axes.up_axis(fits.sight_from_object, shape.mirror is not None)
    above = np.tanh(towards @ up / 0.2).sum() / 2
    front, left = (axes.named_direction(shape.mean, hints[:, axis]) for axis in (0, 1))
    names = len(seen) * np.tanh(np.cross(front, left) @ up * 10) / 2
    return _PERSPECTIVE * perspective + flags + _FROM_ABOVE * above + _NAMES * names
