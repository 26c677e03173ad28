"""Axis-aligned boxes as x, y, width, height. Every function broadcasts over leading axes."""

import numpy as np

from partlift.arrays import Array, Box, Points2D


def from_corners(low: Points2D, high: Points2D) -> Box:
    return np.concatenate([low, np.maximum(high - low, 0)], axis=-1)


def around(points: Points2D) -> Box:
    """The tightest box round points (..., K, 2)."""
    return from_corners(points.min(axis=-2), points.max(axis=-2))


def corners(box: Box) -> Points2D:
    """The corners (..., 4, 2) of boxes."""
    return box[..., None, :2] + box[..., None, 2:] * np.array([[0, 0], [1, 0], [1, 1], [0, 1]])


def sides(box: Box) -> Array:
    """Left, top, right and bottom (..., 4)."""
    return np.concatenate([box[..., :2], box[..., :2] + box[..., 2:]], axis=-1)


def centre(box: Box) -> Points2D:
    return box[..., :2] + box[..., 2:] / 2


def longer_side(box: Box) -> Array:
    return box[..., 2:].max(axis=-1)


def area(box: Box) -> Array:
    return box[..., 2] * box[..., 3]


def intersection(a: Box, b: Box) -> Box:
    low = np.maximum(a[..., :2], b[..., :2])
    return from_corners(low, np.minimum(a[..., :2] + a[..., 2:], b[..., :2] + b[..., 2:]))


def iou(a: Box, b: Box) -> Array:
    """Intersection over union."""
    shared = area(intersection(a, b))
    return shared / np.maximum(area(a) + area(b) - shared, 1e-9)


def covered(box: Box, by: Box) -> Array:
    """The share of `box` that lies inside `by`."""
    return area(intersection(box, by)) / np.maximum(area(box), 1e-9)


def contains(box: Box, points: Points2D) -> Array:
    return ((points >= box[..., :2]) & (points <= box[..., :2] + box[..., 2:])).all(axis=-1)


def whole_pixels(box: Box, picture: Array) -> tuple[Array, Array]:
    """The first pixel (2,) of `picture` that one box covers, and the one after the last; at least one."""
    size = np.array(picture.shape[1::-1])
    low = np.clip(np.floor(box[:2]), 0, size - 1).astype(int)
    return low, np.clip(np.ceil(box[:2] + box[2:]), low + 1, size).astype(int)


def grown(box: Box, margin: Array | float) -> Box:
    """With `margin` added on every side: a number, or (..., 2) for x and y. A negative one shrinks."""
    return np.concatenate([box[..., :2] - margin, box[..., 2:] + 2 * margin], axis=-1)


def room(box: Box, frame: Box) -> Array:
    """How far (..., 4) the left, top, right and bottom of a box lie inside those of a frame."""
    return (sides(box) - sides(frame)) * (1, 1, -1, -1)
