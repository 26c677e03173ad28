"""Which objects are scored, and which readings of one count as the same."""

from dataclasses import dataclass
from typing import TypeAlias

import numpy as np

from partlift.arrays import Array, Rotations
from partlift.data.dataset import Label
from partlift.data.detection import Detection

Figures: TypeAlias = dict[str, float]
Pair: TypeAlias = tuple[Label, Detection | None]  # An object and its result, if it got one.

MIN_SIDE_PX = 48.0


@dataclass(frozen=True, eq=False)
class Rules:
    """How one category is scored.

    Attributes:
        category: Its name. Labels and detections of any other are passed over.
        min_side_px: Objects whose box is shorter than this on both sides are not scored.
        min_landmarks: Nor, where boxes are given, are objects with fewer labelled landmarks.
        orders: (S, K) numberings of the landmarks that are all right, if the object has symmetries.
        turns: (S, 3, 3) rotations of the object frame that leave it looking the same.
    """

    category: str
    min_side_px: float = MIN_SIDE_PX
    min_landmarks: int = 4
    orders: Array | None = None
    turns: Rotations | None = None

    def scores(self, label: Label) -> bool:
        return label.category == self.category and not label.crowd and max(label.box[2:]) >= self.min_side_px


def percent(hits: Array) -> float:
    return round(100 * float(np.mean(hits)), 1)
