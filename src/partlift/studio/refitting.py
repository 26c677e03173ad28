"""Where an object's other landmarks are, given the user's clicks and what the detector saw.

The clicks are weighed against several accounts of the object: each of the detector's readings, trusted
more or less, and views that owe nothing to the detector. The account that best predicts the clicks places the
rest.
"""

from dataclasses import dataclass

import numpy as np

from partlift.arrays import Array, Points2D
from partlift.data.dataset import VISIBLE
from partlift.geometry import boxes
from partlift.shape.fitting import VIEWS, Fits, Prior, fit, likely_views
from partlift.shape.frames import Frames
from partlift.shape.morphable import ShapeModel
from partlift.studio.sheet import Outline, Reading

_CLICK_SIGMA, _GUESS_SIGMA = 0.005, 0.03  # Of a click on a visible and on a hidden landmark, in object sizes.
_DISTRUST = np.array([1.0, 3.0, 9.0])  # Factors on the detector's sigma. Its errors are not independent.
_HIDDEN_DISTRUST = 2.0  # A hidden landmark was itself placed through the shape, so it adds little.
_MISREAD_COST = 3.0  # Negative log odds that none of the detector's readings is right.
_NUDGE = 0.05  # In object sizes: a longer move is a real correction, however unsure the detector was.
_VIEWS = 10  # Starts for the fit. Four clicks often suit several views, and fewer starts miss the best.
_WRONG_FLAG = 0.08  # The chance that a landmark is visible though the shape says not.
# How far, in model units, and how strongly neighbouring landmarks share their departure from the shape.
_REACH, _SHARED = 0.3, 0.7


@dataclass(frozen=True, eq=False)
class _Clicks:
    """`sigma_px` (K,) is infinite where the user has placed nothing."""

    points_px: Points2D
    sigma_px: Array
    visible: Array
    frames: Frames

    @property
    def made(self) -> Array:
        return np.isfinite(self.sigma_px)

    def flag_cost(self, facing: Array) -> Array:
        """(N,) for N views (N, K). A hidden landmark may be behind anything, so only visible ones tell."""
        return -np.log(np.maximum(facing[:, self.visible], _WRONG_FLAG)).sum(1)


@dataclass(frozen=True, eq=False)
class _Account:
    cost: float
    points_px: Points2D
    hidden: Array
    fitted: Fits


def refit(outline: Outline, shape: ShapeModel, width: int, height: int) -> tuple[Points2D, Array]:
    """Every landmark's position (K, 2), and whether it is hidden (K,)."""
    own = [point if point and not point.suggested else None for point in outline.points]
    points_px = np.array([(point.x, point.y) if point else (0, 0) for point in own], float)
    made = np.array([point is not None for point in own])
    size = max(*outline.box[2:], np.ptp(points_px[made], axis=0).max(), 1)
    visible = np.array([point is not None and not point.hidden for point in own])
    clicks = _Clicks(
        points_px,
        np.where(made, np.where(visible, _CLICK_SIGMA, _GUESS_SIGMA) * size, np.inf),
        visible,
        Frames.one(width, height),
    )

    accounts = [_from_views(outline, shape, clicks)] if outline.placed >= 2 else []
    accounts += [_from_readings(outline, shape, clicks)] if outline.readings else []
    best = min(accounts, key=lambda account: account.cost)
    placed = best.points_px + _spread(shape, best.fitted, clicks)
    if outline.readings:
        placed = _steadied(placed, outline.readings[0], _NUDGE * size)
    return placed, best.hidden | ~boxes.contains(np.array([0, 0, width, height]), placed)


