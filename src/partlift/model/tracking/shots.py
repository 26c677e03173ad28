"""Telling a cut between shots from a scene that moves."""

import cv2
import numpy as np

from partlift.model.tracking.flow import Flow

THUMBNAIL_PX = 160  # So small that flow reaches across a fast pan.
_SAME_LEVELS = 6.0  # The mean difference of two frames below which they are plainly of one shot.
_POINTS = 50
_LEAST_FOLLOWED = 0.2


def is_cut(flow: Flow) -> bool:
    """Whether next to nothing in the later frame can be found in the earlier one."""
    if cv2.absdiff(flow.before, flow.after).mean() < _SAME_LEVELS:
        return False
    whole = np.array([0, 0, *flow.after.shape[::-1]], float)
    backwards = Flow(flow.after, flow.before, np.ones(2))
    points = Flow(flow.before, flow.after, np.ones(2)).corners(whole, _POINTS)
    return not len(points) or bool(backwards.follow(points, np.zeros(2))[1].mean() < _LEAST_FOLLOWED)
