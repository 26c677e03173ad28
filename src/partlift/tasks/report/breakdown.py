"""Where a category's errors lie: by score, by landmark, and by how the object is seen."""

from dataclasses import dataclass, replace

import numpy as np

from partlift.arrays import Array
from partlift.data.dataset import HIDDEN, VISIBLE, Dataset, Label, Photo
from partlift.data.detection import Detection
from partlift.metrics.landmarks import LandmarkErrors, landmark_errors
from partlift.metrics.poses import true_viewpoint, viewpoint_errors
from partlift.metrics.views import SIDES, side_of
from partlift.options import DEFAULT_SCORE
from partlift.shape.morphable import ShapeModel
from partlift.tasks.evaluation import Scored
from partlift.tasks.label_fits import fitted, in_usual_view

TOLERANCE = 0.1  # Of the box's longer side, as in pck10.
HEIGHTS = {"from below": -90, "at its own height": -10, "from a little above": 15, "from high above": 40}
SIZES = {"under 64 px": 0, "64 to 128 px": 64, "128 to 256 px": 128, "over 256 px": 256}


@dataclass(frozen=True, eq=False)
class Objects:
    """Every scored object of a category. Arrays are (N,), and NaN where a measure does not apply."""

    photos: list[Photo]
    labels: list[Label]
    results: list[Detection | None]  # With the box given.
    errors: LandmarkErrors  # With no landmark labelled where the object has too few to be scored.
    score: Array  # Of the detection that found it in the whole photo, and 0 if none did.
    azimuth: Array
    elevation: Array
    turned_deg: Array
    fitted_views: bool  # The true viewpoints are the 3D fit of the labels.

    @property
    def within(self) -> Array:
        return self.errors.labelled & (self.errors.relative < TOLERANCE)

    @property
    def missed(self) -> Array:
        return self.score < DEFAULT_SCORE

    @property
    def misplaced(self) -> Array:
        """Half its landmarks are out, or its viewpoint is wrong."""
        return (2 * self.within.sum(1) < self.errors.labelled.sum(1)) | (self.turned_deg >= 30)


@dataclass(frozen=True)
class Band:
    """Some of the objects. Shares are percentages, and None where there is nothing to measure."""

    name: str
    objects: int
    failures: int  # Missed or misplaced.
    found: float | None
    within: float | None
    turned_deg: float | None


@dataclass(frozen=True)
class Landmark:
    name: str
    labelled: int
    visible: int
    within_visible: float | None
    within_hidden: float | None
    median_error: float | None  # As a percentage of the box's longer side.


@dataclass(frozen=True)
class Threshold:
    min_score: float
    hits: int
    false_alarms: int
    objects: int

    @property
    def precision(self) -> float | None:
        return 100 * self.hits / (self.hits + self.false_alarms) if self.hits + self.false_alarms else None

    @property
    def recall(self) -> float | None:
        return 100 * self.hits / self.objects if self.objects else None

    @property
    def f1(self) -> float:
        return 200 * self.hits / max(self.hits + self.false_alarms + self.objects, 1)


def objects_of(dataset: Dataset, scored: Scored, shape: ShapeModel | None) -> Objects:
    result_of = dict(scored.pairs)
    score_of = {label: 0.0 for _, label in scored.ranking.wanted}
    score_of |= {match.label: match.detection.score for match in scored.ranking.matches if match.label}
    kept = [
        each for each in dataset.objects(scored.category.name) if each[1] in result_of or each[1] in score_of
    ]
    labels, results = [label for _, label in kept], [result_of.get(label) for _, label in kept]
    views = [true_viewpoint(label) for label in labels]
    from_fit = shape is not None and not any(views)
    if shape and from_fit:
        views = [
            in_usual_view(fit, shape).viewpoint if fit else None
            for fit in fitted(scored.category, shape, kept)
        ]
    pairs = [
        (replace(label, flags=label.flags * (label in result_of), extra={"viewpoint": view}), result)
        for label, view, result in zip(labels, views, results, strict=True)
    ]
    turned_deg = viewpoint_errors(pairs, scored.rules, align=not from_fit)
    angles = np.array([(view.azimuth, view.elevation) if view else (np.nan,) * 2 for view in views], float)
    return Objects(
        photos=[photo for photo, _ in kept],
        labels=labels,
        results=results,
        errors=landmark_errors(pairs, scored.rules),
        score=np.array([score_of.get(label, np.nan) for label in labels], float),
        azimuth=angles.reshape(-1, 2)[:, 0],
        elevation=angles.reshape(-1, 2)[:, 1],
        turned_deg=np.where([label in result_of for label in labels], turned_deg, np.nan),
        fitted_views=from_fit,
    )


def by_side(objects: Objects) -> list[Band]:
    return _bands(objects, SIDES, side_of(objects.azimuth))


def by_height(objects: Objects) -> list[Band]:
    index = np.searchsorted(list(HEIGHTS.values()), objects.elevation, "right") - 1
    return _bands(objects, tuple(HEIGHTS), np.where(np.isnan(objects.elevation), -1, index))


def by_size(objects: Objects) -> list[Band]:
    sides = objects.errors.box[:, 2:].max(1)
    return _bands(objects, tuple(SIZES), np.searchsorted(list(SIZES.values()), sides, "right") - 1)


def overall(objects: Objects) -> Band:
    return _bands(objects, ("all",), np.zeros(len(objects.labels)))[0]


def _bands(objects: Objects, names: tuple[str, ...], index: Array) -> list[Band]:
    failed, within, labelled = objects.missed | objects.misplaced, objects.within, objects.errors.labelled
    return [
        Band(
            name,
            objects=int((among := index == at).sum()),
            failures=int(failed[among].sum()),
            found=_share(~objects.missed[among & ~np.isnan(objects.score)]),
            within=_share(within[among][labelled[among]]),
            turned_deg=_median(objects.turned_deg[among]),
        )
        for at, name in enumerate(names)
    ]


def by_landmark(objects: Objects, names: tuple[str, ...]) -> list[Landmark]:
    """The worst first."""
    if not objects.labels:
        return []
    columns = objects.errors.flags.T, objects.within.T, objects.errors.relative.T
    rows = [
        Landmark(
            name,
            labelled=int((flags > 0).sum()),
            visible=int((flags == VISIBLE).sum()),
            within_visible=_share(within[flags == VISIBLE]),
            within_hidden=_share(within[flags == HIDDEN]),
            median_error=_median(100 * relative[flags > 0]),
        )
        for name, flags, within, relative in zip(names, *columns, strict=True)
    ]
    return sorted(rows, key=lambda row: 101 if row.within_visible is None else row.within_visible)


def thresholds(scored: Scored) -> list[Threshold]:
    scores, hits, total = scored.ranking.scores, scored.ranking.hits, len(scored.ranking.wanted)
    return [
        Threshold(least, int(hits[scores >= least].sum()), int((~hits[scores >= least]).sum()), total)
        for least in (0.05, 0.1, 0.3, DEFAULT_SCORE, 0.7, 0.9)
    ]


def _share(hits: Array) -> float | None:
    return 100 * float(hits.mean()) if hits.size else None


def _median(values: Array) -> float | None:
    values = values[np.isfinite(values)]
    return float(np.median(values)) if values.size else None
