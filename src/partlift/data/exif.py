"""The camera that a photo's EXIF describes."""

import math
from collections.abc import Mapping
from typing import Any

from PIL.ExifTags import Base

from partlift.geometry.camera import Camera

_FILM_DIAGONAL_MM = math.hypot(36, 24)
_MM_PER_UNIT = {2: 25.4, 3: 10.0, 4: 1.0}  # By FocalPlaneResolutionUnit.
_BELIEVABLE = (0.1, 100.0)  # Focal lengths, in diagonals of the photo.


def camera_from_exif(tags: Mapping[int, Any], width: int, height: int) -> Camera | None:
    """From the tags of the Exif directory. None without a focal length, or where the photo was cropped."""
    taken = sorted((_number(tags, Base.ExifImageWidth), _number(tags, Base.ExifImageHeight)))
    if taken[0] and not math.isclose(
        taken[1] / taken[0], max(width, height) / min(width, height), rel_tol=0.02
    ):
        return None
    diagonal = math.hypot(width, height)
    focal_px = _number(tags, Base.FocalLengthIn35mmFilm) * diagonal / _FILM_DIAGONAL_MM
    if not focal_px and taken[0]:
        unit_mm = _MM_PER_UNIT.get(int(_number(tags, Base.FocalPlaneResolutionUnit)), _MM_PER_UNIT[2])
        sensor_px = _number(tags, Base.FocalLength) * _number(tags, Base.FocalPlaneXResolution) / unit_mm
        focal_px = sensor_px * diagonal / math.hypot(*taken)
    return (
        Camera.centred(focal_px, width, height)
        if _BELIEVABLE[0] < focal_px / diagonal < _BELIEVABLE[1]
        else None
    )


def _number(tags: Mapping[int, Any], tag: int) -> float:
    """0 for a tag that is absent or damaged."""
    try:
        value = float(tags.get(tag, 0))
    except (TypeError, ValueError, ZeroDivisionError):
        return 0.0
    return value if 0 < value < math.inf else 0.0
