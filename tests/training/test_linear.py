from dataclasses import replace

import numpy as np
import pytest

import partlift
from partlift.data import formats, photos
from partlift.detectors.synthesis.teacher import Teacher
from partlift.geometry import boxes


@pytest.fixture(scope="module")
def model(trucks, tmp_path_factory):
    path = tmp_path_factory.mktemp("linear") / "truck.partlift"
    partlift.train(replace(trucks[0], photos=trucks[0].photos[:30]), path, parts="linear", effort=0.1)
    return partlift.load(path)


@pytest.fixture(scope="module")
def largest(trucks):
    return max(trucks[1].objects("truck"), key=lambda each: boxes.area(each[1].box))


def test_it_finds_and_poses_trucks_on_hog(model, trucks):
    figures = partlift.evaluate(model, trucks[1]).figures
    assert model.stored.features.name == "hog"
    assert figures["ap50"] > 75 and figures["pck10_visible"] > 75
    assert figures["viewpoint_median_unaligned"] < 12 and figures["visibility"] > 85
    assert model.held_out["truck"].figures["pck10_visible"] > 50


def test_a_box_with_nothing_in_it_scores_low(model, largest):
    photo, label = largest
    pixels = photos.load(photo).pixels
    blank = np.full_like(pixels, 128)
    assert (
        model.detect(pixels, boxes=[label.box])[0].score
        > 0.5
        > model.detect(blank, boxes=[label.box])[0].score
    )


def test_ample_time_gives_the_whole_search_and_none_its_first_shapes(model, largest):
    photo, label = largest

    def landmarks(**options):
        return np.array([found.keypoints for found in model.detect(photo, **options)])

    np.testing.assert_allclose(landmarks(budget_ms=1e9), landmarks(), atol=1e-2)
    hurried = landmarks(boxes=[label], budget_ms=1e-6)
    np.testing.assert_allclose(hurried, landmarks(boxes=[label], templates=20), atol=1e-2)
    assert np.abs(hurried - landmarks(boxes=[label])).max() > 0.1


@pytest.mark.parametrize("size", [(1, 1), (3, 400), (40, 30)])
def test_a_photo_of_any_size_can_be_searched(model, size):
    pixels = np.full((*size, 3), 90, np.uint8)
    assert model.detect(pixels) == []
    assert np.isfinite(model.detect(pixels, boxes=[[0, 0, *size[::-1]]], templates=1)[0].keypoints).all()


def test_info_draws_the_basis_the_templates_and_the_synthesized_shapes(model, tmp_path):
    assert "linear parts, over 500 shapes" in partlift.info(model, draw=tmp_path / "drawn")
    drawn = {path.name: photos.load(path).pixels for path in (tmp_path / "drawn").iterdir()}
    assert set(drawn) == {f"truck-{name}.png" for name in ("basis", "templates", "synthesized")}
    assert all((pixels > 200).mean() > 0.002 for pixels in drawn.values())


@pytest.mark.parametrize("parts", ["linear", "network"])
def test_labels_without_photos_add_their_shapes(trucks, tmp_path, monkeypatch, parts):
    monkeypatch.setattr(Teacher, "practise", lambda *_: None)  # The networks need not be good here.
    few, others = (replace(trucks[0], photos=trucks[0].photos[span]) for span in (slice(8), slice(8, None)))
    formats.write(others, tmp_path / "more.json")
    options = {"parts": parts, "features": "hog", "effort": 0.01, "shape_set": tmp_path / "more.json"}
    (head,) = partlift.train(few, **options, no_retrain=parts == "network").stored.heads
    own, more = (len(list(each.objects("truck"))) for each in (few, others))
    assert 2 * own + more < len(getattr(head, "aligner", head).templates) <= 2 * (own + more)


def test_a_category_with_boxes_alone_is_refused(trucks):
    def boxes_only(photo):
        return replace(photo, labels=tuple(replace(label, flags=0 * label.flags) for label in photo.labels))

    with pytest.raises(partlift.InputError, match='"truck" has boxes alone'):
        partlift.train(replace(trucks[0], photos=tuple(map(boxes_only, trucks[0].photos))), parts="linear")
