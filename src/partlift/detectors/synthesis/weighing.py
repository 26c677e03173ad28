"""How a proposal, its crop and its landmarks add up to the evidence for an object."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from partlift.geometry import boxes
from partlift.parts.alignment import Sighting

_MOST_RAISE = 0.3  # What the crop can add to a proposal's score, so that faint ones need no crop.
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
        usual_vagueness: That of true objects. What is not an object has vaguer landmarks.
    """

    close_weight: float = 0.5
    middle: float = 0.47
    slope: float = 5.0
    usual_vagueness: float | None = None

    @classmethod
    def of(cls, unseen: Sequence[Sighting]) -> "Weighing":
        """From true objects that were not trained on. The numbers are what several categories shared."""
        return cls(0.6, 0.53, 6.5, max(float(np.median([_vagueness(each) for each in unseen])), _SHARP))

    def evidence(self, proposed: float, close: float) -> float:
        """The log odds of an object, before calibration."""
        close = min(close, proposed + _MOST_RAISE)
        agreed = proposed ** (1 - self.close_weight) * close**self.close_weight
        return float(self.slope * np.log(agreed / self.middle))

    def doubt(self, sighting: Sighting) -> float:
        """What its landmarks take from that."""
        if self.usual_vagueness is None:
            return 0.0
        return _VAGUENESS_COST * float(
            np.log(np.clip(_vagueness(sighting) / self.usual_vagueness, 1, _VAGUEST))
        )
