"""Rendered photos of a blotched box from known angles, on a plain ground."""

import cv2
import numpy as np
from PIL import Image

from partlift.geometry.pose import view_rotation

SIZE, _TEXELS = 224, 96


def photo(azimuth, elevation=10.0, *, pattern=0, instance=0, zoom=1.0):
    """Instances of one `pattern` share its blotches and rough shape, and differ a little in tint."""
    blotches, own = np.random.default_rng(pattern), np.random.default_rng([pattern, instance])
    half = np.array([0.6, 0.45, 1.1] if pattern else [1.0, 0.7, 0.6]) * (
        1 + 0.08 * own.uniform(-1, 1, 3) * bool(instance)
    )
    rotation, picture = (
        view_rotation(np.array([azimuth, elevation, 0.0])),
        np.full((SIZE, SIZE, 3), 110, np.uint8),
    )
    square = np.float32([[0, 0], [1, 0], [1, 1], [0, 1]])
    for axis, sign in [(axis, sign) for axis in range(3) for sign in (1, -1)]:
        texture = np.full((_TEXELS, _TEXELS, 3), blotches.integers(170, 255, 3), np.uint8)
        for _ in range(14):
            corners = (blotches.uniform(0, _TEXELS, 2) + blotches.normal(0, 11, (3, 2))).astype(np.int32)
            cv2.fillConvexPoly(texture, corners, blotches.integers(0, 170, 3).tolist())
        corners = np.insert(2 * square - 1, axis, sign, axis=1) * half @ rotation.T + (0, 0, 9)
        if sign * rotation[:, axis] @ corners.mean(axis=0) < -1e-3:
            places = np.float32(SIZE / 2 + 560 * zoom * corners[:, :2] / corners[:, 2:])
            warp = cv2.getPerspectiveTransform(square * (_TEXELS - 1), places)
            cv2.warpPerspective(texture, warp, (SIZE, SIZE), picture, borderMode=cv2.BORDER_TRANSPARENT)
    return (picture * own.uniform(0.85, 1, 3)).astype(np.uint8)


def write(folder, azimuths, **options):
    folder.mkdir(parents=True)
    for number, azimuth in enumerate(azimuths):
        Image.fromarray(photo(azimuth, **options)).save(folder / f"{number}.png", compress_level=1)
    return folder


def apart(a, b):
    return np.abs((np.subtract(a, b) + 180) % 360 - 180)
