from pathlib import Path

import cv2
import numpy as np

from partlift.data import encoding
from partlift.data.dataset import Photo
from partlift.training.groups import group_ids, hold_out


def texture(seed):
    return cv2.resize(np.random.default_rng(seed).integers(0, 255, (12, 60, 3), np.uint8), (600, 120))


def photo(name, pixels, **extra):
    return Photo(name, name, Path(name), 160, 120, embedded=encoding.jpeg(pixels[:, :160]), extra=extra)


def test_frames_copies_and_named_sequences_are_grouped_and_the_rest_are_not():
    frames = [photo(f"clip_{i:03}.jpg", texture(0)[:, 4 * i :]) for i in range(40)]
    copies = [photo("a.jpg", texture(1)), photo("z.jpg", texture(1)[:, 159::-1] // 2)]
    named = [photo(f"{name}.jpg", texture(2 + i), video_id=7) for i, name in enumerate("by")]
    loose = [photo(f"img_{i}.jpg", texture(10 + i)) for i in range(6)]
    groups = group_ids([*frames, *copies, *named, *loose])
    assert [len(set(part)) for part in np.split(groups, [40, 42, 44])] == [1, 1, 1, 6]
    assert len(set(groups)) == 9


def test_a_group_is_held_out_whole_or_not_at_all():
    photos, groups = [Photo(i, f"{i}.jpg", Path(), 1, 1) for i in range(60)], np.arange(60) // 4
    chosen = hold_out(photos, groups, np.random.default_rng(0))
    assert len(chosen) == 12
    assert len({each.id // 4 for each in chosen}) == 3


def test_of_one_long_video_the_end_is_held_out():
    photos = [Photo(i, f"{i}.jpg", Path(), 1, 1) for i in range(50)]
    assert hold_out(photos, np.zeros(50, int), np.random.default_rng(0)) == photos[40:]
