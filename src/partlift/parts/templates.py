"""The shapes and cameras that a search renders; the set Omega of Hejrati (2015), section 3.3."""

from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from partlift.arrays import Array, Points2D, Points3D, Rotations
from partlift.geometry.pose import MIRROR, Pose
from partlift.shape.fitting import Fits
from partlift.shape.morphable import ShapeModel

_SAMPLES_A_VIEW = 12
_AZIMUTH_SPREAD_DEG = 25  # How far round the object a seen view is taken to vouch for.
_WOBBLE_DEG = 7
_LEAST_DEPTH = 0.25  # Of the distance. A shape that was never seen so close may reach behind the lens.
_FLIPS = np.diag([-1.0, 1, 1]), np.diag(MIRROR)  # A mirror, in the photo and in the object frame.


def spun(views: Rotations, rng: np.random.Generator, wobble_deg: float = _WOBBLE_DEG) -> Rotations:
    """Each view moved some way round the object, and a little in every other direction."""
    from scipy.spatial.transform import Rotation

    count = len(views)
    spins = Rotation.from_rotvec(rng.normal(0, _AZIMUTH_SPREAD_DEG, (count, 1)) * (0, 0, 1), degrees=True)
    wobbles = Rotation.from_rotvec(rng.normal(0, wobble_deg, (count, 3)), degrees=True)
    return wobbles.as_matrix() @ views @ spins.as_matrix()


def normalised(points: Points2D) -> tuple[Points2D, Array]:
    """Shapes (..., P, 2) about their centroids with a root mean square radius of 1, and the radii (...)."""
    centred = points - points.mean(axis=-2, keepdims=True)
    radii = np.sqrt((centred**2).sum(axis=-1).mean(axis=-1)) + 1e-9
    return centred / radii[..., None, None], radii


@dataclass(frozen=True, eq=False)
class Templates:
    """V parameter vectors (eq. 3.3). At a given size in the photo, the distance stands for the focal length.

    Attributes:
        views: (V, 3, 3) from the object to the line of sight.
        distance: The usual distance from the camera, in model units.
        coefficients: (V, B) of the shape's basis; None if all are the mean shape.
        distances: (V,) each one's own distance; None if all have the usual one.
    """

    views: Rotations
    distance: float
    coefficients: Array | None = None
    distances: Array | None = None

    @classmethod
    def of(cls, fits: Fits) -> "Templates":
        """The shapes and cameras of fitted objects."""
        distances = fits.focal_px / fits.scale_px
        return cls(fits.sight_from_object, float(np.median(distances)), fits.coefficients, distances)

    @classmethod
    def covering(cls, seen: Rotations, distance: float, count: int, rng: np.random.Generator) -> "Templates":
        """The mean shape, in views round those that were `seen`, quantised by k-means."""
        from scipy.cluster.vq import vq

        samples = spun(rng.choice(seen, _SAMPLES_A_VIEW * count), rng).reshape(-1, 9)
        views = samples[:count]
        for _ in range(3):
            sums = 1e-6 * views
            np.add.at(sums, vq(samples, views)[0], samples)
            left, _, right = np.linalg.svd(sums.reshape(-1, 3, 3))
            views = (left @ right).reshape(-1, 9)
        return cls(views.reshape(-1, 3, 3).astype(np.float32), distance)

    def __len__(self) -> int:
        return len(self.views)

    def __getitem__(self, index: Any) -> "Templates":
        own = (None if each is None else each[index] for each in (self.coefficients, self.distances))
        return Templates(self.views[index], self.distance, *own)

    def __add__(self, other: "Templates") -> "Templates":
        """Both sets, each of which has coefficients and distances of its own."""
        names = ("views", "coefficients", "distances")
        columns: dict[str, Any] = {n: np.concatenate([getattr(self, n), getattr(other, n)]) for n in names}
        return replace(self, **columns)

    def in_camera(self, shape: ShapeModel) -> Points3D:
        """The points (V, P, 3) in the camera's frame; eq. 3.2."""
        distances = np.broadcast_to(self.distance if self.distances is None else self.distances, len(self))
        points = Pose(self.views, distances[:, None] * (0, 0, 1)).apply(self._instances(shape))
        points[..., 2] = np.maximum(points[..., 2], _LEAST_DEPTH * distances[:, None])
        return points

    def render(self, shape: ShapeModel) -> Points2D:
        """Where the points (V, P, 2) appear under a focal length of 1; eq. 3.5."""
        in_camera = self.in_camera(shape)
        return in_camera[..., :2] / in_camera[..., 2:]

    def mirrored(self, shape: ShapeModel) -> "Templates":
        """What a mirror shows of each, for a shape that is mirror-symmetric."""
        points = self._instances(shape)[:, shape.mirror] @ _FLIPS[1]
        return self._with(shape, _FLIPS[0] @ self.views @ _FLIPS[1], points)

    def turned(self, shape: ShapeModel, turns: Array) -> "Templates":
        """The same pictures of a symmetric shape, each numbered as after one of its `turns` (V,)."""
        points = np.take_along_axis(self._instances(shape), shape.orders[turns][..., None], axis=1)
        return self._with(shape, self.views @ shape.turns[turns], points @ shape.turns[turns])

    def _instances(self, shape: ShapeModel) -> Points3D:
        mean = np.zeros((len(self), len(shape.basis)))
        return shape.instance(mean if self.coefficients is None else self.coefficients)

    def _with(self, shape: ShapeModel, views: Rotations, points: Points3D) -> "Templates":
        basis = shape.basis.reshape(len(shape.basis), shape.mean.size)
        coefficients = (points - shape.mean).reshape(len(self), -1) @ np.linalg.pinv(basis, 1e-4)
        return replace(self, views=views, coefficients=coefficients)
