"""Naming every box of a label file."""

import logging
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from partlift.data import photos
from partlift.data.dataset import VISIBLE, Category, Dataset, Label, Photo
from partlift.data.detection import Detection
from partlift.errors import InputError
from partlift.model.cores import workers
from partlift.progress import Progress, silent, steps
from partlift.shape.observations import POSED
from partlift.tasks.categorization.categorizer import Categorizer, Verdict
from partlift.tasks.categorization.subjects import Subject
from partlift.tasks.label_fits import fitted
from partlift.tasks.renumbering import renumbered

logger = logging.getLogger(__name__)

_BATCH = 32  # Photos. Their objects meet the training views in one matrix product.


@dataclass(frozen=True, eq=False)
class Predictions:
    """A result for each box that is not a crowd, and a message for each photo that could not be read."""

    results: list[Detection]
    failed: dict[Photo, str]


def predict(
    categorizer: Categorizer, dataset: Dataset, true_landmarks: bool = False, progress: Progress = silent
) -> Predictions:
    """The labels' categories are never read, nor are their landmarks unless true ones are asked for."""
    stored, poses = categorizer.stored, {}
    if categorizer.needs_landmarks and (true_landmarks or stored.detector is None):
        dataset = renumbered(
            dataset, {each.name: stored.merged for each in dataset.categories}, "the categorizer"
        )
        poses = _labelled_poses(categorizer, dataset)
    shown = [photo for photo in dataset.photos if _objects(photo)]
    if not shown:
        raise InputError(
            f"{dataset.source} has no boxes to name. To find objects too, use detect --categorize."
        )
    ids = {category.name: category.id for category in (*stored.categories, *dataset.categories)}
    results, failed = [], {}

    def cut(photo: Photo) -> list[tuple[Photo, Label, list[Subject]]]:
        try:
            picture, labels = photos.load(photo), _objects(photo)
        except InputError as error:
            logger.error(error)
            failed[photo] = str(error)
            return []
        return [
            (photo, label, categorizer.readings(picture, label.box, poses.get(label))) for label in labels
        ]

    with workers(categorizer.runtime.cores) as pool:
        for first in steps(range(0, len(shown), _BATCH), "Naming objects", progress):
            batch = [one for some in pool.map(cut, shown[first : first + _BATCH]) for one in some]
            verdicts = categorizer.classify([readings for _, _, readings in batch], pool.map)
            for (photo, label, _), verdict in zip(batch, verdicts, strict=True):
                results.append(_result(photo, label, verdict, ids[verdict.category.name], stored.merged))
    if not results:
        raise InputError(f"{dataset.source}: none of its photos can be read.")
    return Predictions(results, failed)


def _objects(photo: Photo) -> Sequence[Label]:
    return [label for label in photo.labels if not label.crowd]


def _labelled_poses(categorizer: Categorizer, dataset: Dataset) -> dict[Label, Detection | None]:
    stored, objects = categorizer.stored, [(p, label) for p in dataset.photos for label in _objects(p)]
    assert stored.shape is not None
    poses = fitted(stored.merged, stored.shape, objects)
    if None in poses and stored.detector is None:
        photo, label = objects[poses.index(None)]
        raise InputError(
            f"{dataset.source}: annotation {label.id} of {photo.file_name} has fewer than {POSED} landmarks, "
            "and the categorizer has no detector. Label them, or train it without --true-landmarks."
        )
    return {label: pose for (_, label), pose in zip(objects, poses, strict=True)}


def _result(photo: Photo, label: Label, verdict: Verdict, category_id: int, merged: Category) -> Detection:
    points_px = label.box[:2] + verdict.landmarks * label.box[2:]
    return Detection(
        category=verdict.category.name,
        category_id=category_id,
        score=verdict.score,
        bbox=label.box,
        keypoints=np.column_stack([points_px, np.full(len(points_px), VISIBLE)]),
        landmark_names=merged.landmarks[: len(points_px)],
        file_name=photo.file_name,
        image_id=photo.id,
        annotation_id=label.id,
    )
