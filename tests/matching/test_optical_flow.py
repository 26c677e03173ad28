import cv2
import numpy as np

from partlift.matching import optical_flow


def test_a_point_is_followed_only_where_it_can_be_followed_home():
    first = cv2.GaussianBlur(np.random.default_rng(0).integers(0, 255, (80, 160), np.uint8), (0, 0), 1.5)
    second = np.roll(first, (2, 12), axis=(0, 1))
    second[:, 90:] = 128
    points = np.array([[30.0, 40], [115, 40]])
    ends, good = optical_flow.follow(first, second, points, points + np.array([11, 1]), 0.5, maxLevel=0)
    assert good.tolist() == [True, False]
    np.testing.assert_allclose(ends[0], [42, 42], atol=0.1)
