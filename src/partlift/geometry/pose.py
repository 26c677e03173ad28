"""Poses and viewpoints. The object frame has x forward, y to the object's own left, and z up."""

from dataclasses import dataclass

import cv2
import numpy as np

from partlift.arrays import Array, Points3D, Rotations

MIRROR = np.array([1.0, -1, 1])  # Times object-frame points, it exchanges left and right.


@dataclass(frozen=True)
class Viewpoint:
    """Degrees, relative to the line of sight. Azimuth 0 faces the front and 90 the left side."""

    azimuth: float
    elevation: float
    tilt: float

    @classmethod
    def of(cls, sight_from_object: Rotations) -> "Viewpoint":
        return cls(*view_angles_deg(sight_from_object).tolist())

    @property
    def rotation(self) -> Rotations:
        """Object frame to a camera that looks straight at the object."""
        return view_rotation(np.array([self.azimuth, self.elevation, self.tilt]))


@dataclass(frozen=True, eq=False)
class Pose:
    """Object frame to camera frame: `rotation` (..., 3, 3), then `translation` (..., 3)."""

    rotation: Rotations
    translation: Points3D

    def apply(self, points: Points3D) -> Points3D:
        """Camera-frame positions (..., K, 3) of object-frame points (..., K, 3); Hejrati (2015), eq. 3.2."""
        return points @ np.swapaxes(self.rotation, -1, -2) + self.translation[..., None, :]

    @property
    def sight_from_object(self) -> Rotations:
        """The rotation as a camera turned towards the object would see it."""
        return np.swapaxes(camera_from_sight(self.translation), -1, -2) @ self.rotation


def view_rotation(angles_deg: Array) -> Rotations:
    """Rotations (..., 3, 3), object to line of sight, of azimuth, elevation and tilt (..., 3)."""
    sines, cosines = (np.moveaxis(f(np.radians(angles_deg)), -1, 0) for f in (np.sin, np.cos))
    (sin_a, sin_e, sin_t), (cos_a, cos_e, cos_t) = sines, cosines
    level_x = np.stack([-sin_a, cos_a, np.zeros_like(sin_a)], axis=-1)
    level_y = np.stack([sin_e * cos_a, sin_e * sin_a, -cos_e], axis=-1)
    sin_t, cos_t = sin_t[..., None], cos_t[..., None]
    x, y = cos_t * level_x + sin_t * level_y, cos_t * level_y - sin_t * level_x
    return np.stack([x, y, np.cross(x, y)], axis=-2)


def view_angles_deg(sight_from_object: Rotations) -> Array:
    """Azimuth in 0..360, elevation and tilt (..., 3): the inverse of `view_rotation`."""
    x, y, z = np.moveaxis(sight_from_object, -2, 0)
    azimuth = np.arctan2(-z[..., 1], -z[..., 0])
    elevation = np.arctan2(-z[..., 2], np.hypot(z[..., 0], z[..., 1]))
    # Measured against this azimuth's own horizontal, the tilt stays right for a view from straight above.
    level_x = np.stack([-np.sin(azimuth), np.cos(azimuth), np.zeros_like(azimuth)], axis=-1)
    tilt = np.arctan2(-(y * level_x).sum(-1), (x * level_x).sum(-1))
    return np.degrees(np.stack([azimuth % (2 * np.pi), elevation, tilt], axis=-1))


def camera_from_sight(direction: Points3D) -> Rotations:
    """The shortest turns (..., 3, 3) that take the optical axis to `direction` (..., 3)."""
    x, y, z = np.moveaxis(direction / np.linalg.norm(direction, axis=-1, keepdims=True), -1, 0)
    k = 1 / (1 + z)
    rows = [[1 - k * x * x, -k * x * y, x], [-k * x * y, 1 - k * y * y, y], [-x, -y, z]]
    return np.moveaxis(np.array(rows), (0, 1), (-2, -1))


def angle_between_deg(a: Rotations, b: Rotations) -> Array:
    """The geodesic distance (...) between rotations (..., 3, 3), which broadcast."""
    return arccos_deg((np.einsum("...ij,...ij->...", a, b) - 1) / 2)


def arccos_deg(cosines: Array) -> Array:
    """The angles of cosines that rounding may have taken past 1."""
    return np.degrees(np.arccos(np.clip(cosines, -1, 1)))


def wrapped_deg(angles_deg: Array) -> Array:
    """The same angles in -180..180, as a difference of azimuths is read."""
    return (angles_deg + 180) % 360 - 180


def turn_between(start: Rotations, end: Rotations) -> Array:
    """The rotation vector (3,), about the camera's axes, that takes `start` to `end`."""
    return cv2.Rodrigues(end @ start.T)[0].ravel()
