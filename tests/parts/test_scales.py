import numpy as np
import pytest

from partlift.parts.grids import Grids
from partlift.parts.scales import LARGEST_CELLS, SMALLEST_CELLS, Scales
from partlift.parts.windows import Window

SNAPSHOTS = Scales.of(np.geomspace(70, 480, 50), np.full(50, 500 * 375))


@pytest.mark.parametrize(("size", "side_px"), [((1242, 375), 48), ((1920, 1080), 48), ((4000, 3000), 3900)])
def test_some_level_shows_the_object_at_a_size_that_can_be_found(size, side_px):
    assert any(
        SMALLEST_CELLS <= round(level * side_px, 6) <= LARGEST_CELLS for level in SNAPSHOTS.levels(*size)
    )


@pytest.mark.parametrize("size", [(1, 1), (20000, 3), (12000, 9000)])
def test_any_photo_costs_a_bounded_number_of_cells(size):
    assert 0 < sum(np.prod(window.cells) for window in SNAPSHOTS.windows(*size)) < 6000


def test_a_small_photo_takes_one_pass():
    assert len(SNAPSHOTS.windows(500, 375)) == 1


def test_tiles_join_into_the_grid_of_the_whole_picture():
    class Corners:
        cell_px = 8

        def __call__(self, pixels):
            return pixels[::8, ::8].astype(np.float32)

    pixels = np.random.default_rng(0).integers(0, 255, (16 * 41, 16 * 75, 3), np.uint8)
    grids, window = Grids(Corners()), Window(np.array([600.0, 328]), np.full(2, 1 / 16), (75, 41))
    np.testing.assert_array_equal(grids.under(window, pixels), grids.of_picture(pixels))


def test_objects_that_were_small_in_large_photos_are_searched_for_at_their_size():
    far = Scales.of(np.full(20, 48.0), np.full(20, 3840 * 2160))
    assert 48 * Scales.finest([SNAPSHOTS, far]).levels(3840, 2160)[-1] == pytest.approx(SMALLEST_CELLS)


@pytest.mark.parametrize("side_px", [24, 48, 120])
def test_a_search_reaches_down_to_the_size_that_is_asked_for(side_px):
    finest = SNAPSHOTS.down_to(side_px, 3840, 2160).levels(3840, 2160)[-1]
    assert side_px * finest == pytest.approx(SMALLEST_CELLS)
