import pytest

from partlift.data import video
from partlift.errors import InputError
from partlift.training.views import folders
from tests import turntable


def test_a_walk_is_in_natural_order_and_a_loose_photo_is_an_instance_of_its_own(tmp_path):
    turntable.write(tmp_path / "mug/Walk-Around", range(11))
    turntable.write(tmp_path / "mug/blue", range(2))
    (turntable.write(tmp_path / "mug/red", range(2)) / "1.png").rename(tmp_path / "mug/loose.png")
    (tmp_path / "mug/blue/.DS_Store").touch()
    for root in (tmp_path, tmp_path / "mug"):
        [album] = folders.read(root)
        assert album.name == "mug"
        assert [photo.path.stem for photo in album.walkaround] == [str(number) for number in range(11)]
        assert [len(photos) for photos in album.instances] == [2, 1, 1]


def test_a_walk_may_be_a_video(tmp_path):
    with video.writing(tmp_path / "mug/walkaround.mp4", rate=10) as writer:
        for azimuth in range(12):
            writer.write(turntable.photo(30 * azimuth))
    [album] = folders.read(tmp_path)
    assert len({folders.digest(photo) for photo in album.walkaround}) == 12


def test_backgrounds_live_clips_and_damaged_clips_are_no_instances(tmp_path, caplog):
    turntable.write(tmp_path / "mug/walkaround", range(2))
    (turntable.write(tmp_path / "mug/rooms", range(3)) / "0.png").rename(tmp_path / "mug/IMG_1.png")
    with video.writing(tmp_path / "mug/IMG_1.mov", rate=10) as writer:
        writer.write(turntable.photo(0))
    (tmp_path / "mug/cut.mov").write_text("not a video")
    [album] = folders.read(tmp_path, background=tmp_path / "mug/rooms")
    assert [[photo.path.name for photo in photos] for photos in album.instances] == [["IMG_1.png"]]
    assert "cut.mov" in caplog.text


def test_a_folder_of_loose_photos_is_one_category(tmp_path):
    [album] = folders.read(turntable.write(tmp_path / "mug", range(2)))
    assert (album.name, album.walkaround, len(album.instances)) == ("mug", (), 2)


def test_a_wrong_layout_is_explained(tmp_path):
    with pytest.raises(InputError, match="named walkaround"):
        folders.read(tmp_path)
    turntable.write(tmp_path / "mug/walkaround", [0])
    with pytest.raises(InputError, match=r'no category "cup"\. It has: mug'):
        folders.read(tmp_path, ["cup"])
    (tmp_path / "mug/walkaround.mov").touch()
    with pytest.raises(InputError, match="two walk-arounds"):
        folders.read(tmp_path)
