"""How an object's parts and view change when a training photo is mirrored or turned."""

from dataclasses import dataclass, replace

import numpy as np

from partlift.arrays import Box, Rotations
from partlift.geometry import boxes
from partlift.geometry.pose import MIRROR, angle_between_deg
from partlift.parts.layout import Layout
from partlift.parts.scenes import Placement
from partlift.parts.windows import Window

_MIRRORED = np.outer([-1, 1, 1], MIRROR)  # Times a view, it flips the photo's x and the object's y.
_UPRIGHT_TURN_DEG = 10.0
_UPRIGHT_STEADINESS = 0.45  # Upright objects seen from 45 degrees above, all round, have 0.7.


@dataclass(frozen=True, eq=False)
class Numbering:
    """Renumbers parts as a view shows them. A symmetric shape is always read as near `usual` as it can be."""

    layout: Layout
    usual: Rotations

    @classmethod
    def of(cls, layout: Layout, views: Rotations) -> "Numbering":
        """With the usual view that leaves the fewest objects near a change of numbering."""
        turned = views[:200, None] @ layout.shape.turns
        gaps = angle_between_deg(turned[:, None], views[:200, None]).min(axis=-1)
        return cls(layout, views[np.argmin((gaps**2).sum(axis=0))])

    def placement(self, given: Placement, window: Window, frame: Box) -> Placement:
        """An object's points in the window's cells, and the view of it that the window has."""
        shape = self.layout.shape
        rotation, order = np.eye(3), np.arange(len(shape.mean))
        rotation[:2, :2] = window.turn
        rotation = rotation @ given.sight_from_object
        if window.mirrored and shape.mirror is not None:
            rotation, order = _MIRRORED * rotation, shape.mirror
        turn = shape.nearest_turn(rotation, self.usual)
        parts = self.layout.order(order[shape.orders[turn]])
        return replace(
            given,
            points_px=window.to_cells(given.points_px[parts]),
            sigma_px=given.sigma_px[parts] * np.abs(window.cells_per_px).mean(),
            trust=given.trust[parts],
            visible=(given.visible & boxes.contains(frame, given.points_px))[parts],
            sight_from_object=rotation @ shape.turns[turn],
        )


def turn_range_deg(views: Rotations) -> float:
    """A little for objects that are photographed upright; any angle for parts that lie about."""
    if not len(views):
        return _UPRIGHT_TURN_DEG
    # The photo's downward direction, seen from the object, averages to nothing if there is no upright.
    steadiness = np.linalg.norm(views[:, 1].mean(axis=0))
    return _UPRIGHT_TURN_DEG if steadiness > _UPRIGHT_STEADINESS else 180.0
