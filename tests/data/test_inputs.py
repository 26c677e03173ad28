import pytest

from partlift.data.inputs import expand
from partlift.data.video import Video
from partlift.errors import InputError
from tests.data.samples import coco, photo, save


def test_a_folder_is_listed_in_natural_order_without_opening_anything(tmp_path, monkeypatch):
    for name in ("f10.JPG", "f2.heic", "b/f2.heic", "._f2.jpg", "notes.txt", "out/f2.jpg", "f2.mov"):
        save(tmp_path / "in" / name, "not a photo")
    (tmp_path / "in" / "b" / "loop").symlink_to(tmp_path / "in")
    monkeypatch.chdir(tmp_path)
    items = list(expand(["in", "in/f2.heic"], skip=["in/out"]))
    assert [(each.id, each.file_name) for each in items] == [
        (1, "in/f2.heic"),
        (2, "in/f10.JPG"),
        (3, "in/b/f2.heic"),
    ]


def test_loose_photos_take_ids_after_the_data_sets(tmp_path):
    loose, video = photo(tmp_path / "x" / "a.jpg"), save(tmp_path / "clip.MP4", "")
    first, second, third = expand(
        [loose, save(tmp_path / "labels.json", coco({"file_name": "b.jpg"})), video]
    )
    assert (first.id, second.id, second.file_name) == (4, 3, (tmp_path / "b.jpg").as_posix())
    assert third == Video(video, video.as_posix())


def test_a_damaged_photo_of_a_yolo_export_does_not_stop_the_rest(tmp_path):
    photo(tmp_path / "images" / "a.jpg")
    save(tmp_path / "images" / "b.jpg", "damaged")
    save(tmp_path / "labels" / "b.txt", "0 .5 .5 .1 .1")
    assert len(list(expand(save(tmp_path / "data.yaml", "train: images\nnames: [a]")))) == 2


def test_boxes_need_labels(tmp_path):
    save(tmp_path / "labels.json", coco())
    assert [len(each.labels) for each in expand(tmp_path, labelled=True)] == [1]
    assert expand(tmp_path, labelled=True).label_files == (tmp_path / "labels.json",)
    with pytest.raises(InputError, match="holds no boxes"):
        expand(photo(tmp_path / "a.jpg"), labelled=True)


def test_nothing_to_read_is_an_error(tmp_path):
    with pytest.raises(InputError, match="holds no photo"):
        list(expand(tmp_path))
    with pytest.raises(InputError, match="does not exist"):
        expand(tmp_path / "typo")
