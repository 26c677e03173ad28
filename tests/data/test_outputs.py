from pathlib import Path

import pytest
from hypothesis import given
from hypothesis import strategies as st

from partlift.data.outputs import filling, output_paths
from partlift.errors import InputError
from tests.data.samples import save


def test_shared_folders_go_and_the_rest_stay():
    names = ["/p/x/a.jpg", "/p/y/a.jpg", "/p/y/a.png", "/p/y/b.1.jpg"]
    assert [p.as_posix() for p in output_paths(names, ".glb")] == [
        "x/a.glb",
        "y/a.glb",
        "y/a_png.glb",
        "y/b.1.glb",
    ]
    assert output_paths(["photos/a.jpg"]) == [Path("a.jpg")]


PIECES = st.sampled_from(
    ["..", "/", "\\", "a", "A", "_jpg", "_2", ".jpg", ".png", "C:", "nul", ".", " ", "\0", "é" * 300]
)


@given(st.lists(st.lists(PIECES, max_size=6).map("".join), max_size=12))
def test_paths_stay_inside_and_differ(names):
    paths = output_paths(names + names, ".txt")
    assert len({str(path).lower() for path in paths}) == 2 * len(names)
    for path in paths:
        assert not path.is_absolute()
        assert all(
            part != ".." and len(part.encode()) < 256 and not set(part) & set(":\\\0") for part in path.parts
        )


def test_an_interrupted_folder_leaves_the_old_one(tmp_path):
    old = save(tmp_path / "out" / "a.txt", "old")
    with pytest.raises(KeyboardInterrupt), filling(tmp_path / "out") as scratch:
        save(scratch / "a.txt", "new")
        raise KeyboardInterrupt
    assert [path.read_text() for path in old.parent.iterdir()] == ["old"]


@pytest.mark.parametrize(("name", "message"), [("a.txt", "also an input"), ("b.txt", "other data")])
def test_inputs_and_other_data_are_left_alone(tmp_path, name, message):
    old = save(tmp_path / "labels" / "a.txt", "old")
    with pytest.raises(InputError, match=message), filling(tmp_path, [old]) as scratch:
        save(scratch / "labels" / name, "new")
    assert [path.read_text() for path in old.parent.iterdir()] == ["old"]
