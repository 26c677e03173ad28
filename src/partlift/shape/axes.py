"""Which way is up and which is forward, for a shape that was learned in a frame of chance."""

import numpy as np

from partlift.arrays import Array, Points3D, Rotations

_USUAL_UP = np.array([0.0, -0.97, -0.25])  # In the frame of the line of sight.
_ELONGATED = 1.8  # Length over width. Below it, noise decides where the principal axes point.
_ONE_SIDED = 0.6  # The length of the mean direction of the cameras, above which they face a front.


def up_axis(sight_from_object: Rotations, symmetric: bool) -> Points3D:
    """The object-frame direction that views (N, 3, 3) most nearly keep free of tilt.

    That is the vertical under a level camera and under an overhead one alike.
    """
    right = sight_from_object[:, 0]
    # Where the azimuth hardly changes, tilt does not settle it, and the usual elevation does.
    level = np.cross([1, 0, 0], _USUAL_UP) @ sight_from_object
    kept = [0, 2] if symmetric else [0, 1, 2]
    weights, up = np.ones(len(right)), np.zeros(3)
    for _ in range(6):
        scatter = (right.T * weights) @ right + 0.004 * (level.T * weights) @ level
        up[kept] = np.linalg.eigh(scatter[np.ix_(kept, kept)])[1][:, 0]
        weights = 1 / (1 + (right @ up / 0.1) ** 2)
    return up if (sight_from_object @ up).mean(0) @ _USUAL_UP > 0 else -up


def named_direction(points: Points3D, hints: Array) -> Points3D:
    """The direction from the landmarks named -1 in `hints` (K,) to those named +1; zero if none is."""
    return hints @ (points - points[hints != 0].mean(0) if np.ptp(hints) == 2 else points - points.mean(0))


def object_frame(points: Points3D, sight_from_object: Rotations, hints: Array, symmetric: bool) -> Array:
    """The rotation (3, 3) whose rows are forward, left and up. `hints` (K, 3) are the names' directions."""
    up = up_axis(sight_from_object, symmetric)
    sides = [np.cross([0, 1, 0], up)] if symmetric else _box_sides(points, up)
    options = np.array([*sides, *np.negative(sides)])
    return frame_of(options[forwardness(points, sight_from_object, hints, up, options).argmax()], up)


def frame_of(forward: Points3D, up: Points3D) -> Array:
    return np.array([forward, np.cross(up, forward), up])


def forwardness(points: Points3D, views: Rotations, hints: Array, up: Points3D, options: Points3D) -> Array:
    """How well each of `options` (M, 3) serves as forward: by the names, else by cameras and length."""
    front, left = named_direction(points, hints[:, 0]), np.cross(named_direction(points, hints[:, 1]), up)
    # Left is sometimes the viewer's, and front never is. But one "back" says less than ten "left".
    named = 2 * front + left
    if np.linalg.norm(named) > 1e-6:
        return options @ named
    towards = options @ -views[:, 2].mean(0)
    lengths = np.ptp(points @ options.T, axis=0)
    return towards if towards.max() > _ONE_SIDED else lengths + 1e-3 * towards


def _box_sides(points: Points3D, up: Points3D) -> list[Points3D]:
    """The level directions of the points' length and width: their principal axes, or their tightest box's."""
    level = np.linalg.svd(up[None])[2][1:]
    _, spread, principal = np.linalg.svd((points - points.mean(0)) @ level.T, full_matrices=False)
    first, second = principal @ level
    if spread[0] > _ELONGATED * spread[1]:
        return [first, second]
    angles = np.radians(np.arange(0, 180, 0.5))[:, None]
    directions = np.cos(angles) * first + np.sin(angles) * second
    lengths = np.ptp(points @ directions.T, axis=0).reshape(2, -1)
    best = lengths.prod(0).argmin()
    return [directions[best], directions[best + lengths.shape[1]]]
