"""What a part is like where few photos show it: as it is in the neighbouring key views, and in all."""

from dataclasses import dataclass

import numpy as np

from partlift.arrays import Array
from partlift.detectors.morphing.recipe import Recipe
from partlift.detectors.morphing.sphere import Sphere
from partlift.detectors.morphing.statistics import Statistics

_FLAT_CELLS = 20.0  # That say every word alike, so that no word is impossible.
_NEIGHBOUR_WEIGHT = 0.15
_DOUBT = 0.3  # Words said and expected alike, which leaves a word neutral where nothing is known of it.
_LENT_PHOTOS = 1.0


@dataclass(frozen=True, eq=False)
class Priors:
    """Imagined observations: `words` (G, W, K), and `photos` with the proportions' `log_shares` (G, K + 1).

    They are measured from earlier statistics, and stay fixed during a run of EM.
    """

    words: Array
    photos: float
    log_shares: Array

    @classmethod
    def of(cls, seen: Statistics, sphere: Sphere, books: int, recipe: Recipe) -> "Priors":
        counts = seen.words.astype(np.float32)
        flat = books / counts.shape[1]
        overall = frequencies(counts.sum(axis=0) + seen.pooled + _FLAT_CELLS * flat, books)
        nearby = np.eye(len(counts), dtype=np.float32) + _NEIGHBOUR_WEIGHT * sphere.neighbours
        said, usual = (
            np.tensordot(nearby, each, 1) + _DOUBT for each in (counts, seen.usual.astype(np.float32))
        )
        nearby = overall * said / usual
        cells = seen.cells + sphere.neighbours @ seen.cells / 4 + 0.1
        return cls(
            recipe.lending * frequencies(nearby, books),
            _LENT_PHOTOS,
            np.log(cells / cells.sum(axis=1, keepdims=True)),
        )


def frequencies(counts: Array, books: int) -> Array:
    """Counts (..., W, K) as probabilities within each codebook. A cell says one word of each."""
    return counts * (books / counts.sum(axis=-2, keepdims=True))


def word_scores(seen: Statistics, priors: Priors, clutter: Array, books: int, recipe: Recipe) -> Array:
    """The M step for eta, as `PartModel` holds it. `clutter` (W,) is the clutter's word probabilities."""
    return recipe.word_weight * np.log(frequencies(seen.words + priors.words, books) / clutter[:, None])
