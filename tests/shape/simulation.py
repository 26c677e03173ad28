"""Labels of objects whose shape and pose are known by construction."""

import itertools
from dataclasses import dataclass, replace
from pathlib import Path

import numpy as np

from partlift.data.dataset import Category, Dataset, Label, Photo
from partlift.data.naming import mirror_from_names
from partlift.geometry import boxes
from partlift.geometry.camera import Camera
from partlift.geometry.pose import Pose, angle_between_deg, camera_from_sight, view_rotation

SIZE_PX = (1280, 960)
CAMERA = Camera(1400.0, 1400.0, 640.0, 480.0)
WIDE = Camera(520.0, 505.0, 655.0, 470.0, (-0.18, 0.04, 0.001, -0.002, -0.002))

_VAN = {
    "front_wheel": (1.4, 0.9, -0.7),
    "rear_wheel": (-1.3, 0.9, -0.7),
    "headlight": (2.0, 0.7, -0.2),
    "taillight": (-2.0, 0.8, 0.0),
    "front_roof": (0.7, 0.65, 0.7),
    "rear_roof": (-1.8, 0.7, 0.7),
}
VAN = {
    f"{side}_{name}": (x, y * sign, z)
    for name, (x, y, z) in _VAN.items()
    for side, sign in (("left", 1), ("right", -1))
}
TOOL = dict(
    zip(
        "abcdefg",
        [
            (0.15, 0, 0),
            (-0.15, 0.02, 0),
            (0.1, 0.07, 0.02),
            (0.02, -0.06, 0.03),
            (-0.06, 0.05, 0.05),
            (-0.1, -0.04, 0.01),
            (0.05, 0.01, 0.06),
        ],
        strict=True,
    )
)
DOOR = {
    "top_left": (0, 0.45, 1),
    "top_right": (0, -0.45, 1),
    "bottom_left": (0, 0.45, -1),
    "bottom_right": (0, -0.45, -1),
    "sign": (0, 0, 0.5),
}


def box(length, width, height, named=False):
    ends = ("front", "rear"), ("left", "right"), ("top", "bottom")
    names = map("_".join, itertools.product(*ends)) if named else (f"corner{index}" for index in range(8))
    signs = itertools.product((0.5, -0.5), repeat=3)
    return {name: np.multiply(sign, (length, width, height)) for name, sign in zip(names, signs, strict=True)}


def numbered(landmarks):
    return {str(index): point for index, point in enumerate(landmarks.values())}


@dataclass(frozen=True)
class Scenes:
    dataset: Dataset
    points: np.ndarray  # (N, K, 3)
    pose: Pose

    @property
    def category(self):
        return self.dataset.categories[0]

    def rotation_errors_deg(self, rotations, any_frame=False):
        if any_frame:
            left, _, right = np.linalg.svd((rotations.swapaxes(1, 2) @ self.pose.rotation).sum(0))
            rotations = rotations @ left @ np.diag([1, 1, np.linalg.det(left @ right)]) @ right
        return angle_between_deg(rotations, self.pose.rotation)

    def changed(self, change):
        """With `change(index, label)` in place of each label."""
        photos = [
            replace(photo, labels=(change(at, *photo.labels),))
            for at, photo in enumerate(self.dataset.photos)
        ]
        return replace(self, dataset=replace(self.dataset, photos=tuple(photos)))


def simulate(
    landmarks,
    count=60,
    *,
    azimuth=(0, 360),
    elevation=(0, 30),
    tilt=(-4, 4),
    distance=(2.5, 5),  # In longest sides.
    off_centre=0.3,  # Of half the frame.
    camera=CAMERA,
    calibrated=False,
    noise_px=1.0,
    stretch=0.0,
    hide=True,
    seed=0,
):
    rng = np.random.default_rng(seed)
    mean = np.array(list(landmarks.values()), float)
    mean -= (mean.min(0) + mean.max(0)) / 2
    points = mean * (1 + stretch * rng.standard_normal((count, 1, 3)))
    sight = view_rotation(
        np.stack([rng.uniform(*each, count) for each in (azimuth, elevation, tilt)], axis=-1)
    )
    rays = camera.rays(np.array(SIZE_PX) / 2 * (1 + off_centre * rng.uniform(-1, 1, (count, 2))))
    rays /= np.linalg.norm(rays, axis=1, keepdims=True)
    pose = Pose(
        camera_from_sight(rays) @ sight,
        rays * np.ptp(mean, axis=0).max() * rng.uniform(*distance, (count, 1)),
    )
    in_camera = pose.apply(points)
    pixels = camera.project(in_camera) + noise_px * rng.standard_normal((*points.shape[:2], 2))
    frame = np.array([0, 0, *SIZE_PX])
    shown = boxes.contains(frame, pixels) & (np.abs(in_camera[..., :2]).max(-1) < 2 * in_camera[..., 2])
    if hide:
        outwards = mean / (np.ptp(mean, axis=0) + 1e-9) ** 2
        shown &= -sight[:, 2] @ (outwards / np.linalg.norm(outwards, axis=1, keepdims=True)).T > -0.45
    outlines = boxes.intersection(boxes.around(pixels), frame)
    photos = []
    for index in range(count):
        label = Label(
            index + 1, "thing", outlines[index], pixels[index] * shown[index, :, None], 2 * shown[index]
        )
        name = f"{index}.jpg"
        photos.append(Photo(index + 1, name, Path(name), *SIZE_PX, (label,), camera if calibrated else None))
    category = Category(1, "thing", tuple(landmarks), mirror=mirror_from_names(list(landmarks)))
    return Scenes(Dataset(Path("labels.json"), (category,), tuple(photos)), points, pose)
