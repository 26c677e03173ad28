"""Which of a category's parts an instance's are: integer quadratic matching of appearance and links.

The parts of one view are linked by translations alone, so they are matched as one: the unknown is the pose
of the category that each view of the instance takes. The links between views are what is left to agree.
"""

from dataclasses import dataclass

import numpy as np

from partlift.arrays import Array
from partlift.detectors.linkage.structure import Linkage
from partlift.matching import quadratic

_CANDIDATES = 6  # Poses for each view, by appearance.
_HOMOGRAPHY_WEIGHT = 0.03  # The score that a view gains where all its links agree.
_HOMOGRAPHY_SIGMA = 0.2
_RESEMBLANCE_WEIGHT = 6.0  # More trusts the instance's own views over its likeness to the category.
_WHOLE_INSTANCE = 40  # An instance with fewer views has less say.


@dataclass(frozen=True, eq=False)
class Instance:
    """One object's parts, and (V, V) how alike its views look."""

    linkage: Linkage
    resemblance: Array


def match(category: Instance, instance: Instance, appearance: Array) -> Array:
    """The pose (U,) of each view, given `appearance` (U, V): how well each pose's parts are found in it.

    Two views gain where the parts that they share move between them as they do between their poses. They
    lose where they are more or less alike than their poses, which keeps distinct views on distinct poses.
    """
    count = len(appearance)
    candidates = np.argsort(-appearance, axis=1)[:, :_CANDIDATES]
    expected = category.resemblance[candidates[:, :, None, None], candidates]
    paired = (instance.resemblance[:, None, :, None] - expected) ** 2
    paired *= -_RESEMBLANCE_WEIGHT / max(count, _WHOLE_INSTANCE)
    (moves, shared), wanted = instance.linkage.moves(), category.linkage.moves()[0]
    u, w = np.nonzero(shared * ~np.eye(count, dtype=bool))
    gaps = (moves[u, w, None, None] - wanted[candidates[u, :, None], candidates[w, None]]) / _HOMOGRAPHY_SIGMA
    agreement = np.nan_to_num(np.exp(-0.5 * (gaps**2).sum(axis=(-2, -1))))
    paired[u, :, w] += _HOMOGRAPHY_WEIGHT * agreement * (shared[u, w] / shared.sum(axis=1)[u])[:, None, None]
    choices = quadratic.assign(np.take_along_axis(appearance, candidates, axis=1), paired)
    return candidates[np.arange(count), choices]
