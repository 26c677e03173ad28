"""What a detector makes of one object's landmarks, before the last step turns it into a Detection."""

from dataclasses import dataclass

from partlift.arrays import Array, Box, Points2D
from partlift.data.detection import Part
from partlift.geometry.pose import Viewpoint
from partlift.shape.fitting import Fits


@dataclass(frozen=True, eq=False)
class Alignment:
    """H readings of one object with K landmarks, the likeliest first.

    Attributes:
        chances: (H,) the probability of each reading.
        fits: The shape fitted to each.
        keypoints_px: (H, K, 2) the landmarks, from the photo and the shape together.
        sigma_px: (H, K) their standard deviations, should the reading be right.
        seen: (H, K) whether each shows in the photo.
        measured_px: (H, K, 2) where the photo alone puts them, which is what a new fit should be given.
        measured_sigma_px: (H, K) the standard deviations of those.
        lost: The probability that all the readings are wrong.
        sigma_gain: What held-out photos said that standard deviations must be multiplied by.
    """

    chances: Array
    fits: Fits
    keypoints_px: Points2D
    sigma_px: Array
    seen: Array
    measured_px: Points2D
    measured_sigma_px: Array
    lost: float
    sigma_gain: float = 1.0


@dataclass(frozen=True, eq=False)
class Sighting:
    """One object in a photo. A category without landmarks has no `alignment`, and may have the rest."""

    box: Box
    score: float
    alignment: Alignment | None
    viewpoint: Viewpoint | None = None
    parts: tuple[Part, ...] = ()
    distance: float | None = None
