import numpy as np

from partlift.matching import dense, epipolar, homographies


def test_a_shifted_grid_is_matched_within_the_mask():
    grid = np.random.default_rng(0).normal(size=(8, 9, 32))
    mask = np.zeros((8, 9), bool)
    mask[2:5, 1:6] = True
    a, b, cosines = dense.match(grid, np.roll(grid, (1, 2), axis=(0, 1)), mask)
    assert len(a) == mask.sum()
    np.testing.assert_allclose(b - a, [[2, 1]] * len(a), atol=0.01)
    np.testing.assert_allclose(cosines, 1, atol=1e-5)


def test_the_planes_of_distant_cameras_are_affine_and_exact():
    rng = np.random.default_rng(0)
    a = rng.uniform(0, 10, (40, 2))
    depth = np.abs(a[:, 0] - 5) + 0.2 * a[:, 1]
    b = np.column_stack([0.8 * a[:, 0] + 0.6 * depth, a[:, 1] + 1])
    left = a[:, 0] < 5
    planes = homographies.Compatible(epipolar.distant(a, b, 0.3), a, b)(np.array([left, ~left], float))
    np.testing.assert_allclose(planes[:, 2, :2], 0, atol=1e-9)
    errors = homographies.errors(planes, a, b)
    assert max(errors[0, left].max(), errors[1, ~left].max()) < 1e-6 < errors[0, ~left].min()
