"""A label file as a categorizer learns from it: one shape and one detector for all its categories."""

import logging
from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass, replace
from pathlib import Path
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
from partlift.shape.observations import POSED
from partlift.tasks.categorization import folds, outreach
from partlift.tasks.categorization.options import CategorizeOptions
from partlift.tasks.categorization.subjects import Subject
from partlift.tasks.label_fits import fitted
from partlift.tasks.renumbering import renumbered
from partlift.training.groups import group_ids, name_order

logger = logging.getLogger(__name__)

MOST_OBJECTS = 6000  # A kernel between all training views has to fit in memory.
_FEWEST_OBJECTS = 3
_MERGED = "object"
# Of the box's longer side: the median misfit under which 8 landmarks are a box's corners.
_CUBOID_ERROR = 0.015
_GOOD_SPREAD, _WORST_SPREAD = 0.025, 0.06  # A detector's error on new views, as a share of the box.


@dataclass(frozen=True, eq=False)
class Lessons:
    """N training objects.

    Attributes:
        dataset: Their photos, with all the categories merged into one.
        categories: What `classes` index.
        shape: The merged category's, or None if it has no landmarks.
        detector: Its detector, once there is one.
        spread: How far new objects' landmarks are out, as a share of the box; 0 for true landmarks.
        subjects: The objects.
        classes: (N,)
        groups: (N,) the same for objects in near-duplicates, or in frames of one video.
    """

    dataset: Dataset
    categories: tuple[Category, ...]
    shape: ShapeModel | None
    detector: Model | None
    spread: float
    subjects: Sequence[Subject]
    classes: Array
    groups: Array

    @property
    def merged(self) -> Category:
        return self.dataset.categories[0]

    def with_detector(self, detector: Model) -> "Lessons":
        """`spread` becomes the Gaussian error behind the detector's held-out pck05, if clearly larger."""
        test = detector.held_out.get(self.merged.name)
        outside = np.clip(1 - (test.figures.get("pck05_all", 100) if test else 100) / 100, 1e-6, 0.99)
        spread = min(0.05 / float(np.sqrt(-2 * np.log(outside))), _WORST_SPREAD)
        return replace(
            self, detector=detector, spread=spread if 0 < 1.2 * self.spread < spread else self.spread
        )

    def some(self, rows: Array) -> "Lessons":
        subjects = [self.subjects[row] for row in rows]
        return replace(self, subjects=subjects, classes=self.classes[rows], groups=self.groups[rows])


def prepare(
    dataset: Dataset,
    options: CategorizeOptions,
    detector: Model | None,
    each: Callable[..., Iterable[Any]],
    progress: Progress,
) -> Lessons:
    """Learn the shape that the categories share, unless a `detector` brings it, and cut out every object."""
    categories = _teachable(dataset, options)
    merged = _merged(dataset, categories, options, detector)
    owner = "the detector" if detector else f'"{categories[0].name}"'
    dataset = renumbered(dataset, {category.name: merged for category in categories}, owner)
    shown = list(dict.fromkeys(photo for kind in categories for photo, _ in dataset.objects(kind.name)))
    shown = [shown[at] for at in name_order(shown)]
    progress("Looking for repeated photos", 0)
    group_of = dict(zip(shown, group_ids(shown, each).tolist(), strict=True))

    as_one = _as_one(group_of, dataset.source, merged)
    shape = detector.shapes[merged.name] if detector else None
    if merged.landmarks and shape is None:
        progress("Learning the 3D shape", 0)
        shape = _shape(as_one, options)

    progress("Cutting out the objects", 0)
    objects = [(photo, label) for photo in shown for label in photo.labels if not label.crowd]
    poses = dict(zip(objects, fitted(merged, shape, objects), strict=True)) if shape else {}
    subjects = [
        one for some in each(lambda photo: _cut(photo, poses, shape, detector), shown) for one in some
    ]
    names = [category.name for category in categories]
    classes = np.array([names.index(label.category) for _, label in objects])
    groups, lone = folds.split_lone_groups(classes, np.array([group_of[photo] for photo, _ in objects]))
    if len(lone) and len(categories) > 1:
        logger.warning(
            f"All the photos of {', '.join(names[at] for at in lone)} look like one scene, so the held-out "
            "accuracy is too hopeful. Add photos of other objects and places."
        )
    spread = 0.0 if options.true_landmarks else _GOOD_SPREAD
    lessons = Lessons(as_one, tuple(categories), shape, None, spread, subjects, classes, groups)
    lessons = lessons.with_detector(detector) if detector else lessons
    return _posed(lessons) if shape and options.may_need_landmarks else lessons


def train_detector(
    lessons: Lessons,
    options: CategorizeOptions,
    runtime: RuntimeOptions,
    each: Callable[..., Iterable[Any]],
    progress: Progress,
) -> Model:
    """One detector for all the categories, from their photos and from views synthesized past those."""
    from partlift.training.trainer import train

    dataset, shape = lessons.dataset, lessons.shape
    assert shape is not None
    progress("Synthesizing the missing viewpoints", 0)
    objects = list(dataset.objects(lessons.merged.name))
    poses = dict(zip(objects, fitted(lessons.merged, shape, objects), strict=True))
    extra = outreach.synthesized_photos(poses, shape, options.seed, each)
    settings = TrainOptions(shape=options.shape or shape.kind, effort=options.effort, seed=options.seed)
    return train(replace(dataset, photos=(*dataset.photos, *extra)), settings, runtime, progress)


