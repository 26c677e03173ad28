"""Which labels and photos training can use. Whatever is wrong with them is found before it starts."""

import logging
import math
from collections.abc import Collection, Sequence
from dataclasses import replace
from pathlib import Path

import numpy as np

from partlift.data import encoding, inputs, photos, video
from partlift.data.dataset import Category, Dataset, Label, Photo
from partlift.errors import InputError
from partlift.geometry import boxes
from partlift.parts.scales import WHOLE_PHOTO_CELLS, Scales
from partlift.shape.observations import FEWEST_OBJECTS, POSED

logger = logging.getLogger(__name__)

_MOST_LOOSE = 300  # Each costs a detection, and a training run has views for only so many.
_LEAST_SIDE_PX = 2


def usable(dataset: Dataset) -> Dataset:
    """Without the unlabelled photos that cannot be read, and the labels that lie outside their photo."""
    if missing := [photo for photo in dataset.photos if not photos.exists(photo)]:
        more = f", nor are {len(missing) - 1} more" if len(missing) > 1 else ""
        raise InputError(
            f'{dataset.source}: photo "{missing[0].file_name}" is not at {missing[0].path}{more}. '
            "Put the photos there, or take them out of the label file."
        )
    readable = [photo for photo in map(_readable, dataset.photos) if photo]
    lost = [(photo, label) for photo in readable for label in photo.labels if not _shows(photo, label)]
    if not lost:
        return replace(dataset, photos=tuple(readable))
    photo, label = lost[0]
    message = (
        f"{dataset.source}: {len(lost)} boxes cover almost none of their photo, such as label {label.id}, "
        f'{label.box.round(2).tolist()}, in "{photo.file_name}" of {photo.width} x {photo.height} pixels.'
    )
    if 2 * len(lost) > sum(len(photo.labels) for photo in readable):
        raise InputError(f"{message} Boxes are x, y, width and height in pixels.")
    logger.warning("%s They are left out.", message)
    kept = (replace(p, labels=tuple(label for label in p.labels if _shows(p, label))) for p in readable)
    return replace(dataset, photos=tuple(kept))


def teachable(dataset: Dataset, named: bool) -> list[Category]:
    """Exports list categories that were hardly used. Those are left out, unless they are the point.

    A category with no landmarks labelled or, beside one with a shape, with too few for one, gets boxes alone.
    """
    labels = {each: [label for _, label in dataset.objects(each.name)] for each in dataset.categories}
    enough = [category for category in labels if len(labels[category]) >= FEWEST_OBJECTS]
    marked = [category for category in labels if any(label.flags.any() for label in labels[category])]
    essential = named or not enough or (marked and not set(marked) & set(enough))
    for category in sorted(set(labels) - set(enough), key=lambda c: (c not in marked, -len(labels[c]), c.id)):
        if essential:
            raise InputError(
                f'{dataset.source}: too few labels. "{category.name}" has {len(labels[category])} object(s), '
                f"and training needs at least {FEWEST_OBJECTS}. Label 20 or more, seen from different sides."
            )
        if labels[category]:
            logger.warning(
                '"%s" is left out: it has only %d object(s).', category.name, len(labels[category])
            )
    solid = [each for each in enough if each in marked and len(each.landmarks) >= POSED] or marked
    for category in enough:
        if category not in solid:
            logger.info('"%s" has too few landmarks for a 3D shape, so it gets boxes alone.', category.name)
    return [each if each in solid else Category(each.id, each.name) for each in enough]


def without(dataset: Dataset, showing: Collection[Photo]) -> tuple[list[Photo], list[Photo]]:
    """The other photos: those with another category's objects, and those that may not be labelled yet."""
    others: tuple[list[Photo], list[Photo]] = [], []
    for photo in dataset.photos:
        if photo not in showing:
            others[all(label.crowd for label in photo.labels)].append(photo)
    return others


def some(
    photos: Sequence[Photo], most: int, rng: np.random.Generator, first: Collection[Photo] = ()
) -> list[Photo]:
    """A random `most` of them, in their order. Those in `first` are taken before any other."""
    ranked = sorted(rng.permutation(len(photos)).tolist(), key=lambda index: photos[index] not in first)
    return [photos[index] for index in sorted(ranked[:most])]


def affordable(empty: Sequence[Photo], scales: Scales, budget: int) -> list[Photo]:
    """As many as can be searched in the time of about `budget` small photos."""
    costs = [sum(math.prod(window.cells) for window in scales.windows(p.width, p.height)) for p in empty]
    return list(empty[: int(np.searchsorted(np.cumsum(costs), 1.5 * budget * WHOLE_PHOTO_CELLS)) + 1])


def loose_photos(source: Path) -> list[Photo]:
    """Photos, or frames of videos, with no labels, evenly spread over all that `source` holds."""
    items = list(inputs.expand(source))
    items = items[:: max(-(-len(items) // _MOST_LOOSE), 1)]
    found: list[Photo | None] = []
    for item in items:
        found += (
            [_readable(replace(item, labels=()))]
            if isinstance(item, Photo)
            else _frames(item, _MOST_LOOSE // len(items))
        )
    return [photo for photo in found if photo]


def _shows(photo: Photo, label: Label) -> bool:
    return label.crowd or boxes.intersection(label.box, photo.frame)[2:].min() >= _LEAST_SIDE_PX


def _readable(photo: Photo) -> Photo | None:
    """With its size. Only a photo without labels can be done without."""
    try:
        size = photos.header(photo).size
        if photo.width and size != (photo.width, photo.height):
            photos.load(photo)  # It says what is wrong.
    except InputError as error:
        if photo.labels:
            raise
        logger.warning("%s It has no labels, and is left out.", error)
        return None
    return photo if photo.width else replace(photo, width=size[0], height=size[1])


def _frames(clip: video.Video, most: int) -> list[Photo]:
    """The header's frame count may be wrong, so every second frame is dropped whenever there are too many."""
    kept, stride = list[Photo](), 1
    for frame in video.frames(clip):
        if frame.index % stride == 0:
            name, (height, width) = f"{clip.file_name}#{frame.index}", frame.pixels.shape[:2]
            kept.append(Photo(name, name, clip.path, width, height, embedded=encoding.jpeg(frame.pixels)))
        if len(kept) > most:
            kept, stride = kept[::2], 2 * stride
    return kept
