"""One category's detector: it proposes boxes in the whole photo, and aligns each in a crop."""

from dataclasses import dataclass, field, replace
from typing import TypeAlias

import numpy as np

from partlift.arrays import Array, Box
from partlift.data.dataset import Category
from partlift.detectors.synthesis.aligner import Aligner
from partlift.detectors.synthesis.crops import crop_window
from partlift.detectors.synthesis.proposer import Votes
from partlift.detectors.synthesis.responses import Responses
from partlift.geometry import boxes
from partlift.learning import network
from partlift.learning.calibration import Calibration
from partlift.learning.embedding import Embedding
from partlift.parts.alignment import Sighting
from partlift.parts.look import Look
from partlift.parts.suppression import distinct
from partlift.parts.windows import Window
from partlift.shape.morphable import ShapeModel

Crop: TypeAlias = tuple[Array, Window]

_FAINTEST_PROPOSAL = 0.1
_LARGEST_ON_FINE_LEVEL = 20  # Cells. Anything larger is left to the next coarser level.
_WHOLE_SCORE, _PIECE_COVER = 0.35, 0.65
_CLOSE_WEIGHT = 0.6  # Of the crop's score, against the whole photo's.
_MOST_RAISE = 0.3  # What the crop can add to a proposal's score, so that faint ones need no crop.
_EVIDENCE_SLOPE, _EVIDENCE_MIDDLE = 6.5, 0.53
# What is not an object has vague landmarks. Between these shares of the box, their sigma counts against it.
_SHARP, _VAGUE, _VAGUENESS_COST = 0.07, 0.35, 1.5
_GIVEN_BOX_DOUBT, _FOUND_BOX_DOUBT = 0.01, 0.06  # How far off a box's sides are, as a share of it.
_SECOND_LOOK_IOU = 0.55  # A crop that moves its box further than this is taken again.


def _evidence(proposed: float, close: float) -> float:
    """The log odds of an object, before calibration."""
    close = min(close, proposed + _MOST_RAISE)
    agreed = proposed ** (1 - _CLOSE_WEIGHT) * close**_CLOSE_WEIGHT
    return float(_EVIDENCE_SLOPE * np.log(agreed / _EVIDENCE_MIDDLE))


@dataclass(frozen=True, eq=False)
class Head:
    """`aligner` is None for a category without landmarks."""

    category: Category
    embedding: Embedding
    proposer: network.Weights
    aligner: Aligner | None
    calibration: Calibration = field(default_factory=Calibration)
    crop_cells: int = 16

    @property
    def shape(self) -> ShapeModel | None:
        return self.aligner.layout.shape if self.aligner else None

    def find(self, look: Look, min_score: float) -> list[Sighting]:
        proposals = self.propose(look, min_score)
        confirmed = [
            sighting
            for box, score in look.in_time(zip(proposals.boxes, proposals.scores, strict=True))
            if (sighting := self.confirm(look, box, score, min_score))
        ]
        return distinct(confirmed)

    def propose(self, look: Look, min_score: float) -> Votes:
        """Boxes that could still reach `min_score` on a closer look, best first."""
        levels: list[Votes] = []
        for window, features in look.pyramid():
            votes = Votes.cast(self.proposer, self.embedding(features), window)
            if levels:
                largest_px, coarser = _LARGEST_ON_FINE_LEVEL / window.cells_per_px[0], Votes.joined(levels)
                wholes = coarser[coarser.scores > _WHOLE_SCORE].counted()
                wholes = wholes[boxes.longer_side(wholes.boxes) >= largest_px]
                # This level sees only pieces of so large an object, and takes each for a whole one.
                pieces = (boxes.covered(votes.boxes[:, None], wholes.boxes) > _PIECE_COVER).any(axis=1)
                votes = votes[(boxes.longer_side(votes.boxes) < largest_px) & ~pieces]
            levels.append(votes)
        votes = Votes.joined(levels).within(look.frame)
        votes = votes[votes.scores > _FAINTEST_PROPOSAL / 2].counted()
        best_case = self.calibration.probability(np.array([_evidence(score, 1.0) for score in votes.scores]))
        return votes[(votes.scores >= _FAINTEST_PROPOSAL) & (best_case >= min_score)]

    def confirm(self, look: Look, box: Box, proposed: float, min_score: float) -> Sighting | None:
        """A closer look at a proposal, which corrects its box and score; None if it is below `min_score`."""
        crop, seen, close = self._close_look(look, box)
        if self.calibration.probability(_evidence(proposed, close)) < min_score:
            return None
        if boxes.iou(box, seen) < _SECOND_LOOK_IOU:
            crop, seen, close = self._close_look(look, seen)
        sighting = self._sighting(look, crop, seen, _FOUND_BOX_DOUBT, _evidence(proposed, close))
        return sighting if sighting.score >= min_score else None

    def align(self, look: Look, box: Box) -> Sighting:
        """The object in a given box."""
        crop, _, close = self._close_look(look, box)
        return self._sighting(look, crop, box, _GIVEN_BOX_DOUBT, _evidence(close, close))

    def _close_look(self, look: Look, box: Box) -> tuple[Crop, Box, float]:
        """The embedded crop of `box`, and the box and the score that it gives the object there."""
        window = crop_window(box, self.crop_cells)
        crop = self.embedding(look.under(window)), window
        return crop, *Votes.cast(self.proposer, *crop).within(look.frame).about(box)

    def _sighting(self, look: Look, crop: Crop, box: Box, doubt: float, evidence: float) -> Sighting:
        alignment = None
        if self.aligner:
            alignment = self.aligner.align(Responses.of(self.aligner.weights, *crop), look, box, doubt)
            alignment = replace(alignment, sigma_gain=self.calibration.sigma_gain)
            vagueness = np.median(alignment.sigma_px[0]) / boxes.longer_side(box)
            evidence -= _VAGUENESS_COST * np.log(np.clip(vagueness, _SHARP, _VAGUE) / _SHARP)
        return Sighting(box, float(self.calibration.probability(evidence)), alignment)
