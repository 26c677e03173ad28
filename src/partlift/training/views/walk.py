"""The angles of a walk-around's frames, estimated from the pictures.

The first turn is a closed ring, whose steps a bundle adjustment shares out. Later frames are placed against
it, a band of elevation at a time.
"""

import logging
from collections.abc import Sequence
from dataclasses import dataclass, replace
from pathlib import Path

import numpy as np

from partlift.arrays import Array, Points3D
from partlift.geometry.pose import view_rotation
from partlift.training.views import closure, later_turns
from partlift.training.views.bundle import AZIMUTH, CAMERA_SIZE, ELEVATION, LOG_ZOOM, SHIFT, Bundle, Scene
from partlift.training.views.frames import Frames
from partlift.training.views.ring import FIXED_RAD, Ring
from partlift.training.views.study import Specimen

logger = logging.getLogger(__name__)

_GUESS_RAD = 0.05  # How far a frame's angles may be from where the search put it.
_MOST_BACKWARD = 0.18
_NEARLY_A_TURN_RAD = np.radians(305)
_BANDS_DEG = (30.0, 60.0, np.inf)
_PARTNERS = 5


@dataclass(frozen=True, eq=False)
class Walk:
    """What was estimated of F frames. Lengths on the object are in about its root mean square radius.

    Attributes:
        angles_deg: (F, 2) azimuth, which is 0 in the first frame, and elevation.
        model_from_px: (F, 2, 3) the scale and shift from each photo to the object's picture from there.
        points: For each frame, where its N cells are on the object (N, 3).
    """

    angles_deg: Array
    model_from_px: Array
    points: list[Points3D]


def estimate(specimens: Sequence[Specimen], folder: Path) -> Walk:
    """Raises, and says how to film, if the frames are too few, are out of order or do not close."""
    closure.require_frames(len(specimens), folder)
    frames = Frames(specimens)
    for count, settled in closure.returns(frames, folder):
        ring = Ring(frames, count)
        (scene, measured), direction = ring.placed(), ring.direction
        if measured and ring.backward > _MOST_BACKWARD:
            if not frames.is_local:
                raise closure.out_of_order(folder, "it goes one way and then the other")
            logger.warning(
                "%s: these features cannot follow the walk-around, so its steps count as even.", folder
            )
            scene, measured = ring.even(), False
        if settled or (measured and ring.swept_rad(scene) > _NEARLY_A_TURN_RAD):
            break
    else:
        raise closure.unclosed(folder)
    if count == len(frames):
        return _walk(frames, scene)
    known, cameras = list(range(count)), scene.cameras.copy()
    if not measured:
        cameras[count:, :2] = np.radians(later_turns.evenly(frames, scene, count, direction))
        return _walk(frames, replace(scene, cameras=cameras))
    for band_deg in _BANDS_DEG:
        cameras = scene.cameras.copy()
        cameras[count:, :2] = np.radians(later_turns.placed(frames, scene, known, count, direction))
        heights_deg = np.degrees(np.abs(cameras[:, ELEVATION] - cameras[:count, ELEVATION].mean()))
        known = [index for index in range(len(frames)) if index < count or heights_deg[index] < band_deg]
        scene = _refined(frames, replace(scene, cameras=cameras), count, known, ring.pairs)
        if len(known) == len(frames):
            break
    return _walk(frames, scene)


def _refined(
    frames: Frames, scene: Scene, count: int, known: list[int], ring: list[tuple[int, int]]
) -> Scene:
    """With the `known` frames after the ring adjusted to their nearest neighbours."""
    sights = view_rotation(np.degrees(scene.cameras[known, :3]))[:, 2]
    nearest = np.argsort(-sights @ sights.T, axis=1)[:, : _PARTNERS + 1]
    pairs = {(known[i], known[j]) for i in range(count, len(known)) for j in nearest[i] if i != j}
    firmness = np.where(np.arange(len(frames)) < count, 1 / FIXED_RAD, 1 / _GUESS_RAD)
    rules = np.zeros((2, len(frames), len(frames), CAMERA_SIZE))
    rules[0, ..., AZIMUTH] = rules[1, ..., ELEVATION] = np.diag(firmness)
    listed = rules.reshape(-1, len(frames), CAMERA_SIZE)
    bundle = Bundle(frames, sorted({*ring, *pairs, *((b, a) for a, b in pairs)}))
    return bundle.adjusted(scene, listed, (listed * scene.cameras).sum(axis=(1, 2)), 4)


def _walk(frames: Frames, scene: Scene) -> Walk:
    angles_deg = np.degrees(scene.cameras[:, :2])
    angles_deg = np.column_stack(
        [(angles_deg[:, 0] - angles_deg[0, 0]) % 360, angles_deg[:, 1].clip(-89, 89)]
    )
    warps, unit = [], np.exp(np.median(scene.cameras[:, LOG_ZOOM]))
    for camera, (centre_px, radius_px) in zip(scene.cameras, frames.extents, strict=True):
        origin = centre_px / radius_px + camera[SHIFT]
        warps.append(unit * np.exp(-camera[LOG_ZOOM]) * np.column_stack([np.eye(2) / radius_px, -origin]))
    return Walk(
        angles_deg, np.array(warps), [unit * scene.points(frames, index) for index in range(len(frames))]
    )
