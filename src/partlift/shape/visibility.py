"""Which landmarks a view shows: the surface's answer, corrected by the labels' flags."""

from dataclasses import replace

import numpy as np

from partlift.arrays import Array, Points2D, Rotations
from partlift.geometry.pose import MIRROR
from partlift.probability import logistic_step, sigmoid
from partlift.shape.frames import Frames
from partlift.shape.morphable import ShapeModel
from partlift.shape.observations import Observations

# A landmark shows when one of its faces does. The sigmas say how readily flags overrule that.
_GEOMETRY = np.array([0.0, 8.0, 0, 0, 0])
_GEOMETRY_SIGMA = np.array([3.0, 4.0, 2.5, 2.5, 2.5])
_INDEPENDENT_FLAGS = 7  # Neighbours hide together, so an object's flags count as no more than this many.


def geometric_weights(count: int) -> Array:
    """`ShapeModel.facing_weights` before any flag is read."""
    return np.tile(_GEOMETRY, (count, 1))


def flag_weight(seen: Observations) -> float:
    """What one flag counts for. It is 0 where all are visible, as in formats that have no other flag."""
    return 0.0 if seen.visible.mean() > 0.98 else min(1.0, _INDEPENDENT_FLAGS / seen.flags.shape[1])


def in_photo(points_px: Points2D, frames: Frames) -> Array:
    """(N, K) for points (N, K, 2)."""
    return np.minimum(points_px, frames.size_px[:, None] - points_px).min(-1) >= 0


def learn_facing(
    shape: ShapeModel, seen: Observations, views: Rotations, points_px: Points2D, trust: Array
) -> tuple[ShapeModel, Array]:
    """The shape with `facing` learned, and the share (K,) of facing landmarks that are labelled visible.

    The share takes up occlusion by other things, so that `facing` is left with the object's own.
    `views` (N, 3, 3) and `points_px` (N, K, 2) are the fits of `seen`, and `trust` (N,) their weights.
    """
    weights, rate = geometric_weights(len(shape.mean)), np.full(len(shape.mean), 0.9)
    if not flag_weight(seen):
        return replace(shape, facing_weights=weights), rate
    visible = seen.visible
    trials = trust[:, None] * (visible | in_photo(points_px, seen.frames))
    copies = [(views, visible, trials)]
    if shape.mirror is not None:
        copies.append((views * MIRROR, visible[:, shape.mirror], trials[:, shape.mirror]))
    copies = [
        (view @ turn, flags[:, order], weight[:, order] / (len(shape.turns) * len(copies)) ** 0.5)
        for view, flags, weight in copies
        for turn, order in zip(shape.turns, shape.orders, strict=True)
    ]
    views, visible, trials = map(np.concatenate, zip(*copies, strict=True))
    features = np.ascontiguousarray(shape.facing_features(views).swapaxes(0, 1))
    visible, trials = visible.T, trials.T
    for _ in range(12):
        facing = sigmoid((features @ weights[..., None])[..., 0])
        missed = facing * (1 - rate[:, None])
        faced = trials * np.where(visible, 1, missed / (missed + 1 - facing))
        rate = ((trials * visible).sum(1) + 4.5) / (faced.sum(1) + 5)
        weights = logistic_step(weights, features, faced, trials, _GEOMETRY, _GEOMETRY_SIGMA)
    return replace(shape, facing_weights=weights), rate
