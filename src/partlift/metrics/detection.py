"""Matching detections to labels as PASCAL VOC does, and the figures for whole photos."""

import zlib
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Literal

import numpy as np

from partlift.arrays import Array, Box
from partlift.data.dataset import Label, Photo
from partlift.data.detection import Detection
from partlift.geometry import boxes
from partlift.metrics.landmarks import landmark_errors
from partlift.metrics.poses import viewpoint_errors
from partlift.metrics.rules import Figures, Rules, percent

MIN_IOU = 0.5
CALIBRATED_FROM = 0.1  # Lower scores are so many, and so easily right, that they would hide the rest.
CALIBRATION_BINS = 5


@dataclass(frozen=True, eq=False)
class Match:
    """What became of one detection. It is ignored where it lies on an object that is not scored."""

    photo: Photo
    detection: Detection
    outcome: Literal["hit", "miss", "ignored"]
    label: Label | None = None  # Of a hit.


@dataclass(frozen=True, eq=False)
class Ranking:
    """Every detection of a category, the highest score first, and the objects that there were to find."""

    matches: tuple[Match, ...]
    wanted: tuple[tuple[Photo, Label], ...]

    @property
    def counted(self) -> list[Match]:
        """The hits and misses, which `scores` and `hits` follow."""
        return [match for match in self.matches if match.outcome != "ignored"]

    @property
    def scores(self) -> Array:
        return np.array([match.detection.score for match in self.counted], float)

    @property
    def hits(self) -> Array:
        return np.array([match.outcome == "hit" for match in self.counted], bool)


def rank(photos: Sequence[Photo], found: Sequence[Sequence[Detection]], rules: Rules) -> Ranking:
    """Give each object to the best-scored detection that overlaps it most. `found[i]` is of `photos[i]`."""
    matches: list[Match] = []
    wanted: list[tuple[Photo, Label]] = []
    for photo, detections in zip(photos, found, strict=True):
        labels = [label for label in photo.labels if label.category == rules.category]
        targets = [label for label in labels if rules.scores(label) and not label.extra.get("difficult")]
        target_boxes = _boxes_of(targets)
        other_boxes = _boxes_of([label for label in labels if label not in targets])
        free = set(targets)
        for detection in sorted((d for d in detections if d.category == rules.category), key=_rank_key):
            overlaps = boxes.iou(detection.bbox, target_boxes)
            if overlaps.max(initial=0) >= MIN_IOU and (target := targets[overlaps.argmax()]) in free:
                free.remove(target)
                matches.append(Match(photo, detection, "hit", target))
            else:
                excused = (boxes.covered(detection.bbox, other_boxes) > 0.5).any()
                matches.append(Match(photo, detection, "ignored" if excused else "miss"))
        wanted += [(photo, label) for label in targets]
    return Ranking(tuple(sorted(matches, key=lambda match: _rank_key(match.detection))), tuple(wanted))


def _boxes_of(labels: Sequence[Label]) -> Box:
    return np.array([label.box for label in labels], float).reshape(-1, 4)


def _rank_key(detection: Detection) -> tuple[float, int]:
    # A hash settles ties, so that the order of the photos cannot flatter a detector with equal scores.
    return -detection.score, zlib.crc32(str(detection.bbox.tolist()).encode())


def precision_and_recall(hits: Array, objects: int) -> tuple[Array, Array]:
    """Both (N,), from 0 to 1, after each of the ranked `hits`."""
    right = np.cumsum(hits)
    return right / np.arange(1, len(hits) + 1), right / max(objects, 1)


def average_precision(hits: Array, objects: int) -> float:
    """The area under the envelope of the precision-recall curve, as a percentage."""
    precision, _ = precision_and_recall(hits, objects)
    envelope = np.flip(np.maximum.accumulate(np.flip(precision)))
    return round(100 * float(envelope[hits].sum()) / objects, 1)


def calibration_error(scores: Array, hits: Array) -> float:
    """The mean gap between the scores and the share of hits, within bins of similar scores."""
    bins = np.minimum(np.floor(scores * CALIBRATION_BINS), CALIBRATION_BINS - 1)
    excess = [(scores - hits)[bins == index].sum() for index in range(CALIBRATION_BINS)]
    return round(float(np.abs(excess).sum()) / len(scores), 3)


def detection_figures(ranking: Ranking, rules: Rules) -> Figures:
    """Average precision and its relatives. A figure with nothing to measure is left out."""
    objects, scores, hits = len(ranking.wanted), ranking.scores, ranking.hits
    figures: Figures = {"objects": objects}
    if objects:
        figures["ap50"] = average_precision(hits, objects)
    if (confident := scores >= CALIBRATED_FROM).any():
        figures["calibration_error"] = calibration_error(scores[confident], hits[confident])
    pairs = [(match.label, match.detection) for match in ranking.matches if match.label]
    turned_deg = viewpoint_errors(pairs, rules)
    if not np.isnan(turned_deg).all():
        well_posed = hits.copy()
        well_posed[hits] = np.nan_to_num(turned_deg) < 30
        figures["avp30"] = average_precision(well_posed, objects)
    errors = landmark_errors(pairs, rules)
    if errors.labelled.any():
        figures["pck10_all_of_found"] = percent(errors.relative[errors.labelled] < 0.1)
    return figures
