import itertools
import json
from dataclasses import replace

import cv2
import numpy as np
import pytest

import partlift
from partlift.cli import main
from partlift.data import formats, photos
from partlift.geometry.pose import Viewpoint
from partlift.render import scenes
from partlift.shape.symmetry import renumbering, upright_turns
from partlift.tasks.categorization import outreach
from partlift.tasks.categorization.subjects import Subject
from partlift.tasks.label_fits import fitted, reread
from partlift.training import trainer

KINDS = "disc", "bar", "post"
CORNERS = np.array(list(itertools.product((0.5, -0.5), repeat=3)))
NAMES = [
    "_".join(words) for words in itertools.product(("front", "rear"), ("left", "right"), ("top", "bottom"))
]
SIDES = [
    (2, 0, 1, 3),
    (0, 4, 5, 1),
    (6, 2, 3, 7),
    (6, 4, 0, 2),
]  # Front, left, right, top; clockwise from outside.


def front_of(kind, rng):
    face, ink = np.full((64, 64, 3), rng.integers(120, 250, 3), np.uint8), rng.integers(0, 70, 3).tolist()
    if kind == "disc":
        return cv2.circle(face, (32, 32), 18, ink, -1)
    return cv2.rectangle(face, *{"bar": [(8, 24), (56, 40)], "post": [(24, 8), (40, 56)]}[kind], ink, -1)


def write_boxes(folder, count, azimuths_deg, seed):
    """Boxes that differ only in the mark on their front."""
    rng, images, annotations = np.random.default_rng(seed), [], []
    for index in range(count):
        view = Viewpoint(rng.choice([-1, 1]) * rng.uniform(*azimuths_deg), rng.uniform(12, 30), 0)
        in_camera = CORNERS * rng.uniform(0.85, 1.15, 3) @ view.rotation.T + (0, 0, 5)
        points = (300 * in_camera[:, :2] / in_camera[:, 2:] + rng.uniform(60, 100, 2)).astype(np.float32)
        pixels = cv2.resize(rng.integers(0, 256, (14, 14, 3), np.uint8), (160, 160))
        flags = np.ones(8)
        for side in SIDES:
            if cv2.contourArea(points[list(side)], oriented=True) > 0:
                face = front_of(KINDS[index % 3], rng)
                face = face if side == SIDES[0] else np.full_like(face, face[0, 0])
                warp = cv2.getPerspectiveTransform(
                    np.float32([[0, 0], [63, 0], [63, 63], [0, 63]]), points[list(side)]
                )
                cv2.warpPerspective(face, warp, (160, 160), pixels, borderMode=cv2.BORDER_TRANSPARENT)
                flags[list(side)] = 2
        cv2.imwrite(str(folder / f"{index}.png"), pixels)
        images.append({"id": index, "file_name": f"{index}.png", "width": 160, "height": 160})
        annotations.append(
            {
                "id": index,
                "image_id": index,
                "category_id": index % 3 + 1,
                "bbox": [*points.min(0).tolist(), *np.ptp(points, axis=0).tolist()],
                "keypoints": np.column_stack([points, flags]).ravel().tolist(),
            }
        )
    categories = [{"id": at + 1, "name": name, "keypoints": NAMES} for at, name in enumerate(KINDS)]
    path = folder / "labels.json"
    path.write_text(json.dumps({"images": images, "annotations": annotations, "categories": categories}))
    return formats.read(path)


@pytest.fixture(scope="module")
def frontal(tmp_path_factory):
    return write_boxes(tmp_path_factory.mktemp("frontal"), 24, (5, 30), seed=0)


@pytest.fixture(scope="module")
def oblique(tmp_path_factory):
    return write_boxes(tmp_path_factory.mktemp("oblique"), 12, (42, 55), seed=1)


@pytest.fixture(scope="module")
def normalized(frontal):
    return partlift.train_categorizer(frontal, pose="normalized", features="hog", true_landmarks=True)


def labels_of(dataset):
    return [label for photo in dataset.photos for label in photo.labels]


def accuracy(categorizer, dataset):
    results = partlift.categorize(categorizer, dataset).results
    return np.mean([a.category == b.category for a, b in zip(results, labels_of(dataset), strict=True)])


def edited(dataset, edit, **fields):
    photos = tuple(replace(photo, labels=tuple(map(edit, photo.labels))) for photo in dataset.photos)
    return replace(dataset, photos=photos, **fields)


def without_landmarks(dataset):
    return edited(dataset, lambda label: replace(label, flags=0 * label.flags, points_px=0 * label.points_px))


@pytest.mark.parametrize(
    ("pose", "classifier"), list(itertools.product(["normalized", "retargeted"], ["nn", "svm"]))
)
def test_aligned_representations_carry_over_to_unseen_viewpoints(
    frontal, oblique, tmp_path, pose, classifier
):
    options = {"pose": pose, "classifier": classifier, "features": "hog", "true_landmarks": True}
    partlift.train_categorizer(frontal, tmp_path / "kinds.partlift", **options)
    assert accuracy(tmp_path / "kinds.partlift", oblique) > 0.8


