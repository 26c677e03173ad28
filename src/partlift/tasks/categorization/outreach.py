"""Past the viewpoints that were labelled, where a detector takes the side that it sees best for the front.

Synthesized photos teach it the outline of such views. Their blur gives the front away, though, so for a
box the categorizer also reads each other face as the front, and keeps the reading that it knows best.
"""

from collections.abc import Callable, Iterable, Mapping
from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np

from partlift.arrays import Array
from partlift.data import encoding, photos
from partlift.data.dataset import HIDDEN, VISIBLE, Category, Label, Photo
from partlift.data.detection import Detection
from partlift.geometry import boxes
from partlift.render import views
from partlift.shape.morphable import ShapeModel
from partlift.shape.symmetry import renumbering, upright_turns
from partlift.tasks.categorization.representations import turned
from partlift.tasks.categorization.subjects import Subject
from partlift.tasks.label_fits import fitted, reread

_LARGEST_TURN_DEG = 45.0  # Beyond this, too much of a view is made up.
_REACH_DEG = 35.0  # Past the nearest labelled azimuth. Less than a turn, to leave a choice of sources.
_DOUBT_DEG = 50.0  # Likewise, for readings. A detector's azimuths lean to the labelled ones.
_COVERED_DEG = 4.0  # An azimuth needs no help if some object is seen from so near it.
_SOURCES = 0.25  # The share of the objects, the nearest in azimuth, from which a new view may come.
_MOST = 300
_CONTEXT, _OBJECT_PX = 0.5, 224


def _gaps(azimuths_deg: Array, period: int) -> Array:
    """(period, N) the turn from each object to each whole degree of azimuth."""
    return (np.arange(period)[:, None] - azimuths_deg + period / 2) % period - period / 2


def fringe(azimuths_deg: Array, reach_deg: float = _DOUBT_DEG, period: int = 360) -> Array:
    """(period,) whether each degree of azimuth lies past the labelled ones, but within reach of them."""
    nearest_deg = np.abs(_gaps(azimuths_deg, period)).min(1, initial=period)
    return (nearest_deg > _COVERED_DEG) & (nearest_deg <= reach_deg)


def readings(found: Detection, category: Category, shape: ShapeModel, in_fringe: Array) -> list[Detection]:
    """A detection and its alternatives; for a box, also each quarter turn of them that lies in the fringe."""
    assert found.image_size is not None
    photo = Photo(0, "", Path(), *found.image_size, camera=found.intrinsics)
    # Fitted anew, since the detector's own shape may lie otherwise in its object frame.
    points = found.keypoints, *(other.keypoints for other in found.alternatives)
    labels = [Label(0, category.name, found.bbox, each[:, :2], each[:, 2]) for each in points]
    own = list(filter(None, fitted(category, shape, [(photo, label) for label in labels])))
    if shape.kind != "cuboid" or len(shape.turns) > 1:
        return own
    quarters = [(turn, renumbering(np.sign(shape.mean), turn)) for turn in upright_turns(4)[1::2]]
    others = (reread(each, *quarter) for each in own for quarter in quarters)
    return own + [
        each for each in others if each.viewpoint and in_fringe[round(each.viewpoint.azimuth) % 360]
    ]


def planned_turns(azimuths_deg: Array, symmetry: int, rng: np.random.Generator) -> list[tuple[int, float]]:
    """Objects, and the azimuth to add to each, that fill the fringe as densely as the labelled azimuths."""
    period = 360 // symmetry
    gaps, wanted = _gaps(azimuths_deg, period), np.flatnonzero(fringe(azimuths_deg, _REACH_DEG, period))
    covered = (np.abs(gaps).min(1) <= _COVERED_DEG).sum()
    count = min(round(len(azimuths_deg) * len(wanted) / max(covered, len(wanted))), _MOST)
    plan = []
    for azimuth in rng.choice(wanted, count):
        nearest = np.argsort(np.abs(gaps[azimuth]))[: max(round(_SOURCES * len(azimuths_deg)), 1)]
        source = rng.choice(nearest[np.abs(gaps[azimuth, nearest]) <= _LARGEST_TURN_DEG])
        plan.append((int(source), float(gaps[azimuth, source])))
    return plan


def synthesized_photos(
    poses: Mapping[tuple[Photo, Label], Detection | None],
    shape: ShapeModel,
    seed: int,
    each: Callable[..., Iterable[Any]] = map,
) -> list[Photo]:
    """Labelled photos, held in memory, from the azimuths that `poses` lack. Each keeps its `extra`."""
    posed = [(photo, label, found) for (photo, label), found in poses.items() if found and found.viewpoint]
    symmetry = int((shape.turns[:, 2, 2] > 0.5).sum())
    azimuths_deg = np.array([found.viewpoint.azimuth for _, _, found in posed if found.viewpoint])
    plan = planned_turns(azimuths_deg, symmetry, np.random.default_rng(seed))

    def synthesized(index: int) -> Photo:
        source, added_deg = plan[index]
        photo, label, found = posed[source]
        subject = Subject.cut(photos.load(photo).pixels, label.box, found, shape, _CONTEXT, _OBJECT_PX)
        assert subject.found is not None
        target = turned(subject.found, 0, -added_deg)
        frame = np.array([0, 0, *subject.pixels.shape[1::-1]])
        view = views.cut_out(subject.pixels, subject.found, shape, _CONTEXT).view(target, frame)
        shown = (shape.facing(target.pose.sight_from_object) > 0.5) & boxes.contains(frame, view.points_px)
        box = boxes.intersection(target.bbox, frame)
        label = Label(-1 - index, label.category, box, view.points_px, np.where(shown, VISIBLE, HIDDEN))
        return replace(
            photo,
            id=f"synthesized-{index}",
            file_name=f"{photo.file_name} turned {added_deg:+.0f} degrees",
            width=int(frame[2]),
            height=int(frame[3]),
            labels=(label,),
            camera=photo.camera and target.intrinsics,
            embedded=encoding.jpeg(view.pixels),
        )

    return [photo for photo in each(synthesized, range(len(plan))) if photo.labels[0].box[2:].all()]
