"""The eight ways in which a stored picture can lie, and turning pixels, labels and cameras upright."""

from dataclasses import dataclass, replace

import cv2
import numpy as np

from partlift.arrays import Pixels, Points2D
from partlift.data.dataset import Label, Photo
from partlift.geometry import boxes
from partlift.geometry.camera import Camera


@dataclass(frozen=True)
class Orientation:
    """What makes the stored picture upright: swap the axes, then reverse x, then reverse y."""

    swap: bool = False
    reverse_x: bool = False
    reverse_y: bool = False

    @classmethod
    def from_exif(cls, tag: object) -> "Orientation":
        return cls(tag in (5, 6, 7, 8), tag in (2, 3, 6, 7), tag in (3, 4, 7, 8))

    def size(self, width: int, height: int) -> tuple[int, int]:
        return (height, width) if self.swap else (width, height)

    def pixels(self, stored: Pixels) -> Pixels:
        turned = cv2.transpose(stored) if self.swap else stored
        if not (self.reverse_x or self.reverse_y):
            return turned
        axis = -1 if self.reverse_x and self.reverse_y else int(self.reverse_x)
        return cv2.flip(turned, axis, turned if self.swap else None)

    def photo(self, stored: Photo) -> Photo:
        """`stored`, whose size, labels and camera refer to the stored pixels, for the upright picture."""
        width, height = size = self.size(stored.width, stored.height)
        return replace(
            stored,
            width=width,
            height=height,
            labels=tuple(self._label(label, size) for label in stored.labels),
            camera=stored.camera and self._camera(stored.camera, size),
        )

    def _points(self, points_px: Points2D, size: tuple[int, int]) -> Points2D:
        swapped = points_px[..., ::-1] if self.swap else points_px
        return np.where((self.reverse_x, self.reverse_y), np.array(size) - swapped, swapped)

    def _label(self, label: Label, size: tuple[int, int]) -> Label:
        corners = np.stack([label.box[:2], label.box[:2] + label.box[2:]])
        return replace(
            label,
            box=boxes.around(self._points(corners, size)),
            points_px=self._points(label.points_px, size) * (label.flags > 0)[:, None],
            extra={key: value for key, value in label.extra.items() if key != "segmentation"},
        )

    def _camera(self, camera: Camera, size: tuple[int, int]) -> Camera:
        fx, fy = (camera.fy, camera.fx) if self.swap else (camera.fx, camera.fy)
        cx, cy = self._points(np.array([camera.cx, camera.cy]), size).tolist()
        distortion = list(camera.distortion)
        if distortion:  # The tangential terms p2, p1 turn as a vector; the radial ones do not change.
            distortion[3:1:-1] = self._points(np.array(distortion[3:1:-1]), (0, 0)).tolist()
        return Camera(fx, fy, cx, cy, tuple(distortion))
