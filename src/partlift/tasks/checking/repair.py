"""A corrected copy of the labels."""

from collections.abc import Iterable, Mapping
from dataclasses import replace

import numpy as np

from partlift.data.dataset import HIDDEN, UNLABELLED, VISIBLE, Dataset, Label, Photo
from partlift.geometry import boxes
from partlift.shape.learning import Learned
from partlift.tasks.checking.problems import Problem

_SURE_POSE = 0.8
_SURE_POINT = 0.08  # Of the box: the greatest standard deviation of a landmark that is filled in.


def repaired(
    whole: Dataset, checked: Dataset, learned: Mapping[str, Learned], problems: Iterable[Problem]
) -> tuple[Dataset, int]:
    """`whole` with its fixable problems fixed, and the number of hidden landmarks that were filled in.

    `checked` is the selection of `whole` that `learned` and `problems` refer to. The rest is kept as it is.
    """
    new: dict[Label, Label | None] = {}
    filled = 0
    for each in learned.values():
        certain = each.mistakes.certain
        for row, (photo, label) in enumerate(each.objects):
            corrected = _corrected(label, each, row) if certain[row] else label
            new[label] = completed = _completed(photo, corrected, each, row)
            filled += int(np.count_nonzero(completed.flags) - np.count_nonzero(label.flags))
    for problem in (each for each in problems if each.fixable and each.kind in ("box", "duplicate")):
        if current := new.get(problem.label, problem.label):
            new[problem.label] = _enclosed(current) if problem.kind == "box" else None

    names = {category.name: category.landmarks for category in whole.categories}
    kept = {c.name: [names[c.name].index(name) for name in c.landmarks] for c in checked.categories}
    photos = []
    for photo, selection in zip(whole.photos, checked.photos, strict=True):
        fixes = (new.get(label, label) for label in selection.labels)
        labels = [
            _merged(label, next(fixes), kept[label.category]) if label.category in kept else label
            for label in photo.labels
        ]
        photos.append(replace(photo, labels=tuple(filter(None, labels))))
    return replace(whole, photos=tuple(photos)), filled


def _corrected(label: Label, learned: Learned, row: int) -> Label:
    order, misplaced = learned.mistakes.order[row], learned.mistakes.misplaced[row, :, None]
    points = np.where(misplaced, learned.fits.points_px[row].round(1), label.points_px[order])
    return replace(label, points_px=points, flags=label.flags[order])


def _completed(photo: Photo, label: Label, learned: Learned, row: int) -> Label:
    fit = learned.fits[row]
    sure = np.hypot(fit.points_sigma_px, fit.noise_px) < _SURE_POINT * boxes.longer_side(label.box)
    inside = boxes.contains(photo.frame, fit.points_px)
    fill = (label.flags == UNLABELLED) & sure & inside & (learned.pose_trust[row] > _SURE_POSE)
    points = np.where(fill[:, None], fit.points_px.round(1), label.points_px)
    return replace(
        label, points_px=points, flags=np.where(fill, HIDDEN, label.flags).astype(label.flags.dtype)
    )


def _enclosed(label: Label) -> Label:
    corners = [label.box[:2], label.box[:2] + label.box[2:]]
    return replace(label, box=boxes.around(np.vstack([*corners, label.points_px[label.flags == VISIBLE]])))


def _merged(label: Label, fixed: Label | None, kept: list[int]) -> Label | None:
    """`fixed`, with the landmarks of `label` that the check left out."""
    if fixed is None:
        return None
    points, flags = label.points_px.copy(), label.flags.copy()
    points[kept], flags[kept] = fixed.points_px, fixed.flags
    return replace(fixed, points_px=points, flags=flags)
