import itertools

import numpy as np
import pytest

from partlift.features.hog import Hog


def brute_force(pixels):
    rows, columns = pixels.shape[0] // 8, pixels.shape[1] // 8
    rimmed = np.pad(pixels.astype(float), ((1, 1), (1, 1), (0, 0)), "edge")
    gradients = rimmed[1:-1, 2:] - rimmed[1:-1, :-2] + 1j * (rimmed[2:, 1:-1] - rimmed[:-2, 1:-1])
    signed = np.zeros((rows, columns, 18))
    for y, x, row, column in np.ndindex(*pixels.shape[:2], rows, columns):
        gradient = max(gradients[y, x], key=lambda g: g.real**2 + g.imag**2)
        share = max(0, 1 - abs((y + 0.5) / 8 - row - 0.5)) * max(0, 1 - abs((x + 0.5) / 8 - column - 0.5))
        signed[row, column, round(np.angle(gradient, deg=True) / 20 + 1e-9) % 18] += share * abs(gradient)
    unsigned = signed[..., :9] + signed[..., 9:]
    energy = (unsigned**2).sum(-1)
    features = np.zeros((rows, columns, 31))
    for row, column in np.ndindex(rows, columns):
        for block, (dy, dx) in enumerate(itertools.product((-1, 1), repeat=2)):
            cells = np.ix_(
                np.clip([row, row + dy], 0, rows - 1), np.clip([column, column + dx], 0, columns - 1)
            )
            both = np.concatenate([signed[row, column], unsigned[row, column]])
            truncated = np.minimum(both / np.sqrt(energy[cells].sum() + 1e-4), 0.2)
            features[row, column, :27] += truncated / 2
            features[row, column, 27 + block] = truncated[:18].sum() / np.sqrt(18)
    return features


@pytest.mark.parametrize("size", [(8, 8), (24, 40)])
def test_every_cell_matches_brute_force(size):
    pixels = np.random.default_rng(0).integers(0, 256, (*size, 3), np.uint8)
    features = Hog()(pixels)
    assert features.dtype == np.float32
    np.testing.assert_allclose(features, brute_force(pixels), atol=1e-5)


def test_a_flat_picture_has_no_features():
    assert not Hog()(np.full((16, 16, 3), 90, np.uint8)).any()


def test_a_mirrored_view_of_an_array_is_read_as_it_looks():
    pixels = np.random.default_rng(1).integers(0, 256, (16, 24, 3), np.uint8)[:, ::-1]
    np.testing.assert_array_equal(Hog()(pixels), Hog()(pixels.copy()))
