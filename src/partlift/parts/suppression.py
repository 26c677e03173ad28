"""One box for each object, from many that overlap."""

import numpy as np

from partlift.arrays import Array, Box
from partlift.geometry import boxes
from partlift.parts.alignment import Sighting

_SAME_OBJECT_IOU = 0.45  # Higher keeps more objects that hide each other, and more doubles.


def clusters(candidates: Box, scores: Array, limit: int | None = None) -> list[Array]:
    """Greedy non-maximum suppression: each survivor's index, followed by those that it suppressed."""
    waiting, found = np.argsort(-scores, kind="stable"), list[Array]()
    while len(waiting) and len(found) != limit:
        same = boxes.iou(candidates[waiting[0]], candidates[waiting]) > _SAME_OBJECT_IOU
        same[0] = True
        found.append(waiting[same])
        waiting = waiting[~same]
    return found


def distinct(sightings: list[Sighting]) -> list[Sighting]:
    """Those that are left when each object is counted once, best first."""
    found = np.reshape([each.box for each in sightings], (-1, 4))
    return [sightings[group[0]] for group in clusters(found, np.array([each.score for each in sightings]))]
