import numpy as np
import pytest

from partlift.matching import epipolar, homographies
from partlift.matching.planes import split
from tests.matching.streets import SIZE, SIZES, Street, misclassified


@pytest.mark.parametrize("walls", [1, 2, 4])
def test_planted_planes_are_recovered_among_as_many_false_matches(walls):
    matches, truth = Street(walls=walls, false_share=0.5).matches(np.random.default_rng(walls))
    found = split(matches, SIZES)
    assert len(found.homographies) == walls
    assert misclassified(truth, found.labels) < 4
    assert (np.diff(np.bincount(found.labels)[1:]) <= 0).all()
    for plane, homography in enumerate(found.homographies, 1):
        a, b = np.hsplit(matches[found.labels == plane], 2)
        assert np.median(np.linalg.norm(homographies.apply(homography, a) - b, axis=1)) < 1.5
    assert (found.fundamental is None) == (walls == 1)


def test_every_plane_obeys_one_epipolar_constraint_and_a_moving_thing_is_left_out():
    rng = np.random.default_rng(0)
    matches, _ = Street(walls=3).matches(rng)
    sign = rng.uniform(100, 160, (20, 2))
    found = split(np.vstack([matches, np.hstack([sign, sign + np.array([10, 150])])]), SIZES)
    assert len(found.homographies) == 3
    assert not found.labels[-20:].any()
    anywhere = rng.uniform(0, SIZE, (20, 2))
    for homography in found.homographies:
        assert (
            epipolar.errors(found.fundamental, anywhere, homographies.apply(homography, anywhere)).max()
            < 1e-6
        )


def test_true_matches_on_no_plane_are_outliers():
    matches, truth = Street(walls=2, false_share=0, bushes=25).matches(np.random.default_rng(3))
    found = split(matches, SIZES)
    assert len(found.homographies) == 2
    assert (found.labels[truth == 0] == 0).mean() > 0.7


def test_order_repeats_and_a_photos_resolution_change_nothing():
    matches, _ = Street(walls=2).matches(np.random.default_rng(5))
    rows, larger = np.tile(np.arange(len(matches))[::-1], 2), np.array([1, 1, 4, 4])
    again = split(matches[rows] * larger, SIZES * larger)
    assert (again.labels == split(matches, SIZES).labels[rows]).all()


@pytest.mark.parametrize(
    "matches",
    [
        np.zeros((0, 4)),
        np.ones((30, 4)),
        np.random.default_rng(0).uniform(0, SIZES, (200, 4)),
        np.hstack([np.random.default_rng(0).uniform(0, SIZE, (30, 2)), np.full((30, 2), 50)]),
    ],
    ids=["none", "one", "random", "all to one point"],
)
def test_matches_without_a_plane_are_all_outliers(matches):
    found = split(matches, SIZES)
    assert found.labels.tolist() == [0] * len(matches)
    assert found.homographies.shape == (0, 3, 3)
