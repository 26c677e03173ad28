"""From the options and the labels to a category's shape set."""

import logging
from collections.abc import Collection
from dataclasses import replace
from typing import get_args

import numpy as np

from partlift.arrays import Array
from partlift.data import formats
from partlift.data.dataset import Category, Dataset, Photo
from partlift.errors import InputError
from partlift.options import Strategy
from partlift.parts.shape_sets import ShapeSet
from partlift.parts.templates import Templates
from partlift.shape.learning import Learned
from partlift.shape.morphable import ShapeModel
from partlift.shape.observations import POSED, Observations
from partlift.shape.posing import Habits, pose_labels
from partlift.shape.visibility import flag_weight
from partlift.training.material import Material

logger = logging.getLogger(__name__)

_SURE_POSE = 0.5
_MOST_OTHERS = 2000  # Each is posed from several starts, and k-means would merge more anyway.
_STARTS = 4


def chosen(material: Material) -> dict[Category, ShapeSet]:
    """The set of each category that has a shape. Whatever is wrong with a file of labels is found here."""
    options = material.options
    shapes = {category: learned for category, learned in material.shapes.items() if learned}
    sets = {
        category: ShapeSet(learned.shape, "exemplar", exemplars(learned), count=options.templates)
        for category, learned in shapes.items()
    }
    if options.shape_set in get_args(Strategy):
        return {category: replace(each, kind=options.shape_set) for category, each in sets.items()}  # type: ignore[arg-type]
    labels = formats.read(options.shape_set)
    named = {each.name: each for each in labels.categories if each.landmarks}
    if len(shapes) == len(named) == 1:  # Whatever the two are called.
        named = dict(zip((each.name for each in shapes), named.values(), strict=True))
    if not any(category.name in named for category in shapes):
        raise InputError(
            f"{labels.source} has no landmarks of {' or '.join(each.name for each in shapes) or 'use here'}. "
            "--shape-set needs labels of the same kind of object as the training data."
        )
    for category, each in sets.items():
        if category.name in named:
            others = posed(labels, named[category.name], category, each.shape, options.seed)
            sets[category] = replace(each, others=others, retrain=not options.no_retrain)
        else:
            logger.warning(
                '%s has no "%s", which gets its own exemplars alone.', labels.source, category.name
            )
    return sets


def exemplars(learned: Learned, without: Collection[Photo] = ()) -> Templates:
    """The training objects whose pose is fairly sure, or else the surer half."""
    kept = np.flatnonzero([photo not in without for photo, _ in learned.objects])
    kept = kept if len(kept) else np.arange(len(learned.objects))
    return Templates.of(learned.fits[kept[_sure(learned.pose_trust[kept])]])


def posed(labels: Dataset, theirs: Category, ours: Category, shape: ShapeModel, seed: int = 0) -> Templates:
    """The shapes and cameras of another file's objects, whose landmarks are matched by name."""
    known = np.array([name in theirs.landmarks for name in ours.landmarks])
    order = [theirs.landmarks.index(name) if name in theirs.landmarks else 0 for name in ours.landmarks]
    renamed = (
        (photo, replace(label, points_px=label.points_px[order], flags=label.flags[order] * known))
        for photo, label in labels.objects(theirs.name)
    )
    objects = [(photo, label) for photo, label in renamed if np.count_nonzero(label.flags) >= POSED]
    if not objects:
        raise InputError(
            f'{labels.source}: no "{theirs.name}" has {POSED} or more of the training data\'s landmarks '
            f"labelled. Give them the same names: {', '.join(ours.landmarks)}."
        )
    seen = Observations.of(objects).sample(_MOST_OTHERS, np.random.default_rng(seed))
    fits, trust = pose_labels(shape, Habits(flag_weight(seen)), seen, _STARTS)
    return Templates.of(fits[_sure(trust)])


def _sure(trust: Array) -> Array:
    return trust >= min(_SURE_POSE, np.median(trust))
