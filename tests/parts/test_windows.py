import numpy as np
from hypothesis import given
from hypothesis import strategies as st

from partlift.parts.windows import Window, cell_centres


@given(st.floats(0.04, 0.11), st.floats(0.7, 1.4), st.sampled_from([-1, 1]), st.floats(-180, 180))
def test_a_spot_is_cut_out_where_the_window_says(scale, stretch, flip, turn_deg):
    spot = np.array([303.0, 291.0])
    glow = np.exp(-((cell_centres(600, 600) - spot) ** 2).sum(axis=-1) / 50)
    window = Window(np.array([300.0, 300.0]), scale * np.array([flip * stretch, 1]), (16, 16), turn_deg)
    cut = window.cut(np.repeat(255 * glow[..., None], 3, axis=-1).astype(np.uint8), 14)[56:168, 56:168, 0]
    found = ((cell_centres(112, 112) + 56) * cut[..., None]).sum(axis=(0, 1)) / cut.sum() / 14
    np.testing.assert_allclose(window.to_px(window.to_cells(spot)), spot)
    np.testing.assert_allclose(window.to_px(found), spot, atol=0.1)


def test_a_window_beside_the_photo_is_blank():
    cut = Window(np.array([-500.0, 0]), np.ones(2), (4, 3)).cut(np.zeros((10, 10, 3), np.uint8), 8)
    assert cut.shape == (24, 32, 3)
    assert (cut == cut[0, 0]).all()
