"""Following points from one grey picture into another (Lucas and Kanade 1981)."""

from typing import Any

import cv2
import numpy as np

from partlift.arrays import Array, Points2D


def follow(
    first: Array, second: Array, points: Points2D, guesses: Points2D, within_px: float, **settings: Any
) -> tuple[Points2D, Array]:
    """Where `points` (N, 2) are in `second`, near `guesses`, and which can be followed home to `within_px`.

    Pixels count from the middle of the first, and `settings` are those of `cv2.calcOpticalFlowPyrLK`.
    """

    def one_way(source: Array, target: Array, starts: Points2D, hints: Points2D) -> tuple[Points2D, Array]:
        starts, hints = starts.astype(np.float32), hints.astype(np.float32)
        ends, found, _ = cv2.calcOpticalFlowPyrLK(
            source, target, starts, hints, flags=cv2.OPTFLOW_USE_INITIAL_FLOW, **settings
        )
        return ends.reshape(-1, 2), found.ravel() > 0

    ends, found = one_way(first, second, points, guesses)
    home, returned = one_way(second, first, ends, ends + points - guesses)
    return ends, found & returned & (np.linalg.norm(home - points, axis=1) < within_px)
