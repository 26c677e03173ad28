"""How a proposal, its crop and its landmarks add up to the evidence for an object."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np

from partlift.geometry import boxes
from partlift.parts.alignment import Sighting

_SHARP = 0.07  # A vagueness below this says nothing more.
_VAGUEST, _VAGUENESS_COST = 5.0, 1.5  # Times the usual vagueness, and the log odds for each e-fold of it.


def _vagueness(sighting: Sighting) -> float:
    """The landmarks' median sigma, as a share of the box."""
    assert sighting.alignment
    return float(np.median(sighting.alignment.sigma_px[0]) / boxes.longer_side(sighting.box))


@dataclass(frozen=True)
class Weighing:
    """The defaults leave landmarks out, for a category without them or without held-out photos.

    Attributes:
        close_weight: Of the crop's score, against the whole photo's.
        middle: The score at which an object is as likely as not.
        slope: The log odds for each e-fold of the score.
        most_raise: What the crop can add to a proposal's score. With less, fewer proposals need a crop.
        usual_vagueness: That of true objects. What is not an object has vaguer landmarks.
    """

    close_weight: float = 0.5
    middle: float = 0.47
    slope: float = 5.0
    most_raise: float = 0.3
    usual_vagueness: float | None = None

    def with_landmarks(self, unseen: Sequence[Sighting]) -> "Weighing":
        """From true objects that were not trained on. The numbers are what several categories shared."""
        usual = max(float(np.median([_vagueness(each) for each in unseen])), _SHARP)
        return replace(self, close_weight=0.6, middle=0.53, slope=6.5, usual_vagueness=usual)

    def evidence(self, proposed: float, close: float) -> float:
        """The log odds of an object, before calibration."""
        close = min(close, proposed + self.most_raise)
        agreed = proposed ** (1 - self.close_weight) * close**self.close_weight
        return float(self.slope * np.log(agreed / self.middle))

    def doubt(self, sighting: Sighting) -> float:
        """What its landmarks take from that."""
        if self.usual_vagueness is None:
            return 0.0
        return _VAGUENESS_COST * float(
            np.log(np.clip(_vagueness(sighting) / self.usual_vagueness, 1, _VAGUEST))
        )
