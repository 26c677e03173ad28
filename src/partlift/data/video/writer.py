"""Writing a video or a GIF, frame by frame."""

from collections.abc import Iterator
from contextlib import contextmanager
from fractions import Fraction
from pathlib import Path
from typing import Any

import numpy as np
from PIL import Image, ImageOps

from partlift.arrays import Pixels
from partlift.errors import InputError
from partlift.extras import require
from partlift.files import PathLike, replacing

_CODECS = dict.fromkeys((".mp4", ".m4v", ".mov", ".mkv"), ("libx264", "mpeg4")) | {
    ".webm": ("libvpx-vp9", "libvpx"),
    ".gif": ("gif", "gif"),
}
_OPTIONS = {
    # Without B-frames the first frame is at time 0 in every player.
    "libx264": {"preset": "veryfast", "crf": "20", "bf": "0"},
    "libvpx-vp9": {"deadline": "realtime", "cpu-used": "8", "crf": "28", "b": "0"},
}
_TICKS = {".gif": 100, ".mkv": 1000, ".webm": 1000}  # A second, where the container fixes them.
_BT601 = 6  # FFmpeg's number for the matrix that converts RGB by default; untagged, players guess another.


class Writer:
    """Takes the frames of one video. The first sets the size, and one of another size is fitted into it."""

    def __init__(self, container: Any, suffix: str, rate: float) -> None:
        self._av = require("av", extra="video")
        self._container, self._rate, self._gif = container, rate, suffix == ".gif"
        self._codec = next((name for name in _CODECS[suffix] if name in self._av.codecs_available), "mpeg4")
        self._ticks = _TICKS.get(suffix, 60_000)
        self._stream: Any = None
        self._size, self._count, self._tick, self._step = (0, 0), 0, -1, round(self._ticks / rate)

    def write(self, pixels: Pixels, time: float | None = None) -> None:
        """Add a frame, shown from `time` seconds on, or else at the writer's rate."""
        if self._stream is None:
            self._start(pixels.shape[1], pixels.shape[0])
        if pixels.shape[1::-1] != self._size:
            pixels = np.asarray(ImageOps.pad(Image.fromarray(pixels), self._size))
        frame = self._paletted(pixels) if self._gif else self._even(pixels)
        tick = max(round((self._count / self._rate if time is None else time) * self._ticks), self._tick + 1)
        if self._count:
            self._step = tick - self._tick
        frame.pts, frame.time_base = tick, Fraction(1, self._ticks)
        self._tick, self._count = tick, self._count + 1
        self._encode(frame)

    def finish(self) -> bool:
        """Write what the encoder still holds. False if there was no frame."""
        if self._count:
            self._encode(None)
        return self._count > 0

    def _start(self, width: int, height: int) -> None:
        self._size = (width, height)
        rate = Fraction(self._rate).limit_denominator(1001)
        stream = self._stream = self._container.add_stream(self._codec, rate, _OPTIONS.get(self._codec, {}))
        codec = stream.codec_context
        stream.time_base = codec.time_base = Fraction(1, self._ticks)
        if self._gif:
            codec.width, codec.height, codec.pix_fmt = width, height, "pal8"
        else:
            codec.width, codec.height, codec.pix_fmt = width + width % 2, height + height % 2, "yuv420p"
            codec.colorspace = _BT601

    def _encode(self, frame: Any) -> None:
        for packet in self._stream.encode(frame):
            packet.duration = self._step  # Counts for the last frame, which no later time ends.
            self._container.mux(packet)

    def _even(self, pixels: Pixels) -> Any:
        """Players need even sides. Repeating the last row or column moves no pixel, as scaling would."""
        height, width = pixels.shape[:2]
        if height % 2 or width % 2:
            pixels = np.pad(pixels, ((0, height % 2), (0, width % 2), (0, 0)), mode="edge")
        return self._av.VideoFrame.from_ndarray(np.ascontiguousarray(pixels), format="rgb24")

    def _paletted(self, pixels: Pixels) -> Any:
        image = Image.fromarray(pixels).quantize(255, Image.Quantize.FASTOCTREE)
        colours = np.reshape(image.getpalette() or [], (-1, 3))[:256]
        palette = np.full((256, 4), 255, np.uint8)  # Alpha first.
        palette[: len(colours), 1:] = colours
        return self._av.VideoFrame.from_ndarray((np.array(image), palette), format="pal8")


@contextmanager
def writing(path: PathLike, rate: float = 25) -> Iterator[Writer]:
    """A writer for `path`, which appears only if the block succeeds. `rate` is in frames a second."""
    av, suffix = require("av", extra="video"), Path(path).suffix.lower()
    if suffix not in _CODECS:
        raise InputError(f"{path}: a video's name must end in one of {', '.join(_CODECS)}.")
    with replacing(path) as scratch:
        try:
            with av.open(f"file:{scratch}", "w") as container:
                writer = Writer(container, suffix, rate)
                yield writer
                if not writer.finish():
                    raise InputError(f"{path} was not written, because there was no frame for it.")
        except av.FFmpegError as error:
            raise InputError(f"{path} cannot be written: {error.strerror}.") from error
