"""Instances merged into a category: their views lend the parts their looks and their places."""

from collections.abc import Iterable
from dataclasses import dataclass, replace

import numpy as np

from partlift.arrays import Array, Points2D
from partlift.detectors.linkage.recognition import Combinations
from partlift.detectors.linkage.structure import Linkage
from partlift.detectors.linkage.views import View
from partlift.matching.dense import unit


@dataclass(frozen=True, eq=False)
class Posed:
    """A view of another instance, its pose, and what recognition found in it."""

    view: View
    pose: int
    found: Combinations


def merged(walked: Linkage, others: Iterable[Posed]) -> Linkage:
    """The walk-around's linkage, with each part's look and places averaged over the views that show it."""
    numbers, places, starts = walked.placed
    seen = np.bincount(numbers).astype(np.float32)
    looks: Array = walked.appearance * seen[:, None]
    shifts: Points2D = np.zeros((len(walked.shown), 2))
    views = np.ones(len(walked.shown))
    for other in others:
        entries = slice(*walked.pose_starts[other.pose : other.pose + 2])
        own, frame = slice(starts[entries.start], starts[entries.stop]), other.found.frames[other.pose]
        looks[numbers[own]] += unit(other.view.sample(other.found.points[own]))
        seen[numbers[own]] += 1
        leading = starts[entries]  # All the points of a part move together.
        shifts[entries] += (other.found.points[leading] - frame[1:]) / frame[0] - places[leading]
        views[entries] += 1
    placements = walked.placements.copy()
    placements[..., 2] += shifts / views[:, None]
    return replace(walked, appearance=(looks / seen[:, None]).astype(np.float16), placements=placements)
