import pickle

import numpy as np
import pytest
from PIL import Image

import partlift
from partlift.data import photos
from partlift.geometry import boxes
from partlift.geometry.pose import camera_from_sight


@pytest.fixture(scope="module")
def photo(trucks):
    return next(photo for photo in trucks[1].photos if len(photo.labels) == 1)


def test_a_result_agrees_with_itself(truck_model, photo):
    found = truck_model.detect(photo.path)[0]
    projected = found.intrinsics.project(found.pose.apply(found.landmarks_3d))
    np.testing.assert_allclose(projected, found.keypoints[:, :2], atol=0.01)
    np.testing.assert_allclose(
        camera_from_sight(found.translation) @ found.viewpoint.rotation, found.rotation, atol=1e-6
    )
    assert [state == "visible" for state in found.visibility] == list(found.keypoints[:, 2] == 2)
    assert "self_occluded" in found.visibility
    assert np.linalg.eigvalsh(found.pose_covariance).min() > 0
    assert (found.sigma > 0).all()
    assert found.unit == "model"


def test_a_turned_photo_reads_alike_from_a_path_an_image_and_an_array(truck_model, photo, tmp_path):
    pixels, exif = photos.load(photo).pixels, Image.Exif()
    exif[274] = 6
    Image.fromarray(np.rot90(pixels)).save(tmp_path / "turned.png", exif=exif)
    expected = truck_model.detect(pixels)[0].keypoints
    with Image.open(tmp_path / "turned.png") as image:
        for source in (tmp_path / "turned.png", image):
            np.testing.assert_array_equal(truck_model.detect(source)[0].keypoints, expected)
    (listed,) = partlift.detect(truck_model, [tmp_path / "turned.png"])
    np.testing.assert_array_equal(listed.keypoints, expected)


def test_each_box_gets_one_result_even_outside_the_photo(truck_model, photo):
    given = [photo.labels[0].box, [0, 0, 1, 1], [5000, 5000, 40, 40], [-1e5, -1e5, 3e5, 3e5]]
    found = truck_model.detect(photo, boxes=given)
    assert len(found) == 4
    assert all(
        np.isfinite(each.keypoints).all() and np.isfinite(each.pose_covariance).all() for each in found
    )
    assert found[0].score > 0.5 > found[2].score


def test_a_higher_threshold_only_leaves_results_out(truck_model, trucks):
    for photo in trucks[1].photos[:5]:
        every, sure = (truck_model.detect(photo, min_score=least) for least in (0.01, 0.5))
        assert [each.score for each in every if each.score >= 0.5] == [each.score for each in sure]


def test_a_size_and_a_camera_place_it_in_metres(truck_model, photo):
    truth = photo.labels[0].extra
    found = truck_model.detect(photo, size={"length": truth["size"][0]})[0]
    assert (found.unit, found.intrinsics.fx) == ("metre", photo.camera.fx)
    assert np.linalg.norm(found.translation - truth["translation"]) < 0.15 * np.linalg.norm(
        truth["translation"]
    )


def test_an_object_that_fills_a_large_photo_is_found(truck_model, photo):
    large = Image.fromarray(photos.load(photo).pixels).resize((4000, 3000))
    assert boxes.iou(truck_model.detect(large)[0].bbox / 12.5, photo.labels[0].box) > 0.6


@pytest.mark.parametrize("shape", [(1, 1, 3), (3, 900, 3), (40, 30)])
def test_a_blank_photo_of_any_shape_has_no_objects(truck_model, shape):
    assert truck_model.detect(np.zeros(shape, np.uint8)) == []


def test_a_model_can_be_sent_to_another_process(truck_model, photo):
    assert (
        pickle.loads(pickle.dumps(truck_model)).detect(photo)[0].score == truck_model.detect(photo)[0].score
    )


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"category": "car"}, 'no category "car". It has: truck'),
        ({"boxes": [1, 2, 3, 4]}, "is not a box"),
        ({"boxes": [[1, 2, 0, 4]]}, "is not a box"),
        ({"min_score": 50}, "from 0 to 1"),
    ],
)
def test_a_wrong_call_says_what_is_wrong(truck_model, photo, options, message):
    with pytest.raises(partlift.InputError, match=message):
        truck_model.detect(photo, **options)
