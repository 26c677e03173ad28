"""Placing the photos of one instance together.

A model that knows few instances is easily misled by a new one, but that instance's photos can be compared
with one another reliably. Two of them should be as alike as the walk-around's frames from the same two
viewpoints are. That is a pairwise term between their key views, which mean-field inference weighs against
the model's evidence. It does not ask that the photos be spread evenly.
"""

import numpy as np

from partlift.arrays import Array
from partlift.detectors.morphing.sphere import Sphere, directions
from partlift.geometry.pose import arccos_deg
from partlift.probability import log_softmax

_TEMPERATURE = 12.0  # Of the model's evidence.
_PAIR_WEIGHT = 15.0  # Of a squared difference in resemblance.
_MOST_PARTNERS = 40  # Pairs err together, so more photos than this do not make their verdict surer.
_ANNEALING = np.geomspace(3, 0.5, 10)
_SAME_VIEW = 1.25  # Above any real resemblance, to offset the pull of key views that know more instances.
_FRAME_REACH_DEG, _ANGLE_REACH_DEG = 4.0, 6.0


def key_resemblances(sphere: Sphere, angles_deg: Array, alike: Array) -> Array:
    """How alike photos from each two key views are (G, G), given how `alike` the walk's frames are."""
    keys, frames = directions(sphere.angles_deg), directions(angles_deg)
    others = 1 - np.eye(len(frames))
    # Pairs of key views that no pair of frames shows are like any two frames that are as far apart.
    gaps_deg, rungs_deg = arccos_deg(frames @ frames.T)[others > 0], np.arange(0, 181, 5.0)
    similar = np.exp(-np.abs(rungs_deg[:, None] - np.append(gaps_deg, 0)) / _ANGLE_REACH_DEG)
    profile = similar @ np.append(alike[others > 0], 1) / similar.sum(axis=1)
    usual = np.interp(arccos_deg(keys @ keys.T), rungs_deg, profile)
    near = np.exp(-((arccos_deg(keys @ frames.T) / _FRAME_REACH_DEG) ** 2) / 2)
    table = (near @ (alike * others) @ near.T + 0.05 * usual) / (near @ others @ near.T + 0.05)
    return np.where(np.eye(len(keys)) > 0, _SAME_VIEW, table)


def agreed(evidence: Array, alike: Array, expected: Array) -> Array:
    """Each photo's probabilities (N, G) for the key views.

    Args:
        evidence: (N, G) the model's, for each photo in each key view.
        alike: (N, N) the photos' resemblances.
        expected: (G, G) from `key_resemblances`.
    """
    unary = evidence / _TEMPERATURE
    chances = np.exp(log_softmax(unary / _ANNEALING[0], axis=1))
    weight, others = _PAIR_WEIGHT * min(1, _MOST_PARTNERS / len(unary)), 1 - np.eye(len(unary))
    squares = expected**2
    for temperature in _ANNEALING:
        # One instance's views are more alike than another's, and a folder may mix instances.
        offset = ((chances @ expected @ chances.T - alike) * others).sum() / max(others.sum(), 1)
        levelled = (alike + offset) * others
        for index in range(len(unary)):
            misfit = others[index] @ chances @ squares - 2 * levelled[index] @ chances @ expected
            chances[index] = np.exp(log_softmax((unary[index] - weight * misfit) / temperature, axis=0))
    return chances
