"""What the proposer is taught: a target for every cell, batches of them, and the loss."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import jax.numpy as jnp
import numpy as np

from partlift.arrays import Array
from partlift.detectors.synthesis.augmenting import View
from partlift.detectors.synthesis.proposer import reaches
from partlift.geometry import boxes
from partlift.learning import network
from partlift.learning.noise import Noise
from partlift.parts.scales import SMALLEST_CELLS
from partlift.parts.windows import cell_centres
from partlift.probability import cross_entropy, sigmoid

_BATCH, _SQUARE_CELLS = 8, 16
_CENTRE_WIDTH = 0.2  # Of a box's side: the standard deviation of the bump that marks its centre.
_LEAST_SHOWN = 0.3  # An object that a window cuts to less than this is neither taught nor punished.
_NOISE = 0.5  # Of the features' own spread.
_BOX_WEIGHT = 2.0  # Of placing a box, against finding it.
_DECOY_SHARE, _DECOY_GAINS = 0.12, (0.2, 0.6)
_CENTRE, _INSIDE, _COUNTS, _SHARE = range(4)  # A cell's targets; its four reaches follow.


@dataclass(frozen=True, eq=False)
class Lesson:
    grid: Array
    targets: Array

    @classmethod
    def of(cls, view: View, grid: Array) -> "Lesson":
        window, centres = view.window, cell_centres(*grid.shape[:2])
        frame = boxes.around(window.to_cells(boxes.corners(view.frame)))
        frame = boxes.intersection(frame, np.array([0, 0, *window.cells]))
        targets = np.zeros((*grid.shape[:2], 8), np.float32)
        targets[..., 4:] = 1
        unsure = list(view.scene.crowds_in(window))
        for example in view.scene.examples:
            whole = example.box_in(window)
            box = boxes.intersection(whole, frame)
            small = boxes.longer_side(box) < 0.7 * SMALLEST_CELLS
            if small or boxes.covered(whole, frame) < (0.05 if example is view.subject else _LEAST_SHOWN):
                unsure.append(box)
                continue
            widths = np.maximum(_CENTRE_WIDTH * box[2:], 0.45)
            bump = np.exp(-0.5 * (((centres - boxes.centre(box)) / widths) ** 2).sum(axis=-1))
            bump /= bump.max()
            own = (bump > targets[..., _CENTRE]) & (bump > 0.05)
            reach = np.concatenate([centres - box[:2], box[:2] + box[2:] - centres], axis=-1)
            targets[own, _CENTRE] = bump[own]
            targets[own, _SHARE] = bump[own] / bump.sum()
            targets[own, 4:] = np.maximum(reach[own], 0.05)
            targets[boxes.contains(box, centres), _INSIDE] = 1
        ignored = boxes.contains(boxes.grown(np.reshape(unsure, (-1, 1, 1, 4)), 0.3), centres)
        targets[..., _COUNTS] = ~ignored.any(axis=0) | (targets[..., _CENTRE] > 0)
        return cls(grid, targets)


def batch(lessons: Sequence[Lesson], rng: np.random.Generator, noise: Noise) -> tuple[Array, ...]:
    """Random squares of `_SQUARE_CELLS` from random lessons; a smaller lesson is padded."""
    grids = np.zeros((_BATCH, _SQUARE_CELLS, _SQUARE_CELLS, lessons[0].grid.shape[-1]), np.float16)
    targets = np.zeros((*grids.shape[:3], 8), np.float32)
    targets[..., 4:] = 1
    for grid, target, chosen in zip(grids, targets, rng.integers(len(lessons), size=_BATCH), strict=True):
        lesson = lessons[chosen]
        top, left = (rng.integers(max(side - _SQUARE_CELLS, 0) + 1) for side in lesson.grid.shape[:2])
        part = np.s_[top : top + _SQUARE_CELLS, left : left + _SQUARE_CELLS]
        rows, columns = lesson.grid[part].shape[:2]
        grid[:rows, :columns], target[:rows, :columns] = lesson.grid[part], lesson.targets[part]
    # Decoys are objects faded and tinted with a random feature: things that are only somewhat like one. They
    # stand in for the look-alikes that a few photos never show.
    gains, added = np.ones((_BATCH, 1, 1, 1), np.float32), noise.like(grids, _NOISE)
    for decoy in np.flatnonzero(rng.random(_BATCH) < _DECOY_SHARE):
        gains[decoy] = rng.uniform(*_DECOY_GAINS)
        added[decoy] += rng.normal(0, _NOISE, grids.shape[-1])
        targets[decoy, ..., [_CENTRE, _INSIDE, _SHARE]] = 0
    return grids, gains, added, targets


def loss(weights: network.Weights, taught: tuple[Any, ...]) -> Any:
    grids, gains, added, targets = taught
    outputs, _ = network.forward(weights, grids * gains + added, jnp)
    centre, inside, counts, share = (targets[..., i] for i in (_CENTRE, _INSIDE, _COUNTS, _SHARE))

    # Quality focal loss (Li et al. 2020): cells that are already right say little.
    focal = cross_entropy(outputs[..., 0], centre, jnp) * (sigmoid(outputs[..., 0], jnp) - centre) ** 2
    # Small and large objects count alike.
    balance = 0.1 + jnp.where(centre > 0, 2 * share / jnp.maximum(centre, 0.05), 0.1)
    said, true = reaches(outputs, jnp), targets[..., 4:]

    def area(reach: Any) -> Any:
        return (reach[..., 0] + reach[..., 2]) * (reach[..., 1] + reach[..., 3])

    shared = area(jnp.minimum(said, true))
    misfit = -jnp.log(shared / (area(said) + area(true) - shared))
    covering = cross_entropy(outputs[..., 1], inside, jnp) / _SQUARE_CELLS**2
    return (counts * (balance * focal + covering) + _BOX_WEIGHT * share * misfit).sum() / len(grids)
