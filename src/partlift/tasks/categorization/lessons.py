"""A label file as a categorizer learns from it: one shape and one detector for all its categories."""

import logging
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from partlift.arrays import Array
from partlift.data import photos
from partlift.data.dataset import Category, Dataset, Label, Photo
from partlift.data.detection import Detection
from partlift.errors import InputError
from partlift.geometry import boxes
from partlift.model.model import Model
from partlift.options import RuntimeOptions, ShapeOptions, TrainOptions
from partlift.progress import Progress
from partlift.shape.learning import Learned, learn
from partlift.shape.morphable import ShapeModel
from partlift.tasks.categorization import folds
from partlift.tasks.categorization.options import ALIGNED, CategorizeOptions
from partlift.tasks.categorization.subjects import Subject
from partlift.tasks.label_fits import fitted
from partlift.tasks.renumbering import renumbered
from partlift.training.groups import group_ids, name_order

logger = logging.getLogger(__name__)

MOST_OBJECTS = 6000  # A kernel between all training views has to fit in memory.
_FEWEST_OBJECTS = 3
_MERGED = "object"
_CUBOID_ERROR = (
    0.015  # Of the box's longer side: the median misfit under which 8 landmarks are a box's corners.
)
_SPREADS = 0.01, 0.03, 0.06  # A detector's error, as a share of the box: the least, the usual and the most.


@dataclass(frozen=True, eq=False)
class Lessons:
    """N training objects.

    Attributes:
        categories: What `classes` index.
        merged: All of them as one.
        shape: Its shape, or None if landmarks are not used.
        detector: Its detector, if one is needed.
        spread: How far that detector's landmarks are out, as a share of the box; 0 for true landmarks.
        subjects: The objects.
        classes: (N,)
        groups: (N,) the same for objects in near-duplicates, or in frames of one video.
    """

    categories: tuple[Category, ...]
    merged: Category
    shape: ShapeModel | None
    detector: Model | None
    spread: float
    subjects: Sequence[Subject]
    classes: Array
    groups: Array

    def some(self, rows: Array) -> "Lessons":
        subjects = [self.subjects[row] for row in rows]
        return replace(self, subjects=subjects, classes=self.classes[rows], groups=self.groups[rows])


def prepare(
    dataset: Dataset,
    options: CategorizeOptions,
    detector: Model | None,
    runtime: RuntimeOptions,
    each: Callable[..., Iterable[Any]],
    progress: Progress,
) -> Lessons:
    """Cut out every object, having trained a detector if the options need one and none is given."""
    categories = _teachable(dataset, options)
    shown = [
        photo for photo in dataset.photos if any(_is_lesson(label, categories) for label in photo.labels)
    ]
    shown = [shown[at] for at in name_order(shown)]
    progress("Looking for repeated photos", 0)
    group_of = dict(zip((photo.id for photo in shown), group_ids(shown, each).tolist(), strict=True))

    merged = _merged(dataset, categories, options, detector)
    targets = {category.name: merged for category in categories}
    dataset = renumbered(dataset, targets, "the detector" if detector else f'"{categories[0].name}"')
    aligned = bool(merged.landmarks) and options.pose in (None, *ALIGNED)
    shape = detector.shapes[merged.name] if detector else None
    if merged.landmarks and shape is None:
        progress("Learning the 3D shape", 0)
        as_one = _as_one(dataset, merged)
        kind, shape = _shape(as_one, options)
        if aligned and not options.true_landmarks:
            from partlift.training.trainer import train

            detector = train(
                as_one, TrainOptions(shape=kind, effort=options.effort, seed=options.seed), runtime, progress
            )
            shape = detector.shapes[merged.name]

    progress("Cutting out the objects", 0)
    by_id = {photo.id: photo for photo in dataset.photos}
    objects = [(by_id[p.id], label) for p in shown for label in by_id[p.id].labels if not label.crowd]
    poses = (
        dict(zip((label for _, label in objects), fitted(merged, shape, objects), strict=True))
        if shape
        else {}
    )

    def cut(photo: Photo) -> list[Subject]:
        picture, labels = photos.load(photo), [label for label in photo.labels if not label.crowd]
        found: list[Detection | None] = [poses.get(label) for label in labels]
        if aligned and detector:
            found = [
                own or detector.detect(picture, boxes=[each])[0]
                for own, each in zip(found, labels, strict=True)
            ]
        return [
            Subject.cut(picture.pixels, label.box, own, shape)
            for label, own in zip(labels, found, strict=True)
        ]

    subjects = [subject for some in each(cut, [by_id[photo.id] for photo in shown]) for subject in some]
    names = [category.name for category in categories]
    classes = np.array([names.index(label.category) for _, label in objects])
    groups, lone = folds.split_lone_groups(classes, np.array([group_of[photo.id] for photo, _ in objects]))
    if len(lone):
        logger.warning(
            f"All the photos of {', '.join(names[at] for at in lone)} look like one scene, so the held-out "
            "accuracy is too hopeful. Add photos of other objects and places."
        )
    detector = detector if aligned else None
    spread = _spread(detector, merged) if detector and not options.true_landmarks else 0.0
    lessons = Lessons(tuple(categories), merged, shape, detector, spread, subjects, classes, groups)
    posed = np.flatnonzero([subject.found is not None for subject in subjects])
    if aligned and len(posed) < len(subjects):
        logger.warning(f"{len(subjects) - len(posed)} objects have too few landmarks, and are left out.")
        return lessons.some(posed)
    return lessons


