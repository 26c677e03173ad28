"""Photos as the page gets them: upright as training reads them, with no turn left to the browser."""

from typing import cast

import cv2
from PIL import Image, UnidentifiedImageError
from PIL.JpegImagePlugin import JpegImageFile

from partlift.arrays import Pixels
from partlift.data import photos
from partlift.data.dataset import Photo
from partlift.data.encoding import jpeg
from partlift.data.orientation import Orientation

_THUMBNAIL_PX = 240


def whole(photo: Photo) -> bytes:
    """A JPEG that needs no turn is sent as it is, but for its metadata, which a browser might read as one."""
    if photos.header(photo).orientation == Orientation() and (image := _as_jpeg(photo)):
        with image:
            content = photo.path.read_bytes()
            for metadata in (data for marker, data in image.applist if marker == "APP1"):
                content = content.replace(metadata, bytes(len(metadata)), 1)
            return content
    return jpeg(photos.load(photo).pixels)


def thumbnail(photo: Photo) -> bytes:
    pixels = _roughly(photo)
    height, width = pixels.shape[:2]
    scale = min(_THUMBNAIL_PX / max(width, height), 1)
    size = max(round(width * scale), 1), max(round(height * scale), 1)
    return jpeg(cv2.resize(pixels, size, interpolation=cv2.INTER_AREA), quality=80)


def _roughly(photo: Photo) -> Pixels:
    """A JPEG can be decoded at an eighth of its size, many times faster."""
    photos.header(photo)  # Says what is wrong with a photo that cannot be used.
    if image := _as_jpeg(photo):
        with image:
            image.draft(None, (_THUMBNAIL_PX, _THUMBNAIL_PX))
            return photos.load(image).pixels
    return photos.load(photo).pixels


def _as_jpeg(photo: Photo) -> JpegImageFile | None:
    try:
        return cast(JpegImageFile, Image.open(photo.path, formats=["JPEG"]))
    except UnidentifiedImageError:
        return None
