from pathlib import Path

import pytest

from partlift.tasks.sequences import sequences


@pytest.mark.parametrize(
    "names",
    [
        [f"frame{i}.png" for i in range(8, 14)],
        [f"{i:06}_cam2.png" for i in range(6)],
        [f"{1305031101 + i / 30:.6f}.png" for i in range(90)],
    ],
)
def test_a_folder_of_frames_is_one_video_in_order(names):
    assert sequences([Path("a", name) for name in names[::-1]]) == [list(range(len(names)))[::-1]]


def test_long_series_and_other_folders_are_other_videos():
    paths = [Path(folder, f"track_{video}_{i}.jpg") for folder, video in ("a0", "a1", "b0") for i in range(3)]
    assert sequences(paths) == [[0, 1, 2], [3, 4, 5], [6, 7, 8]]
