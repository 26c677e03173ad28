import numpy as np

from partlift.geometry.pose import angle_between_deg, view_angles_deg, view_rotation
from partlift.parts.templates import Templates


def test_templates_cover_the_views_that_were_seen_and_not_the_rest():
    seen = view_rotation(np.column_stack([np.linspace(-30, 30, 20), np.full(20, 40), np.zeros(20)]))
    views = Templates.covering(seen, 4.0, 300, np.random.default_rng(0)).views
    np.testing.assert_allclose(np.linalg.det(views), 1, atol=1e-5)
    assert angle_between_deg(seen[:, None], views).min(axis=1).max() < 8
    azimuths, elevations, _ = view_angles_deg(views).T
    assert not ((azimuths > 135) & (azimuths < 225)).any()
    assert elevations.min() > 10
