import json
import runpy
from dataclasses import replace
from pathlib import Path

import numpy as np
import pytest

from partlift.data import formats, results
from partlift.data.dataset import Label, Photo
from partlift.data.detection import Detection
from partlift.geometry.pose import Viewpoint
from partlift.metrics.detection import detection_figures, rank
from partlift.metrics.landmarks import landmark_errors, landmark_figures, paired
from partlift.metrics.rules import Rules

SQUARE = np.array([[10.0, 10], [90, 10], [90, 90], [10, 90]])
HALF_TURN = Rules(
    "thing", orders=np.array([[0, 1, 2, 3], [2, 3, 0, 1]]), turns=np.array([np.eye(3), np.diag([-1, -1, 1])])
)


def label(id=1, box=(0, 0, 100, 100), crowd=False, **extra):
    return Label(id, "thing", np.array(box, float), SQUARE, np.full(4, 2), crowd, extra)


def detection(score=0.9, box=(0, 0, 100, 100), points=SQUARE, **fields):
    keypoints = np.column_stack([points, np.full(len(points), 2)])
    return Detection(
        category="thing", category_id=1, score=score, bbox=np.array(box, float), keypoints=keypoints, **fields
    )


def photo(*labels, folder="a"):
    return Photo(folder, f"{folder}/1.jpg", Path(folder, "1.jpg"), 640, 480, labels)


def noisy_result(photo, label, rng):
    spread = label.box[2:].max() * rng.uniform(0.01, 0.1)
    angles = np.array(list(label.extra.get("viewpoint", dict.fromkeys("aet", 0)).values())) + rng.normal(
        0, 9, 3
    )
    points = label.points_px + rng.normal(0, spread, label.points_px.shape)
    return Detection(
        category=label.category,
        category_id=1,
        score=round(rng.random(), 1),  # Ties must be settled as the reference settles them.
        bbox=np.abs(label.box + rng.normal(0, 1.5 * spread, 4)),
        keypoints=np.column_stack([points, rng.integers(1, 3, len(points))]),
        sigma=np.full(len(points), spread),
        viewpoint=Viewpoint(*(angles + np.array([20 + 180 * (rng.random() < 0.2), 0, 0]))),
        rotation=np.eye(3),
        translation=np.array(label.extra.get("translation", [0, 0, 1])) + rng.normal(0, 1, 3),
        file_name=photo.file_name,
        image_id=photo.id,
        annotation_id=label.id,
    )


@pytest.mark.parametrize("name", ["voc/car", "voc/chair", "kitti/vehicle", "cubes/cube"])
def test_figures_equal_the_reference_scorers(shared, tmp_path, name):
    reference = runpy.run_path(str(shared / "tools/score.py"))
    truth, rng = shared / f"data/{name}_test.json", np.random.default_rng(0)
    dataset = formats.read(truth)
    rules = Rules(dataset.categories[0].name)
    found = [
        [noisy_result(photo, label, rng) for label in photo.labels for _ in range(rng.integers(3))]
        for photo in dataset.photos
    ]
    if rules.category == "cuboid":
        rules = replace(rules, orders=np.array(reference["cuboid_orders"]()))
        found = [[replace(d, keypoints=d.keypoints[rng.choice(rules.orders)]) for d in ds] for ds in found]
    records = [[results.to_record(d) for d in detections] for detections in found]
    found = [[results.from_record(record) for record in of_photo] for of_photo in records]
    path = tmp_path / "result.json"
    path.write_text(json.dumps([record for of_photo in records for record in of_photo]))

    assert landmark_figures(paired(dataset.photos, found, rules), rules) == reference["landmarks"](
        truth, path
    )
    assert detection_figures(rank(dataset.photos, found, rules), rules) == reference["detection"](truth, path)


def test_a_turned_reading_of_a_symmetric_object_is_right():
    pairs = [
        (
            label(viewpoint=Viewpoint(40 * i, 10, 0)),
            detection(
                points=np.roll(SQUARE, 2 * (i % 2), 0), viewpoint=Viewpoint(40 * i + 180 * (i % 2), 10, 0)
            ),
        )
        for i in range(9)
    ]
    plain, symmetric = landmark_figures(pairs, Rules("thing")), landmark_figures(pairs, HALF_TURN)
    assert plain["pck10_all"] == plain["viewpoint_within10"] == 55.6
    assert symmetric["pck05_all"] == symmetric["viewpoint_within10"] == 100
    assert symmetric["viewpoint_median_unaligned"] == 0


def test_each_detection_is_a_hit_a_miss_or_ignored():
    labels = label(1), label(2, (200, 0, 100, 100), crowd=True), label(3, (400, 0, 100, 100), difficult=1)
    found = [
        detection(0.6),
        detection(0.9),
        detection(0.8, (210, 0, 50, 50)),
        detection(0.7, (400, 0, 100, 100)),
    ]
    ranking = rank([photo(*labels)], [found], Rules("thing"))
    assert [match.outcome for match in ranking.matches] == ["hit", "ignored", "ignored", "miss"]
    assert ranking.scores.tolist() == [0.9, 0.6]
    assert len(ranking.wanted) == 1


def test_photos_of_one_name_in_two_folders_are_kept_apart():
    ranking = rank([photo(label()), photo(folder="b")], [[], [detection()]], Rules("thing"))
    assert detection_figures(ranking, Rules("thing"))["ap50"] == 0


def test_small_objects_count_once_the_minimum_is_lowered():
    photos, found = [photo(label(box=(0, 0, 20, 20)))], [[detection(box=(0, 0, 20, 20))]]
    lowered = Rules("thing", min_side_px=0)
    assert detection_figures(rank(photos, found, Rules("thing")), Rules("thing")) == {"objects": 0}
    assert detection_figures(rank(photos, found, lowered), lowered)["ap50"] == 100


def test_nothing_to_measure_gives_counts_alone():
    rules = Rules("thing")
    assert landmark_figures([], rules) == {"objects": 0, "missing": 0}
    assert detection_figures(rank([photo(label())], [[]], rules), rules) == {"objects": 1, "ap50": 0}
    box_only = replace(label(), points_px=np.zeros((0, 2)), flags=np.zeros(0, int))
    found = [[detection(1.0, points=np.zeros((0, 2)), annotation_id=1)]]
    assert landmark_figures(paired([photo(box_only)], found, rules), rules) == {"objects": 1, "missing": 0}
    assert detection_figures(rank([photo(box_only)], found, rules), rules) == {
        "objects": 1,
        "ap50": 100,
        "calibration_error": 0,
    }


def test_an_objects_error_is_a_share_of_its_box():
    errors = landmark_errors(
        [(label(), detection(points=SQUARE + np.array([3, 4]))), (label(), None)], Rules("thing")
    )
    np.testing.assert_allclose(errors.per_object, [0.05, np.inf])
