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
from partlift.detectors.synthesis.weighing import Weighing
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
_GIVEN_BOX_DOUBT, _FOUND_BOX_DOUBT = 0.01, 0.06  # How far off a box's sides are, as a share of it.
_SECOND_LOOK_IOU = 0.55  # A crop that moves its box further than this is taken again.


@dataclass(frozen=True, eq=False)
class Head:
    """`aligner` is None for a category without landmarks."""

    category: Category
    embedding: Embedding
    proposer: network.Weights
    aligner: Aligner | None
    calibration: Calibration = field(default_factory=Calibration)
    crop_cells: int = 16
    weighing: Weighing = field(default_factory=Weighing)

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
        best_case = self.calibration.probability(
            np.array([self.weighing.evidence(s, 1) for s in votes.scores])
        )
        return votes[(votes.scores >= _FAINTEST_PROPOSAL) & (best_case >= min_score)]

    def confirm(self, look: Look, box: Box, proposed: float, min_score: float) -> Sighting | None:
        """A closer look at a proposal, which corrects its box and score; None if it is below `min_score`."""
        crop, seen, close = self._close_look(look, box)
        if self.calibration.probability(self.weighing.evidence(proposed, close)) < min_score:
            return None
        if boxes.iou(box, seen) < _SECOND_LOOK_IOU:
            crop, seen, close = self._close_look(look, seen)
        sighting = self._sighting(look, crop, seen, _FOUND_BOX_DOUBT, self.weighing.evidence(proposed, close))
        return sighting if sighting.score >= min_score else None

    def align(self, look: Look, box: Box) -> Sighting:
        """The object in a given box."""
        crop, _, close = self._close_look(look, box)
        return self._sighting(look, crop, box, _GIVEN_BOX_DOUBT, self.weighing.evidence(close, close))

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
        sighting = Sighting(box, 0.0, alignment)
        score = self.calibration.probability(evidence - self.weighing.doubt(sighting))
        return replace(sighting, score=float(score))
