"""The pinhole camera, in OpenCV's frame: x right, y down, z forward."""

from dataclasses import dataclass

import cv2
import numpy as np

from partlift.arrays import Array, Points2D, Points3D

_undistort = getattr(cv2, "undistortPointsIter", cv2.undistortPoints)  # Its name in OpenCV 4, and in 5.
_UNDISTORT_UNTIL = (cv2.TERM_CRITERIA_COUNT | cv2.TERM_CRITERIA_EPS, 100, 1e-6)


@dataclass(frozen=True)
class Camera:
    """Intrinsics in pixels. `distortion` is in OpenCV's order; `size_px` is the calibrated width, height."""

    fx: float
    fy: float
    cx: float
    cy: float
    distortion: tuple[float, ...] = ()
    size_px: tuple[int, int] | None = None

    @classmethod
    def centred(cls, focal_px: float, width: float, height: float) -> "Camera":
        """A camera without distortion whose axis meets the middle of the photo."""
        return cls(focal_px, focal_px, width / 2, height / 2)

    @property
    def matrix(self) -> Array:
        return np.array([[self.fx, 0, self.cx], [0, self.fy, self.cy], [0, 0, 1]], float)

    def project(self, in_camera: Points3D) -> Points2D:
        """Pixels (..., 2) of camera-frame points (..., 3); Hejrati (2015), eq. 3.5."""
        if not any(self.distortion):
            return in_camera[..., :2] / in_camera[..., 2:] * (self.fx, self.fy) + (self.cx, self.cy)
        flat, zero = np.array(in_camera, float).reshape(-1, 3), np.zeros(3)
        points_px = cv2.projectPoints(flat, zero, zero, self.matrix, np.array(self.distortion))[0]
        return points_px.reshape(*in_camera.shape[:-1], 2)

    def rays(self, points_px: Points2D) -> Points3D:
        """The camera-frame points (..., 3) at depth 1 that project to `points_px`."""
        plane = (points_px - (self.cx, self.cy)) / (self.fx, self.fy)
        if any(self.distortion):
            flat = np.array(points_px, float).reshape(-1, 1, 2)
            plane = _undistort(
                flat, self.matrix, np.array(self.distortion), R=None, P=None, criteria=_UNDISTORT_UNTIL
            ).reshape(plane.shape)
        return np.concatenate([plane, np.ones_like(plane[..., :1])], axis=-1)