def test_synthesis_transfers_landmarks_to_unseen_viewpoints_better_than_the_photos_alone(frontal, oblique):
    def error_px(pose):
        categorizer = partlift.train_categorizer(
            frontal, pose=pose, classifier="nn", features="hog", rotations=[25]
        )
        results = partlift.categorize(categorizer, without_landmarks(oblique)).results
        gaps = [a.keypoints[:, :2] - b.points_px for a, b in zip(results, labels_of(oblique), strict=True)]
        return np.median(np.linalg.norm(gaps, axis=-1))

    assert error_px("synthesis") < 0.7 * error_px("agnostic")


def test_the_commands_choose_say_which_and_give_one_result_a_box(frontal, oblique, tmp_path, capsys):
    model, result = str(tmp_path / "kinds.partlift"), tmp_path / "result.json"
    assert (
        main(
            ["categorize", "train", str(frontal.source), "-o", model, "--true-landmarks", "--features", "hog"]
        )
        == 0
    )
    stored = partlift.load_categorizer(model).stored
    assert stored.shape.kind == "cuboid"
    assert stored.choice.accuracy >= max(choice.accuracy for choice in stored.tried) - 2
    assert f"with {stored.choice}" in capsys.readouterr().err
    assert main(["categorize", "predict", model, str(oblique.source), "-o", str(result)]) == 0
    records = json.loads(result.read_text())
    assert [(each["annotation_id"], each["category"]) for each in records] == [
        (at, KINDS[at % 3]) for at in range(12)
    ]
    assert all(1 / 3 < each["score"] <= 1 for each in records)
    assert main(["categorize", "predict", model, str(oblique.source), "-o", model]) == 2


def test_detections_are_named_and_other_categories_left_alone(normalized, oblique):
    photo, merged = oblique.photos[1], normalized.stored.merged
    [box] = fitted(merged, normalized.stored.shape, [(photo, photo.labels[0])])
    other = partlift.Detection(category="person", category_id=2, score=0.9, bbox=np.array([0, 0, 9, 9]))
    named = normalized.name(photo, [other, box], [merged, replace(merged, name="person", landmarks=())])
    assert [each.sub_category for each in named] == [None, "bar"]


def test_detect_names_each_detection(frontal, truck_file, trucks, tmp_path):
    partlift.train_categorizer(without_landmarks(frontal), features="hog").save(tmp_path / "kinds.partlift")
    options = ["--categorize", str(tmp_path / "kinds.partlift"), "-o", str(tmp_path / "found.json")]
    assert main(["detect", str(truck_file), str(trucks[1].source), *options]) == 0
    named = {each["sub_category"] for each in json.loads((tmp_path / "found.json").read_text())}
    assert named and named <= set(KINDS)


def test_boxes_alone_are_enough_for_the_agnostic_representation(frontal, tmp_path):
    categorizer = partlift.train_categorizer(without_landmarks(frontal), features="hog")
    assert categorizer.stored.choice.pose == "agnostic"
    assert accuracy(categorizer, write_boxes(tmp_path, 9, (5, 30), seed=2)) > 0.8
    with pytest.raises(partlift.InputError, match="--pose normalized needs"):
        partlift.train_categorizer(without_landmarks(frontal), pose="normalized")


def test_an_unreadable_photo_is_reported_and_the_rest_are_named(normalized, tmp_path):
    dataset = write_boxes(tmp_path, 3, (5, 30), seed=2)
    dataset.photos[1].path.write_bytes(b"")
    predictions = partlift.categorize(normalized, dataset)
    assert [each.annotation_id for each in predictions.results] == [0, 2]
    assert [p.id for p in predictions.failed] == [1]


def test_no_label_file_of_a_folder_is_overwritten(frontal, normalized):
    in_folder = replace(frontal, source=frontal.source.parent, label_files=(frontal.source,))
    with pytest.raises(partlift.InputError, match="also an input"):
        partlift.categorize(normalized, in_folder, frontal.source)
    with pytest.raises(partlift.InputError, match="also an input"):
        partlift.train_categorizer(in_folder, frontal.source)


def test_unusable_input_gets_a_clear_error(frontal, normalized):
    with pytest.raises(partlift.InputError, match="at least 2, and it has 1"):
        partlift.train_categorizer(frontal, category="disc")
    with pytest.raises(partlift.InputError, match='"post" has 2 objects'):
        partlift.train_categorizer(replace(frontal, photos=frontal.photos[:8]))
    with pytest.raises(partlift.InputError, match=r"annotation 0 of 0\.png has fewer than 4 landmarks"):
        partlift.categorize(normalized, without_landmarks(frontal))


