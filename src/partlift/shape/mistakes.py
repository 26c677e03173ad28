"""Labels that disagree with the shape: each likely slip is undone, and the object is fitted again."""

from collections.abc import Iterator
from dataclasses import dataclass, replace

import numpy as np

from partlift.arrays import Array
from partlift.geometry import boxes
from partlift.geometry.pose import MIRROR
from partlift.probability import sigmoid
from partlift.shape.fitting import Fits
from partlift.shape.morphable import ShapeModel
from partlift.shape.observations import POSED, Observations
from partlift.shape.posing import Habits, pose_labels, surprise
from partlift.shape.symmetry import renumbering

_CERTAIN = 3.5  # The log odds from which a mistake is corrected and not merely reported.
_ODD_SIGMAS = 2.5  # The surprise from which a label is tried as a slip. Less finds no more, and takes longer.
_CULPRITS = 3  # A wrong label drags the fit, so the most surprising one is not always it.
_SWAP_COST = 3.5  # Log odds against a swap. A stray label pays through its spread over the box instead.


@dataclass(frozen=True, eq=False)
class Mistakes:
    """The likeliest slip in each of N objects.

    Attributes:
        order: (N, K) the label that belongs to each landmark.
        misplaced: (N, K) labels that belong to none.
        log_odds: (N,) that the object has this slip, against its labels being right.
    """

    order: Array
    misplaced: Array
    log_odds: Array

    @classmethod
    def none(cls, count: int, landmarks: int) -> "Mistakes":
        order = np.tile(np.arange(landmarks), (count, 1))
        return cls(order, np.zeros(order.shape, bool), np.full(count, -np.inf))

    def __getitem__(self, rows: Array) -> "Mistakes":
        return Mistakes(self.order[rows], self.misplaced[rows], self.log_odds[rows])

    def put(self, rows: Array, other: "Mistakes") -> None:
        self.order[rows], self.misplaced[rows], self.log_odds[rows] = (
            other.order,
            other.misplaced,
            other.log_odds,
        )

    @property
    def certain(self) -> Array:
        return self.log_odds > _CERTAIN

    @property
    def doubt(self) -> Array:
        """(N,) how far to trust the labels involved; under a half where the mistake is certain."""
        return sigmoid(_CERTAIN - self.log_odds)

    @property
    def involved(self) -> Array:
        """(N, K) the labels that the slip touches."""
        return self.misplaced | (self.order != np.arange(self.order.shape[1]))

    def corrected(self, seen: Observations) -> Observations:
        """The labels with the certain mistakes undone."""
        certain = self.certain[:, None]
        return _undone(
            seen, np.where(certain, self.order, np.arange(self.order.shape[1])), self.misplaced & certain
        )


def find_mistakes(shape: ShapeModel, habits: Habits, seen: Observations, fits: Fits) -> Mistakes:
    """`fits` are those of the labels as they are."""
    found = Mistakes.none(*seen.flags.shape)
    as_labelled, views = habits.cost(shape, seen, fits), fits.sight_from_object
    for rows, order, misplaced in _slips(shape, seen, surprise(seen, fits)):
        if not len(rows):
            continue
        undone = _undone(seen[rows], order, misplaced)
        refitted, _ = pose_labels(shape, habits, undone, 1, views[rows])
        # A misplaced label falls anywhere about the box. Costs leave out a factor of 2 pi for each label.
        stray = np.log(boxes.longer_side(undone.boxes) ** 2 / (2 * np.pi))
        cost = habits.cost(shape, undone, refitted) + np.where(misplaced.any(1), stray, _SWAP_COST)
        tried = Mistakes(order, misplaced, as_labelled[rows] - cost)
        better = tried.log_odds > found.log_odds[rows]
        found.put(rows[better], tried[better])
    return found


def _slips(shape: ShapeModel, seen: Observations, surprises: Array) -> Iterator[tuple[Array, Array, Array]]:
    """For each kind of slip, the rows that may have it, and their `order` and `misplaced`."""
    each = np.arange(seen.flags.shape[1])
    enough = seen.labelled.sum(1) > POSED
    ranked = np.argsort(-surprises, axis=1)

    def swap(rows: Array, first: Array, second: Array) -> tuple[Array, Array, Array]:
        order = np.where(
            each == first[:, None], second[:, None], np.where(each == second[:, None], first[:, None], each)
        )
        return rows, order, np.zeros(order.shape, bool)

    # A box that was gone round the other way is a mirror image too, whatever its corners are called.
    reflected = renumbering(shape.mean, np.diag(MIRROR)) if shape.kind == "cuboid" else shape.mirror
    if reflected is not None:
        rows = np.flatnonzero(enough)
        yield rows, np.tile(reflected, (len(rows), 1)), np.zeros((len(rows), len(each)), bool)
    for rank, culprits in enumerate(ranked.T[:_CULPRITS]):
        rows = np.flatnonzero(enough & (surprises[np.arange(len(seen)), culprits] > _ODD_SIGMAS))
        yield rows, np.tile(each, (len(rows), 1)), each == culprits[rows, None]
        if rank:
            yield swap(rows, ranked[rows, 0], culprits[rows])
        if shape.mirror is not None:
            rows = rows[shape.mirror[culprits[rows]] != culprits[rows]]
            yield swap(rows, culprits[rows], shape.mirror[culprits[rows]])


def _undone(seen: Observations, order: Array, misplaced: Array) -> Observations:
    rows = np.arange(len(seen))[:, None]
    sigma = np.where(misplaced, np.inf, seen.sigma_px[rows, order])
    return replace(seen, points_px=seen.points_px[rows, order], sigma_px=sigma, flags=seen.flags[rows, order])
