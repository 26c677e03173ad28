import pytest

from partlift.data import formats, photos
from partlift.errors import InputError
from partlift.geometry.camera import Camera
from tests.data.samples import coco, objects, photo, save

KITE = [("kite", {"left_tip": (10, 20, 2), "right_tip": (30, 25, 1)})]


@pytest.fixture
def read(tmp_path):
    return lambda content: formats.read(save(tmp_path / "labels.json", content))


def test_labels_need_no_photos_and_keep_their_fields(read):
    intrinsics = {"fx": 90, "fy": 91, "cx": 50, "cy": 25}
    dataset = read(coco({"intrinsics": intrinsics, "scene": "x"}, {"viewpoint": {"azimuth": 3}}))
    (category,), (each,) = dataset.categories, dataset.photos
    assert objects(dataset) == KITE
    assert (category.id, category.edges, category.mirror) == (2, ((0, 2),), (1, 0, 2))
    assert (each.id, each.camera, each.extra) == (3, Camera(90, 91, 50, 25), {"scene": "x"})
    assert (each.labels[0].id, each.labels[0].extra) == (7, {"viewpoint": {"azimuth": 3}})
    assert each.labels[0].points_px[2].tolist() == [0, 0]


@pytest.mark.parametrize(
    "changes",
    [
        {"annotation": {"keypoints": [[10, 20, 2.0], [30, 25, 1.0], [None, float("nan"), 0]]}},
        {"annotation": {"keypoints": ["10", "20", "2", "30", "25", "1", "0", "0", "0"], "image_id": "3"}},
        {
            "image": {"id": "img-a"},
            "annotation": {"image_id": "img-a", "id": "x1", "category_id": "k"},
            "category": {"id": "k"},
        },
        {"image": {"width": "100", "height": 50.0}, "annotation": {"iscrowd": None, "category_id": 2.0}},
    ],
)
def test_other_spellings_read_the_same(read, changes):
    dataset = read(coco(**changes))
    assert objects(dataset) == KITE
    assert type(dataset.photos[0].labels[0].id) is type(dataset.categories[0].id) is int


@pytest.mark.parametrize(
    ("fields", "mirror"),
    [
        ({"flip_idx": [2, 1, 0]}, (2, 1, 0)),
        ({"flip_pairs": [[0, 2]]}, (2, 1, 0)),
        ({"flip_index": [0, 1, 2]}, (1, 0, 2)),
        ({"flip_index": [0, 1, 2], "keypoints": ["a", "b", "c"]}, None),
        ({"flip_index": [1, 2, 0], "keypoints": ["a", "b", "c"]}, None),
        ({"symmetric": False}, None),
    ],
)
def test_mirror_pairs(read, fields, mirror):
    assert read(coco(category=fields)).categories[0].mirror == mirror


def test_crowds_boxes_and_repeated_ids(read):
    content = coco(annotation={"iscrowd": 1})
    content["annotations"] += coco(annotation={"keypoints": []})["annotations"]
    content["annotations"] += coco(annotation={"bbox": None, "id": 8})["annotations"]
    crowd, box_only, no_box = read(content).photos[0].labels
    assert (crowd.crowd, crowd.flags.tolist(), box_only.flags.tolist()) == (True, [0, 0, 0], [0, 0, 0])
    assert (crowd.id, box_only.id, no_box.id) == (7, 9, 8)
    assert no_box.box.tolist() == [8, 18, 24, 9]


def test_a_point_outside_the_frame_stays(read):
    dataset = read(coco(annotation={"keypoints": [-10, 20, 1, 130, 25, 2, 0, 0, 0]}))
    assert objects(dataset) == [("kite", {"left_tip": (-10, 20, 1), "right_tip": (130, 25, 2)})]


def test_roboflows_project_entry_is_no_category(read):
    content = coco()
    content["categories"].insert(0, {"id": 0, "name": "kite", "supercategory": "none"})
    content["categories"].insert(0, {"id": 9, "name": "kites-x1", "supercategory": "none"})
    assert [(each.id, each.name) for each in read(content).categories] == [(2, "kite")]


@pytest.mark.parametrize(("size", "tip"), [((100, 50), (30, 10, 2)), ((50, 100), (10, 20, 2))])
def test_the_size_tells_whether_labels_are_on_the_stored_or_the_upright_photo(tmp_path, read, size, tip):
    photo(tmp_path / "a.jpg", orientation=6)
    dataset = read(coco({"width": size[0], "height": size[1]}))
    assert objects(dataset)[0][1]["left_tip"] == tip
    assert photos.load(dataset.photos[0]).pixels.shape == (100, 50, 3)


@pytest.mark.parametrize(
    ("annotation", "message"),
    [
        ({"image_id": 4}, "image_id 4"),
        ({"category_id": 4}, "category_id 4"),
        ({"keypoints": [1, 2, 2]}, "3 keypoint numbers"),
        ({"keypoints": [1, 2, 5] * 3}, "left_tip.*flag"),
        ({"keypoints": [1, float("inf"), 2] * 3}, "left_tip.*position"),
        ({"bbox": [1, 2, 3]}, "bbox has 3"),
    ],
)
def test_a_fault_names_the_file_and_the_record(read, annotation, message):
    with pytest.raises(InputError, match=rf"labels\.json: annotation 7: .*{message}"):
        read(coco(annotation=annotation))


@pytest.mark.parametrize("content", [coco() | {"annotations": []}, []])
def test_an_export_without_annotations_is_refused_as_such(read, content):
    with pytest.raises(InputError, match="no annotation at all"):
        read(content)