def _from_readings(outline: Outline, shape: ShapeModel, clicks: _Clicks) -> _Account:
    reading, distrust = (each.ravel() for each in np.indices((len(outline.readings), len(_DISTRUST))))
    keypoints = np.array([each.keypoints for each in outline.readings], float)
    sigma = np.array([each.sigma for each in outline.readings], float)
    starts = likely_views(shape, keypoints[..., :2], sigma, clicks.frames, count=1)[reading, 0]
    seen, read_px = keypoints[reading, :, 2] == VISIBLE, keypoints[reading, :, :2]
    sigma = sigma[reading] * _DISTRUST[distrust, None] * np.where(seen, 1, _HIDDEN_DISTRUST)

    before = fit(shape, read_px, np.where(clicks.made, np.inf, sigma), clicks.frames, starts)
    both = (
        np.where(clicks.made[:, None], clicks.points_px, read_px),
        np.where(clicks.made, clicks.sigma_px, sigma),
    )
    after = fit(shape, *both, clicks.frames, before)
    chance = np.array([each.score for each in outline.readings])[reading] / len(_DISTRUST)
    costs = _evidence(after) - _evidence(before) - np.log(np.maximum(chance, 1e-3))
    costs += clicks.flag_cost(shape.facing(after.sight_from_object))
    at = int(costs.argmin())
    # A landmark that the detector saw clearly stays where it was seen, whatever the shape says.
    kept = after.noise_px[at] ** 2 / (after.noise_px[at] ** 2 + sigma[at] ** 2)
    points_px = after.points_px[at] + kept[:, None] * (read_px[at] - after.points_px[at])
    return _Account(float(costs[at]), points_px, ~seen[at], after[at])


def _from_views(outline: Outline, shape: ShapeModel, clicks: _Clicks) -> _Account:
    points_px, sigma = np.tile(clicks.points_px, (_VIEWS, 1, 1)), np.tile(clicks.sigma_px, (_VIEWS, 1))
    view_costs = clicks.flag_cost(shape.facing(VIEWS))
    starts = likely_views(shape, points_px[:1], sigma[:1], clicks.frames, _VIEWS, view_costs)[0]
    prior = None
    if outline.readings:
        box = np.array(outline.box, float)
        size = max(*box[2:], 1)
        place = np.array([*(boxes.centre(box) - clicks.frames.size_px[0] / 2), np.log(size)])
        prior = Prior(place=place, place_sigma=(0.25 * size, 0.25 * size, 0.4))
    after = fit(shape, points_px, sigma, clicks.frames, starts, prior)
    facing = shape.facing(after.sight_from_object)
    costs = _evidence(after) + clicks.flag_cost(facing)
    at = int(costs.argmin())
    cost = costs[at]
    if outline.readings:
        before = fit(
            shape, points_px[:1], np.full_like(sigma[:1], np.inf), clicks.frames, starts[at : at + 1], prior
        )
        cost += _MISREAD_COST - _evidence(before)[0]
    return _Account(float(cost), after.points_px[at], facing[at] < 0.5, after[at])


def _steadied(placed_px: Points2D, shown: Reading, most_px: float) -> Points2D:
    """Moves within the detector's own doubt are damped: the user has seen those points and left them."""
    shown_px = np.array(shown.keypoints)[:, :2]
    squared = ((placed_px - shown_px) ** 2).sum(1)
    return (
        shown_px
        + (placed_px - shown_px)
        * (squared / (squared + np.minimum(shown.sigma, most_px) ** 2 + 1e-9))[:, None]
    )


def _evidence(fits: Fits) -> Array:
    """The negative log mass (N,) of each fit's peak, by Laplace's approximation."""
    return np.nan_to_num(fits.cost - np.linalg.slogdet(fits.covariance)[1] / 2, nan=1e9)


def _spread(shape: ShapeModel, fitted: Fits, clicks: _Clicks) -> Points2D:
    """What the shape leaves unexplained of each click, passed on (K, 2) to its neighbours by kriging."""
    made = clicks.made
    squared = ((shape.mean[:, None] - shape.mean[made]) ** 2).sum(-1)
    kernel = _SHARED * np.exp(-squared / (2 * _REACH**2))
    gaps = (clicks.points_px - fitted.points_px)[made]
    return kernel @ np.linalg.solve(kernel[made] + (1 - _SHARED) * np.eye(made.sum()), gaps)
