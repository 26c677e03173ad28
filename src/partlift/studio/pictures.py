"""Photos as the page gets them: encoded from the very pixels that training reads."""

import cv2

from partlift.arrays import Pixels
from partlift.data import photos
from partlift.data.dataset import Photo

_THUMBNAIL_PX = 240


def jpeg(pixels: Pixels, quality: int = 95) -> bytes:
    bgr = cv2.cvtColor(pixels, cv2.COLOR_RGB2BGR)
    return cv2.imencode(".jpg", bgr, [cv2.IMWRITE_JPEG_QUALITY, quality])[1].tobytes()


def thumbnail(photo: Photo) -> bytes:
    pixels = photos.load(photo).pixels
    height, width = pixels.shape[:2]
    scale = min(_THUMBNAIL_PX / max(width, height), 1)
    size = max(round(width * scale), 1), max(round(height * scale), 1)
    return jpeg(cv2.resize(pixels, size, interpolation=cv2.INTER_AREA), quality=80)
