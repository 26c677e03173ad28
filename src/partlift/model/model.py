"""A trained model: one kind of features, and a head for each category."""

import math
import time
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import replace
from functools import cached_property
from typing import TYPE_CHECKING, Any, TypeAlias

import cv2
import numpy as np

from partlift import store
from partlift.arrays import Box
from partlift.data import calibration, photos
from partlift.data.dataset import Category, Label, Photo
from partlift.data.detection import Detection
from partlift.errors import InputError
from partlift.files import PathLike
from partlift.geometry import boxes as box_geometry
from partlift.model.cores import serial_blas
from partlift.model.description import describe
from partlift.model.trained import KIND, HeldOut, Trained, extractor_of
from partlift.options import DetectOptions, RuntimeOptions
from partlift.parts.alignment import Sighting
from partlift.parts.grids import Grids
from partlift.parts.head import Head
from partlift.parts.look import Look
from partlift.shape.morphable import ShapeModel
from partlift.shape.sizes import Size, parse_sizes

if TYPE_CHECKING:
    from partlift.model.tracking.tracker import Tracker

Boxes: TypeAlias = Box | Sequence[Sequence[float]] | Sequence[Label]


class _ReadSizes(dict[str, tuple[Size, ...]]):
    """`--size` once it has been read, so that a run of many photos checks it, and warns of it, once."""


class Model:
    """Made by `partlift.train` or `partlift.load`. Its methods may be called from several threads."""

    def __init__(self, stored: Trained, runtime: RuntimeOptions | None = None) -> None:
        self.stored = stored
        self.runtime = runtime or RuntimeOptions()

    def __reduce__(self) -> tuple[Any, ...]:
        return Model, (self.stored, self.runtime)

    def __repr__(self) -> str:
        return f"<partlift.Model of {', '.join(each.name for each in self.categories)}>"

    @property
    def categories(self) -> tuple[Category, ...]:
        """The kinds of object that it finds, with their landmarks."""
        return tuple(head.category for head in self.stored.heads)

    @property
    def shapes(self) -> dict[str, ShapeModel]:
        """The 3D shape of each category that has landmarks."""
        return {head.category.name: head.shape for head in self.stored.heads if head.shape}

    @property
    def held_out(self) -> Mapping[str, HeldOut]:
        """How each category did on photos that were kept out of training, where there were enough."""
        return self.stored.held_out

    def save(self, path: PathLike) -> None:
        """Write the model to one file, whole or not at all."""
        store.save(path, KIND, self.stored)

    def detect(self, photo: photos.Source, *, boxes: Boxes | None = None, **options: Any) -> list[Detection]:
        """The objects in one photo, the highest score first.

        Args:
            photo: A path, a PIL image, an RGB array or a data set's `Photo`.
            boxes: (N, 4) x, y, width, height, or `Label`s. Each gets one result, in order, with no search.
            options: Those of `DetectOptions`, such as `min_score`, `camera`, `size` and `category`.
        """
        settings = self.settings(**options)
        heads, sizes = self.heads(settings.category), self.sizes(settings)
        picture = photos.load(photo)
        image_id = photo.id if isinstance(photo, Photo) else None
        with self.looking(picture, settings) as look:
            sightings: list[tuple[Head, Sighting, int | None]]
            if boxes is None:
                sightings = [(h, each, None) for h in heads for each in h.find(look, settings.min_score)]
                sightings.sort(key=lambda each: -each[1].score)
            else:
                sightings = [self._align(look, heads, box) for box in _checked(boxes)]
            return [
                replace(
                    describe(head.category, head.shape, sighting, sizes.get(head.category.name, ())),
                    file_name=picture.name,
                    image_id=image_id,
                    image_size=look.size,
                    annotation_id=number,
                )
                for head, sighting, number in sightings
            ]

    def tracker(self, **options: Any) -> "Tracker":
        """For a live camera: call its `update(frame, time)` with each frame. The options are `detect`'s."""
        from partlift.model.tracking.tracker import Tracker

        return Tracker(self, self.settings(**options))

    def settings(self, **options: Any) -> DetectOptions:
        """The options, checked against this model, with their camera and sizes read."""
        settings = DetectOptions(**options)
        settings.check_against(self.stored.detector)
        self.heads(settings.category)
        camera = None if settings.camera is None else calibration.load(settings.camera)
        return replace(settings, camera=camera, size=self.sizes(settings))

    def heads(self, names: Sequence[str] = ()) -> list[Head]:
        """The heads of the named categories, or all."""
        known = [category.name for category in self.categories]
        if unknown := [name for name in names if name not in known]:
            raise InputError(f'the model has no category "{unknown[0]}". It has: {", ".join(known)}.')
        return [head for head in self.stored.heads if not names or head.category.name in names]

    def sizes(self, settings: DetectOptions) -> Mapping[str, Sequence[Size]]:
        """The true sizes that `settings` give each category."""
        if isinstance(settings.size, _ReadSizes):
            return settings.size
        if settings.size and not self.shapes:
            raise InputError("--size needs a model with landmarks, and this one has none. Leave it out.")
        return _ReadSizes(parse_sizes(settings.size, self.categories, self.shapes))

    @contextmanager
    def looking(self, picture: photos.Picture, settings: DetectOptions) -> Iterator[Look]:
        """A photo for the heads to work on, within this block."""
        camera = picture.camera
        if settings.camera is not None:
            camera = settings.camera
            calibration.check(camera, picture.pixels.shape[1], picture.pixels.shape[0], picture.name)
        grids = self.grids  # Loading them is no photo's time.
        deadline = time.perf_counter() + (settings.budget_ms or math.inf) / 1000
        with serial_blas():
            scales, heads = self.stored.scales, self.stored.heads
            if settings.smallest:
                scales = scales.down_to(settings.smallest, *picture.pixels.shape[1::-1])
            yield Look(picture.pixels, camera, grids, scales, settings.templates, deadline, heads)

    @cached_property
    def grids(self) -> Grids:
        """The features, loaded on first use."""
        if self.runtime.threads:
            cv2.setNumThreads(self.runtime.cores)
        return Grids(extractor_of(self.stored.features, self.runtime))

    def _align(self, look: Look, heads: list[Head], given: Label | Box) -> tuple[Head, Sighting, int | None]:
        """By the head that a label names or, if none does, by the one that is surest."""
        box, number, name = (
            (given.box, given.id, given.category) if isinstance(given, Label) else (given, None, None)
        )
        named = [head for head in heads if head.category.name == name] or heads
        head, sighting = max(
            ((head, head.align(look, box)) for head in named), key=lambda each: each[1].score
        )
        in_view = box_geometry.intersection(box, look.frame)
        return head, replace(sighting, box=in_view if in_view[2:].all() else box), number


def _checked(boxes: Boxes) -> list[Label | Box]:
    checked: list[Label | Box] = []
    for box in boxes:
        if isinstance(box, Label):
            checked += [] if box.crowd else [box]
            continue
        values = np.asarray(box)
        if (
            values.shape != (4,)
            or values.dtype.kind not in "uif"
            or not np.isfinite(values).all()
            or min(values[2:]) <= 0
        ):
            raise InputError(f"{box} is not a box. Give a list of [x, y, width, height], with sizes above 0.")
        checked.append(values.astype(float))
    return checked
