"""The one result type."""

from collections.abc import Callable
from dataclasses import dataclass, field
from typing import Literal, TypeAlias

import numpy as np

from partlift.arrays import Array, Box, Points2D, Points3D, Rotations
from partlift.geometry.camera import Camera
from partlift.geometry.pose import Pose, Viewpoint

Visibility: TypeAlias = Literal["visible", "self_occluded", "occluded"]


def _zeros(*shape: int) -> Callable[[], Array]:
    return lambda: np.zeros(shape)


@dataclass(frozen=True)
class Alternative:
    """Another reading of the same object. `score` is the probability that it is the right one."""

    score: float
    viewpoint: Viewpoint
    keypoints: Array = field(default_factory=_zeros(0, 3), compare=False)  # (K, 3)


@dataclass(frozen=True, eq=False)
class Part:
    """One part that a model without landmarks found. `id` is the same part in every photo."""

    id: int
    score: float
    polygon: Points2D


@dataclass(frozen=True, kw_only=True, eq=False)
class Detection:
    """One object in one photo; docs/results.md defines each field.

    For a category without landmarks `intrinsics` is None and the arrays are empty. Then only `linkage` and
    `morphing` give a `viewpoint`, and they alone give `parts`.
    """

    category: str
    category_id: int
    score: float
    bbox: Box

    keypoints: Array = field(default_factory=_zeros(0, 3))  # (K, 3) x, y, and 2 if visible or else 1
    landmark_names: tuple[str, ...] = ()
    visibility: tuple[Visibility, ...] = ()
    sigma: Array = field(default_factory=_zeros(0))  # (K,) pixels
    viewpoint: Viewpoint | None = None
    shape_3d: Points3D = field(default_factory=_zeros(0, 3))
    landmarks_3d: Points3D = field(default_factory=_zeros(0, 3))
    rotation: Rotations = field(default_factory=_zeros(0, 3))
    translation: Array = field(default_factory=_zeros(0))
    intrinsics: Camera | None = None
    # (6, 6) x, y, z, then turns about the camera's x, y, z
    pose_covariance: Array = field(default_factory=_zeros(0, 6))
    size: Array = field(default_factory=_zeros(0))  # length, width, height
    unit: Literal["metre", "model"] = "model"
    alternatives: tuple[Alternative, ...] = ()
    parts: tuple[Part, ...] = ()
    distance: float | None = None  # From `morphing`: relative to the walk-around's.

    file_name: str | None = None
    image_id: int | str | None = None
    image_size: tuple[int, int] | None = None  # width, height
    annotation_id: int | None = None
    sub_category: str | None = None
    frame: int | None = None
    time: float | None = None
    track_id: int | None = None

    @property
    def pose(self) -> Pose:
        return Pose(self.rotation, self.translation)

    @property
    def quaternion(self) -> Array:
        """`rotation` as x, y, z, w."""
        from scipy.spatial.transform import Rotation

        return Rotation.from_matrix(self.rotation).as_quat(canonical=True)
