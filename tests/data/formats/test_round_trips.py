import json
import tempfile
from pathlib import Path

import numpy as np
import pytest
import yaml
from hypothesis import given, settings
from hypothesis import strategies as st

from partlift.data import formats, photos
from tests.data.samples import coco, objects, photo, save

TARGETS = [("coco", "out.json"), ("yolo", "out"), ("cvat", "out"), ("cvat", "out.xml")]
NAME = st.sampled_from(
    ["left_a", "right_a", "00", "no", "<&\"'>", " é 名 ", "a: b", "1e3", "null", "a_box", "a"]
)
NUMBER = st.integers(-5000, 20000).map(lambda value: value / 100)
SIDE = st.integers(100, 9000).map(lambda value: value / 100)
FILES = ["x/a.jpg", "y/a.jpg", "y/a.png", "images/ü b.JPG"]


@st.composite
def label_files(draw):
    categories = []
    for at, name in enumerate(draw(st.lists(NAME, min_size=1, max_size=3, unique=True))):
        names = draw(st.lists(NAME, max_size=4, unique=True))
        category = {"id": 5 + 2 * at, "name": name, "keypoints": names, "symmetric": draw(st.booleans())}
        if len(names) > 2 and draw(st.booleans()):
            category |= {"flip_index": [2, 1, 0, 3][: len(names)], "skeleton": [[1, 3]]}
        categories.append(category)
    annotations = []
    for at in range(draw(st.integers(1, 6))):
        category = draw(st.sampled_from(categories))
        rows = [[draw(NUMBER), draw(NUMBER), draw(st.integers(0, 2))] for _ in category["keypoints"]]
        annotations.append(
            {
                "id": 90 - at,
                "image_id": f"p{draw(st.integers(0, 3))}",
                "category_id": category["id"],
                "area": 1,
            }
            | {"bbox": [draw(NUMBER), draw(NUMBER), draw(SIDE), draw(SIDE)], "keypoints": rows}
            | {"iscrowd": draw(st.sampled_from([0, 0, 1])), "viewpoint": {"azimuth": at}}
            | draw(st.sampled_from([{}, {"segmentation": [[1, 2, 30, 4, 5, 60]]}]))
        )
    shared = {
        "width": 100,
        "height": 50,
        "scene": "s",
        "intrinsics": {"fx": 90, "fy": 90, "cx": 50, "cy": 25},
    }
    images = [{"id": f"p{at}", "file_name": name} | shared for at, name in enumerate(FILES)]
    return {"images": images[::-1], "annotations": annotations, "categories": categories}


def contents(dataset):
    return dataset.categories, [
        (
            (each.id, each.camera, each.extra, photos.load(each).pixels.tobytes()),
            {
                label.id: (
                    label.category,
                    label.crowd,
                    label.extra,
                    label.flags.tolist(),
                    np.r_[label.box, label.points_px.ravel()].round(3).tolist(),
                )
                for label in each.labels
            },
        )
        for each in dataset.photos
    ]


@pytest.mark.parametrize(("to", "name"), TARGETS)
@settings(max_examples=25)
@given(content=label_files())
def test_nothing_is_lost(to, name, content):
    with tempfile.TemporaryDirectory() as folder:
        for at, file in enumerate(FILES):
            photo(Path(folder, "in", file), colour=(60 * at, 0, 0))
        dataset = formats.read(save(Path(folder, "in", "labels.json"), content))
        formats.write(dataset, Path(folder, "far", "away", name), to)
        assert contents(formats.read(Path(folder, "far", "away", name))) == contents(dataset)


@pytest.fixture
def yolo(tmp_path):
    photo(tmp_path / "a.jpg")
    content = coco(annotation={"keypoints": [10, 20, 2, 130, 25, 1, 0, 0, 0], "bbox": [50, -10, 80, 35]})
    content["annotations"] += coco(annotation={"id": 8, "iscrowd": 1})["annotations"]
    formats.write(formats.read(save(tmp_path / "labels.json", content)), tmp_path / "out", "yolo")
    return tmp_path / "out"


def test_yolo_is_what_ultralytics_accepts(yolo):
    row = [float(word) for word in (yolo / "labels/train/a.txt").read_text().split()]
    assert row == [0, 0.75, 0.25, 0.5, 0.5, 0.1, 0.4, 2, 0, 0, 0, 0, 0, 0]
    written = yaml.safe_load((yolo / "data.yaml").read_text())
    assert (written["kpt_shape"], written["flip_idx"], written["val"]) == ([3, 3], [1, 0, 2], "images/train")


def test_an_edited_row_wins_over_the_side_file(yolo):
    save(yolo / "labels/train/a.txt", "0 .5 .5 .2 .2 0 0 0 0 0 0 .3 .3 2")
    assert objects(formats.read(yolo)) == [("kite", {"nose": (30, 15, 2)}), ("kite", {})]


def test_yolo_photos_may_be_resized(yolo):
    photo(yolo / "images/train/a.jpg", (200, 100))
    assert objects(formats.read(yolo))[0] == ("kite", {"left_tip": (20, 40, 2), "right_tip": (260, 50, 1)})


@pytest.mark.parametrize(("to", "name"), TARGETS)
def test_labels_without_photos_convert(tmp_path, to, name):
    dataset = formats.read(save(tmp_path / "labels.json", coco()))
    formats.write(dataset, tmp_path / name, to)
    assert objects(formats.read(tmp_path / name)) == objects(dataset)


@pytest.mark.parametrize("to", ["yolo", "cvat"])
def test_a_name_neither_leaves_the_output_nor_pulls_in_another_file(tmp_path, to):
    photo(tmp_path / "a.jpg")
    save(tmp_path / "in" / "notes.jpg", "private")
    content = coco({"file_name": "../a.jpg"})
    content["images"] += [
        {"id": 4, "file_name": "notes.jpg"},
        {"id": 5, "file_name": str(tmp_path / "b.jpg")},
    ]
    dataset = formats.read(save(tmp_path / "in" / "labels.json", content))
    before = set(tmp_path.rglob("*"))
    formats.write(dataset, tmp_path / "out", to)
    new = set(tmp_path.rglob("*")) - before
    assert all(path.is_relative_to(tmp_path / "out") for path in new)
    assert [path.name for path in new if path.suffix == ".jpg"] == ["a.jpg"]


CASES = [
    f"{tool}-{at}" for tool in ("coco", "yolo", "cvat", "labelme", "labelstudio", "imglab") for at in (1, 2)
]


@pytest.mark.parametrize("case", CASES)
def test_real_exports(shared, case):
    folder = shared / "data" / "formats" / case
    expected = json.loads((folder / "expected.json").read_text(encoding="utf-8"))
    wanted = [each for image in expected["images"] for each in image["objects"]]
    for path in (folder / expected["entry"], folder):
        dataset = formats.read(path)
        assert {
            (each.path.name, each.width, each.height) for each in dataset.photos if each.path.exists()
        } == {(image["file"], image["width"], image["height"]) for image in expected["images"]}
        found = sorted((sorted(points.items()), name) for name, points in objects(dataset) if points)
        wanted.sort(key=lambda each: sorted(each["landmarks"].items()))
        for (points, name), each in zip(found, wanted, strict=True):
            assert each["category"] in (None, name)
            assert dict(points) == {
                key: pytest.approx(value, abs=0.01) for key, value in each["landmarks"].items()
            }
