"""The photos that training reads, besides those with the category's own labels."""

import itertools
import math
from collections.abc import Collection, Iterator, Sequence
from dataclasses import replace
from pathlib import Path

import numpy as np

from partlift.data import encoding, inputs, photos, video
from partlift.data.dataset import Dataset, Photo
from partlift.errors import InputError
from partlift.parts.pyramid import WHOLE_PHOTO_CELLS, Scales

_MOST_UNLABELLED = 300  # Each costs a detection, and a training run has views for only so many.


def require_photos(dataset: Dataset) -> None:
    """Fail now, and not minutes into training, if a photo is missing."""
    if missing := [photo for photo in dataset.photos if not photos.exists(photo)]:
        more = f", nor are {len(missing) - 1} more" if len(missing) > 1 else ""
        raise InputError(
            f'{dataset.source}: photo "{missing[0].file_name}" is not at {missing[0].path}{more}. '
            "Put the photos there, or take them out of the label file."
        )


def without(dataset: Dataset, showing: Collection[Photo]) -> tuple[list[Photo], list[Photo]]:
    """The other photos: those with another category's objects, and those that may not be labelled yet."""
    others: tuple[list[Photo], list[Photo]] = [], []
    for photo in dataset.photos:
        if photo not in showing:
            others[all(label.crowd for label in photo.labels)].append(photo)
    return others


def affordable(empty: Sequence[Photo], scales: Scales, budget: int) -> list[Photo]:
    """As many as can be searched in the time of about `budget` small photos."""
    costs = [sum(math.prod(window.cells) for window in scales.windows(p.width, p.height)) for p in empty]
    return list(empty[: int(np.searchsorted(np.cumsum(costs), 1.5 * budget * WHOLE_PHOTO_CELLS)) + 1])


def loose_photos(folder: Path) -> list[Photo]:
    """The photos in a folder, with their sizes and no labels."""
    return [_sized(item) for item in inputs.expand(folder) if isinstance(item, Photo)]


def unlabelled(source: Path) -> Iterator[Photo]:
    """Photos, or frames of videos, evenly spread over all that `source` holds."""
    items = list(inputs.expand(source))
    items = items[:: -(-len(items) // _MOST_UNLABELLED)]
    each = _MOST_UNLABELLED // len(items)
    return itertools.chain.from_iterable(
        [_sized(item)] if isinstance(item, Photo) else _frames(item, each) for item in items
    )


def _sized(photo: Photo) -> Photo:
    width, height = photos.header(photo).size
    return replace(photo, width=width, height=height, labels=())


def _frames(clip: video.Video, most: int) -> Iterator[Photo]:
    """The header's frame count may be wrong, so every second frame is dropped whenever there are too many."""
    kept, stride = list[Photo](), 1
    for frame in video.frames(clip):
        if frame.index % stride == 0:
            name, (height, width) = f"{clip.file_name}#{frame.index}", frame.pixels.shape[:2]
            kept.append(Photo(name, name, clip.path, width, height, embedded=encoding.jpeg(frame.pixels)))
        if len(kept) > most:
            kept, stride = kept[::2], 2 * stride
    yield from kept
