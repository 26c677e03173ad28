import csv
import io
import json
import math

import numpy as np
import pytest
from pycocotools.coco import COCO

from partlift.data import results
from partlift.data.detection import Detection
from partlift.data.results import kitti
from partlift.errors import InputError
from tests.data.samples import coco, detection, save

BOX_ONLY = Detection(
    category="=1+1", category_id=np.int64(5), score=np.float32(0.5), bbox=np.ones(4), file_name="@é.jpg"
)


@pytest.mark.parametrize("found", [detection(), detection(frame=0, time=0.0, track_id=0), BOX_ONLY])
def test_a_record_has_an_inverse(found):
    record = json.loads(json.dumps(results.to_record(found)))
    assert results.to_record(results.from_record(record)) == record
    assert record.get("frame") == found.frame


def test_a_box_only_record_has_no_pose():
    assert set(results.to_record(BOX_ONLY)) == {"file_name", "category", "category_id", "score", "bbox"}


def test_pycocotools_loads_results_that_are_strict_json(tmp_path):
    results.write(iter([detection(sigma=np.array([1, np.inf, np.nan]))]), tmp_path / "r.json")
    loaded = COCO(save(tmp_path / "labels.json", coco() | {"info": {}})).loadRes(str(tmp_path / "r.json"))
    assert loaded.anns[1]["keypoints"] == [10, 20, 2, -30, 25, 1, 44, 9, 2]
    assert loaded.anns[1]["sigma"] == [1, None, None]


@pytest.mark.parametrize("count", [0, 2])
def test_stdout(capsys, count):
    results.write([detection()] * count, None)
    assert len(json.loads(capsys.readouterr().out)) == count


def test_a_failed_run_leaves_the_old_file(tmp_path):
    def failing():
        yield detection()
        raise KeyboardInterrupt

    with pytest.raises(KeyboardInterrupt):
        results.write(failing(), save(tmp_path / "r.json", "old"))
    assert [path.read_text() for path in tmp_path.iterdir()] == ["old"]


def test_csv_keeps_text_as_text_and_numbers_as_numbers(tmp_path):
    results.write([BOX_ONLY, detection()], tmp_path / "r.CSV")
    with (tmp_path / "r.CSV").open(encoding="utf-8-sig", newline="") as file:
        first, second = csv.DictReader(file)
    assert (first["file_name"], first["category"], first["azimuth"]) == ("'@é.jpg", "'=1+1", "")
    assert (second["right_tip.x"], second["right_tip.visibility"]) == ("-30.0", "self_occluded")
    assert (second["translation_z"], second["size_height"], second["nose.z3d"]) == ("10.0", "1.5", "1.5")


@pytest.mark.parametrize("rotation_y", [0, math.pi / 2, -math.pi / 2, 3.0])
def test_kitti_conventions(rotation_y):
    forward, up = np.array([math.cos(rotation_y), 0, -math.sin(rotation_y)]), np.array([0, -1, 0])
    rotation = np.stack([forward, np.cross(up, forward), up], axis=1)
    kind, *numbers = kitti.line(
        detection(category="car", rotation=rotation, translation=np.array([-10, 1, 10]))
    ).split()
    alpha = math.remainder(rotation_y + math.pi / 4, math.tau)
    assert kind == "Car"
    expected = [-1, 0, alpha, 5, 6, 55, 36, 1.5, 1.8, 4, -10, 1.75, 10, rotation_y, 0.75]
    assert list(map(float, numbers)) == pytest.approx(expected, abs=0.006)


def test_kitti_has_a_file_a_photo(tmp_path, caplog):
    found = [detection(file_name="p/x/1.png", category="fork lift")] * 2
    found += [
        detection(file_name="p/y/1.png", unit="model", frame=4),
        detection(file_name="p/v.mp4", frame=1),
    ]
    results.write(found, tmp_path / "out", "kitti", photos=["p/x/1.png", "p/x/2.png"])
    files = {
        p.relative_to(tmp_path / "out").as_posix(): p.read_text() for p in tmp_path.rglob("*") if p.is_file()
    }
    assert {name: len(text.split()) for name, text in files.items()} == {
        "x/1.txt": 32,
        "x/2.txt": 0,
        "y/1.txt": 16,
        "v/000000.txt": 0,
        "v/000001.txt": 16,
    }
    assert "-1000.00" in files["y/1.txt"]
    assert "--size" in caplog.text


@pytest.mark.parametrize(("to", "output"), [("kitti", "."), ("json", "a.txt")])
def test_results_never_replace_an_input(tmp_path, to, output):
    labels = save(tmp_path / "a.txt", "rows")
    with pytest.raises(InputError, match="also an input"):
        results.write([detection()], tmp_path / output, to, inputs=[labels])
    assert labels.read_text() == "rows"


def test_csv_on_a_windows_pipe_keeps_its_names_and_its_line_ends(monkeypatch):
    pipe = io.TextIOWrapper(io.BytesIO(), "cp1252", newline="\r\n", write_through=True)
    monkeypatch.setattr("sys.stdout", pipe)
    results.write([detection(file_name="фото.jpg")], None, "csv")
    _, row = pipe.buffer.getvalue().decode().splitlines()
    assert row.startswith("фото.jpg,")
