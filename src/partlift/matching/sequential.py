"""Sequential RANSAC: planes are added one at a time, for as long as each lowers the cost of the matches.

The cost is Savarese and Fei-Fei's |O| + cN, the outliers plus a price for each plane, made soft: the negative
log-likelihood of the matches, plus `plane_price` for each plane. A match is false, or true and on no
plane, or on one of the planes, and it is likely to be whatever its neighbours are.
"""

from collections.abc import Callable
from dataclasses import dataclass
from functools import partial

import numpy as np
from scipy.spatial import KDTree

from partlift.arrays import Array, Points2D
from partlift.matching import epipolar, homographies

_NEIGHBOURS = 8
_STRANGERS = 0.5  # How many neighbours the shares of the whole picture count as. More lets planes interleave.
_SAMPLED_WITHIN = (8, 16, 48)  # A sample's matches are among this many nearest to its first.
_NO_PLANE = 2  # The columns for a false match, and for a true one on no plane, come before the planes'.
_MOST_PLANES = 24
_PARALLAX = 0.2  # Of the extent: the stretch of its epipolar line on which a true match may lie.


@dataclass(frozen=True)
class Search:
    """What is expected of the matches, and how hard to look.

    Attributes:
        noise: The typical distance of a match from its plane, in the points' unit.
        extent: The side of a square as large as the picture, over which false matches scatter.
        plane_price: The log-likelihood that a plane must bring.
        samples: How many homographies are drawn for each plane.
        tries: How many of the best are tried out, before the search ends.
        rounds: How often matches are shared out and planes fitted again, at each try.
    """

    noise: float
    extent: float
    plane_price: float = 24.0
    samples: int = 300
    tries: int = 4
    rounds: int = 6


@dataclass(frozen=True, eq=False)
class Reading:
    """K `homographies`, the probability `shares` (2 + K, N) of each match's kinds, and their cost."""

    homographies: Array
    shares: Array
    cost: float

    @property
    def labels(self) -> Array:
        """Each match's plane, counted from 1, or 0."""
        return np.maximum(self.shares.argmax(axis=0) - _NO_PLANE + 1, 0)

    @property
    def off_plane(self) -> Array:
        """Which matches obey the epipolar constraint and lie on no plane."""
        return self.shares.argmax(axis=0) == 1


