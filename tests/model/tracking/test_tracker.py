import cv2
import numpy as np
import pytest

import partlift
from partlift.geometry import boxes
from partlift.geometry.pose import angle_between_deg
from partlift.render import scenes


def test_a_truck_keeps_its_number_through_an_occlusion_and_at_another_frame_size(truck_model):
    tracker, numbers, errors = truck_model.tracker(), [], []
    for index, scene in enumerate(scenes.clip(50, fps=10)):
        zoom = 1 if index < 40 else 2
        pixels = np.full_like(scene.pixels, 90) if 18 <= index < 25 else scene.pixels
        for found in tracker.update(cv2.resize(pixels, None, fx=zoom, fy=zoom), index / 10):
            assert (found.frame, found.time) == (index, index / 10)
            for label in scene.photo.labels:
                if boxes.iou(found.bbox / zoom, label.box) > 0.5:
                    numbers.append((index, found.track_id))
                    truth = partlift.Viewpoint(**label.extra["viewpoint"])
                    errors.append(angle_between_deg(found.viewpoint.rotation, truth.rotation))
    assert (numbers[0][0], numbers[-1][0]) == (0, 49)
    assert len({number for _, number in numbers}) == 1
    assert np.median(errors) < 15


def test_time_cannot_run_backward(truck_model):
    tracker, frame = truck_model.tracker(), np.zeros((48, 64, 3), np.uint8)
    tracker.update(frame, 1.0)
    with pytest.raises(partlift.InputError, match="in order"):
        tracker.update(frame, 0.5)
