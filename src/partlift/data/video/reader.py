"""A video's frames, one at a time."""

import logging
import os
from collections.abc import Generator, Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import cv2
import numpy as np
from PIL import Image

from partlift.arrays import Pixels
from partlift.data import limits
from partlift.data.orientation import Orientation
from partlift.errors import InputError
from partlift.extras import require
from partlift.files import PathLike

logger = logging.getLogger(__name__)

SUFFIXES = frozenset(
    (".mp4", ".m4v", ".mov", ".mkv", ".webm", ".avi", ".mpg", ".mpeg", ".ts", ".mts", ".m2ts", ".wmv", ".flv")
) | {".3gp", ".ogv", ".mjpeg", ".mjpg", ".h264", ".h265", ".hevc"}
# Containers that hold their own frames. A playlist could name other files and addresses.
_CONTAINERS = "mov,matroska,avi,mpeg,mpegts,mpegvideo,asf,flv,ogg,gif,mjpeg,jpeg_pipe,h264,hevc,m4v"
_USUAL_RATE = 25  # Frames a second, for a stream that gives neither times nor a rate.


@dataclass(frozen=True)
class Video:
    """A video among a command's inputs."""

    path: Path
    file_name: str


@dataclass(frozen=True, eq=False)
class Frame:
    """`time` is in seconds from the first frame, and always rises. `pixels` are upright and square."""

    index: int
    time: float
    pixels: Pixels


def frames(source: PathLike | Video) -> Generator[Frame, None, None]:
    """Every frame that can be decoded. A damaged stretch is skipped with a warning."""
    with _opened(source) as (path, container, stream):
        step = 1 / float(stream.average_rate or stream.guessed_rate or _USUAL_RATE)
        index, time, orientation = -1, 0.0, Orientation()
        origin: Any = None
        faults: list[str] = []
        for index, frame in enumerate(_decoded(container, stream, faults)):
            expected = time + step if index else 0.0
            stamp = frame.time
            if stamp is not None and (origin is None or stamp - origin <= time):
                origin = stamp - expected  # The first frame, or a clock that was reset by joining clips.
            time = expected if stamp is None else stamp - origin
            orientation = _orientation(frame) or orientation
            pixels = _square(frame.to_ndarray(format="rgb24"), stream.sample_aspect_ratio)
            yield Frame(index, time, orientation.pixels(pixels))
        if index < 0:
            raise InputError(f"{path} has no frame that can be decoded. Copy or export the video again.")
        if faults:
            logger.warning("%s is damaged (%s); %d frames could be read.", path, faults[0], index + 1)


def frame_count(source: PathLike | Video) -> int | None:
    """What the header claims, which is good for a progress bar and nothing else."""
    with _opened(source) as (_, container, stream):
        return stream.frames or round((container.duration or 0) / 1e6 * (stream.average_rate or 0)) or None


def is_video_name(file_name: str) -> bool:
    """For a result that has a `frame`: whether it is from a video, or from a folder of frames."""
    return Path(file_name).suffix.lower() in SUFFIXES | {".gif"}


def is_animation(path: Path) -> bool:
    """Whether `path` is a GIF of several frames."""
    if path.suffix.lower() != ".gif" or not path.is_file():
        return False
    try:
        with Image.open(path, formats=["GIF"]) as image:
            return bool(getattr(image, "is_animated", False))
    except Exception:  # Loading it as a photo will say what is wrong.
        return False


@contextmanager
def _opened(source: PathLike | Video) -> Iterator[tuple[Path, Any, Any]]:
    av = require("av", extra="video")
    path = source.path if isinstance(source, Video) else Path(source)
    if not path.is_file():
        raise InputError(f"{path} does not exist. Check the video's path.")
    options = {"protocol_whitelist": "file", "format_whitelist": _CONTAINERS}
    try:
        container = av.open(f"file:{os.fspath(path)}", container_options=options)
    except av.FFmpegError as error:
        raise InputError(
            f"{path} is not a video, or was cut short ({error.strerror}). Copy or export it again."
        ) from error
    with container:
        stream = container.streams.best("video")
        if stream is None or (codec := stream.codec_context) is None:
            raise InputError(f"{path} holds no video that can be decoded. Export it as H.264.")
        if codec.width * codec.height > limits.PHOTO_PIXELS:
            raise InputError(
                f"{path} is over the limit of {limits.PHOTO_PIXELS // 10**6} megapixels a frame."
            )
        codec.options = {"max_pixels": str(limits.PHOTO_PIXELS)}
        yield path, container, stream


def _decoded(container: Any, stream: Any, faults: list[str]) -> Iterator[Any]:
    failure = require("av", extra="video").FFmpegError
    try:
        for packet in container.demux(stream):
            if packet.is_corrupt:
                faults.append("a frame is cut short")
            try:
                yield from packet.decode() if packet.size else ()
            except failure as error:
                faults.append(error.strerror)
    except failure as error:
        faults.append(error.strerror)
    try:
        yield from stream.decode(None)  # The frames that the decoder still holds back.
    except failure as error:
        faults.append(error.strerror)


def _orientation(frame: Any) -> Orientation | None:
    """The display matrix takes a stored x, y to a x + c y, b x + d y."""
    matrix = frame.side_data.get("DISPLAYMATRIX")
    if matrix is None:
        return None
    (a, b, _), (c, d, _), _ = np.frombuffer(bytes(matrix), np.int32).reshape(3, 3).tolist()
    return Orientation(True, c < 0, b < 0) if abs(b) > abs(a) else Orientation(False, a < 0, d < 0)


def _square(pixels: Pixels, aspect: Any) -> Pixels:
    """Stretches the width alone, as players do."""
    height, width = pixels.shape[:2]
    shown = round(width * aspect) if aspect and 0.25 <= aspect <= 4 else width
    return np.ascontiguousarray(pixels) if shown == width else cv2.resize(pixels, (shown, height))
