"""Codewords by product quantisation: a cell says one word from each of several small codebooks.

One large codebook would need far more photos to fill a histogram for each part in each key view.
"""

from dataclasses import dataclass

import numpy as np
from scipy import sparse

from partlift.arrays import Array
from partlift.matching.dense import unit

_BOOKS, _WORDS, _CHANNELS = 32, 16, 5  # Codebooks, and the words and channels of each.
_ROUNDS = 8


@dataclass(frozen=True, eq=False)
class Vocabulary:
    """`mixing` (C, B * D) deals a cell's leading C channels out evenly to B codebooks `centres` (B, V, D)."""

    mixing: Array
    centres: Array

    @classmethod
    def fit(cls, cells: Array, rng: np.random.Generator) -> "Vocabulary":
        """By k-means on embedded features (N, C)."""
        size = _BOOKS * _CHANNELS
        mixing = np.linalg.qr(rng.normal(size=(size, size)))[0][: cells.shape[1]].astype(np.float32)
        pieces = _pieces(cells, mixing, _BOOKS)
        centres = pieces[:, rng.choice(len(cells), _WORDS)]
        for _ in range(_ROUNDS):
            members = np.eye(_WORDS, dtype=np.float32)[nearest(pieces, centres)].swapaxes(1, 2)
            centres = (members @ pieces + 1e-3 * centres) / (members.sum(axis=2, keepdims=True) + 1e-3)
        return cls(mixing, centres)

    @property
    def books(self) -> int:
        return len(self.centres)

    @property
    def size(self) -> int:
        return self.books * self.centres.shape[1]

    def __call__(self, features: Array) -> sparse.csr_array:
        """The words of cells (..., C), as a matrix (N, B * V) of ones."""
        books, words = self.centres.shape[:2]
        pieces = _pieces(features.reshape(-1, features.shape[-1]), self.mixing, books)
        said = nearest(pieces, self.centres).T + words * np.arange(books)
        rows = np.ones(said.size, np.float32), said.ravel(), books * np.arange(len(said) + 1)
        return sparse.csr_array(rows, shape=(len(said), books * words))


def _pieces(cells: Array, mixing: Array, books: int) -> Array:
    mixed = unit(cells[:, : len(mixing)]) @ mixing
    return np.ascontiguousarray(mixed.reshape(len(cells), books, -1).swapaxes(0, 1))


def nearest(vectors: Array, centres: Array) -> Array:
    """Which of `centres` (..., V, D) is nearest to each of `vectors` (..., N, D)."""
    return (vectors @ centres.swapaxes(-1, -2) - (centres**2).sum(axis=-1)[..., None, :] / 2).argmax(axis=-1)
