"""Synthesized photos that carry a detector past the viewpoints that were labelled.

Without them, a detector that has only seen fronts takes whichever side it sees best for the front.
"""

from collections.abc import Callable, Iterable, Mapping
from dataclasses import replace
from typing import Any

import numpy as np

from partlift.arrays import Array
from partlift.data import encoding, photos
from partlift.data.dataset import HIDDEN, VISIBLE, Label, Photo
from partlift.data.detection import Detection
from partlift.geometry import boxes
from partlift.render import views
from partlift.shape.morphable import ShapeModel
from partlift.tasks.categorization.representations import turned
from partlift.tasks.categorization.subjects import Subject

_LARGEST_TURN_DEG = 45.0  # Beyond this, too much of a view is made up.
_REACH_DEG = 35.0  # Past the nearest labelled azimuth. Less than a turn, to leave a choice of sources.
_COVERED_DEG = 4.0  # An azimuth needs no help if some object is seen from so near it.
_SOURCES = 0.25  # The share of the objects, the nearest in azimuth, from which a new view may come.
_MOST = 300
_CONTEXT, _OBJECT_PX = 0.5, 224


def planned_turns(azimuths_deg: Array, symmetry: int, rng: np.random.Generator) -> list[tuple[int, float]]:
    """Objects, and the azimuth to add to each, that fill the gaps within reach as densely as the rest."""
    period = 360 / symmetry
    gaps = (np.arange(period)[:, None] - azimuths_deg + period / 2) % period - period / 2
    nearest_deg = np.abs(gaps).min(1)
    covered = nearest_deg <= _COVERED_DEG
    wanted = np.flatnonzero(~covered & (nearest_deg <= _REACH_DEG))
    count = min(round(len(azimuths_deg) * len(wanted) / max(covered.sum(), len(wanted), 1)), _MOST)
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
    upright_turns = int((shape.turns[:, 2, 2] > 0.5).sum())
    azimuths_deg = np.array([found.viewpoint.azimuth for _, _, found in posed if found.viewpoint])
    plan = planned_turns(azimuths_deg, upright_turns, np.random.default_rng(seed))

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
