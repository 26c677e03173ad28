import numpy as np
import pytest

from partlift import Camera
from partlift.render.raster import rasterize

CAMERA = Camera.centred(40, 48, 32)


@pytest.mark.parametrize("seed", range(5))
def test_the_nearest_triangle_and_its_point_agree_with_casting_a_ray_per_pixel(seed):
    vertices = np.random.default_rng(seed).uniform((-3, -3, 1), (3, 3, 6), (18, 3))
    faces = np.arange(18).reshape(6, 3)
    rays = CAMERA.rays(np.stack(np.meshgrid(np.arange(48), np.arange(32)), axis=-1) + 0.5)
    weights = np.einsum("hwi,fij->hwfj", rays, np.linalg.inv(vertices[faces]))
    nearness = np.where((weights >= 0).all(axis=-1), weights.sum(axis=-1), 0)
    hit = nearness.max(axis=-1) > 0

    raster = rasterize(CAMERA.project(vertices), vertices[:, 2], faces, (48, 32))

    np.testing.assert_array_equal(raster.face, np.where(hit, nearness.argmax(axis=-1), -1))
    expected = rays[hit] / nearness.max(axis=-1)[hit, None]
    np.testing.assert_allclose(raster.interpolate(vertices)[hit], expected, atol=1e-4)


def test_edges_through_pixel_centres_leave_no_seam():
    square = np.array([[0.5, 0.5], [9.5, 0.5], [9.5, 9.5], [0.5, 9.5]])
    raster = rasterize(square, np.array([1.0, 3, 7, 2]), np.array([[0, 1, 2], [0, 3, 2]]), (10, 10))
    assert (raster.face >= 0).all()


@pytest.mark.parametrize(("x", "depth"), [(np.nan, 1), (np.inf, 1), (0, -1), (0, 0), (0, np.nan), (9, 1)])
def test_a_triangle_that_is_undefined_flat_or_behind_the_camera_is_left_out(x, depth):
    corners = np.array([[x, 0], [9, 0], [9, 9]], float)
    assert (rasterize(corners, np.array([depth, 1, 1]), np.array([[0, 1, 2]]), (10, 10)).face == -1).all()


def test_a_huge_triangle_fills_the_picture():
    corners = np.array([[-1e12, -1e12], [1e12, -1e12], [0, 1e12]])
    assert (rasterize(corners, np.ones(3), np.array([[0, 1, 2]]), (10, 10)).face == 0).all()
