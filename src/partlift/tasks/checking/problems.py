"""The faults of single labels."""

from collections import defaultdict
from collections.abc import Iterator
from dataclasses import dataclass, field
from typing import Any, Literal, TypeAlias

import numpy as np

from partlift.arrays import Array
from partlift.data.dataset import VISIBLE, Category, Dataset, Label, Photo
from partlift.geometry import boxes
from partlift.shape.learning import Learned

Kind: TypeAlias = Literal["swapped", "misplaced", "box", "duplicate"]

_REPORTED = 0.5  # Log odds. Less lists more true faults, among many more labels that are merely unusual.
_OUTSIDE = 0.1  # Of a box's longer side: how far a visible landmark may lie outside it.
_SAME_BOX, _SAME_BARE_BOX = 0.7, 0.95  # The overlap of duplicates, with landmarks to compare and without.
_SAME_POINT = 0.03  # Of the box: the mean distance between the landmarks of duplicates.
_PLAIN = 8.0  # The log odds given to a fault that needs no shape to be seen.


@dataclass(frozen=True)
class Problem:
    """One fault. `log_odds` ranks it, and `fixable` says whether it is sure enough to be corrected."""

    annotation_id: int
    kind: Kind
    landmarks: tuple[str, ...]
    message: str
    file_name: str
    category: str
    log_odds: float
    fixable: bool
    label: Label = field(compare=False, repr=False)

    def to_record(self) -> dict[str, Any]:
        record = {name: value for name, value in vars(self).items() if name != "label"}
        return record | {"landmarks": list(self.landmarks), "log_odds": round(self.log_odds, 1)}


def shape_problems(category: Category, learned: Learned) -> Iterator[Problem]:
    """Labels that are swapped or misplaced."""
    mistakes = learned.mistakes
    involved, certain = mistakes.involved, mistakes.certain
    for row in np.flatnonzero(mistakes.log_odds > _REPORTED):
        photo, label = learned.objects[row]
        touched = np.flatnonzero(involved[row] & ((label.flags > 0) | (label.flags[mistakes.order[row]] > 0)))
        names = tuple(category.landmarks[index] for index in touched)
        kind: Kind = "swapped"
        if mistakes.misplaced[row].any():
            kind = "misplaced"
            given, fitted = label.points_px[touched[0]], learned.fits.points_px[row, touched[0]]
            message = f'"{names[0]}" at ({given[0]:.0f}, {given[1]:.0f}) disagrees with the other landmarks.'
            if certain[row]:
                message += f" They put it at ({fitted[0]:.0f}, {fitted[1]:.0f})."
        elif len(touched) > 2:
            message = "Left and right seem swapped throughout. They are the object's own, not the viewer's."
        elif label.flags[touched].all():
            message = f'"{names[0]}" and "{names[1]}" seem swapped.'
        else:
            given_name, right_name = names if label.flags[touched[0]] else names[::-1]
            message = f'"{given_name}" seems to be "{right_name}".'
        yield _problem(photo, label, kind, names, message, mistakes.log_odds[row], certain[row])


def box_problems(dataset: Dataset, category: Category, explained: set[Label]) -> Iterator[Problem]:
    """Boxes that miss a visible landmark, but for those of `explained`, where the landmark is at fault."""
    for photo, label in dataset.objects(category.name):
        outside = overshoot(photo, label)
        if outside.max(initial=0) > _OUTSIDE and label not in explained:
            names = tuple(category.landmarks[index] for index in np.flatnonzero(outside > _OUTSIDE))
            message = f"The box does not hold {', '.join(names)}: out by {outside.max():.0%} of its size."
            yield _problem(photo, label, "box", names, message, min(_PLAIN * 2 * outside.max(), _PLAIN), True)


def overshoot(photo: Photo, label: Label) -> Array:
    """(K,) how far outside its box each visible landmark is, as a share of the box's longer side."""
    points = label.points_px.clip(0, (photo.width or np.inf, photo.height or np.inf))
    gaps = np.maximum(label.box[:2] - points, points - label.box[:2] - label.box[2:]).max(-1) - 1
    return (label.flags == VISIBLE) * gaps / max(*label.box[2:], 1)


def duplicates(dataset: Dataset, category: Category) -> Iterator[Problem]:
    """Labels of an object that another label of the same photo has too. The fuller one is not reported."""
    by_photo = defaultdict(list)
    for photo, label in dataset.objects(category.name):
        by_photo[photo.path, photo.file_name].append((photo, label))
    for objects in (each for each in by_photo.values() if len(each) > 1):
        objects.sort(key=lambda each: -np.count_nonzero(each[1].flags))
        outlines = np.array([label.box for _, label in objects])
        for index, (photo, label) in enumerate(objects):
            overlaps = boxes.iou(label.box, outlines[:index])
            near = ((objects[other][1], overlaps[other]) for other in np.flatnonzero(overlaps > _SAME_BOX))
            if twin := next((other for other, overlap in near if _same(label, other, overlap)), None):
                # A copy with a landmark of its own is for the user to merge.
                spare = not (label.flags.astype(bool) & (twin.flags == 0)).any()
                yield _problem(
                    photo, label, "duplicate", (), f"The same object as label {twin.id}.", _PLAIN, spare
                )


def _same(label: Label, other: Label, overlap: float) -> bool:
    shared = (label.flags > 0) & (other.flags > 0)
    if not shared.any():
        return overlap > _SAME_BARE_BOX
    gaps = np.linalg.norm(label.points_px - other.points_px, axis=1)[shared]
    return bool(gaps.mean() < _SAME_POINT * boxes.longer_side(label.box))


def _problem(
    photo: Photo,
    label: Label,
    kind: Kind,
    names: tuple[str, ...],
    message: str,
    log_odds: float,
    fixable: bool,
) -> Problem:
    return Problem(
        label.id, kind, names, message, photo.file_name, label.category, float(log_odds), bool(fixable), label
    )
