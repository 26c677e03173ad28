"""From a detector's sighting to a Detection: its readings become alternatives, and their doubt sigma."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from partlift.arrays import Array
from partlift.data.dataset import Category
from partlift.data.detection import Alternative, Detection
from partlift.geometry.pose import Viewpoint, turn_between
from partlift.model.reconstruction import reconstruct
from partlift.parts.alignment import Alignment, Sighting
from partlift.shape.morphable import ShapeModel
from partlift.shape.sizes import Size

_ALTERNATIVES = 2
_LEAST_CHANCE = 0.002  # Of a reading that is worth reporting.
_LOST_DISTANCE, _LOST_RAD = 0.3, 1.2  # The errors, along each axis, of a pose that is not known at all.


def describe(
    category: Category, shape: ShapeModel | None, sighting: Sighting, sizes: Sequence[Size] = ()
) -> Detection:
    alignment = sighting.alignment
    if shape is None or alignment is None:
        return Detection(
            category=category.name,
            category_id=category.id,
            score=sighting.score,
            bbox=sighting.box,
            viewpoint=sighting.viewpoint,
            parts=sighting.parts,
            distance=sighting.distance,
        )
    views = alignment.fits.sight_from_object
    alternatives = tuple(
        Alternative(
            sighting.score * float(alignment.chances[i]),
            Viewpoint.of(views[i]),
            np.column_stack([alignment.keypoints_px[i], 1 + alignment.seen[i]]),
        )
        for i in range(1, min(len(views), 1 + _ALTERNATIVES))
        if alignment.chances[i] >= _LEAST_CHANCE
    )
    found = reconstruct(
        category,
        shape,
        alignment.fits[0],
        alignment.keypoints_px[0],
        _sigma_px(alignment),
        alignment.seen[0],
        score=sighting.score,
        bbox=sighting.box,
        alternatives=alternatives,
        sizes=sizes,
    )
    anywhere = np.diag([*[_LOST_DISTANCE * np.linalg.norm(found.translation)] * 3, *[_LOST_RAD] * 3]) ** 2
    covariance = (
        found.pose_covariance + _between_readings(alignment, shape, found) + alignment.lost * anywhere
    )
    return replace(found, pose_covariance=covariance)


def _sigma_px(alignment: Alignment) -> Array:
    gaps = ((alignment.keypoints_px - alignment.keypoints_px[0]) ** 2).mean(axis=-1)
    return alignment.sigma_gain * np.sqrt(alignment.sigma_px[0] ** 2 + alignment.chances @ gaps)


def _between_readings(alignment: Alignment, shape: ShapeModel, found: Detection) -> Array:
    """The covariance (6, 6) that comes of not knowing which reading is right."""
    pose = alignment.fits.pose
    # A symmetric shape's turned copies are the same reading.
    nearest = pose.rotation @ shape.turns[shape.nearest_turn(pose.rotation, pose.rotation[0])]
    unit = np.linalg.norm(found.translation) / np.linalg.norm(pose.translation[0])
    moves = unit * (pose.translation - pose.translation[0])
    gaps = np.hstack([moves, [turn_between(pose.rotation[0], each) for each in nearest]])
    return gaps.T * alignment.chances @ gaps
