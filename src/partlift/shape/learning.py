"""From a category's labels to its morphable shape, and a pose for every labelled object."""

import logging
from dataclasses import dataclass, replace

import numpy as np
from threadpoolctl import threadpool_limits

from partlift.arrays import Array, Rotations
from partlift.data.dataset import Category, Dataset, Label, Photo
from partlift.data.naming import name_directions
from partlift.errors import InputError
from partlift.options import ShapeOptions
from partlift.shape import axes, observations, starts
from partlift.shape.deformation import Variation, improve
from partlift.shape.fitting import Fits, fit, joined
from partlift.shape.mistakes import Mistakes, find_mistakes
from partlift.shape.morphable import ShapeModel
from partlift.shape.observations import POSED, Observations
from partlift.shape.posing import Habits, pose_labels, surprise
from partlift.shape.visibility import flag_weight, learn_facing

logger = logging.getLogger(__name__)

SUSPECT = 0.5  # The trust below which a label is taken to be wrong.
_SAMPLE = 800  # The objects that a shape is learned from. More change it little.
_CHUNK = 500  # The objects posed at once, which bounds the memory.
_ROUNDS, _STEPS = 5, 4  # Searches for every pose, and steps of the shape after each.
_FEW_STARTS, _STARTS, _SPARSE_STARTS = 3, 4, 14
_WRONG_SIGMAS = 9.0  # The surprise at which a label is as likely wrong as right. Labels have heavy tails.
_LOOSE_NOISE = 0.08  # In model units. Loosely labelled real objects reach half of it.
_ONE_VIEW_DEG = 5.0
_LEAST_FOCAL_SIGMA = 0.35  # New photos may come from other cameras than the labelled ones did.


@dataclass(frozen=True, eq=False)
class Learned:
    """A category's shape, and how its N objects with any landmark stand to it.

    Attributes:
        shape: The morphable model.
        objects: Those objects, in the data's order.
        fits: Their poses and shapes.
        trust: (N, K) in 0..1, how well each label agrees with the shape; 0 where there is none.
        pose_trust: (N,) the probability that each viewpoint is about right.
        mistakes: What is likeliest to be wrong with each. `fits` are of the labels so corrected.
    """

    shape: ShapeModel
    objects: tuple[tuple[Photo, Label], ...]
    fits: Fits
    trust: Array
    pose_trust: Array
    mistakes: Mistakes

    @property
    def suspects(self) -> int:
        """The objects with a label that disagrees with the shape."""
        return int(self.mistakes.certain.sum())


def learn(dataset: Dataset, category: Category, options: ShapeOptions | None = None) -> Learned:
    """Learn the shape of `category` from its labels alone. No photo is read."""
    options = options or ShapeOptions()
    observations.require_landmarks(dataset.source, category)
    objects = tuple((photo, label) for photo, label in dataset.objects(category.name) if label.flags.any())
    if not objects:
        raise InputError(
            f'{dataset.source}: too few labels. No object of "{category.name}" has a landmark labelled. '
            "Label 20 or more, seen from different sides."
        )
    seen = Observations.of(objects)
    rng = np.random.default_rng(options.seed)
    # The matrices are too small to gain from threads, whose count would also change the result.
    with threadpool_limits(1):
        posed = seen[seen.labelled.sum(1) >= POSED]
        shape = starts.first_shape(dataset.source, category, options, posed, rng)
        habits = Habits(flag_weight(seen))
        if len(posed) >= observations.FEWEST_OBJECTS:
            shape, habits = _refined(shape, posed.sample(_SAMPLE, rng), name_directions(category.landmarks))
        shape = starts.finished(shape, category, posed)
        fits, trust, pose_trust, mistakes = _posed(shape, habits, seen)
    _warn_if_doubtful(dataset, category, shape, fits)
    views = replace(shape.views, log_focal_sigma=max(shape.views.log_focal_sigma, _LEAST_FOCAL_SIGMA))
    return Learned(replace(shape, views=views), objects, fits, trust, pose_trust, mistakes)


def _warn_if_doubtful(dataset: Dataset, category: Category, shape: ShapeModel, fits: Fits) -> None:
    subject = f'{dataset.source}: the labels of "{category.name}"'
    towards = fits.sight_from_object[:, 2]
    if np.median(shape.noise) > _LOOSE_NOISE:
        logger.warning(
            f"{subject} agree poorly with any one 3D shape, so viewpoints will be rough. Check that each "
            "name means the same point on every object."
        )
    elif shape.kind == "learned" and np.linalg.norm(towards.mean(0)) > np.cos(np.radians(_ONE_VIEW_DEG)):
        logger.warning(f"{subject} all show it from one side, so its depth is a guess. Label other views.")


def _refined(shape: ShapeModel, seen: Observations, hints: Array) -> tuple[ShapeModel, Habits]:
    variation, habits = Variation.generic(shape), Habits(flag_weight(seen))
    views: Rotations | None = None
    for done in range(_ROUNDS):
        fits, trust = pose_labels(variation.shape, habits, seen, _STARTS, views)
        for _ in range(_STEPS):
            # While the mean is wrong, its error would pass for variation.
            variation = improve(variation, seen, fits, vary=done > 0)
            fits = fit(variation.shape, seen.points_px, seen.sigma_px, seen.frames, fits, iterations=6)
        views, shape = fits.sight_from_object, variation.shape
        if shape.kind == "learned" and len(shape.turns) == 1:
            frame = axes.object_frame(shape.mean, views, hints, shape.mirror is not None)
            variation, views = variation.turned(frame), views @ frame.T
        shape, rate = learn_facing(starts.surfaced(variation.shape), seen, views, fits.points_px, trust)
        variation, habits = replace(variation, shape=shape), Habits.of(seen, fits, rate)
    return shape, habits


def _posed(shape: ShapeModel, habits: Habits, seen: Observations) -> tuple[Fits, Array, Array, Mistakes]:
    """The fits, `Learned.trust`, `Learned.pose_trust` and the mistakes of every object."""
    sparse = seen.labelled.sum(1) < POSED
    parts, trust, pose_trust = [], np.zeros(seen.flags.shape), np.zeros(len(seen))
    mistakes = Mistakes.none(*seen.flags.shape)
    for group, count in ((np.flatnonzero(~sparse), _STARTS + 2), (np.flatnonzero(sparse), _SPARSE_STARTS)):
        for first in range(0, len(group), _CHUNK):
            rows = group[first : first + _CHUNK]
            found = find_mistakes(
                shape, habits, seen[rows], pose_labels(shape, habits, seen[rows], _FEW_STARTS)[0]
            )
            mistakes.put(rows, found)
            corrected = found.corrected(seen[rows])
            fits, pose_trust[rows] = pose_labels(shape, habits, corrected, count)
            agreement = 1 / (1 + (surprise(corrected, fits) / _WRONG_SIGMAS) ** 6)
            trust[rows] = seen.labelled[rows] * np.where(found.involved, found.doubt[:, None], agreement)
            parts.append((rows, fits.without_jacobian()))
    return joined(parts, seen.frames), trust, pose_trust, mistakes
