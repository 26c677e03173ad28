"""Inputs of unusual sizes, made from the cars' training photos and from rendered trucks."""

import os
from collections.abc import Iterable
from dataclasses import replace
from functools import cache
from pathlib import Path

import cv2
import numpy as np

from benchmarks.harness import DATA
from partlift.arrays import Box, Pixels
from partlift.data import encoding, formats, photos
from partlift.data.dataset import VISIBLE, Category, Dataset, Photo
from partlift.render import scenes


@cache
def lone_cars() -> list[Photo]:
    """Photos of one car, which is large and clear of the border."""
    listed = formats.read(DATA / "voc/car_train.json").photos
    lone = [(photo, photo.labels[0].box) for photo in listed if len(photo.labels) == 1]
    return [
        photo
        for photo, box in lone
        if box[2] > 150 and box[:2].min() > 5 and (box[:2] + box[2:] < photo.frame[2:] - 5).all()
    ]


def saved(path: Path, pixels: Pixels) -> Path:
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_bytes(encoding.jpeg(pixels))
    return path


def enlarged(photo: Photo, size: tuple[int, int]) -> Pixels:
    """With a sensor's grain, which is most of what a large JPEG holds."""
    grain = np.random.default_rng(0).integers(0, 12, (*size[::-1], 1), np.uint8).repeat(3, axis=2)
    return cv2.add(cv2.resize(photos.load(photo).pixels, size), grain)


def car_park(count: int, size: tuple[int, int], width_px: int) -> tuple[Pixels, Box]:
    """A frame with `count` cars of that width in rows of ten, and their boxes."""
    frame, places = np.full((*size[::-1], 3), 120, np.uint8), []
    for index in range(count):
        photo = lone_cars()[index % len(lone_cars())]
        box = photo.labels[0].box
        left, top, width, height = (box + np.array([-5, -5, 10, 10])).astype(int)
        zoom = width_px / box[2:].max()
        cut = photos.load(photo).pixels[top : top + height, left : left + width]
        cut = cv2.resize(cut, None, fx=zoom, fy=zoom, interpolation=cv2.INTER_AREA)
        x, y = (np.array([index % 10 + 0.05, index // 10 + 0.1]) * size / (10, 5)).astype(int)
        frame[y : y + cut.shape[0], x : x + cut.shape[1]] = cut
        places.append((x + 5 * zoom, y + 5 * zoom, *box[2:] * zoom))
    return frame, np.array(places)


def trucks(work: Path, count: int) -> Dataset:
    """Rendered scenes, which are kept in `work`."""
    labels = work / f"trucks_{count}" / "labels.json"
    return (
        formats.read(labels)
        if labels.exists()
        else scenes.write(scenes.stills(count, 1), labels.parent, truth=False)
    )


def written(dataset: Dataset, name: str, **changes: object) -> Path:
    """A changed copy of the label file, beside it."""
    path = dataset.source.with_name(f"{name}.json")
    formats.write(replace(dataset, **changes), path, "coco")
    return path


def with_landmarks(dataset: Dataset, count: int) -> Path:
    """The trucks' first landmarks or, for more than they have, points between pairs of them too."""
    (truck,), rng = dataset.categories, np.random.default_rng(0)
    own = len(truck.landmarks)
    pairs = np.vstack(
        [np.arange(own).repeat(2).reshape(-1, 2), rng.permutation(np.argwhere(np.tri(own, k=-1)))]
    )
    pairs = pairs[:count]

    def relabelled(photo: Photo) -> Photo:
        labels = []
        for label in photo.labels:
            flags = label.flags[pairs].min(axis=1).clip(0, VISIBLE)
            points_px = label.points_px[pairs].mean(axis=1) * (flags > 0)[:, None]
            labels.append(replace(label, points_px=points_px, flags=flags, extra={}))
        return replace(photo, labels=tuple(labels))

    category = Category(truck.id, truck.name, tuple(f"point_{index}" for index in range(count)))
    return written(
        dataset, f"{count}_landmarks", categories=(category,), photos=tuple(map(relabelled, dataset.photos))
    )


def with_categories(dataset: Dataset, count: int) -> Path:
    """The photos dealt out among so many categories."""
    categories = tuple(replace(dataset.categories[0], id=i + 1, name=f"kind_{i}") for i in range(count))
    dealt = (
        replace(
            photo,
            labels=tuple(
                replace(each, category=f"kind_{i * count // len(dataset.photos)}") for each in photo.labels
            ),
        )
        for i, photo in enumerate(dataset.photos)
    )
    return written(dataset, f"{count}_categories", categories=categories, photos=tuple(dealt))


def linked(sources: Iterable[Path], folder: Path) -> list[Path]:
    """A link in `folder` to each, a thousand to a subfolder."""
    paths = []
    for index, source in enumerate(sources):
        paths.append(path := folder / f"{index // 1000:04}" / f"{index:07}.jpg")
        if not index % 1000:
            path.parent.mkdir(parents=True, exist_ok=True)
        if not path.exists():
            os.link(source, path)
    return paths


def repeated(dataset: Dataset, count: int) -> Path:
    """A label file of `count` photos, which are those of `dataset` again and again under new names."""
    originals = [dataset.photos[index % len(dataset.photos)] for index in range(count)]
    paths = linked((photo.path for photo in originals), dataset.source.parent / "again")
    copies = (
        replace(
            photo,
            id=number,
            path=path,
            file_name=path.relative_to(dataset.source.parent).as_posix(),
            labels=tuple(replace(each, id=10 * number + at) for at, each in enumerate(photo.labels)),
        )
        for number, (photo, path) in enumerate(zip(originals, paths, strict=True), 1)
    )
    return written(dataset, f"{count}_photos", photos=tuple(copies))
