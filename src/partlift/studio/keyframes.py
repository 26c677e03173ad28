"""A few sharp frames of a video that differ from each other as much as they can."""

from collections.abc import Iterable
from dataclasses import dataclass

import cv2
import numpy as np

from partlift.arrays import Array, Pixels
from partlift.data.encoding import jpeg
from partlift.data.video import Frame

MOST_FRAMES = 40
_CANDIDATES = 240  # The most frames held at once, whatever the video's length.
_ALIKE = 1.5  # Grey levels, as a root mean square over thumbnails. Less is compression noise, not a new view.


@dataclass(frozen=True, eq=False)
class Keyframe:
    index: int
    sharpness: float
    look: Array
    jpeg: bytes


def varied(frames: Iterable[Frame], most: int = MOST_FRAMES) -> list[Keyframe]:
    """In the video's order. A still scene gives one frame."""
    candidates = _sharpest_per_stretch(frames)
    looks = np.stack([each.look for each in candidates])
    gaps = np.full(len(looks), np.inf)
    chosen: list[int] = []
    newest = int(np.argmax([each.sharpness for each in candidates]))
    while len(chosen) < most and gaps[newest] > _ALIKE:
        chosen.append(newest)
        gaps = np.minimum(gaps, np.sqrt(((looks - looks[newest]) ** 2).mean(axis=1)))
        newest = int(gaps.argmax())
    return [candidates[at] for at in sorted(chosen)]


def _sharpest_per_stretch(frames: Iterable[Frame]) -> list[Keyframe]:
    """Stretches double in length whenever there are too many, as a header's frame count cannot be trusted."""
    best: dict[int, Keyframe] = {}
    length = 3
    for frame in frames:
        small = _shrunk(frame.pixels)
        sharpness = float(cv2.Laplacian(cv2.cvtColor(small, cv2.COLOR_RGB2GRAY), cv2.CV_32F).var())
        rival = best.get(frame.index // length)
        if rival is None or sharpness > rival.sharpness:
            look = cv2.resize(small, (32, 32), interpolation=cv2.INTER_AREA).ravel().astype(np.float32)
            best[frame.index // length] = Keyframe(frame.index, sharpness, look, jpeg(frame.pixels))
        if len(best) > _CANDIDATES:
            length *= 2
            best = {each.index // length: each for each in sorted(best.values(), key=lambda k: k.sharpness)}
    return sorted(best.values(), key=lambda each: each.index)


def _shrunk(pixels: Pixels) -> Pixels:
    step = max(1, max(pixels.shape) // 480)
    return np.ascontiguousarray(pixels[::step, ::step])
