"""The views that a search renders the shape from; Hejrati (2015), section 3.3."""

from dataclasses import dataclass

import numpy as np

from partlift.arrays import Points2D, Points3D, Rotations
from partlift.geometry.camera import Camera
from partlift.geometry.pose import Pose

_SAMPLES_A_VIEW = 12
_AZIMUTH_SPREAD_DEG = 25  # How far round the object a seen view is taken to vouch for.
_WOBBLE_DEG = 7


@dataclass(frozen=True, eq=False)
class Templates:
    """Views (V, 3, 3) from the object to the line of sight, from `distance` model units away."""

    views: Rotations
    distance: float

    @classmethod
    def covering(cls, seen: Rotations, distance: float, count: int, rng: np.random.Generator) -> "Templates":
        """Views round those that were `seen`, quantised by k-means (eq. 3.8)."""
        from scipy.cluster.vq import vq
        from scipy.spatial.transform import Rotation

        total = _SAMPLES_A_VIEW * count
        spins = Rotation.from_rotvec(rng.normal(0, _AZIMUTH_SPREAD_DEG, (total, 1)) * (0, 0, 1), degrees=True)
        wobbles = Rotation.from_rotvec(rng.normal(0, _WOBBLE_DEG, (total, 3)), degrees=True)
        samples = (wobbles.as_matrix() @ rng.choice(seen, total) @ spins.as_matrix()).reshape(total, 9)
        views = samples[:count]
        for _ in range(3):
            sums = 1e-6 * views
            np.add.at(sums, vq(samples, views)[0], samples)
            left, _, right = np.linalg.svd(sums.reshape(-1, 3, 3))
            views = (left @ right).reshape(-1, 9)
        return cls(views.reshape(-1, 3, 3).astype(np.float32), distance)

    def render(self, points: Points3D) -> Points2D:
        """Where `points` (P, 3) appear in each view (V, P, 2), in model units; eq. 3.4."""
        in_camera = Pose(self.views, np.array([0, 0, self.distance])).apply(points)
        return Camera(self.distance, self.distance, 0, 0).project(in_camera)
