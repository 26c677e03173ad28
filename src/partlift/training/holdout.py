"""Scoring and calibrating a model on the photos that it has not yet been trained on."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from partlift.data import photos as photo_files
from partlift.data.dataset import Label, Photo
from partlift.data.detection import Detection
from partlift.geometry import boxes
from partlift.geometry.pose import Viewpoint
from partlift.learning.calibration import Calibration
from partlift.metrics import detection, landmarks
from partlift.metrics.rules import MIN_SIDE_PX
from partlift.model.model import Model
from partlift.model.scoring import answers, rules_for
from partlift.model.trained import HeldOut
from partlift.options import DEFAULT_SCORE
from partlift.parts.scenes import Placement
from partlift.progress import Progress, steps

_MOST_TESTED = 52  # Of a held-out group that is one long video.
_LEAST_SCORE = 0.05  # Of the detections that are ranked, and that the calibration is fitted to.
_SURE_POSE = 0.8  # The trust in a label's 3D fit from which its viewpoint stands in for the truth.
_WORST = 8  # Photos that are named.
_MISS_COST = 0.2  # In ranking those, a missed object counts as a landmark error of this share of its box.
# Left out of the model file: they describe the calibration that is about to be replaced, or say nothing here.
_UNRELIABLE = ("viewpoint_median_unaligned", "calibration_error", "sigma_coverage90", "missing")


def examine(
    model: Model,
    shown: Sequence[Photo],
    empty: Sequence[Photo],
    placed: dict[Label, Placement],
    progress: Progress,
) -> tuple[HeldOut, Calibration]:
    """Score a model of one category, with its default calibration, on photos that it has not seen."""
    name, shape = model.categories[0].name, model.shapes.get(model.categories[0].name)
    photos = [_with_viewpoints(photo, placed) for photo in (*shown[:_MOST_TESTED], *empty)]
    found: list[list[Detection]] = []
    aligned: list[list[Detection]] = []
    for photo in steps(photos, f"{name}: testing on held-out photos", progress):
        own = [label for label in photo.labels if shape and label.category == name and label.flags.any()]
        given, searched = answers(model, photo_files.load(photo), own, min_score=_LEAST_SCORE)
        aligned.append(given)
        found.append(searched)

    sides = [
        boxes.longer_side(label.box)
        for photo in shown
        for label in photo.labels
        if label.category == name and not label.crowd
    ]
    # Lower than `evaluate`'s where the objects are small, since the calibration needs most of them.
    rules = rules_for(model, name, min(MIN_SIDE_PX, float(np.median(sides)) / 2))
    ranking = detection.rank(photos, found, rules)
    figures, trouble = detection.detection_figures(ranking, rules), dict.fromkeys(photos, 0.0)
    hit = {match.label for match in ranking.matches if match.detection.score >= DEFAULT_SCORE}
    for photo, label in ranking.wanted:
        trouble[photo] += _MISS_COST * (label not in hit)
    errors_in_sigmas = np.zeros(0)
    if pairs := landmarks.paired(photos, aligned, rules) if shape else []:
        figures |= landmarks.landmark_figures(pairs, rules)
        errors = landmarks.landmark_errors(pairs, rules)
        errors_in_sigmas = (errors.distance_px / errors.sigma_px)[errors.labelled]
        by_label = dict(zip((label for label, _ in pairs), errors.per_object, strict=True))
        trouble = {
            p: cost + max((by_label.get(each, 0) for each in p.labels), default=0)
            for p, cost in trouble.items()
        }

    scores = ranking.scores.clip(1e-6, 1 - 1e-6)
    calibration = Calibration.fit(np.log(scores / (1 - scores)), ranking.hits, errors_in_sigmas, len(pairs))
    worst = sorted((photo for photo in photos if trouble[photo]), key=lambda photo: -trouble[photo])[:_WORST]
    figures = {key: value for key, value in figures.items() if key not in _UNRELIABLE}
    return HeldOut(len(photos) - len(empty), figures, tuple(photo.file_name for photo in worst)), calibration


def _with_viewpoints(photo: Photo, placed: dict[Label, Placement]) -> Photo:
    """The labels' own 3D fit stands in for true viewpoints. Whatever else the file says is not read."""

    def posed(label: Label) -> Label:
        placement = placed.get(label)
        sure = placement is not None and placement.pose_trust > _SURE_POSE
        return replace(
            label,
            extra={"viewpoint": Viewpoint.of(placement.sight_from_object)} if placement and sure else {},
        )

    return replace(photo, labels=tuple(map(posed, photo.labels)))
