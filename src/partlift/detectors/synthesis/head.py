"""One category's detector: it proposes boxes in the whole photo, and aligns each in a crop."""

from dataclasses import dataclass, field, replace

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
from partlift.parts.alignment import Alignment, Sighting
from partlift.parts.look import Look
from partlift.parts.suppression import distinct
from partlift.parts.windows import Window
from partlift.shape.morphable import ShapeModel

_FAINTEST_PROPOSAL = 0.15
_LARGEST_ON_FINE_LEVEL = 20  # Cells. Anything larger is left to the next coarser level.
_WHOLE_SCORE, _PIECE_COVER = 0.35, 0.65
_CLOSE_WEIGHT = 0.5  # Of the crop's score and box, against the whole photo's.
_MOST_RAISE = 0.3  # What the crop can add to a proposal's score, so that faint ones need no crop.
_EVIDENCE_SLOPE, _EVIDENCE_MIDDLE = 5.0, 0.47
_GIVEN_BOX_DOUBT, _FOUND_BOX_DOUBT = 0.01, 0.06  # How far off a box's sides are, as a share of it.
_SECOND_LOOK_IOU = 0.7  # A crop that moves its box further than this is taken again.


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
        crop = self._crop(look, box)
        close_box, close = Votes.cast(self.proposer, *crop).within(look.frame).about(box)
        score = float(self.calibration.probability(_evidence(proposed, close)))
        if score < min_score:
            return None
        agreed = box + _CLOSE_WEIGHT * (close_box - box)
        if boxes.iou(box, agreed) < _SECOND_LOOK_IOU:
            crop = self._crop(look, agreed)
        return Sighting(agreed, score, self._alignment(look, crop, agreed, _FOUND_BOX_DOUBT))

    def align(self, look: Look, box: Box) -> Sighting:
        """The object in a given box."""
        crop = self._crop(look, box)
        close = Votes.cast(self.proposer, *crop).within(look.frame).about(box)[1]
        score = float(self.calibration.probability(_evidence(close, close)))
        return Sighting(box, score, self._alignment(look, crop, box, _GIVEN_BOX_DOUBT))

    def _crop(self, look: Look, box: Box) -> tuple[Array, Window]:
        window = crop_window(box, self.crop_cells)
        return self.embedding(look.under(window)), window

    def _alignment(self, look: Look, crop: tuple[Array, Window], box: Box, doubt: float) -> Alignment | None:
        if self.aligner is None:
            return None
        alignment = self.aligner.align(Responses.of(self.aligner.weights, *crop), look, box, doubt)
        return replace(alignment, sigma_gain=self.calibration.sigma_gain)
