"""Pixels as a picture file's bytes."""

import io
from pathlib import Path

from PIL import Image

from partlift.arrays import Pixels
from partlift.errors import InputError
from partlift.files import PathLike, replacing

PICTURE_SUFFIXES = (".jpg", ".jpeg", ".png", ".webp", ".bmp", ".tif", ".tiff")


def jpeg(pixels: Pixels, quality: int = 92) -> bytes:
    """With full colour resolution, which thin coloured lines need."""
    file = io.BytesIO()
    Image.fromarray(pixels).save(file, "JPEG", quality=quality, subsampling=0)
    return file.getvalue()


def require_picture_name(path: PathLike) -> None:
    if Path(path).suffix.lower() not in PICTURE_SUFFIXES:
        raise InputError(f"{path}: a picture's name must end in one of {', '.join(PICTURE_SUFFIXES)}.")


def save(pixels: Pixels, path: PathLike) -> None:
    """In the format that `path`'s suffix names."""
    with replacing(path) as scratch:
        Image.fromarray(pixels).save(scratch, quality=95, compress_level=3)
