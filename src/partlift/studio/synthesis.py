"""Interactive synthesis: a shape under a camera, with its part templates; Hejrati (2015), section 3.7.5.

The default detector's parts are a network, which has no picture of itself. So a template here is how the
labelled photos show a landmark from one cluster of viewpoints.
"""

from dataclasses import dataclass
from typing import Annotated

import cv2
import numpy as np
from msgspec import Meta, Struct

from partlift.arrays import Array, Pixels
from partlift.data import photos
from partlift.data.dataset import VISIBLE, Dataset
from partlift.geometry.camera import Camera
from partlift.geometry.pose import Pose, view_angles_deg, view_rotation
from partlift.parts.windows import Window
from partlift.shape.morphable import ShapeModel

_PATCH_PX = 64
_PATCH_SIDE = 0.3  # In model units. Larger patches join up into a picture, and blur when averaged.
_MIXTURES = 6  # The most viewpoint clusters for a landmark.
_MOST_OBJECTS = 300  # More change a mean little, and each costs a photo's decoding.
_FRAME_MM = 20.0  # The object's length on a 35 mm frame, which a change of lens leaves as it is.


class Settings(Struct, frozen=True):
    coefficients: tuple[Annotated[float, Meta(ge=-10, le=10)], ...]
    azimuth: float
    elevation: float
    tilt: float
    focal_mm: Annotated[float, Meta(ge=20, le=2000)]


@dataclass(frozen=True, eq=False)
class Templates:
    """`directions` (K, M, 3) are each cluster's line of sight, zero for an empty one.

    `patches` (2, M, K, P, P, 3) are each cluster's mean patch, then its most typical.
    """

    directions: Array
    patches: Array

    def atlas(self) -> bytes:
        """A PNG with a column for each landmark and a row for each template, faded at the patches' rims."""
        offsets = np.abs(np.linspace(-1, 1, _PATCH_PX)) ** 3
        alpha = np.clip((1 - np.cbrt(offsets[:, None] + offsets)) * 4, 0, 1) * 255
        bgra = np.insert(self.patches[..., ::-1], 3, alpha.astype(np.uint8), axis=-1).swapaxes(2, 3)
        return cv2.imencode(".png", bgra.reshape(-1, len(self.directions) * _PATCH_PX, 4))[1].tobytes()


@dataclass(frozen=True)
class Part:
    """A projected landmark, in lengths of the object from the picture's middle. `side` is its template's."""

    x: float
    y: float
    side: float
    visible: bool
    template: int | None


def synthesize(shape: ShapeModel, templates: Templates | None, settings: Settings) -> list[Part]:
    coefficients = np.zeros(len(shape.basis))
    coefficients[: len(settings.coefficients)] = settings.coefficients[: len(coefficients)]
    rotation = view_rotation(np.array([settings.azimuth, settings.elevation, settings.tilt]))
    distance = settings.focal_mm / _FRAME_MM
    in_camera = Pose(rotation, np.array([0, 0, distance])).apply(shape.instance(coefficients))
    in_camera[:, 2] = np.maximum(in_camera[:, 2], 0.1)
    points = Camera(distance, distance, 0, 0).project(in_camera)
    sides = _PATCH_SIDE * distance / in_camera[:, 2]
    parts = []
    for at, visible in enumerate((shape.facing(rotation) > 0.5).tolist()):
        likeness = templates.directions[at] @ rotation[2] if templates and visible else np.zeros(1)
        template = int(likeness.argmax()) if likeness.max() > 0 else None
        parts.append(Part(float(points[at, 0]), float(points[at, 1]), float(sides[at]), visible, template))
    return parts


def cut_templates(dataset: Dataset, category: str, shape: ShapeModel) -> Templates | None:
    """From the labelled objects and their mirror images. None if no object has a pose."""
    from partlift.shape.fitting import Frames, solve  # The server starts without the compiler that it needs.
    from partlift.shape.observations import POSED

    posed = [each for each in dataset.objects(category) if np.count_nonzero(each[1].flags) >= POSED]
    posed = posed[:: 1 + len(posed) // _MOST_OBJECTS]
    if not posed:
        return None
    flags, points = (
        np.stack([getattr(label, name) for _, label in posed]) for name in ("flags", "points_px")
    )
    fits = solve(shape, points, np.where(flags > 0, 1.0, np.inf), Frames.of(photo for photo, _ in posed))
    views = fits.sight_from_object
    samples: list[list[tuple[Array, Pixels]]] = [[] for _ in shape.mean]
    for at, (photo, _) in enumerate(posed):
        pixels, tilt_deg = photos.load(photo).pixels, view_angles_deg(views[at])[2]
        cells_per_px = np.full(2, 1 / (_PATCH_SIDE * fits.scale_px[at]))
        for landmark in np.flatnonzero(flags[at] == VISIBLE).tolist():
            patch = Window(points[at, landmark], cells_per_px, (1, 1), tilt_deg).cut(pixels, _PATCH_PX)
            samples[landmark].append((views[at, 2], patch))
            if shape.mirror is not None:
                samples[shape.mirror[landmark]].append((views[at, 2] * (1, -1, 1), patch[:, ::-1]))

    directions = np.zeros((len(samples), _MIXTURES, 3))
    patches = np.zeros((2, _MIXTURES, len(samples), _PATCH_PX, _PATCH_PX, 3), np.uint8)
    for landmark, seen in enumerate(samples):
        if not seen:
            continue
        sights, looks = map(np.stack, zip(*seen, strict=True))
        for mixture, members in enumerate(_clusters(sights)):
            mean, sight = looks[members].mean(0), sights[members].mean(0)
            typical = ((looks[members] - mean) ** 2).sum((1, 2, 3)).argmin()
            patches[:, mixture, landmark] = mean, looks[members][typical]
            directions[landmark, mixture] = sight / (np.linalg.norm(sight) + 1e-9)
    return Templates(directions, patches)


def _clusters(sights: Array) -> list[Array]:
    from scipy.cluster.hierarchy import fclusterdata

    count = min(_MIXTURES, len(sights) // 3)
    groups = fclusterdata(sights, count, "maxclust", method="ward") if count > 1 else np.ones(len(sights))
    return [groups == group for group in np.unique(groups)]
