from dataclasses import dataclass, field, replace
from typing import Any

import cv2
import numpy as np
import pytest

import partlift
from partlift.data.dataset import Category
from partlift.data.detection import Part
from partlift.geometry import boxes
from partlift.geometry.pose import angle_between_deg
from partlift.parts.alignment import Sighting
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
    with pytest.raises(partlift.InputError, match="time is nan"):
        tracker.update(frame, np.nan)


@dataclass(frozen=True, eq=False)
class Counted:
    """A head that notes each call. With `plain` it is of a method that has no landmarks."""

    head: Any
    plain: bool = False
    calls: list = field(default_factory=list)

    category = property(lambda self: self.head.category)
    shape = property(lambda self: None if self.plain else self.head.shape)

    def find(self, look, min_score):
        self.calls.append(len(look.scales.levels(*look.size)))
        return [self._told(each) for each in self.head.find(look, min_score)]

    def align(self, look, box):
        self.calls.append("align")
        return self._told(self.head.align(look, box))

    def _told(self, sighting):
        parts = (Part(0, 1.0, boxes.corners(sighting.box)),)
        return replace(sighting, alignment=None, parts=parts) if self.plain else sighting


def tracked(model, frames, step=1 / 30, plain=False, **options):
    head = Counted(model.stored.heads[0], plain)
    tracker = partlift.Model(replace(model.stored, heads=(head,))).tracker(**options)
    return [tracker.update(pixels, index * step) for index, pixels in enumerate(frames)], head.calls


@pytest.fixture(scope="module")
def drive():
    return list(scenes.clip(30, fps=30))


@pytest.fixture(scope="module")
def empty(drive):
    """Another place, with no truck."""
    return next(scenes.clip(1, 0, seed=4, size=drive[0].pixels.shape[1::-1])).pixels


def pasted(scene, backdrop):
    left, top, right, bottom = boxes.sides(scene.truth[0].bbox).astype(int)
    pixels = backdrop.copy()
    pixels[top:bottom, left:right] = scene.pixels[top:bottom, left:right]
    return pixels


def test_few_frames_are_searched_and_the_others_are_as_good(truck_model, drive):
    found, calls = tracked(truck_model, [scene.pixels for scene in drive])
    assert len(calls) <= len(drive) / 4

    def errors(results):
        pairs = [(each[0], scene.truth[0]) for each, scene in zip(results, drive, strict=True)]
        assert all(boxes.iou(said.bbox, true.bbox) > 0.6 for said, true in pairs)
        gaps_px = [
            np.linalg.norm(said.keypoints[:, :2] - true.keypoints[:, :2], axis=1) for said, true in pairs
        ]
        turns = [angle_between_deg(said.viewpoint.rotation, true.viewpoint.rotation) for said, true in pairs]
        return np.array([np.median(gaps_px), np.median(turns)])

    assert (errors(found) < errors([truck_model.detect(scene.pixels) for scene in drive]) + 2).all()
    assert {each[0].track_id for each in found} == {1}


def test_an_object_is_reported_from_when_it_comes_until_it_goes(truck_model, drive, empty):
    found, calls = tracked(truck_model, [empty] * 10 + [pasted(drive[0], empty)] * 4 + [empty] * 3)
    assert [len(each) for each in found] == [0] * 10 + [1] * 4 + [0] * 3
    assert len(calls) == 3


def test_a_cut_is_searched_at_once_and_no_number_crosses_it(truck_model, drive, empty):
    other = pasted(drive[25], empty)
    found, _ = tracked(truck_model, [scene.pixels for scene in drive[:3]] + [other])
    assert found[3][0].track_id not in {each.track_id for each in found[2]}
    np.testing.assert_allclose(found[3][0].bbox, truck_model.detect(other)[0].bbox)


def test_a_method_with_no_landmarks_has_its_box_and_parts_carried(truck_model, drive):
    found, calls = tracked(
        truck_model, [np.roll(drive[0].pixels, 3 * i, axis=1) for i in range(6)], plain=True
    )
    assert len(calls) == 1
    np.testing.assert_allclose(found[5][0].bbox - found[0][0].bbox, (15, 0, 0, 0), atol=0.5)
    np.testing.assert_allclose(found[5][0].parts[0].polygon, boxes.corners(found[5][0].bbox), atol=1e-6)


def test_a_camera_that_drops_frames_keeps_its_key_frames_apart(truck_model, drive):
    frames = [np.roll(drive[0].pixels, 3 * i, axis=1) for i in range(6)]
    assert [len(tracked(truck_model, frames, step=0.2, fps=fps)[1]) for fps in (None, 30)] == [6, 1]


class Shortsighted:
    """Finds whatever is not black, but only in a search that has a fine level."""

    category, shape = Category(1, "patch"), None

    def find(self, look, min_score):
        box = np.array(cv2.boundingRect(look.pixels.max(axis=2)), float)
        return [Sighting(box, 0.9, None)] if len(look.scales.levels(*look.size)) > 1 else []

    def align(self, look, box):
        return Sighting(box, 0.9, None)


def test_a_small_object_in_a_large_frame_is_kept_between_full_searches(truck_model, drive):
    frames = np.zeros((9, 720, 1280, 3), np.uint8)
    frames[:, 300:380, 500:580] = drive[0].pixels[100:180, 60:140]
    frames[4:, :40, :40] = 90  # Something else comes, and then brightens.
    frames[8:, :40, :40] = 180
    model = partlift.Model(replace(truck_model.stored, heads=(Shortsighted(),)))
    found, calls = tracked(model, frames, step=0.07)
    assert [[each.track_id for each in frame] for frame in found] == [[1]] * 9
    assert calls == [2, 1, "align", 1, "align"]
