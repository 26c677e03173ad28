"""How a linear detector goes over a photo: the whole pyramid, one box an object, and a close look."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from typing import TypeAlias

import numpy as np

from partlift.arrays import Array, Box
from partlift.geometry import boxes
from partlift.learning.calibration import Calibration
from partlift.parts.alignment import Sighting
from partlift.parts.layout import Layout
from partlift.parts.levels import Level
from partlift.parts.look import Look
from partlift.parts.outline import Outline
from partlift.parts.pyramid import Pyramid, is_dense
from partlift.parts.readings import Readings, refined
from partlift.parts.suppression import clusters, distinct

# The placements on levels that score over a threshold and, if a box is given, keep to it.
Search: TypeAlias = Callable[[list[Level], float, Box | None], Readings]

_EVIDENCE_SLOPE, _EVIDENCE_MIDDLE = 5.0, -0.3  # From the SVM's score to log odds, before calibration.
_FAINTEST = -1.1  # The least score that is followed up, however low the probability asked for.
_LEAST_IN_VIEW = 0.35  # Of a placement. One that is nearly all outside the photo finds nothing amiss.
_WORTH_A_LOOK = 0.1  # The probability below which an object is not worth a pass of the network.
_MOST_OBJECTS = 100
_SUPPORT = 0.5  # Placements that score this much less than an object's best still say where it is.
_AGREEMENT = 5.0  # By how many factors of e a unit of score weighs in the mean of their boxes.
_MOST_RAISE = 0.3  # What a close look can add to a score, so that faint objects need none.
# An object's diagonal over its box's. More are above 1, since it may be cut or hidden.
_SIZES = np.array([1.65, 1.35, 1.14, 1.0, 0.88, 0.77])
_GIVEN_BOX_DOUBT, _FOUND_BOX_DOUBT = 0.01, 0.08  # How far off a box's sides are, as a share of it.
_BOX_WEIGHT = 1.6  # What a placement loses that shares nothing with the box that it should fill.
_PIECE_COVER = 0.75  # Of a box inside a better one, which is then a piece of the same object.
_LOOSE_IOU = 0.2  # A better box that fills less of one is another object, in front of it or behind.


def _evidence(scores: Array | float) -> Array:
    return _EVIDENCE_SLOPE * (np.asarray(scores) - _EVIDENCE_MIDDLE)


@dataclass(frozen=True, eq=False)
class Scanner:
    """`layout` is None for boxes alone. Unless it `refines`, the 3D fit leaves the landmarks as they are."""

    pyramid: Pyramid
    layout: Layout | None
    outline: Outline
    calibration: Calibration
    refines: bool = True

    def find(self, search: Search, look: Look, min_score: float) -> list[Sighting]:
        """`Head.find`, by a detector's own `search`."""
        dense, odds = is_dense(look.grids), np.clip(min_score, 1e-9, 1 - 1e-9)
        evidence = (np.log(odds / (1 - odds)) - self.calibration.offset) / self.calibration.slope
        least = max(evidence / _EVIDENCE_SLOPE + _EVIDENCE_MIDDLE - (0 if dense else _MOST_RAISE), _FAINTEST)
        found = search(self.pyramid.of_photo(look).levels(), least - _SUPPORT, None)
        found = found[boxes.covered(found.boxes, look.frame) > _LEAST_IN_VIEW]
        found = replace(found, boxes=boxes.intersection(found.boxes, look.frame))
        taken, sightings = np.zeros((0, 4)), list[Sighting]()
        for group in clusters(found.boxes, found.scores, _MOST_OBJECTS):
            score = float(found.scores[group[0]])
            if score < least:
                break
            own = found[group[found.scores[group] > score - _SUPPORT]]
            box = _agreed(own)
            if _explained(box, taken):
                continue
            taken = np.vstack([taken, box])
            if not dense and self._probability(score) > _WORTH_A_LOOK:
                # A network's levels are blurred, so it looks again.
                own, closely = self._close(search, look, box, _BOX_WEIGHT / 3)
                score, box = min((score + closely) / 2, score + _MOST_RAISE), (box + _agreed(own)) / 2
            if self._probability(score) >= min_score:
                sightings.append(self._sighting(own, look, box, score, _FOUND_BOX_DOUBT))
        return distinct(sightings)

    def align(self, search: Search, look: Look, box: Box) -> Sighting:
        """`Head.align`, by a detector's own `search`."""
        found, score = self._close(search, look, box, _BOX_WEIGHT)
        return self._sighting(found, look, box, score, _GIVEN_BOX_DOUBT)

    def _close(self, search: Search, look: Look, box: Box, weight: float) -> tuple[Readings, float]:
        """The placements in a box, scored also by how well they fill it, and the best one's own score."""
        box = np.concatenate([box[:2], np.maximum(box[2:], 1)])
        found = search(self.pyramid.of_box(look, box, _SIZES * np.hypot(*box[2:])).levels(), -np.inf, box)
        seen = boxes.intersection(
            found.boxes, boxes.around(boxes.corners(np.array([look.frame, box])).reshape(-1, 2))
        )
        scores = found.scores - weight * (1 - boxes.iou(seen, box))
        return replace(found, scores=scores, boxes=seen), float(found.scores[scores.argmax()])

    def _probability(self, score: float) -> float:
        return float(self.calibration.probability(_evidence(score)))

    def _sighting(self, found: Readings, look: Look, box: Box, score: float, doubt: float) -> Sighting:
        probability = self._probability(score)
        if self.layout is None:
            return Sighting(box, probability, None)
        alignment = refined(found, self.layout, self.outline, look, box, doubt, self.refines)
        lost = 1 - (1 - alignment.lost) * (1 + probability) / 2
        return Sighting(
            box, probability, replace(alignment, lost=lost, sigma_gain=self.calibration.sigma_gain)
        )


def _explained(box: Box, better: Box) -> bool:
    """Whether a box is a piece of one of the `better` ones (N, 4), or a loose frame round one."""
    framed = (boxes.covered(better, box) > _PIECE_COVER) & (boxes.iou(better, box) > _LOOSE_IOU)
    return bool((framed | (boxes.covered(box, better) > _PIECE_COVER)).any())


def _agreed(found: Readings) -> Box:
    """The mean box of one object's placements."""
    return np.average(found.boxes, axis=0, weights=np.exp(_AGREEMENT * (found.scores - found.scores.max())))
