"""Pixels as a picture file's bytes."""

import io

from PIL import Image

from partlift.arrays import Pixels


def jpeg(pixels: Pixels, quality: int = 92) -> bytes:
    """With full colour resolution, which thin coloured lines need."""
    file = io.BytesIO()
    Image.fromarray(pixels).save(file, "JPEG", quality=quality, subsampling=0)
    return file.getvalue()
