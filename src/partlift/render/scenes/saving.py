"""Scenes as a data set on disk."""

from collections.abc import Iterable
from dataclasses import replace
from pathlib import Path

from partlift import files
from partlift.data import encoding, formats
from partlift.data.dataset import Dataset
from partlift.render.scenes.stage import Scene
from partlift.render.scenes.truck import TRUCK


def write(scenes: Iterable[Scene], folder: files.PathLike, *, truth: bool = True) -> Dataset:
    """Save the pictures under `folder`/images, and their COCO file, the result's `source`, as labels.json.

    Without `truth` the file holds only what a person can mark: no viewpoint, 3D or camera.
    """
    photos = []
    for scene in scenes:
        photo = replace(scene.photo, path=Path(folder, scene.photo.file_name))
        if not truth:
            photo = replace(photo, camera=None, labels=tuple(replace(x, extra={}) for x in photo.labels))
        files.write_bytes(photo.path, encoding.jpeg(scene.pixels))
        photos.append(photo)
    dataset = Dataset(Path(folder, "labels.json"), (TRUCK,), tuple(photos))
    formats.write(dataset, dataset.source, "coco")
    return dataset
