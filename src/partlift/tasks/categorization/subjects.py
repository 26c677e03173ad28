"""One object cut from its photo, small enough to keep by the thousand."""

from dataclasses import dataclass, replace

import cv2
import numpy as np

from partlift.arrays import Array, Box, Pixels
from partlift.data import encoding
from partlift.data.detection import Detection
from partlift.geometry import boxes
from partlift.geometry.camera import Camera
from partlift.shape.morphable import ShapeModel
from partlift.tasks.label_fits import in_usual_view

CONTEXT = 0.2  # Of the object's longer side, kept all round it.
_LARGEST_PX = 200  # As large as the object is in any picture that is described.
_COARSE_PX = 64  # A face seen obliquely has about as much detail as on an object of this size.


@dataclass(frozen=True, eq=False)
class Subject:
    """`box` and `found` are in the crop's pixels. `found` is None where the landmarks are not known."""

    pixels: Pixels
    box: Box
    found: Detection | None = None

    @classmethod
    def cut(
        cls,
        photo: Pixels,
        box: Box,
        found: Detection | None = None,
        shape: ShapeModel | None = None,
        context: float = CONTEXT,
        largest_px: int = _LARGEST_PX,
    ) -> "Subject":
        box = np.array([*box[:2], *np.maximum(box[2:], 1)], float)
        side = boxes.longer_side(box)
        low, high = boxes.whole_pixels(boxes.grown(box, context * side), photo)
        kept = np.ceil((high - low) * min(largest_px / side, 1)).astype(int)
        pixels = cv2.resize(
            photo[low[1] : high[1], low[0] : high[0]], kept.tolist(), interpolation=cv2.INTER_AREA
        )
        zoom = kept / (high - low)
        box = np.concatenate([(box[:2] - low) * zoom, box[2:] * zoom])
        if found is None or found.intrinsics is None or shape is None:
            return cls(pixels, box)
        lens, found = found.intrinsics, in_usual_view(found, shape)
        fx, fy, cx, cy = (
            np.array([lens.fx, lens.fy, lens.cx - low[0], lens.cy - low[1]]) * np.tile(zoom, 2)
        ).tolist()
        keypoints = np.column_stack([(found.keypoints[:, :2] - low) * zoom, found.keypoints[:, 2]])
        camera = Camera(fx, fy, cx, cy, lens.distortion)
        return cls(pixels, box, replace(found, bbox=box, keypoints=keypoints, intrinsics=camera))

    def jittered(self, spread: float, rng: np.random.Generator) -> "Subject":
        """As a new view gives it: coarser, and with landmarks out by `spread` of the box's longer side."""
        found = self.found
        if found is None or found.intrinsics is None or not spread:
            return self
        keypoints = found.keypoints.copy()
        keypoints[:, :2] += rng.normal(0, spread * boxes.longer_side(self.box), (len(keypoints), 2))
        in_camera = found.intrinsics.rays(keypoints[:, :2]) * found.pose.apply(found.landmarks_3d)[:, 2:]
        landmarks_3d = (in_camera - found.translation) @ found.rotation
        size = np.array(self.pixels.shape[1::-1])
        fewer = np.ceil(size * min(_COARSE_PX / boxes.longer_side(self.box), 1)).astype(int)
        pixels = cv2.resize(
            cv2.resize(self.pixels, fewer.tolist(), interpolation=cv2.INTER_AREA), size.tolist()
        )
        return Subject(pixels, self.box, replace(found, keypoints=keypoints, landmarks_3d=landmarks_3d))


@dataclass(frozen=True, eq=False)
class Exemplar:
    """A subject as the model file holds it."""

    jpeg: Array
    found: Detection

    @classmethod
    def of(cls, subject: Subject) -> "Exemplar":
        assert subject.found is not None
        return cls(np.frombuffer(encoding.jpeg(subject.pixels), np.uint8), subject.found)

    def subject(self) -> Subject:
        pixels = cv2.imdecode(self.jpeg, cv2.IMREAD_COLOR)
        assert pixels is not None
        return Subject(np.ascontiguousarray(pixels[..., ::-1]), self.found.bbox, self.found)
