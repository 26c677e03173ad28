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
from partlift.parts.alignment import Sighting
from partlift.parts.look import Look
from partlift.parts.suppression import clusters
from partlift.parts.windows import Window
from partlift.shape.morphable import ShapeModel

_FAINTEST_PROPOSAL = 0.12
_LARGEST_ON_FINE_LEVEL = 20  # Cells. Anything larger is left to the next coarser level.
_CLOSE_WEIGHT = 0.5  # Of the crop's score and box, against the whole photo's.
_MOST_RAISE = 0.3  # What the crop can add to a proposal's score, so that faint ones need no crop.
_EVIDENCE_SLOPE, _EVIDENCE_MIDDLE = 4.0, 0.42
_SECOND_LOOK_IOU = 0.6  # A crop that moves its box further than this is taken again.


def _evidence(proposed: float, close: float) -> float:
    """The log odds of an object, before calibration."""
    close = min(close, proposed + _MOST_RAISE)
    agreed = proposed ** (1 - _CLOSE_WEIGHT) * close**_CLOSE_WEIGHT
    return float(_EVIDENCE_SLOPE * np.log(agreed / _EVIDENCE_MIDDLE))


@dataclass(frozen=True, eq=False)
class Head:
    """`aligner` is None for a category without landmarks. A `thorough` head also looks in the mirror."""

    category: Category
    embedding: Embedding
    proposer: network.Weights
    aligner: Aligner | None
    thorough: bool = False
    calibration: Calibration = field(default_factory=Calibration)

    @property
    def shape(self) -> ShapeModel | None:
        return self.aligner.layout.shape if self.aligner else None

    def propose(self, look: Look, min_score: float) -> Votes:
        """Boxes that could still reach `min_score` on a closer look, best first."""
        levels = []
        for level, (window, features) in enumerate(look.pyramid):
            votes = Votes.cast(self.proposer, self.embedding(features), window)
            cells = boxes.longer_side(votes.boxes) * window.cells_per_px[0]
            levels.append(votes[(cells < _LARGEST_ON_FINE_LEVEL) | (level == 0)])
        votes = Votes.joined(levels).within(look.frame)
        votes = votes[votes.scores > _FAINTEST_PROPOSAL / 2].counted()
        best_case = self.calibration.probability(np.array([_evidence(score, 1.0) for score in votes.scores]))
        return votes[(votes.scores >= _FAINTEST_PROPOSAL) & (best_case >= min_score)]

    def confirm(self, look: Look, box: Box, proposed: float, min_score: float) -> Sighting | None:
        """A closer look at a proposal, which corrects its box and score; None if it is below `min_score`."""
        crops = self._crops(look, box)
        close_box, close = self._verdict(look, crops, box)
        evidence = _evidence(proposed, close)
        if self.calibration.probability(evidence) < min_score:
            return None
        agreed = box + _CLOSE_WEIGHT * (close_box - box)
        if boxes.iou(box, agreed) < (0.9 if self.thorough else _SECOND_LOOK_IOU):
            crops = self._crops(look, agreed)
        return self._sighting(look, crops, agreed, evidence)

    def align(self, look: Look, box: Box) -> Sighting:
        """The object in a given box. Its own `bbox` is where the crop says that the object is."""
        crops = self._crops(look, box)
        close_box, close = self._verdict(look, crops, box)
        return self._sighting(look, crops, close_box, _evidence(close, close))

    def distinct(self, sightings: list[Sighting]) -> list[Sighting]:
        """Those that are left when each object is counted once, best first."""
        found = np.reshape([each.box for each in sightings], (-1, 4))
        return [
            sightings[group[0]] for group in clusters(found, np.array([each.score for each in sightings]))
        ]

    def _crops(self, look: Look, box: Box) -> list[tuple[Window, Array]]:
        windows, shape = [crop_window(box)], self.shape
        if self.thorough and shape and shape.mirror is not None and len(shape.turns) == 1:
            windows.append(replace(windows[0], cells_per_px=windows[0].cells_per_px * (-1, 1)))
        return [(window, self.embedding(look.under(window))) for window in windows]

    def _verdict(self, look: Look, crops: list[tuple[Window, Array]], box: Box) -> tuple[Box, float]:
        said = [
            Votes.cast(self.proposer, grid, window).within(look.frame).about(box) for window, grid in crops
        ]
        return np.mean([each[0] for each in said], axis=0), float(np.mean([each[1] for each in said]))

    def _sighting(self, look: Look, crops: list[tuple[Window, Array]], box: Box, evidence: float) -> Sighting:
        score = float(self.calibration.probability(evidence))
        if self.aligner is None:
            return Sighting(box, score, None)
        responses, *mirrored = (Responses.of(self.aligner.weights, grid, window) for window, grid in crops)
        for other in mirrored:
            responses = responses.with_mirrored(other, self.aligner.layout.mirror)
        alignment = self.aligner.align(responses, look.frames, look.templates)
        return Sighting(box, score, replace(alignment, sigma_gain=self.calibration.sigma_gain))
