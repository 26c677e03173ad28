"""The first model of a category, from its walk-around: a part is a patch of the object that looks alike."""

from collections.abc import Sequence

import numpy as np

from partlift.arrays import Array, Points3D
from partlift.detectors.morphing import em
from partlift.detectors.morphing.constraints import PART_VARIANCE
from partlift.detectors.morphing.parts import Layout
from partlift.detectors.morphing.sphere import Sphere
from partlift.detectors.morphing.statistics import Statistics
from partlift.detectors.morphing.vocabulary import nearest
from partlift.matching.dense import unit

_LOOK_RADII = 0.7  # Two cells that look unrelated are as unlike as if they were about this far apart.
_CHANNELS = 48
_ROUNDS = 12
_CONCENTRATION = 100.0


def seeded(
    sphere: Sphere,
    frames: Sequence[em.Observation],
    points: Sequence[Points3D],
    features: Sequence[Array],
    masks: Sequence[Array],
    parts: int,
    rng: np.random.Generator,
) -> tuple[Layout, Statistics]:
    """Group the frames' cells by k-means on their 3D `points` (N, 3) and `features` (N, C)."""
    own = np.concatenate(masks) > 0.5
    looks = np.vstack(features)[:, :_CHANNELS].astype(np.float32)
    cells = np.hstack([np.vstack(points), _LOOK_RADII * unit(looks - looks[own].mean(axis=0))])
    centres = _centres(cells[own], parts, rng)
    members = np.eye(parts)[nearest(cells, centres)]
    seen = Statistics.none(sphere, parts, frames[0].words.shape[1])
    starts = np.cumsum([len(mask) for mask in masks])[:-1]
    for frame, mask, member in zip(frames, masks, np.split(members, starts), strict=True):
        assignments = np.column_stack([member * mask[:, None], 1 - mask])
        em.record(seen, frame, assignments, sphere.faces[frame.face], np.full(parts + 1, 0.5))
    shares = seen.cells + sphere.neighbours @ seen.cells / 10 + 0.1
    means = sphere.prewarped(centres[:, :3])
    covariances = np.tile(PART_VARIANCE * np.eye(2), (*means.shape[:2], 1, 1))
    concentrations = _CONCENTRATION * shares / shares.sum(axis=1, keepdims=True)
    return Layout(sphere, centres[:, :3], concentrations, means, covariances), seen.of_one_instance()


def _centres(cells: Array, count: int, rng: np.random.Generator) -> Array:
    from sklearn.cluster import KMeans

    means = KMeans(count, n_init=1, max_iter=_ROUNDS, random_state=int(rng.integers(2**31)))
    return means.fit(cells).cluster_centers_
