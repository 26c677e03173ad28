"""Pose retargeting at a cost that does not grow with the training set.

Only a shortlist of training objects, the nearest once normalized, is warped to each query. The nearest
neighbour is then eq. 4.6 of Hejrati (2015) over that list, and an SVM is trained on it for each query.
"""

from collections.abc import Callable

import numpy as np

from partlift.arrays import Array
from partlift.render.views import Cutout
from partlift.tasks.categorization.classifiers import Trial
from partlift.tasks.categorization.representations import Describer
from partlift.tasks.categorization.subjects import Subject

SHORTLIST = 20
# So many of the nearest categories have so many places each, to give an SVM a choice.
_RIVALS, _OF_EACH = 5, 2


def shortlist(distances: Array, classes: Array) -> Array:
    """Indices of the training objects to warp. An infinite distance rules one out."""
    order = np.argsort(distances)[: np.isfinite(distances).sum()]
    rivals = list(dict.fromkeys(classes[order].tolist()))[:_RIVALS]
    reserved = [at for rival in rivals for at in order[classes[order] == rival][:_OF_EACH]]
    return np.array(list(dict.fromkeys([*reserved, *order[:SHORTLIST]]))[:SHORTLIST])


def trial(
    describer: Describer, query: Subject, distances: Array, classes: Array, cutout_of: Callable[[int], Cutout]
) -> Trial:
    """One query against its own training set, given its normalized `distances` to every training object."""
    chosen = shortlist(distances, classes)
    described = describer.retargeted([cutout_of(at) for at in chosen.tolist()], query)
    between = described.distances(described)
    *train, test = range(len(described))
    return Trial(
        between,
        between.mean(axis=(2, 3)),
        np.array(train),
        classes[chosen],
        np.ones(len(train)),
        np.array([test]),
    )
