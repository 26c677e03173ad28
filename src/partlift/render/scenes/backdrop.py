"""Procedural surroundings: marked and littered ground that runs to a skyline."""

import cv2
import numpy as np

from partlift.arrays import Array, Pixels
from partlift.geometry.camera import Camera
from partlift.geometry.pose import Pose
from partlift.render.scenes.solids import paint

_TILE_PX = 256
_GROUNDS = np.array([(112, 114, 120), (168, 164, 154), (104, 138, 78), (194, 172, 128), (132, 112, 92)])


def random_backdrop(
    rng: np.random.Generator, camera: Camera, camera_from_world: Pose, size: tuple[int, int], reach: float
) -> Pixels:
    """The ground z = 0 as the camera sees it, up to a town that stands `reach` metres behind the origin."""
    metres = 1.5 * reach / _TILE_PX
    world_from_tile = np.array([[metres, 0, -0.75 * reach], [0, metres, -0.75 * reach], [0, 0, 1]])
    plane = np.column_stack([camera_from_world.rotation[:, :2], camera_from_world.translation])
    homography = camera.matrix @ plane @ world_from_tile
    picture = cv2.warpPerspective(_ground(rng), homography, size, borderMode=cv2.BORDER_REFLECT)
    ahead = camera_from_world.rotation[2] * (1, 1, 0)
    foot = camera.project(camera_from_world.apply(reach * ahead[None] / np.linalg.norm(ahead)))
    rows = int(np.clip(foot[0, 1], 0, size[1]))
    if rows:
        _paint_town(rng, picture[:rows])
    return picture


def _ground(rng: np.random.Generator) -> Pixels:
    base = _GROUNDS[rng.integers(len(_GROUNDS))] * rng.uniform(0.85, 1.15, 3) ** 0.4 * rng.uniform(0.8, 1.15)
    tile = _smooth(base * rng.uniform(0.85, 1.15, (9, 9, 1)), (_TILE_PX, _TILE_PX))
    for _ in range(rng.integers(2, 6)):  # Patches of paving and paint.
        patch = (rng.uniform(0, _TILE_PX, 2).tolist(), rng.uniform(15, 110, 2).tolist(), rng.uniform(0, 90))
        colour = 0.65 * base + 0.35 * paint(rng, (0, 0.6), (0.1, 1))
        cv2.fillConvexPoly(tile, cv2.boxPoints(patch).astype(np.int32), colour.tolist(), cv2.LINE_AA)
    for _ in range(rng.integers(1, 4)):  # Rows of markings.
        ends, step = rng.uniform(0, _TILE_PX, (2, 2)), rng.normal(0, 14, 2)
        lines = (ends + step * np.arange(rng.integers(1, 6))[:, None, None]).astype(np.int32)
        cv2.polylines(tile, list(lines), False, paint(rng, (0, 0.35), (0.75, 0.95)).tolist(), 1, cv2.LINE_AA)
    for x, y, radius, shade in rng.integers((0, 0, 1, 30), (_TILE_PX, _TILE_PX, 6, 150), (24, 4)).tolist():
        cv2.circle(tile, (x, y), radius, (base * shade / 100).tolist(), cv2.FILLED, cv2.LINE_AA)
    grain = rng.integers(0, 14, (_TILE_PX, _TILE_PX), dtype=np.uint8)
    return cv2.subtract(tile, cv2.cvtColor(grain, cv2.COLOR_GRAY2RGB))


def _paint_town(rng: np.random.Generator, picture: Pixels) -> None:
    """Fill `picture` with sky, and with houses and trees that stand on its bottom edge."""
    rows, width = picture.shape[:2]
    sky = np.array([[(120, 165, 225)], [(215, 225, 235)]]) * rng.uniform(0.85, 1.1, (2, 5, 1))
    picture[:] = _smooth(sky, (width, rows))
    for _ in range(10):
        left, wide, tall = (width * rng.uniform((-0.1, 0.08, 0.05), (1, 0.25, 0.26))).astype(int).tolist()
        wall = paint(rng, (0.05, 0.4), (0.45, 0.9))
        cv2.rectangle(picture, (left, rows - tall), (left + wide, rows), wall.tolist(), cv2.FILLED)
        pitch = max(int(width * rng.uniform(0.025, 0.05)), 3)
        front = picture[max(rows - tall + pitch // 2, 0) :, max(left + 2, 0) : max(left + wide - 2, 0)]
        panes = [np.arange(length) % pitch < 0.55 * pitch for length in front.shape[:2]]
        front[np.outer(*panes)] = wall * rng.uniform(0.35, 0.7)
    for x, rise, radius, shade in (rng.uniform((0, 0, 0.015, 0.6), (1, 0.04, 0.045, 1.3), (12, 4))).tolist():
        centre, leaves = (int(x * width), int(rows - rise * width)), (62 * shade, 104 * shade, 52 * shade)
        cv2.circle(picture, centre, int(radius * width), leaves, cv2.FILLED, cv2.LINE_AA)


def _smooth(colours: Array, size: tuple[int, int]) -> Pixels:
    return cv2.resize(np.clip(colours, 0, 255).astype(np.uint8), size, interpolation=cv2.INTER_CUBIC)
