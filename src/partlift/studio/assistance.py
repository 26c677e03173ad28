"""Placing landmarks for the user: from the detector, and through the 3D shape from a few clicks."""

from collections.abc import Sequence

import numpy as np
from msgspec import structs

from partlift.arrays import Array, Points2D
from partlift.data import photos
from partlift.data.dataset import VISIBLE, Category
from partlift.data.detection import Detection
from partlift.geometry import boxes
from partlift.model.model import Model
from partlift.shape.morphable import ShapeModel
from partlift.studio import refitting
from partlift.studio.readings import chances
from partlift.studio.sheet import ENOUGH_POINTS, MAX_OBJECTS, Outline, Point, Reading


def prelabels(model: Model, photo: photos.Source, categories: Sequence[Category]) -> list[Outline]:
    """The objects that the model finds, of those `categories` that it knows by name."""
    by_name = {each.name: each for each in categories}
    found = model.detect(photo, category=list(by_name)) if by_name else []
    return [suggestion(each, by_name[each.category]) for each in found[:MAX_OBJECTS]]


def suggestion(found: Detection, category: Category) -> Outline:
    """A detection as an object that is wholly suggested, in a box that holds its visible landmarks."""
    sigma = tuple(found.sigma.astype(float).round(2).tolist())
    keypoints = [found.keypoints, *(each.keypoints for each in found.alternatives)]
    readings = tuple(
        Reading(chance, tuple(map(tuple, rows.astype(float).round(2).tolist())), sigma)
        for chance, rows in zip(chances(found), keypoints, strict=True)
        if len(rows)
    )
    points = _suggestions(found.keypoints[:, :2], found.keypoints[:, 2] != VISIBLE)
    seen_px = found.keypoints[found.keypoints[:, 2] == VISIBLE, :2]
    held = np.vstack([found.bbox[:2], found.bbox[:2] + found.bbox[2:], seen_px])
    box = tuple(boxes.around(held.astype(float)).round(2).tolist())
    return Outline(category.id, tuple(points), box, "model", readings=readings)


def complete(outline: Outline, shape: ShapeModel, width: int, height: int) -> Outline:
    """`outline` with its suggestions fitted to the user's points; unchanged if there is too little to go on.

    The first fit fills every gap. After it, a gap is a suggestion that the user removed, and stays.
    """
    if outline.placed < (1 if outline.readings else ENOUGH_POINTS):
        return outline
    guesses = _suggestions(*refitting.refit(outline, shape, width, height))
    first = not any(point and point.suggested for point in outline.points)
    points = [
        guess if (point.suggested if point else first) else point
        for point, guess in zip(outline.points, guesses, strict=True)
    ]
    return structs.replace(outline, points=tuple(points))


def warm_up(shape: ShapeModel) -> None:
    """Load the compiled fit, which would otherwise delay the first answer by a second or more."""
    points = tuple(Point(100 * x, 100 * (y + z)) for x, y, z in shape.mean.tolist())
    complete(Outline(0, points, (0, 0, 0, 0)), shape, 100, 100)


def _suggestions(points_px: Points2D, hidden: Array) -> Sequence[Point]:
    rows = np.nan_to_num(points_px.astype(float)).clip(-1e5, 1e5).round(2).tolist()
    return [Point(x, y, bool(flag), suggested=True) for (x, y), flag in zip(rows, hidden, strict=True)]
