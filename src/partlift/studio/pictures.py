"""Photos as the page gets them: encoded from the very pixels that training reads."""

import cv2

from partlift.data import photos
from partlift.data.dataset import Photo
from partlift.data.encoding import jpeg

_THUMBNAIL_PX = 240


def thumbnail(photo: Photo) -> bytes:
    pixels = photos.load(photo).pixels
    height, width = pixels.shape[:2]
    scale = min(_THUMBNAIL_PX / max(width, height), 1)
    size = max(round(width * scale), 1), max(round(height * scale), 1)
    return jpeg(cv2.resize(pixels, size, interpolation=cv2.INTER_AREA), quality=80)
