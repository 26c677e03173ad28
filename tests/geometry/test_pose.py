import numpy as np
from hypothesis import given
from hypothesis import strategies as st

from partlift.geometry.camera import Camera
from partlift.geometry.pose import Pose, Viewpoint, angle_between_deg, camera_from_sight

viewpoints = st.builds(Viewpoint, st.floats(0, 360), st.floats(-90, 90), st.floats(-180, 180))
sideways = st.floats(-0.6, 0.6)


@given(viewpoints)
def test_a_viewpoint_comes_back_from_its_rotation(viewpoint):
    assert angle_between_deg(Viewpoint.of(viewpoint.rotation).rotation, viewpoint.rotation) < 1e-4


def test_azimuth_0_faces_the_front_and_90_the_left_side():
    np.testing.assert_allclose(Viewpoint(0, 0, 0).rotation, [[0, 1, 0], [0, 0, -1], [-1, 0, 0]], atol=1e-12)
    np.testing.assert_allclose(Viewpoint(90, 0, 0).rotation @ (0, 1, 0), (0, 0, -1), atol=1e-12)
    assert (Viewpoint(0, 30, 0).rotation @ (0, 0, 1))[2] < 0  # From above, the top is nearer.


@given(viewpoints, sideways, sideways)
def test_a_viewpoint_is_relative_to_the_line_of_sight(viewpoint, x, y):
    place = np.array([x, y, 1.0])
    turn = camera_from_sight(place)
    np.testing.assert_allclose(turn[:, 2], place / np.linalg.norm(place), atol=1e-12)
    np.testing.assert_allclose(
        Pose(turn @ viewpoint.rotation, place).sight_from_object, viewpoint.rotation, atol=1e-9
    )


@given(sideways, sideways, st.sampled_from([(), (-0.25, 0.08, 0.001, -0.002, 0.0)]))
def test_a_pixel_s_ray_leads_back_to_its_point(x, y, distortion):
    camera, point = Camera(700, 690, 320, 250, distortion), np.array([[x, y, 1.0]])
    np.testing.assert_allclose(camera.rays(camera.project(3 * point)), point, atol=1e-6)
