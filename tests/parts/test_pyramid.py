import numpy as np
import pytest

from partlift.learning.embedding import Embedding
from partlift.parts.levels import BEYOND, Level
from partlift.parts.pyramid import Geometry, Pyramid, Stack, window_over
from partlift.parts.windows import cell_centres

FRAME = np.array([0, 0, 200.0, 120])
PYRAMID = Pyramid(Geometry(18, 5, 20, 3), Embedding(np.zeros(1), np.zeros((1, 1))), 90.0, 0.2)


@pytest.mark.parametrize("cells_per_px", [0.005, 0.2])
def test_a_response_is_the_template_times_the_cells_under_it(cells_per_px):
    rng, window, margin = np.random.default_rng(0), window_over(FRAME, cells_per_px), 5
    features = rng.normal(size=(*window.cells[::-1], 3)).astype(np.float32)
    level, templates = Level(window, features, 3), rng.normal(size=(4, 27)).astype(np.float32)
    padded = np.pad(features - (0, 0, BEYOND), [(margin + 1,) * 2] * 2 + [(0, 0)]) + np.array([0, 0, BEYOND])
    responses = level.responses(templates, margin)
    for y, x in np.ndindex(responses.shape[1:]):
        patch = padded[y : y + 3, x : x + 3].ravel()
        assert np.allclose(level.patches(np.array([[x, y]]) - margin), patch, atol=1e-6)
        assert np.allclose(responses[:, y, x], templates @ patch, atol=1e-4)


@pytest.mark.parametrize("cells_per_px", [0.05, 0.13, 0.3])
def test_a_resampled_level_has_each_feature_at_its_own_pixel(cells_per_px):
    source, window = window_over(FRAME, 0.1), window_over(np.array([40, 30, 90.0, 60]), cells_per_px)
    own, wanted = (each.to_px(cell_centres(*each.cells[::-1])) for each in (source, window))
    assert np.allclose(Stack([window], [Level(source, own, 3)]).levels()[0].features, wanted, atol=0.5)


def test_levels_reach_from_an_object_that_fills_the_photo_to_the_smallest():
    sizes_px = [18 / window.cells_per_px[0] for window in PYRAMID.windows(500, 375)]
    assert sizes_px[0] > np.hypot(500, 375) and 60 < sizes_px[-1] <= 90
    assert np.allclose(np.divide(sizes_px[:-1], sizes_px[1:]), PYRAMID.geometry.step)


@pytest.mark.parametrize("size", [(1, 1), (8000, 6000), (30_000, 3)])
def test_any_photo_has_levels_of_bounded_area(size):
    assert 0 < Stack(PYRAMID.windows(*size), []).cells < 30_000
