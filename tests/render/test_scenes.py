import numpy as np
import pytest

from partlift.data import formats, photos
from partlift.geometry.pose import angle_between_deg
from partlift.render import scenes

NAMES = scenes.TRUCK.landmarks


@pytest.fixture(scope="module")
def stills():
    return list(scenes.stills(40))


def test_the_seed_alone_decides_a_scene(stills):
    np.testing.assert_array_equal(next(scenes.stills(1)).pixels, stills[0].pixels)
    assert (next(scenes.stills(1, seed=1)).pixels != stills[0].pixels).any()


def test_scenes_hold_every_case(stills):
    truth = [found for scene in stills for found in scene.truth]
    assert {len(scene.truth) for scene in stills} == {0, 1, 2}
    assert {state for found in truth for state in found.visibility} == {
        "visible",
        "self_occluded",
        "occluded",
    }
    assert any((label.flags == 0).any() for scene in stills for label in scene.photo.labels)
    assert {int(found.viewpoint.azimuth // 90) for found in truth} == {0, 1, 2, 3}


def test_the_truth_projects_onto_the_labels_and_is_symmetric(stills):
    for scene in stills:
        for label in (label for label in scene.photo.labels if not label.crowd):
            (found,) = (found for found in scene.truth if found.annotation_id == label.id)
            projected = scene.photo.camera.project(found.pose.apply(found.shape_3d))
            np.testing.assert_allclose(projected[label.flags > 0], label.points_px[label.flags > 0])
            np.testing.assert_allclose(found.shape_3d[list(scenes.TRUCK.mirror)] * (1, -1, 1), found.shape_3d)


def test_flags_agree_with_the_picture_and_the_viewpoint(stills):
    reds = []
    for scene in stills:
        for found in scene.truth:
            if 40 < found.viewpoint.azimuth < 140:
                assert found.visibility[NAMES.index("right_back_wheel")] == "self_occluded"
                assert found.visibility[NAMES.index("left_back_wheel")] != "self_occluded"
            x, y, flag = found.keypoints[NAMES.index("left_taillight")]
            if flag == 2 and 120 < found.viewpoint.azimuth < 240:
                reds.append(scene.pixels[int(y), int(x)].astype(int))
    assert len(reds) > 5
    assert all(red > 3 * green for red, green, _ in reds)


@pytest.mark.parametrize("truth", [True, False])
def test_written_scenes_read_back(stills, tmp_path, truth):
    first = formats.read(scenes.write(stills[:3], tmp_path, truth=truth).source).photos[0]
    np.testing.assert_allclose(first.labels[0].points_px, stills[0].photo.labels[0].points_px, atol=0.01)
    assert ("viewpoint" in first.labels[0].extra) == truth
    assert (first.camera is not None) == truth
    assert np.abs(photos.load(first).pixels.astype(int) - stills[0].pixels).mean() < 4


def test_five_trucks_move_smoothly_and_keep_their_ids():
    before, after = scenes.clip(2, objects=5)
    assert [found.track_id for found in after.truth] == [1, 2, 3, 4, 5]
    for a, b in zip(before.truth, after.truth, strict=True):
        assert 0 < angle_between_deg(a.rotation, b.rotation) < 3
        assert 0 < np.linalg.norm(a.translation - b.translation) < 0.3


def test_a_truck_goes_behind_the_occluder_and_returns():
    assert [len(scene.truth) for scene in scenes.clip(5, occluder=True, fps=1)] == [1, 1, 0, 1, 1]
