"""Where objects are: each cell says whether it is near one's centre, and how far its box reaches."""

from dataclasses import dataclass
from typing import Any

import numpy as np

from partlift.arrays import Array, Box
from partlift.geometry import boxes
from partlift.learning import network
from partlift.parts.suppression import clusters
from partlift.parts.windows import Window, cell_centres
from partlift.probability import sigmoid

OUTPUTS = 6  # Centre, inside any box, and the distances left, up, right and down.
_FAINTEST = 0.02
_MOST_PROPOSALS = 300
_CONFIRMING_IOU = 0.4  # How far a closer look may move a box and still be about the same object.


def reaches(outputs: Any, xp: Any = np) -> Any:
    """Distances in cells (..., 4) from a cell's centre to the sides of its object's box."""
    return 2 * xp.exp(xp.clip(outputs[..., 2:], -4, 4))


@dataclass(frozen=True, eq=False)
class Votes:
    """Boxes (N, 4) in a photo's pixels, each with a score (N,)."""

    boxes: Box
    scores: Array

    @classmethod
    def cast(cls, weights: network.Weights, grid: Array, window: Window) -> "Votes":
        """The box of every cell of an embedded `grid` that may be an object's centre."""
        outputs = network.forward(weights, grid[None])[0][0]
        scores = sigmoid(outputs[..., 0])
        kept = scores > _FAINTEST
        centres, reach = cell_centres(*grid.shape[:2])[kept], reaches(outputs[kept])
        found = boxes.from_corners(centres - reach[:, :2], centres + reach[:, 2:])
        return cls(window.boxes_to_px(found), scores[kept].astype(float))

    @classmethod
    def joined(cls, several: list["Votes"]) -> "Votes":
        return cls(np.concatenate([v.boxes for v in several]), np.concatenate([v.scores for v in several]))

    def __getitem__(self, chosen: Any) -> "Votes":
        return Votes(self.boxes[chosen], self.scores[chosen])

    def within(self, frame: Box) -> "Votes":
        inside = boxes.intersection(self.boxes, frame)
        return Votes(inside, self.scores)[(inside[:, 2:] >= 1).all(axis=1)]

    def counted(self, limit: int = _MOST_PROPOSALS) -> "Votes":
        """One box for each object, the mean of those that agree on it, best first."""
        groups = clusters(self.boxes, self.scores, limit)
        means = [np.average(self.boxes[group], axis=0, weights=self.scores[group] ** 2) for group in groups]
        return Votes(np.reshape(means, (-1, 4)), self.scores[[group[0] for group in groups]])

    def about(self, box: Box) -> tuple[Box, float]:
        """What these votes make of the object that was proposed at `box`."""
        near = self[boxes.iou(self.boxes, box) > _CONFIRMING_IOU].counted(limit=1)
        return (near.boxes[0], float(near.scores[0])) if len(near.scores) else (box, _FAINTEST / 2)