class Ransac:
    """The search among at least four distinct matches (N, 2). With `fundamental`, every plane obeys it."""

    def __init__(self, a: Points2D, b: Points2D, search: Search, fundamental: Array | None = None) -> None:
        self._a, self._b, self._search = a, b, search
        # False matches have few neighbours in both pictures at once.
        joint = np.hstack([a, b])
        self._near = KDTree(joint).query(joint, min(len(a), 1 + max(_SAMPLED_WITHIN)))[1][:, 1:]
        self._planeless = np.zeros((_NO_PLANE, len(a)))
        self._planeless[0] = 1 / search.extent**2
        self._fit: Callable[[Array], Array] = partial(homographies.fit, a, b)
        self._sample_size = 4 if fundamental is None else 3
        if fundamental is not None:
            self._fit = homographies.Compatible(fundamental, a, b)
            across = self._weight(epipolar.errors(fundamental, a, b)) ** 2
            self._planeless[1] = across / (np.sqrt(2 * np.pi) * search.noise * _PARALLAX * search.extent)

    def run(self, rng: np.random.Generator, start: Array | None = None) -> Reading:
        """The best reading that is found, from no planes or from the homographies `start`."""
        best = self._pruned(self.settled(np.zeros((0, 3, 3)) if start is None else start))
        for _ in range(2 * _MOST_PLANES):
            tried = (
                self.settled(np.concatenate([best.homographies, new[None]]))
                for new in self._proposals(best, rng)
            )
            # A plane that does not pay for itself may still do so in the place of another.
            swapped = (self._pruned(each, keep_last=True) for each in tried)
            better = next((each for each in swapped if each.cost < best.cost - 1), None)
            if better is None or len(better.homographies) > _MOST_PLANES:
                break
            best = better
        return self._pruned(best)

    def settled(self, planes: Array) -> Reading:
        """Expectation-maximisation from the homographies `planes` (K, 3, 3)."""
        near, shares = self._near[:, :_NEIGHBOURS], self._planeless
        weights = self._weight(homographies.errors(planes, self._a, self._b))
        for turn in range(self._search.rounds):
            if turn and len(planes):
                planes = self._fit(shares[_NO_PLANE:] * weights)
                weights = self._weight(homographies.errors(planes, self._a, self._b))
            likelihoods = np.vstack([self._planeless, self._density(weights)])
            if not turn:
                shares = likelihoods / likelihoods.sum(axis=0)
            overall = (shares.sum(axis=1, keepdims=True) + 1) / (len(near) + len(shares))
            priors = (shares[:, near].sum(axis=2) + _STRANGERS * overall) / (near.shape[1] + _STRANGERS)
            evidence = (priors * likelihoods).sum(axis=0)
            shares = priors * likelihoods / evidence
        return Reading(planes, shares, self._search.plane_price * len(planes) - float(np.log(evidence).sum()))

    def _proposals(self, reading: Reading, rng: np.random.Generator) -> list[Array]:
        """Homographies through a few neighbouring matches, each grown over those that it explains better."""
        count, samples = len(self._a), self._search.samples
        known = self._density(self._weight(homographies.errors(reading.homographies, self._a, self._b)))
        explained = (np.vstack([self._planeless, known]) * reading.shares).sum(axis=0) + self._planeless[0]
        first = rng.integers(count, size=samples)
        reach = np.minimum(rng.choice(_SAMPLED_WITHIN, (samples, 1)), count - 1)
        draws = rng.random((samples, self._near.shape[1])) + (np.arange(self._near.shape[1]) >= reach)
        others = self._near[first[:, None], draws.argsort(axis=1)[:, : self._sample_size - 1]]
        support = np.zeros((samples, count))
        np.put_along_axis(support, np.column_stack([first, others]), 1, axis=1)
        for turn in range(self._search.rounds):
            planes = self._fit(support)
            weights = self._weight(homographies.errors(planes, self._a, self._b))
            odds = self._density(weights) / explained
            gains = np.log(np.maximum(odds, 1))
            kept = np.argsort(-gains.sum(axis=1))[: max(samples >> (turn + 1), samples // 6)]
            planes, gains, support = planes[kept], gains[kept], (weights * odds**2 / (1 + odds**2))[kept]
        chosen = []
        for _ in range(self._search.tries):
            best = gains.sum(axis=1).argmax()
            if gains[best].sum() < self._search.plane_price / 3:
                break
            chosen.append(planes[best])
            gains = np.maximum(gains - gains[best], 0)
        return chosen

    def _pruned(self, reading: Reading, keep_last: bool = False) -> Reading:
        """Without the planes that are not worth their price."""
        while len(reading.homographies) > keep_last:
            weights = self._weight(homographies.errors(reading.homographies, self._a, self._b))
            likelihoods = np.vstack([self._planeless, self._density(weights)])
            second, first = np.sort(likelihoods, axis=0)[-2:]
            worth = np.bincount(
                likelihoods.argmax(axis=0), np.log(first / np.maximum(second, 1e-300)), len(likelihoods)
            )[_NO_PLANE : len(likelihoods) - keep_last]
            weakest = np.argsort(worth)[: max(self._search.tries // 2, 1)]
            fewer = (self.settled(np.delete(reading.homographies, k, axis=0)) for k in weakest)
            better = next((each for each in fewer if each.cost < reading.cost), None)
            if better is None:
                break
            reading = better
        return reading

    def _weight(self, errors: Array) -> Array:
        return 1 / (1 + (errors / self._search.noise) ** 2 / 3)

    def _density(self, weights: Array) -> Array:
        """Student's, with 3 degrees of freedom: walls have sills and ledges, and lenses distort."""
        return np.square(weights) * np.sqrt(weights) / (2 * np.pi * self._search.noise**2)
