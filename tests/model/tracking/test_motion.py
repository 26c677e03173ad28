import numpy as np

from partlift.geometry.pose import angle_between_deg, view_rotation
from partlift.model.tracking.motion import Turning


def followed(azimuths_deg, noise_deg):
    rng, sigma = np.random.default_rng(0), np.radians(np.full(3, 4.0))
    truth = np.column_stack([azimuths_deg, np.full(len(azimuths_deg), 15), np.zeros(len(azimuths_deg))])
    seen = view_rotation(truth + rng.normal(0, noise_deg, truth.shape))
    turning, smoothed = Turning.at(seen[0], sigma), [seen[0]]
    for rotation in seen[1:]:
        turning = turning.after(0.04).seeing(rotation, sigma)
        smoothed.append(turning.rotation)
    return (angle_between_deg(each, view_rotation(truth)) for each in (seen, np.array(smoothed)))


def test_a_steady_turn_is_smoothed_without_lag():
    raw, smoothed = followed(np.arange(200) * 1.8, noise_deg=3)
    assert smoothed[50:].mean() < raw.mean() / 2


def test_a_sudden_turn_is_caught_up_with():
    _, smoothed = followed(np.maximum(np.arange(150) - 75, 0) * 3.6, noise_deg=1)
    assert smoothed.max() < 25
    assert smoothed[110:].max() < 5


def test_the_flow_counts_only_beyond_its_doubt():
    still, sigma = Turning.at(np.eye(3), np.full(3, 0.05)), np.full(3, 0.02)
    slight, sudden = (still.after(0.2, (np.array([0, turn, 0]), sigma)) for turn in (0.01, 0.3))
    assert angle_between_deg(slight.rotation, np.eye(3)) == 0
    assert 0.27 < np.radians(angle_between_deg(sudden.rotation, np.eye(3))) < 0.3
