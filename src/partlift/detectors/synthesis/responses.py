"""What the part network says about one crop; the response maps of Hejrati (2015), eq. 3.13."""

from dataclasses import dataclass
from functools import cache
from typing import Any

import numpy as np

from partlift.arrays import Array, Points2D, Rotations
from partlift.learning import network
from partlift.parts.windows import Window
from partlift.probability import log_softmax

FINE = 2  # Cells of a map along a side of one feature cell.
FLOOR = 3e-4  # A cell's least probability, which bounds what one wrong map can cost a right shape.
_VIEW_WEIGHT = 0.1  # Of the network's own view, for each part.
_PAIRS = np.triu_indices(9)
VIEW_TERMS = 9 + len(_PAIRS[0])
_BEYOND_CROPS = 2  # The area over which a part that is outside the crop may lie.


@cache
def _powers(side: int) -> Array:
    """(side, 3) the middle of each cell along an axis, to the powers 0, 1 and 2."""
    return np.vander(np.arange(side) + 0.5, 3, increasing=True).astype(np.float32)


def view_terms(sight_from_object: Rotations) -> Array:
    """Products of a rotation's entries (..., VIEW_TERMS). Their sums are smooth, and can have two peaks."""
    flat = sight_from_object.reshape(*sight_from_object.shape[:-2], 9)
    return 3 * np.concatenate([flat, flat[..., _PAIRS[0]] * flat[..., _PAIRS[1]]], axis=-1)


def with_stretch(grid: Array, window: Window) -> Array:
    """The network's input: the embedded crop, and how much it was widened, which tells its box's shape."""
    stretch = 4 * np.log(np.abs(window.cells_per_px[1] / window.cells_per_px[0]))
    return np.concatenate([grid, np.full((*grid.shape[:2], 1), stretch, grid.dtype)], axis=-1)


def output_sizes(parts: int) -> tuple[int, int]:
    """How many values the network gives for a cell, and for the whole crop."""
    return parts * (FINE**2 + 1), 2 * parts + VIEW_TERMS


def respond(weights: network.Weights, inputs: Any, xp: Any = np) -> tuple[Any, Any, Any, Any]:
    """Log maps (N, P, y, x), log chances of being outside (N, P), visibility logits and view weights."""
    cells, summary = network.forward(weights, inputs, xp)
    (count, side), parts = inputs.shape[:2], (summary.shape[1] - VIEW_TERMS) // 2
    fine = cells[..., parts:].reshape(count, side, side, FINE, FINE, parts)
    fine = fine.transpose(0, 5, 1, 3, 2, 4).reshape(count, parts, -1)
    logs = log_softmax(2 * xp.concatenate([fine, summary[:, :parts, None]], axis=-1), -1, xp)
    maps = logs[..., :-1].reshape(count, parts, FINE * side, FINE * side)
    # Whether a part shows is read where the part is.
    where = xp.exp(maps).reshape(count, parts, side, FINE, side, FINE).sum(axis=(3, 5))
    shows = (where * cells[..., :parts].transpose(0, 3, 1, 2)).sum(axis=(2, 3)) + summary[
        :, parts : 2 * parts
    ]
    return maps, logs[..., -1], shows, summary[:, 2 * parts :]


def bumps(centres: Array, spread: Any, side: int, xp: Any = np) -> Any:
    """Gaussian densities (..., side) along one axis of a map."""
    spread = xp.asarray(spread)[..., None]
    return xp.exp(-0.5 * ((_powers(side)[:, 1] - centres[..., None]) / spread) ** 2) / (
        spread * np.float32(2 * np.pi) ** 0.5
    )


@dataclass(frozen=True, eq=False)
class Responses:
    """Where each of P parts is. Positions are in cells of the maps, which lie on `window`.

    Attributes:
        maps: (P, y, x) the probability of each cell.
        beyond: (P,) that of a cell's area anywhere outside the maps.
        shows: (P,) the log odds that the part is visible.
        view_weights: The log probability of a view is their product with its `view_terms`, plus a constant.
    """

    window: Window
    maps: Array
    beyond: Array
    shows: Array
    view_weights: Array

    @classmethod
    def of(cls, weights: network.Weights, grid: Array, window: Window) -> "Responses":
        maps, outside, shows, view = (x[0] for x in respond(weights, with_stretch(grid, window)[None]))
        fine = Window(window.centre_px, window.cells_per_px * FINE, maps.shape[1:], window.turn_deg)
        return cls(fine, np.exp(maps), np.exp(outside) / (_BEYOND_CROPS * maps[0].size), shows, view)

    @property
    def side(self) -> int:
        return self.maps.shape[-1]

    @property
    def px_per_cell(self) -> float:
        return float(np.abs(self.window.cells_per_px.prod()) ** -0.5)

    def view_scores(self, terms: Array) -> Array:
        """What views with these `view_terms` add to the sum of their parts' log probabilities."""
        return _VIEW_WEIGHT * len(self.maps) * (terms @ self.view_weights)

    def blurred(self, spread: float) -> Array:
        kernel = bumps(_powers(self.side)[:, 1], spread, self.side).astype(np.float32)
        return kernel @ self.maps @ kernel + self.beyond[:, None, None]

    def near(self, points: Points2D, spread: Array) -> tuple[Array, Points2D, Array]:
        """Each map times a Gaussian at `points` (H, P, 2): its mass, mean, and variance along one axis."""
        side = self.side
        across, down = (
            bumps(points[..., axis], spread, side)[..., None] * _powers(side) for axis in range(2)
        )
        moments = down.swapaxes(-1, -2) @ self.maps @ across
        mass = moments[..., 0, 0] + 1e-12
        mean = np.stack([moments[..., 0, 1], moments[..., 1, 0]], axis=-1) / mass[..., None]
        variance = ((moments[..., 0, 2] + moments[..., 2, 0]) / mass - (mean**2).sum(axis=-1)) / 2
        empty = mass < 1e-8
        return mass, np.where(empty[..., None], points, mean), np.where(empty, spread**2, variance.clip(0.05))
