"""How unsure the model is of a photo, and so how much labelling it would teach."""

from collections.abc import Sequence

import numpy as np

from partlift.data.detection import Detection
from partlift.geometry import boxes

LEAST_SCORE = 0.1  # Detections below this say nothing about the photo.
_TOLERANCE = 0.1  # Of the box's longer side: a landmark further off needs a click.
_NOTHING_FOUND = 0.3  # Such a photo holds a missed object, which teaches much, or none, which teaches little.


def doubt(detections: Sequence[Detection]) -> float:
    """From 0 to 1: the chance that the photo's most doubtful object is pre-labelled wrongly."""
    return max(map(_doubt, detections), default=_NOTHING_FOUND)


def _doubt(found: Detection) -> float:
    """A likely object is wrong if absent, misread or off at a landmark; an unlikely one, if present."""
    if found.score < 0.5:
        return found.score
    right = max(found.score - sum(other.score for other in found.alternatives), 0)
    if len(found.sigma):
        reach = _TOLERANCE * boxes.longer_side(found.bbox) / np.maximum(found.sigma, 1e-6)
        right *= float(np.mean(1 - np.exp(-(reach**2) / 2)))  # Rayleigh's distribution.
    return 1 - right
