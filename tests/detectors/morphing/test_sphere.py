import numpy as np
import pytest

from partlift.detectors.morphing.sphere import Sphere, key_frames, projections

RING = np.column_stack([np.arange(0, 360, 20.0), 10 + 5 * np.sin(np.arange(18))])
DOME = np.vstack([RING, [(azimuth, 40.0) for azimuth in range(0, 360, 45)], [(0, 85.0)]])


@pytest.mark.parametrize(("keys", "corners"), [(RING, 2), (DOME, 3)])
def test_morphing_puts_every_point_where_a_camera_between_the_key_views_sees_it(keys, corners):
    rng, sphere = np.random.default_rng(0), Sphere.through(keys)
    points, wanted = rng.normal(size=(7, 3)), rng.uniform((0, 20), (360, 80), (50, 2))
    places = sphere.places(wanted)
    blended = np.einsum("pkci,pc->pik", sphere.prewarped(points)[places.faces], places.blends)
    assert sphere.faces.shape[1] == corners
    assert np.allclose(places.postwarps @ blended, projections(places.angles_deg) @ points.T)
    assert np.allclose(places.angles_deg[:, : corners - 1], wanted[:, : corners - 1])


def test_a_view_below_the_sphere_moves_to_its_rim():
    assert 4 < Sphere.through(DOME).places(np.array([[33.0, -30]])).angles_deg[0, 1] < 16


def test_a_gap_in_a_ring_gets_key_views_and_close_frames_do_not():
    frames = np.column_stack([np.arange(0, 290, 2.0), np.zeros(145)])
    azimuths = np.sort(Sphere.through(frames[key_frames(frames)]).angles_deg[:, 0])
    gaps = np.diff(azimuths, append=360)
    assert 13 <= gaps.min() <= gaps.max() <= 27
