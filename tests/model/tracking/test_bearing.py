import numpy as np

from partlift.geometry.pose import angle_between_deg, view_rotation
from partlift.model.tracking.identity import Trace
from partlift.model.tracking.track import Track
from partlift.parts.alignment import Alignment, Sighting
from partlift.shape.fitting import fit
from partlift.shape.frames import Frames

BOX = np.array([100.0, 80, 120, 80])


def sighting(shape, azimuth_deg):
    view = view_rotation(np.array([[azimuth_deg, 15.0, 0]]))
    points = 120 * shape.mean @ view[:, :2].swapaxes(1, 2) + (160, 120)
    sigma = np.full(points.shape[:2], 3.0)
    fits = fit(shape, points, sigma, Frames.one(320, 240), view)
    return Sighting(BOX, 0.9, Alignment(np.ones(1), fits, points, sigma, sigma > 0, points, sigma, 0.0))


def errors_deg(shape, said):
    trace = Trace.of(Sighting(BOX, 0.9, None), np.zeros((240, 320, 3), np.uint8))
    track = Track(1, shape, trace, 0.0)
    views = [
        track.follow(sighting(shape, each), trace, i / 10, 500.0).alignment.fits[0]
        for i, each in enumerate(said)
    ]
    return angle_between_deg(
        np.array([each.sight_from_object for each in views]), view_rotation(np.array([60.0, 15, 0]))
    )


def test_frames_that_take_the_front_for_the_back_are_outvoted(truck_model):
    assert errors_deg(truck_model.shapes["truck"], [60] * 6 + [240, 240, 60, 240, 60]).max() < 15


def test_a_track_that_began_back_to_front_turns_round(truck_model):
    errors = errors_deg(truck_model.shapes["truck"], [240, 240] + [60] * 8)
    assert errors[0] > 150
    assert errors[6:].max() < 15