def _is_lesson(label: Label, categories: Sequence[Category]) -> bool:
    return not label.crowd and any(label.category == category.name for category in categories)


def _teachable(dataset: Dataset, options: CategorizeOptions) -> list[Category]:
    counts = {category: sum(1 for _ in dataset.objects(category.name)) for category in dataset.categories}
    used = [category for category, count in counts.items() if count]
    for category in used:
        if counts[category] < _FEWEST_OBJECTS:
            raise InputError(
                f'{dataset.source}: too few labels. "{category.name}" has {counts[category]} objects, and needs at '
                f"least {_FEWEST_OBJECTS}. Label more, or name the others with --category."
            )
    transfers = options.classifier == "nn" and options.pose in ("agnostic", "synthesis")
    if len(used) < 2 - transfers:
        raise InputError(
            f"{dataset.source}: telling categories apart needs objects of at least 2, and it has {len(used)}. "
            "Give each kind its own category. For landmark transfer alone, use --pose synthesis --classifier nn."
        )
    if sum(counts.values()) > MOST_OBJECTS:
        raise InputError(
            f"{dataset.source} has {sum(counts.values())} objects, and a categorizer takes at most {MOST_OBJECTS}. "
            "Train on a part of them."
        )
    return used


def _merged(
    dataset: Dataset, categories: Sequence[Category], options: CategorizeOptions, detector: Model | None
) -> Category:
    """The one category that all are kinds of. It has no landmarks where they share none."""
    if detector:
        if len(detector.categories) != 1 or not detector.shapes:
            raise InputError(
                "--detector needs a model of one category, with landmarks. Leave the "
                "option out to have one trained."
            )
        return detector.categories[0]
    labelled = [
        each for each in categories if any(label.flags.any() for _, label in dataset.objects(each.name))
    ]
    if len(labelled) == len(categories) and len({frozenset(each.landmarks) for each in labelled}) == 1:
        return replace(categories[0], name=_MERGED)
    lack = f"{dataset.source}: the categories do not all have the same landmarks labelled"
    if options.pose not in (None, "agnostic"):
        raise InputError(f"{lack}, which --pose {options.pose} needs. Label them, or use --pose agnostic.")
    logger.info(f"{lack}, so only their boxes are used.")
    return Category(1, _MERGED)


def _as_one(dataset: Dataset, merged: Category) -> Dataset:
    def renamed(photo: Photo) -> Photo:
        return replace(photo, labels=tuple(replace(label, category=merged.name) for label in photo.labels))

    return replace(dataset, categories=(merged,), photos=tuple(map(renamed, dataset.photos)))


def _shape(dataset: Dataset, options: CategorizeOptions) -> tuple[Any, ShapeModel]:
    """The value of `--shape` to use, and the shape that it gives."""
    [merged] = dataset.categories
    if options.shape is None and len(merged.landmarks) == 8:
        try:
            box = learn(dataset, merged, ShapeOptions(shape="cuboid", seed=options.seed))
        except InputError:
            pass  # They are no box's corners, or else the learned shape will raise the same error.
        else:
            if _misfit(box) < _CUBOID_ERROR:
                return "cuboid", box.shape
    kind = options.shape or "learned"
    return kind, learn(dataset, merged, ShapeOptions(shape=kind, seed=options.seed)).shape


def _misfit(learned: Learned) -> float:
    errors = [
        np.linalg.norm(points_px - label.points_px, axis=1)[label.flags > 0]
        / max(boxes.longer_side(label.box), 1)
        for (_, label), points_px in zip(learned.objects, learned.fits.points_px, strict=True)
    ]
    return float(np.median(np.concatenate(errors)))


def _spread(detector: Model, merged: Category) -> float:
    """The round Gaussian error that would put the detector's held-out share within a twentieth of the box."""
    least, usual, most = _SPREADS
    test = detector.held_out.get(merged.name)
    if test is None or "pck05_all" not in test.figures:
        return usual
    outside = np.clip(1 - test.figures["pck05_all"] / 100, 1e-6, 0.99)
    return float(np.clip(0.05 / np.sqrt(-2 * np.log(outside)), least, most))
