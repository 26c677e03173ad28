"""Letting a model label photos for the next one."""

import itertools
import logging
from collections.abc import Iterable
from dataclasses import replace

import numpy as np

from partlift.data import photos as photo_files
from partlift.data.dataset import VISIBLE, Dataset, Label, Photo
from partlift.data.detection import Detection
from partlift.geometry import boxes
from partlift.model.model import Model
from partlift.progress import Progress, steps

logger = logging.getLogger(__name__)

_MARK = "model_labelled"
_POSSIBLE, _SURE = 0.1, 0.6  # Scores. What lies between is neither an object nor background.
_RIVAL = 0.1  # The share of its score that another reading may have.
_AGREEMENT = 0.06  # Of the box: how far the visible landmarks may lie from the fitted shape, on average.
_FEWEST_VISIBLE = 3


def is_model_labelled(photo: Photo) -> bool:
    return _MARK in photo.extra


def extended(dataset: Dataset, model: Model, unlabelled: Iterable[Photo], progress: Progress) -> Dataset:
    """`dataset`, and those of the other photos in which `model` is sure of something."""
    labelled = {photo.path.resolve() for photo in dataset.photos if photo.labels}
    candidates = [photo for photo in unlabelled if photo.path.resolve() not in labelled]
    ids = itertools.count(max(label.id for photo in dataset.photos for label in photo.labels) + 1)
    added = []
    for photo in steps(candidates, "labelling the unlabelled photos", progress):
        labels = tuple(
            _label(next(ids), each) for each in model.detect(photo_files.load(photo), min_score=_POSSIBLE)
        )
        if not all(label.crowd for label in labels):
            added.append(replace(photo, labels=labels, extra={_MARK: True}))
    logger.info("The model labelled %d of the %d unlabelled photos.", len(added), len(candidates))
    taken = {photo.path.resolve() for photo in added}
    return replace(dataset, photos=(*(p for p in dataset.photos if p.path.resolve() not in taken), *added))


def _label(number: int, found: Detection) -> Label:
    """An object with landmarks if the 3D shape confirms them; else a box; a crowd if it may be nothing."""
    sure = found.score >= _SURE
    flags = found.keypoints[:, 2].astype(np.uint8) * (sure and _confirmed(found))
    return Label(
        number, found.category, found.bbox, found.keypoints[:, :2] * (flags > 0)[:, None], flags, not sure
    )


def _confirmed(found: Detection) -> bool:
    visible = found.keypoints[:, 2] == VISIBLE
    if found.intrinsics is None or visible.sum() < _FEWEST_VISIBLE:
        return False
    gaps_px = np.linalg.norm(
        found.intrinsics.project(found.pose.apply(found.shape_3d)) - found.keypoints[:, :2], axis=1
    )
    doubt = np.hypot(gaps_px, found.sigma)[visible].mean() / boxes.longer_side(found.bbox)
    return doubt < _AGREEMENT and all(other.score < _RIVAL * found.score for other in found.alternatives)