def _cut(
    photo: Photo,
    poses: Mapping[tuple[Photo, Label], Detection | None],
    shape: ShapeModel | None,
    detector: Model | None,
) -> list[Subject]:
    """An object with too few labelled landmarks gets the detector's."""
    picture, subjects = photos.load(photo), []
    for label in (label for label in photo.labels if not label.crowd):
        found = poses.get((photo, label))
        if found is None and detector:
            [found] = detector.detect(picture, boxes=[label])
        subjects.append(Subject.cut(picture.pixels, label.box, found, shape))
    return subjects


def _posed(lessons: Lessons) -> Lessons:
    """Without the objects whose landmarks are not known."""
    rows = np.flatnonzero([subject.found is not None for subject in lessons.subjects])
    counts = np.bincount(lessons.classes[rows], minlength=len(lessons.categories))
    if counts.min() < _FEWEST_OBJECTS:
        raise InputError(
            f'{lessons.dataset.source}: too few labels. "{lessons.categories[counts.argmin()].name}" has '
            f"{counts.min()} objects with {POSED} or more landmarks. Label more, or use --pose agnostic."
        )
    if lacking := len(lessons.subjects) - len(rows):
        logger.warning(
            f"{lacking} objects have fewer than {POSED} landmarks, and are left out. "
            "--pose agnostic would use them."
        )
    return lessons.some(rows)


def _teachable(dataset: Dataset, options: CategorizeOptions) -> list[Category]:
    counts = {category: sum(1 for _ in dataset.objects(category.name)) for category in dataset.categories}
    used = [category for category, count in counts.items() if count]
    for category in used:
        if counts[category] < _FEWEST_OBJECTS:
            raise InputError(
                f'{dataset.source}: too few labels. "{category.name}" has {counts[category]} objects, and '
                f"needs at least {_FEWEST_OBJECTS}. Label more, or name the others with --category."
            )
    transfers = options.classifier == "nn" and options.pose in ("agnostic", "synthesis")
    if len(used) < (1 if transfers else 2):
        raise InputError(
            f"{dataset.source}: telling categories apart needs objects of at least 2, and it has "
            f"{len(used)}. Give each kind its own category. For landmark transfer alone, use --pose "
            "synthesis --classifier nn."
        )
    if sum(counts.values()) > MOST_OBJECTS:
        raise InputError(
            f"{dataset.source} has {sum(counts.values())} objects, and a categorizer takes at most "
            f"{MOST_OBJECTS}. Train on a part of them."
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
        if detector.stored.detector != "synthesis":  # A categorizer's file holds no other kind of head.
            raise InputError(
                "--detector needs a model that was trained with no --method or --parts. Leave the option out "
                "to have one trained."
            )
        return detector.categories[0]
    labelled = [
        each for each in categories if any(label.flags.any() for _, label in dataset.objects(each.name))
    ]
    if len(labelled) == len(categories) and len({frozenset(each.landmarks) for each in labelled}) == 1:
        return replace(categories[0], name=_MERGED)
    lack = f"{dataset.source}: the categories have no set of labelled landmarks in common"
    if options.mask_background or options.pose not in (None, "agnostic"):
        option = "--mask-background" if options.mask_background else f"--pose {options.pose}"
        raise InputError(f"{lack}, which {option} needs. Label them, or use --pose agnostic alone.")
    logger.info(f"{lack}, so only their boxes are used.")
    return Category(1, _MERGED)


def _as_one(group_of: Mapping[Photo, int], source: Path, merged: Category) -> Dataset:
    """The photos with objects, all of one category. `scene` keeps a view synthesized from one at its side."""

    def renamed(photo: Photo) -> Photo:
        labels = tuple(replace(label, category=merged.name) for label in photo.labels)
        return replace(photo, labels=labels, extra={"scene": group_of[photo]})

    return Dataset(source, (merged,), tuple(map(renamed, group_of)))


def _shape(dataset: Dataset, options: CategorizeOptions) -> ShapeModel:
    [merged] = dataset.categories
    if options.shape is None and len(merged.landmarks) == 8:
        try:
            box = learn(dataset, merged, ShapeOptions(shape="cuboid", seed=options.seed))
        except InputError:
            pass  # They are no box's corners, or else the learned shape will raise the same error.
        else:
            if _misfit(box) < _CUBOID_ERROR:
                return box.shape
    return learn(dataset, merged, ShapeOptions(shape=options.shape or "learned", seed=options.seed)).shape


def _misfit(learned: Learned) -> float:
    errors = [
        np.linalg.norm(points_px - label.points_px, axis=1)[label.flags > 0]
        / max(boxes.longer_side(label.box), 1)
        for (_, label), points_px in zip(learned.objects, learned.fits.points_px, strict=True)
    ]
    return float(np.median(np.concatenate(errors)))
