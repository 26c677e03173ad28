"""What the part network is taught: each part's place and visibility in a crop, and the view."""

from collections.abc import Sequence
from typing import Any, NamedTuple

import jax.numpy as jnp
import numpy as np

from partlift.arrays import Array, Points2D, Rotations
from partlift.detectors.synthesis.augmenting import View
from partlift.detectors.synthesis.responses import (
    FINE,
    bumps,
    respond,
    view_terms,
    with_stretch,
)
from partlift.geometry import boxes
from partlift.geometry.pose import angle_between_deg
from partlift.learning import network
from partlift.learning.noise import Noise
from partlift.parts.scenes import Placement
from partlift.probability import cross_entropy, log_softmax

_BATCH = 8
_BUMP_CELLS = 0.6  # The width of a labelled part's target. Any narrower could not say where in a cell it is.
_VIEW_BUMP_DEG = 10
_NOISE = 0.7  # Of the features' own spread.
_BLANKED_SHARE = 0.15  # Of the cells, so that a part is also found from its surroundings.
_COVERED_SHARE = 0.45  # Crops that get a piece of another over them, as an occluder.
_VIEW_WEIGHT = 0.3
_VISIBLE_WEIGHT = 1.0
_SHIFTED_SHARE = 0.3


class Lesson(NamedTuple):
    """One crop, or a batch of them. Positions are in cells of the maps."""

    inputs: Array
    points: Points2D
    spread: Array
    trust: Array
    visible: Array
    view: Array  # A distribution over the templates' views, times the trust in it.


def lesson(view: View, grid: Array, in_cells: Placement, views: Rotations) -> Lesson:
    gaps = angle_between_deg(views, in_cells.sight_from_object)
    wanted = np.exp(log_softmax(-0.5 * (gaps / _VIEW_BUMP_DEG) ** 2, 0)) * in_cells.pose_trust
    spread = np.hypot(_BUMP_CELLS, FINE * in_cells.sigma_px)
    targets = FINE * in_cells.points_px, spread, in_cells.trust, in_cells.visible, wanted
    return Lesson(with_stretch(grid, view.window), *(target.astype(np.float32) for target in targets))


def batch(lessons: Sequence[Lesson], rng: np.random.Generator, noise: Noise) -> tuple[Lesson, Array]:
    chosen = (lessons[i] for i in rng.integers(len(lessons), size=_BATCH))
    taught = Lesson(*map(np.stack, zip(*chosen, strict=True)))
    cells = taught.inputs.shape[1]
    for inputs, points, visible in zip(taught.inputs, taught.points, taught.visible, strict=True):
        if rng.random() < _SHIFTED_SHARE:
            shift = rng.integers(-1, 2, 2)
            across, down = (np.clip(np.arange(cells) - step, 0, cells - 1) for step in shift)
            inputs[:] = inputs[down][:, across]
            points += FINE * shift
        if rng.random() < _COVERED_SHARE:
            size = rng.integers(3, cells // 2 + 1, 2)
            (x, y), source = (
                rng.integers(0, cells - size + 1),
                rng.integers(0, 2, 2) * (cells - size),
            )
            piece = lessons[int(rng.integers(len(lessons)))].inputs[source[1] :, source[0] :, :-1]
            inputs[y : y + size[1], x : x + size[0], :-1] = piece[: size[1], : size[0]]
            visible[boxes.contains(FINE * np.array([x, y, *size]), points)] = 0
    taught.inputs[rng.random(taught.inputs.shape[:3]) < _BLANKED_SHARE] = 0
    return taught, noise.like(taught.inputs, _NOISE)


def loss(views: Rotations, weights: network.Weights, noisy: tuple[Lesson, Array]) -> Any:
    taught, noise = noisy
    maps, outside, shows, view_weights = respond(weights, taught.inputs + noise, jnp)
    across, down = (bumps(taught.points[..., axis], taught.spread, maps.shape[-1], jnp) for axis in range(2))
    inside = across.sum(axis=-1) * down.sum(axis=-1)
    places = -(down[..., None] * maps * across[..., None, :]).sum(axis=(2, 3))
    places -= jnp.maximum(1 - inside, 0) * outside
    visibility = cross_entropy(shows, taught.visible, jnp)
    view = -(taught.view * log_softmax(view_weights @ view_terms(views).T, 1, jnp)).sum(axis=1)
    return (taught.trust * places + _VISIBLE_WEIGHT * visibility).mean() + _VIEW_WEIGHT * view.mean()
