"""Photos as upright RGB pixels."""

import io
import os
import threading
import warnings
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import Any, TypeAlias

import cv2
import numpy as np
import pi_heif
from PIL import ExifTags, Image, ImageFile

from partlift.arrays import Array, Pixels
from partlift.data import limits
from partlift.data.dataset import Photo
from partlift.data.exif import camera_from_exif
from partlift.data.orientation import Orientation
from partlift.errors import InputError
from partlift.files import PathLike
from partlift.geometry.camera import Camera

pi_heif.register_heif_opener()

_SUFFIXES_BY_FORMAT = {
    "JPEG": (".jpg", ".jpeg", ".jpe", ".jfif", ".mpo"),
    "PNG": (".png",),
    "WEBP": (".webp",),
    "TIFF": (".tif", ".tiff"),
    "AVIF": (".avif",),
    "HEIF": (".heic", ".heif", ".hif"),
    "BMP": (".bmp",),
    "GIF": (".gif",),
    "PPM": (".ppm", ".pgm", ".pnm"),
}
SUFFIXES = frozenset(suffix for suffixes in _SUFFIXES_BY_FORMAT.values() for suffix in suffixes)
_SENSOR_BITS = (8, 10, 12, 14, 16)
_WARNINGS = threading.Lock()  # The filters that `catch_warnings` swaps are shared by all threads.


@dataclass(frozen=True, eq=False)
class Picture:
    """A decoded photo. `camera` is its own intrinsics, or else what its EXIF focal length gives."""

    pixels: Pixels
    camera: Camera | None = None
    name: str | None = None


@dataclass(frozen=True)
class Header:
    """What a photo's file says without being decoded. `stored_size` is width, height before `orientation`."""

    stored_size: tuple[int, int]
    orientation: Orientation

    @property
    def size(self) -> tuple[int, int]:
        return self.orientation.size(*self.stored_size)


Source: TypeAlias = PathLike | Image.Image | np.ndarray | Photo | Picture


def load(source: Source) -> Picture:
    """Decode a path, a PIL image, an RGB array or a data set's photo."""
    if isinstance(source, Picture):
        return source
    if isinstance(source, np.ndarray):
        return Picture(_from_array(source))
    if isinstance(source, Image.Image):
        name = os.fsdecode(getattr(source, "filename", "")) or None
        with _decoding(name or "the image"):
            _check_size(name or "the image", *source.size)
            return Picture(*_decode(source), name)
    if isinstance(source, str | os.PathLike):
        source = Photo(0, os.fspath(source), Path(source), 0, 0)
    if not isinstance(source, Photo):
        raise InputError(f"a photo is a path, a PIL image or an RGB array, not {type(source).__name__}.")
    with _opened(source) as image:
        pixels, camera = _decode(image)
    height, width = pixels.shape[:2]
    if source.width and (source.width, source.height) != (width, height):
        raise InputError(
            f"{source.path} is {width} x {height} pixels, but its labels were drawn on {source.width} x "
            f"{source.height}. Use the photo that was labelled, not a resized or turned copy."
        )
    return Picture(pixels, source.camera or camera, source.file_name)


def header(photo: Photo) -> Header:
    """The size and orientation of `photo`'s file, or of the picture embedded in its label file."""
    with _opened(photo) as image:
        return Header(image.size, _metadata(image)[0])


def is_readable(photo: Photo) -> bool:
    """Whether it opens as a photo. Damage further in shows only when it is loaded."""
    try:
        header(photo)
    except InputError:
        return False
    return True


def exists(photo: Photo) -> bool:
    return photo.embedded is not None or os.path.isfile(photo.path)  # noqa: PTH113 (Path raises on a long name)


@contextmanager
def _opened(photo: Photo) -> Iterator[Image.Image]:
    if not exists(photo):
        raise InputError(f"{photo.path} does not exist. Put the photo there, or correct its name.")
    with (
        _decoding(photo.path),
        io.BytesIO(photo.embedded) if photo.embedded else photo.path.open("rb") as file,
    ):
        Image.init()
        with _WARNINGS, warnings.catch_warnings(action="ignore"):
            image = Image.open(file, formats=[name for name in _SUFFIXES_BY_FORMAT if name in Image.OPEN])
        _check_size(photo.path, *image.size)
        yield image


@contextmanager
def _decoding(name: object) -> Iterator[None]:
    try:
        yield
    except InputError:
        raise
    except Image.DecompressionBombError as error:
        raise _too_large(name) from error
    except Image.UnidentifiedImageError as error:
        raise InputError(f"{name} is damaged, or is not a JPEG, PNG, WebP, TIFF or HEIC photo.") from error
    except Exception as error:  # Decoders report damage with nearly any type of error.
        reason = str(error).strip().rstrip(".") or type(error).__name__
        raise InputError(f"{name} cannot be read: {reason}. Copy or export the photo again.") from error


