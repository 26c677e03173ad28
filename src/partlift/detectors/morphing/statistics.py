"""The sufficient statistics of photos. They add up, so a model can go on learning without its old photos."""

from dataclasses import dataclass, field, replace

import numpy as np

from partlift.arrays import Array
from partlift.detectors.morphing.sphere import Sphere


@dataclass(frozen=True, eq=False)
class Statistics:
    """Sums over photos, each shared among its face's key views by its morphing parameter.

    Attributes:
        photos: (G,) their number.
        cells: (G, K + 1) the cells of each part, and of the clutter.
        log_shares: (G, K + 1) the expected logarithms of the proportions.
        words: (G, W, K) the slides' N: how often each part said each word.
        usual: (G, W, K) how often it would have, had each instance looked the same from all sides.
        pooled: (W, K) the words of photos that do not count for any one key view.
        moments: (T, K, C + 2, C + 2) the outer products of a cell's blend and pre-warped position.
    """

    photos: Array
    cells: Array
    log_shares: Array
    words: Array
    usual: Array
    moments: Array
    pooled: Array = field(default_factory=lambda: np.zeros((1, 1), np.float32))

    @classmethod
    def none(cls, sphere: Sphere, parts: int, words: int) -> "Statistics":
        views, (faces, corners) = len(sphere.angles_deg), sphere.faces.shape
        return cls(
            np.zeros(views),
            np.zeros((views, parts + 1)),
            np.zeros((views, parts + 1)),
            np.zeros((views, words, parts), np.float32),
            np.zeros((views, words, parts), np.float32),
            np.zeros((faces, parts, corners + 2, corners + 2)),
        )

    def __add__(self, other: "Statistics") -> "Statistics":
        return Statistics(*(a + b for a, b in zip(vars(self).values(), vars(other).values(), strict=True)))

    def compact(self) -> "Statistics":
        """With the large tables in half precision, as the model file keeps them."""
        words, usual = (
            each.clip(max=np.finfo(np.float16).max).astype(np.float16) for each in (self.words, self.usual)
        )
        return replace(self, words=words, usual=usual)

    def pooling(self) -> "Statistics":
        """Only the words, which count for the parts' looks in all key views and in none in particular."""
        none = Statistics(*map(np.zeros_like, vars(self).values()))
        return replace(none, pooled=self.pooled + self.words.sum(axis=0))

    def of_one_instance(self) -> "Statistics":
        """These with `usual` filled in."""
        rates = self.words.sum(axis=0) / (self.cells[:, :-1].sum(axis=0) + 1e-6)
        return replace(self, usual=(rates * self.cells[:, None, :-1]).astype(np.float32))