def test_masking_makes_the_background_irrelevant(frontal, tmp_path):
    options = {"pose": "agnostic", "features": "hog", "true_landmarks": True}
    dataset = write_boxes(tmp_path, 6, (5, 30), seed=2)
    categorizers = [
        partlift.train_categorizer(frontal, mask_background=mask, **options) for mask in (True, False)
    ]

    def scores():
        return np.array(
            [[r.score for r in partlift.categorize(each, dataset).results] for each in categorizers]
        )

    before = scores()
    for photo in dataset.photos:
        inside = cv2.fillConvexPoly(
            np.zeros((160, 160), np.uint8), cv2.convexHull(photo.labels[0].points_px.astype(int)), 1
        )
        cv2.imwrite(
            str(photo.path), cv2.imread(str(photo.path)) * cv2.dilate(inside, np.ones((13, 13)))[..., None]
        )
    masked, plain = np.abs(scores() - before).mean(1)
    assert masked < plain / 5


def test_a_side_taken_for_the_front_is_read_again(normalized, oblique):
    stored, quarter = normalized.stored, upright_turns(4)[1]
    readings = []
    for photo in oblique.photos:
        [found] = fitted(stored.merged, stored.shape, [(photo, photo.labels[0])])
        turn = quarter if found.viewpoint.azimuth < 180 else quarter.T
        mistaken = reread(found, turn, renumbering(np.sign(stored.shape.mean), turn))
        each = outreach.readings(mistaken, stored.merged, stored.shape, stored.fringe)
        readings.append(
            [Subject.cut(photos.load(photo).pixels, found.bbox, one, stored.shape) for one in each]
        )

    def right(readings):
        return np.mean(
            [said.category.name == KINDS[at % 3] for at, said in enumerate(normalized.classify(readings))]
        )

    assert right(readings) > 0.9
    assert right([some[:1] for some in readings]) < 0.6


def test_views_are_synthesized_only_just_past_the_labelled_azimuths():
    rng, frontal = np.random.default_rng(0), np.linspace(-30, 30, 61)
    reached = np.array([frontal[source] + added for source, added in outreach.planned_turns(frontal, 1, rng)])
    assert 34 < np.abs(reached).min() < 40 and 60 < np.abs(reached).max() <= 65
    assert outreach.planned_turns(np.arange(0.0, 360, 5), 1, rng) == []
    assert outreach.planned_turns(np.arange(0.0, 90, 5), 4, rng) == []


def test_a_detector_that_the_file_could_not_hold_is_refused(frontal):
    other = partlift.Model(replace(partlift.load("car").stored, detector="trees"))
    with pytest.raises(partlift.InputError, match="no --method or --parts"):
        partlift.train_categorizer(frontal, pose="normalized", features="hog", detector=other)


def test_a_detector_is_trained_where_needed_and_takes_the_place_of_labelled_landmarks(
    frontal, oblique, tmp_path, monkeypatch
):
    taught = []

    def on_hog(dataset, options, *rest):
        taught.append(dataset)
        return train(dataset, replace(options, features="hog"), *rest)

    train = trainer.train
    monkeypatch.setattr(trainer, "train", on_hog)
    assert partlift.train_categorizer(frontal, pose="agnostic", features="hog").stored.detector is None
    categorizer = partlift.train_categorizer(
        frontal, tmp_path / "a", pose="normalized", features="hog", effort=0.05
    )
    [dataset] = taught
    assert len(dataset.categories) == 1 and len(dataset.photos) > len(frontal.photos)
    assert categorizer.stored.detector.heads[0].shape.kind == "cuboid"

    again = partlift.train_categorizer(frontal, pose="normalized", features="hog", detector=tmp_path / "a")
    scores = [
        [each.score for each in partlift.categorize(again, data, true_landmarks=true).results]
        for data, true in ((oblique, False), (without_landmarks(oblique), False), (oblique, True))
    ]
    assert len(taught) == 1
    assert scores[0] == scores[1] != scores[2]


def test_one_category_is_enough_for_landmark_transfer(frontal):
    categorizer = partlift.train_categorizer(
        frontal, category="disc", pose="synthesis", classifier="nn", features="hog"
    )
    [first, *_] = partlift.categorize(categorizer, without_landmarks(frontal)).results
    np.testing.assert_allclose(first.keypoints[:, :2], labels_of(frontal)[0].points_px, atol=0.1)


def test_a_shape_that_is_no_box_goes_through_its_surface(tmp_path):
    trucks = scenes.write(scenes.stills(14, seed=1), tmp_path)
    for photo in trucks.photos[::2]:
        pixels = cv2.imread(str(photo.path))
        cv2.imwrite(str(photo.path), np.where(np.arange(len(pixels))[:, None, None] // 4 % 2, pixels, 0))
    striped = {label for photo in trucks.photos[::2] for label in photo.labels}
    kinds = edited(
        trucks,
        lambda label: replace(label, category="striped") if label in striped else label,
        categories=(scenes.TRUCK, replace(scenes.TRUCK, id=2, name="striped")),
    )
    categorizer = partlift.train_categorizer(kinds, pose="normalized", features="hog", true_landmarks=True)
    assert categorizer.stored.shape.kind == "learned"
    assert categorizer.stored.choice.accuracy > 75
