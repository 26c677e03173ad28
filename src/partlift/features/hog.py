"""Histograms of oriented gradients, in the 31-channel form of Felzenszwalb et al. (2010)."""

from functools import cache

import numpy as np

from partlift.arrays import Array, Pixels
from partlift.compiling import kernel
from partlift.features.protocol import Identity

CELL_PX = 8
DIRECTIONS = 18  # Over the full turn; opposite ones are also summed, to ignore the sign of the contrast.
CHANNELS = DIRECTIONS + DIRECTIONS // 2 + 4
TRUNCATION = 0.2  # Keeps one strong edge from drowning the rest of its block.
FLAT_ENERGY = 1e-4


class Hog:
    """18 signed directions, 9 unsigned ones and 4 texture energies for every cell, borders included."""

    identity = Identity("hog", "1", "float32")
    cell_px = CELL_PX

    def __call__(self, pixels: Pixels) -> Array:
        """Features (rows, columns, 31) float32 of a picture whose sides are multiples of `cell_px`."""
        rows, columns = pixels.shape[0] // CELL_PX, pixels.shape[1] // CELL_PX
        # A rim of cells takes the votes that fall outside, so that the inner loop tests no bounds.
        votes = np.zeros((rows + 2, columns + 2, DIRECTIONS), np.float32)
        rimmed = np.pad(pixels[: rows * CELL_PX, : columns * CELL_PX], ((1, 1), (1, 1), (0, 0)), "edge")
        _vote(np.ascontiguousarray(rimmed, np.uint8), _direction_table(), votes)
        signed = np.ascontiguousarray(votes[1:-1, 1:-1])
        unsigned = signed[..., : DIRECTIONS // 2] + signed[..., DIRECTIONS // 2 :]
        energy = np.pad(np.einsum("yxd,yxd->yx", unsigned, unsigned), 1, "edge")
        blocks = energy[:-1, :-1] + energy[1:, :-1] + energy[:-1, 1:] + energy[1:, 1:]
        features = np.zeros((rows, columns, CHANNELS), np.float32)
        _normalise(signed, unsigned, 1 / np.sqrt(blocks + np.float32(FLAT_ENERGY)), features)
        return features


@cache
def _direction_table() -> Array:
    """The nearest direction to every gradient that bytes can have, at [dy + 255, dx + 255]."""
    dy, dx = np.ogrid[-255:256, -255:256]
    nearest = np.floor(np.arctan2(dy, dx) * DIRECTIONS / (2 * np.pi) + 0.5 + 1e-9)
    return (nearest % DIRECTIONS).astype(np.uint8)


@kernel(fastmath=True)
def _vote(rimmed: Pixels, directions: Array, votes: Array) -> None:
    """Share each pixel's gradient, from its most contrasted colour, among the four nearest cells."""
    for y in range(rimmed.shape[0] - 2):
        row, inside_y = divmod(y + CELL_PX // 2, CELL_PX)
        down = np.float32((inside_y + 0.5) / CELL_PX)
        for x in range(rimmed.shape[1] - 2):
            strongest = best_dx = best_dy = np.int64(0)
            for colour in range(3):
                dx = np.int64(rimmed[y + 1, x + 2, colour]) - np.int64(rimmed[y + 1, x, colour])
                dy = np.int64(rimmed[y + 2, x + 1, colour]) - np.int64(rimmed[y, x + 1, colour])
                if dx * dx + dy * dy > strongest:
                    strongest, best_dx, best_dy = dx * dx + dy * dy, dx, dy
            direction = directions[best_dy + 255, best_dx + 255]
            column, inside_x = divmod(x + CELL_PX // 2, CELL_PX)
            magnitude = np.sqrt(np.float32(strongest))
            right = magnitude * np.float32((inside_x + 0.5) / CELL_PX)
            left = magnitude - right
            votes[row, column, direction] += left - left * down
            votes[row, column + 1, direction] += right - right * down
            votes[row + 1, column, direction] += left * down
            votes[row + 1, column + 1, direction] += right * down


@kernel(fastmath=True)
def _normalise(signed: Array, unsigned: Array, gains: Array, features: Array) -> None:
    """Sum each cell's truncated histograms over the four blocks of 2 x 2 cells that hold it."""
    limit, half = np.float32(TRUNCATION), np.float32(0.5)
    for y in range(features.shape[0]):
        for x in range(features.shape[1]):
            for block in range(4):
                gain, texture = gains[y + block // 2, x + block % 2], np.float32(0)
                for direction in range(DIRECTIONS):
                    value = min(signed[y, x, direction] * gain, limit)
                    features[y, x, direction] += half * value
                    texture += value
                for direction in range(DIRECTIONS // 2):
                    features[y, x, DIRECTIONS + direction] += half * min(
                        unsigned[y, x, direction] * gain, limit
                    )
                features[y, x, CHANNELS - 4 + block] = texture / DIRECTIONS**0.5
