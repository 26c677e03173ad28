"""Landmark errors, and the figures for objects whose boxes are given."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from partlift.arrays import Array, Box
from partlift.data.dataset import HIDDEN, UNLABELLED, VISIBLE, Photo
from partlift.data.detection import Detection
from partlift.geometry import boxes
from partlift.metrics.poses import pose_figures
from partlift.metrics.rules import Figures, Pair, Rules, percent
from partlift.probability import SIGMAS_FOR_90_PERCENT


@dataclass(frozen=True, eq=False)
class LandmarkErrors:
    """Arrays (N, K), objects by landmarks, numbered as the labels are."""

    distance_px: Array  # Infinite where the object has no result; meaningless where it is unlabelled.
    flags: Array  # As labelled.
    found_flags: Array  # As the result has them.
    sigma_px: Array
    order: Array  # Which of the result's landmarks stands for each of the label's.
    box: Box  # (N, 4)

    @property
    def labelled(self) -> Array:
        return self.flags != UNLABELLED

    @property
    def relative(self) -> Array:
        """Distances as a share of the box's longer side."""
        return self.distance_px / np.maximum(boxes.longer_side(self.box), 1e-9)[:, None]

    @property
    def per_object(self) -> Array:
        """(N,) the mean of `relative` over the labelled landmarks, and 0 where there are none."""
        return np.where(self.labelled, self.relative, 0).sum(1) / np.maximum(self.labelled.sum(1), 1)


def paired(photos: Sequence[Photo], found: Sequence[Sequence[Detection]], rules: Rules) -> list[Pair]:
    """Each scored object with the result that carries its `annotation_id`. `found[i]` is of `photos[i]`."""
    pairs: list[Pair] = []
    for photo, detections in zip(photos, found, strict=True):
        result_of = {detection.annotation_id: detection for detection in detections}
        pairs += [
            (label, result_of.get(label.id))
            for label in filter(rules.scores, photo.labels)
            if np.count_nonzero(label.flags) >= min(rules.min_landmarks, len(label.flags))
        ]
    return pairs


def landmark_errors(pairs: Sequence[Pair], rules: Rules) -> LandmarkErrors:
    """Each result against its label, under the numbering in `rules.orders` that suits it best."""
    count = len(pairs[0][0].flags) if pairs else 0
    orders = np.arange(count)[None] if rules.orders is None else rules.orders
    size = len(pairs), count
    errors = LandmarkErrors(
        distance_px=np.full(size, np.inf),
        flags=np.array([label.flags for label, _ in pairs]).reshape(size),
        found_flags=np.full(size, UNLABELLED),
        sigma_px=np.zeros(size),
        order=np.tile(np.arange(count), (len(pairs), 1)),
        box=np.array([label.box for label, _ in pairs], float).reshape(-1, 4),
    )
    for row, (label, result) in enumerate(pairs):
        if result is None or not count or not len(result.keypoints):
            continue
        distances = np.linalg.norm(result.keypoints[orders, :2] - label.points_px, axis=-1)
        best = distances[:, label.flags != UNLABELLED].sum(1).argmin()
        errors.order[row], errors.distance_px[row] = orders[best], distances[best]
        errors.found_flags[row] = result.keypoints[orders[best], 2]
        if len(result.sigma):
            errors.sigma_px[row] = result.sigma[orders[best]]
    return errors


def landmark_figures(pairs: Sequence[Pair], rules: Rules) -> Figures:
    """Shares of landmarks within tolerance, and pose errors. A figure with nothing to measure is left out."""
    figures: Figures = {"objects": len(pairs), "missing": sum(result is None for _, result in pairs)}
    errors = landmark_errors(pairs, rules)
    labelled, hidden = errors.labelled, errors.flags == HIDDEN
    for kind, among in {"visible": errors.flags == VISIBLE, "hidden": hidden, "all": labelled}.items():
        for hundredths in (10, 5) if among.any() else ():
            figures[f"pck{hundredths:02}_{kind}"] = percent(errors.relative[among] < hundredths / 100)
    if labelled.any():
        radii_px = {
            "pck15_of_root_area": 0.15 * np.sqrt(boxes.area(errors.box))[:, None],
            "sigma_coverage90": SIGMAS_FOR_90_PERCENT * errors.sigma_px,
        }
        figures |= {
            name: percent((errors.distance_px < radius)[labelled]) for name, radius in radii_px.items()
        }
    if hidden.any():
        figures["visibility"] = percent(errors.found_flags[labelled] == errors.flags[labelled])
    return figures | pose_figures(pairs, rules)
