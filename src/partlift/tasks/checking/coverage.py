"""Which viewpoints the labels hold, and which they lack."""

from dataclasses import dataclass

import numpy as np

from partlift.arrays import Array
from partlift.geometry.pose import view_angles_deg
from partlift.metrics.views import SIDES, side_of
from partlift.shape.learning import Learned

_ENOUGH = 3  # Objects in a sector, from which a detector begins to know it.
_OVERHEAD_DEG = 70.0  # The median elevation above which the azimuth says little about what is seen.


@dataclass(frozen=True, eq=False)
class Coverage:
    """The views of one category.

    Attributes:
        angles_deg: (N, 2) azimuth and elevation of the objects whose viewpoint is sure.
        implied_deg: (M, 2) the views that those also teach, through the object's symmetries.
    """

    angles_deg: Array
    implied_deg: Array

    @classmethod
    def of(cls, learned: Learned) -> "Coverage":
        views = learned.fits.sight_from_object[learned.pose_trust > 0.5]
        upright = learned.shape.turns[learned.shape.turns[:, 2, 2] > 0.5]
        angles = view_angles_deg(views @ upright[:, None])[..., :2].reshape(-1, 2)
        if learned.shape.mirror is not None:
            angles = np.vstack([angles, np.column_stack([-angles[:, 0] % 360, angles[:, 1]])])
        return cls(angles[: len(views)], angles[len(views) :])

    @property
    def counts(self) -> dict[str, int]:
        """The objects seen from each side."""
        return dict(zip(SIDES, _per_sector(self.angles_deg).tolist(), strict=True))

    @property
    def lacking(self) -> list[str]:
        """The sides with too few objects, even counting what symmetry adds."""
        if len(self.angles_deg) and np.median(np.abs(self.angles_deg[:, 1])) > _OVERHEAD_DEG:
            return []
        counts = _per_sector(self.angles_deg) + _per_sector(self.implied_deg)
        return [name for name, count in zip(SIDES, counts, strict=True) if count < _ENOUGH]

    @property
    def elevation_range_deg(self) -> tuple[int, int]:
        """Where nine in ten objects lie."""
        low, high = np.percentile(self.angles_deg[:, 1], [5, 95]) if len(self.angles_deg) else (0, 0)
        return round(low), round(high)


def _per_sector(angles_deg: Array) -> Array:
    return np.bincount(side_of(angles_deg[:, 0]).astype(int), minlength=len(SIDES))