def _check_size(name: object, width: int, height: int) -> None:
    if width * height > limits.PHOTO_PIXELS:
        raise _too_large(name)
    if not width * height:
        raise InputError(f"{name} has no pixels.")


def _too_large(name: object) -> InputError:
    return InputError(
        f"{name} is over the limit of {limits.PHOTO_PIXELS // 10**6} megapixels. Scale it down."
    )


def _metadata(image: Image.Image) -> tuple[Orientation, dict[int, Any]]:
    """The turn that is left to us, and the Exif directory. Damaged metadata is no reason to lose a photo."""
    with _WARNINGS, warnings.catch_warnings(action="ignore"):
        try:
            exif = Image.Image.getexif(image)  # PNG's own method would decode the whole picture.
            # Pillow turns a TIFF itself.
            tag = None if image.format == "TIFF" else exif.get(ExifTags.Base.Orientation)
        except Exception:
            return Orientation(), {}
        try:
            return Orientation.from_exif(tag), exif.get_ifd(ExifTags.IFD.Exif)
        except Exception:
            return Orientation.from_exif(tag), {}


def _decode(image: Image.Image) -> tuple[Pixels, Camera | None]:
    orientation, tags = _metadata(image)
    pixels = orientation.pixels(_from_array(_levels(image)))
    return pixels, camera_from_exif(tags, pixels.shape[1], pixels.shape[0])


def _levels(image: Image.Image) -> Array:
    """The picture's numbers at their full depth, as grey, RGB or RGBA."""
    if isinstance(image, ImageFile.ImageFile) and image.fp and "RGB;16" in str(image.tile[:1]):
        # Pillow keeps the high byte of each colour, which leaves a 12-bit camera's photo nearly black.
        image.fp.seek(0)
        flags = cv2.IMREAD_COLOR | cv2.IMREAD_ANYDEPTH | cv2.IMREAD_IGNORE_ORIENTATION
        if (deep := cv2.imdecode(np.frombuffer(image.fp.read(), np.uint8), flags)) is not None:
            return deep[..., ::-1]
    if image.mode[0] in "IF":  # Converting these would clip them at 255.
        return _array(image)
    mode = "RGBA" if image.has_transparency_data else "RGB"
    return _array(image if image.mode == mode else image.convert(mode))


def _array(image: Image.Image) -> Array:
    """`np.array(image)` by strips that stay in the cache, which is faster and makes no second copy."""
    width, height = image.size
    rows, whole = max(1, 100_000 // width), None
    for top in range(0, height, rows):
        strip = np.asarray(image.crop((0, top, width, min(top + rows, height))))
        whole = np.empty((height, *strip.shape[1:]), strip.dtype) if whole is None else whole
        whole[top : top + rows] = strip
    assert whole is not None
    return whole


def _from_array(array: Array) -> Pixels:
    channels = array.shape[2] if array.ndim == 3 else int(array.ndim == 2)
    if channels not in (1, 3, 4) or array.dtype.kind not in "buif":
        raise InputError(
            f"a photo's array holds numbers as (height, width, 3), not {array.dtype} {array.shape}."
        )
    _check_size("the array", array.shape[1], array.shape[0])
    levels = np.ascontiguousarray(array if array.dtype == np.uint8 else _eight_bits(array))
    if channels == 4:  # On white, as a viewer shows it.
        alpha = cv2.cvtColor(np.ascontiguousarray(levels[..., 3]), cv2.COLOR_GRAY2RGB)
        return 255 - cv2.multiply(255 - levels[..., :3], alpha, scale=1 / 255)
    return cv2.cvtColor(levels, cv2.COLOR_GRAY2RGB) if channels == 1 else levels


def _eight_bits(array: Array) -> Array:
    """Cameras put 10 to 14 bits in a 16-bit file, so white is the top of the least range that holds all."""
    values = np.nan_to_num(array.astype(np.float32), copy=False, posinf=0, neginf=0)
    peak = float(values.max())
    whites = [2**bits - 1 for bits in _SENSOR_BITS]
    # Filtering leaves a picture of fractions a little above 1.
    white = 1 if array.dtype.kind in "bf" and peak < 2 else next((w for w in whites if peak <= w), peak)
    values *= 255 / white
    return np.rint(values.clip(0, 255, out=values), out=values).astype(np.uint8)
