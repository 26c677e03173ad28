"""Matches between two photos, split into planes under one epipolar constraint."""

from dataclasses import dataclass, replace

import numpy as np

from partlift.arrays import Array, Points2D
from partlift.matching import epipolar, homographies
from partlift.matching.sequential import Ransac, Reading, Search

_FIRST_NOISE = 1 / 500  # Of the photo's side, until the matches have shown their own.
_FLATNESS = 1 / 600  # Of the photo's side: relief below this does not make a plane of its own.
_NOISE_MARGIN = 1.5  # Times the median error. More joins walls that nearly agree; less splits uneven ones.
_FEWEST = 6  # Any four matches lie on a plane.
_SEARCHED = 2000  # The planes are found among this many matches at most. All are then labelled.
_OFF_PLANE_PROOF = 12  # True matches off the only plane that it takes to believe an epipole.


@dataclass(frozen=True, eq=False)
class Planes:
    """Matches and their planes, the largest first.

    Attributes:
        matches: (N, 4) x and y in the first photo, then in the second.
        labels: (N,) each match's plane, counted from 1, or 0 for an outlier.
        homographies: (K, 3, 3) from the first photo to the second. Plane `k` has number `k - 1`.
        fundamental: (3, 3) the matrix F with b' F a = 0 that all the planes obey. None where the matches
            do not settle it, as when all lie on one plane.
    """

    matches: Array
    labels: Array
    homographies: Array
    fundamental: Array | None


def split(matches: Array, sizes: Array, seed: int = 0) -> Planes:
    """The planes among `matches` (N, 4), between photos with the widths and heights `sizes` (4,)."""
    sides = np.sqrt(np.reshape(sizes, (2, 2)).prod(axis=1))
    # Sorted, so that the order does not matter; and a match that is listed twice is no more evidence.
    distinct, places = np.unique(matches / sides.repeat(2), axis=0, return_inverse=True)
    if len(distinct) < _FEWEST:
        return Planes(matches, np.zeros(len(matches), int), np.zeros((0, 3, 3)), None)
    rng = np.random.default_rng(seed)
    a, b = np.hsplit(rng.permutation(distinct)[:_SEARCHED], 2)
    search = Search(_FIRST_NOISE, extent=1.0)
    reading, fundamental = Ransac(a, b, search).run(rng), None
    if reading.labels.any():
        errors = homographies.errors(reading.homographies, a, b).min(axis=0)[reading.labels > 0]
        search = replace(search, noise=np.hypot(_FLATNESS, _NOISE_MARGIN * np.median(errors)))
        reading, fundamental = _constrained(reading, a, b, search, rng)
    whole = Ransac(distinct[:, :2], distinct[:, 2:], search, fundamental)
    reading = whole.settled(reading.homographies)
    counts = np.bincount(reading.labels, minlength=len(reading.homographies) + 1)[1:]
    order = np.argsort(-counts, kind="stable")[: np.count_nonzero(counts >= _FEWEST)]
    numbers = np.zeros(len(counts) + 1, int)
    numbers[order + 1] = np.arange(len(order)) + 1
    from_a, from_b = (np.diag([1 / side, 1 / side, 1]) for side in sides)
    found = np.linalg.inv(from_b) @ reading.homographies[order] @ from_a
    if fundamental is not None:
        fundamental = from_b @ fundamental @ from_a
        fundamental /= np.linalg.norm(fundamental)
    return Planes(matches, numbers[reading.labels][places.ravel()], found / found[:, 2:, 2:], fundamental)


def _constrained(
    free: Reading, a: Points2D, b: Points2D, search: Search, rng: np.random.Generator
) -> tuple[Reading, Array | None]:
    """The planes that one camera motion explains, starting from some that were each fitted alone."""
    labels = free.labels
    sizes = np.bincount(labels)[1:]
    largest = sizes.argmax() + 1
    # RANSAC alone can settle on the largest plane and any epipole, so pairs of planes are tried as well.
    groups = [labels > 0, *((labels == largest) | (labels == k + 1) for k in np.argsort(-sizes)[1:5])]
    starts = [epipolar.robust(a, b, 2 * search.noise), *(epipolar.fit(a[each], b[each]) for each in groups)]

    def support(fundamental: Array) -> float:
        return float(np.exp(-0.5 * (epipolar.errors(fundamental, a, b) / search.noise) ** 2).sum())

    fundamental = max((each for each in starts if each is not None), key=support)
    for tolerance in (6, 3):
        close = epipolar.errors(fundamental, a, b) < tolerance * search.noise
        if close.sum() >= 8:
            fundamental = epipolar.refined(fundamental, a[close], b[close], search.noise)
    reading = Ransac(a, b, search, fundamental).run(rng, free.homographies)
    if len(reading.homographies) > 1 or reading.off_plane.sum() >= _OFF_PLANE_PROOF:
        return reading, fundamental
    return Ransac(a, b, search).settled(free.homographies[largest - 1][None]), None
