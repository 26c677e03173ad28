"""Detection: each proposal is looked at from close by, and the categories' part models compete for it."""

from collections.abc import Sequence
from typing import TYPE_CHECKING

import numpy as np

from partlift.arrays import Array, Box
from partlift.data.detection import Part
from partlift.detectors.morphing.fitting import Cells, Fit
from partlift.detectors.morphing.parts import outline
from partlift.geometry import boxes
from partlift.geometry.pose import Viewpoint
from partlift.parts.alignment import Sighting
from partlift.parts.foreground import box_of
from partlift.parts.look import Look
from partlift.probability import log_softmax

if TYPE_CHECKING:
    from partlift.detectors.morphing.head import Head

_CLOSE_LOOKS = 4  # Each costs about a seventh of the half second that a photo may take.
_LEAST_PHOTO_PX = 16
_RIVAL_TEMPERATURE = 12.0
_LEAST_SHARE = 1e-3  # A category with less of the probability is not fitted.
_LEAST_CONTRAST = 1.5
_EXPLAINED = 0.6  # A box that lies this far inside an object's is a piece of it.
_LEAST_FILL = 0.15  # Of a close window. Parts at the rim also know the plain ground round an object.
_LEAST_PART_CELLS = 0.8
_OUTLINE_SIGMAS = 1.7

Verdicts = dict["Head", Sighting]


def objects(look: Look, heads: Sequence["Head"]) -> list[Verdicts]:
    """For each object in a photo, what the likely categories make of it."""
    if min(look.size) < _LEAST_PHOTO_PX:
        return []
    finder = heads[0].finder
    blobs = np.array(finder.proposals(look))
    outlines = [box for box, contrast in finder.outlines(*finder.whole(look)) if contrast > _LEAST_CONTRAST]
    found: list[Verdicts] = []
    for box in outlines or blobs[:1]:
        if len(found) < _CLOSE_LOOKS and not any(_covers(each, box) and _sure(each) > 0.5 for each in found):
            # Training laid its windows on whole blobs, with their soft rims.
            overlaps = boxes.iou(box, blobs)
            found.append(verdicts(look, blobs[overlaps.argmax()] if overlaps.max() > 0.5 else box, heads))
    kept: list[Verdicts] = []
    for each in sorted(found, key=_sure, reverse=True):
        if not any(_covers(other, _best(each).box) or _covers(each, _best(other).box) for other in kept):
            kept.append(each)
    return kept


def cells_in(look: Look, box: Box, head: "Head") -> Cells:
    window, features = head.finder.close(look, box)
    return Cells.of(window, head.vocabulary(features), head.finder.separator(features))


def verdicts(look: Look, box: Box, heads: Sequence["Head"], every: bool = False) -> Verdicts:
    """The object in a box as each category that has a chance, or as `every` one."""
    cells = cells_in(look, box, heads[0])
    odds = {head: head.fitter.odds(cells) for head in heads}
    # Compared before the post-warp is fitted, which would also stretch one category over another's shape.
    evidence = np.array([head.fitter.in_key_views(odds[head], cells).max() for head in heads])
    shares = np.exp(log_softmax(evidence / _RIVAL_TEMPERATURE, axis=0)).tolist()
    return {
        head: _sighting(look, head, cells, head.fitter.best(odds[head], cells), share)
        for head, share in zip(heads, shares, strict=True)
        if every or share > _LEAST_SHARE
    }


def _best(each: Verdicts) -> Sighting:
    return max(each.values(), key=lambda sighting: sighting.score)


def _sure(each: Verdicts) -> float:
    return sum(sighting.score for sighting in each.values())


def _covers(each: Verdicts, box: Box) -> bool:
    return bool(boxes.covered(box, _best(each).box) > _EXPLAINED)


def _sighting(look: Look, head: "Head", cells: Cells, fit: Fit, share: float) -> Sighting:
    size = 1 / (fit.model_from_px[0, 0] * np.hypot(*look.size))
    return Sighting(
        boxes.intersection(box_of(cells.mask, cells.window), look.frame),
        share * float(head.calibration.probability(fit.evidence) * min(cells.mask.mean() / _LEAST_FILL, 1)),
        None,
        Viewpoint(float(fit.angles_deg[0]), float(fit.angles_deg[1]), 0.0),
        _parts(cells, fit.assignments[:, :-1] * cells.mask.reshape(-1, 1)),
        float(head.walk_size / size),
    )


def _parts(cells: Cells, assignments: Array) -> tuple[Part, ...]:
    """Each part that shows, as the ellipse of the cells that it claims. Its score is how surely it does."""
    points_px, parts = cells.points_px, []
    within_a_cell = np.diag(cells.window.cells_per_px**-2.0 / 12)
    for number in np.flatnonzero(assignments.sum(axis=0) >= _LEAST_PART_CELLS).tolist():
        weights = assignments[:, number] / assignments[:, number].sum()
        offsets = points_px - weights @ points_px
        polygon = outline(weights @ points_px, offsets.T * weights @ offsets + within_a_cell, _OUTLINE_SIGMAS)
        parts.append(Part(number, float(weights @ assignments[:, number]), polygon))
    return tuple(parts)
