"""Labelled photos, whatever file they came from."""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

import numpy as np

from partlift.arrays import Array, Box, Points2D
from partlift.geometry.camera import Camera

UNLABELLED, HIDDEN, VISIBLE = 0, 1, 2  # COCO's landmark flags.


@dataclass(frozen=True)
class Category:
    """A kind of object. It has no landmarks where only boxes were drawn."""

    id: int
    name: str
    landmarks: tuple[str, ...] = ()
    edges: tuple[tuple[int, int], ...] = ()  # Pairs of landmark indices, from 0.
    mirror: tuple[int, ...] | None = None  # What each landmark becomes in a mirror; None if not symmetric.


@dataclass(frozen=True, slots=True, eq=False)
class Label:
    """One object. `points_px` (K, 2) and `flags` (K,) follow its category; unlabelled points are 0."""

    id: int
    category: str
    box: Box
    points_px: Points2D
    flags: Array
    crowd: bool = False  # A region that is neither an object nor background.
    extra: Mapping[str, Any] = field(default_factory=dict)  # The file's other fields, kept for writing.


@dataclass(frozen=True, slots=True, eq=False)
class Photo:
    """One photo and its labels, in pixels of the upright picture. The file at `path` may not exist."""

    id: int | str
    file_name: str  # As the label file has it, with forward slashes.
    path: Path
    width: int  # With `height`, 0 for a photo without labels whose size is not known yet.
    height: int
    labels: tuple[Label, ...] = ()
    camera: Camera | None = None
    embedded: bytes | None = None  # The encoded picture, where the label file holds it.
    extra: Mapping[str, Any] = field(default_factory=dict)

    @property
    def frame(self) -> Box:
        return np.array([0, 0, self.width, self.height], float)


@dataclass(frozen=True, eq=False)
class Dataset:
    """Photos with labels. `source` is the file or folder that messages name."""

    source: Path
    categories: tuple[Category, ...]
    photos: tuple[Photo, ...]
    label_files: tuple[Path, ...] = ()  # Every file that the labels were read from.
    extra: Mapping[str, Any] = field(default_factory=dict)  # The file's other fields, such as its licences.

    def files(self) -> Iterator[Path]:
        """The label files and the photos: what a command that reads this must not overwrite."""
        yield from (self.source, *self.label_files)
        yield from (photo.path for photo in self.photos)

    def objects(self, category: str) -> Iterator[tuple[Photo, Label]]:
        """Every label of `category` that is not a crowd, with its photo."""
        for photo in self.photos:
            for label in photo.labels:
                if label.category == category and not label.crowd:
                    yield photo, label
