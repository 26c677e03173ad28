"""What the proposer is taught: a target for every cell, batches of them, and the loss."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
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
_COLLAGE_SHARE = 0.5  # With more, or with more overlap, one thin object is taken for two.
_SOURCES, _MOST_PASTED, _PASTED_CELLS = 12, 3, 10  # Lessons looked through, objects taken, and their sides.
_MOST_OVERLAP, _LEAST_PASTED = 0.4, 0.55  # Of a pasted object: what may lie over another, and what must show.
_CENTRE, _INSIDE, _COUNTS, _SHARE = range(4)  # A cell's targets; its four reaches follow.


@dataclass(frozen=True, eq=False)
class Lesson:
    """`objects` (N, 4) are the left, top, right and bottom cell borders of those that it shows whole."""

    grid: Array
    targets: Array
    objects: Array

    @classmethod
    def of(cls, view: View, grid: Array) -> "Lesson":
        window, centres = view.window, cell_centres(*grid.shape[:2])
        frame = boxes.around(window.to_cells(boxes.corners(view.frame)))
        frame = boxes.intersection(frame, np.array([0, 0, *window.cells]))
        targets = np.zeros((*grid.shape[:2], 8), np.float32)
        targets[..., 4:] = 1
        unsure, shown = list(view.scene.crowds_in(window)), []
        for example in view.scene.examples:
            whole = example.box_in(window)
            box = boxes.intersection(whole, frame)
            small = boxes.longer_side(box) < 0.7 * SMALLEST_CELLS
            if small or boxes.covered(whole, frame) < (0.05 if example is view.subject else _LEAST_SHOWN):
                unsure.append(box)
                continue
            shown += [boxes.sides(box)] * bool(boxes.covered(whole, frame) > 0.9)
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
        return cls(grid, targets, np.rint(np.reshape(shown, (-1, 4))).astype(int))


def _collage(lesson: Lesson, others: Sequence[Lesson], rng: np.random.Generator) -> Lesson:
    """With objects of other lessons beside, behind and before its own: few photos show enough neighbours."""
    grid, targets, placed = lesson.grid.copy(), lesson.targets.copy(), list(lesson.objects)
    room = np.array(grid.shape[1::-1])
    sources = [others[i] for i in rng.integers(len(others), size=_SOURCES)]
    cutouts = [(other, rng.choice(other.objects)) for other in sources if len(other.objects)]
    cutouts = [(other, sides) for other, sides in cutouts if _is_pastable(sides[2:] - sides[:2], room)]
    for other, (left, top, right, bottom) in cutouts[: rng.integers(1, _MOST_PASTED + 1)]:
        size, adjoins = np.array([right - left, bottom - top]), placed and rng.random() < 0.8
        corner = _next_to(placed, size, rng) if adjoins else rng.integers(room - size + 1)
        x, y = corner = corner.clip(0, room - size)
        to, source = np.s_[y : y + size[1], x : x + size[0]], np.s_[top:bottom, left:right]
        shows = (targets[to][..., _INSIDE] == 0) | (rng.random() < 0.5)
        if shows.mean() > _LEAST_PASTED and not (targets[to][shows, _CENTRE] > 0.4).any():
            grid[to][shows], targets[to][shows] = other.grid[source][shows], other.targets[source][shows]
            placed.append(np.concatenate([corner, corner + size]))
    return replace(lesson, grid=grid, targets=targets)


def _is_pastable(size: Array, room: Array) -> bool:
    return bool(1 < size.min() <= size.max() <= _PASTED_CELLS and (size <= room).all())


def _next_to(placed: Sequence[Array], size: Array, rng: np.random.Generator) -> Array:
    """The corner (2,) at which a box of `size` touches or overlaps one side of one of `placed`."""
    low, high = np.split(placed[int(rng.integers(len(placed)))], 2)
    corner, axis = rng.integers(low - size, high + 1), rng.integers(2)
    if axis == 0:  # Neighbours stand on the same ground.
        corner[1] = (corner[1] + (low[1] + high[1] - size[1]) // 2) // 2
    overlap = round(rng.uniform(0, _MOST_OVERLAP) * size[axis])
    corner[axis] = low[axis] - size[axis] + overlap if rng.random() < 0.5 else high[axis] - overlap
    return corner


def batch(lessons: Sequence[Lesson], rng: np.random.Generator, noise: Noise) -> tuple[Array, ...]:
    """Random squares of `_SQUARE_CELLS` from random lessons; a smaller lesson is padded."""
    grids = np.zeros((_BATCH, _SQUARE_CELLS, _SQUARE_CELLS, lessons[0].grid.shape[-1]), np.float16)
    targets = np.zeros((*grids.shape[:3], 8), np.float32)
    targets[..., 4:] = 1
    for grid, target, chosen in zip(grids, targets, rng.integers(len(lessons), size=_BATCH), strict=True):
        lesson = _collage(lessons[chosen], lessons, rng) if rng.random() < _COLLAGE_SHARE else lessons[chosen]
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
