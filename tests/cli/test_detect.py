import json
import shutil

import pytest
from pycocotools.coco import COCO

from partlift.cli import main
from partlift.data import video
from partlift.render import scenes

FIELDS = {
    *(
        "file_name",
        "image_id",
        "category",
        "category_id",
        "score",
        "bbox",
        "keypoints",
        "visibility",
        "sigma",
    ),
    *("viewpoint", "shape_3d", "landmarks_3d", "rotation", "translation", "intrinsics", "quaternion"),
    *("pose_covariance", "size", "unit", "alternatives"),
}


@pytest.fixture
def detect(truck_file):
    return lambda *arguments: main(["detect", str(truck_file), *map(str, arguments)])


@pytest.fixture
def photo(trucks):
    return next(photo.path for photo in trucks[1].photos if photo.labels)


def test_pycocotools_loads_the_results(detect, trucks, tmp_path):
    assert detect(trucks[1].source, "-o", tmp_path / "found.json") == 0
    found = json.loads((tmp_path / "found.json").read_text())
    assert set(found[0]) >= FIELDS
    assert len(COCO(trucks[1].source).loadRes(str(tmp_path / "found.json")).anns) == len(found)


def test_each_labelled_box_gets_one_result_on_stdout(detect, trucks, capsys):
    assert detect(trucks[1].source, "--boxes") == 0
    numbers = [each["annotation_id"] for each in json.loads(capsys.readouterr().out)]
    assert numbers == [label.id for _, label in trucks[1].objects("truck")]


def test_sizes_that_are_at_odds_are_remarked_on_once(detect, photo, tmp_path, capsys):
    other = shutil.copy(photo, tmp_path)
    assert detect(photo, other, "--size", "length=4", "--size", "height=0.5", "-o", tmp_path / "a.json") == 0
    assert capsys.readouterr().err.count("warning: --size") == 1


def test_one_unreadable_photo_is_reported_and_the_rest_are_written(detect, photo, tmp_path, capsys):
    (tmp_path / "broken.jpg").write_bytes(b"not a photo")
    assert detect(tmp_path / "broken.jpg", photo, "-o", tmp_path / "found.json") == 1
    assert "broken.jpg is damaged" in capsys.readouterr().err
    assert json.loads((tmp_path / "found.json").read_text())[0]["file_name"] == photo.as_posix()


def test_a_run_that_reads_nothing_keeps_the_old_results(detect, tmp_path):
    (tmp_path / "found.json").write_text("old")
    assert detect(tmp_path / "a.jpg", tmp_path / "b.jpg", "-o", tmp_path / "found.json") == 2
    assert (tmp_path / "found.json").read_text() == "old"


def test_two_photos_of_one_name_each_get_their_files(detect, photo, tmp_path):
    for folder in ("in/a", "in/b"):
        (tmp_path / folder).mkdir(parents=True)
        shutil.copy(photo, tmp_path / folder / "photo.jpg")
    assert detect(tmp_path / "in", "--draw", tmp_path / "out", "--mesh", tmp_path / "out") == 0
    for name in ("a/photo.jpg", "b/photo.jpg", "a/photo.glb", "b/photo.obj"):
        assert (tmp_path / "out" / name).is_file()


def test_no_input_is_overwritten(detect, photo, trucks, truck_file, capsys):
    before = photo.read_bytes()
    assert detect(photo, "--draw", photo.parent) == 2
    assert detect(trucks[1].source, "-o", trucks[1].source) == 2
    assert detect(photo, "-o", truck_file) == 2
    assert capsys.readouterr().err.count("also an input") == 3
    assert photo.read_bytes() == before


def test_a_calibration_for_another_size_says_so(detect, photo, capsys):
    assert detect(photo, "--camera", "1000,1000,960,540,1920,1080") == 2
    assert "320 x 240" in capsys.readouterr().err


def test_a_damaged_model_is_one_line(photo, tmp_path, capsys):
    (tmp_path / "bad.partlift").write_bytes(b"\x80\x04pickle")
    assert main(["detect", str(tmp_path / "bad.partlift"), str(photo)]) == 2
    assert capsys.readouterr().err.count("\n") == 1


@pytest.mark.parametrize("as_folder", [False, True])
def test_a_video_gives_tracks_with_one_shape(detect, tmp_path, as_folder):
    clip = list(scenes.clip(8, fps=10))
    scenes.write(clip, tmp_path)
    with video.writing(tmp_path / "clip.mp4") as writer:
        for index, scene in enumerate(clip):
            writer.write(scene.pixels, index / 10)
    source = (tmp_path / "images", "--track") if as_folder else (tmp_path / "clip.mp4",)
    assert detect(*source, "-o", tmp_path / "found.json", "--draw", tmp_path / "out") == 0
    track = [each for each in json.loads((tmp_path / "found.json").read_text()) if each["track_id"] == 1]
    assert [each["frame"] for each in track] == list(range(8))
    assert track[-1]["time"] == pytest.approx(0.7)
    assert all(each["shape_3d"] == track[0]["shape_3d"] for each in track)
    drawn = (tmp_path / "out").iterdir() if as_folder else video.frames(tmp_path / "out" / "clip.mp4")
    assert len(list(drawn)) == 8


def test_drawings_go_into_an_input_folder_only_where_it_holds_no_originals(detect, photo, tmp_path):
    (tmp_path / "day2").mkdir()
    for name in ("a.jpg", "day2/a.jpg"):
        shutil.copy(photo, tmp_path / name)
    assert detect(tmp_path, "--draw", tmp_path / "day2") == 2
    assert (tmp_path / "day2/a.jpg").read_bytes() == photo.read_bytes()
    assert [detect(tmp_path, "--draw", tmp_path / "out") for _ in range(2)] == [0, 0]
    assert len(list((tmp_path / "out").rglob("*.jpg"))) == 2
