"""One category's labels as arrays, and whether they can give a shape."""

import logging
import shlex
from collections.abc import Sequence
from dataclasses import dataclass, fields
from pathlib import Path
from typing import Any

import numpy as np

from partlift.arrays import Array, Box, Points2D
from partlift.data.dataset import HIDDEN, UNLABELLED, VISIBLE, Category, Label, Photo
from partlift.errors import InputError
from partlift.geometry import boxes
from partlift.shape.frames import Frames

logger = logging.getLogger(__name__)

POSED = 4  # The landmarks that settle a pose without the help of the box.
FEWEST_OBJECTS = 5
_FEWEST_SIGHTINGS = 3
_MOST_LANDMARKS = 256  # Learning takes time with the cube of their number.
CLICK_PX = 0.7  # The least error of a label.
_GUESS = 0.012  # The further error of a hidden landmark's label, as a share of the box.
_WILD = 4.0  # Boxes. A hidden landmark of an object that is mostly out of sight can be nearly this far.
_LINE = 0.02  # Width over length, below which points are in a line.


@dataclass(frozen=True, eq=False)
class Observations:
    """N labelled objects: `points_px` (N, K, 2), `sigma_px` and `flags` (N, K), and `boxes` (N, 4)."""

    points_px: Points2D
    sigma_px: Array
    flags: Array
    boxes: Box
    frames: Frames

    @classmethod
    def of(cls, objects: Sequence[tuple[Photo, Label]]) -> "Observations":
        points = np.array([label.points_px for _, label in objects], float)
        flags = np.array([label.flags for _, label in objects], int)
        box = np.array([label.box for _, label in objects], float)
        box[:, 2:] = np.maximum(box[:, 2:], 1)
        flags[_wild(points, flags != UNLABELLED, box)] = UNLABELLED
        guess = np.where(flags == HIDDEN, _GUESS * boxes.longer_side(box)[:, None], 0)
        sigma = np.where(flags == UNLABELLED, np.inf, np.hypot(CLICK_PX, guess))
        return cls(points, sigma, flags, box, Frames.of(photo for photo, _ in objects))

    def __len__(self) -> int:
        return len(self.flags)

    def __getitem__(self, index: Any) -> "Observations":
        return Observations(*(getattr(self, field.name)[index] for field in fields(self)))

    @property
    def labelled(self) -> Array:
        return self.flags != UNLABELLED

    @property
    def visible(self) -> Array:
        return self.flags == VISIBLE

    @property
    def cut(self) -> Array:
        """(N, 4) whether the left, top, right and bottom of each box lie on the photo's border."""
        room = boxes.room(self.boxes, np.pad(self.frames.size_px, ((0, 0), (2, 0))))
        return room < 2 + 0.005 * boxes.longer_side(self.boxes)[:, None]

    def sample(self, count: int, rng: np.random.Generator) -> "Observations":
        """At most `count` objects, with some that show each landmark."""
        if len(self) <= count:
            return self
        order = rng.permutation(len(self))
        labelled = self.labelled[order]
        needed = (labelled & (labelled.cumsum(0) <= 2 * _FEWEST_SIGHTINGS)).any(1)
        return self[np.sort(order[np.argsort(~needed, kind="stable")[:count]])]


def _wild(points_px: Points2D, labelled: Array, box: Box) -> Array:
    """(N, K) labels so far from their object that a least-squares start would be all theirs."""
    distances = np.linalg.norm(points_px - boxes.centre(box)[:, None], axis=-1)
    typical = np.ma.median(np.ma.masked_array(distances, ~labelled), axis=1).filled(0)
    return distances > _WILD * np.maximum(boxes.longer_side(box), typical)[:, None]


def require_landmarks(source: Path, category: Category) -> None:
    if len(category.landmarks) < POSED:
        raise InputError(
            f'{source}: "{category.name}" has {len(category.landmarks)} landmarks, and a 3D shape needs at '
            f"least {POSED}. Add landmarks that are not all in a line."
        )
    if len(category.landmarks) > _MOST_LANDMARKS:
        raise InputError(
            f'{source}: "{category.name}" has {len(category.landmarks)} landmarks, and the limit for a 3D '
            f"shape is {_MOST_LANDMARKS}. Export fewer, or leave some out with --drop."
        )


def require_objects(source: Path, category: Category, count: int, landmarks: int = POSED) -> None:
    """Raise unless `count`, the objects that have `landmarks` labelled, can teach a shape."""
    if count < FEWEST_OBJECTS:
        raise InputError(
            f'{source}: too few labels. Objects of "{category.name}" with {landmarks} or more landmarks '
            f"labelled: {count}, and a 3D shape needs at least {FEWEST_OBJECTS}. Label 20 or more, seen "
            "from different sides."
        )


def require_spread(source: Path, category: Category, seen: Observations) -> None:
    """Raise if the landmarks lie in a line on nearly every object."""
    weights = seen.labelled[..., None]
    centred = (
        seen.points_px - (seen.points_px * weights).sum(1, keepdims=True) / weights.sum(1)[:, None]
    ) * weights
    length, width = np.linalg.svd(centred, compute_uv=False).T
    click = CLICK_PX * np.sqrt(seen.labelled.sum(1))
    if np.mean(width > _LINE * length + click) < 0.15:
        raise InputError(
            f'{source}: the landmarks of "{category.name}" are all in a line, so they cannot show how the '
            "object is turned about it. Add a landmark off that line."
        )


def require_sightings(source: Path, category: Category, seen: Observations) -> Array:
    """Raise if a landmark is labelled too rarely to have a depth. Returns which (K,) are never labelled.

    Those are passed with a warning: a corner that is named for being out of sight cannot be labelled.
    """
    counts = seen.labelled.sum(0)
    if category.mirror is not None:
        twins = np.array(category.mirror)
        counts = counts + np.where(twins == np.arange(len(twins)), 0, counts[twins])
    for name, count in zip(category.landmarks, counts.tolist(), strict=True):
        if 0 < count < _FEWEST_SIGHTINGS:
            raise InputError(
                f'{source}: landmark "{name}" is labelled on {count} object{"s" * (count > 1)}, and its '
                f"depth needs at least {_FEWEST_SIGHTINGS}.\n       Label it on more objects that have "
                f"{POSED} or more landmarks, or leave it out with --drop {shlex.quote(name)}."
            )
    for name in np.array(category.landmarks)[counts == 0]:
        logger.warning(
            f'{source}: landmark "{name}" is never labelled, so its position is a guess. Label it, or leave '
            f"it out with --drop {shlex.quote(name)}."
        )
    return counts == 0
