"""Photos as upright RGB pixels."""

import io
import math
import os
from dataclasses import dataclass
from pathlib import Path
from typing import TypeAlias

import numpy as np
from PIL import ExifTags, Image, ImageOps

from partlift.arrays import Pixels
from partlift.data.dataset import Photo
from partlift.errors import InputError
from partlift.files import PathLike
from partlift.geometry.camera import Camera


@dataclass(frozen=True, eq=False)
class Picture:
    """A decoded photo. `camera` is its own intrinsics, or else what its EXIF focal length gives."""

    pixels: Pixels
    camera: Camera | None = None
    name: str | None = None


Source: TypeAlias = PathLike | Image.Image | np.ndarray | Photo | Picture


def load(source: Source) -> Picture:
    """Decode a path, a PIL image, an RGB array or a data set's photo."""
    if isinstance(source, Picture):
        return source
    if isinstance(source, np.ndarray):
        return Picture(np.ascontiguousarray(source))
    if isinstance(source, Image.Image):
        return _picture(source, None)
    photo = source if isinstance(source, Photo) else Photo(0, os.fspath(source), Path(source), 0, 0)
    try:
        with Image.open(io.BytesIO(photo.embedded) if photo.embedded else photo.path) as image:
            picture = _picture(image, photo.file_name)
    except OSError as error:
        raise InputError(f"{photo.path} cannot be read as a photo: {error}.") from error
    return Picture(picture.pixels, photo.camera or picture.camera, picture.name)


def _picture(image: Image.Image, name: str | None) -> Picture:
    focal = image.getexif().get_ifd(ExifTags.IFD.Exif).get(ExifTags.Base.FocalLengthIn35mmFilm)
    pixels = np.array(ImageOps.exif_transpose(image).convert("RGB"))
    height, width = pixels.shape[:2]
    camera = Camera.centred(focal * math.hypot(width, height) / 43.27, width, height) if focal else None
    return Picture(pixels, camera, name)
