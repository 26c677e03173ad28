"""What to label next, read off the errors."""

from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np

from partlift.metrics.views import SIDES
from partlift.options import DEFAULT_SCORE
from partlift.tasks.evaluation import Scored
from partlift.tasks.report import breakdown
from partlift.tasks.report.breakdown import Band, Objects, Threshold

_FEW_OBJECTS = 30  # With fewer, a share is uncertain by more than 10 points.
_STANDS_OUT = 1.3  # Standard errors. Lax, since wrong advice costs only a few labels.
_BATCH = "10 to 20"


@dataclass(frozen=True)
class Advice:
    action: str
    reason: str


def advise(scored: Scored, objects: Objects, all_sides: bool) -> list[Advice]:
    """The most useful first. `all_sides` says that the object looks different from each side."""
    if not objects.labels:
        return [Advice("Label some objects of this category.", "This data has none that can be scored.")]
    total = breakdown.overall(objects)
    advice = [
        *_too_few_labels(total),
        *_weak_bands(objects),
        *_swapped_sides(scored, objects),
        *_false_alarms(scored),
        *_weak_landmarks(scored, objects),
        *_better_threshold(breakdown.thresholds(scored)),
    ]
    if not advice and total.failures:
        reason = f"{total.failures} of {total.objects} objects fail, and no one kind of view stands out."
        advice.append(Advice(f"Label {_BATCH} photos like the worst ones below.", reason))
    advice += _untested(objects, all_sides)
    return advice or [Advice("Nothing here needs more labels.", "Every object is found and fitted.")]


def _too_few_labels(total: Band) -> Iterator[Advice]:
    if 2 * total.failures > total.objects:
        yield Advice(
            "Double the training set, with photos like these.",
            f"{total.failures} of {total.objects} objects are missed or badly fitted, so the model has seen "
            "too little of this kind of scene.",
        )


def _weak_bands(objects: Objects) -> Iterator[Advice]:
    kinds = {
        "seen from the {}": breakdown.by_side(objects),
        "seen {}": breakdown.by_height(objects),
        "whose box is {}": breakdown.by_size(objects),
    }
    weak = []
    for phrase, bands in kinds.items():
        count, failures = sum(band.objects for band in bands), sum(band.failures for band in bands)
        for band in bands:
            rest = Band("", count - band.objects, failures - band.failures, None, None, None)
            if band.failures >= 2 and rest.objects and (excess := _excess(band, rest)) > _STANDS_OUT:
                reason = (
                    f"{band.failures} of {band.objects} such objects are missed or badly fitted, "
                    f"against {rest.failures} of the other {rest.objects}."
                )
                weak.append(
                    (excess, Advice(f"Label {_BATCH} more objects {phrase.format(band.name)}.", reason))
                )
    yield from (advice for _, advice in sorted(weak, key=lambda each: -each[0])[:3])


def _excess(band: Band, rest: Band) -> float:
    """By how many standard errors `band` fails more often than `rest`."""
    pooled = (band.failures + rest.failures) / (band.objects + rest.objects)
    spread = np.sqrt(pooled * (1 - pooled) * (1 / band.objects + 1 / rest.objects))
    return (band.failures / band.objects - rest.failures / rest.objects) / max(spread, 1e-9)


def _swapped_sides(scored: Scored, objects: Objects) -> Iterator[Advice]:
    mirror, suspects = scored.category.mirror, []
    for row in np.flatnonzero(objects.misplaced) if mirror else ():
        label, result, labelled = objects.labels[row], objects.results[row], objects.errors.labelled[row]
        if result and labelled.any():
            swapped_px = np.linalg.norm(result.keypoints[np.array(mirror), :2] - label.points_px, axis=1)
            if swapped_px[labelled].mean() < objects.errors.distance_px[row, labelled].mean() / 3:
                suspects.append(objects.photos[row].file_name)
    # Where bad fits are common, it is the model that has taken the front for the back.
    if suspects and objects.misplaced.mean() < 0.25:
        yield Advice(
            f"Check left and right in {_listed(suspects)}.",
            "Result and label agree once the two are exchanged, so one of them has the sides the wrong way "
            "round. Left is the object's own left.",
        )


def _false_alarms(scored: Scored) -> Iterator[Advice]:
    confident = [match for match in scored.ranking.counted if match.detection.score >= DEFAULT_SCORE]
    alarms = [match.photo.file_name for match in confident if match.outcome == "miss"]
    if len(alarms) >= max(2, len(confident) / 10):
        yield Advice(
            f"Look at the false alarms, starting with {_listed(alarms)}.",
            f"{len(alarms)} of {len(confident)} detections match no label. Where the object is real, label "
            "it. Where it is not, train with photos of such things as background.",
        )


def _weak_landmarks(scored: Scored, objects: Objects) -> Iterator[Advice]:
    rows = [row for row in breakdown.by_landmark(objects, scored.category.landmarks) if row.visible >= 8]
    shares = {row.name: row.within_visible or 0 for row in rows}
    typical = np.median(list(shares.values())) if shares else 0
    if weak := [name for name, share in shares.items() if share < typical - 10]:
        yield Advice(
            f"Label {_BATCH} more objects that clearly show {_listed(weak)}.",
            f"When visible, {weak[0]} is placed well {shares[weak[0]]:.0f}% of the time, and a typical "
            f"landmark {typical:.0f}%. Check too that every label puts it on the same spot.",
        )


def _better_threshold(thresholds: list[Threshold]) -> Iterator[Advice]:
    default = next(each for each in thresholds if each.min_score == DEFAULT_SCORE)
    best = max(thresholds, key=lambda each: each.f1)
    if best.f1 > default.f1 + 5:
        yield Advice(
            f"Until then, detect with --min-score {best.min_score}.",
            f"That gives {best.hits} objects and {best.false_alarms} false alarms here, where the default "
            f"gives {default.hits} and {default.false_alarms}.",
        )


def _untested(objects: Objects, all_sides: bool) -> Iterator[Advice]:
    if len(objects.labels) < _FEW_OBJECTS:
        yield Advice(
            f"Label at least {_FEW_OBJECTS} objects for testing.",
            f"With {len(objects.labels)}, each moves a share by {100 / len(objects.labels):.0f} points.",
        )
    unseen = [band.name for band in breakdown.by_side(objects) if not band.objects]
    if all_sides and 0 < len(unseen) < len(SIDES):
        yield Advice(
            f"Add test photos from the {_listed(unseen, most=len(unseen))}, if you will meet such views.",
            "This data has none, so nothing here says how the model does on them.",
        )


def _listed(names: list[str], most: int = 3) -> str:
    names = list(dict.fromkeys(names))
    *first, last = names if len(names) <= most else [*names[:most], f"{len(names) - most} more"]
    return f"{', '.join(first)} and {last}" if first else last
