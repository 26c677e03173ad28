"""Labelled objects as detections, for work that takes either."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from partlift.arrays import Array, Rotations
from partlift.data.dataset import VISIBLE, Category, Label, Photo
from partlift.data.detection import Detection
from partlift.geometry.pose import Viewpoint
from partlift.model.reconstruction import reconstruct
from partlift.shape.fitting import solve
from partlift.shape.morphable import ShapeModel
from partlift.shape.observations import POSED, Observations

_USUAL_VIEW = Viewpoint(40, 25, 0).rotation  # Shows the front, the left and the top.


def fitted(
    category: Category, shape: ShapeModel, objects: Sequence[tuple[Photo, Label]]
) -> list[Detection | None]:
    """Each label with `shape` fitted to it and its gaps filled, or None where it has too few landmarks."""
    found: list[Detection | None] = [None] * len(objects)
    if rows := [row for row, (_, label) in enumerate(objects) if np.count_nonzero(label.flags) >= POSED]:
        seen = Observations.of([objects[row] for row in rows])
        fits = solve(shape, seen.points_px, seen.sigma_px, seen.frames)
        points_px = np.where(seen.labelled[..., None], seen.points_px, fits.points_px)
        for at, row in enumerate(rows):
            visible, sigma_px = seen.flags[at] == VISIBLE, fits.points_sigma_px[at]
            found[row] = reconstruct(
                category, shape, fits[at], points_px[at], sigma_px, visible, score=1, bbox=seen.boxes[at]
            )
    return found


def in_usual_view(found: Detection, shape: ShapeModel) -> Detection:
    """Of a symmetric object's equivalent readings, the nearest to a fixed view, so that two compare."""
    best = shape.nearest_turn(found.pose.sight_from_object, _USUAL_VIEW)
    return reread(found, shape.turns[best], shape.orders[best])


def reread(found: Detection, turn: Rotations, order: Array) -> Detection:
    """The same points in the photo, with the object frame turned and the landmarks renumbered to suit."""
    return replace(
        found,
        keypoints=found.keypoints[order],
        visibility=tuple(found.visibility[at] for at in order),
        sigma=found.sigma[order],
        viewpoint=Viewpoint.of(found.pose.sight_from_object @ turn),
        shape_3d=found.shape_3d[order] @ turn,
        landmarks_3d=found.landmarks_3d[order] @ turn,
        rotation=found.rotation @ turn,
        size=np.abs(found.size @ turn),
        alternatives=(),
    )
