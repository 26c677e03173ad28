import os

import pytest

from partlift import files
from partlift.errors import InputError


def test_an_interrupted_write_leaves_the_old_file_and_no_other(tmp_path):
    path = tmp_path / "result.json"
    path.write_text("old")
    with pytest.raises(KeyboardInterrupt), files.replacing(path) as scratch:
        scratch.write_text("half")
        raise KeyboardInterrupt
    assert path.read_text() == "old"
    assert list(tmp_path.iterdir()) == [path]


def test_an_input_is_known_under_another_name(tmp_path):
    (tmp_path / "labels.json").write_text("{}")
    (tmp_path / "alias.json").hardlink_to(tmp_path / "labels.json")
    with pytest.raises(InputError, match=r"alias\.json is also an input"):
        files.refuse_overwrite([tmp_path / "new.json", tmp_path / "alias.json"], [tmp_path / "labels.json"])


def test_a_folder_is_not_a_file_to_write(tmp_path):
    with pytest.raises(InputError, match="is a folder"):
        files.require_writable(tmp_path)


def test_files_are_told_apart_on_a_drive_that_does_not_number_them(tmp_path, monkeypatch):
    with monkeypatch.context() as patch:
        patch.setattr(os, "stat", lambda _: os.stat_result([0] * 10))
        files.refuse_overwrite(tmp_path / "a.json", [tmp_path / "b.json"])
        with pytest.raises(InputError, match="also an input"):
            files.refuse_overwrite(tmp_path / "a.json", [tmp_path / "a.json"])


def test_a_private_file_stays_private(tmp_path):
    path = tmp_path / "result.json"
    path.touch(0o600)
    before = path.stat().st_mode
    files.write_bytes(path, b"new")
    assert path.stat().st_mode == before
